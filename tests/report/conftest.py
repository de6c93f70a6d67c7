import shutil

import pytest

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
# Firefox would ask Mozilla's servers for updates, settings and lists.
PREFERENCES = {"network.dns.disabled": True, "network.manage-offline-status": False}
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program:
        pytest.skip(f"{request.param} is not on the PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        if request.param == "chromium":
            started = playwright.chromium.launch(executable_path=program, args=FLAGS)
        else:
            # This channel drives an ordinary Firefox, by WebDriver BiDi.
            started = playwright.firefox.launch(
                executable_path=program, channel="moz-firefox", firefox_user_prefs=PREFERENCES
            )
            try:
                started.new_page().close()
            except api.Error as error:
                if "unknown command" not in error.message:
                    raise
                pytest.skip(f"This Playwright needs a newer Firefox: {error.message}")
        yield started
        started.close()


@pytest.fixture
def visit(browser):
    """Open a report. The test fails if the page logs anything, asks for a file or overflows."""
    page, events = browser.new_page(), []
    page.set_default_timeout(90_000)
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request()
            or request.url.startswith(("data:", "blob:"))
            or events.append(request.url)
        ),
    )

    def open_report(path, width=1300, address=""):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto("about:blank")
        page.goto(path.as_uri() + address)
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    fits = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()
    assert fits
    assert not events
