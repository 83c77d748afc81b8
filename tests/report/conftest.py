import shutil

import pytest


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        found = shutil.which("chromium") or shutil.which("google-chrome")
        try:
            launched = driver.chromium.launch(executable_path=found)
        except playwright.Error:
            pytest.skip("install Chromium, or run: playwright install chromium")
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs anything, or asks for anything."""
    complaints, pages = [], []

    def open_report(file, fragment="", **options):
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda sent: sent.url == file.as_uri() or complaints.append(sent.url))
        page.goto(file.as_uri() + fragment)
        page.wait_for_selector(".brand")
        return page

    yield open_report
    for page in pages:
        page.close()
    assert complaints == []
