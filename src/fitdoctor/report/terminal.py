"""The answer on one screen."""

import io
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from fitdoctor.phrases import one_line
from fitdoctor.report.formats import Summary
from fitdoctor.report.wording import answer_for, diagnosis
from fitdoctor.report.wording.answer import Table

WIDTH = 100
WHERE_CODE_IS = "The code of each change is in the report (--report), and in remedies[i].code."
TONES = {"do": "bold green", "maybe": "bold yellow", "no": "bold red"}


def show(summary: Summary, console: Console) -> None:
    answer, screen = answer_for(summary), Screen(console)
    screen.labelled(
        (screen.text("!", TONES["maybe"]), screen.text(line)) for line in answer.warnings
    )
    screen.labelled(
        (screen.text(line.label, "dim"), screen.text(line.text)) for line in answer.assumed
    )
    screen.paragraph(screen.text(answer.headline, "bold"))
    for _, alike in groupby(answer.tables, key=lambda table: table.header[1:]):
        screen.tables(list(alike))
    screen.labelled(
        (screen.text(line.label, TONES.get(line.tone, "bold")), screen.text(line.text))
        for line in answer.remarks
    )
    screen.labelled(
        (
            screen.text(fact.label, "bold"),
            screen.text(fact.value, "bold") + screen.text("  " + " ".join(fact.details)),
        )
        for fact in answer.facts
    )
    if diagnosis.recipes(summary):
        screen.paragraph(screen.text(WHERE_CODE_IS, "dim"))


def as_text(summary: Summary) -> str:
    written = io.StringIO()
    show(summary, Console(file=written, width=WIDTH, color_system=None, force_jupyter=False))
    return written.getvalue().rstrip()


class Screen:
    """Prints paragraphs with a blank line between them."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.is_empty = True

    def text(self, words: str, style: str = "") -> Text:
        """Never read as markup, and within what the console can encode."""
        words, encoding = one_line(words), self.console.encoding
        if words.encode(encoding, "ignore").decode(encoding) != words:
            words = unicodedata.normalize("NFKC", words)  # R² becomes R2
        return Text.assemble((words.encode(encoding, "backslashreplace").decode(encoding), style))

    def paragraph(self, block: Text | Grid) -> None:
        if not self.is_empty:
            self.console.print()
        self.is_empty = False
        options = self.console.options.update_width(min(self.console.width, WIDTH))
        for segments in self.console.render_lines(block, options, pad=False):
            line = Text.assemble(*((part.text, part.style or "") for part in segments))
            line.rstrip()
            self.console.print(line)

    def labelled(self, lines: Iterable[tuple[Text, Text]]) -> None:
        grid = Grid.grid(padding=(0, 2))
        grid.add_column(overflow="fold")
        grid.add_column(overflow="fold")
        for line in lines:
            grid.add_row(*line)
        if grid.rows:
            self.paragraph(grid)

    def tables(self, tables: Sequence[Table]) -> None:
        """Tables with the same columns share one header."""
        grid = Grid.grid(padding=(0, 2))
        columns = tables[0].header[1:]
        grid.add_column(overflow="fold")
        for _ in columns:
            grid.add_column(justify="right", overflow="fold")
        for table in tables:
            names = () if grid.rows else [self.text(name, "dim") for name in columns]
            grid.add_row(self.text(table.header[0], TONES.get(table.tone, "bold")), *names)
            for name, *numbers in table.rows:
                grid.add_row(Padding(self.text(name), (0, 0, 0, 2)), *map(self.text, numbers))
        self.paragraph(grid)
