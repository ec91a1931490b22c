import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ecofrontier as ef
from ecofrontier.data.checking import only_checking
from ecofrontier.graph.classification import NO_GRAPH, classify_nodes, classify_regions
from ecofrontier.graph.nodes import adjacency_of, coded, feature_matrix, scaled
from ecofrontier.report.sections import section_for

for library in ("jax", "equinox", "optax"):
    pytest.importorskip(library)

# A simulated ring, in which a node's class is the sign of its two neighbours' first feature.
# Every fit has these shapes, so that the networks are compiled once.
COUNT = 300
X = np.random.default_rng(0).normal(size=(COUNT, 4))
EDGES = np.column_stack([np.arange(COUNT), np.roll(np.arange(COUNT), 1)])
LABELS = (np.roll(X[:, 0], 1) + np.roll(X[:, 0], -1) > 0).astype(int)
LABELS[:20] = -1


def fit(features=X, **changes):
    return classify_nodes(features, **{"edges": EDGES, "labels": LABELS} | changes)


@pytest.fixture(scope="module")
def found():
    return fit(explained=8)


def test_the_graph_finds_what_no_baseline_can(found):
    accuracy = found.comparison.set_index("method")["accuracy"]
    assert found.accuracy > 0.88
    assert accuracy.iloc[1:].max() < 0.65
    tested = found.predictions.query("split == 'test'")
    assert found.accuracy == (tested["predicted"] == LABELS[tested["node"]]).mean()
    assert "The graph helps" in section_for(found).findings[1]


def test_the_split_is_the_papers_and_unlabelled_nodes_get_a_class(found):
    counts = found.predictions["split"].value_counts().to_dict()
    assert counts == {"training": 140, "validation": 56, "test": 84, "unlabelled": 20}
    assert found.predictions["actual"].isna().sum() == 20
    assert found.predictions["predicted"].isin([0, 1]).all()


def test_test_labels_play_no_part(found):
    other = fit(labels=np.where(found.predictions["split"] == "test", 1 - LABELS, LABELS))
    pd.testing.assert_frame_equal(other.probabilities, found.probabilities)
    np.testing.assert_allclose(other.comparison["accuracy"], 1 - found.comparison["accuracy"])


def test_units_storage_and_repeated_edges_change_nothing(found):
    edges = np.vstack([EDGES, EDGES[:50, ::-1], [[3, 3]]])
    other = fit(sparse.coo_matrix(X * [1e9, 1, 1e-9, 5] + [0, 100, 0, 0]), edges=edges)
    np.testing.assert_allclose(other.probabilities, found.probabilities, atol=1e-3)


def test_labels_follow_the_index_of_a_table(found):
    other = fit(pd.DataFrame(X), labels=pd.Series(LABELS)[::-1])
    assert other.accuracy == found.accuracy


def test_the_papers_form_learns_too():
    paper = fit(form="paper")
    assert paper.accuracy > paper.comparison["accuracy"][1:].max() + 0.15
    assert paper.networks["share"].tolist() == [1, 0]


def test_explanations_find_the_true_feature_and_edges(found):
    node = int(np.argmax(np.minimum(np.roll(X[:, 0], 1), np.roll(X[:, 0], -1))))
    why = found.explain(node, size=2)
    assert why.probability == pytest.approx(found.predictions["probability"][node], abs=1e-5)
    assert why.features["feature"][0] == 0
    assert set(why.edges["far"][:2]) == {(node - 1) % COUNT, (node + 1) % COUNT}
    edges, features = found.blend.whole
    ends = [found.blend.log_odds(node, 1, edges, features * share) for share in (0, 1)]
    assert why.features["attribution"].sum() == pytest.approx(float(ends[1] - ends[0]), rel=0.02)
    assert [figure.name for figure in section_for(why).figures] == ["features", "edges"]


def test_explanations_beat_random_masks(found):
    removed = found.fidelity["test"] == "removed"
    assert len(removed) == 4
    assert ((found.fidelity["explained"] < found.fidelity["random"]) == removed).all()


def test_a_panel_keeps_each_unit_in_one_part_and_each_edge_in_one_year(tmp_path):
    cities = np.array([f"c{k}" for k in range(COUNT // 2)])
    frame = pd.DataFrame(X, columns=list("abcd")).assign(
        city=np.tile(cities, 2),
        year=np.repeat([2020, 2021], COUNT // 2),
        kind=np.where(np.tile(np.arange(150), 2) < 10, None, np.where(X[:, 1] > 0, "high", "low")),
    )
    frame = frame.sample(frac=1, random_state=0)
    pairs = pd.DataFrame({"from": cities, "to": np.roll(cities, 1)})
    keys = {"unit": "city", "period": "year", "regions": pairs}
    found = classify_regions(frame, **keys, features=list("abcd"), label="kind", explained=0)
    assert found.predictions.index.equals(frame.index)
    assert found.predictions.groupby("city")["split"].nunique().max() == 1
    assert found.accuracy > 0.9
    assert "no clear difference" in section_for(found).findings[1]
    assert found.comparison.set_index("method")["accuracy"][NO_GRAPH] > 0.9
    row = found.nodes.names.get_loc("c7 in 2021")
    neighbours = found.nodes.names[found.nodes.adjacency[[row]].indices]
    assert set(neighbours) == {"c6 in 2021", "c8 in 2021"}
    assert found.explain(("c7", 2021)).features["feature"][0] == "b"
    ef.save(found, tmp_path / "classes.xlsx")
    with pytest.raises(ef.DataError, match="cannot be a feature"):
        classify_regions(frame.assign(kind=1), **keys, features=["a", "kind"], label="kind")


def test_an_island_is_explained_by_its_features():
    edges = np.vstack([EDGES[2:], [[5, 50], [6, 60]]])
    why = fit(edges=edges).explain(0)
    assert why.edges.empty
    assert set(why.fidelity["part"]) == {"features"}
    assert [figure.name for figure in section_for(why).figures] == ["features"]


def test_scaling_keeps_columns_in_place_and_sparse_ones_sparse():
    values = np.array([[1, 0, 7, 0], [2, 8, 7, 0], [3, 0, 7, 0], [6, 0, 7, 0]])
    result = scaled(feature_matrix(values)).toarray()
    np.testing.assert_allclose(result[:, 0] / result[3, 0], np.array([-2, -1, 0, 3]) / 3, atol=1e-9)
    assert np.count_nonzero(result[:, 1:], axis=0).tolist() == [1, 0, 0]
    assert adjacency_of([], 3).nnz == 0


def test_labels_as_people_type_them():
    codes, classes = coded(["low", " low ", "", None, "high", "-1", -1], 7)
    assert (codes.tolist(), classes.tolist()) == ([1, 1, -1, -1, 0, -1, -1], ["high", "low"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edges": EDGES.T}, "Transpose"),
        ({"edges": EDGES + 1}, "from 0 to 299"),
        ({"labels": LABELS[1:]}, "each of the 300 nodes"),
        ({"labels": np.zeros(COUNT)}, "two classes"),
        ({"labels": X[:, 0]}, "Group them"),
        ({"labels": np.where(np.arange(COUNT) < 8, np.arange(COUNT) % 2, -1)}, "Only 8 units"),
        ({"features": np.where(X[4, 2] == X, np.nan, X)}, "node 4 in column 2"),
        ({"split": (0.5, 0.5, 0)}, "three shares"),
        ({"form": "papers"}, 'Did you mean "paper"'),
        ({"epochs": 0}, "epochs must be"),
    ],
)
def test_bad_input_is_refused_before_training(changes, message):
    with pytest.raises(ef.DataError, match=message), only_checking():
        fit(**changes)


def test_an_unknown_node_is_refused(found):
    with pytest.raises(ef.DataError, match='no node "-1"'):
        found.explain(-1)


def test_the_module_and_its_section_load_without_jax():
    code = "import sys, ecofrontier.report.sections.node_classification; exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_bad_seed_is_named():
    with pytest.raises(ef.DataError, match="seed cannot be -1"):
        ef.classify_nodes(np.eye(12), edges=[[0, 1]], labels=[0, 1] * 6, seed=-1)
