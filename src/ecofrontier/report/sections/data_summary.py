"""The section on the study's data."""

import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.keys import Keys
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
        steps = pd.DataFrame({"Preparation": result.preparations})
        blocks.append(Table("How the table was made, in order", steps))
    if result.log is not None:
        findings[0] += f" {mending(result.log)}"
        mended = result.log[result.log["action"].str.match("filled|replaced|row dropped")]
        if len(mended):
            blocks.append(log_table("Every filled, replaced or dropped cell", mended))
    return Section("Data", findings, blocks)


def _size(result: DataSummary) -> str:
    keys, size = result.keys, f"The table has {counted(len(result.table), 'row')}"
    if keys is None or keys.period is None:
        return f"{size}."
    periods, absent = period_labels(keys), len(keys.units) * len(keys.periods) - len(keys)
    balance = (
        f"{counted(absent, 'row')} short of a balanced panel" if absent else "a balanced panel"
    )
    return (
        f"{size}: {counted(len(keys.units), 'unit')} in {counted(len(periods), 'period')} "
        f"({periods[0]} to {periods[-1]}), {balance}."
    )


def _doubts(suspects: pd.DataFrame, keys: Keys) -> str:
    first = suspects.iloc[0]
    where = " in ".join(label_text(first[name]) for name in keys.names)
    return (
        f"{counted(len(suspects), 'value')} may be mistyped, such as {first['column']} for {where}: "
        f"{number_text(first['value'])} beside {number_text(first['compared_with'])}. One wrong "
        "value can move every unit's result, so check them at their source."
    )


def _suspects_table(suspects: pd.DataFrame, keys: Keys) -> Table:
    shown = suspects.assign(**{name: suspects[name].map(label_text) for name in keys.names})
    headings = {
        name: name.replace("_", " ").capitalize() for name in shown if name not in keys.names
    }
    reading = "They were used as they are. Each is compared with what the unit's size suggests."
    if len(keys.periods) > 1:
        reading = (
            f"They were used as they are. Each changes more than {JUMP}-fold from the period "
            "before. If many units jump in one period, the unit of measurement probably changed."
        )
    return Table("Likely typing errors", shown.rename(columns=headings), reading)
