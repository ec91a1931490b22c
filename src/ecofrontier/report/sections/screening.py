"""The section on `screen`."""

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.dea.screening import Screening
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table


def section(result: Screening) -> Section:
    table, keys, settings = result.rows, result.panel.keys, result.settings
    outlier = table["reason"].str.startswith("outlier").to_numpy()
    fate = np.where(table["keep"], "Kept", np.where(outlier, "Outlier", "Inefficient"))
    value = np.where(outlier, table["super_score"], table["score"])
    finding = (
        f"{table['keep'].sum():,} of {counted(len(table), 'row')} pass the screen. It finds "
        f"{counted(int(outlier.sum()), 'outlier')} (radial super-efficiency above "
        f"{settings['outlier_above']:g})"
    )
    if settings["keep_above"]:
        low = int((fate == "Inefficient").sum())
        finding += f" and {counted(low, 'row')} scoring below {settings['keep_above']:g}"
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
    dropped = scores.observations(keys, Reason=table["reason"])[fate != "Kept"]
    if len(dropped):
        dropped = dropped.drop(columns=[] if keys.period else "period")
        shown = dropped.rename(columns={"label": "Unit", "period": "Period", "group": "Group"})
        blocks.append(Table("Each dropped row, and why", shown))
    return Section("Screening", [f"{finding}."], blocks)
