import re
from importlib.resources import files
from pathlib import Path
from typing import Literal

import ecofrontier as ef
from ecofrontier.app.forms import forms, labels
from ecofrontier.data.wording import catalogue
from ecofrontier.study.steps import STEPS, Step


def test_a_new_step_gets_a_form_from_its_signature(monkeypatch):
    def novel(frame, *, unit: str, source: Path, way: Literal["a", "b"] = "b", size: int = 3):
        """Does something new."""

    monkeypatch.setattr(ef, "novel", novel, raising=False)
    monkeypatch.setitem(STEPS, "novel", Step())
    form = forms.__wrapped__()["novel"]
    assert (form["title"], form["about"]) == ("Novel", "Does something new.")
    assert [(field["key"], field["kind"], field.get("default")) for field in form["fields"]] == [
        ("source", "file", None),
        ("way", "choice", "b"),
        ("size", "number", 3),
        ("data", "section", None),
    ]


def test_every_word_of_the_app_has_a_translation():
    scripts = [path.read_text("utf-8") for path in files("ecofrontier.app").glob("assets/*.js")]
    words = [word for script in scripts for word in re.findall(r'\bt\("([^"]+)"', script)]
    words += [word for part in ("headings", "keys", "choices") for word in labels()[part].values()]
    words += [word for _, *texts in labels()["steps"].values() for word in texts]
    assert len(words) > 300
    assert [word for word in words if word not in catalogue()] == []
