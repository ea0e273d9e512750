"""whyfit installed outside the checkout. Its dependencies are borrowed from this environment, to need no network."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.service import ROOT, Service
from tests.support.tables import csv, noisy_curve

SOURCES = ["app", "db", "whyfit", "workers", "pyproject.toml", "README.md", "LICENSE"]


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, folder / name)
    shutil.copy(ROOT / ".gitignore", folder)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message=test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_installs_one_top_level_name(wheel):
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {"whyfit"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_whyfit_serves_from_a_folder_with_its_own_app_and_db(source, wheel, repository, tmp_path):
    environment, folder = tmp_path / "environment", tmp_path / "project"
    venv.create(environment)
    # A folder named in a .pth file is not searched for more of them, so the checkout stays off the path.
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    what = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(environment / "bin/python", "-m", "pip", "install", *options, what)
    assert (packages / "whyfit/_service/app/cli.py").exists()

    folder.mkdir()
    for name in ("app", "db", "workers"):
        (folder / f"{name}.py").write_text("open('imported', 'w'); raise SystemExit('the user’s own module')")
    launcher = [environment / "bin/whyfit"] if source == "wheel" else [environment / "bin/python", "-m", "whyfit"]
    with Service(folder, [*launcher, "serve", "--port", "0"]) as service:
        spec = {"target": "y", "model": {"family": "linear"}, "preprocess": {"polynomial": 15}}
        trained = service.train({"dataset": service.upload(csv(noisy_curve(0))), **spec})
        assert trained["verdict"] == "overfit"
        patch = service.get(f"/diagnose/{trained['id']}")["remedies"][0]["patch"]
        better = service.train(patch, f"/runs/{trained['id']}/rerun")
        assert service.predict(better, [{"x": 0.25}])["predictions"] == [pytest.approx(1, abs=0.4)]
        assert service.child("trainer").cmdline()[0].startswith(str(environment))
    assert not (folder / "imported").exists()
