from tests.support.networks import PLAIN


def test_events_tell_of_statuses_stages_and_epochs_in_order_and_resume(service, spec):
    run = service.submit(spec | {"model": PLAIN})
    events = [*service.events(run)]
    assert [data["status"] for _, kind, data in events if kind == "status"] == ["queued", "running", "succeeded"]
    assert [data["stage"] for _, kind, data in events if kind == "stage"][:2] == ["preparing", "validating"]
    assert events[-1][2] == {"status": "succeeded", "verdict": "inconclusive"}

    told = {(data["fold"], data["epoch"]): data for _, kind, data in events if kind == "epoch"}
    stored = service.get(f"/runs/{run['id']}/metrics")["epochs"]
    assert len(stored) == len(told) == 6 * 4
    for epoch in stored:
        assert told[epoch["fold"], epoch["epoch"]] | {"kept": epoch["kept"]} == epoch | {"candidate": {}}

    assert [number for number, *_ in events] == sorted({number for number, *_ in events})
    assert [*service.events(run, **{"Last-Event-ID": str(events[9][0])})] == events[10:]
    assert not [*service.events(run, **{"Last-Event-ID": str(events[-1][0])})]


def test_epochs_come_while_the_run_goes_and_a_cancel_ends_the_stream(service, spec):
    run = service.submit(spec | {"model": PLAIN | {"epochs": 10**6}, "search": {"model.dropout": [0, 0.1]}})
    events = service.events(run)
    assert next(data for _, kind, data in events if kind == "epoch")["candidate"] == {"model": {"dropout": 0}}
    assert service.get(f"/runs/{run['id']}")["status"] == "running"
    service.json("POST", f"/runs/{run['id']}/cancel")
    assert [*events][-1][2] == {"status": "cancelled"}


def test_a_bad_request_for_events_is_a_problem_and_not_a_stream(embedded):
    assert embedded.get("/runs/none/events", expect=404)["code"] == "not_found"
    run = embedded.submit({"dataset": embedded.upload("x,y\n" + "1,2.5\n2,3.5\n" * 9), "target": "y"}, wait=60)
    assert (
        "last-event-id"
        in embedded.get(f"/runs/{run['id']}/events", expect=422, headers={"Last-Event-ID": "x"})["detail"]
    )
