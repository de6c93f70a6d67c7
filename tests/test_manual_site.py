"""The manual as `make docs` builds it, opened from its files in a browser."""

import subprocess
import sys

import pytest
from report.conftest import browser  # noqa: F401

from nca_core.io.catalogue import BUNDLE

pytestmark = pytest.mark.slow
CUT_OFF = """[...document.querySelectorAll("article table")]
    .filter((table) => table.getBoundingClientRect().right
        > table.closest("article").getBoundingClientRect().right + 1
        || table.scrollWidth > table.clientWidth + 1)
    .map((table) => table.rows[0].innerText)"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("material")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    built = subprocess.run(command, cwd=BUNDLE, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


@pytest.fixture
def page(browser):  # noqa: F811
    """The test fails if a page has an error in a script, or names another host."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.set_default_timeout(90_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    loaded = "[...document.querySelectorAll('script, img, link')].map((e) => e.src || e.href)"
    faults += [address for address in page.evaluate(loaded) if str(address).startswith("http")]
    page.close()
    assert not faults


def test_no_table_is_cut_off_on_a_wide_screen(site, page):
    cut = {}
    for path in sorted(site.rglob("*.html")):
        if "<table" in path.read_text():
            page.goto(path.as_uri())
            cut[str(path.relative_to(site))] = page.evaluate(CUT_OFF)
    assert len(cut) > 20
    assert {name: headers for name, headers in cut.items() if headers} == {}


@pytest.mark.parametrize(
    ("words", "first"), [("fit", "api.html"), ("species: mouse", "how-to/mouse.html")]
)
def test_the_search_stays_in_view_and_puts_the_right_page_first(site, page, words, first):
    page.goto((site / "your-data.html").as_uri())
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    box = page.locator(".md-search__input")
    assert 0 <= box.bounding_box()["y"] < 100
    box.click()
    page.wait_for_function("document.body.innerText.includes('Type to start searching')")
    box.fill(words)
    box.press("End")
    found = page.locator(".md-search-result__link").first.get_attribute("href")
    assert found.startswith((site / first).as_uri())
