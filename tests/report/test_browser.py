import shutil

import pytest
from playwright.sync_api import sync_playwright
from studies import cities, write_study

import ecofrontier as ef

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
NAME = '</script><img src=x onerror="document.title=1">'


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
def test_the_report_draws_offline_sorts_and_shows_names_as_text(tmp_path):
    frame = cities().replace({"City 01": NAME})
    ef.run_study(write_study(tmp_path, "[efficiency]\n[productivity]", frame), out=tmp_path)
    address = (tmp_path / "report.html").as_uri()
    complaints, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(offline=True)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.wait_for_selector("body[data-drawn]")
        assert page.locator(".chart svg").count() == page.locator(".chart").count() >= 5
        assert page.locator("img").count() == 0
        table = page.locator("#step-efficiency table").first
        assert NAME in table.inner_text()
        table.get_by_text("Mean of all periods").click()
        means = [float(text) for text in table.locator("td:nth-child(4)").all_inner_texts()]
        assert means == sorted(means)
        assert len(set(means)) > 5
    assert (complaints, requests) == ([], [address])
