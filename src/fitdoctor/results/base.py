"""What every result can do: one summary behind the terminal, the page, the plot and the JSON."""

import copy
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

from fitdoctor.results.files import check_kind, write_atomically
from fitdoctor.results.finding import Finding
from fitdoctor.results.origin import Origin
from fitdoctor.results.summary import overlaid, to_plain

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    KIND: ClassVar[str]
    LAZY: ClassVar[tuple[str, ...]] = ()  # cached properties that are saved with the fields

    # Only the outermost result has one, so `to_dict` adds it.
    origin: Origin = field(default=Origin(), repr=False, metadata={"saved": False})

    @property
    def script(self) -> str:
        """Python that gets this result's main figure again. It names any data that it needs."""
        return self.origin.script

    def summary(self, stored: dict[str, Any]) -> dict[str, Any]:
        lazy = {name: getattr(self, name) for name in self.LAZY}
        return {"format": FORMAT, "kind": self.KIND, **stored, **lazy, **self._for_readers()}

    def _for_readers(self) -> dict[str, Any]:
        """What follows from the fields, so that no output has to compute it."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        """The whole result as strict JSON data; `fitdoctor.load` reads it back."""
        summary: dict[str, Any] = to_plain(self) | {"origin": to_plain(self.origin)}
        return overlaid(summary, vars(self).get("loaded_from", {}))  # type: ignore[no-any-return]

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False, indent=1) + "\n"

    def to_html(self) -> str:
        """A report as one page that needs no network."""
        from fitdoctor.report.page import page

        return page(self._summary_for_page())

    def _summary_for_page(self) -> dict[str, Any]:
        return self.to_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report (.html) or the summary (.json), whole or not at all."""
        check_kind(path, "html", "json")
        is_page = os.fspath(path).lower().endswith((".html", ".htm"))
        write_atomically(path, self.to_html() if is_page else self.to_json())

    def plot(self, ax: Any = None) -> Any:
        """Draw on `ax`, or on a new figure, and return the axes."""
        from fitdoctor.report.plots import plot

        return plot(self.to_dict(), ax)

    def _repr_html_(self) -> str:
        from fitdoctor.report.page import fragment

        return fragment(self.to_dict())

    def __str__(self) -> str:
        from fitdoctor.report.terminal import as_text

        return as_text(self.to_dict())


class Audited(Result):
    """A result whose audit is made on first use, so that it does not slow a quick analysis."""

    LAZY: ClassVar[tuple[str, ...]] = ("findings",)
    source: Any  # holds the data; a result that was loaded or pickled has none

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return () if self.source is None else tuple(self.source.findings())

    def with_findings(self, more: tuple[Finding, ...]) -> Self:
        result = copy.copy(self)
        vars(result).update(findings=(*self.findings, *more), loaded_from={})
        return result

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "findings": self.findings, "source": None}
