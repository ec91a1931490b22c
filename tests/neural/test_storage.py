import json

import numpy as np
import pandas as pd
import pytest
from studies import ROLES, cities, command

import ecofrontier as ef

RATED = {"indicators": ["research", "regulation"], "target": "true_efficiency"}
TRAINERS = {
    "score_network": lambda: ef.score_network(ef.Panel(cities(), **ROLES), method="paper"),
    "neural_frontier": lambda: ef.neural_frontier(ef.Panel(cities(), **ROLES)),
    "rating": lambda: ef.rating(cities().head(24), **RATED),
}


@pytest.mark.parametrize("kind", TRAINERS)
def test_a_loaded_model_predicts_exactly_as_the_trained_one(kind, tmp_path):
    result = TRAINERS[kind]()
    ef.save(result, tmp_path / "m.efmodel")
    new = cities().iloc[::-1, ::-1]
    expected = pd.DataFrame(result.predict(new))
    pd.testing.assert_frame_equal(
        pd.DataFrame(ef.load(tmp_path / "m.efmodel").predict(new)), expected
    )


@pytest.fixture
def saved(tmp_path):
    frame = cities()
    fitted = ef.NetworkRegressor(hidden=2).fit(frame[["capital", "labour"]], frame["gdp"])
    ef.save(fitted, tmp_path / "m.efmodel")
    return tmp_path / "m.efmodel", fitted.predict(frame[["capital", "labour"]])


def test_the_command_applies_a_model_to_a_new_file(saved, tmp_path):
    cities().rename(columns=str.upper).to_csv(tmp_path / "new.csv", index=False)
    done = command("apply", saved[0], tmp_path / "new.csv")
    assert done.returncode == 0, done.stderr
    written = ef.read_table(tmp_path / "new-m.xlsx")
    assert written["CITY"].tolist() == cities()["city"].tolist()
    np.testing.assert_allclose(written["predicted"], saved[1])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:-40], "not a whole saved model"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "newer ecofrontier"),
        (lambda text: text.replace("capital", "kapital"), "damaged or edited"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(saved, change, words):
    saved[0].write_text(change(saved[0].read_text()))
    with pytest.raises(ef.DataError, match=words):
        ef.load(saved[0])
