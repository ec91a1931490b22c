"""The section on `incentives`."""

import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.planning.payments import Incentives
from ecofrontier.report import scores
from ecofrontier.report.section import Section, Table, number_text


def section(result: Incentives) -> Section:
    panel, keys = result.panel, result.panel.keys
    rows = scores.observations(
        keys, value=result.payments["amount"], merit=result.payments["merit"]
    )
    last, when = (
        scores.latest(rows, keys).sort_values("value", ascending=False),
        scores.in_latest(keys),
    )
    findings = []
    for kind, side in (
        ("Rewards", last[last["value"] > 0]),
        ("Penalties", last[last["value"] < 0][::-1]),
    ):
        if len(side):
            findings.append(
                f"{kind}{when} total {number_text(abs(side['value'].sum()))} over "
                f"{counted(len(side), 'unit')}. The largest is {side['label'].iloc[0]}'s "
                f"({number_text(abs(side['value'].iloc[0]))})."
            )
    parts = result.breakdown["amount"].to_numpy().reshape(panel.values.shape)[last.index]
    table = pd.DataFrame({"Unit": last["label"], "Merit": last["merit"], "Amount": last["value"]})
    names = [f"From {name}" for name in panel.variables]
    table[names] = parts
    decimals = max(0, 4 - len(f"{last['value'].abs().max():.0f}"))
    merit = (
        "mean relative gap to its goals"
        if result.settings["goals"]
        else "score less the period's mean"
    )
    return Section(
        "Rewards and penalties",
        findings or [f"No unit is rewarded or penalised{when}."],
        [
            scores.ranking_figure(
                rows, keys, "Amount", "Positive is a reward, in the budget's units."
            ),
            scores.map_of(
                rows,
                keys,
                "Rewards and penalties by region",
                "Blue is a reward.",
                centre=0.0,
                number=f"+z,.{decimals}f",
            ),
            Table(
                f"Each unit's amount{when}, and where it comes from",
                table,
                f"Merit is a unit's {merit}. The indicators' parts add up to the amount.",
                dict.fromkeys(["Amount", *names], f"+z,.{decimals}f") | {"Merit": "+z.3f"},
            ),
        ],
    )
