"""`own_treatment` for LightGBM against 60 trials of Optuna's TPE over the same model.

    OMP_NUM_THREADS=1 python -m benchmarks.own_treatment TABLES_FOLDER [--rows 1000]

Gains are shares of the default model's error on 4,000 other rows. fitdoctor's CPU seconds are
those of the whole diagnosis.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score

import fitdoctor as fd
from benchmarks.score_treatment import cases

TRIALS = 60


def scoring(case):
    return "neg_brier_score" if case.classify else "neg_root_mean_squared_error"


def tpe(case):
    def objective(trial):
        model = case.model.set_params(
            learning_rate=trial.suggest_float("learning_rate", 0.01, 0.3, log=True),
            n_estimators=trial.suggest_int("n_estimators", 30, 600, log=True),
            num_leaves=trial.suggest_int("num_leaves", 3, 128, log=True),
            min_child_samples=trial.suggest_int("min_child_samples", 2, 100, log=True),
            colsample_bytree=trial.suggest_float("colsample_bytree", 0.3, 1),
            subsample=trial.suggest_float("subsample", 0.5, 1),
            reg_lambda=trial.suggest_float("reg_lambda", 1e-3, 100, log=True),
            subsample_freq=1,
        )
        folds = KFold(4, shuffle=True, random_state=0)
        return np.nanmean(cross_val_score(model, case.X, case.y, cv=folds, scoring=scoring(case)))

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, TRIALS)
    return case.model.set_params(**study.best_params, subsample_freq=1)


def own(case):
    found = fd.diagnose(case.model, case.X, case.y, scoring=scoring(case), n_jobs=1)
    return found.own_treatment.estimator if found.own_treatment else case.model


def follow(case, tuner):
    started = time.process_time()
    model = tuner(case)
    seconds = time.process_time() - started
    gain = 1 - case.error_of(model) / case.error_of(case.model)
    return {f"{tuner.__name__} gain": gain, f"{tuner.__name__} seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    found = {
        (case.table, len(case.y)): follow(case, tpe) | follow(case, own)
        for case in cases(arguments.folder, arguments.rows)
    }
    table = pd.DataFrame(found).T
    print(table.round(3).to_string(), table.mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
