"""The examples in the README, the docs and the guide run."""

import os
import re
import runpy
import shlex
from pathlib import Path

import pytest

import fitdoctor as fd
from fitdoctor.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^fitdoctor (.*)", code, re.M) if language == "sh" else ():
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line))
            assert stop.value.code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_guide_runs_and_says_what_its_text_claims(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    guide = nbformat.read(ROOT / "docs" / "guide.ipynb", as_version=4)
    client = nbclient.NotebookClient(guide, resources={"metadata": {"path": tmp_path}})
    client.execute(env={name: value for name, value in os.environ.items() if name != "MPLBACKEND"})
    outputs = [output for cell in guide.cells for output in cell.get("outputs", ())]
    said = "".join(output.get("text", "") for output in outputs)
    shown = [output.get("data", {}) for output in outputs]
    assert re.findall(r": (high_bias|high_variance|at_floor)", said) == [
        "high_bias",
        "high_variance",
        "at_floor",
    ]
    assert sum("image/png" in data for data in shown) == 5
    *_, diagnosis, error_map = (data["text/html"] for data in shown if data.get("text/html"))
    assert "The model overfits" in diagnosis
    assert "surveyor is E" in error_map
    assert not [output for output in outputs if output.get("name") == "stderr"]


def test_the_redshift_example(tmp_path, capsys):
    fd.datasets.survey(520).to_csv(tmp_path / "galaxies.csv", index=False)
    runpy.run_path(str(ROOT / "examples" / "redshifts.py"))["main"](tmp_path / "galaxies.csv")
    out = capsys.readouterr().out
    plain, coloured = map(
        float, re.search(r"tree +magnitudes +(\S+).*\n +with colours +(\S+)", out).groups()
    )
    assert coloured < plain
    assert "Collect" in out.rpartition("NMAD")[2]
