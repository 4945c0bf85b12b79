"""A result as an offline page, or as a fragment for a notebook."""

from uuid import uuid4

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from fitdoctor.phrases import RIGHT_TO_LEFT, one_line
from fitdoctor.report.exhibits import exhibits
from fitdoctor.report.formats import Summary
from fitdoctor.report.svg import inline_svg
from fitdoctor.report.wording import answer_for, remedies


def _bare(value: object) -> Markup:
    """For attributes and the title, which can hold no elements."""
    return escape(one_line(value))


def _isolated(value: object) -> Markup:
    """As `phrases.isolated`, but with an element, which is not copied with the text."""
    if isinstance(value, Markup):
        return value
    return Markup(RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(_bare(value))))


TEMPLATES = Environment(
    loader=PackageLoader("fitdoctor.report"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_isolated,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["inline_svg"] = inline_svg
TEMPLATES.filters["bare"] = _bare


def page(summary: Summary) -> str:
    """The whole report, in one file that needs no network."""
    return _render("page.html", summary, "chart", interactive=True)


def fragment(summary: Summary) -> str:
    """The answer and its main figures, without scripts, in the notebook's own colours."""
    return _render("fragment.html", summary, f"fd{uuid4().hex[:8]}", interactive=False)


def _render(template: str, summary: Summary, prefix: str, *, interactive: bool) -> str:
    answer, call = answer_for(summary), summary.get("reproduce", "")
    return TEMPLATES.get_template(template).render(
        answer=answer,
        exhibits=exhibits(summary, answer, interactive=interactive),
        script=summary["origin"]["script"],
        reading=(summary.get("data") or {}).get("code", ""),
        recipes=remedies.recipes(summary),
        reproduce=summary["origin"]["command"]
        or "import fitdoctor\n" * call.startswith("fitdoctor.") + call,
        prefix=prefix,
    )
