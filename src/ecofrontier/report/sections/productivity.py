"""The section on `productivity`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import ours, say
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
_GROUP_PARTS = {"meta_tfp": "Against all groups", "technology_gap_change": "Technology gap change"}


@dataclass(frozen=True)
class _Scale:
    """How changes are shown: as ratios, or as the differences of a Luenberger indicator."""

    additive: bool

    def rate(self, logs: Any) -> Any:
        return logs if self.additive else np.expm1(logs)

    def level(self, ratios: Any) -> Any:
        return np.log(ratios) if self.additive else ratios

    @property
    def number(self) -> str:
        return "+z.3f" if self.additive else "+z.1%"


def section(result: Productivity) -> Section:
    keys = result.panel.keys
    changes, scale = _changes(result), _Scale(result.luenberger is not None)
    times = "plus" if scale.additive else "times"
    rates, per = _rates(changes, scale), ours("year" if keys.yearly else "period")
    sources = rates[_parts(result)].rename(_PARTS).rename_axis("label")
    reading = say(
        "Productivity is efficiency change (catching up with the frontier) {times} technical "
        "change (the frontier's own movement).",
        times=times,
    )
    if "scale_change" in _parts(result):
        reading += say(
            " Efficiency change is in turn pure efficiency change {times} scale change.",
            times=times,
        )
    else:
        reading += say(" Under variable returns, the effect of scale is not measured.")
    unmeasured = [part for part in _PARTS if part not in _parts(result)]
    units = result.by_unit.drop(columns=unmeasured).sort_values(
        "tfp", ascending=False, kind="stable"
    )
    periods = result.by_period.drop(columns=unmeasured).assign(
        label=_labels(result, result.by_period)
    )
    groups = [] if result.by_group is None else [result.by_group.drop(columns=unmeasured)]
    return Section(
        title="Productivity change",
        findings=_findings(result, changes, per, scale),
        blocks=[
            _cumulative_figure(result, periods, scale),
            Figure(
                "sources",
                "The sources of productivity change",
                charts.bars(
                    sources.reset_index(name="value"),
                    say("Mean change per {per}", per=per),
                    "+.3f" if scale.additive else "+.2%",
                ),
                reading,
            ),
            _map(_rates_by(changes.dropna(subset="tfp"), "label", scale), per, scale.number),
            _means_table("Change in each period", periods, "label", "Period", scale),
            *(
                _means_table(
                    say("Mean change by {group}", group=keys.group), g, keys.group, "Group", scale
                )
                for g in groups
            ),
            _means_table("Mean change of each unit", units, keys.unit, "Unit", scale),
        ],
    )


def _parts(result: Productivity) -> list[str]:
    """Under variable returns, scale change is 1 by construction, which is no finding."""
    return list(_PARTS)[: 3 if result.settings["rts"] == "vrs" else None]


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
    if result.luenberger is not None:
        return rows.join(result.luenberger[list(_PARTS)])
    return rows.join(np.log(result.changes[list(_PARTS)]))


def _rates(changes: pd.DataFrame, scale: _Scale) -> pd.Series:
    """Mean growth per unit of time."""
    logs = changes[list(_PARTS)]
    return scale.rate(logs.sum(min_count=1) / logs.notna().mul(changes["length"], axis=0).sum())


def _rates_by(known: pd.DataFrame, key: str, scale: _Scale) -> pd.Series:
    totals = known.groupby(key)[["tfp", "length"]].sum()
    return scale.rate(totals["tfp"] / totals["length"])


def _findings(result: Productivity, changes: pd.DataFrame, per: str, scale: _Scale) -> list[str]:
    keys, known = result.panel.keys, changes.dropna(subset="tfp")
    if 2 * len(known) < len(changes):
        return [
            say(
                "Only {count:,} of {changes} have a value with this model and frontier, "
                "which is too few to state a trend.",
                count=len(known),
                changes=counted(len(changes), "change"),
            )
        ]
    periods, rates = scores.period_labels(keys), _rates(known, scale)
    size = format(abs(rates["tfp"]), scale.number[1:])
    moved = say(
        "{word} by {size} a {per}", word="rose" if rates["tfp"] > 0 else "fell", size=size, per=per
    )
    trend = say(
        "{subject} {moved} on average from {first} to {last}",
        subject="Green productivity" if result.panel.bads else "Productivity",
        moved=moved if abs(rates["tfp"]) >= 0.0005 else "was unchanged",
        first=periods[known["code"].min() - 1],
        last=periods[known["code"].max()],
    )
    trend += ", by the Luenberger indicator" * scale.additive
    trend += ", against each group's own frontier" * ("meta_tfp" in result.changes)
    if len(known) < len(changes):
        trend += say(
            ", in the {count:,} of {all:,} changes that have a value",
            count=len(known),
            all=len(changes),
        )
    trend += "."
    if known["technical_change"].notna().all():
        trend += say(
            " The frontier's movement contributed {frontier} and catching up with it {catching}.",
            frontier=format(rates["technical_change"], scale.number),
            catching=format(rates["efficiency_change"], scale.number),
        )
    covered = known.groupby("label")["tfp"].transform("size")
    units = _rates_by(known[2 * covered >= covered.max()], "label", scale)
    which = " that have enough changes" if len(units) < len(keys.units) else ""
    findings: list[str] = [
        trend,
        say(
            "Productivity rose in {count:,} of the {units}{which}. Mean change a {per} {scale}.",
            count=int((units > 1e-09).sum()),
            units=counted(len(units), "unit"),
            which=which,
            per=per,
            scale=_range(units, scale),
        ),
    ]
    if "group" in known and known["group"].nunique() > 1:
        groups = _rates_by(known, "group", scale)
        findings.append(
            say("By {group}, it {scale}.", group=keys.group, scale=_range(groups, scale))
        )
    return findings


def _range(rates: pd.Series, scale: _Scale) -> str:
    return say(
        "runs from {low} ({lowest}) to {high} ({highest})",
        low=format(rates.min(), scale.number),
        lowest=rates.idxmin(),
        high=format(rates.max(), scale.number),
        highest=rates.idxmax(),
    )


def _cumulative_figure(result: Productivity, by_period: pd.DataFrame, scale: _Scale) -> Figure:
    periods = scores.period_labels(result.panel.keys)
    means = by_period.set_index("label")[list(_PARTS)[:3]].reindex(periods)
    means.iloc[0] = 1.0
    start = int(scale.level(1))
    levels = np.log(means).cumsum(skipna=False) if scale.additive else means.cumprod(skipna=False)
    long = (
        levels.rename(columns=_PARTS)
        .rename_axis("period")
        .reset_index()
        .melt("period", var_name="series")
    )
    chart = charts.trends(
        long,
        periods,
        say("Level ({periods} = {start})", periods=periods[0], start=start),
        _PARTS["tfp"],
    )
    return Figure(
        "cumulative",
        "Productivity and its parts over time",
        charts.rule_at(start) + chart,
        "Each period's mean change, summed from the first period. Above 0 is growth."
        if scale.additive
        else "Each period's geometric mean change, chained from the first period. Above 1 is "
        "growth.",
    )


def _map(rates: pd.Series, per: str, number: str) -> Map:
    """Where every unit grows, classes on both sides of 0 would give most of them one colour."""
    growing = bool((rates > 0).all())
    return Map(
        "map",
        say("Mean change in productivity per {per}, by region", per=per),
        rates.reset_index(name="value").assign(period=""),
        [""],
        "Every unit grew. Darker is faster." if growing else "Blue is growth and brown is decline.",
        number=number,
        centre=None if growing else 0.0,
    )


def _means_table(
    title: str, means: pd.DataFrame, key: str | None, heading: str, scale: _Scale
) -> Table:
    parts = _PARTS | _GROUP_PARTS
    frame = scale.level(means.filter(list(parts))).rename(columns=parts)
    frame.insert(0, heading, means[key].map(label_text))
    if means["missing"].any():
        frame["Changes without a value"] = means["missing"]
    reading = "Geometric means. 1.02 is growth of 2% from one period to the next."
    if scale.additive:
        reading = "Means of the Luenberger indicator. 0 is no change, and the parts add up."
    return Table(title, frame, reading, dict.fromkeys(parts.values(), "z.3f"))
