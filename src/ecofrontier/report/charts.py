"""The charts that sections share, in one style.

Charts take frames with fixed column names. Users' own names appear only as values and as titles,
where Vega treats them as text.
"""

import json
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from ecofrontier.data.wording import say, spoken

WIDTH, HEIGHT = 640, 280
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7a00", "#777777"]
INK, FAINT = "#1d2733", "#8a94a0"
MOST_RANKED = 40
# The converter brings Liberation Sans, and sets Latin text twice as fast in it as in a CJK font.
_FONT = (
    "Segoe UI, Helvetica Neue, Arial, Liberation Sans, Microsoft YaHei, Noto Sans CJK SC, "
    "sans-serif"
)


def base(frame: pd.DataFrame, height: int = HEIGHT, width: int = WIDTH) -> alt.Chart:
    """A chart of `frame`, which may be longer than Altair's own limit. State each field's type."""
    values = json.loads(frame.to_json(orient="records", double_precision=8))
    return alt.Chart({"values": values}, width=width, height=height)


def styled(chart: Any) -> Any:
    text = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": INK}
    return chart.configure(
        font=_FONT,
        aria=False,
        view={"stroke": None},
        axis={"gridColor": "#e8ebee", "domainColor": FAINT, "tickColor": FAINT, "labelLimit": 220}
        | {"titleFontWeight": "normal", "labelSeparation": 6}
        | text,
        legend={"orient": "top", "labelLimit": 220, "columns": 5} | text,
        header={"labelFontSize": 12, "labelColor": INK},
        range={"category": COLOURS},
        mark={"color": COLOURS[0]},
    )


def worded(part: Any, key: str = "") -> Any:
    """A chart's specification with its titles and its categories `spoken`."""
    if isinstance(part, list):
        return [worded(item, key) for item in part]
    if not isinstance(part, dict):
        return (
            spoken(part) if key in ("title", "text", "domain", "sort", "values", "rows") else part
        )
    if key == "tooltip" and "field" in part:
        name = "unit" if part["field"] in ("label", "name") else part["field"]
        part = {"title": name.replace("_", " ").capitalize()} | part
    if key in ("datasets", "rows", "values"):
        return {name: v if name == "geometry" else worded(v, "rows") for name, v in part.items()}
    return {name: worded(value, name) for name, value in part.items()}


def period_axis(periods: Sequence[str]) -> alt.X:
    """The field "period", as text in the given order."""
    shown = list(periods[:: 1 + max(0, sum(len(p) + 2 for p in periods) - 1) // 90])
    axis = alt.Axis(labelAngle=0, values=shown)
    return alt.X("period:O", scale=alt.Scale(domain=list(periods)), title=None, axis=axis)


def rule_at(value: float, channel: str = "y") -> alt.Chart:
    line = alt.Chart({"values": [{"value": value}]}).mark_rule(color=FAINT, strokeDash=[4, 3])
    return line.encode(**{channel: "value:Q"})


def trends(frame: pd.DataFrame, periods: Sequence[str], title: str, lead: str) -> alt.Chart:
    """A line of `value` over `period` for each `series`. The series `lead` is drawn in black."""
    others = [name for name in frame["series"].unique() if name != lead]
    colours = alt.Scale(domain=[lead, *others], range=[INK, *COLOURS[: len(others)]])
    line = base(frame).mark_line(point={"size": 22}, strokeWidth=2)
    return line.encode(
        x=period_axis(periods),
        y=alt.Y("value:Q", title=title, scale=alt.Scale(zero=False)),
        color=alt.Color(
            "series:N", title=None, scale=colours, legend=alt.Legend() if others else None
        ),
        tooltip=["series:N", "period:O", alt.Tooltip("value:Q", format=".3f")],
    )


def bars(frame: pd.DataFrame, title: str, number: str = ".3f") -> alt.Chart:
    """A horizontal bar of `value` for each `label`, stacked by `series` if there is one."""
    chart = base(frame, height=28 * frame["label"].nunique()).mark_bar()
    series = ["series:N"] if "series" in frame else []
    chart = chart.encode(
        x=alt.X("value:Q", title=title, axis=alt.Axis(format="%" if "%" in number else ",~r")),
        y=alt.Y("label:N", title=None, sort=None),
        tooltip=["label:N", *series, alt.Tooltip("value:Q", format=number)],
    )
    return chart.encode(color=alt.Color("series:N", title=None, sort=None)) if series else chart


def ranking(frame: pd.DataFrame, title: str, ascending: bool = False) -> alt.LayerChart:
    """A dot at `value` for each `label`, highest first, with `lower` to `upper` if they are given.

    Of a long ranking it shows both ends: see `ranking_extent`.
    """
    frame = frame.dropna(subset="value").sort_values("value", ascending=ascending, kind="stable")
    if len(frame) > MOST_RANKED:
        gap = pd.DataFrame({"label": [say("… {count:,} more …", count=len(frame) - MOST_RANKED)]})
        frame = pd.concat([frame.head(MOST_RANKED // 2), gap, frame.tail(MOST_RANKED // 2)])
    labels = alt.Scale(domain=frame["label"].tolist())
    chart = base(frame, height=17 * len(frame)).encode(
        y=alt.Y(
            "label:N",
            title=None,
            scale=labels,
            axis=alt.Axis(grid=True, ticks=False, labelPadding=6),
        )
    )
    numbers = [name for name in ("value", "lower", "upper") if name in frame]
    dots = chart.mark_circle(size=70, opacity=1).encode(
        x=alt.X("value:Q", title=title, scale=alt.Scale(zero=False)),
        tooltip=["label:N", *(alt.Tooltip(f"{name}:Q", format=".3f") for name in numbers)],
    )
    if "lower" not in frame:
        return alt.LayerChart(layer=[dots])
    spans = chart.mark_rule(color=COLOURS[4], strokeWidth=3).encode(x="lower:Q", x2="upper:Q")
    return alt.LayerChart(layer=[spans, dots])


def ranking_extent(count: int) -> str:
    """The sentence to add to the caption of a `ranking` of so many rows."""
    ends = say(" The chart shows the {count} highest and lowest.", count=MOST_RANKED // 2)
    return ends if count > MOST_RANKED else ""
