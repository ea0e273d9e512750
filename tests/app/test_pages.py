"""The pages, in Chromium."""

import shutil
from contextlib import contextmanager

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

import whyfit
from tests.support.examples import diabetes
from tests.support.service import Service
from tests.support.tables import QUICK, csv, mixed

KEY = "the-key"
PHONE = {"viewport": {"width": 390, "height": 844}, "color_scheme": "dark"}
TAG, LINK, QUOTES = "<img src=x onerror=alert(1)>", '<a href="/">b</a>', "=1+'\"</script>&lt;"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(require):
    path = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def watched(browser, origin, errors=(), **options):
    """A page that must log no other errors, open no dialog, and ask nothing of anywhere else."""
    trouble = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(origin) or trouble.append(request.url))
        yield page
    assert [each for each in trouble if not any(f"status of {status}" in each for status in errors)] == []


def is_whole(page):
    """Every chart is drawn and has its sentence, and nothing is wider than the screen."""
    figures = page.locator("figure")
    expect(page.locator("figure .js-plotly-plot")).to_have_count(figures.count())
    assert all(each.strip() for each in page.locator("figcaption").all_inner_texts())
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_a_dropped_file_to_a_verdict_and_a_better_score(browser, embedded, tmp_path):
    with watched(browser, embedded.url) as page:
        page.goto(embedded.url)
        script = (
            "text => { const held = new DataTransfer(); held.items.add(new File([text], 'diabetes.csv')); return held }"
        )
        page.dispatch_event(".drop", "drop", {"dataTransfer": page.evaluate_handle(script, diabetes())})
        expect(page.get_by_text("442 rows and 11 columns")).to_be_visible()
        page.get_by_label("Column to predict").select_option(label="progression")
        page.get_by_label("Model").first.select_option("tree")
        page.get_by_role("button", name="Train").click()
        expect(page.locator("h1")).to_have_text("Overfitting")
        assert is_whole(page)
        expect(page.locator("#remedy button")).to_be_in_viewport()
        before, promised = page.locator("#remedy .gain").inner_text().split()[:3:2]

        page.locator("#remedy button").click()
        expect(page.locator("#comparison b")).to_have_text([promised, before])
        assert float(promised) < float(before)
        expect(page.get_by_role("region", name="This run and its reruns").locator("tr")).to_have_count(3)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download report").click()
        download.value.save_as(tmp_path / "report.html")
        page.get_by_role("link", name="whyfit").click()
        expect(page.get_by_role("region", name="Runs")).to_contain_text(promised)

    with watched(browser, (tmp_path / "report.html").as_uri(), offline=True) as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert is_whole(page)
        assert (page.locator("figure").count() > 3, page.locator("button").count()) == (True, 0)


def test_with_a_key_by_keyboard_on_a_dark_phone(browser, tmp_path):
    def tab_to(locator):
        expect(locator).to_be_visible()
        for _ in range(12):
            if locator.evaluate("each => each == document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail("it cannot be reached by keyboard")

    (tmp_path / "table.csv").write_text(diabetes())
    with Service(tmp_path, WHYFIT_API_KEY=KEY) as service, watched(browser, service.url, [401], **PHONE) as page:
        # The browser may not catch a chooser that is asked for only at the last moment.
        page.on("filechooser", lambda _: None)
        page.goto(service.url)
        tab_to(page.get_by_label("API key"))
        page.keyboard.type(f"{KEY}\n")
        tab_to(page.locator("[type=file]"))
        assert is_whole(page)
        with page.expect_file_chooser() as chooser:
            page.keyboard.press("Space")
        chooser.value.set_files(tmp_path / "table.csv")
        for name, keys in [("target", "prog"), ("family", "tree"), ("title", "by keyboard\n")]:
            tab_to(page.locator(f"[name={name}]"))
            assert is_whole(page)
            page.keyboard.type(keys)
        tab_to(page.locator("#remedy button"))
        assert is_whole(page)
        assert page.locator(".main-svg").first.evaluate("each => each.style.backgroundColor") == "rgb(26, 32, 42)"
        page.keyboard.press("Enter")
        expect(page.locator("#comparison")).to_be_visible()


def test_a_run_shows_its_progress_and_can_be_cancelled(browser, embedded, endless):
    run = embedded.submit({"dataset": embedded.upload(endless[0]), **endless[1]})
    assert embedded.http.get(f"/diagnose/{run['id']}", headers={"Accept": "text/html"}).status_code == 409
    with watched(browser, embedded.url) as page:
        page.goto(f"{embedded.url}/pages/runs/{run['id']}")
        expect(page.get_by_role("status")).to_have_text("Validating")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("h2")).to_have_text("Cancelled")


def test_a_file_that_needs_an_option_says_which_and_is_then_read(browser, embedded):
    with watched(browser, embedded.url, [422]) as page:
        page.goto(embedded.url)
        page.set_input_files(
            "[type=file]", {"name": "a.csv", "mimeType": "", "buffer": b"day,y\n01/02/2024,1\n03/04/2024,2\n"}
        )
        expect(page.get_by_role("alert")).to_contain_text("date_order")
        page.select_option("[name=date_order]", "month_first")
        page.get_by_role("button", name="Read it").click()
        expect(page.get_by_role("region", name="Columns")).to_contain_text("2024-01-02 to 2024-03-04")


def test_names_and_labels_stay_text(browser, embedded):
    def table(seed, shift):
        frame = mixed(seed=seed, classes=2, categories=False).drop("w")
        labels = pl.when(pl.col("y") == frame["y"].min()).then(pl.lit(LINK)).otherwise(pl.lit(QUOTES))
        return csv(
            frame.with_columns(pl.col("x0") + shift, y=labels).rename({"x0": TAG, "x1": "<b>c</b>", "y": QUOTES})
        )

    spec = {"dataset": embedded.upload(table(0, 0), name=TAG), "test_dataset": embedded.upload(table(1, 1000))}
    first = embedded.train(spec | {"target": QUOTES, "name": TAG, "model": {"family": "logistic"}, **QUICK})
    run = embedded.train({"diagnosis": None, "name": LINK + QUOTES}, f"/runs/{first['id']}/rerun")
    with watched(browser, embedded.url) as page:
        for path in ("/", f"/pages/datasets/{spec['dataset']}", f"/diagnose/{run['id']}"):
            page.goto(embedded.url + path)
            assert is_whole(page)
            assert TAG in page.locator("main").inner_text()
            assert page.locator("img, svg a").count() == page.get_by_role("link", name="b", exact=True).count() == 0
        assert {TAG, "<b>c</b>"} <= set(page.locator("svg text").all_text_contents())
        assert page.title().endswith(f"{LINK}{QUOTES} · whyfit")
    saved = embedded.http.get(f"/runs/{run['id']}/report").headers["Content-Disposition"]
    assert saved == f'attachment; filename="whyfit-{run["id"]}.html"'
    assert [each["id"] for each in embedded.get("/runs", params={"parent": first["id"]})["items"]] == [run["id"]]


def test_a_result_shows_its_report_in_a_notebook(browser):
    result = whyfit.train(mixed(), {"target": "y", "model": {"family": "ridge"}})
    with watched(browser, "about:") as page:
        page.set_content(result._repr_html_())
        expect(page.frame_locator("iframe").locator(".js-plotly-plot").first).to_contain_text("A constant")


def test_the_docs_page_shows_every_call_with_no_other_host(browser, embedded):
    with watched(browser, embedded.url) as page:
        page.goto(f"{embedded.url}/docs")
        for path in embedded.get("/openapi.json")["paths"]:
            expect(page.locator(f'[data-path="{path}"]').first).to_be_attached()
