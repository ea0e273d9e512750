from concurrent.futures import ThreadPoolExecutor

import pytest

from db import leases, runs

REPORT = {
    "metrics": {
        "folds": [{"repeat": 0, "fold": 0, "train_rows": 4, "validation_rows": 1, "train": 0.1, "validation": None}]
    },
    "diagnosis": {"verdict": "healthy", "scores": {}},
}


@pytest.fixture
def do(database):
    def do(action, *arguments):
        with database.write() as session:
            return action(session, *arguments)

    return do


@pytest.fixture
def run_id(do):
    return do(runs.create, "a" * 24, {}, {"dataset": "d", "test_dataset": None, "tags": [], "device": "cpu"}, None).id


def test_of_many_claims_at_once_one_wins(do, run_id):
    with ThreadPoolExecutor(8) as pool:
        assert len([*filter(None, pool.map(lambda _: do(leases.claim, run_id, 60), range(16)))]) == 1


def test_a_worker_that_lost_its_lease_can_change_nothing(do, run_id):
    stale, _ = do(leases.claim, run_id, -1)
    assert do(leases.reclaim) == [run_id]
    held, _ = do(leases.claim, run_id, 60)
    assert do(leases.reclaim) == []
    assert not do(leases.renew, stale, "validating", 0.5)
    assert not do(leases.succeed, stale, REPORT)
    assert do(leases.succeed, held, REPORT)
    assert do(runs.get, run_id).attempt == held.attempt


def test_a_cancelled_run_cannot_succeed(do, run_id):
    lease, _ = do(leases.claim, run_id, 60)
    do(runs.cancel, run_id)
    assert not do(leases.succeed, lease, REPORT)
    assert do(runs.get, run_id).status == "cancelled"


def test_only_lost_leases_count_towards_failure(do, run_id):
    for _ in range(5):
        assert do(leases.hand_back, do(leases.claim, run_id, 60)[0])
    for _ in range(leases.MOST_LOST_LEASES):
        assert do(leases.claim, run_id, -1)
        do(leases.reclaim)
    assert do(runs.get, run_id).error["code"] == "worker_lost"
