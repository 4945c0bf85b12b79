"""A page's script, run in a fresh process, prints the page's figure."""

import html
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, make_scorer, median_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fitdoctor as fd
from fitdoctor.cli import main
from fitdoctor.diagnosis.hold_out import hold_out
from fitdoctor.report.formats import Units
from fitdoctor.report.wording import answer_for
from fitdoctor.results.call import scripted

HOUSES = "houses.csv --target price --model polynomial --jobs 1"
COMMANDS = {
    "diagnosis": "diagnose fraud.csv --target fraud --model linear --metric ap --weight w "
    "--test later.csv --jobs 1",
    "error_map": f"error-map {HOUSES} --folds 2",
    "plan": f"plan {HOUSES} --budget 900 --row-cost 1 --cost size=2 --folds 2",
    "learning_curve": "learning-curve houses.csv --target price --model own/mine.py:make --jobs 1",
    "validation_curve": f"validation-curve {HOUSES} --param degree --values 1,4 --seed 3",
    "decomposition": f"bias-variance {HOUSES} --noise 1 --rounds 45",
    "tradeoff": f"bias-variance {HOUSES} --noise 1 --rounds 45 --param degree --values 1,4",
    "forecast": "forecast log.csv --score accuracy --rows 5000 --target-score 0.85",
}
LIBRARY_ONLY = {"surface": fd.surface, "fan": fd.fitted_curves}
OWN_MODEL = """
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def make():
    return make_pipeline(FunctionTransformer(lambda X: X ** 0.5), Ridge())
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # workers would cost more than these scripts
    rng = np.random.default_rng(0)
    fraud = pd.DataFrame({"it's\nodd": rng.normal(size=200), "w": rng.uniform(1, 2, 200)})
    is_fraud = rng.normal(fraud["it's\nodd"]) > 1
    fraud = fraud.assign(fraud=np.where(is_fraud, "yes", "no"), fee=rng.normal(25 * is_fraud))
    fraud[:150].to_csv("fraud.csv", index=False)
    fraud[150:].rename(columns=str.upper).to_csv("later.csv", index=False)
    fd.datasets.houses(100).to_csv("houses.csv", index=False)
    sizes = np.array([100, 200, 400, 800])
    pd.DataFrame({"rows": sizes, "accuracy": 0.9 - 2 / sizes**0.5}).to_csv("log.csv", index=False)
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "mine.py").write_text(OWN_MODEL)
    return tmp_path


def command(line):
    with pytest.raises(SystemExit) as stop:
        main([*line.split(), "--json", "saved.json", "--script", "script.py"])
    assert stop.value.code == 0
    return fd.load("saved.json")


def pasted(code, capsys, **names):
    capsys.readouterr()
    exec(code, names)
    return float(capsys.readouterr().out.split()[-1])


def quoted(diagnosis):
    return Units.of(vars(diagnosis.scale)).quoted(diagnosis.test.value)


@pytest.mark.parametrize("kind", [*COMMANDS, *LIBRARY_ONLY])
def test_the_script_of_every_kind_of_page_prints_its_figure(files, kind):
    if kind in COMMANDS:
        result, data = command(COMMANDS[kind]), ""
        assert (files / "script.py").read_text() == result.script
    else:
        X, y = fd.datasets.HOUSES.sample(60)
        degrees = {"param_name": "degree", "param_range": [1, 3]}
        result = scripted(LIBRARY_ONLY[kind])(fd.PolynomialRegressor(), X, y, **degrees)
        assert result.script.startswith("# Define these first: X, y\n")
        data = "import fitdoctor\nX, y = fitdoctor.datasets.HOUSES.sample(60)\n"
    (script,) = re.findall(r'(?s)-script">.*?<code>(.*?)</code>', result.to_html())
    done = subprocess.run(
        [sys.executable, "-c", data + html.unescape(script)], capture_output=True, text=True
    )
    assert (result.KIND, done.returncode, done.stderr) == (kind, 0, "")
    if kind == "diagnosis":
        assert result.headline.startswith("'fee' gives the target away")
        assert float(done.stdout.split()[-1]) == pytest.approx(quoted(result.without_leaks))
    else:
        answer, printed = answer_for(result.to_dict()), " ".join(done.stdout.split())
        rows = [" ".join(row) for table in answer.tables for row in table.rows]
        assert all(said.strip() in printed for said in (answer.headline, answer.outcome, *rows))


def test_a_candidates_code_runs_after_the_script(files, capsys):
    table = fd.datasets.houses(100).assign(extra=np.random.default_rng(1).normal(size=100))
    table.assign(price=table["price"] + 3 * table["extra"]).to_csv("more.csv", index=False)
    result = command("diagnose more.csv --target price --model linear --candidate extra --jobs 1")
    blocks = re.findall(r"(?s)<code>([^<]*\n)</code>", result.to_html())
    (code,) = (html.unescape(block) for block in blocks if "axis=1" in block)
    fit = "print(improved.fit(X, y).score(X, y))"
    assert pasted(f"{result.script}{code}{fit}", capsys) > 0.8


def test_a_library_script_takes_the_callers_data(capsys):
    X, y = fd.datasets.HOUSES.sample(130)
    model = make_pipeline(FunctionTransformer(lambda X: X**2), LinearRegression())
    scoring = make_scorer(median_absolute_error, greater_is_better=False)
    given = {"X": X[:100], "y": y[:100], "scoring": scoring, "test": (X[100:], y[100:])}
    result = fd.diagnose(model, **given, n_jobs=1, cv=2)
    assert result.script.startswith("# Define these first: model, X, y, scoring, test\n")
    assert pasted(result.script, capsys, model=model, **given) == pytest.approx(result.test.value)


def test_held_out_rows_respect_time_and_can_be_fewer():
    X, y = fd.datasets.HOUSES.sample(200)
    model = HistGradientBoostingRegressor(early_stopping=True, max_iter=5)
    split = hold_out(model, X, y, time=np.arange(200)[::-1], train_size=100)
    assert (sorted(split.test), sorted(split.train)) == ([*range(40)], [*range(40, 140)])
    fitted = split.fit(model)
    misses = fitted.predict(X[:40]) - y[:40]
    assert split.score(fitted) == pytest.approx(np.sqrt(np.mean(misses**2)))


@pytest.mark.parametrize("scoring", ["auc", "f1", "log_loss", "mcc"])
def test_a_held_out_score_is_scikit_learns(scoring):
    X, y = fd.datasets.HOUSES.sample(200)
    y = (y > 8).astype(int)
    split = hold_out(LogisticRegression(), X, y, scoring=scoring)
    fitted = split.fit(LogisticRegression())
    theirs = get_scorer(split.study.metrics[0].scale.name)(fitted, X[split.test], y[split.test])
    assert split.score(fitted) == pytest.approx(abs(theirs))
