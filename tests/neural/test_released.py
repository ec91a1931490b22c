"""Models that a release saved, trained on simulated cities. Add files here; never rewrite one."""

from pathlib import Path

import pandas as pd
import pytest

import ecofrontier as ef
from ecofrontier.neural.trained import Trained

FOLDER = Path(__file__).parent / "released"
NEW = pd.DataFrame(
    {
        "capital": [1970.0, 3470.0],
        "labour": [45.2, 85.0],
        "gdp": [865.0, 1540.0],
        "research": [0.996, 1.29],
        "so2": [33.0, 63.3],
    }
)
ANSWERS = {
    "v1-network": {"predicted": [870.60789, 1595.0794]},
    "v1-rating": {
        "rating": [0.87127055, 0.84358807],
        "lower": [0.70496114, 0.67738153],
        "upper": [1.03758, 1.0097946],
        "outside": [False, False],
    },
    "v1-score_network": {
        "predicted": [0.94087865, 0.91755416],
        "score": [0.94425309, 0.91699744],
        "status": ["optimal", "optimal"],
        "outside_training": [False, False],
    },
    "v1-neural_frontier": {
        "attainable_gdp": [1021.8502, 1887.2452],
        "attainable_research": [1.1766044, 1.5808742],
        "score": [0.84650369, 0.81600421],
        "outside_range": [False, False],
    },
    "v1-neural_frontier_paper": {
        "attainable_gdp": [820.04036, 1696.2881],
        "score": [1.0548261, 0.90786463],
        "outside_range": [False, False],
    },
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_model_still_gives_the_same_answers(name):
    table, expected = ef.load(FOLDER / f"{name}.efmodel").table(NEW), pd.DataFrame(ANSWERS[name])
    pd.testing.assert_frame_equal(
        table[expected.columns], expected, rtol=1e-6, check_dtype=False, check_categorical=False
    )


def test_every_kind_of_model_has_a_released_file():
    assert {path.stem for path in FOLDER.glob("*.efmodel")} == set(ANSWERS)
    opened = {type(ef.load(FOLDER / f"{name}.efmodel")) for name in ANSWERS}
    assert opened == set(Trained.__subclasses__())
