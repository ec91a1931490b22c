"""PyTorch Geometric's side of classification.py. It runs in the peers' interpreter."""

import sys
from collections.abc import Callable
from time import process_time

import numpy as np
import torch
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.nn import ChebConv, GCNConv
from torch_geometric.utils import degree, spmm, to_torch_csr_tensor, to_undirected


class LeanChebyshev(torch.nn.Module):
    """Order 2, with the weights applied first and a cached sparse Laplacian, as ours has."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(inputs, 3 * outputs)

    def forward(self, x: torch.Tensor, laplacian: torch.Tensor) -> torch.Tensor:
        own, near, far = self.linear(x).chunk(3, dim=1)
        return own - far + spmm(laplacian, near + 2 * spmm(laplacian, far.contiguous()))


def epoch_time(layer: Callable, x: torch.Tensor, graph: torch.Tensor, y: torch.Tensor) -> float:
    first, second = layer(x.shape[1], 64), layer(64, int(y.max()) + 1)
    adam = torch.optim.Adam([*first.parameters(), *second.parameters()], 0.01, weight_decay=5e-5)
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < 1:
        start = process_time()
        adam.zero_grad()
        cross_entropy(second(dropout(first(x, graph).relu()), graph)[::2], y[::2]).backward()
        adam.step()
        times.append(process_time() - start)
    return float(np.median(times[1:]))


def epochs(x: torch.Tensor, edges: torch.Tensor, labels: torch.Tensor) -> list[float]:
    index = to_undirected(edges.T)
    roots = degree(index[0], len(x)).rsqrt()
    laplacian = to_torch_csr_tensor(index, -roots[index[0]] * roots[index[1]], size=len(x))
    adjacency = to_torch_csr_tensor(index, size=len(x))
    return [
        epoch_time(lambda *sizes: ChebConv(*sizes, K=3), x, index, labels),
        epoch_time(LeanChebyshev, x, laplacian, labels),
        epoch_time(lambda *sizes: GCNConv(*sizes, cached=True), x, adjacency, labels),
    ]


def layer(
    x: torch.Tensor, edges: torch.Tensor, ties: torch.Tensor, weight: torch.Tensor
) -> np.ndarray:
    convolution = ChebConv(*weight.shape[1:], K=len(weight), bias=False)
    for linear, ours in zip(convolution.lins, weight, strict=True):
        linear.weight.data = ours.T
    return convolution(x, *to_undirected(edges.T, ties.float())).detach().numpy()


if __name__ == "__main__":
    torch.set_num_threads(1)
    job, given, answer = sys.argv[1:]
    arrays = {name: torch.from_numpy(array) for name, array in np.load(given).items()}
    np.save(answer, {"epochs": epochs, "layer": layer}[job](**arrays))
