import csv
import io
import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitdoctor as fd
from fitdoctor.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys, "path", [*sys.path])
    table = fd.datasets.houses(520).assign(Id=range(520), town=np.tile(list("abcd"), 130), one=1)
    table.to_csv("houses.csv", index=False)
    table.to_parquet("houses.parquet")
    table[:8].to_csv("few.csv", index=False)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    return run


def test_the_demo_fits_one_screen_and_writes_a_report(run, tmp_path):
    status, out, _ = run("demo --jobs 1 --report demo.html --json demo.json")
    assert status == 0
    assert "underfits" in out
    assert len(out.splitlines()) <= 30
    assert (tmp_path / "demo.html").read_text().count("<svg") >= 3
    assert run("show demo.json")[1] == out


def test_the_redshift_demo_says_that_it_is_simulated(run):
    status, out, _ = run("demo redshift --time-budget 0.001 --jobs 1")
    assert (status, "simulated" in out) == (0, True)


def test_json_is_all_that_standard_output_holds(run, tmp_path):
    (tmp_path / "chatty.py").write_text(
        "from sklearn.linear_model import Ridge\n"
        "class Chatty(Ridge):\n"
        "    def fit(self, X, y):\n"
        "        print('fitting')\n"
        "        return super().fit(X, y)\n"
    )
    status, out, _ = run(
        "diagnose houses.csv --target PRICE --model chatty:Chatty --set alpha=0.5 --json - --jobs 1"
    )
    summary = json.loads(out)
    assert (status, summary["format"], summary["verdict"]) == (0, 1, "high_bias")
    assert (summary["data"]["rows"], summary["data"]["task"], summary["data"]["features"]) == (
        520,
        "regression",
        ["size", "town"],
    )
    assert summary["data"]["left_out"] == {"Id": "identifier", "one": "constant"}
    assert "alpha=0.5" in summary["model"]


def test_a_closed_pipe_does_not_cost_the_files(run, tmp_path):
    line = "learning-curve houses.csv --target price --model linear --json saved.json --jobs 1"
    with subprocess.Popen(
        [sys.executable, "-m", "fitdoctor", *line.split()], stdout=subprocess.PIPE
    ) as process:
        process.stdout.close()
    assert fd.load(tmp_path / "saved.json").sizes[-1] == 416


def test_a_test_file_and_a_candidate(run):
    fd.datasets.houses(70, 1).assign(Id=range(600, 670), one=1).rename(columns=str.upper).to_csv(
        "new.csv", index=False, sep=";"
    )
    summary = json.loads(
        run(
            "diagnose houses.csv --target price --model linear --test new.csv "
            "--candidate town --json - --jobs 1"
        )[1]
    )
    assert summary["data"]["test_rows"] == 70
    assert "Use the column 'town'" in [remedy["words"] for remedy in summary["remedies"]]


def test_curves_give_the_librarys_numbers(run):
    table = pd.read_parquet("houses.parquet")
    flags = "--target price --drop town --drop Id --drop one --model polynomial --json - --jobs 1"
    for file in ("houses.csv", "houses.parquet"):
        found = json.loads(run(f"validation-curve {file} {flags} --param degree --values 1,6")[1])
        expected = fd.validation_curve(
            fd.PolynomialRegressor(), table["size"], table["price"], param_range=[1, 6]
        )
        np.testing.assert_allclose(found["validation_scores"], expected.validation_scores)
    assert json.loads(run(f"learning-curve houses.csv {flags} --sizes 20,50,400")[1])["sizes"] == [
        20,
        50,
        400,
    ]
    parts = json.loads(
        run(f"bias-variance houses.csv {flags} --set degree=1 --noise 1 --rounds 45")[1]
    )
    assert parts["bias"]["low"] < 1.04 < parts["bias"]["high"]


def test_plan(run):
    found = json.loads(
        run(
            "plan houses.csv --target price --model linear --budget 900 --row-cost 1 "
            "--cost SIZE+one=2 --cost town=40 --json - --jobs 1"
        )[1]
    )
    assert (found["best"]["bought"], found["best"]["rows"]) == (["size+one"], 300)


def test_forecast(run):
    sizes = np.repeat([100, 200, 400, 800, 1600, 3200], 2)
    pd.DataFrame(
        {
            "n_samples": sizes,
            "val_loss": 1 + 10 / np.sqrt(sizes),
            "train_loss": 1 - 5 / np.sqrt(sizes),
        }
    ).to_csv("log.csv", index=False)
    ahead = fd.load(json.loads(run("forecast log.csv --json -")[1]))
    assert ahead.at(12_800).low < 1 + 10 / np.sqrt(12_800) < ahead.at(12_800).high
    assert "not reachable" in run("forecast log.csv --target-error 0.1")[1]


@pytest.mark.parametrize("perfect", [1, 100])
def test_a_log_of_scores_is_forecast_as_errors(run, perfect):
    sizes = np.array([100, 200, 400, 800, 1600, 3200])
    log = pd.DataFrame({"rows": sizes, "val_accuracy": perfect * (0.9 - 2 / np.sqrt(sizes))})
    log.to_csv("log.csv", index=False)
    assert "--score" in run("forecast log.csv")[2]
    assert "--score" in run("forecast log.csv --error val_accuracy")[2]
    error = fd.load(json.loads(run("forecast log.csv --score val_accuracy --json -")[1])).at(12_800)
    assert error.low < perfect * (0.1 + 2 / np.sqrt(12_800)) < error.high
    ask = "forecast log.csv --score val_accuracy --json - --target"
    (answer,) = json.loads(run(f"{ask}-score {0.85 * perfect}")[1])["answers"]
    assert float(answer.split()[6].replace(",", "")) == pytest.approx(1600, rel=0.2)
    ask = ask.replace(" --json -", "")
    assert (
        f"Reaching val_accuracy {0.85 * perfect:g} takes" in run(f"{ask}-score {0.85 * perfect}")[1]
    )
    assert "use --target-score" in " ".join(run(f"{ask}-error {0.85 * perfect}")[1].split())


def test_the_report_reads_the_columns_that_were_used(run, tmp_path):
    _, out, _ = run(
        "diagnose houses.csv --target price --model linear --drop town --json d.json --jobs 1"
    )
    saved, pasted = fd.load("d.json"), {}
    exec(saved.data.code, pasted)
    assert (list(pasted["X"]), len(pasted["y"])) == (["size", "Id", "one"], 520)
    assert "Dropped town." in out
    assert "fd.read_table(" in saved.to_html()


def test_suspects_are_written_with_their_lines_and_stay_text(run, tmp_path):
    x = np.random.default_rng(0).normal(size=200)
    labels = np.where(x > 0, "=1+1", "@risk; -é")
    labels[np.argmax(x)] = "@risk; -é"
    table = pd.DataFrame({"x": x, "label": labels}).to_csv(index=False)
    (tmp_path / "labels.csv").write_text(f"Exported today\n\n{table}", encoding="utf-8")
    status, out, _ = run(
        "error-map labels.csv --target label --model linear --suspects out.csv --folds 2 --jobs 1"
    )
    with open(tmp_path / "out.csv", encoding="utf-8-sig") as written:
        first = next(csv.DictReader(written))
    line = np.argmax(x) + 4
    assert (status, first["line"]) == (0, str(line))
    assert (first["target"], first["expected"]) == ("'@risk; -é", "'=1+1")
    assert f"Line {line} " in out


def test_a_rival_is_raced_and_a_kept_column_is_no_leak(run, tmp_path):
    (tmp_path / "knows.py").write_text(
        "from sklearn.base import BaseEstimator, RegressorMixin\n"
        "import numpy as np\n"
        "class Knows(RegressorMixin, BaseEstimator):\n"
        "    def fit(self, X, y):\n"
        "        self.fitted_ = True\n"
        "        return self\n"
        "    def predict(self, X):\n"
        "        return np.sin(400 * np.asarray(X, float)[:, 0])\n"
    )
    x = np.random.default_rng(0).random(80)
    table = pd.DataFrame({"x": x, "town": ["a", "b"] * 40, "y": np.sin(400 * x) + x / 100})
    table.to_csv("waves.csv", index=False)
    table.assign(copy=table["y"] * 2).to_csv("leaky.csv", index=False)
    flags = "--target y --model linear --folds 2 --json - --jobs 1"
    summary = json.loads(run(f"diagnose waves.csv {flags} --rival knows:Knows")[1])
    assert "from knows import Knows" in summary["origin"]["script"]
    kept = json.loads(run(f"error-map leaky.csv {flags} --keep copy")[1])
    warned = json.loads(run(f"error-map leaky.csv {flags}")[1])
    assert ["leak" in [one["kind"] for one in found["findings"]] for found in (kept, warned)] == [
        False,
        True,
    ]


def test_a_terminal_gets_the_verdict_before_the_test(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("COLUMNS", "300")
    monkeypatch.setattr("fitdoctor.engine.progress.QUIET_SECONDS", 0)
    module, seen = sys.modules[fd.diagnose.__module__], []
    test = module.run_final_test
    monkeypatch.setattr(
        module, "run_final_test", lambda *given: seen.append(terminal.getvalue()) or test(*given)
    )
    found = fd.diagnose(fd.PolynomialRegressor(1), *fd.datasets.HOUSES.sample(60), cv=2, n_jobs=1)
    assert found.reading in seen[0]


@pytest.mark.parametrize(
    "edit",
    [
        {"kind": "poem"},
        {"verdict": "fine"},
        {"remedies": [3]},
        {"error": "low"},
        {"origin": {"script": 7, "needs": 3}},
        {"forecast": {"slider": []}},  # which only the page reads
    ],
    ids=str,
)
def test_an_edited_result_gets_one_message(run, tmp_path, edit):
    stored = Path(__file__).parent.parent / "stored" / "format-1-diagnosis.json"
    (tmp_path / "edited.json").write_text(json.dumps(json.loads(stored.read_text()) | edit))
    status, _, error = run("show edited.json --report edited.html")
    assert (status, len(error.splitlines())) == (2, 1)
    assert "edited.json is damaged" in error


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("diagnose nowhere.csv --target price", "nowhere.csv"),
        ("diagnose houses.csv --target town --metric rmse", "is for numbers"),
        (
            "diagnose houses.csv --target town --model svm --metric roc_auc_ovr",
            "needs predict_proba",
        ),
        ("plan houses.csv --target price --budget 900 --row-cost 1 --cost size,town=1", "A+B"),
        ("diagnose houses.csv --target prise", "Did you mean 'price'"),
        ("diagnose houses.csv --target price --drop twon", "Did you mean 'town'"),
        ("diagnose houses.csv --target price --model forrest", "Did you mean 'forest'"),
        ("diagnose houses.csv --target price --model no.such:Model", "cannot load"),
        (
            "diagnose houses.csv --target price --model tree --set max_dept=3",
            "Did you mean 'max_depth'",
        ),
        ("diagnose houses.csv --target price --model tree --set max_depth=deep", "max_depth"),
        ("diagnose houses.csv --target price --set alpha=1", "--model"),
        ("diagnose houses.csv --target price --metric rsme", "Did you mean 'rmse'"),
        ("diagnose houses.csv --target price --metric auc", "regression"),
        ("diagnose houses.csv --target price --weight town", "weights"),
        ("diagnose houses.csv --target one", "constant"),
        ("diagnose few.csv --target price", "Too few rows"),
        ("learning-curve few.csv --target price --folds 9", "Too few rows"),
        ("diagnose houses.csv --target price --report no/folder.html", "does not exist"),
        ("diagnose houses.csv --target price --json houses.csv", "is an input"),
        ("diagnose houses.csv --target price --time-budget 0", "time_budget"),
        ("diagnose houses.csv", "--target"),
        ("plan houses.csv --target price --budget 100 --row-cost 1 --cost size=-1", "negative"),
        ("diagnose houses.csv --target price --report answer.pdf", "print the report"),
        ("diagnose houses.csv --target price --drop Id,town", "repeat the flag"),
        ("diagnose houses.csv --target price --model sklearn.svm.SVR", "module:object"),
        ("show houses.csv", "not JSON"),
        ("plan houses.csv --target price --row-cost 1", "--budget, --target-error"),
        ("diagnose houses.csv --target price --rival forrest", "Did you mean 'forest'"),
        ("diagnose houses.csv --target price --rival auto", "--rival must be"),
        ("error-map houses.csv --target price --suspects houses.csv", "is an input"),
        ("error-map houses.csv --target price --suspects rows.xlsx", "End it in .csv"),
        (
            "diagnose houses.csv --target price --model mine.py:model --script mine.py",
            "is an input",
        ),
        ("demo --script same --json same", "another output"),
    ],
)
def test_bad_input_gets_one_message(run, line, message):
    status, out, error = run(line)
    assert (status, out, len(error.splitlines())) == (2, "", 1)
    assert message in error


def test_an_unreachable_scheduler(run, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("fitdoctor.cli.running.CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound, so that it is no one else's, but not listening
        status, _, error = run(f"demo --cluster 127.0.0.1:{ours.getsockname()[1]}")
    assert (status, "Cannot reach" in error) == (2, True)


def test_ctrl_c_shows_what_is_known(run, tmp_path):
    (tmp_path / "stopped.py").write_text(
        "from sklearn.linear_model import Ridge\n"
        "class Stopped(Ridge):\n"
        "    def fit(self, X, y):\n"
        "        if len(y) > 200: raise KeyboardInterrupt\n"
        "        return super().fit(X, y)\n"
    )
    status, out, _ = run(
        "diagnose houses.csv --target price --model stopped:Stopped --jobs 1 --json -"
    )
    summary = json.loads(out)
    assert (status, summary["verdict"], summary["test"]) == (130, "inconclusive", None)
    assert max(summary["learning_curve"]["sizes"]) <= 200


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fitdoctor", "diagnose", "--help"],
        capture_output=True,
        text=True,
    )
    assert all(word in done.stdout for word in ("--target", "--rival", "zstd", "Feather"))
    assert not {"sklearn", "pandas", "numpy"} & set(done.stderr.split())
