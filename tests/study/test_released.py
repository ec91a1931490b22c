"""Study files as a release accepted them. Add to these; never edit them."""

from pathlib import Path

import pytest

from ecofrontier.data.errors import Problems
from ecofrontier.study.plan import read_plan


@pytest.mark.parametrize("name", ["province", "rural", "prepared"])
def test_a_released_study_file_still_opens_whole(name):
    problems = Problems()
    plan = read_plan(Path(__file__).with_name("released") / f"{name}.toml", problems)
    assert problems.found == []
    assert plan.tasks or plan.preparations
