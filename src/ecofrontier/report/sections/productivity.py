"""The section on `productivity`."""

import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.dea.productivity import Productivity
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Map, Section, Table, label_text

_PARTS = {
    "tfp": "Productivity",
    "efficiency_change": "Efficiency change",
    "technical_change": "Technical change",
    "pure_efficiency_change": "Pure efficiency change",
    "scale_change": "Scale change",
}
_FORMATS = dict.fromkeys(_PARTS.values(), ".3f")


def section(result: Productivity) -> Section:
    keys = result.panel.keys
    changes = _changes(result)
    rates, per = _rates(changes), "year" if keys.yearly else "period"
    sources = pd.DataFrame({"label": list(_PARTS.values()), "value": rates.to_numpy()})
    units = result.by_unit.sort_values("tfp", ascending=False, kind="stable")
    periods = result.by_period.assign(label=_labels(result, result.by_period))
    groups = [] if result.by_group is None else [result.by_group]
    return Section(
        title="Productivity change",
        findings=_findings(result, changes, per),
        blocks=[
            _cumulative_figure(result, periods),
            Figure(
                "sources",
                "The sources of productivity change",
                charts.bars(sources, f"Mean change per {per}", "+.2%"),
                "Productivity is efficiency change (catching up with the frontier) times technical "
                "change (the frontier's own movement). Efficiency change is in turn pure "
                "efficiency change times scale change.",
            ),
            Map(
                "map",
                f"Mean change in productivity per {per}, by region",
                _rates_by(changes.dropna(subset="tfp"), "label")
                .reset_index(name="value")
                .assign(period=""),
                [""],
                "Blue is growth and brown is decline.",
                number="+z.1%",
                centre=0.0,
            ),
            _means_table("Change in each period", periods, "label", "Period"),
            *(_means_table(f"Mean change by {keys.group}", g, keys.group, "Group") for g in groups),
            _means_table("Mean change of each unit", units, keys.unit, "Unit"),
        ],
    )


def _labels(result: Productivity, table: pd.DataFrame) -> np.ndarray:
    keys = result.panel.keys
    return np.array(scores.period_labels(keys))[
        pd.Index(keys.periods).get_indexer(table[keys.period])
    ]


def _changes(result: Productivity) -> pd.DataFrame:
    """The logarithms of the changes, with each one's unit, periods and length in time."""
    keys = result.panel.keys
    earlier, later = keys.links()
    rows = scores.observations(keys).iloc[later].reset_index(drop=True)
    times = keys.times if keys.yearly else np.arange(len(keys.periods))
    rows["code"] = keys.period_codes[later]
    rows["length"] = times[keys.period_codes[later]] - times[keys.period_codes[earlier]]
    return rows.join(np.log(result.changes[list(_PARTS)]))


def _rates(changes: pd.DataFrame) -> pd.Series:
    """Mean growth per unit of time."""
    logs = changes[list(_PARTS)]
    return np.expm1(logs.sum(min_count=1) / logs.notna().mul(changes["length"], axis=0).sum())


def _rates_by(known: pd.DataFrame, key: str) -> pd.Series:
    totals = known.groupby(key)[["tfp", "length"]].sum()
    return np.expm1(totals["tfp"] / totals["length"])


def _findings(result: Productivity, changes: pd.DataFrame, per: str) -> list[str]:
    keys, known = result.panel.keys, changes.dropna(subset="tfp")
    if 2 * len(known) < len(changes):
        return [
            f"Only {len(known):,} of {counted(len(changes), 'change')} have a value with this "
            "model and frontier, which is too few to state a trend."
        ]
    periods, rates = scores.period_labels(keys), _rates(known)
    moved = f"{'rose' if rates['tfp'] > 0 else 'fell'} by {abs(rates['tfp']):.1%} a {per}"
    trend = (
        f"{'Green productivity' if result.panel.bads else 'Productivity'} "
        f"{moved if abs(rates['tfp']) >= 0.0005 else 'was unchanged'} on average from "
        f"{periods[known['code'].min() - 1]} to {periods[known['code'].max()]}"
    )
    if len(known) < len(changes):
        trend += f", in the {len(known):,} of {len(changes):,} changes that have a value"
    trend += "."
    if known["technical_change"].notna().all():
        trend += (
            f" The frontier's movement contributed {rates['technical_change']:+z.1%} and catching "
            f"up with it {rates['efficiency_change']:+z.1%}."
        )
    covered = known.groupby("label")["tfp"].transform("size")
    units = _rates_by(known[2 * covered >= covered.max()], "label")
    which = " that have enough changes" if len(units) < len(keys.units) else ""
    findings = [
        trend,
        f"Productivity rose in {int((units > 1e-9).sum()):,} of the {counted(len(units), 'unit')}"
        f"{which}. Mean change a {per} {_range(units)}.",
    ]
    if "group" in known and known["group"].nunique() > 1:
        findings.append(f"By {keys.group}, it {_range(_rates_by(known, 'group'))}.")
    return findings


def _range(rates: pd.Series) -> str:
    return (
        f"runs from {rates.min():+z.1%} ({rates.idxmin()}) to {rates.max():+z.1%} "
        f"({rates.idxmax()})"
    )


def _cumulative_figure(result: Productivity, by_period: pd.DataFrame) -> Figure:
    periods = scores.period_labels(result.panel.keys)
    means = by_period.set_index("label")[list(_PARTS)[:3]].reindex(periods)
    means.iloc[0] = 1.0
    levels = means.cumprod(skipna=False).rename(columns=_PARTS).rename_axis("period")
    long = levels.reset_index().melt("period", var_name="series")
    chart = charts.trends(long, periods, f"Level ({periods[0]} = 1)", _PARTS["tfp"])
    return Figure(
        "cumulative",
        "Productivity and its parts over time",
        charts.rule_at(1) + chart,
        "Each period's geometric mean change, chained from the first period. Above 1 is growth.",
    )


def _means_table(title: str, means: pd.DataFrame, key: str | None, heading: str) -> Table:
    frame = means[list(_PARTS)].rename(columns=_PARTS)
    frame.insert(0, heading, means[key].map(label_text))
    if means["missing"].any():
        frame["Changes without a value"] = means["missing"]
    reading = "Geometric means. 1.02 is growth of 2% from one period to the next."
    return Table(title, frame, reading, _FORMATS)
