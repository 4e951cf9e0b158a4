import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.report.runs import MARKUP, widened
from wrapsel.records.checks import Finding, Validation
from wrapsel.records.profile import Drift
from wrapsel.report.page import render_refusal, render_report

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright runs an event loop while it is open, so it must not outlive this module.
@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page from a file. The test fails if the page asks for more, or logs an error."""
    file, faults, pages = tmp_path / "report.html", [], []

    def answer(route):
        if route.request.url == file.as_uri():
            return route.continue_()
        faults.append(route.request.url)
        return route.abort()

    def open_page(text, **options):
        file.write_text(text, encoding="utf-8")
        pages.append(page := browser.new_page(**options))
        page.route("**/*", answer)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(file.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def cells(page, place):
    return page.locator(f"#columns td:nth-child({place})").all_text_contents()


def test_the_columns_sort_both_ways_with_empty_cells_last(opened, amounts):
    page = opened(render_report(*amounts))
    measured = sorted(
        (fate for fate in amounts[1].fates if fate.importance is not None),
        key=lambda fate: fate.importance,
    )
    names = [fate.name for fate in measured]
    assert 1 < len(names) < len(amounts[1].fates)
    for expected in (names[::-1], names):
        page.get_by_role("button", name="Importance").click()
        assert cells(page, 2)[: len(names)] == expected
    page.get_by_role("button", name="Column").click()
    assert cells(page, 2) == sorted(fate.name for fate in amounts[1].fates)


def test_search_reaches_every_one_of_ten_thousand_columns(opened, first):
    page = opened(render_report(first[0], widened(first[1], (f"G{n}" for n in range(10_000)))))
    search = page.get_by_role("searchbox")
    assert page.inner_text("output") == "Showing 25 of 10,008"
    page.get_by_role("button", name="Show more").click()
    assert len(cells(page, 2)) == 100
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(cells(page, 2)) == 200
    for wanted, names in [("g9999", ["G9999"]), ("guard", ["colour"]), (".*", [])]:
        search.fill(wanted)
        assert cells(page, 2) == names


def test_markup_stays_text(opened, marked_up, rejected):
    manifest, details = marked_up
    more = {
        "name": MARKUP,
        "verdict": rejected[0].verdict.model_copy(update={"reason": MARKUP, "added": (MARKUP,)}),
        "drift": (Drift(column=MARKUP, distance=1, drifted=True, note=MARKUP),),
        "validation": Validation(warnings=(Finding(rule=MARKUP, message=MARKUP),)),
    }
    page = opened(render_report(manifest.model_copy(update=more), details))
    assert page.locator(".mine").count() == 0
    assert page.title().startswith(MARKUP)
    assert cells(page, 2) == [fate.name for fate in details.fates]
    assert page.text_content("polyline title").startswith(f"yes{MARKUP}")
    assert MARKUP in page.inner_text(".steps li")

    page = opened(render_refusal(MARKUP, MARKUP, [MARKUP]))
    assert page.inner_text("main").count(MARKUP) == 3


@pytest.mark.parametrize("run", ["rejected", "amounts", "marked_up"])
def test_the_page_fits_a_phone(opened, request, run):
    text = render_report(*request.getfixturevalue(run))
    page = opened(text, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_best_ranked_columns_show_without_scripts(opened, first):
    page = opened(render_report(*first), java_script_enabled=False)
    assert cells(page, 2) == [fate.name for fate in first[1].fates]
    assert not page.get_by_role("searchbox").is_visible()
