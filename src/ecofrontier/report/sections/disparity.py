"""The section on `disparity`."""

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import say
from ecofrontier.indices.disparity import EVERYONE, Disparity
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table, label_text

_PARTS = {"within": "Within groups", "between": "Between groups", "overlap": "Overlap"}
_MOST_RIDGES, _MOST_PAIRS = 12, 15


def section(result: Disparity) -> Section:
    gini = _dated(result, result.gini)
    sizes = gini["units"].to_numpy()
    first, last = (gini.iloc[k] for k in np.flatnonzero(2 * sizes >= sizes.max())[[0, -1]])
    when = say(" in {period}", period=last["period"]) if last["period"] else ""
    parts = {"name": result.settings["value"], "when": when, "gini": last["total"]}
    findings: list[str] = [say("The Gini index of {name}{when} is {gini:.3f}.", **parts)]
    if first["period"] != last["period"]:
        findings[0] = say(
            "The Gini index of {name}{when} is {gini:.3f}, against {then:.3f} in {start}.",
            **parts,
            then=first["total"],
            start=first["period"],
        )
    if result.groups is not None and last["total"] > 0:
        findings[0] += say(
            " By {group}, it comes {within:.0%} from gaps within groups, {between:.0%} from gaps "
            "between the groups' means and {overlap:.0%} from overlap between groups.",
            group=result.keys.group,
            **{part: last[f"{part}_share"] for part in _PARTS},
        )
    return Section(
        "Regional disparity",
        [*findings, *_convergence_findings(result), *_transition_findings(result)],
        [
            *_decomposition(result, gini),
            *_groups(result, last["period"], when),
            _ridges(result),
            *_convergence(result),
            *_transitions(result),
        ],
    )


def _dated(result: Disparity, table: pd.DataFrame) -> pd.DataFrame:
    """The table with its period and group as text, in the columns `period` and `series`."""
    keys, group = result.keys, result.keys.group or "group"
    labels = np.array(scores.period_labels(keys), object)
    places = pd.Index(keys.periods).get_indexer(table[keys.period]) if keys.period in table else 0
    series = {"series": table[group].map(label_text)} if group in table else {}
    own = table.drop(columns=[keys.period, group], errors="ignore")
    return own.assign(period=labels[places], **series)


def _decomposition(result: Disparity, gini: pd.DataFrame) -> list[Figure | Table]:
    parts = _PARTS if result.groups is not None else {"total": "Gini"}
    long = gini.rename(columns=parts).melt("period", list(parts.values()), "part")
    chart = (
        charts.base(long, width=min(charts.WIDTH, 120 * len(gini)))
        .mark_bar()
        .encode(
            x=charts.period_axis(gini["period"].tolist()),
            y=alt.Y("value:Q", title="Gini index"),
            color=alt.Color("part:N", title=None, sort=list(parts.values())),
            order=alt.Order("color_part_sort_index:Q"),
            tooltip=["period:O", "part:N", alt.Tooltip("value:Q", format=".4f")],
        )
    )
    shown = {"Period": gini["period"], "Units": gini["units"], "Gini": gini["total"]}
    shown |= {name: gini[part] for part, name in parts.items()} | {"Theil": result.theil["total"]}
    reading = say("0 is equality, and 1 is everything in one unit.")
    if result.groups is not None:
        shown |= {f"Theil {part}": result.theil[part] for part in ("within", "between")}
        reading += " Overlap arises where units of a lower group are above units of a higher one."
    formats = dict.fromkeys(list(shown)[2:], ".4f")
    table = pd.DataFrame(shown).iloc[:, int(result.keys.period is None) :]
    return [
        Figure("gini", "The Gini index" + " and its sources" * (len(parts) > 1), chart, reading),
        Table("Gini and Theil indices", table, formats=formats),
    ]


def _groups(result: Disparity, period: str, when: str) -> list[Figure | Table]:
    if result.groups is None:
        return []
    groups = _dated(result, result.groups)
    columns = {
        "series": "Group",
        "units": "Units",
        "mean": "Mean",
        "gini": "Gini",
        "theil": "Theil",
    }
    shown = groups[groups["period"] == period].sort_values("gini", ascending=False)
    formats = dict.fromkeys(["Gini", "Theil"], ".4f")
    title = say("Disparity within each group{when}", when=when)
    blocks: list[Figure | Table] = [
        Table(title, shown[list(columns)].rename(columns=columns), formats=formats)
    ]
    if result.pairs is not None:
        pairs = _dated(result, result.pairs)
        pairs = pairs[pairs["period"] == period].nlargest(_MOST_PAIRS, "gini")
        labels = [" – ".join(map(label_text, pair)) for pair in pairs[["first", "second"]].values]
        if len(pairs) > 1:
            chart = charts.bars(pairs[[]].assign(label=labels, value=pairs["gini"]), "Gini index")
            reading = "The mean gap between a unit of each group, over the sum of their means."
            blocks.append(
                Figure("pairs", say("The groups farthest apart{when}", when=when), chart, reading)
            )
    return blocks


def _ridges(result: Disparity) -> Figure:
    curves, logs = _dated(result, result.densities), result.settings["log_density"]
    periods = curves["period"].unique()
    picked = np.linspace(0, len(periods) - 1, min(len(periods), _MOST_RIDGES)).round().astype(int)
    shown = periods[picked].tolist()
    curves = curves[curves["period"].isin(shown)]
    floor = len(shown) - 1 - curves["period"].map(shown.index)
    curves = curves.assign(
        floor=floor, top=floor + 2.5 * curves["density"] / curves["density"].max()
    )
    height = 120 + 24 * len(shown)
    scale = alt.Scale(type="log" if logs else "linear", nice=False, zero=False)
    x = alt.X("value:Q", title=str(result.settings["value"]), scale=scale, axis={"grid": False})
    y = alt.Y("top:Q", axis=None, scale=alt.Scale(nice=False), stack=None)
    ridges = charts.base(curves, height).mark_area(
        fill=charts.COLOURS[4],
        fillOpacity=0.55,
        line={"color": charts.COLOURS[0], "strokeWidth": 1.2},
    )
    starts = curves.drop_duplicates("period").assign(top=lambda rows: rows["floor"])
    labels = charts.base(starts, height).mark_text(
        align="right", dx=-6, dy=-4, color=charts.INK, size=12
    )
    chart = alt.LayerChart(
        layer=[
            ridges.encode(x=x, y=y, y2="floor:Q", detail="period:N", tooltip=["period:N"]),
            labels.encode(x=x, y=y, text="period:N"),
        ]
    )
    reading = say(
        "A ridge that moves right is growth, a wider one is more spread, and two peaks are two "
        "clubs."
    )
    reading += " The scale is logarithmic." * bool(logs)
    reading += say(" {shown} of {all} periods are drawn.", shown=len(shown), all=len(periods)) * (
        len(shown) < len(periods)
    )
    return Figure("densities", "How the values are distributed", chart, reading)


def _time(result: Disparity, length: float) -> str:
    if length == 1:
        return counted(1, "year" if result.keys.yearly else "period")
    if result.keys.yearly:
        return say("{length:,.3g} years", length=length)
    return say("{length:,.3g} periods", length=length)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def _convergence_findings(result: Disparity) -> list[str]:
    if result.convergence is None:
        return []
    sigma, beta = (result.convergence.iloc[k] for k in (0, 1))
    spread = {"converging": "narrowed", "diverging": "widened"}
    growth = {"converging": "grew faster", "diverging": "grew more slowly"}
    findings: list[str] = []
    if not np.isnan(sigma["p_value"]):
        change = spread.get(sigma["verdict"], "showed no clear change")
        findings.append(
            say(
                "From {start} to {end} the spread {change} (sigma, {p}).",
                start=label_text(sigma["start"]),
                end=label_text(sigma["end"]),
                change=change,
                p=_p(sigma["p_value"]),
            )
        )
    if not np.isnan(beta["p_value"]):
        pace = growth.get(beta["verdict"], "grew neither clearly faster nor more slowly")
        findings.append(
            say("Units that started lower {pace} (beta, {p}).", pace=pace, p=_p(beta["p_value"]))
        )
        if beta["verdict"] == "converging" and beta["half_life"] < 1000:
            findings[-1] += say(
                " At that pace a head start halves in {time}.",
                time=_time(result, beta["half_life"]),
            )
    return [findings[0] + " " + findings[1]] if len(findings) > 1 else findings


def _convergence(result: Disparity) -> list[Figure | Table]:
    if result.convergence is None:
        return []
    spread = _dated(result, result.sigma).rename(columns={"variation": "value"})
    sizes = spread.groupby("series", sort=False)["units"].sum()
    drawn = sizes.nlargest(len(charts.COLOURS) + 1).index
    lines = spread.loc[spread["series"].isin(drawn), ["period", "series", "value"]]
    periods = spread["period"].unique().tolist()
    chart = charts.trends(lines, periods, "Coefficient of variation", EVERYONE)
    reading = say("A falling line is sigma convergence.")
    reading += say(" The {count} largest groups are drawn.", count=len(drawn) - 1) * (
        len(drawn) < len(sizes)
    )
    tests = _dated(result, result.convergence)
    columns = {"series": "Group", "test": "Test", "units": "Units", "estimate": "Estimate"}
    columns |= {"std_error": "Standard error", "p_value": "p", "half_life": "Half-life"}
    columns |= {"verdict": "At the 5% level"}
    tests["half_life"] = tests["half_life"].where(tests["verdict"] == "converging")
    tests["test"] += " convergence"
    tested = tests["p_value"].notna() | (tests["series"] == EVERYONE)
    meaning = say(
        "Sigma is the change in the same units' coefficient of variation from first to last. Beta "
        "is the slope of their growth on the log of their starting value, and panel beta that of "
        "every step, with period effects. Below 0 is convergence."
    ) + " Groups too small or too even to test are left out." * (not tested.all())
    formats = {"Estimate": "z.4f", "Standard error": ".4f", "p": ".3f", "Half-life": ",.1f"}
    shown = tests.loc[tested, list(columns)].rename(columns=columns)
    return [
        Figure("sigma", "Spread over time", chart, reading),
        Table("Tests of convergence", shown, meaning, formats),
    ]


def _transition_findings(result: Disparity) -> list[str]:
    if (moves := result.transitions) is None:
        return []
    step = np.sign(moves["to_class"] - moves["from_class"])
    down, same, up = (moves["count"][step == k].sum() / moves["count"].sum() for k in (-1, 0, 1))
    span = _time(result, float(str(result.settings["span"])))
    finding = say(
        "Over {span}, {same:.0%} of units keep their class, {up:.0%} rise and {down:.0%} fall.",
        span=span,
        same=same,
        up=up,
        down=down,
    )
    if result.homogeneity is not None and not np.isnan(p := result.homogeneity["p_value"].iloc[0]):
        if p < 0.05:
            finding += say(" These chances differ with the neighbours' class ({p}).", p=_p(p))
        else:
            finding += say(
                " These chances do not clearly differ with the neighbours' class ({p}).", p=_p(p)
            )
    return [finding]


def _matrix(moves: pd.DataFrame, cell: int) -> alt.LayerChart:
    side = cell * int(moves["to_class"].max())
    grid = alt.Chart(width=side, height=side).encode(
        x=alt.X("to_class:O", title="To class", axis=alt.Axis(labelAngle=0)),
        y=alt.Y("from_class:O", title="From class"),
        tooltip=["from_class:O", "to_class:O", "count:Q"],
    )
    shade = alt.Color("probability:Q", scale=alt.Scale(scheme="blues", domain=[0, 1]), legend=None)
    ink = (
        alt.when(alt.datum.probability > 0.55)
        .then(alt.value("white"))
        .otherwise(alt.value(charts.INK))
    )
    text = grid.mark_text(size=12).encode(text=alt.Text("probability:Q", format=".2f"), color=ink)
    layers = [grid.mark_rect(stroke="white").encode(color=shade), text]
    return alt.LayerChart(data=charts.base(moves.dropna()).data, layer=layers)


def _transitions(result: Disparity) -> list[Figure | Table]:
    if result.transitions is None or result.classes is None:
        return []
    classed = "value over its period's mean" if result.settings["relative"] else "own value"
    cuts = result.classes.loc[result.classes["of"] == "units", "high"].iloc[:-1]
    reading = say("Each row gives the chances of a unit in that class. Class 1 is the lowest.")
    if len(cuts):
        reading += say(
            " A unit's {measure} sets its class, cut at {cuts}.",
            measure=classed,
            cuts=listing(f"{c:.4g}" for c in cuts),
        )
    blocks: list[Figure | Table] = [
        Figure("transitions", "Moves between classes", _matrix(result.transitions, 54), reading)
    ]
    if result.spatial_transitions is not None and result.homogeneity is not None:
        moves = result.spatial_transitions
        moves = moves.assign(
            around=[say("Neighbours in class {number}", number=k) for k in moves["neighbours"]]
        )
        facet = alt.Facet("around:N", title=None, sort=moves["around"].unique().tolist())
        chart = _matrix(moves, 36).facet(facet, columns=max(1, 16 // int(moves["to_class"].max())))
        reading = say("The same chances, by the class of the neighbours' mean at the start.")
        tests = result.homogeneity.set_axis(
            ["Test", "Statistic", "Degrees of freedom", "p"], axis=1
        )
        meaning = (
            "A small p says that the matrices differ. It does not say that neighbours cause it."
        )
        blocks += [
            Figure("spatial_transitions", "Moves, by the neighbours' class", chart, reading),
            Table("Do neighbours matter?", tests, meaning, {"Statistic": ".2f", "p": ".3f"}),
        ]
    return blocks
