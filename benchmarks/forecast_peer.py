"""SC-LSTM on PyTorch Geometric's ChebConv, and GConvLSTM, for forecast.py."""

import copy
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from torch_geometric.nn import ChebConv

given = np.load(sys.argv[1])
x = torch.tensor(given["x"]).transpose(0, 1).contiguous()  # periods, regions, variables
edges = torch.tensor(given["edges"]).long()
VARIABLES, HIDDEN, TERMS = x.shape[2], int(given["hidden"]), int(given["order"]) + 1
LARGEST = torch.tensor(2.0)


class SCLSTM(torch.nn.Module):
    def __init__(self):
        super().__init__()
        sizes = [(VARIABLES, HIDDEN), (HIDDEN, VARIABLES), (HIDDEN, HIDDEN), (HIDDEN, VARIABLES)]
        self.layers = torch.nn.ModuleList(ChebConv(*size, TERMS) for size in sizes)
        self.lstm = torch.nn.LSTM(2 * VARIABLES, HIDDEN)

    def forward(self, x, edges):
        def through(place, values):
            return self.layers[place](values, edges, lambda_max=LARGEST)

        context = through(1, through(0, x).relu())
        return through(3, through(2, self.lstm(torch.cat([x, context], -1))[0]).relu())

    @torch.no_grad()
    def with_given_weights(self):
        for layer, place in zip(self.layers, (0, 2, 6, 8), strict=True):
            for linear, weight in zip(layer.lins, given[f"w{place}"], strict=True):
                linear.weight.copy_(torch.tensor(weight.T))
        gates = torch.tensor(given["w4"].T)
        self.lstm.weight_ih_l0.copy_(gates[:, : 2 * VARIABLES])
        self.lstm.weight_hh_l0.copy_(gates[:, 2 * VARIABLES :])
        self.lstm.bias_ih_l0.zero_()
        self.lstm.bias_hh_l0.zero_()
        return self


class Recurrent(torch.nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell, self.output = cell(VARIABLES, HIDDEN, TERMS), torch.nn.Linear(HIDDEN, VARIABLES)

    def forward(self, x, edges):
        hidden, cell, states = None, None, []
        for period in x:
            hidden, cell = self.cell(period, edges, H=hidden, C=cell, lambda_max=LARGEST)
            states.append(hidden)
        return self.output(torch.stack(states).relu())


def fit(model, edges, epochs):
    adam, least, best = torch.optim.Adam(model.parameters(), float(given["rate"])), np.inf, None
    for _ in range(epochs):
        adam.zero_grad()
        errors = ((model(x[:-1], edges) - x[1:]) ** 2 + 0.01).sqrt()
        if errors[-2:].sum().item() < least:
            least, best = errors[-2:].sum().item(), copy.deepcopy(model.state_dict())
        errors[:-2].mean().backward()
        adam.step()
    model.load_state_dict(best)


def seconds(build):
    """Of one fit with the graph and one without, after a warm-up, on the faster thread count."""
    trials = {}
    for threads in (1, 1, 2):
        torch.set_num_threads(threads)
        start = perf_counter()
        fit(build(), edges, 3)
        trials[threads] = perf_counter() - start
    torch.set_num_threads(min(trials, key=trials.get))
    start = perf_counter()
    for ties in (edges, edges[:, :0]):
        fit(build(), ties, int(given["epochs"]))
    return perf_counter() - start


times = [seconds(SCLSTM), np.nan]
if temporal := find_spec("torch_geometric_temporal"):
    # The package's own __init__ imports compiled extensions that this layer does not use.
    source = Path(temporal.origin).parent / "nn" / "recurrent" / "gconv_lstm.py"
    layer = runpy.run_path(str(source))["GConvLSTM"]
    times[1] = seconds(lambda: Recurrent(layer))
output = SCLSTM().with_given_weights()(x, edges).detach().transpose(0, 1).numpy()
np.savez(sys.argv[2], seconds=times, output=output)
