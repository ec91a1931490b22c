"""The section on one preparation, and the parts of it that the data section shares."""

import pandas as pd

from ecofrontier.data.errors import clauses, counted
from ecofrontier.data.wording import say
from ecofrontier.preparation.prepared import Prepared
from ecofrontier.report import charts
from ecofrontier.report.section import Figure, Section, Table, label_text

_HEADINGS = {"column": "Column", "action": "What happened", "before": "Before", "after": "After"}


def section(result: Prepared) -> Section:
    log = result.log
    counts = log.groupby(["action", "column"]).size().reset_index(name="value")
    counts["label"] = [
        say("{column} {action}", column=column, action=action).strip()
        for column, action in zip(counts["column"], counts["action"], strict=True)
    ]
    chart = charts.bars(counts[["label", "value"]], "Entries in the log", ",d")
    figure = Figure("changes", "What changed", chart, "Each entry is one cell or one row.")
    return Section("Preparation", [mending(log)], [figure, log_table("Every change", log)])


def mending(log: pd.DataFrame) -> str:
    """A sentence that counts the cells and rows that were filled, replaced or left out."""
    rows = log.drop(columns=["column", "before", "after"]).drop_duplicates()["action"]
    counts = {
        ("cell", "filled"): log["action"].str.startswith("filled"),
        ("cell", "replaced by a formula"): log["action"] == "replaced",
        ("row", "added"): rows.str.startswith("row added"),
        ("row", "filtered out"): rows == "row filtered out",
        ("row", "dropped as incomplete"): rows.str.startswith("row dropped"),
    }
    parts = [
        say("{count} {fate}", count=counted(int(n.sum()), noun), fate=fate)
        for (noun, fate), n in counts.items()
        if n.any()
    ]
    return (
        say("In preparing it: {changes}.", changes=clauses(parts))
        if parts
        else "No cell was filled or dropped."
    )


def log_table(title: str, log: pd.DataFrame) -> Table:
    keys = {name: log[name].map(label_text) for name in log if name not in _HEADINGS}
    shown = log.assign(**keys).dropna(axis=1, how="all").infer_objects()
    return Table(title, shown.rename(columns=_HEADINGS))
