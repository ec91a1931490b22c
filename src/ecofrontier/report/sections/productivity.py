"""The section on `productivity`."""

import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.dea.productivity import Productivity
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table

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
    means = np.exp(np.log(result.changes[list(_PARTS)]).mean())
    sources = pd.DataFrame({"label": list(_PARTS.values()), "value": means.to_numpy() - 1})
    units = result.by_unit.sort_values("tfp", ascending=False, kind="stable")
    return Section(
        title="Productivity change",
        findings=_findings(result, means),
        blocks=[
            _cumulative_figure(result),
            Figure(
                "sources",
                "The sources of productivity change",
                charts.bars(sources, "Mean change per period", "+.2%"),
                "Productivity is efficiency change (catching up with the frontier) times technical "
                "change (the frontier's own movement). Efficiency change is in turn pure "
                "efficiency change times scale change.",
            ),
            _means_table("Change in each period", result.by_period, str(keys.period), "Period"),
            _means_table("Mean change of each unit", units, keys.unit, "Unit"),
        ],
    )


def _findings(result: Productivity, means: pd.Series) -> list[str]:
    if np.isnan(means["tfp"]):
        return ["No change in productivity could be measured."]
    keys = result.panel.keys
    periods = scores.period_labels(keys)
    growth = means - 1
    green = "Green productivity" if result.panel.bads else "Productivity"
    sentence = (
        f"{green} {'rose' if growth['tfp'] >= 0 else 'fell'} by {abs(growth['tfp']):.1%} per "
        f"period on average from {periods[0]} to {periods[-1]}."
    )
    if growth[["technical_change", "efficiency_change"]].notna().all():
        sentence += (
            f" The frontier's movement contributed {growth['technical_change']:+z.1%} and catching "
            f"up with it {growth['efficiency_change']:+z.1%}."
        )
    units = result.by_unit.set_index(keys.unit)["tfp"].dropna() - 1
    spread = (
        f"Productivity rose in {int((units > 1e-9).sum()):,} of {counted(len(units), 'unit')}. "
        f"Mean change per period runs from {units.min():+z.1%} ({units.idxmin()}) to "
        f"{units.max():+z.1%} ({units.idxmax()})."
    )
    return [sentence, spread]


def _cumulative_figure(result: Productivity) -> Figure:
    keys = result.panel.keys
    periods = scores.period_labels(keys)
    means = result.by_period.set_index(keys.period)[list(_PARTS)[:3]]
    means = means.reindex(pd.Index(keys.periods)).set_axis(periods)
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


def _means_table(title: str, means: pd.DataFrame, key: str, heading: str) -> Table:
    frame = means[list(_PARTS)].rename(columns=_PARTS)
    frame.insert(0, heading, means[key].astype(str))
    if means["missing"].any():
        frame["Changes without a value"] = means["missing"]
    return Table(title, frame, "Geometric means. 1.02 is growth of 2% per period.", _FORMATS)
