"""The section on `rating`."""

import altair as alt
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import keep_as_typed, say, spoken
from ecofrontier.neural.rating import NAMES, Rating
from ecofrontier.report import charts
from ecofrontier.report.learning import learning_curve, predicted_against_actual
from ecofrontier.report.section import Figure, Section, Table, label_text

_METHODS = NAMES | {"ridge": "Linear model (ridge)", "mean": "Mean score"}


def section(result: Rating) -> Section:
    new_findings, new_blocks = _new_plans(result)
    top = result.importance.loc[result.importance["weight"].idxmax()]
    linear = ["These plans show no clear sign of curved effects, so the network stays linear."]
    return Section(
        title="Rating of plans",
        findings=[
            _accuracy(result),
            *new_findings,
            say(
                "The indicator with the most weight is {name}, at {weight:.0%} ({low:.0%} to "
                "{high:.0%} when the model is refitted).",
                name=top["indicator"],
                weight=top["weight"],
                low=top["lowest"],
                high=top["highest"],
            ),
            *(linear if result.linear else []),
        ],
        blocks=[*new_blocks, *_weights(result), *_checks(result)],
    )


def _accuracy(result: Rating) -> str:
    rmse = result.comparison.set_index("method")["rmse"].map(_rounded)
    return say(
        "Learned from {plans}, the network predicts {target} for plans it has not seen with a "
        "typical error (RMSE) of {network}, against {linear} for a linear model and {mean} for "
        "the mean.",
        plans=counted(len(result.fitted), "past plan"),
        target=result.model.target,
        network=rmse[result.settings["method"]],
        linear=rmse["ridge"],
        mean=rmse["mean"],
    )


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def _labels(table: pd.DataFrame, first_result: str) -> list[str]:
    """Each row's keys, which are the columns before `first_result`, made distinct."""
    keys = table.iloc[:, : table.columns.get_loc(first_result)]
    names = [", ".join(map(label_text, row)) for row in keys.to_numpy(dtype=object)]
    keep_as_typed([*keys.columns, *names])
    if keys.shape[1] and keys.dtypes.iloc[0].kind in "iuf":  # a bare number does not read as a name
        names = [f"{spoken(keys.columns[0])} {name}" for name in names]
    if all(names) and len(set(names)) == len(names):
        return names
    return [
        say("{name} (row {number})", name=name, number=k) if name else say("Row {number}", number=k)
        for k, name in enumerate(names, 1)
    ]


def _new_plans(result: Rating) -> tuple[list[str], list[Figure | Table]]:
    if result.ratings is None:
        return [], []
    rows = result.ratings[["rating", "lower", "upper", "outside"]]
    rows = rows.assign(label=_labels(result.ratings, "rating"))
    rows = rows.sort_values("rating", ascending=False, kind="stable")
    best, level = rows.iloc[0], f"{result.model.confidence:.0%}"
    rating = say(
        "{rating} ({level} interval {low} to {high})",
        rating=_rounded(best["rating"]),
        level=level,
        low=_rounded(best["lower"]),
        high=_rounded(best["upper"]),
    )
    finding = say("The new plan rates {rating}.", rating=rating)
    if len(rows) > 1:
        finding = say(
            "Of {count:,} new plans, {name} rates highest, at {rating}.",
            count=len(rows),
            name=best["label"],
            rating=rating,
        )
    if close := int((rows["upper"].iloc[1:] >= best["lower"]).sum()):
        finding += say(
            " That interval overlaps with {others}.", others=counted(close, "other plan")
        )
    marked = rows["label"] + rows["outside"].map({True: " *", False: ""})
    reading = say(
        "The plan's actual score should fall in its interval {level} of the time.", level=level
    )
    if rows["outside"].any():
        reading += " A star marks a plan with an indicator outside the past plans' range."
    drawn = rows[["lower", "upper"]].assign(label=marked, value=rows["rating"])
    table = pd.DataFrame(
        {"Plan": marked, "Rating": rows["rating"], "Lower": rows["lower"], "Upper": rows["upper"]}
    )
    digits = ",.1f" if result.model.margin >= 0.5 else "#.4g"
    return [finding], [
        Figure(
            "ratings",
            "Ratings of the new plans",
            charts.ranking(drawn, say("Predicted {name}", name=result.model.target)),
            reading + charts.ranking_extent(len(rows)),
        ),
        Table("Every new plan", table, reading, dict.fromkeys(table.columns[1:], digits)),
    ]


def _weights(result: Rating) -> list[Figure | Table]:
    rows = result.importance.sort_values("weight", ascending=False, kind="stable")
    drawn = rows[["lowest", "highest"]].assign(label=rows["indicator"], value=rows["weight"])
    ranges = charts.base(drawn, height=28 * len(drawn)).mark_rule(color=charts.INK, strokeWidth=2)
    ranges = ranges.encode(x="lowest:Q", x2="highest:Q", y=alt.Y("label:N", sort=None))
    meanings = {
        "sensitivity": "an indicator's share of the change in rating per standard deviation",
        "paper": "computed from the connection weights of the paper's network, by its formula",
    }
    own, other = ("sensitivity", "paper") if "paper_weight" in rows else ("paper", "sensitivity")

    def span(prefix: str) -> list[str]:
        ends = zip(rows[prefix + "lowest"], rows[prefix + "highest"], strict=True)
        return [say("{a} to {b}", a=f"{low:.0%}", b=f"{high:.0%}") for low, high in ends]

    second = "Paper's weight" if other == "paper" else "Sensitivity"
    table = pd.DataFrame(
        {
            "Indicator": rows["indicator"],
            "More of it": rows["direction"].map(
                {
                    "raises": "raises the rating",
                    "lowers": "lowers the rating",
                    "mixed": "can raise or lower it",
                }
            ),
            "Weight": rows["weight"],
            "Range": span(""),
            second: rows[f"{other}_weight"],
            "Its range": span(f"{other}_"),
        }
    )
    return [
        Figure(
            "weights",
            "Weights of the indicators",
            charts.bars(drawn, "Weight", ".1%") + ranges,
            say(
                "A weight is {meaning}. The line is its range over refits, each without some "
                "plans and from a new start. Weights describe the scores, and do not prove "
                "causes.",
                meaning=meanings[own],
            ),
        ),
        Table(
            "Weights by both definitions",
            table,
            say("The second weight is {meaning}.", meaning=meanings[other]),
            dict.fromkeys(["Weight", second], ".1%"),
        ),
    ]


def _checks(result: Rating) -> list[Figure | Table]:
    rows, fitted = result.comparison, result.fitted
    names = [
        say("{method} (used)", method=_METHODS[method]) if used else _METHODS[method]
        for method, used in zip(rows["method"], rows["used"], strict=True)
    ]
    table = pd.DataFrame(
        {
            "Method": names,
            "RMSE": rows["rmse"],
            "Mean absolute error": rows["mae"],
            "R²": rows["r2"],
        }
    )
    points = pd.DataFrame(
        {"actual": fitted["actual"], "predicted": fitted["cross_validated"], "split": "left out"}
    ).assign(label=_labels(fitted, "actual"))
    return [
        Table(
            "Error on plans left out of training",
            table,
            say(
                "From {folds}-fold cross-validation, in the units of {target}. Lower errors are "
                "better, and an R² of 1 is perfect.",
                folds=result.settings["folds"],
                target=result.model.target,
            ),
            {"R²": ".3f"},
        ),
        Figure(
            "predicted",
            "Predicted against actual",
            predicted_against_actual(points, result.model.target),
            "Each plan is predicted by a network trained without it. A perfect prediction lies on "
            "the diagonal.",
        ),
        Figure(
            "learning",
            "Learning curve",
            learning_curve(result.history),
            "The error after each epoch of the best start. Error in training flatters a model: "
            "judge it by the table above.",
        ),
    ]
