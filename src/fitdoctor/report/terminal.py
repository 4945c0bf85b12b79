"""The answer on one screen."""

import io
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from fitdoctor.phrases import RIGHT_TO_LEFT, one_line
from fitdoctor.report.formats import Summary
from fitdoctor.report.wording import answer_for
from fitdoctor.report.wording.answer import Answer, Remark, Section, Table

WIDTH = 100
LONGEST_BAR = 40
TONES = {"do": "bold green", "maybe": "bold yellow", "no": "bold red", "dim": "dim"}
BAR_COLOURS = {"do": "green", "maybe": "yellow", "note": "blue", "plain": "dim"}


def show(summary: Summary, console: Console) -> None:
    answer, screen = answer_for(summary), Screen(console)
    text = screen.text
    alerts = [(text("!", TONES["no"]), text(line, "bold")) for line in answer.alerts]
    screen.labelled(alerts + [(text("!", TONES["maybe"]), text(line)) for line in answer.cautions])
    screen.lines(
        text(". ".join(filter(None, (answer.title, answer.about))), "dim"),
        text(answer.headline, "bold"),
        text(": ".join(filter(None, (answer.verdict, answer.gloss)))),
    )
    screen.lines(text(answer.outcome, "bold"))
    steps = [(text(f"{at}.", TONES["do"]), text(one)) for at, one in enumerate(answer.steps, 1)]
    screen.labelled(steps, apart=not answer.outcome)
    screen.code(answer.code)
    screen.lines(text(answer.where_code_is * (not answer.code), "dim"), apart=False)
    screen.section(Section("", answer.tables, answer.remarks))
    screen.bars(answer)

    screen.labelled((text("!", TONES["maybe"]), text(line)) for line in answer.warnings)
    below = [section for section in answer.sections if not section.on_page_only]
    tables = [table for section in below for table in section.tables]
    remarks = [remark for section in below for remark in section.remarks]
    assumed = [Remark(line.label, line.text, "dim") for line in answer.assumed]
    screen.section(Section("", tables, [*remarks, *assumed]))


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
        if self.console.is_terminal:  # or the figures after an Arabic name would run leftward too
            words = RIGHT_TO_LEFT.sub("\\g<0>\N{LEFT-TO-RIGHT MARK}", words)
        if words.encode(encoding, "ignore").decode(encoding) != words:
            words = unicodedata.normalize("NFKC", words)  # R² becomes R2
        return Text.assemble((words.encode(encoding, "backslashreplace").decode(encoding), style))

    def paragraph(self, block: Text | Grid, *, apart: bool = True) -> None:
        if apart and not self.is_empty:
            self.console.print()
        self.is_empty = False
        options = self.console.options.update_width(min(self.console.width, WIDTH))
        for segments in self.console.render_lines(block, options, pad=False):
            line = Text.assemble(*((part.text, part.style or "") for part in segments))
            line.rstrip()
            self.console.print(line)

    def lines(self, *texts: Text, apart: bool = True) -> None:
        if joined := Text("\n").join(filter(None, texts)):
            self.paragraph(joined, apart=apart)

    def code(self, code: str) -> None:
        """Neither indented nor wrapped, so that it can be pasted."""
        for line in code.splitlines():
            text = one_line(line).encode(self.console.encoding, "backslashreplace")
            self.console.print(Text(text.decode(self.console.encoding), "cyan"), soft_wrap=True)

    def bars(self, answer: Answer) -> None:
        longest = max([bar.value for bar in answer.bars], default=0)
        if longest <= 0:
            return
        block = "\N{BLACK SQUARE}" if self.console.encoding.startswith("utf") else "#"
        room = min(LONGEST_BAR, self.console.width // 3)
        drawn = [
            self.text(block * round(room * bar.value / longest), BAR_COLOURS[bar.tone])
            for bar in answer.bars
        ]
        drawn[0] += self.text(f"  {answer.bars_label}", "dim")
        self.labelled(zip((self.text(bar.label) for bar in answer.bars), drawn, strict=True))

    def section(self, section: Section) -> None:
        for _, alike in groupby(section.tables, key=lambda table: table.header[1:]):
            self.tables(list(alike))
        self.labelled(
            (self.text(one.label, TONES.get(one.tone, "bold")), self.text(one.text))
            for one in section.remarks
        )

    def labelled(self, lines: Iterable[tuple[Text, Text]], *, apart: bool = True) -> None:
        grid = Grid.grid(padding=(0, 2))
        grid.add_column(overflow="fold")
        grid.add_column(overflow="fold")
        for line in lines:
            grid.add_row(*line)
        if grid.rows:
            self.paragraph(grid, apart=apart)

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
