"""The section on one node's explanation."""

import pandas as pd

from ecofrontier.data.wording import say
from ecofrontier.graph.node_explanation import NodeExplanation
from ecofrontier.report import charts
from ecofrontier.report.section import Figure, Section, Table, label_text

_SHOWN = 10
_COLUMNS = {
    "test": "Test",
    "probability": "With everything",
    "explained": "The explanation's choice",
    "random": "A random choice",
}


def section(result: NodeExplanation) -> Section:
    parts, edges = result.features, result.edges.head(_SHOWN)
    largest = parts.loc[parts["attribution"].abs().nlargest(_SHOWN).index].sort_index()
    features = pd.DataFrame(
        {"label": largest["feature"].map(label_text), "value": largest["attribution"]}
    )
    ends = zip(edges["near"], edges["far"], strict=True)
    ties = pd.DataFrame({"label": [f"{a} – {b}" for a, b in ends], "value": edges["weight"]})
    figures = [
        Figure(
            "features",
            "The features that matter most",
            charts.bars(features, "Part in the log odds"),
            "A bar to the right speaks for the class, and one to the left against it.",
        )
    ]
    if len(ties):
        chart = charts.bars(ties, "Weight in the mask")
        reading = "A weight near 1 marks an edge that the prediction leans on."
        figures.append(Figure("edges", "The edges that matter most", chart, reading))
    finding = say(
        "Node {node} is put in class {predicted}, with probability {probability:.2f}.",
        node=label_text(result.node),
        predicted=label_text(result.predicted),
        probability=result.probability,
    )
    return Section("Explanation", [finding], [*figures, *fidelity_table(result.fidelity)])


def fidelity_table(fidelity: pd.DataFrame) -> list[Table]:
    wording = {"removed": "Chosen {} removed", "kept": "Only chosen {} kept"}
    tests = [wording[row.test].format(row.part) for row in fidelity.itertuples()]
    shown = fidelity.assign(test=tests)[list(_COLUMNS)].rename(columns=_COLUMNS)
    reading = (
        "The probability of the predicted class. A faithful explanation leaves it lower than a "
        "random choice when removed, and higher when kept."
    )
    formats = dict.fromkeys(shown.columns[1:], ".3f")
    return [Table("Explanations against chance", shown, reading, formats)] if tests else []
