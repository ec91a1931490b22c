"""The section on `geodetector`."""

import altair as alt
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import keep_as_typed, say
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table, number_text
from ecofrontier.spatial.geodetector import Geodetector

_HEADINGS = {
    "q": "q",
    "p_value": "p-value",
    "f": "F",
    "q_by_chance": "q by chance",
    "other": "Second factor",
    "kind": "Interaction",
    "method": "Classes by",
}
_METHODS = {
    "given": "its own categories",
    "quantile": "quantiles",
    "equal": "equal intervals",
    "natural": "natural breaks",
    "geometric": "geometric intervals",
}
_FORMATS = {"q": ".3f", "p-value": ".3f", "q by chance": ".3f", "F": ".2f"}


def section(result: Geodetector) -> Section:
    keys, y = result.keys, str(result.settings["y"])
    labels = dict(zip(keys.periods, scores.period_labels(keys), strict=True))
    last = result.factors[keys.period].iloc[-1] if keys.period else None
    when = say(" in {period}", period=labels[last]) if keys.period else ""

    def latest(table: pd.DataFrame) -> pd.DataFrame:
        return table[table[keys.period] == last].drop(columns=keys.period) if keys.period else table

    factors = latest(result.factors).sort_values("q", ascending=False, kind="stable")
    pairs = latest(result.interactions).sort_values("q", ascending=False, kind="stable")
    clear = factors["p_value"] < 0.05
    shown = pd.DataFrame({"label": factors["factor"], "value": factors["q"]})
    shown["series"] = clear.map({True: "Significant at 5%", False: "Could be chance"})
    blocks: list[Figure | Table] = [
        Figure(
            "q",
            say("The share of the variance of {y} that each factor explains{when}", y=y, when=when),
            charts.bars(shown, "q"),
            "q is 0 if a factor's strata tell nothing, and 1 if they tell everything.",
        ),
        _table(
            say("The factor detector{when}", when=when),
            factors[["factor", "q", "p_value", "method", "strata"]].replace({"method": _METHODS}),
            "Where classes were searched for, the p-value allows for that search.",
        ),
    ]
    if keys.period and result.factors[keys.period].nunique() > 1:
        lines = result.factors[
            result.factors["factor"].isin(factors["factor"][: len(charts.COLOURS)])
        ]
        lines = pd.DataFrame(
            {
                "series": lines["factor"],
                "period": lines[keys.period].map(labels),
                "value": lines["q"],
            }
        )
        chart = charts.trends(lines, list(labels.values()), "q", factors["factor"].iloc[0])
        blocks.append(Figure("trend", "q over time", chart, "Each period is analysed by itself."))
    if len(pairs):
        both = pairs.merge(latest(result.ecological), on=["factor", "other"])
        reading = (
            "Two factors' strata are overlaid. Many small strata give a high q by chance alone."
        )
        blocks += [
            Figure(
                "interactions",
                say("q of each pair of factors{when}", when=when),
                _grid(factors, pairs),
                reading,
            ),
            _table(
                say("The interaction and ecological detectors{when}", when=when),
                both.drop(columns=["strata", "significant"]),
                "F and its p-value test whether one of the two explains more than the other.",
            ),
        ]
    strata = latest(result.strata)
    cut = strata["factor"].isin(factors.loc[factors["method"] != "given", "factor"])
    keep_as_typed(strata["stratum"])
    spans = [
        _span(text) if ranged else text for text, ranged in zip(strata["stratum"], cut, strict=True)
    ]
    blocks.append(
        _table(
            say("Mean {y} in each stratum{when}", y=y, when=when),
            strata.assign(stratum=spans),
            "The workbook has the risk detector's test for every two strata.",
        )
    )
    return Section(
        "Geodetector", _findings(factors[clear], factors[~clear], pairs, y, when), blocks
    )


def _span(text: str) -> str:
    low, high = (number_text(float(end)) for end in text.split(" to "))
    return say("{a} to {b}", a=low, b=high)


def _findings(
    clear: pd.DataFrame, rest: pd.DataFrame, pairs: pd.DataFrame, y: str, when: str
) -> list[str]:
    named = listing(
        say("{name} (q = {q:.2f})", name=name, q=q)
        for name, q in zip(clear["factor"], clear["q"], strict=True)
    )
    findings: list[str] = [
        say(
            "No factor explains more of the variation in {y}{when} than chance would.",
            y=y,
            when=when,
        )
    ]
    if len(clear):
        findings = [
            say("The variation in {y}{when} goes with {named}.", y=y, when=when, named=named)
        ]
        if len(rest):
            findings[0] += say(
                " For {names}, chance is not ruled out.", names=listing(rest["factor"])
            )
    if len(pairs):
        best = pairs.loc[(pairs["q"] - pairs["q_by_chance"]).idxmax()]
        findings.append(
            say(
                "The pair that most exceeds chance is {first} with {second}: q = {q:.2f}, where "
                "so many strata give {chance:.2f} by chance.",
                first=best["factor"],
                second=best["other"],
                q=best["q"],
                chance=best["q_by_chance"],
            )
        )
    return findings


def _table(title: str, frame: pd.DataFrame, reading: str) -> Table:
    return Table(
        title, frame.rename(columns=lambda n: _HEADINGS.get(n, n.capitalize())), reading, _FORMATS
    )


def _grid(factors: pd.DataFrame, pairs: pd.DataFrame) -> alt.LayerChart:
    order = factors["factor"].tolist()
    mirrored = pairs.rename(columns={"factor": "other", "other": "factor"})
    cells = pd.concat([factors.assign(other=factors["factor"]), pairs, mirrored])[
        ["factor", "other", "q"]
    ]
    cells = cells[cells["factor"].map(order.index) >= cells["other"].map(order.index)]
    chart = charts.base(
        cells, height=34 * len(order), width=min(charts.WIDTH, 80 * len(order))
    ).encode(
        x=alt.X("other:N", title=None, sort=order, axis=alt.Axis(labelAngle=-30)),
        y=alt.Y("factor:N", title=None, sort=order),
    )
    shades = alt.Scale(domain=[0, 1], range=["#f4f9fc", charts.COLOURS[4]])
    tiles = chart.mark_rect(stroke="white").encode(
        color=alt.Color("q:Q", scale=shades, legend=None)
    )
    return tiles + chart.mark_text(color=charts.INK).encode(text=alt.Text("q:Q", format=".2f"))
