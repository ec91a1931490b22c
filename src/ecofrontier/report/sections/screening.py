"""The section on `screen`."""

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import say
from ecofrontier.dea.screening import Screening
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table


def section(result: Screening) -> Section:
    table, keys, settings = result.rows, result.panel.keys, result.settings
    outlier = table["reason"].str.startswith("outlier").to_numpy()
    fate = np.where(table["keep"], "Kept", np.where(outlier, "Outlier", "Inefficient"))
    value = np.where(outlier, table["super_score"], table["score"])
    found = say(
        "{outliers} (radial super-efficiency above {limit:g})",
        outliers=counted(int(outlier.sum()), "outlier"),
        limit=settings["outlier_above"],
    )
    if settings["keep_above"]:
        low = counted(int((fate == "Inefficient").sum()), "row")
        found += say(" and {rows} scoring below {limit:g}", rows=low, limit=settings["keep_above"])
    finding = say(
        "{kept:,} of {rows} pass the screen. It finds {found}.",
        kept=table["keep"].sum(),
        rows=counted(len(table), "row"),
        found=found,
    )
    # A score of exactly 1 belongs in the bar that ends there: it is not beyond the frontier.
    start = np.where(np.isclose(value, 1), 0.95, np.floor(np.minimum(value, 3) * 20) / 20)
    bins = pd.DataFrame({"start": start, "fate": fate})
    counts = bins.value_counts().reset_index(name="rows").eval("end = start + 0.05")
    fates = alt.Scale(domain=["Kept", "Inefficient", "Outlier"])
    chart = (
        charts.base(counts, height=200)
        .mark_bar()
        .encode(
            x=alt.X("start:Q", bin="binned", title="Score"),
            x2="end:Q",
            y=alt.Y("rows:Q", title="Rows", stack=True),
            color=alt.Color("fate:N", title=None, scale=fates),
        )
    )
    reading = "Outliers appear at their super-efficiency score, up to 3."
    blocks: list[Figure | Table] = [
        Figure("scores", "The scores of kept and dropped rows", chart, reading)
    ]
    dropped = scores.observations(keys)[fate != "Kept"]
    dropped["Reason"] = [
        say(
            "outlier: super-efficiency {score:.3f} is above {limit:g}",
            score=value[row],
            limit=settings["outlier_above"],
        )
        if outlier[row]
        else say(
            "inefficient: score {score:.3f} is below {limit:g}",
            score=value[row],
            limit=settings["keep_above"],
        )
        for row in dropped.index
    ]
    if len(dropped):
        dropped = dropped.drop(columns=[] if keys.period else "period")
        shown = dropped.rename(columns={"label": "Unit", "period": "Period", "group": "Group"})
        blocks.append(Table("Each dropped row, and why", shown))
    return Section("Screening", [finding], blocks)
