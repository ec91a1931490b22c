"""`classify_nodes` and `classify_regions`: a node's class from its features and its neighbours'."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import nnls

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, find_column, numbers
from ecofrontier.data.errors import DataError, Problems, counted, listing, require_choice
from ecofrontier.data.extras import require_extra
from ecofrontier.data.keys import Keys
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.graph.node_explanation import NodeExplanation, explanation
from ecofrontier.graph.nodes import (
    SPLITS,
    Form,
    Nodes,
    Recipe,
    adjacency_of,
    coded,
    feature_matrix,
    scaled,
)
from ecofrontier.lp.blas import one_blas_thread
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.regions.boundaries import Boundaries, RegionSource
from ecofrontier.regions.graph import locate

NETWORK, NO_GRAPH = "graph network", "network without the graph"
# Each form ends with its network without the graph.
RECIPES: dict[str, tuple[Recipe, ...]] = {
    "smooth": (
        Recipe("smooth", (0, 6), 0.02, 1e-4, stop=0.15),
        Recipe("smooth", (1, 3), 0.02, 1e-5, stop=0.3),
        Recipe("smooth", (0, 0), 0.02, 1e-4),
    ),
    "paper": (Recipe("paper", (2, 2), 0.01, 5e-5), Recipe("paper", (0, 0), 0.01, 5e-5)),
}
# A strong decay earns its time only where there are few nodes to learn from.
_CAUTIOUS, _FEW_TAUGHT = Recipe("smooth", (0, 6), 0.02, 1e-3, stop=0.3), 5000
_FEW_TESTED = 100
_REASONS = 3  # features, and edges, listed for each node that the result explains


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NodeClassification(Result):
    """The result of `classify_nodes`. Its tables are described in docs/node-classification.md."""

    predictions: pd.DataFrame
    comparison: pd.DataFrame
    probabilities: pd.DataFrame
    networks: pd.DataFrame
    explanations: pd.DataFrame | None = None
    fidelity: pd.DataFrame | None = None
    accuracy: float  # on the test nodes
    nodes: Nodes
    blend: Any
    seed: int
    keys: Keys | None = None
    boundaries: Boundaries | None = None

    def explain(self, node: Any, *, size: int = 5) -> NodeExplanation:
        """The edges and features behind a node's predicted class.

        Args:
            node: as `predictions` names it: a number, a unit, or a (unit, period) pair.
            size: how many edges and features the explanation should come down to.
        """
        _require_count("size", size, 1)
        name = node if self.keys is None else " in ".join(map(str, np.array(node, object).flat))
        if name not in self.nodes.names:
            known = listing(self.nodes.names, most=3)
            raise DataError(f'There is no node "{name}". The nodes are {known}.')
        return self._explained(self.nodes.names.get_loc(name), size)

    def _explained(self, row: int, size: int = 5) -> NodeExplanation:
        label = int(self.nodes.classes.get_loc(self.predictions["predicted"].iloc[row]))
        return explanation(self.blend, self.nodes, int(row), label, size, self.seed)


def classify_nodes(
    features: Any,
    *,
    edges: Any,
    labels: Any,
    form: Form = "smooth",
    hidden: int = 64,
    epochs: int = 300,
    split: Sequence[float] = (0.5, 0.2, 0.3),
    explained: int = 0,
    seed: int = 0,
) -> NodeClassification:
    """Classify a graph's nodes by Chebyshev convolutions, beside baselines without the graph.

    Args:
        features: a row for each node: an array, a DataFrame or a SciPy sparse matrix.
        edges: a row of two node positions, from 0, for each undirected edge.
        labels: each node's class, or -1 where it is not known.
        form: "smooth" blends separable convolutions by their validation error. "paper" is two
            full convolutions of order 2.
        epochs: the most for each network, in steps of 5. Validation error stops it sooner.
        split: the shares of the labelled nodes that train, validate and test.
        explained: how many test nodes to explain in the result's own tables.

    See docs/node-classification.md for an example.
    """
    matrix = feature_matrix(features)
    count, width = matrix.shape
    table = isinstance(features, pd.DataFrame)
    names = features.index.to_flat_index() if table else pd.RangeIndex(count)
    if names.has_duplicates:
        raise DataError("The index of features names a node twice. Call reset_index(drop=True).")
    if (
        table
        and isinstance(labels, pd.Series)
        and labels.index.sort_values().equals(features.index.sort_values())
    ):
        labels = labels.loc[features.index]
    columns = features.columns.to_flat_index() if table else pd.RangeIndex(width)
    graph = scaled(matrix), adjacency_of(edges, count), *coded(labels, count)
    nodes = Nodes(*graph, names, columns, np.arange(count))
    return _classify(nodes, None, form, hidden, epochs, split, explained, seed)


def classify_regions(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str | None = None,
    regions: RegionSource,
    features: Names,
    label: str,
    form: Form = "smooth",
    hidden: int = 64,
    epochs: int = 300,
    split: Sequence[float] = (0.5, 0.2, 0.3),
    explained: int = 10,
    seed: int = 0,
) -> NodeClassification:
    """`classify_nodes` on a table: each row is a node, tied to adjacent regions in its period.

    All periods of a unit fall in one part of the split, so no test unit is seen in training.

    Args:
        regions: boundaries, or a table of adjacent pairs.
        label: the column of classes, empty where one is not known.
    """
    keys, problems, values = Keys(frame, unit=unit, period=period), Problems(), {}
    label = find_column(frame, label, "label")
    for name in as_names(features):
        with problems.collect():
            column = find_column(frame, name, "features")
            values[column] = numbers(frame, column, keys.describe)
    problems.raise_any()
    if label in values:
        raise DataError(f"{label} is the label, so it cannot be a feature too. Take it out.")
    matrix = feature_matrix(np.array(list(values.values())).T)
    located = locate(regions, keys.unit, keys.units)
    places = keys.period_codes * len(keys.units) + keys.unit_codes
    every_period = sparse.block_diag([located.contiguity()] * len(keys.periods), format="csr")
    graph = scaled(matrix), every_period[places][:, places], *coded(frame[label], len(keys))
    names = pd.Index([keys.describe(row) for row in range(len(keys))])
    nodes = Nodes(*graph, names, pd.Index(values), keys.unit_codes)
    found = _classify(nodes, keys, form, hidden, epochs, split, explained, seed)
    return replace(
        found,
        settings={"features": tuple(values), "label": label, **found.settings},
        notes=(*located.notes, *found.notes),
        boundaries=located.boundaries,
    )


def _classify(
    nodes: Nodes,
    keys: Keys | None,
    form: Form,
    hidden: int,
    epochs: int,
    split: Sequence[float],
    explained: int,
    seed: int,
) -> NodeClassification:
    require_choice("form", form, get_args(Form))
    counts = {"hidden": hidden, "epochs": epochs, "explained": explained}
    for keyword, value in counts.items():
        _require_count(keyword, value, int(keyword in ("hidden", "epochs")))
    require_seed(seed)
    part = nodes.split(split, seed)
    training, validation, test = (np.flatnonzero(part == k) for k in range(3))
    if len(np.unique(nodes.codes[training])) < 2:
        raise DataError("The training nodes hold only one class. Label more nodes of the others.")
    require_extra("gnn", "Classifying nodes")
    checks_passed()
    blend, chances, alone, networks = _fit(nodes, training, validation, form, hidden, epochs, seed)
    best = chances.argmax(axis=1)
    guesses = {NETWORK: best, NO_GRAPH: alone.argmax(axis=1)}
    guesses |= _baselines(nodes, training, validation)
    right = pd.DataFrame({method: guess == nodes.codes for method, guess in guesses.items()})

    def keyed(columns: dict[str, Any]) -> pd.DataFrame:
        return (
            pd.DataFrame({"node": nodes.names} | columns) if keys is None else keys.table(columns)
        )

    result = NodeClassification(
        name=say("Node classification by Chebyshev convolution ({form} form)", form=form),
        settings={"form": form, "split": tuple(split), **counts, "seed": seed},
        notes=_notes(nodes, training, test),
        predictions=keyed(
            {
                "predicted": nodes.classes[best].array,
                "probability": chances.max(axis=1),
                "actual": nodes.classes.to_series()
                .convert_dtypes()
                .array.take(nodes.codes, allow_fill=True),
                "split": np.array(SPLITS, object)[part],
            }
        ),
        comparison=_comparison(right, validation, test, nodes.groups),
        probabilities=keyed({f"p_{name}": chances[:, k] for k, name in enumerate(nodes.classes)}),
        networks=networks,
        accuracy=float(right[NETWORK].iloc[test].mean()),
        nodes=nodes,
        blend=blend,
        seed=seed,
        keys=keys,
    )
    sample = np.sort(np.random.default_rng(seed).permutation(test)[:explained])
    return _with_explanations(result, sample) if explained else result


def _fit(
    nodes: Nodes,
    training: Integers,
    validation: Integers,
    form: Form,
    hidden: int,
    epochs: int,
    seed: int,
) -> tuple[Any, Floats, Floats, pd.DataFrame]:
    """The blend, its probabilities, those without the graph, and a table of the networks."""
    from ecofrontier.graph.chebyshev import scaled_laplacian
    from ecofrontier.graph.node_explainers import Blend
    from ecofrontier.graph.node_networks import Lesson, on_device, train

    x, operator = on_device(nodes.features), scaled_laplacian(nodes.adjacency)
    lesson, truth = Lesson(x, operator, training, nodes.codes[training]), nodes.codes[validation]
    sizes, recipes = (nodes.features.shape[1], hidden, len(nodes.classes)), RECIPES[form]
    if form == "smooth" and len(training) < _FEW_TAUGHT:
        recipes = (_CAUTIOUS, *recipes)
    fits = [train(recipe, sizes, lesson, (validation, truth), epochs, seed) for recipe in recipes]
    chances = np.stack([fit.probabilities for fit in fits], axis=-1)
    shares = np.eye(len(fits))[0]
    if form == "smooth":
        wanted = np.eye(len(nodes.classes))[truth].ravel()
        shares = nnls(chances[validation].reshape(-1, len(fits)), wanted)[0]
        shares /= shares.sum()
    networks = pd.DataFrame(
        {
            "first_order": [recipe.orders[0] for recipe in recipes],
            "second_order": [recipe.orders[1] for recipe in recipes],
            "weight_decay": [recipe.decay for recipe in recipes],
            "epochs": [fit.epochs for fit in fits],
            "validation_accuracy": (truth == chances[validation].argmax(axis=1).T).mean(axis=1),
            "share": shares,
        }
    )
    used = np.flatnonzero(shares)
    blend = Blend([fits[k].network for k in used], shares[used], x, operator)
    return blend, chances @ shares, chances[..., -1], networks


def _baselines(nodes: Nodes, training: Integers, validation: Integers) -> dict[str, Integers]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    x, codes = nodes.features, nodes.codes
    taught, guesses = x[training], []
    model = LogisticRegression(warm_start=True)
    with (
        one_blas_thread(),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for freedom in (1, 10, 100):
            guesses.append(model.set_params(C=freedom).fit(taught, codes[training]).predict(x))
    return {
        "logistic regression": max(guesses, key=lambda g: (g == codes)[validation].sum()),
        "commonest class": np.full(len(codes), np.bincount(codes[training]).argmax()),
    }


def _comparison(
    right: pd.DataFrame, validation: Integers, test: Integers, groups: Integers
) -> pd.DataFrame:
    def error(values: pd.DataFrame) -> Floats:
        """The standard error of each column's mean, with a unit's periods as one cluster."""
        sums = (values - values.mean()).groupby(groups[test]).sum()
        return (sums.std() * len(sums) ** 0.5 / len(values)).to_numpy()

    tested = right.iloc[test].astype(float)
    lead = tested.rsub(tested[NETWORK], axis=0)
    return pd.DataFrame(
        {
            "method": right.columns,
            "accuracy": tested.mean().to_numpy(),
            "std_error": error(tested),
            "lead": lead.mean().to_numpy(),
            "lead_std_error": error(lead),
            "validation_accuracy": right.iloc[validation].mean().to_numpy(),
        }
    )


def _notes(nodes: Nodes, training: Integers, test: Integers) -> tuple[str, ...]:
    notes, tested = list[str](), len(np.unique(nodes.groups[test]))
    if tested < _FEW_TESTED:
        notes.append(
            say(
                "The accuracy rests on {units}, so it will change with the seed. Quote it "
                "with its standard error.",
                units=counted(tested, "test unit"),
            )
        )
    unseen = nodes.classes.delete(np.unique(nodes.codes[training]))
    if len(unseen):
        notes.append(
            say(
                "No training node is of class {names}. Label more.",
                names=listing(unseen, last="or"),
            )
        )
    if not nodes.adjacency.nnz:
        notes.append("The graph has no edges, so each node is classified by its own features.")
    return tuple(notes)


def _with_explanations(result: NodeClassification, rows: Integers) -> NodeClassification:
    found = [result._explained(row) for row in rows]
    # An edge lies in its node's period, so the units are enough to name it.
    units = dict(zip(result.nodes.names, result.predictions.iloc[:, 0], strict=True))
    reasons = []
    for each in found:
        for name, weight in each.features.head(_REASONS).itertuples(index=False):
            reasons.append((each.node, each.predicted, "feature", name, weight))
        for near, far, weight in each.edges.head(_REASONS).itertuples(index=False):
            name = f"{units[near]} – {units[far]}"
            reasons.append((each.node, each.predicted, "edge", name, weight))
    tests = pd.concat([each.fidelity for each in found]).groupby(["part", "test"], sort=False)
    fidelity = tests[["probability", "explained", "random"]].mean().assign(nodes=tests.size())
    return replace(
        result,
        explanations=pd.DataFrame(reasons, columns=["node", "predicted", "part", "name", "weight"]),
        fidelity=fidelity.reset_index(),
    )


def _require_count(keyword: str, value: Any, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise DataError(f"{keyword} must be a whole number of {least} or more, not {value!r}.")
