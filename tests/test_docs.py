"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"^```(python|toml)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(code, names)
        else:
            tomllib.loads(code)
            if named := re.match(r"# (\w+\.toml)\n", code):  # a later example runs it
                Path(named[1]).write_text(code, encoding="utf-8")
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/write_reference.py"))["reference"]
    assert (ROOT / "docs/reference.md").read_text("utf-8") == reference()
