"""A result as an offline page, or as a fragment for a notebook."""

from uuid import uuid4

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fitdoctor.phrases import one_line
from fitdoctor.report.exhibits import exhibits, gain_bars
from fitdoctor.report.formats import Summary
from fitdoctor.report.svg import inline_svg
from fitdoctor.report.wording import answer_for, diagnosis

TEMPLATES = Environment(
    loader=PackageLoader("fitdoctor.report"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: value if isinstance(value, Markup) else one_line(value),
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"inline_svg": inline_svg, "ADVICE": diagnosis.ADVICE}


def page(summary: Summary) -> str:
    """The whole report, in one file that needs no network."""
    return TEMPLATES.get_template("page.html").render(
        summary=summary,
        answer=answer_for(summary),
        exhibits=exhibits(summary, interactive=True),
        bars=gain_bars(summary),
        recipes=diagnosis.recipes(summary),
        prefix="chart",
    )


def fragment(summary: Summary) -> str:
    """The answer and its main figures, without scripts, in the notebook's own colours."""
    return TEMPLATES.get_template("fragment.html").render(
        answer=answer_for(summary),
        exhibits=exhibits(summary, interactive=False),
        recipes=diagnosis.recipes(summary),
        prefix=f"fd{uuid4().hex[:8]}",
    )
