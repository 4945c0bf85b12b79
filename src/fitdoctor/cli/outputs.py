"""What the command line adds to a result: its file and command, the script, and the suspects."""

import csv
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fitdoctor.cli import running
from fitdoctor.cli.options import COMMAND_LINE, Output
from fitdoctor.cli.stdout import for_the_result
from fitdoctor.errors import InputError
from fitdoctor.results.files import check_kind, check_writable, write_atomically

FORMULA_SIGNS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Source:
    file: str = ""
    definitions: Mapping[str, str] = field(default_factory=dict)  # of the names in a script
    folders: Sequence[str] = ()

    def mark(self, result: Any) -> Any:
        """In place, because a copy of a curve would lose its data."""
        vars(result)["origin"] = replace(
            result.origin.defining(self.definitions),
            file="standard input" if self.file == "-" else Path(self.file).name,
            folders=tuple(dict.fromkeys(self.folders)),
            command=shlex.join(["fitdoctor", *COMMAND_LINE.get([])]),
        )
        return result


def check_outputs(output: Output, *inputs: str | None, suspects: str | None = None) -> None:
    taken = [*inputs]
    for path, kind in ((output.script, "py"), (suspects, "csv")):
        if path is not None:
            check_writable(path)
            check_kind(path, kind)
            if Path(path).resolve() in [Path(one).resolve() for one in taken if one]:
                raise InputError(f"{path} is an input, or another output. Name a new file.")
            taken.append(path)
    running.check_outputs(output, *taken)


@for_the_result()
def write_script(result: Any, output: Output) -> None:
    if output.script is None:
        return
    if not result.script:
        raise InputError("This result was saved without a script. Run its analysis again.")
    write_atomically(output.script, result.script)


@for_the_result()
def write_suspects(result: Any, path: str | None) -> None:
    """With a byte order mark, without which Excel misreads all but English."""
    if path is None:
        return
    answer = getattr(result, "without_leaks", None) or result
    if (found := getattr(answer, "error_map", answer)) is None:
        raise InputError("Too little was finished to list suspects. Allow more time.")
    frame = found.suspects_frame().rename_axis("line").reset_index().map(as_text)
    text = frame.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    write_atomically(path, "\N{ZERO WIDTH NO-BREAK SPACE}" + text)


def as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe prevents that."""
    if not isinstance(cell, str):
        return cell
    starts = unicodedata.normalize("NFKC", cell).lstrip()
    return f"'{cell}" if starts.startswith(FORMULA_SIGNS) or cell[:1] in ("\t", "\r") else cell
