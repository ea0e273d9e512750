import io
import json
import os
import pty
import subprocess
import sys
from argparse import Namespace
from contextlib import suppress
from termios import tcsetwinsize

import polars as pl
import pytest

from app.commands import given
from tests.support.servers import free_port
from tests.support.service import WHYFIT, clean_environment
from tests.support.tables import csv, mixed

ESCAPE, FORMULA = "\x1b]0;title\x07x", "=SUM(A1)"


@pytest.fixture
def whyfit(tmp_path):
    (tmp_path / "table.csv").write_bytes(csv(mixed().drop("w").with_columns(pl.col("y") + mixed(seed=1)["y"])))

    def run(words, *more, status=0, **environment):
        command, variables = [WHYFIT, *words.split(), *more], clean_environment(**environment)
        ended = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert ended.returncode == status, ended.stderr
        return ended

    return run


def test_here_and_on_a_service_it_gives_the_same(whyfit, embedded, tmp_path):
    words = "train table.csv --target y --family tree --json --fail-on overfit,mismatch"
    here = json.loads(whyfit(f"{words} --save a.zip --report a.html", status=3).stdout)
    there = json.loads(whyfit(f"{words} --save b.zip --report b.html --url {embedded.url}", status=3).stdout)
    assert (here["verdict"], here["summary"]) == ("overfit", there["summary"])
    assert all("<title>Overfitting" in (tmp_path / name).read_text() for name in ("a.html", "b.html"))

    service = {"WHYFIT_URL": embedded.url}
    printed = {
        whyfit(f"predict {each} table.csv --interval 0.9", **service).stdout for each in ("a.zip", there["run_id"])
    }
    assert [pl.read_csv(io.StringIO(each)).shape for each in printed] == [(200, 3)]
    assert whyfit("runs --limit 1", **service).stdout.splitlines()[1].startswith(there["run_id"])
    told = whyfit(f"diagnose {there['run_id']} --fail-on leakage", **service).stdout
    assert told.startswith("Verdict: overfit")
    assert f"Patch: {json.dumps(there['remedies'][0]['patch'])}" in told


RIDGE, TREE, RAW = {"family": "ridge", "alpha": 1}, {"family": "tree"}, {"preprocess": {"scale": "none"}}


@pytest.mark.parametrize(
    ("search", "left"),
    [
        ({"model.family": ["lasso", "tree"]}, None),
        ({"model.family": ["lasso", "ridge"], "model.alpha": [1, 2]}, {"model.alpha": [1, 2]}),
        ({"model": [RIDGE, TREE]}, {"model": [RIDGE]}),
        ({"model": [TREE]}, None),
        ([{"model": RIDGE}, {"model": TREE}, RAW], [{"model": RIDGE}, RAW]),
        ([{"model": TREE} | RAW, {"model": {"family": "svm"}} | RAW], [RAW]),
    ],
)
def test_the_family_flag_takes_other_families_out_of_a_search(tmp_path, search, left):
    (file := tmp_path / "spec.json").write_text(json.dumps({"search": search}))
    spec = given.spec(Namespace(spec=file, family="ridge", target="y"))
    assert spec == {"target": "y", "model": {"family": "ridge"}, "search": left}


def test_names_and_labels_stay_text_in_the_terminal_and_in_csv(whyfit, tmp_path):
    frame = mixed(classes=2).drop("w").with_row_index(ESCAPE + "_id")
    labels = pl.when(pl.col("y") == frame["y"].min()).then(pl.lit(FORMULA)).otherwise(pl.lit("@b"))
    (tmp_path / "odd.csv").write_bytes(csv(frame.with_columns(y=labels).rename({"x0": "=x0"})))
    ended = whyfit("train odd.csv --target y --family logistic --save model.zip")
    failed = whyfit("train odd.csv --target", ESCAPE + "\n", status=1)
    assert all("\x1b" not in each and r"\x1b" in each for each in (ended.stdout + ended.stderr, failed.stderr))
    answers = pl.read_csv(io.StringIO(whyfit("predict model.zip odd.csv --explain").stdout))
    assert set(answers["prediction"]) == {f"'{FORMULA}", "'@b"}
    assert {f"probability_{FORMULA}", "contribution_=x0"} < set(answers.columns)


@pytest.mark.parametrize(
    ("words", "status", "told"),
    [
        ("trian", 2, "invalid choice"),
        ("train absent.csv --target y", 2, "no such file"),
        ("train table.csv", 1, "--target"),
        ("train table.csv --target Y", 1, 'Did you mean "y"'),
        ("train table.csv --target y --family rigde", 1, 'Did you mean "ridge"'),
        ("train table.csv --target y --spec table.csv", 1, "not valid JSON"),
        ("train table.csv --target y --read decimal=dot", 1, "decimal"),
        ("train table.csv --target y --fail-on overfitted", 2, "not one of"),
        ("train table.csv --target y --report absent/out.html", 2, "cannot be written"),
        ("train table.csv --target y --save table.csv", 1, "overwritten"),
        ("train /dev/null --target y", 1, "/dev/null"),
        ("predict table.csv table.csv", 1, "not a whyfit model"),
        ("predict absent.zip table.csv", 1, "neither"),
        ("runs --url localhost:1", 1, "must look like"),
        ("runs --url CLOSED", 1, "No service answers"),
        ("runs --status done --url SERVICE", 1, "succeeded"),
        ("diagnose abc --url SERVICE", 1, 'No run "abc"'),
    ],
)
def test_a_mistake_gives_one_line(whyfit, embedded, words, status, told):
    ended = whyfit(
        words.replace("SERVICE", embedded.url).replace("CLOSED", f"http://127.0.0.1:{free_port()}"), status=status
    )
    (line,) = ended.stderr.splitlines()
    assert (ended.stdout, line[:8], told in line) == ("", "whyfit: ", True)


def test_health_fails_where_there_is_no_database_and_makes_none(whyfit, tmp_path):
    assert "There is no database" in whyfit("health --data-dir .", status=1).stderr
    assert [each.name for each in tmp_path.iterdir()] == ["table.csv"]


def test_a_terminal_gets_a_progress_bar(whyfit, tmp_path):
    (ours, theirs), seen = pty.openpty(), b""
    tcsetwinsize(ours, (24, 80))
    command = [WHYFIT, "train", "table.csv", "--target", "y", "--family", "ridge"]
    with subprocess.Popen(command, cwd=tmp_path, env=clean_environment(), stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", 0) as terminal:
            while chunk := terminal.read(4096):
                seen += chunk
    assert 0 < seen.index(b"diagnosing") < seen.index(b"Verdict:")


def test_training_tunes_the_libraries_before_they_are_loaded():
    script = "import sys, app.commands.train; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_help_loads_no_slow_library():
    command = [sys.executable, "-X", "importtime", "-m", "whyfit", "train", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "argparse" in loaded
    assert not {"numpy", "pydantic", "httpx", "polars", "sqlalchemy"} & set(loaded)
