"""A progress bar for terminals and notebooks; silent elsewhere and for quick jobs."""

import html
import sys
import time
from typing import Any

QUIET_SECONDS = 0.7
REDRAW_SECONDS = 0.2


class Progress:
    def __init__(self) -> None:
        self._next = time.perf_counter() + QUIET_SECONDS
        self._shown: Any = None
        self._in_notebook = "ipykernel" in sys.modules and hasattr(sys.stderr, "parent_header")
        self._visible = self._in_notebook or (sys.stderr is not None and sys.stderr.isatty())

    @property
    def due(self) -> bool:
        return self._visible and time.perf_counter() >= self._next

    def show(self, stage: str, done: int, total: int, seconds_left: float) -> None:
        self._next = time.perf_counter() + REDRAW_SECONDS
        left = f"{seconds_left / 60:.0f} min" if seconds_left > 90 else f"{seconds_left:.0f} s"
        status = f"{done}/{total} fits, about {left} left"
        if self._in_notebook:
            bar = f'<progress value="{done}" max="{total}"></progress>'
            self._in_page(f"{html.escape(stage)} {bar} {status}")
            return
        if self._shown is None:
            from rich.console import Console
            from rich.progress import BarColumn, TextColumn
            from rich.progress import Progress as Bar

            texts = [
                TextColumn(f"{{task.fields[{key}]}}", markup=False) for key in ("stage", "status")
            ]
            self._shown = Bar(
                texts[0], BarColumn(), texts[1],
                console=Console(stderr=True), transient=True, redirect_stdout=False,
                redirect_stderr=False,
                auto_refresh=False,
            )  # fmt: skip
            self._shown.add_task("", stage=stage, status=status)
            self._shown.start()
        self._shown.update(0, completed=done, total=total, stage=stage, status=status, refresh=True)

    def say(self, text: str) -> None:
        """A line for a user who is waiting at a terminal."""
        if self._shown is not None and not self._in_notebook:
            self._shown.console.print(text, markup=False, highlight=False, style="dim")

    def close(self) -> None:
        if self._shown is not None:
            self._in_page("") if self._in_notebook else self._shown.stop()
            self._shown = None

    def _in_page(self, markup: str) -> None:
        display: Any = sys.modules["IPython.display"].display
        if self._shown is None:
            self._shown = display({"text/html": markup}, raw=True, display_id=True)
        else:
            self._shown.update({"text/html": markup}, raw=True)
