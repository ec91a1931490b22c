"""Node classification: accuracy, time per epoch, agreement with PyTorch Geometric, and scale.

The peers' interpreter needs torch, torch-geometric and scipy.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter, process_time

import jax
import numpy as np
import pandas as pd
from harness import SHARED, Peers, command_line, duration, print_table
from scipy import sparse

from ecofrontier.graph import node_networks as networks
from ecofrontier.graph.chebyshev import Chebyshev, scaled_laplacian
from ecofrontier.graph.classification import RECIPES, classify_nodes, classify_regions
from ecofrontier.graph.nodes import Recipe, adjacency_of, scaled

# The better of PyTorch Geometric's GCN and Chebyshev networks, from the graphs' SOURCE.txt.
TARGETS = {
    "cora": 87.4,
    "citeseer": 75.7,
    "amazon_computers": 89.7,
    "musae_facebook": 94.4,
    "musae_github": 86.9,
}
SPLITS = 5
PEER_FORMS = ("ChebConv", "Chebyshev on its sparse product", "cached sparse GCNConv")


def graph(name: str) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    with np.load(SHARED / "graphs" / f"{name}.npz") as file:
        if "x_data" in file:
            parts = file["x_data"].astype(float), file["x_indices"], file["x_indptr"]
            x = sparse.csr_array(parts, shape=file["x_shape"])
        else:  # Pubmed comes without its features: simulate their size and density.
            x = sparse.random_array((len(file["labels"]), 500), density=0.1, format="csr", rng=0)
        return x, file["edges"].astype(int), file["labels"].astype(int)


def peer(peers: Peers, job: str, **arrays: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "given.npz"), Path(folder, "answer.npy")
        np.savez(given, **arrays)
        script = Path(__file__).with_name("classification_peer.py")
        subprocess.run([peers.python, "-W", "ignore", script, job, given, answer], check=True)
        return np.load(answer)


def accuracy(name: str) -> Iterator[list[str]]:
    x, edges, labels = graph(name)
    start = perf_counter()
    fits = (classify_nodes(x, edges=edges, labels=labels, seed=seed) for seed in range(SPLITS))
    found = 100 * np.array([fit.comparison["accuracy"] for fit in fits])
    ours, *baselines = (f"{mean:.2f}" for mean in found.mean(axis=0))
    each = duration((perf_counter() - start) / SPLITS)
    yield [name, f"{ours} ({found[:, 0].std(ddof=1):.1f})", str(TARGETS[name]), *baselines, each]


def epoch_time(lesson: networks.Lesson, sizes: tuple[int, int, int], recipe: Recipe) -> float:
    start = networks.untrained(sizes, recipe, 0)
    times = [process_time()]
    for _ in range(6):
        jax.block_until_ready(networks.stretch(*start, lesson, 0.01, 5e-5, jax.random.key(0)))
        times.append(process_time())
    return float(np.median(np.diff(times)[1:])) / networks.STRETCH


def epochs(peers: Peers | None) -> Iterator[list[str]]:
    """Processor time, which other programs disturb least. Only ours includes validation."""
    for name in ("pubmed", "amazon_computers"):
        x, edges, labels = graph(name)
        x, taught = scaled(x), np.arange(0, len(labels), 2)
        operator = scaled_laplacian(adjacency_of(edges, len(labels)))
        lesson = networks.Lesson(networks.on_device(x), operator, taught, labels[taught])
        sizes = x.shape[1], 64, int(labels.max()) + 1
        ours, smooth = (epoch_time(lesson, sizes, RECIPES[f][0]) for f in ("paper", "smooth"))
        cells = ["not run"] * len(PEER_FORMS)
        if peers:
            theirs = peer(peers, "epochs", x=x.astype("f").toarray(), edges=edges, labels=labels)
            cells = [f"{duration(seconds)} ({seconds / ours:.1f}x)" for seconds in theirs]
        yield [name, duration(ours), *cells, duration(smooth)]


def agreement(peers: Peers) -> Iterator[list[str]]:
    """On Citeseer, which has islands, with random weights on its edges."""
    _, edges, labels = graph("citeseer")
    random, count = np.random.default_rng(0), len(labels)
    edges = edges[edges[:, 0] != edges[:, 1]]
    x, ties = random.normal(size=(count, 16)).astype("f"), random.uniform(0.5, 2, len(edges))
    half = sparse.csr_array((ties, tuple(edges.T)), shape=(count, count))
    for width, order in ((4, 3), (32, 2)):
        layer = Chebyshev(16, width, order, key=jax.random.key(0))
        theirs = peer(peers, "layer", x=x, edges=edges, ties=ties, weight=layer.weight)
        operators = (scaled_laplacian(half + half.T, dense=dense) for dense in (True, False))
        gaps = [np.abs(layer(x, operator) - theirs).max() for operator in operators]
        assert max(gaps) < 1e-5, gaps
        yield [f"16 to {width}, order {order}", *(f"{gap:.1e}" for gap in gaps)]


def scale() -> Iterator[list[str]]:
    """Simulated grids of eight neighbours, whose classes are seen through noisy features."""
    for side in (50, 100, 200):
        line = sparse.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(side, side))
        edges = np.column_stack(sparse.triu(sparse.kron(line, line, "csr"), 1).nonzero())
        labels = (np.indices((side, side)) // 10).sum(axis=0).ravel() % 3
        x = np.eye(3, 10)[labels] + np.random.default_rng(0).normal(size=(side**2, 10))
        times = [perf_counter()]
        found = classify_nodes(x, edges=edges, labels=labels)
        times.append(perf_counter())
        found.explain(side**2 // 2)
        times.append(perf_counter())
        held = sum(part.nbytes for part in jax.tree.leaves(found.blend))
        counts = f"{side**2:,}", f"{len(edges):,}"
        scores = (f"{value:.1%}" for value in found.comparison["accuracy"][:2])
        yield [*counts, *map(duration, np.diff(times)), f"{held / 1e6:.1f} MB", *scores]


def fidelity() -> Iterator[list[str]]:
    """The mean probability of the predicted class, over 40 of Cora's test nodes."""
    x, edges, labels = graph("cora")
    for row in classify_nodes(x, edges=edges, labels=labels, explained=40).fidelity.itertuples():
        means = (f"{mean:.2f}" for mean in (row.probability, row.explained, row.random))
        yield [f"{row.part} {row.test}", *means]


def cities() -> Iterator[list[str]]:
    """Thirds of Chinese cities in 2017, told from five social and geographical features."""
    folder = SHARED / "panels" / "china-cities"
    features = [
        "secondary_share",
        "tertiary_share",
        "finance_ratio",
        "population",
        "terrain_relief",
    ]
    frame = pd.read_csv(folder / "city_dea_2009_2019.csv").query("year == 2017")
    frame = frame.dropna(subset=features)
    settings = {"regions": folder / "cities.geojson", "features": features, "explained": 0}
    for ratio in ("co2_edgar_t / gdp_real", "gdp_real / population"):
        graded = frame.assign(third=pd.qcut(frame.eval(ratio), 3, labels=False))
        fit = partial(classify_regions, graded, unit="city", label="third", **settings)
        found = np.mean([fit(seed=seed).comparison["accuracy"] for seed in range(10)], axis=0)
        yield [f"{ratio}, {len(frame)} cities", *(f"{mean:.1%}" for mean in found)]


def main() -> None:
    peers, parts = command_line(
        __doc__, [*TARGETS, "epochs", "agreement", "scale", "fidelity", "cities"]
    )
    if names := [name for name in parts if name in TARGETS]:
        header = ["Graph", f"Accuracy in {SPLITS} splits (s.d.)", "Target", "No graph", "Logistic"]
        rows = (row for name in names for row in accuracy(name))
        print_table([*header, "Commonest", "Time a split"], rows)
    if "epochs" in parts:
        print_table(["One epoch", "Paper form", *PEER_FORMS, "Smooth form"], epochs(peers))
    if "agreement" in parts and peers:
        print_table(["Largest gap to ChebConv", "Dense", "Sparse"], agreement(peers))
    if "scale" in parts:
        header = ["Nodes", "Edges", "Fit", "Explanation", "Arrays held", "Accuracy", "No graph"]
        print_table(header, scale())
    if "fidelity" in parts:
        print_table(["Test", "Everything", "Explained", "Random"], fidelity())
    if "cities" in parts:
        print_table(["Label, 10 splits", "Network", "No graph", "Logistic", "Commonest"], cities())


if __name__ == "__main__":
    main()
