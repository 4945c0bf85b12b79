"""Break into a thread that has overstayed, as Ctrl-C would."""

import ctypes
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOOK_SECONDS = 0.2
AGAIN_SECONDS = 5  # long enough not to break into the clearing up


class Overdue(BaseException):
    """Not an Exception, so that a model's own handlers let it pass."""


@contextmanager
def alarm(is_due: Callable[[], bool]) -> Iterator[None]:
    """Raise `Overdue` in this thread once it is due, and again if that is swallowed."""
    thread, finished = threading.get_ident(), threading.Event()
    # Only a signal ends a sleep or a wait for input, and only the main thread takes signals.
    by_signal = hasattr(signal, "SIGALRM") and thread == threading.main_thread().ident

    def ring(*_: object) -> None:
        if not finished.is_set():
            raise Overdue

    def watch() -> None:
        while not finished.wait(LOOK_SECONDS):
            if not is_due():
                continue
            if by_signal:
                signal.pthread_kill(thread, signal.SIGALRM)
            else:
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(Overdue))
            finished.wait(AGAIN_SECONDS)

    previous = signal.signal(signal.SIGALRM, ring) if by_signal else None
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        if by_signal:
            signal.signal(signal.SIGALRM, previous or signal.SIG_DFL)
