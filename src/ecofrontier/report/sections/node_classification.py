"""The section on `classify_nodes` and `classify_regions`."""

import altair as alt
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import say
from ecofrontier.graph.classification import NETWORK, NO_GRAPH, NodeClassification
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Map, Section, Table, label_text
from ecofrontier.report.sections.node_explanation import fidelity_table

_MOST_CHARTED = 20  # classes
_COLUMNS = {
    "method": "Method",
    "accuracy": "Test accuracy",
    "std_error": "Standard error",
    "validation_accuracy": "Validation accuracy",
}


def section(result: NodeClassification) -> Section:
    methods = result.comparison.set_index("method")
    tested = result.predictions[result.predictions["split"] == "test"]
    findings = [
        say(
            "The graph network classifies {accuracy:.1%} of the {nodes} correctly. "
            "Logistic regression reaches {accuracy2:.1%}, and always naming the "
            "commonest class {accuracy3:.1%}.",
            accuracy=result.accuracy,
            nodes=counted(len(tested), "test node"),
            accuracy2=methods.loc["logistic regression", "accuracy"],
            accuracy3=methods.loc["commonest class", "accuracy"],
        ),
        _graph_verdict(methods),
    ]
    shown = result.comparison[list(_COLUMNS)].rename(columns=_COLUMNS)
    shown["Method"] = shown["Method"].str.capitalize()
    blocks: list[Figure | Map | Table] = [
        Figure(
            "accuracy",
            "Accuracy beside the baselines",
            charts.bars(shown.iloc[:, :2].set_axis(["label", "value"], axis=1), "Accuracy", ".1%"),
            "On test nodes, whose labels played no part in training or tuning.",
        ),
        Table(
            "The methods compared",
            shown,
            "Validation nodes tuned the methods, so quote the test accuracy.",
            dict.fromkeys(shown.columns[1:], ".1%"),
        ),
    ]
    classes = [label_text(name) for name in result.nodes.classes]
    if len(classes) <= _MOST_CHARTED:
        reading = "Test nodes. Those on the diagonal are right."
        chart = _confusion(tested, classes)
        blocks.append(Figure("confusion", "Which classes are mistaken for which", chart, reading))
    if result.keys is not None and len(classes) <= len(charts.COLOURS):
        predicted = result.predictions["predicted"].map(label_text)
        rows = scores.observations(result.keys, value=predicted)
        colours = dict(zip(classes, charts.COLOURS, strict=False))
        reading = "Regions without a label get a class too."
        blocks.append(scores.map_of(rows, result.keys, "Predicted class", reading, colours=colours))
    if result.explanations is not None and result.fidelity is not None:
        blocks += [_reasons(result.explanations), *fidelity_table(result.fidelity)]
    return Section("Node classification", findings, blocks)


def _graph_verdict(methods: pd.DataFrame) -> str:
    lead, error = methods.loc[NO_GRAPH, ["lead", "lead_std_error"]]
    verdict = "The graph makes no clear difference"
    if abs(lead) > 2 * error:
        verdict = "The graph helps" if lead > 0 else "The graph does harm"
    return say(
        "{verdict}: accuracy is {accuracy:.1%} with it and {accuracy2:.1%} without.",
        verdict=verdict,
        accuracy=methods.loc[NETWORK, "accuracy"],
        accuracy2=methods.loc[NO_GRAPH, "accuracy"],
    )


def _confusion(tested: pd.DataFrame, classes: list[str]) -> alt.LayerChart:
    pairs = tested[["actual", "predicted"]].astype(object).map(label_text)
    counts = pairs.value_counts().reset_index(name="nodes")
    side, order = min(480, 70 * len(classes)), alt.Scale(domain=classes)
    grid = charts.base(counts, side, side).encode(
        x=alt.X("predicted:N", title="Predicted", scale=order, axis=alt.Axis(labelAngle=-30)),
        y=alt.Y("actual:N", title="Actual", scale=order),
    )
    shades = alt.Scale(range=["#eef5fa", charts.COLOURS[4]])
    cells = grid.mark_rect().encode(color=alt.Color("nodes:Q", scale=shades, legend=None))
    return alt.LayerChart(layer=[cells, grid.mark_text(color=charts.INK).encode(text="nodes:Q")])


def _reasons(explanations: pd.DataFrame) -> Table:
    rows = []
    for (node, predicted), reasons in explanations.groupby(["node", "predicted"], sort=False):
        reasons_for = reasons[reasons["weight"] > 0]
        named = (reasons_for.loc[reasons_for["part"] == p, "name"] for p in ("feature", "edge"))
        lists = ["; ".join(map(label_text, names)) for names in named]
        rows.append([label_text(node), label_text(predicted), *lists])
    return Table(
        "Why these test nodes got their class",
        pd.DataFrame(rows, columns=["Node", "Predicted", "Leading features", "Leading edges"]),
        "A random sample. These are what the network leans on, and need not be causes.",
    )
