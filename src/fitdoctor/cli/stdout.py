"""Standard output is for the result alone. Whatever else is written there goes to standard error.

The descriptor itself is diverted, because compiled code and worker processes write to it directly.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

_real: list[tuple[TextIO, int]] = []  # the stream, and a copy of its descriptor


def divert() -> None:
    with suppress(OSError, AttributeError):  # a stream is closed, so there is nothing to spoil
        sys.stdout.flush()
        _real.append((sys.stdout, os.dup(1)))
        sys.stdout = sys.stderr
        os.dup2(2, 1)


def restore() -> bool:
    """Whether it was diverted."""
    if not _real:
        return False
    sys.stdout, descriptor = _real.pop()
    sys.stdout.flush()  # what a model wrote to sys.__stdout__
    os.dup2(descriptor, 1)
    os.close(descriptor)
    return True


@contextmanager
def for_the_result() -> Iterator[None]:
    was_diverted = restore()
    try:
        yield
        sys.stdout.flush()
    except (SystemExit, BrokenPipeError):  # rich exits when the reader has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        raise BrokenPipeError from None
    finally:
        if was_diverted:
            divert()
