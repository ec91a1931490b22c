"""The section on `incentives`."""

import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import say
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
                say(
                    "{kind}{when} total {sum} over {units}. The largest is {value}, for {label}.",
                    kind=kind,
                    when=when,
                    sum=number_text(abs(side["value"].sum())),
                    units=counted(len(side), "unit"),
                    label=listing(
                        side["label"][np.isclose(side["value"], side["value"].iloc[0])], 3
                    ),
                    value=number_text(abs(side["value"].iloc[0])),
                )
            )
    parts = result.breakdown["amount"].to_numpy().reshape(panel.values.shape)[last.index]
    table = pd.DataFrame({"Unit": last["label"], "Merit": last["merit"], "Amount": last["value"]})
    names = [say("From {name}", name=name) for name in panel.variables]
    table[names] = parts
    decimals = max(0, 4 - len(f"{last['value'].abs().max():.0f}"))
    merit = (
        "mean relative gap to its goals"
        if result.settings["goals"]
        else "score less the period's mean"
    )
    return Section(
        "Rewards and penalties",
        findings or [say("No unit is rewarded or penalised{when}.", when=when)],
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
                say("Each unit's amount{when}, and where it comes from", when=when),
                table,
                say(
                    "Merit is a unit's {merit}. The indicators' parts add up to the amount.",
                    merit=merit,
                ),
                dict.fromkeys(["Amount", *names], f"+z,.{decimals}f") | {"Merit": "+z.3f"},
            ),
        ],
    )
