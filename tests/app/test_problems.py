import pytest

from tests.support.tables import csv, mixed


def refused(service, method, path, status, **request):
    reply = service.http.request(method, path, **request)
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json"), reply.text
    assert reply.json()["status"] == status
    assert reply.json()["code"]
    return reply.json()


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/datasets", b"", 422, "no rows"),
        ("POST", "/datasets", b"a,b\n1,2\n1,2\n1,2,3\n", 422, "ine 4"),
        ("POST", "/datasets?encoding=klingon", b"a\n1\n", 422, "encoding"),
        ("POST", "/datasets?nmae=x", b"a\n1\n", 422, "nmae"),
        ("POST", "/datasets?name=%00", b"a\n1\n", 422, "name"),
        ("POST", "/runs", b"{", 422, "not valid JSON"),
        ("POST", "/runs", b"[]", 422, "JSON object"),
        ("POST", "/runs", b'{"seed": NaN}', 422, "not valid JSON"),
        ("POST", "/runs", b'{"name": "\\ud800"}', 422, "not valid JSON"),
        ("POST", "/runs", b'{"a":' * 5000, 422, "not valid JSON"),
        ("POST", "/runs", b" " * 3_000_000, 413, "limit"),
        ("POST", "/runs", b"{}", 422, '"dataset" is required'),
        ("POST", "/runs", b'{"dataset": "\\u0000", "target": "y"}', 422, "No dataset"),
        ("GET", "/runs/%00", None, 404, "No run"),
        ("GET", "/runs?status=done", None, 422, "succeeded"),
        ("GET", "/runs?cursor=99999999999999999999", None, 422, "cursor"),
        ("GET", "/runs?tag=%00", None, 422, "tag"),
        ("GET", "/nowhere", None, 404, "/docs"),
        ("PUT", "/runs", None, 405, "/docs"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_a_problem_that_names_the_cause(service, method, path, body, status, words):
    assert words in refused(service, method, path, status, content=body)["detail"]


def test_a_bad_spec_lists_each_fault_with_its_pointer(service, spec):
    problem = refused(service, "POST", "/runs", 422, json=spec | {"sede": 1, "validation": {"folds": 0}})
    assert {error["pointer"] for error in problem["errors"]} == {"/sede", "/validation/folds"}


def test_a_test_dataset_that_lacks_a_column_is_refused_at_submit(service, spec):
    test = service.upload(csv(mixed().drop("x1")))
    assert 'no column "x1"' in refused(service, "POST", "/runs", 422, json=spec | {"test_dataset": test})["detail"]


def test_a_test_dataset_with_words_for_numbers_is_refused_at_submit(service, spec):
    test = service.upload(csv(mixed().with_columns(x0=mixed()["colour"])))
    assert '"x0" is a number' in refused(service, "POST", "/runs", 422, json=spec | {"test_dataset": test})["detail"]


def test_a_form_without_a_file_is_refused(service):
    assert "-F file=@" in refused(service, "POST", "/datasets", 422, files={"table": b"a\n1\n"})["detail"]


def test_bad_rows_are_refused_by_name(service, spec):
    path, row = f"/runs/{service.train(spec)['id']}/predict", mixed(1).row(0, named=True)
    for body, words in [
        ({"rows": [{"x0": 1}]}, 'no column "x1"'),
        ({"rows": [row | {"x0": "tall"}]}, "tall"),
        ({"rows": [row | {"x0": 1e300}]}, '"x0"'),
        ({"rows": [row | {"x0": [1]}]}, "x0"),
        ({"rows": [1]}, "not an object"),
    ]:
        assert words in refused(service, "POST", path, 422, json=body)["detail"]
