"""Every combination of choices, against one plain SciPy programme for each score."""

from functools import partial
from itertools import product

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose
from textbook import CHOICES, FRONTIERS, KINDS

from ecofrontier import efficiency, productivity

close = partial(assert_allclose, rtol=1e-6, atol=1e-8, equal_nan=True)
VARIANTS = list(product(FRONTIERS, (False, True)))


@pytest.mark.parametrize("choice", CHOICES, ids=str)
def test_scores_equal_the_textbook(choice):
    for draw, (kind, (frontier, beyond)) in enumerate(product(KINDS, VARIANTS)):
        panel = textbook.simulated(kind, seed=[CHOICES.index(choice), draw])
        options = {"frontier": frontier, "super_efficiency": beyond}
        scores = efficiency(panel, **choice._asdict(), **options).scores
        assert set(scores["status"]) <= {"optimal", "infeasible"}
        assert scores["score"].isna().equals(scores["status"] == "infeasible")
        # The rows are shuffled. To the first, add the worst, and the best or one without a score.
        ordered = np.argsort(scores["score"].to_numpy())
        rows = [0, ordered[-1] if beyond else ordered[0]]
        expected = [textbook.row_score(panel, row, choice, **options) for row in rows]
        close(scores["score"][rows], expected, err_msg=f"{kind} {options}")


def textbook_change(panel, unit, year, choice, frontier, beyond):
    """The index and its efficiency change, from year - 1 to year."""
    rows = panel.frame.query(f"dmu == {unit}").reset_index().set_index("year")["index"]

    def ratio(frontier, before, after):
        first = textbook.row_score(panel, rows[year - 1], choice, frontier, beyond, before)
        second = textbook.row_score(panel, rows[year], choice, frontier, beyond, after)
        return second / first if first > 1e-12 and second > 1e-12 else np.nan

    if frontier == "global":
        return ratio("global", year, year), ratio("period", year - 1, year)
    index = np.sqrt(ratio(frontier, year - 1, year - 1) * ratio(frontier, year, year))
    return index, ratio(frontier, year - 1, year)


@pytest.mark.parametrize("choice", CHOICES, ids=str)
def test_productivity_equals_the_textbook(choice):
    number = CHOICES.index(choice)
    for draw, (frontier, beyond) in enumerate(VARIANTS):
        kind = KINDS[(number + draw) % len(KINDS)]
        panel = textbook.simulated(kind, seed=[number, draw], units=10, counts=(2, 1, 1))
        options = {"frontier": frontier, "super_efficiency": beyond}
        changes = productivity(panel, **choice._asdict(), **options).changes
        ours = changes.iloc[0]
        tfp, catching_up = textbook_change(panel, ours.dmu, ours.year, choice, frontier, beyond)
        expected = [tfp, catching_up, tfp / catching_up]
        if np.isnan(tfp):
            expected = [np.nan] * 3
        found = [ours.tfp, ours.efficiency_change, ours.technical_change]
        close(found, expected, err_msg=f"{kind} {options}")


@pytest.mark.parametrize("frontier", FRONTIERS)
@pytest.mark.parametrize(("model", "disposability"), textbook.MEASURES)
def test_decompositions_equal_the_textbook(model, disposability, frontier):
    panel = textbook.simulated("smooth", seed=5, units=30, counts=(1, 1, 1))
    constant = textbook.Choice(model, disposability, "crs", "output")
    variable = constant._replace(rts="vrs")
    fare, ray_desli = (
        productivity(panel, **constant._asdict(), frontier=frontier, decomposition=name).changes
        for name in ("fare", "ray-desli")
    )
    for k in np.flatnonzero(ray_desli["scale_change"].notna())[[0, -1]]:
        link = panel, fare["dmu"][k], fare["year"][k]
        tfp, catching_up = textbook_change(*link, constant, frontier, False)
        convex, pure = textbook_change(*link, variable, frontier, False)
        parts = ["pure_efficiency_change", "technical_change", "scale_change"]
        close(fare[parts].iloc[k], [pure, tfp / catching_up, catching_up / pure])
        close(ray_desli[parts].iloc[k], [pure, convex / pure, tfp / convex])
