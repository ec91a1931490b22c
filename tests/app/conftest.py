import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


def started(temporary):
    words = [sys.executable, "-m", "ecofrontier", "app", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address, port = _address(process)
            yield SimpleNamespace(address=address, port=port, process=process, temporary=temporary)
        finally:
            process.terminate()


def _address(process):
    found = re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())
    return found[0], int(found[1])


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    yield from started(tmp_path_factory.mktemp("temporary"))


@pytest.fixture
def own_server(tmp_path):
    yield from started(tmp_path)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(server, browser):
    """The app's page. The test fails if it complains, or asks for anything from elsewhere."""
    complaints, requests = [], []
    with browser.new_context(locale="en-GB") as context:
        context.on("console", lambda message: complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(server.address)
        yield page
    assert complaints == []
    assert [url for url in requests if not url.startswith(server.address)] == []
