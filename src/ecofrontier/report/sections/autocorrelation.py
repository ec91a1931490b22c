"""The section on `autocorrelation`."""

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import say
from ecofrontier.report import charts, scores
from ecofrontier.report.regressions import both, p_text
from ecofrontier.report.section import Figure, Map, Section, Table
from ecofrontier.spatial.autocorrelation import (
    LEVEL,
    NO_NEIGHBOUR,
    NOT_SIGNIFICANT,
    Autocorrelation,
)
from ecofrontier.spatial.centrography import RADIUS, offsets, outline

_COLOURS = {
    "high-high": "#c9302c",
    "low-low": "#2166ac",
    "high-low": "#f4a582",
    "low-high": "#92c5de",
    NOT_SIGNIFICANT: "#f7f5ef",
    NO_NEIGHBOUR: "#8c8577",
}
_MORAN = {"moran": "Moran's I", "z": "z", "p_value": "p-value", "units": "Units"}
_CENTRES = {
    "lon": ("Longitude", ".3f"),
    "lat": ("Latitude", ".3f"),
    "shift_km": ("Shift (km)", ",.1f"),
    "bearing": ("Bearing (°)", ".0f"),
    "major_km": ("Major (km)", ",.0f"),
    "minor_km": ("Minor (km)", ",.0f"),
    "angle": ("Angle (°)", ".1f"),
}
_COMPASS = (
    "to the north",
    "to the north-east",
    "to the east",
    "to the south-east",
    "to the south",
    "to the south-west",
    "to the west",
    "to the north-west",
)


def section(result: Autocorrelation) -> Section:
    keys, what = result.keys, str(result.settings["value"])
    periods = scores.period_labels(keys)
    labels = dict(zip(keys.periods, periods, strict=True))

    def dated(table: pd.DataFrame) -> pd.DataFrame:
        named = table[keys.period].map(labels) if keys.period else ""
        return table.drop(columns=keys.names, errors="ignore").assign(period=named)

    moran, centres = dated(result.moran).dropna(subset="moran"), dated(result.centres)
    last = moran[2 * moran["units"] >= moran["units"].max()].iloc[-1]
    shown, when = periods[: periods.index(last["period"]) + 1], _in(last["period"])
    local = result.local.drop(columns=[*keys.names])
    rows = scores.observations(keys, **dict(local.items()))
    now = rows[rows["period"] == last["period"]].dropna(subset="lag")
    test = "a false discovery rate of 5%"
    if result.settings["correction"] == "none":
        test = "p < 0.05, which about one region in 20 passes by chance"
    blocks: list[Figure | Map | Table] = [
        Figure(
            "scatter",
            say("Each region's {what} against its neighbours'{when}", what=what, when=when),
            _scatter(now, last["moran"]),
            "Both are in standard deviations from the mean. The line's slope is Moran's I.",
        ),
        Map(
            "map",
            say("Clusters of {what}", what=what),
            rows.assign(value=rows["cluster"])[["label", "period", "value"]],
            shown,
            say(
                "High-low is a high value among low ones. Regions are coloured at {test}.",
                test=test,
            ),
            colours=_COLOURS,
        ),
        Table(
            "Global Moran's I",
            _with_period(moran, _MORAN, keys.period),
            say(
                "p-values are two-sided, from {count:,} permutations.",
                count=result.settings["permutations"],
            ),
            {"Moran's I": ".3f", "z": ".2f", "p-value": ".4f"},
        ),
    ]
    if len(moran) > 1:
        reading = "Above 0, neighbours are alike. Hollow points could be chance."
        blocks.insert(0, Figure("trend", "Moran's I over time", _trend(moran, periods), reading))
    findings = [_overall(moran.iloc[0], last, what), _clusters(now, when)]
    centres = centres[centres["period"].isin(shown)]
    if len(centres):
        blocks += _centre_blocks(centres, rows, what, keys.period)
    if len(centres) > 1:
        east, north = _path(centres)[-1]
        towards = _COMPASS[round(np.degrees(np.arctan2(east, north)) / 45) % 8]
        findings.append(
            say(
                "From {start} to {end} the centre of gravity moved {km:,.1f} km {towards}.",
                start=centres["period"].iloc[0],
                end=centres["period"].iloc[-1],
                km=np.hypot(east, north),
                towards=towards,
            )
        )
    return Section("Spatial autocorrelation", findings, blocks)


def _in(period: str) -> str:
    return say(" in {period}", period=period) if period else ""


def _overall(first: pd.Series, last: pd.Series, what: str) -> str:
    verdict = say("Neighbours are no more alike in {what} than chance would make them", what=what)
    if last["p_value"] <= LEVEL and last["z"] > 0:
        verdict = say("Neighbours are alike in {what}", what=what)
    elif last["p_value"] <= LEVEL:
        verdict = say("Neighbours differ in {what}", what=what)
    then = say(", against {moran:.3f}{when}", moran=first["moran"], when=_in(first["period"]))
    return say(
        "{verdict}: Moran's I is {moran:.3f}{when} ({p}){then}.",
        verdict=verdict,
        moran=last["moran"],
        when=_in(last["period"]),
        p=p_text(last["p_value"]),
        then=then if first.name != last.name else "",
    )


def _clusters(now: pd.DataFrame, when: str) -> str:
    strongest = now.sort_values("moran", ascending=False, kind="stable")
    found: list[str] = []
    for cluster in ("high-high", "low-low"):
        if len(names := strongest.loc[strongest["cluster"] == cluster, "label"]):
            low = "low values" if found else "Low values"
            found.append(
                say(
                    "{values} cluster around {regions} ({names})",
                    values=low if cluster == "low-low" else "High values",
                    regions=counted(len(names), "region"),
                    names=listing(names, 4),
                )
            )
    if not found:
        return say(
            "No local cluster of high or low values stands out from chance{when}.", when=when
        )
    return say("{clusters}{when}.", clusters=both(found), when=when)


def _with_period(table: pd.DataFrame, headings: dict[str, str], period: str | None) -> pd.DataFrame:
    headings = ({"period": "Period"} if period else {}) | headings
    return table[list(headings)].rename(columns=headings)


def _trend(moran: pd.DataFrame, periods: list[str]) -> alt.LayerChart:
    chart = charts.base(moran[["period", "moran", "p_value"]]).encode(
        x=charts.period_axis(periods), y=alt.Y("moran:Q", title="Moran's I")
    )
    colour = charts.COLOURS[0]
    dots = chart.mark_point(size=55, opacity=1, stroke=colour).encode(
        fill=alt.condition(f"datum.p_value <= {LEVEL}", alt.value(colour), alt.value("white")),
        tooltip=["period:O", *(alt.Tooltip(f"{n}:Q", format=".3f") for n in ("moran", "p_value"))],
    )
    return chart.mark_line(strokeWidth=2) + dots + charts.rule_at(0)


def _scatter(now: pd.DataFrame, slope: float) -> alt.LayerChart:
    colours = {name: c for name, c in _COLOURS.items() if name in set(now["cluster"])}
    x, y = alt.X("standardised:Q", title="The region"), alt.Y("lag:Q", title="Its neighbours")
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    dots = (
        charts.base(now[["label", "standardised", "lag", "cluster"]], height=360)
        .mark_circle(size=45, opacity=0.9, stroke=charts.INK, strokeWidth=0.6)
        .encode(
            x=x,
            y=y,
            color=alt.Color("cluster:N", title=None, scale=scale, legend=alt.Legend(columns=6)),
            tooltip=["label:N", "cluster:N"],
        )
    )
    ends = now["standardised"].agg(["min", "max"])
    line = charts.base(pd.DataFrame({"standardised": ends, "lag": slope * ends}), height=360)
    fitted = line.mark_line(color=charts.INK, strokeWidth=1.5).encode(x=x, y=y)
    return dots + fitted + charts.rule_at(0) + charts.rule_at(0, "x")


def _path(centres: pd.DataFrame) -> np.ndarray:
    places = centres[["lon", "lat"]].to_numpy()
    return offsets(places[0], places)


def _centre_blocks(
    centres: pd.DataFrame, rows: pd.DataFrame, what: str, period: str | None
) -> list[Figure | Map | Table]:
    ends = centres.iloc[[0, -1]].drop_duplicates("period").set_index("period")
    blocks: list[Figure | Map | Table] = []
    if ends["major_km"].max() < RADIUS / 2:  # one that spans the globe shows no direction
        shapes = ends[["lon", "lat", "major_km", "minor_km", "angle"]]
        blocks.append(
            Map(
                "ellipse",
                say(
                    "The centre of gravity of {what}, and its standard deviational ellipse",
                    what=what,
                ),
                rows[["label", "period", "value"]],
                list(ends.index),
                "The ellipse shows how far, and along which line, the values spread.",
                number=",.0f" if rows["value"].median() >= 100 else ".3g",
                rings={name: (row[:2].tolist(), outline(*row)) for name, row in shapes.iterrows()},
            )
        )
    if len(centres) > 1:
        reading = "Distances are from the first period's centre, on one scale in both directions."
        blocks.append(Figure("path", "The path of the centre of gravity", _route(centres), reading))
    table = _with_period(centres, {name: text for name, (text, _) in _CENTRES.items()}, period)
    reading = (
        "Angles and bearings run clockwise from north. The semi-axes are √2 standard deviations."
    )
    return [*blocks, Table("Centres and ellipses", table, reading, dict(_CENTRES.values()))]


def _route(centres: pd.DataFrame) -> alt.LayerChart:
    path, size = _path(centres), np.array([charts.WIDTH, 360])
    middle = (path.min(axis=0) + path.max(axis=0)) / 2
    reach = 0.6 * size * max((np.ptp(path, axis=0) / size).max(), 1e-4)
    scales = [
        alt.Scale(domain=[m - r, m + r], nice=False) for m, r in zip(middle, reach, strict=True)
    ]
    # A period is named where there is room, and the last one first.
    pixels, named = path * size / (2 * reach), [len(path) - 1]
    for step in range(len(path)):
        if (np.abs(pixels[named] - pixels[step]) > [44, 16]).any(axis=1).all():
            named.append(step)
    frame = pd.DataFrame(path, columns=["east", "north"]).assign(
        period=centres["period"].to_numpy(), step=range(len(path))
    )
    frame["text"] = frame["period"].where(frame.index.isin(named), "")
    chart = charts.base(frame, height=360).encode(
        x=alt.X("east:Q", title="km east", scale=scales[0]),
        y=alt.Y("north:Q", title="km north", scale=scales[1]),
    )
    line = chart.mark_line(point=True, strokeWidth=1.5).encode(order="step:Q", tooltip="period:N")
    text = chart.mark_text(align="left", dx=7, dy=-5, color=charts.INK).encode(text="text:N")
    return line + text
