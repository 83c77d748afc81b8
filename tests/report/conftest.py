import pytest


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
