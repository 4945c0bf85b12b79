"""Run an analysis for a command: check the outputs first, and show what Ctrl-C leaves."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console

from fitdoctor.cli.options import COMMAND_LINE, Output, Reading, Running
from fitdoctor.cli.stdout import for_the_result
from fitdoctor.errors import InputError, Interrupted
from fitdoctor.report.terminal import show
from fitdoctor.results.files import check_kind, check_writable, write_atomically
from fitdoctor.results.finding import Finding
from fitdoctor.tables import Note, ReadOptions

CONNECT_SECONDS = 4
WORKER_SECONDS = 10


def read_options(reading: Reading) -> ReadOptions:
    flags = vars(reading).copy()
    lists = {"missing": "missing", "number": "numbers", "category": "categories", "date": "dates"}
    listed: dict[str, Any] = {keyword: flags.pop(flag) or () for flag, keyword in lists.items()}
    return ReadOptions(**flags, **listed)


def check_outputs(output: Output, *inputs: str | None) -> None:
    paths = [path for path in (output.report, output.json) if path not in (None, "-")]
    taken = [Path(path).resolve() for path in inputs if path not in (None, "-") and path]
    for path in map(str, paths):
        check_writable(path)
        if Path(path).resolve() in taken:
            raise InputError(f"{path} is an input, or another output. Name a new file.")
        taken.append(Path(path).resolve())
    check_kind(output.report or "", "html")
    check_kind(output.json or "", "json")


def run(
    analysis: Callable[..., Any],
    running: Running,
    output: Output,
    notes: Sequence[Note],
    code: str = "",
) -> None:
    """`analysis` takes the library's arguments for how to run; `code` reads its X and y."""
    options = {"time_budget": running.time_budget, "cache": running.cache, "n_jobs": running.jobs}
    with nullcontext() if running.cluster is None else _cluster(running.cluster):
        try:
            result = analysis(**options, random_state=running.seed)
            if output.report and hasattr(result, "with_surface"):
                result = result.with_surface()
            result = _with_notes(result, notes, code)
        except Interrupted as stop:
            if stop.partial is not None:
                vars(stop.partial).setdefault("findings", ())  # no audit now
                deliver(_with_notes(stop.partial, notes, code), output)
            raise
    deliver(result, output)


@for_the_result()
def deliver(result: Any, output: Output) -> None:
    """Files first: a reader that closes the pipe early must not cost them."""
    try:
        if output.json not in (None, "-"):
            write_atomically(str(output.json), result.to_json())
        if output.report is not None:
            write_atomically(output.report, result.to_html())
    finally:
        if output.json == "-":
            sys.stdout.write(result.to_json())
        else:
            show(result.to_dict(), Console())
    if output.report is not None:
        print(f"Report: {output.report}", file=sys.stderr)


def _with_notes(result: Any, notes: Sequence[Note], code: str) -> Any:
    """Add what the reader assumed, and the command that reproduces the result."""
    found = tuple(Finding(note.kind, note.columns, note.message) for note in notes if note.serious)
    if not hasattr(result, "data"):
        return result.with_findings(found)
    assumed = tuple(note.message for note in notes if not note.serious)
    data = replace(result.data, notes=assumed, code=code)
    command = shlex.join(["fitdoctor", *COMMAND_LINE.get([])])
    return replace(result, findings=(*result.findings, *found), data=data, reproduce=command)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--cluster needs Dask. Install fitdoctor with its extra 'cluster'."
        ) from None
    from joblib import parallel_config

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check the address, and that "
            "`dask scheduler` is running there."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler has no workers. Start one: dask worker {address}"
            ) from None
        with parallel_config(backend="dask", client=client):
            yield
