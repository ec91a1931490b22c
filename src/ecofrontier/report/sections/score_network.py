"""The section on `score_network`."""

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import ours, say
from ecofrontier.neural.score_network import ACCEPTABLE, ScoreNetwork
from ecofrontier.report import scores
from ecofrontier.report.learning import learning_curve, predicted_against_actual
from ecofrontier.report.section import Figure, Section, Table

_HEADINGS = {
    "model": "Model",
    "training_mean": "Training: mean",
    "training_largest": "Training: largest",
    "test_mean": "Test: mean",
    "test_largest": "Test: largest",
}
_CURVES = {
    "augmented": "The first network's error in log scores, on the training rows and extra points.",
    "paper": "The error in the scores after each epoch.",
}


def section(result: ScoreNetwork) -> Section:
    keys, table = result.panel.keys, result.scores
    network, linear = result.comparison.iloc[0], result.comparison.iloc[1]
    rows = scores.observations(
        keys, actual=table["score"], predicted=table["predicted"], split=table["split"]
    )
    tested = rows[rows["split"] == "test"]
    periods = [period for period in scores.period_labels(keys) if period in set(tested["period"])]
    where = periods[0] if len(periods) == 1 else say("{a} to {b}", a=periods[0], b=periods[-1])
    where = where if len(keys.periods) > 1 else counted(len(tested), "row")
    outside = table.loc[table["split"] == "test", "outside_training"].sum()
    worse = network["test_mean"] > linear["test_mean"]
    findings: list[str] = [
        say(
            "The network reproduces the DEA scores in {where}, which it did not train on, with a "
            "mean error of {mean:.1%} (at worst {worst:.1%}). A log-linear regression has "
            "{linear:.1%}.",
            where=where,
            mean=network["test_mean"],
            worst=network["test_largest"],
            linear=linear["test_mean"],
        )
        + (" The network does worse than that, so use the exact scores." if worse else ""),
        say(
            "Its largest training error is {error:.1%}, so it {verdict} the paper's {limit:.0%} "
            "check.",
            error=network["training_largest"],
            verdict="passes" if result.accepted else "fails",
            limit=ACCEPTABLE,
        ),
        say(
            "In {count:,} of the {rows}, a variable lies outside its training range.",
            count=outside,
            rows=counted(len(tested), "test row"),
        ),
    ]
    if result.settings["frontier"] == "global" or result.settings["method"] == "augmented":
        findings.append(
            "The network learns from scores against a frontier that the test rows help to shape, "
            "so the test shows how well it imitates DEA. It is not a forecast of that frontier."
        )
    dots = rows.assign(label=(rows["label"] + " " + rows["period"]).str.strip())
    return Section(
        "Score network",
        findings,
        [
            Figure(
                "predictions",
                "Predicted against exact DEA scores",
                predicted_against_actual(dots, ours("score")),
                "On the diagonal the network is exact.",
            ),
            Table(
                "Relative errors, beside simple baselines",
                result.comparison.rename(columns=_HEADINGS),
                "Each is the gap between prediction and exact score, as a share of the score.",
                dict.fromkeys(list(_HEADINGS.values())[1:], ".2%"),
            ),
            Figure(
                "learning",
                "Learning curve",
                learning_curve(result.history),
                _CURVES[str(result.settings["method"])],
            ),
        ],
    )
