"""What sections say of any score that each unit has in each period."""

from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say
from ecofrontier.report import charts
from ecofrontier.report.section import Figure, Map, label_text

EVERYONE = "All units"


def period_labels(keys: Keys) -> list[str]:
    """The periods as text, in order of time. Dates a year or more apart are shown as years."""
    periods = pd.Index(keys.periods)
    if periods.dtype.kind == "M" and len(periods) > 1 and periods.year.is_unique:
        periods = periods.year
    return [label_text(period) for period in periods] if keys.period is not None else [""]


def observations(keys: Keys, **columns: Any) -> pd.DataFrame:
    """`columns` beside each row's `label` (its unit), `period` and `group`, all as text."""
    frame = {
        "label": np.array([label_text(unit) for unit in keys.units], object)[keys.unit_codes],
        "period": np.array(period_labels(keys), object)[keys.period_codes],
    }
    if keys.group is not None:
        groups = pd.Series(keys.column(keys.group, np.arange(len(keys))), dtype=object)
        frame["group"] = groups.map(label_text, na_action="ignore").fillna("(no group)").to_numpy()
    return pd.DataFrame(frame | {name: np.asarray(values) for name, values in columns.items()})


def latest_code(keys: Keys) -> int:
    """The period that sections dwell on: the last that has half as many units as the fullest."""
    sizes = np.bincount(keys.period_codes)
    return int(np.flatnonzero(2 * sizes >= sizes.max())[-1])


def latest(rows: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    """The `observations` of that period."""
    return rows[rows["period"] == period_labels(keys)[latest_code(keys)]]


def in_latest(keys: Keys) -> str:
    """The words " in 2019", or nothing for a cross-section."""
    return (
        say(" in {period}", period=period_labels(keys)[latest_code(keys)])
        if keys.period is not None
        else ""
    )


def since_the_start(rows: pd.DataFrame, keys: Keys, what: str) -> str:
    """A sentence, after a space, that compares the same units' mean `value` first and last."""
    start, last = period_labels(keys)[0], latest(rows, keys)
    both = (
        rows[rows["period"] == start].merge(last, on="label").dropna(subset=["value_x", "value_y"])
    )
    if both.empty or latest_code(keys) == 0:
        return ""
    then, now = both["value_x"].mean(), both["value_y"].mean()
    if len(both) == len(last):
        return say(" In {start} the mean {what} was {then:.3f}.", what=what, start=start, then=then)
    return say(
        " For the {units} also there in {start}, the mean {what} was {then:.3f} "
        "then and {now:.3f}{when}.",
        units=counted(len(both), "unit"),
        start=start,
        what=what,
        then=then,
        now=now,
        when=in_latest(keys),
    )


def leaders_and_laggards(rows: pd.DataFrame, keys: Keys) -> list[str]:
    """A sentence on who has the highest and lowest `value` in the last period."""
    last = latest(rows, keys).dropna(subset="value")
    last = last.sort_values("value", ascending=False, kind="stable")
    if len(last) < 2:
        return []
    best = last["value"].iloc[0]
    top = last[np.isclose(last["value"], best, rtol=1e-9, atol=0)]
    if len(top) == len(last):
        return [
            say(
                "All {count:,} units score {best:.3f}{when}.",
                count=len(last),
                best=best,
                when=in_latest(keys),
            )
        ]

    def named(part: pd.DataFrame) -> str:
        return listing(
            say("{name} ({value:.3f})", name=a, value=b)
            for a, b in zip(part["label"], part["value"], strict=True)
        )

    few = min(3, len(last) // 2, len(last) - len(top))
    lead = say("The highest{when}: {names}.", when=in_latest(keys), names=named(last.head(few)))
    if len(top) > 1:
        lead = say(
            "{units} share the highest score{when} ({best:.3f}): {names}.",
            units=counted(len(top), "unit"),
            when=in_latest(keys),
            best=best,
            names=listing(top["label"], most=4),
        )
    return [say("{lead} The lowest: {names}.", lead=lead, names=named(last.tail(few)[::-1]))]


def trend_figure(rows: pd.DataFrame, keys: Keys, what: str, caveat: str = "") -> list[Figure]:
    """The mean `value` in each period, for all units and for each group."""
    if len(keys.periods) < 2:
        return []
    means = rows.groupby("period", as_index=False)["value"].mean().assign(series=EVERYONE)
    reading = say("Each line is an unweighted mean over units.{caveat}", caveat=caveat)
    title = say("Mean {what} over time", what=what)
    if "group" in rows:
        sizes = rows["group"].value_counts()
        shown = rows[rows["group"].isin(sizes.index[: len(charts.COLOURS)])]
        groups = shown.groupby(["group", "period"], as_index=False)["value"].mean()
        means = pd.concat([means, groups.rename(columns={"group": "series"})])
        title += say(", by {group}", group=keys.group)
        if len(sizes) > len(charts.COLOURS):
            reading += say(
                " The {count} largest of {all} groups are drawn.",
                count=len(charts.COLOURS),
                all=len(sizes),
            )
    if len(keys) < len(keys.units) * len(keys.periods):
        reading += " Some units lack some periods, so a mean can move because its units change."
    chart = charts.trends(means, period_labels(keys), say("Mean {what}", what=what), EVERYONE)
    return [Figure("trend", title, chart, reading)]


def ranking_figure(rows: pd.DataFrame, keys: Keys, what: str, reading: str) -> Figure:
    """The last period's `value`, with `lower` and `upper` if the rows have them."""
    last = latest(rows, keys).filter(["label", "value", "lower", "upper"])
    reading += charts.ranking_extent(int(last["value"].count()))
    return Figure(
        "ranking", say("Ranking{when}", when=in_latest(keys)), charts.ranking(last, what), reading
    )


def map_of(
    rows: pd.DataFrame, keys: Keys, title: str, reading: str, name: str = "map", **style: Any
) -> Map:
    """The `value` of each of the `observations`, in periods up to the `latest`."""
    periods = period_labels(keys)[: latest_code(keys) + 1]
    return Map(name, title, rows[["label", "period", "value"]], periods, reading, **style)
