"""The section on the study's data."""

import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say, spoken
from ecofrontier.preparation.summary import JUMP, DataSummary
from ecofrontier.report.scores import period_labels
from ecofrontier.report.section import Section, Table, label_text, number_text
from ecofrontier.report.sections.prepared import log_table, mending

_STATISTICS = {"std": "Std. dev.", "count": "Values", "role": "Used as"}


def section(result: DataSummary) -> Section:
    findings = [_size(result)]
    indicators = result.indicators.rename(columns=lambda n: _STATISTICS.get(n, n.capitalize()))
    blocks = [Table("Indicators and descriptive statistics", indicators, "After preparation.")]
    if result.keys is not None and result.suspects is not None and len(result.suspects):
        findings.append(_doubts(result.suspects, result.keys))
        blocks.append(_suspects_table(result.suspects, result.keys))
    if result.preparations:
        steps = pd.DataFrame({"Preparation": [spoken(name) for name in result.preparations]})
        blocks.append(Table("How the table was made, in order", steps))
    if result.log is not None:
        findings[0] += " " + mending(result.log)
        mended = result.log[result.log["action"].str.match("filled|replaced|row dropped")]
        if len(mended):
            blocks.append(log_table("Every filled, replaced or dropped cell", mended))
    return Section("Data", findings, blocks)


def _size(result: DataSummary) -> str:
    keys, rows = result.keys, counted(len(result.table), "row")
    if keys is None or keys.period is None:
        return say("The table has {rows}.", rows=rows)
    periods, absent = period_labels(keys), len(keys.units) * len(keys.periods) - len(keys)
    balance = say("{rows} short of a balanced panel", rows=counted(absent, "row"))
    return say(
        "The table has {rows}: {units} in {periods} ({span}), {balance}.",
        rows=rows,
        units=counted(len(keys.units), "unit"),
        periods=counted(len(periods), "period"),
        span=say("{a} to {b}", a=periods[0], b=periods[-1]) if len(periods) > 1 else periods[0],
        balance=balance if absent else "a balanced panel",
    )


def _doubts(suspects: pd.DataFrame, keys: Keys) -> str:
    first = suspects.iloc[0]
    where = label_text(first[keys.unit])
    if keys.period is not None:
        where = say("{unit} in {period}", unit=where, period=label_text(first[keys.period]))
    return say(
        "{values} may be mistyped, such as {column} for {where}: {value} beside {other}. One "
        "wrong value can move every unit's result, so check them at their source.",
        values=counted(len(suspects), "value"),
        column=first["column"],
        where=where,
        value=number_text(first["value"]),
        other=number_text(first["compared_with"]),
    )


def _suspects_table(suspects: pd.DataFrame, keys: Keys) -> Table:
    shown = suspects.assign(**{name: suspects[name].map(label_text) for name in keys.names})
    headings = {
        name: name.replace("_", " ").capitalize() for name in shown if name not in keys.names
    }
    reading = "They were used as they are. Each is compared with what the unit's size suggests."
    if len(keys.periods) > 1:
        reading = say(
            "They were used as they are. Each changes more than {times}-fold from the period "
            "before. If many units jump in one period, the unit of measurement probably changed.",
            times=JUMP,
        )
    return Table("Likely typing errors", shown.rename(columns=headings), reading)
