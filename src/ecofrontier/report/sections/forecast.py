"""The section on `forecast`."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import say
from ecofrontier.forecasting.forecast import NO_GRAPH, Forecast
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Map, Section, Table, label_text, number_text

_NAMES = {
    "naive": "Last value",
    "drift": "Drift",
    "damped": "Damped trend",
    "brown": "Brown's triple smoothing",
    "autoregression": "Pooled autoregression",
    "autoregression_no_graph": "Autoregression, no neighbours",
    "sclstm": "SC-LSTM",
    "sclstm_no_graph": "SC-LSTM, no graph",
    "auto": "Combination (auto)",
}
_SIMPLE = ["naive", "drift", "damped", "brown"]
_FANS, _PAST, _DRAWN = 6, 20, 6  # units, past periods and variables that are drawn
_GAIN = 0.02  # the least fall in error that counts as one


def section(result: Forecast) -> Section:
    rows, coming = _rows(result)
    variables = list(result.explainer.variables)
    final = rows[rows["period"] == coming[-1]]
    outlooks = [_outlook(result, final[final["variable"] == name]) for name in variables[:_DRAWN]]
    blocks: list[Figure | Map | Table] = []
    for v, name in enumerate(variables[:_DRAWN]):
        own, suffix = rows[rows["variable"] == name], f"_{v + 1}" * (v > 0)
        blocks += [_fans(result, own, v, coming, "fan" + suffix), _map(own, coming, "map" + suffix)]
    headers = {"label": "Unit", "variable": "Variable", "last": "Last value"} | {
        "forecast": "Forecast",
        "lower": "Lower",
        "upper": "Upper",
    }
    reading = "Lower and upper bound the 90% interval. The workbook has every period."
    title = say("Forecasts for {period}", period=coming[-1])
    table = Table(title, final[[*headers]].rename(columns=headers), reading)
    findings = [outlooks[0], *_accuracy(result), *outlooks[1:], *_graph(result)]
    return Section("Forecast", findings, [*blocks, *_errors(result), table])


def _rows(result: Forecast) -> tuple[pd.DataFrame, list[str]]:
    """The forecasts beside each series' last value, and the future periods as text."""
    keys, table = result.keys, result.forecasts
    periods = pd.Index(table[keys.period].unique())
    as_years = periods.dtype.kind == "M" and pd.Index(keys.periods).year.is_unique
    coming = [label_text(period) for period in (periods.year if as_years else periods)]
    count, units, variables = result.observed.shape
    last = pd.DataFrame(result.observed.reshape(count, -1)).ffill().to_numpy()[-1]
    u, h, v = np.indices((units, len(coming), variables)).reshape(3, -1)
    rows = table[["variable", "forecast", "lower", "upper"]].assign(
        label=np.array([label_text(unit) for unit in keys.units], object)[u],
        period=np.array(coming, object)[h],
        last=last.reshape(units, variables)[u, v],
        position=u,
    )
    return rows.dropna(subset="forecast"), coming


def _change(rows: pd.DataFrame) -> tuple[pd.Series, bool]:
    """From the last value to the forecast, and whether that is relative."""
    relative = bool((rows["last"] > 0).all())
    return (rows["forecast"] - rows["last"]) / (rows["last"] if relative else 1), relative


def _outlook(result: Forecast, rows: pd.DataFrame) -> str:
    change, relative = _change(rows)
    middle = f"{change.median():+z.1%}" if relative else number_text(change.median())
    rises, falls = (rows["lower"] > rows["last"]).sum(), (rows["upper"] < rows["last"]).sum()
    return say(
        "From {start} to {end}, the median forecast change in {variable} is {change}. The whole "
        "90% interval lies above the last value in {rises:,} of {units}, and below it in "
        "{falls:,}.",
        start=scores.period_labels(result.keys)[-1],
        end=rows["period"].iloc[0],
        variable=rows["variable"].iloc[0],
        change=middle,
        rises=rises,
        units=counted(len(rows), "unit"),
        falls=falls,
    )


def _accuracy(result: Forecast) -> list[str]:
    errors = result.backtest.set_index("method")["mase"].dropna()
    if errors.empty:
        return ["No forecast could be checked against a series that had moved."]
    others = errors[[name for name in _SIMPLE if name != result.method]]
    findings: list[str] = [
        say(
            "From {origins}, the method used, {method}, had a scaled error of {error:.3f}. "
            "{rival}, {name}, had {least:.3f}.",
            origins=counted(int(str(result.settings["origins"])), "past origin"),
            method=_NAMES[result.method],
            error=errors[result.method],
            rival="The best other simple method" if len(others) < 4 else "The best simple method",
            name=_NAMES[others.idxmin()],
            least=others.min(),
        )
    ]
    checked = result.calibration["checked"].sum()
    if checked:
        held = (result.calibration["coverage"] * result.calibration["checked"]).sum() / checked
        findings.append(
            say(
                "Past 90% intervals, set from earlier errors only, held {held:.0%} of {outcomes}.",
                held=held,
                outcomes=counted(int(checked), "outcome"),
            )
        )
    return findings


def _graph(result: Forecast) -> list[str]:
    errors, findings = result.backtest.set_index("method")["mase"].dropna(), list[str]()
    for name, subject in [("autoregression", "the autoregression"), ("sclstm", "SC-LSTM")]:
        if name + NO_GRAPH in errors:
            tied, alone = errors[name], errors[name + NO_GRAPH]
            helps = tied < (1 - _GAIN) * alone
            findings.append(
                say(
                    "The graph {verdict} in {subject}: the error was {tied:.3f} with it and "
                    "{alone:.3f} without.",
                    verdict="earned its place" if helps else "did not earn its place",
                    subject=subject,
                    tied=tied,
                    alone=alone,
                )
            )
    return findings


def _fans(result: Forecast, rows: pd.DataFrame, v: int, coming: list[str], name: str) -> Figure:
    periods = scores.period_labels(result.keys)[-_PAST:]
    ranked = rows.drop_duplicates("position").sort_values("last", ascending=False, kind="stable")
    shown = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, _FANS).round().astype(int))]
    axis = periods + coming
    ticks = alt.Axis(labelAngle=0, values=axis[:: -(1 + len(axis) * (len(axis[-1]) + 4) // 36)])
    x = alt.X("period:O", scale=alt.Scale(domain=axis), title=None, axis=ticks)

    def y(field: str) -> Any:
        numbers = alt.Axis(tickCount=5, format="~s" if ranked["last"].median() > 1e5 else ",~f")
        return alt.Y(f"{field}:Q", title=None, scale=alt.Scale(zero=False), axis=numbers)

    panels = []
    for label, position in zip(shown["label"], shown["position"], strict=True):
        past = pd.DataFrame({"period": periods, "value": result.observed[-_PAST:, position, v]})
        past = past.dropna()
        start = past.tail(1).assign(lower=past["value"], upper=past["value"])
        ahead = rows[rows["position"] == position].rename(columns={"forecast": "value"})
        fan = charts.base(pd.concat([start, ahead[start.columns]]), 130, 205).encode(x=x)
        tips = [alt.Tooltip(f"{field}:Q", format=",.4r") for field in ("value", "lower", "upper")]
        layers = [
            fan.mark_area(opacity=0.22).encode(y=y("lower"), y2="upper:Q"),
            fan.mark_line(point={"size": 14}).encode(y=y("value"), tooltip=["period:O", *tips]),
            charts.base(past, 130, 205).mark_line(color=charts.INK).encode(x=x, y=y("value")),
        ]
        panels.append(alt.layer(*layers).properties(title=alt.Title(label, fontSize=12)))
    reading = "Black is observed, blue is the forecast, and the band is its 90% interval."
    if len(shown) < len(ranked):
        reading += say(
            " These {count} units are evenly spaced in rank, from highest to lowest.",
            count=len(shown),
        )
    title = say("Forecasts of {variable}", variable=rows["variable"].iloc[0])
    return Figure(name, title, alt.concat(*panels, columns=3), reading)


def _map(rows: pd.DataFrame, coming: list[str], name: str) -> Map:
    change, relative = _change(rows)
    mixed = change.quantile(0.1) < 0 < change.quantile(0.9)
    return Map(
        name,
        say(
            "Forecast change in {variable} by {period}",
            variable=rows["variable"].iloc[0],
            period=coming[-1],
        ),
        rows.assign(value=change).query("period == @coming[-1]")[["label", "period", "value"]],
        coming[-1:],
        "The change is from each unit's last value.",
        number="z.1%" if relative else "z,.3f" if change.abs().median() < 100 else "z,.0f",
        centre=0.0 if mixed else None,
    )


def _errors(result: Forecast) -> list[Figure | Table]:
    table = result.backtest.dropna(subset="mase").sort_values("mase", kind="stable")
    if table.empty:
        return []
    table = table.assign(method=table["method"].map(_NAMES))
    bars = charts.bars(table.rename(columns={"method": "label", "mase": "value"}), "Scaled error")
    reading = (
        "Lower is better. The scaled error (MASE) is the mean absolute error over the series' mean "
        "change up to the origin. It passes 1 for distant periods and for series that speed up."
    )
    headers = {
        "method": "Method",
        "mase": "Error, all steps",
        "mase_one_step": "Error, one step",
        "weight": "Weight in auto",
    }
    formats = {"Error, all steps": ".3f", "Error, one step": ".3f", "Weight in auto": ".0%"}
    weights = "Weights are those of the first period, averaged over the variables."
    return [
        Figure("errors", "Each method's error in the backtest", bars, reading),
        Table("Errors and weights", table.rename(columns=headers), weights, formats),
    ]
