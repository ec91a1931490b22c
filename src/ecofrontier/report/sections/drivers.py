"""The section on `drivers`."""

from dataclasses import replace
from typing import Any

import altair as alt
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import say, spoken
from ecofrontier.inference.drivers.comparison import METHODS, SPATIAL, Drivers
from ecofrontier.inference.significance import STARS
from ecofrontier.report import charts
from ecofrontier.report.regressions import both, p_text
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
_MODELS = {"lag": "the lag model", "error": "the error model", "durbin": "the Durbin model"}
_EFFECTS = {"direct": "Direct effect", "indirect": "Indirect effect", "total": "Total effect"}


def _worded(result: Drivers) -> Drivers:
    """The result with its terms as the reader should see them."""
    words = {term: spoken(term) for term in result.terms}
    words |= {f"W × {term}": f"W × {word}" for term, word in words.items()}
    tables: dict[str, Any] = {
        name: table.replace({"term": words, "Factor": words})
        for name, table in result.tables.items()
    }
    return replace(result, **tables)


def section(result: Drivers) -> Section:
    result = _worded(result)
    rows = result.coefficients.dropna(subset="estimate")
    rows = rows[rows["method"].isin(METHODS)].replace({"method": METHODS})
    scores = "bias-corrected scores" if result.settings["bias_corrected"] else "scores below 1"
    return Section(
        "Drivers of efficiency",
        [*_findings(rows), *_spatial_findings(result)],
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
                say(
                    "Standard errors are in brackets. {stars} The truncated regression is "
                    "Simar and Wilson's, on {scores}. It and Tobit compare units with each other, "
                    "and fixed effects compare each unit with itself over time.",
                    stars=STARS,
                    scores=scores,
                ),
            ),
            Table(
                "Intervals and p-values",
                rows[list(_DETAILS)].rename(columns=_DETAILS),
                "Per unit of each factor.",
                {"p-value": ".3f", "VIF": ".2f"},
            ),
            *_spatial_blocks(result),
        ],
    )


def _fullest(effects: pd.DataFrame) -> pd.DataFrame:
    """Durbin's effects if there are any, since the lag model ties spillovers to direct effects."""
    return effects[effects["method"] == effects["method"].min()] if len(effects) else effects


def _spatial_findings(result: Drivers) -> list[str]:
    if result.effects is None or result.spatial_tests is None:
        return []
    rows, effects = result.coefficients, _fullest(result.effects)
    shared = rows[rows["method"].isin(SPATIAL) & rows["deviation"].isna()]
    named = listing(
        say(
            "{value:.2f} in {model} ({p})",
            value=row.estimate,
            model=_MODELS[row.method],
            p=p_text(row.p_value),
        )
        for row in shared.itertuples()
    )
    findings: list[str] = [
        say(
            "The spatial coefficient, which ties a unit to its neighbours, is {named}.", named=named
        )
    ]
    if len(effects):
        clear = effects[(effects["effect"] == "indirect") & (effects["p_value"] < 0.05)]
        found = [
            say(
                "{moves} where other regions have more {names}",
                moves=word,
                names=listing(clear["term"][chosen]),
            )
            for word, chosen in (
                ("scores are higher", clear["estimate"] > 0),
                ("scores are lower", clear["estimate"] < 0),
            )
            if chosen.any()
        ]
        spillovers = both(found) or "no factor's spillover is significant at 5%"
        findings.append(
            say(
                "In {model}, {spillovers}.",
                model=_MODELS[effects["method"].iloc[0]],
                spillovers=spillovers,
            )
        )
    if len(result.spatial_tests):
        tests = [
            say(
                "{verdict} {model} ({p})",
                verdict="rejects reducing it to" if row.p_value < 0.05 else "allows reducing it to",
                model=_MODELS[row.reduces_to],
                p=p_text(row.p_value),
            )
            for row in result.spatial_tests.itertuples()
        ]
        findings.append(say("A Wald test of the Durbin model {tests}.", tests=both(tests)))
    return findings


def _spatial_blocks(result: Drivers) -> list[Figure | Table]:
    if result.effects is None or result.spatial_table is None:
        return []
    reading = (
        "W × is the neighbours' mean of a factor. rho ties a score to the neighbours' scores, and "
        "lambda its error to theirs. Where there is a rho, read the effects, not the coefficients."
    )
    models = Table("The spatial models side by side", result.spatial_table, reading)
    if result.effects.empty:
        return [models]
    drawn = _fullest(result.effects)
    headings = {"method": "Method", "term": "Factor", "effect": "Effect"} | _DETAILS
    effects = result.effects.replace({"method": SPATIAL, "effect": _EFFECTS}).filter(headings)
    return [
        models,
        Figure(
            "spillovers",
            say(
                "{model}: the effects of one standard deviation",
                model=SPATIAL[drawn["method"].iloc[0]],
            ),
            _effects(drawn.assign(method=drawn["effect"].map(_EFFECTS))),
            "Direct is on a region's own score, indirect on all others'. Bars are 95% intervals.",
        ),
        Table(
            "Direct, indirect and total effects",
            effects.rename(columns=headings),
            "Per unit of each factor.",
            {"p-value": ".3f"},
        ),
    ]


def _findings(rows: pd.DataFrame) -> list[str]:
    rows = rows.dropna(subset="p_value")
    signs = (rows["p_value"] < 0.05) * (2 * (rows["estimate"] > 0) - 1)
    verdicts = signs.groupby(rows["term"], sort=False).agg(["min", "max"])
    low, high = verdicts["min"], verdicts["max"]
    firm = [
        say("{moves} with more {names}", moves=word, names=listing(verdicts.index[chosen]))
        for word, chosen in (
            ("efficiency is higher", low == 1),
            ("efficiency is lower", high == -1),
        )
        if chosen.any()
    ]
    some, split, none = (
        verdicts.index[chosen]
        for chosen in (high - low == 1, high - low == 2, (low == 0) & (high == 0))
    )
    rest = ""
    if len(some):
        rest += say("Only some regressions find a link with {names}. ", names=listing(some))
    if len(split):
        rest += say("They disagree on the direction for {names}. ", names=listing(split))
    if len(none):
        rest += say("None finds a link with {names}. ", names=listing(none, last="or"))
    caveat = "These are associations, which do not prove cause."
    if not firm:  # the first sentence stands alone among the key findings
        return [say("At the 5% level, the regressions agree on no link. ") + rest, caveat]
    first = say(
        "At the 5% level, in every regression that estimates it, {links}.", links=both(firm)
    )
    return [first, rest + caveat]


def _effects(rows: pd.DataFrame) -> alt.LayerChart:
    bounds = rows[["lower", "upper"]].mul(rows["deviation"], axis=0)
    frame = rows[["term", "method", "per_deviation"]].join(bounds)
    chart = charts.base(frame, height=14 * len(frame) + 14 * frame["term"].nunique()).encode(
        y=alt.Y(
            "term:N",
            title=None,
            sort=None,
            scale=alt.Scale(paddingInner=0.3),
            axis={"labelLimit": 300},
        ),
        yOffset=alt.YOffset("method:N", sort=None),
        color=alt.Color("method:N", title=None, sort=None),
    )
    dots = chart.mark_circle(size=60, opacity=1).encode(
        x=alt.X("per_deviation:Q", title="Change in score"),
        tooltip=["term:N", "method:N", alt.Tooltip("per_deviation:Q", format=".3f")],
    )
    spans = chart.mark_rule(strokeWidth=2).encode(x="lower:Q", x2="upper:Q")
    return spans + dots + charts.rule_at(0, "x")
