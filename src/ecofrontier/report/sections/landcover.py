"""The section on `landcover`."""

from typing import Any

import altair as alt
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import language, say, spoken
from ecofrontier.ecosystem.landcover import Landcover
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Map, Section, Table, number_text

_MOST_CLASSES, _MOST_FLOWS = 12, 10
_HECTARES = 100  # in a square kilometre
_MAGNITUDES = {
    "en": ((1e9, "billion "), (1e6, "million ")),
    "zh": ((1e8, "hundred million"), (1e4, "ten thousand")),
}


def section(result: Landcover) -> Section:
    table = result.indicators
    keys = Keys(table, unit=result.unit, period=result.period)
    rows = scores.observations(keys, **table.iloc[:, 2:])
    years = sorted(table.loc[~table["interpolated"], result.period].unique())
    # Totals follow the regions that are mapped in every year, so that they can be compared.
    steady = table["esv"].notna().groupby(table[result.unit]).all()
    steady = steady.index[steady] if steady.any() else steady.index

    def totals(frame: pd.DataFrame, by: Any, column: str) -> pd.Series:
        kept = frame[frame[result.unit].isin(steady)]
        return kept.groupby([kept[result.period].rename("period"), *by])[column].sum()

    esv, (code, label) = totals(table, [], "esv"), result.areas.columns[2:4]
    areas = totals(result.areas, [label], "hectares").unstack(fill_value=0) / _HECTARES
    areas = areas[areas.mean().sort_values(ascending=False).index]
    services = totals(result.services, ["service"], "esv").loc[esv.index[-1]]
    services = services.sort_values(ascending=False).rename(lambda n: _words(str(n)))
    last = rows[rows["period"] == str(years[-1])].sort_values("esv_per_hectare", ascending=False)
    flows = _flows(result, years)
    findings = [
        _total(result, esv, len(steady)),
        *_changes(areas, flows),
        *_extremes(last.dropna(subset="esv"), years[-1]),
    ]

    def mapped(column: str, title: str, reading: str, number: str) -> Map:
        shown = rows.assign(value=rows[column])[["label", "period", "value"]]
        drawn = years[::2] if len(years) == 3 else years  # maps come two abreast
        return Map(column, title, shown, [str(year) for year in drawn], reading, number)

    money = say("{currency} a year", currency=result.currency)
    blocks: list[Figure | Map | Table] = [
        mapped(
            "esv_per_hectare",
            "Ecosystem service value per hectare",
            say("In {money}, over the land that has data.", money=money),
            ",.0f" if table["esv_per_hectare"].max() >= 100 else ".3g",
        ),
        mapped(
            "shdi",
            "Landscape diversity (SHDI)",
            "SHDI is 0 for one kind of cover, and rises with more kinds, more evenly spread.",
            ".2f",
        ),
        _areas_figure(areas.loc[years]),
    ]
    if len(flows):
        bars = _bars(flows.head(_MOST_FLOWS), "km²")
        title = say("The largest changes of class, {start} to {end}", start=years[0], end=years[-1])
        reading = "Of land with data in both years. The workbook has each region's whole matrix."
        blocks.append(Figure("transitions", title, bars, reading))
    if len(services) > 1:
        scale, word = _magnitude(services.abs().max())
        parts = pd.DataFrame({"label": services.index, "value": services.to_numpy() / scale})
        reading = " A negative value is a net use, such as the water that paddy fields take."
        blocks.append(
            Figure(
                "services",
                say("Value by service in {year}", year=esv.index[-1]),
                _bars(parts, _words(spoken(word) + money)),
                say("All regions together.") + reading * bool((services < 0).any()),
            )
        )
    kinds = result.areas[code].map(result.classes.set_index("code")["ecosystem"])
    weights = totals(result.areas.assign(ecosystem=kinds), ["ecosystem"], "esv")
    blocks += [_regions_table(last, money, years[-1]), _sensitivity_table(weights, esv)]
    return Section("Land cover", findings, blocks)


def _bars(frame: pd.DataFrame, title: str) -> alt.Chart:
    """With room for long class names, and for thousands."""
    return charts.bars(frame, title, ",.2f").encode(
        x=alt.X("value:Q", title=title, axis={"tickCount": 8}),
        y=alt.Y("label:N", title=None, sort=None, axis={"labelLimit": 420}),
    )


def _words(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")


def _magnitude(amount: float) -> tuple[float, str]:
    return next(((s, w) for s, w in _MAGNITUDES[language()] if amount >= s), (1, ""))


def _total(result: Landcover, esv: pd.Series, regions: int) -> str:
    scale, word = _magnitude(abs(esv.iloc[-1]))
    comparison = ""
    if len(esv) > 1 and esv.iloc[0] > 0:
        change = esv.iloc[-1] / esv.iloc[0] - 1
        parts = {"change": abs(change), "start": esv.index[0]}
        if abs(change) < 5e-4:
            comparison = say(", about the same as in {start}", **parts)
        elif change > 0:
            comparison = say(", {change:.1%} more than in {start}", **parts)
        else:
            comparison = say(", {change:.1%} less than in {start}", **parts)
    return say(
        "The ecosystems of {regions} provided services worth {amount} {scale}({currency}) in "
        "{year}{comparison}.",
        regions=counted(regions, "region"),
        amount=number_text(esv.iloc[-1] / scale),
        scale=word,
        currency=result.currency,
        year=esv.index[-1],
        comparison=comparison,
    )


def _flows(result: Landcover, years: list[int]) -> pd.DataFrame:
    """The changes of class from the first year to the last, largest first."""
    moves = result.transitions
    span = (moves["from_year"] == years[0]) & (moves[result.period] == years[-1])
    moves = moves[span & (moves["from_label"] != moves["to_label"])]
    flows = moves.groupby(["from_label", "to_label"], as_index=False)["hectares"].sum()
    labels = [f"{spoken(a)} → {spoken(b)}" for a, b in flows[["from_label", "to_label"]].to_numpy()]
    flows = pd.DataFrame({"label": labels, "value": flows["hectares"] / _HECTARES})
    return flows.sort_values("value", ascending=False)


def _changes(areas: pd.DataFrame, flows: pd.DataFrame) -> list[str]:
    if flows.empty:
        shares = areas.iloc[-1] / areas.iloc[-1].sum()
        return [
            say(
                "The largest class is {name}, with {share:.0%} of the land.",
                name=shares.idxmax(),
                share=shares.max(),
            )
        ]
    net = areas.iloc[-1] - areas.iloc[0]
    largest = say(
        "The largest change of class was {flow} ({area:,.1f} km²).",
        flow=flows["label"].iloc[0],
        area=flows["value"].iloc[0],
    )
    if not net.max() > 0 > net.min():
        return [largest]
    ends = say(
        "{grown} grew most ({gain:+,.1f} km²) and {shrunk} shrank most ({loss:+,.1f} km²). ",
        grown=net.idxmax(),
        gain=net.max(),
        shrunk=net.idxmin(),
        loss=net.min(),
    )
    return [ends + largest]


def _extremes(last: pd.DataFrame, year: int) -> list[str]:
    if len(last) < 2:
        return []
    high, low, mixed = last.iloc[0], last.iloc[-1], last.loc[last["shdi"].idxmax()]
    return [
        say(
            "In {year}, a hectare was worth most in {best} ({high}) and least in {worst} ({low}). "
            "The most diverse landscape was that of {diverse} (SHDI {shdi:.2f}).",
            year=year,
            best=high["label"],
            high=number_text(high["esv_per_hectare"]),
            worst=low["label"],
            low=number_text(low["esv_per_hectare"]),
            diverse=mixed["label"],
            shdi=mixed["shdi"],
        )
    ]


def _areas_figure(areas: pd.DataFrame) -> Figure:
    if areas.shape[1] > _MOST_CLASSES:
        rest = areas.iloc[:, _MOST_CLASSES - 1 :].sum(axis=1).rename("All other classes")
        areas = pd.concat([areas.iloc[:, : _MOST_CLASSES - 1], rest], axis=1)
    long = areas.rename(index=str).rename_axis(columns="label").stack().reset_index(name="value")
    if len(areas) == 1:
        title = say("Area by class in {year}", year=areas.index[0])
        return Figure("areas", title, _bars(long, "km²"), "All regions together.")
    years = alt.Axis(format="d", values=list(areas.index[:: 1 + len(areas) // 4]), grid=False)
    lines = (
        charts.base(long, height=90, width=150)
        .mark_line(point={"size": 22}, strokeWidth=2)
        .encode(
            x=alt.X("period:Q", title=None, axis=years, scale={"zero": False, "nice": False}),
            y=alt.Y("value:Q", title=None, axis={"tickCount": 3}),
            tooltip=["label:N", "period:O", alt.Tooltip("value:Q", format=",.1f")],
        )
    )
    panels = alt.Facet("label:N", title=None, sort=list(areas.columns), header={"labelLimit": 190})
    chart = lines.facet(panels, columns=4).resolve_scale(x="independent", y="independent")
    reading = "In km², for all regions together. Each class has its own scale."
    return Figure("areas", "Area by class over time", chart, reading)


def _regions_table(last: pd.DataFrame, money: str, year: int) -> Table:
    scale, word = _magnitude(last["esv"].abs().max())
    shown = {
        "Region": last["label"],
        say("ESV, {scale}", scale=word.strip()) if word else "ESV": last["esv"] / scale,
        "ESV per hectare": last["esv_per_hectare"],
        "SHDI": last["shdi"],
        "Evenness": last["evenness"],
        "No data": last["nodata_share"],
    }
    formats = {"SHDI": ".3f", "Evenness": ".3f", "No data": ".1%"}
    if word:
        formats[list(shown)[1]] = ",.2f"
    return Table(
        say("The regions in {year}", year=year),
        pd.DataFrame(shown),
        say("Values are in {money}.", money=money),
        formats,
    )


def _sensitivity_table(by_ecosystem: pd.Series, esv: pd.Series) -> Table:
    years = list(dict.fromkeys(esv.index[[0, -1]]))
    shares = by_ecosystem.unstack("period", fill_value=0)[years] / esv[years]
    shares = shares.sort_values(years[-1], ascending=False).rename(index=_words, columns=str)
    return Table(
        "Sensitivity to the values per hectare",
        shares.rename_axis(index="Ecosystem", columns=None).reset_index(),
        "The percentage by which total ESV moves when an ecosystem's value moves by 1%. It equals "
        "that ecosystem's share of ESV, so being below 1 is no evidence that the values are right.",
        dict.fromkeys(shares.columns, ".3f"),
    )
