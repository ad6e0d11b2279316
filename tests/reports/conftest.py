import pytest


@pytest.fixture
def open_offline(browser):
    """Opens a file in the browser. No page may fetch anything, log an error or open a dialog."""
    trouble = []

    def open_offline(path, **options):
        page = browser.new_page(offline=True, **options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))
        page.goto(path.as_uri())
        return page

    yield open_offline
    assert trouble == []
