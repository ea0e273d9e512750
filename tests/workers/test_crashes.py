"""An API and two workers. `make resilience` runs the long form."""

import pytest

from db.tables import Run
from tests.support import servers
from tests.support.crashes import EMBEDDED_FAULTS, EXTERNAL_FAULTS, Stack, disturb
from tests.support.service import eventually
from tests.support.tables import ENDLESS_NETWORK, QUICK_RIDGE, csv, mixed
from workers.queue import Queue


@pytest.fixture(scope="module", params=["embedded", "external"])
def stack(request, require, tmp_path_factory):
    if external := request.param == "external":
        require(servers.program("redis-server") and servers.postgres_folder(), "Redis or PostgreSQL")
    with Stack(tmp_path_factory.mktemp("stack"), external) as stack:
        yield stack


def test_a_long_run_holds_back_no_short_one_and_is_not_trained_again_when_its_message_returns(stack):
    api, dataset = stack.api, stack.api.upload(csv(mixed()))
    spec = {"dataset": dataset, **QUICK_RIDGE}
    endless = spec | {"model": ENDLESS_NETWORK}
    long, other, *short = [api.submit(each) for each in (endless, endless, spec, spec, spec)]
    eventually(lambda: stack.count(Run.status == "running") == 2)
    with Queue(stack.store.settings).celery.connection_for_write() as connection:
        channel = connection.default_channel
        assert channel.queue_declare("cpu").message_count >= len(short)  # neither busy worker has taken any
        if "broker_url" in stack.settings:
            channel.qos.visibility_timeout = 0
            channel.qos.restore_visible(interval=1)
            assert channel.queue_declare("cpu").message_count >= len(short) + 2
    api.json("POST", f"/runs/{other['id']}/cancel")
    assert {api.finish(run)["status"] for run in [*short, api.submit(spec)]} == {"succeeded"}
    assert stack.count(Run.id == long["id"], Run.status == "running", Run.attempt == 1) == 1
    api.json("POST", f"/runs/{long['id']}/cancel")


def test_every_accepted_run_succeeds_once_whatever_dies(stack):
    faults = EXTERNAL_FAULTS if "broker_url" in stack.settings else EMBEDDED_FAULTS
    disturb(stack, 3 * len(faults), faults, seed=0, distinct=3)
