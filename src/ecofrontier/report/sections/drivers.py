"""The section on `drivers`."""

import altair as alt
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.inference.drivers.comparison import METHODS, Drivers
from ecofrontier.report import charts
from ecofrontier.report.section import Figure, Section, Table

_DETAILS = {
    "method": "Method",
    "term": "Factor",
    "estimate": "Estimate",
    "std_error": "Std. error",
    "lower": "95% from",
    "upper": "95% to",
    "p_value": "p-value",
    "vif": "VIF",
}


def section(result: Drivers) -> Section:
    rows = result.coefficients.dropna(subset="estimate").replace({"method": METHODS})
    scores = "bias-corrected scores" if result.settings["bias_corrected"] else "scores below 1"
    return Section(
        "Drivers of efficiency",
        _findings(rows),
        [
            Figure(
                "effects",
                "The change in score that goes with one standard deviation of each factor",
                _effects(rows),
                "Right of the dashed line is more efficient. Bars are 95% intervals.",
            ),
            Table(
                "The regressions side by side",
                result.table,
                "Standard errors are in brackets. * p < 0.1, ** p < 0.05, *** p < 0.01. The "
                f"truncated regression is Simar and Wilson's, on {scores}. It and Tobit compare "
                "units with each other, and fixed effects compare each unit with itself over time.",
            ),
            Table(
                "Intervals and p-values",
                rows[list(_DETAILS)].rename(columns=_DETAILS),
                "Per unit of each factor.",
                {"p-value": ".3f", "VIF": ".2f"},
            ),
        ],
    )


def _findings(rows: pd.DataFrame) -> list[str]:
    signs = (rows["p_value"] < 0.05) * (2 * (rows["estimate"] > 0) - 1)
    verdicts = signs.groupby(rows["term"], sort=False).agg(["min", "max"])
    low, high = verdicts["min"], verdicts["max"]
    firm = [
        f"efficiency is {word} with more {listing(verdicts.index[chosen])}"
        for word, chosen in (("higher", low == 1), ("lower", high == -1))
        if chosen.any()
    ]
    findings = ["No factor is significant at 5% in every regression."]
    if firm:
        findings = [
            f"At the 5% level, in every regression that estimates it, {', and '.join(firm)}."
        ]
    rest = [
        f"{words} {listing(verdicts.index[chosen], last='or' if 'None' in words else 'and')}."
        for words, chosen in (
            ("Only some regressions find a link with", high - low == 1),
            ("They disagree on the direction for", high - low == 2),
            ("None finds a link with", (low == 0) & (high == 0)),
        )
        if chosen.any()
    ]
    return [*findings, " ".join([*rest, "These are associations, which do not prove cause."])]


def _effects(rows: pd.DataFrame) -> alt.LayerChart:
    bounds = rows[["lower", "upper"]].mul(rows["deviation"], axis=0)
    frame = rows[["term", "method", "per_deviation"]].join(bounds)
    chart = charts.base(frame, height=14 * len(frame) + 14 * frame["term"].nunique()).encode(
        y=alt.Y("term:N", title=None, sort=None, scale=alt.Scale(paddingInner=0.3)),
        yOffset=alt.YOffset("method:N", sort=None),
        color=alt.Color("method:N", title=None, sort=None),
    )
    dots = chart.mark_circle(size=60, opacity=1).encode(
        x=alt.X("per_deviation:Q", title="Change in score"),
        tooltip=["term:N", "method:N", alt.Tooltip("per_deviation:Q", format=".3f")],
    )
    spans = chart.mark_rule(strokeWidth=2).encode(x="lower:Q", x2="upper:Q")
    return spans + dots + charts.rule_at(0, "x")
