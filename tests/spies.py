"""Estimators that record, fail or stall on purpose. Worker processes import them from here."""

import ctypes
import os
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

HERE = Path(__file__).parent


class Line(RegressorMixin, BaseEstimator):
    """Ridge regression that notes each fit's rows in a file, and can misbehave at one size."""

    def __init__(self, alpha=1.0, log=None, pause=0.0, bad_size=None, how="raise"):
        self.alpha = alpha
        self.log = log
        self.pause = pause
        self.bad_size = bad_size
        self.how = how

    def fit(self, X, y):
        X = np.c_[np.asarray(X, dtype=float), np.ones(len(y))]
        time.sleep(self.pause)
        self.coef_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ y)
        if len(y) == self.bad_size:
            if self.how == "raise":
                raise ArithmeticError("planted")
            if self.how == "die":
                os._exit(1)
            if self.how == "exit":
                sys.exit(0)
            if self.how == "sleep":
                time.sleep(1000)
            if self.how == "lock":  # in compiled code that holds the interpreter, deaf to signals
                sum(range(10**15))
            while self.how == "spin":
                pass
            self.coef_ *= np.nan
        if self.log:
            with open(self.log, "a") as file:
                print(os.getpid(), len(y), file=file)
        return self

    def predict(self, X):
        return np.c_[np.asarray(X, dtype=float), np.ones(len(X))] @ self.coef_


class Talker(Line):
    """Writes to standard output in every way there is."""

    def fit(self, X, y):
        print("chatter from Python")
        print("chatter past sys.stdout", file=sys.__stdout__)
        os.write(1, b"chatter to the descriptor\n")
        if os.name == "posix":
            ctypes.CDLL(None).printf(b"chatter from C\n")
        return super().fit(X, y)


def logged(path):
    """The process and the size of each finished fit."""
    lines = Path(path).read_text().splitlines() if Path(path).exists() else []
    return [tuple(map(int, line.split())) for line in lines]


class Witness(RegressorMixin, BaseEstimator):
    """Remembers which rows each fit saw and predicted. The first column numbers the rows."""

    seen = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None):
        self.rows_ = np.asarray(X)[:, 0].astype(int)
        self.weights_ = sample_weight
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        rows = np.asarray(X)[:, 0].astype(int)
        if not np.isin(rows, self.rows_).all():
            Witness.seen.append((self.rows_, rows, self.weights_))
        return np.full(len(rows), self.mean_)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    try:
        return status.read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
