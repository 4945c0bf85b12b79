"""Finished cells on disk, so that a rerun computes only what is missing."""

import io
import sqlite3
import time
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import get_config

from fitdoctor.engine.fingerprint import Fingerprinter, Unknowable, environment
from fitdoctor.engine.grid import Grid, Piece, Trouble
from fitdoctor.models.given.structure import copy_of
from fitdoctor.problem.data import Problem

FORMAT = 1
FILE_NAME = "cells.sqlite"
PATIENCE = 30  # seconds to wait for another run's write
DAMAGE = (OSError, ValueError, KeyError, EOFError, TypeError, RuntimeError, zipfile.BadZipFile)


class CacheWarning(UserWarning):
    """The cache could not be used. The results are unaffected."""


class Cache:
    """One SQLite table of cells, each an .npz archive of plain arrays."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.path = Path(folder).expanduser() / FILE_NAME
        self.problems: list[str] = []  # each said once
        self._fingerprints = Fingerprinter()
        self._data_keys: dict[Problem, str] = {}
        self._keys: dict[Grid, list[str]] = {}
        self._database: sqlite3.Connection | None = None
        with self._guarded():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._open()

    def _open(self) -> None:
        database = sqlite3.connect(self.path, timeout=PATIENCE, isolation_level=None)
        self._database = database
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found not in (0, FORMAT):
            raise sqlite3.DatabaseError(f"it has format {found}, and this release reads {FORMAT}")
        for waited in range(PATIENCE * 10, -1, -1):
            try:
                database.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # SQLite does not wait by itself when two runs switch a new file to WAL at once.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not waited:
                    raise
                time.sleep(0.1)
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("CREATE TABLE IF NOT EXISTS cells (key TEXT PRIMARY KEY, cell BLOB)")
        database.execute(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def load(self, problem: Problem, grid: Grid) -> Iterator[Piece]:
        """The grid's stored cells. Only a grid that was loaded can be stored."""
        if self._database is None or grid.refit or grid.incremental:
            return
        try:
            self._keys[grid] = self._setting_keys(problem, grid)
        except (Unknowable, RecursionError) as error:
            self._tell(f"A model or scorer is not cached, because it holds {error}.")
            return
        with self._guarded():
            for split in range(len(grid.splits)):
                for setting in range(len(grid.settings)):
                    key = self._key(grid, setting, split)
                    query = self._database.execute("SELECT cell FROM cells WHERE key = ?", [key])
                    if (row := query.fetchone()) and (piece := self._unpack(row[0], key)):
                        yield replace(piece, split=split, settings=[setting])

    def store(self, grid: Grid, pieces: list[Piece]) -> None:
        if self._database is None or grid not in self._keys:
            return
        rows = [
            (key := self._key(grid, setting, piece.split), _pack(piece, place, key))
            for piece in pieces
            if not piece.failed  # the cause may be gone next time
            for place, setting in enumerate(piece.settings)
        ]
        with self._guarded(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            self._database.executemany("INSERT OR REPLACE INTO cells VALUES (?, ?)", rows)

    def _setting_keys(self, problem: Problem, grid: Grid) -> list[str]:
        of = self._fingerprints.of
        if problem not in self._data_keys:
            given = [problem.X, problem.y, problem.groups, problem.time, problem.weights]
            given.append(problem.column_y is None)
            extras = [problem.task, problem.classes, problem.fit_params, problem.score_params]
            self._data_keys[problem] = of([given, extras, environment()])
        asked = [grid.metrics, grid.train_scores, grid.most_train_rows, grid.keep, grid.blocks]
        asked.append(grid.takes_params)
        shared = of([self._data_keys[problem], copy_of(grid.estimator), asked, get_config()])
        return [of([shared, dict(setting)]) for setting in grid.settings]

    def _key(self, grid: Grid, setting: int, split: int) -> str:
        return self._keys[grid][setting][:32] + grid.splits[split].digest[:32]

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
            self._tell(f"The cache {self.path} has damaged cells, which are computed again.")
            return None
        replicates, troubles = cell.pop("replicates", None), [Trouble("note", n) for n in notes]
        return Piece(
            0, [], sweep, train, validation, fit_seconds, score_seconds, replicates, cell, troubles
        )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.close()
            self._tell(
                f"The cache {self.path} cannot be used ({error}); the run goes on without it. "
                "Make room, delete the file, or name another folder."
            )

    def _tell(self, message: str) -> None:
        if message not in self.problems:
            self.problems.append(message)
            warnings.warn(message, CacheWarning, stacklevel=2)


def _pack(piece: Piece, place: int, key: str) -> bytes:
    one = slice(place, place + 1)
    notes = [trouble.message for trouble in piece.troubles if trouble.stage == "note"]
    arrays: dict[str, Any] = {method: values[one] for method, values in piece.predictions.items()}
    if piece.replicates is not None:
        arrays["replicates"] = piece.replicates[one]
    buffer = io.BytesIO()
    np.savez(
        buffer,
        words=[key, piece.sweep, *notes],
        scores=[piece.train[:, one], piece.validation[:, one]],
        seconds=[piece.fit_seconds, piece.score_seconds],
        **arrays,
    )
    return buffer.getvalue()
