"""The section on `neural_frontier`."""

from typing import Any

import altair as alt
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import ours, say
from ecofrontier.neural.frontier import NeuralFrontier
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table

MOST_DOTS = 1500


def section(result: NeuralFrontier) -> Section:
    keys, table = result.panel.keys, result.scores
    columns = table.drop(columns=[*keys.names, keys.group], errors="ignore")
    rows = scores.observations(keys, **columns.rename(columns={"score": "value"}))
    last = scores.latest(rows, keys).sort_values("rank", kind="stable")
    tied, when = last[last["dea_tied"]], scores.in_latest(keys)
    output = result.panel.outputs[0]
    band = " Bands are 95% intervals." if "lower" in rows else ""
    held = say("Each panel varies one variable and holds the others at their medians.")
    if len(result.panel.outputs) > 1:
        held += " The other outputs move in proportion, at the average mix."
    reading = "Actual over attainable output. Above 1, a unit lies past the fitted frontier."
    if band:
        reading = (
            "Actual over attainable output. Above 1, a unit lies past the fitted frontier, "
            "perhaps by luck. Bars are 95% intervals, which allow for noise."
        )
    products = result.marginal_products.rename(columns={"marginal_product": "height"})
    return Section(
        title="Neural frontier",
        findings=[
            say(
                "The units' mean score{when} is {mean:.3f}, where 1 is the best output attainable "
                "from a unit's inputs.",
                when=when,
                mean=last["value"].mean(),
            )
            + scores.since_the_start(rows, keys, ours("score")),
            *_ties(tied, when),
            *scores.leaders_and_laggards(rows, keys),
            *_shape(result),
            *_held_out(result.comparison),
        ],
        blocks=[
            Figure(
                "frontier",
                "The frontier, from small units to large",
                _frontier(result),
                say(
                    "Each dot is a row's {output}. The line is the frontier, and a dot's distance "
                    "below it is that row's shortfall.",
                    output=output,
                )
                + (
                    say(" A sample of {count:,} rows is drawn.", count=MOST_DOTS)
                    if len(rows) > MOST_DOTS
                    else ""
                ),
            ),
            Figure(
                "curves",
                say("Attainable {output} as each input grows", output=output),
                _panels(result.curves.rename(columns={"attainable": "height"})),
                held + band,
            ),
            Figure(
                "marginal_products",
                "Marginal product of each input",
                _panels(products),
                say(
                    "The extra {output} from one more unit. A falling line means diminishing "
                    "returns. ",
                    output=output,
                )
                + held
                + band,
            ),
            scores.ranking_figure(rows, keys, "Score", reading),
            scores.map_of(
                rows,
                keys,
                "Neural frontier scores by region",
                "Darker is a higher score. Each class holds a fifth of all rows.",
            ),
            *(
                [_ranks(say("The units that DEA ties at 1{when}", when=when), tied)]
                if len(tied) > 1
                else []
            ),
            _ranks(say("Every unit's rank{when}", when=when), last),
            _comparison(result.comparison),
        ],
    )


def _ties(tied: pd.DataFrame, when: str) -> list[str]:
    tied = tied.dropna(subset="value")
    if len(tied) < 2:
        return []
    first, final = tied.iloc[0], tied.iloc[-1]
    sentence = say(
        "DEA ties {units} at 1{when}. Here they run from {first} ({high:.3f}) to {last} "
        "({low:.3f}).",
        units=counted(len(tied), "unit"),
        when=when,
        first=first["label"],
        high=first["value"],
        last=final["label"],
        low=final["value"],
    )
    if "lower" not in tied:
        return [sentence]
    behind = tied["label"][tied["rank_lower"] > first["rank_upper"]]
    if behind.empty:
        return [sentence + " Every rank interval overlaps the leader's, so its lead may be chance."]
    parts = {"names": listing(behind, most=4), "first": first["label"]}
    if len(behind) == 1:
        return [sentence + say(" {names} ranks clearly below {first}.", **parts)]
    return [sentence + say(" {names} rank clearly below {first}.", **parts)]


def _shape(result: NeuralFrontier) -> list[str]:
    def returns(row: pd.Series) -> str:
        if pd.isna(row["lower"]):
            return f"{row['elasticity']:.2f}%"
        kind = "increasing returns" if row["lower"] > 1 else "possibly constant returns"
        kind = "decreasing returns" if row["upper"] < 1 else kind
        return say("{change:.2f}% ({returns})", change=row["elasticity"], returns=kind)

    products, ends = result.marginal_products, result.returns.dropna(subset="elasticity")
    if ends.empty:
        return []
    nearest = (products["value"] - products["median"]).abs().groupby(products["variable"]).idxmin()
    best = products.loc[nearest].sort_values("elasticity", ascending=False).iloc[0]
    findings: list[str] = [
        say(
            "With 1% more of every input, attainable output changes by {small} for the smallest "
            "units and by {large} for the largest.",
            small=returns(ends.iloc[0]),
            large=returns(ends.iloc[-1]),
        )
    ]
    if len(nearest) > 1:
        findings.append(
            say(
                "At the median unit, {name} matters most: 1% more of it adds {change:.2f}% to "
                "attainable output.",
                name=best["variable"],
                change=best["elasticity"],
            )
        )
    return findings


def _held_out(comparison: pd.DataFrame) -> list[str]:
    ours, dea, simple = comparison["rmse_common"]
    if pd.isna(ours):
        return []
    sentence = say(
        "On units held out of training, its error in log output is {network:.3f}, against "
        "{dea:.3f} for DEA and {simple:.3f} for Cobb-Douglas.",
        network=ours,
        dea=dea,
        simple=simple,
    )
    if min(dea, simple) < 0.95 * ours:
        sentence += " A simpler frontier predicts better here, so check conclusions against it."
    return [sentence]


def _frontier(result: NeuralFrontier) -> Any:
    """Output over the only input or, where there are several, over what they could attain."""
    panel, table = result.panel, result.scores
    output, actual = panel.outputs[0], panel.values[:, len(panel.inputs)]
    kinds = {False: "Below DEA's frontier", True: "Tied at 1 by DEA"}
    rows = scores.observations(
        panel.keys, actual=actual, score=table["score"], series=table["dea_tied"].map(kinds)
    )
    rows["best"] = rows["actual"] / rows["score"]
    single = len(panel.variables) == 2
    rows["across"] = panel.values[:, 0] if single else rows["best"]
    rows = rows[(rows["actual"] > 0) & (rows["score"] > 0)]
    rows = rows.sample(min(len(rows), MOST_DOTS), random_state=0).sort_values("series")
    scale = alt.Scale(zero=False) if single else alt.Scale(type="log", nice=False, padding=8)
    rounds = [digit * 10.0**power for power in range(-12, 16) for digit in (1, 3)]
    wide = not single and rows["best"].max() > 10 * rows["best"].min()
    axis = alt.Axis(values=rounds, format=",~r", labelExpr="format(datum.value, ',~r')")
    axis = axis if wide else alt.Axis()
    title = (
        str(panel.inputs[0])
        if single
        else say("The {output} that the row's inputs could attain", output=output)
    )
    chart = charts.base(rows, height=340).encode(
        x=alt.X("across:Q", title=title, scale=scale, axis=axis)
    )
    dots = chart.mark_circle(size=30, opacity=0.7).encode(
        y=alt.Y("actual:Q", title=str(output), scale=scale, axis=axis),
        color=alt.Color("series:N", title=None, scale=alt.Scale(domain=list(kinds.values()))),
        tooltip=["label:N", "period:N", alt.Tooltip("score:Q", format=".3f")],
    )
    line = chart.mark_line(color=charts.INK).encode(y=alt.Y("best:Q", title=str(output)))
    return alt.layer(dots, line)


def _panels(frame: pd.DataFrame) -> Any:
    """A small chart of `height` over `value` for each `variable`."""
    frame = frame.assign(variable=frame["variable"].astype(str))
    count = frame["variable"].nunique()
    across = 2 if count == 4 else min(count, 3)
    chart = charts.base(frame, height=150 if count > 1 else 260, width=720 // across - 45)
    axis = alt.Axis(tickCount=3, labelExpr="format(datum.value, datum.value < 1 ? '~g' : '~s')")
    chart = chart.encode(x=alt.X("value:Q", title=None, axis=axis, scale=alt.Scale(nice=False)))
    band = chart.mark_area(opacity=0.25).encode(y=alt.Y("lower:Q", title=None), y2="upper:Q")
    line = chart.mark_line().encode(y=alt.Y("height:Q", title=None, axis=axis))
    layers = [band, line] if frame["lower"].notna().any() else [line]
    header = alt.Header(labelOrient="bottom", labelPadding=4)
    names = list(frame["variable"].unique())
    facet = alt.Facet("variable:N", title=None, sort=names, header=header)
    panels = alt.layer(*layers).facet(facet, columns=across)
    return panels.resolve_scale(x="independent", y="independent")


def _ranks(title: str, rows: pd.DataFrame) -> Table:
    frame = pd.DataFrame({"Rank": rows["rank"], "Unit": rows["label"], "Score": rows["value"]})
    reading = "DEA is output-oriented with variable returns, on all periods, with bads as inputs."
    if "lower" in rows:
        for header, low, high, digits in (
            ("95% interval", "lower", "upper", 3),
            ("Plausible ranks", "rank_lower", "rank_upper", 0),
        ):
            pairs = zip(rows[low], rows[high], strict=True)
            frame[header] = [
                say("{a} to {b}", a=f"{a:.{digits}f}", b=f"{b:.{digits}f}") for a, b in pairs
            ]
        reading = (
            say("Two units clearly differ if their plausible ranks do not overlap. ") + reading
        )
    frame["DEA score"] = rows["dea_score"]
    return Table(title, frame, reading, {"Rank": ".0f", "Score": ".3f", "DEA score": ".3f"})


def _comparison(comparison: pd.DataFrame) -> Table:
    headers = {
        "method": "Frontier",
        "rmse_common": "Error",
        "above_frontier": "Rows above it",
        "scored": "Rows it can score",
    }
    return Table(
        "Beside simpler frontiers, on units held out of training",
        comparison[list(headers)].rename(columns=headers),
        "The error is the root mean square in log output, after each frontier's mean shortfall is "
        "taken off, on the rows that all three can score. It includes real differences in "
        "efficiency, so it cannot reach zero. Cobb-Douglas is free to fall with an input.",
        {"Error": ".3f", "Rows above it": ".0%", "Rows it can score": ".0%"},
    )
