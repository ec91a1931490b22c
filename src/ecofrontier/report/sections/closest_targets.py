"""The section on `closest_targets`."""

import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import say
from ecofrontier.planning.closest import ClosestTargets
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table


def section(result: ClosestTargets) -> Section:
    panel, keys, distances = result.panel, result.panel.keys, result.distances
    rows = scores.observations(
        keys,
        value=distances["distance"],
        usual=distances["model_distance"],
        proved=distances["proved_closest"],
    )
    changes = result.targets["change"].to_numpy().reshape(panel.values.shape)
    last, when = scores.latest(rows, keys), scores.in_latest(keys)
    moving = last[last["value"] > 1e-6].sort_values("value")
    taken = ("Unit", "Sum of changes", "Proved closest")
    names = [f"{name} (change)" if name in taken else str(name) for name in panel.variables]
    table = pd.DataFrame(changes[moving.index], moving.index, names)
    findings = [
        say("No unit needs to change{when}.", when=when)
        if last["value"].notna().all()
        else "Some targets could not be verified."
    ]
    if len(moving):
        findings = [
            say(
                "For the {units}{when}, the closest target asks for changes that add up to "
                "{median:.0%} (median), against {median2:.0%} for DEA's usual target.",
                units=counted(len(moving), "inefficient unit"),
                when=when,
                median=moving["value"].median(),
                median2=moving["usual"].median(),
            ),
            say(
                "{label} is nearest ({value:.1%}), and {label2} is farthest ({value2:.0%}).",
                label=moving["label"].iloc[0],
                value=moving["value"].iloc[0],
                label2=moving["label"].iloc[-1],
                value2=moving["value"].iloc[-1],
            ),
        ]
    needs = table.abs().mean().rename_axis("label").reset_index(name="value")
    heads = moving[["label", "value", "proved"]].set_axis(list(taken), axis=1)
    return Section(
        "Closest targets",
        findings,
        [
            Figure(
                "changes",
                say("The mean change that each indicator needs{when}", when=when),
                charts.bars(needs, "Size of the change", ".1%"),
                "Among inefficient units.",
            ),
            scores.map_of(
                rows,
                keys,
                "The way still to go",
                "The sum of the relative changes. Darker is farther.",
                number=".0%",
            ),
            Table(
                say("The least change that makes each unit efficient{when}", when=when),
                heads.join(table),
                "The workbook has the targets in the data's own units.",
                dict.fromkeys(names, "+z.1%") | {"Sum of changes": ".1%"},
            ),
        ],
    )
