"""The manual's commands and code, run as they are written."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from tests.support.examples import diabetes
from tests.support.service import ROOT, Service, clean_environment
from whyfit.diagnosis.records import Verdict


def code_blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(), re.DOTALL)


@pytest.fixture
def shell(tmp_path):
    """In a folder like a clone, with its environment active."""
    (tmp_path / ".venv").symlink_to(sys.prefix)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    variables = clean_environment(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return lambda script: subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=variables, text=True
    )


def test_the_readme_s_make_commands(tmp_path):
    (block,) = code_blocks(ROOT / "README.md", "sh")
    run, test = (line.partition("#")[0].split() for line in block.splitlines())
    installed = ["--directory", ROOT, "--old-file=install", f"BIN={Path(sys.executable).parent}"]
    with Service(tmp_path, [*run, *installed, f"ARGS=--port 0 --data-dir {tmp_path}"]) as service:
        assert "Drop a table" in service.http.get("/").text
    one = "ARGS=--numprocesses 0 tests/test_docs.py::test_the_spec_reference_is_current"
    assert "1 passed" in subprocess.check_output([*test, *installed, one], text=True)


def test_the_readme_s_command_line(shell, tmp_path):
    first, _ = code_blocks(ROOT / "README.md", "bash")
    assert shell(first).startswith("Verdict: overfit")
    assert (tmp_path / "report.html").exists()


def test_the_readme_goes_from_a_table_to_a_verdict_a_remedy_and_a_prediction(embedded, require, shell):
    for program in ("curl", "jq"):
        require(shutil.which(program), program)
    script = code_blocks(ROOT / "README.md", "bash")[1].replace("http://127.0.0.1:8000", embedded.url)
    diagnosis, rerun, reply = (json.loads(each) for each in re.split(r"(?<=^})\n", shell(script), flags=re.MULTILINE))
    assert diagnosis["verdict"] == "overfit"
    assert rerun["verdict"] == "healthy"
    assert rerun["scores"]["validation"] == pytest.approx(diagnosis["remedy"]["measured"]["after"])
    assert 100 < reply["predictions"][0] < 300


def test_each_worked_example_gets_its_verdict(shell):
    page = ROOT / "docs/examples.md"
    verdicts = re.findall("^## (.*)", page.read_text(), re.MULTILINE)
    assert sorted(verdicts) == sorted(get_args(Verdict))
    for verdict, script, told in zip(verdicts, code_blocks(page, "bash"), code_blocks(page, "text"), strict=True):
        printed = shell(script)
        assert printed.startswith(f"Verdict: {verdict} ")
        assert printed.splitlines()[0] == told.splitlines()[0]


def test_the_command_line_example(shell, tmp_path):
    shell(*code_blocks(ROOT / "docs/command_line.md", "bash"))
    assert (tmp_path / "predictions.csv").read_text().count("\n") == 143


def test_the_python_examples(embedded, tmp_path):
    (tmp_path / "diabetes.csv").write_text(diabetes())
    for example, start in zip(
        code_blocks(ROOT / "docs/python.md", "python"), ["No fault was found", "overfit"], strict=True
    ):
        command = [sys.executable, "-c", example.replace("http://127.0.0.1:8000", embedded.url)]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith(start)


def test_the_spec_reference_is_current():
    assert runpy.run_path(ROOT / "docs/spec_reference.py")["page"]() == (ROOT / "docs/spec_reference.md").read_text()
