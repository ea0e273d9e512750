import gc
import os

import pytest

from tests.support import servers
from tests.support.service import SHARED, Service
from workers import tuning

tuning.apply_here()

from tests.support.tables import QUICK_RIDGE, csv, mixed  # noqa: E402  (it loads NumPy, which must find the tuning)

SLOWEST = ["test_restarts", "test_planted", "test_docs", "test_crashes", "test_curves", "test_failures", "test_pages"]
SLOWEST += ["test_race", "test_bucket"]
"""They start first, so that neither process is left alone with one at the end."""


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would start with the files that have the most tests


def pytest_collection_modifyitems(items):
    places = {name: at for at, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all of PyTorch and scikit-learn


@pytest.fixture(scope="session")
def require():
    """Skips for a newcomer, and fails in CI."""

    def require(found, name):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return require


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public data in ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def postgres(require):
    require(servers.postgres_folder(), "PostgreSQL")
    with servers.Postgres() as server:
        yield server.url


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("embedded")) as service:
        yield service


@pytest.fixture(scope="session")
def external(tmp_path_factory, require, postgres):
    require(servers.program("redis-server"), "Redis")
    folder = tmp_path_factory.mktemp("external")
    with (
        servers.Redis() as redis,
        Service(folder, WHYFIT_BROKER_URL=redis.url, WHYFIT_DATABASE_URL=postgres) as service,
    ):
        yield service
    assert not list(folder.glob("*/*.db"))


@pytest.fixture(scope="session", params=["embedded", "external"])
def service(request):
    """On SQLite alone, and on Redis and PostgreSQL."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def spec(service):
    return {"dataset": service.upload(csv(mixed().drop("w"))), **QUICK_RIDGE}


@pytest.fixture(scope="session")
def endless():
    """A table and a model on which libsvm never comes back from C."""
    frame = mixed(3000, classes=2, categories=False).drop("w").with_columns(x0=mixed(3000, seed=1)["x2"] * 1e3)
    model = {"family": "svm", "kernel": "linear", "C": 1e9, "max_iter": 2**31 - 1}
    return csv(frame), {"target": "y", "model": model, "preprocess": {"scale": "none"}}
