"""The command line: read a file, call the library, show the result."""

import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import CycloptsError

from fitdoctor.cli import stdout
from fitdoctor.cli.commands import app
from fitdoctor.cli.options import COMMAND_LINE
from fitdoctor.errors import InputError
from fitdoctor.phrases import one_line

CLOSED_PIPE, UNUSABLE_INPUT, INTERRUPTED, TERMINATED = 1, 2, 130, 143


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Given its arguments by a caller, it leaves the process as it found it."""
    usual = signal.signal(signal.SIGTERM, _terminate)
    try:
        sys.exit(_status(list(sys.argv[1:] if arguments is None else arguments)))
    finally:
        if arguments is not None:  # else compiled code has yet to empty its buffers, at exit
            stdout.restore()
            signal.signal(signal.SIGTERM, usual)


def _status(tokens: list[str]) -> int:
    try:
        command, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
        COMMAND_LINE.set(tokens)
        stdout.divert()
        if command in (app.help_print, app.version_print):
            command = stdout.for_the_result()(command)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
            command(*bound.args, **bound.kwargs)
    except (InputError, CycloptsError) as error:
        say(f"Error: {error}")
        return UNUSABLE_INPUT
    except SystemExit as stop:
        say(f"Error: The model's code called sys.exit({stop.code!r}) before there was a result.")
        return UNUSABLE_INPUT
    except BrokenPipeError:
        return CLOSED_PIPE
    except KeyboardInterrupt:
        say("Interrupted.")
        return TERMINATED if signal.getsignal(signal.SIGTERM) is _ignore else INTERRUPTED
    return 0


def _terminate(*_: object) -> None:
    """As Ctrl-C, but once: `timeout` and batch systems signal the process and then its group."""
    signal.signal(signal.SIGTERM, _ignore)
    raise KeyboardInterrupt


def _ignore(*_: object) -> None:
    """Unlike SIG_IGN, a handler is not passed on to new processes."""


def say(message: str) -> None:
    """To standard error. A file's own text may be quoted, and must not steer the terminal."""
    print(*map(one_line, message.split("\n")), sep="\n", file=sys.stderr)
