"""Finished cells on disk: one SQLite file, each cell an .npz archive of plain arrays."""

import io
import sqlite3
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fitdoctor.engine.grid import Piece, Trouble

FORMAT = 1
FILE_NAME = "cells.sqlite"
MOST_BYTES = 2**30
PATIENCE = 30  # seconds to wait for another run's write
WRITE_SECONDS = 0.05  # the work that repays a write, which waits for the disk
DAMAGE = (OSError, ValueError, KeyError, EOFError, TypeError, RuntimeError, zipfile.BadZipFile)
TRIM = """DELETE FROM fits WHERE rowid IN (SELECT rowid FROM (
    SELECT rowid, sum(size) OVER (ORDER BY rowid DESC) AS newer
    FROM (SELECT rowid, length(cell) AS size FROM fits)
) WHERE newer > ?)"""


class CacheWarning(UserWarning):
    """The cache could not be used. The results are unaffected."""


class Cache:
    """The table `fits` has each cell with the run that computed it; the oldest make room.

    The table `cells` is that of release 0.1.0, and is only read.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.path = Path(folder).expanduser() / FILE_NAME
        self._told: set[str] = set()
        self._database: sqlite3.Connection | None = None
        self._unwritten: list[tuple[str, str, bytes]] = []
        self._unwritten_seconds = 0.0
        self._untrimmed_bytes = MOST_BYTES
        with self._guarded():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._open()

    def _open(self) -> None:
        database = sqlite3.connect(self.path, timeout=PATIENCE, isolation_level=None)
        self._database = database
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found not in (0, FORMAT):
            raise sqlite3.DatabaseError(f"it has format {found}, and this release reads {FORMAT}")
        # WAL, which 0.1.0 set, fails on network folders. It stays while another run has the file.
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = DELETE")
        database.executescript(f"""
            CREATE TABLE IF NOT EXISTS cells (key TEXT PRIMARY KEY, cell BLOB);
            CREATE TABLE IF NOT EXISTS fits (key TEXT PRIMARY KEY, run TEXT, cell BLOB);
            PRAGMA user_version = {FORMAT};
        """)

    def get(self, key: str) -> tuple[str, Piece] | None:
        """The run that stored this cell, and the cell."""
        self._write()
        found = self._query("SELECT run, cell FROM fits WHERE key = ?", key)
        return (found[0][0], cell) if found and (cell := self._unpack(found[0][1], key)) else None

    def old_keys(self) -> list[str]:
        return [key for (key,) in self._query("SELECT key FROM cells") if isinstance(key, str)]

    def get_old(self, key: str) -> Piece | None:
        found = self._query("SELECT cell FROM cells WHERE key = ?", key)
        return self._unpack(found[0][0], key) if found else None

    def put(self, run: str, cells: Iterable[tuple[str, Piece]]) -> None:
        for key, cell in cells:
            self._unwritten.append((key, run, _pack(cell, key)))
            self._unwritten_seconds += cell.fit_seconds + cell.score_seconds
        if self._unwritten_seconds > WRITE_SECONDS:
            self._write()

    def close(self) -> None:
        self._write()
        if self._database is not None:
            self._database.close()
            self._database = None

    def tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            warnings.warn(message, CacheWarning, stacklevel=2)

    def _query(self, statement: str, *values: str) -> list[Any]:
        with self._guarded():
            if self._database is not None:
                return self._database.execute(statement, values).fetchall()
        return []

    def _write(self) -> None:
        if (rows := self._unwritten) and self._database is not None:
            self._untrimmed_bytes += sum(len(cell) for _, _, cell in rows)
            with self._guarded(), self._database as database:
                database.execute("BEGIN IMMEDIATE")
                database.executemany("INSERT OR REPLACE INTO fits VALUES (?, ?, ?)", rows)
                if self._untrimmed_bytes > 0.1 * MOST_BYTES:
                    database.execute(TRIM, [0.9 * MOST_BYTES])
                    self._untrimmed_bytes = 0
        self._unwritten, self._unwritten_seconds = [], 0.0

    def _unpack(self, blob: bytes, key: str) -> Piece | None:
        try:
            with np.load(io.BytesIO(blob), allow_pickle=False) as archive:
                cell = dict(archive)
            stored_key, sweep, *notes = cell.pop("words").tolist()
            if stored_key != key:
                raise KeyError(key)
            train, validation = cell.pop("scores")
            fit_seconds, score_seconds = cell.pop("seconds")
        except DAMAGE:
            self.tell(f"The cache {self.path} has damaged cells, which are computed again.")
            return None
        replicates, troubles = cell.pop("replicates", None), [Trouble("note", n) for n in notes]
        return Piece(
            0, [0], sweep, train, validation, fit_seconds, score_seconds, replicates, cell, troubles
        )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._unwritten = []
            self.close()
            self.tell(
                f"The cache {self.path} cannot be used ({error}); the run goes on without it. "
                "Make room, delete the file, or name another folder."
            )


def _pack(cell: Piece, key: str) -> bytes:
    notes = [trouble.message for trouble in cell.troubles if trouble.stage == "note"]
    buffer, seconds = io.BytesIO(), [cell.fit_seconds, cell.score_seconds]
    np.savez(buffer, words=[key, cell.sweep, *notes], seconds=seconds, **cell.arrays)
    return buffer.getvalue()
