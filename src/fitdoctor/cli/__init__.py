"""The command line: read a file, call the library, show the result."""

import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import CycloptsError

from fitdoctor.cli.commands import app
from fitdoctor.cli.options import COMMAND_LINE
from fitdoctor.errors import InputError
from fitdoctor.phrases import one_line

UNUSABLE_INPUT, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    try:
        command, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
        COMMAND_LINE.set(tokens)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
            command(*bound.args, **bound.kwargs)
    except (InputError, CycloptsError) as error:
        say(f"Error: {error}")
        sys.exit(UNUSABLE_INPUT)
    except KeyboardInterrupt:
        say("Interrupted.")
        sys.exit(INTERRUPTED)
    sys.exit(0)


def say(message: str) -> None:
    """To standard error. A file's own text may be quoted, and must not steer the terminal."""
    print(*map(one_line, message.split("\n")), sep="\n", file=sys.stderr)
