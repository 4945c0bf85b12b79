"""What a command does about talkative, quitting and interrupted models, and logs of epochs."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from spies import HERE, logged, wait_until

import fitdoctor as fd
from fitdoctor.cli import main

CURVE = "learning-curve trees.csv --target age"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and /dev")


@pytest.fixture(autouse=True)
def trees(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(HERE))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])
    numbers = np.random.default_rng(0).random((90, 3)).round(3)
    pd.DataFrame(numbers, columns=["height", "girth", "age"]).to_csv("trees.csv", index=False)


def start(line):
    words = [sys.executable, "-m", "fitdoctor", *line.split()]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def run(capfd):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capfd.readouterr()

    return run


def test_lightgbm_leaves_the_json_whole(run):
    _, out, err = run(f"{CURVE} --model lightgbm:LGBMRegressor --set verbose=1 --jobs 1 --json -")
    assert json.loads(out)["kind"] == "learning_curve"
    assert "[LightGBM]" in err


@posix_only
@pytest.mark.parametrize("options", ["--jobs 1 --json /dev/stdout", "--jobs 2 --json -"])
def test_nothing_that_a_model_writes_gets_into_standard_output(tmp_path, options):
    (tmp_path / "loud.py").write_text(
        "import atexit\nfrom spies import Talker\n"
        "print('chatter on import')\natexit.register(print, 'chatter at exit')\n"
    )
    out, err = start(f"{CURVE} --model loud.py:Talker {options}").communicate()
    assert "chatter" not in out
    assert json.JSONDecoder().raw_decode(out)[0]["kind"] == "learning_curve"
    assert all(f"chatter {way}" in err for way in ("on import", "at exit", "to the descriptor"))


def test_help_still_goes_to_standard_output(run):
    for line in ("", "--help", "diagnose --help"):
        assert "Usage" in run(line)[1]
    assert fd.__version__ in run("--version")[1]


@posix_only
def test_a_closed_pipe_is_not_blamed_on_the_model():
    process = start("--help")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 1)


@pytest.mark.parametrize("where", ["def fit(self, X, y):", "def __init__(self):", "if True:"])
def test_a_model_that_ends_the_process_is_no_success(run, tmp_path, monkeypatch, where):
    (tmp_path / "quits.py").write_text(
        "import sys\nfrom sklearn.linear_model import Ridge\n"
        f"class Quits(Ridge):\n    {where}\n        sys.exit(0)\n"
    )
    monkeypatch.delitem(sys.modules, "quits", raising=False)
    status, out, err = run("diagnose trees.csv --target age --model quits.py:Quits --jobs 1")
    assert (status, out) == (2, "")
    assert "exit" in err.lower()


@posix_only
def test_sigterm_saves_what_is_known(tmp_path):
    process = start(f"{CURVE} --model spies:Line --set log=log --set pause=0.3 --jobs 1 --json a")
    wait_until(lambda: len(logged("log")) >= 3)
    process.send_signal(signal.SIGTERM)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (143, "Interrupted.\n")
    saved = fd.load("a")
    assert np.isfinite(saved.validation_scores).sum() >= 2
    assert out and saved.run.skipped


@pytest.mark.parametrize(
    ("names", "options", "best"),
    [
        ("epoch,loss,val_loss,val_accuracy", "", "epoch 7, where val_loss is 0.3."),
        ("epoch,loss,val_loss,val_accuracy", "--size epoch", "epoch 7, where val_loss"),
        ("Step,loss,val_loss,val_accuracy", "--score val_accuracy", "Step 7, where val_accuracy"),
        ("globalStep,loss,lr,eval_accuracy", "", "globalStep 7, where eval_accuracy is 0.7."),
        ("iteration,a,b,c", "", "name a column with --error"),
    ],
)
def test_a_log_of_epochs_is_not_taken_for_rows(run, names, options, best):
    steps = np.arange(1, 13)
    loss = 0.3 + (steps - 7) ** 2 / 100
    log = pd.DataFrame(dict(zip(names.split(","), [steps, 1 / steps, loss, 1 - loss], strict=True)))
    log.assign(batch_size=32).to_csv("log.csv", index=False)
    status, _, err = run(f"forecast log.csv {options}")
    assert (status, "not rows" in err, best in err) == (2, True, True), err


def test_a_log_of_sizes_may_say_how_many_epochs_each_took(run):
    rows = 100 * 2 ** np.arange(6)
    log = pd.DataFrame({"rows": rows, "epochs": 9000 // rows, "val_loss": 0.2 + rows**-0.5})
    log.to_csv("log.csv", index=False)
    assert run("forecast log.csv")[0] == 0
