import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.service import ROOT


def code_blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(), re.DOTALL)


def test_the_first_screen_goes_from_a_table_to_a_verdict_a_remedy_and_a_prediction(embedded, require, tmp_path):
    for program in ("curl", "jq"):
        require(shutil.which(program), program)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = code_blocks(ROOT / "README.md", "bash")[0].replace("http://127.0.0.1:8000", embedded.url)
    printed = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, check=True, stdout=subprocess.PIPE
    )

    diagnosis, rerun, reply = (json.loads(each) for each in re.split(rb"(?<=^})\n", printed.stdout, flags=re.MULTILINE))
    assert diagnosis["verdict"] == "overfit"
    assert rerun["verdict"] == "healthy"
    assert rerun["scores"]["validation"] == pytest.approx(diagnosis["remedy"]["measured"]["after"])
    assert 100 < reply["predictions"][0] < 300


def test_the_python_example_runs(tmp_path):
    table = subprocess.run([sys.executable, ROOT / "examples/diabetes.py"], check=True, stdout=subprocess.PIPE).stdout
    (tmp_path / "diabetes.csv").write_bytes(table)
    (example,) = code_blocks(ROOT / "docs/api.md", "python")
    printed = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
    assert printed.startswith(b"No fault was found")
