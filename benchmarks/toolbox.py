"""The further DEA models on 2,000 simulated rows, beside deapack where it has the model."""

from typing import Any

import numpy as np
import pandas as pd
from harness import COMPARISON, Peers, agreement, command_line, compared, print_table, timed
from samples import simulate

import ecofrontier as ef

ROWS = 2000
INPUTS, OUTPUTS = ["x0", "x1", "x2"], ["y0", "y1"]
EBM = {"epsilon": 0.4, "weights": dict.fromkeys(INPUTS, 1)}
# Our keywords, and the column that deapack's answer is compared with, if it has the model.
JOBS: dict[str, tuple[dict[str, Any], str | None]] = {
    "additive": ({"model": "additive", "slack_weights": "raw"}, "objective"),
    "ram": ({"model": "ram"}, "score"),
    "rdm": ({"model": "rdm"}, "score"),
    "ebm": ({"model": "ebm", "rts": "crs", "orientation": "input", **EBM}, "score"),
    "cost": ({"model": "cost", "rts": "crs", "input_prices": {"x0": 1, "x1": 2, "x2": 3}}, "score"),
    "groups": ({"model": "radial", "group_frontiers": True}, "technology_gap_ratio"),
    "restrictions": (
        {"model": "radial", "rts": "crs", "restrictions": [("x0", "x1", 0.5, 2)]},
        "score",
    ),
    "fdh": ({"model": "fdh"}, "score"),
    "nddf": ({"model": "nddf"}, None),
    "calibrated-ebm": ({"model": "ebm"}, None),
    "cross": ({"model": "radial", "rts": "crs", "cross_efficiency": "aggressive"}, None),
}


def row(name: str, peers: Peers | None) -> list[str]:
    keywords, column = JOBS[name]
    values = simulate(ROWS, 1, len(INPUTS), len(OUTPUTS)).panel().values
    groups = np.arange(ROWS) % 4
    frame = pd.DataFrame(values, columns=INPUTS + OUTPUTS).assign(unit=range(ROWS), group=groups)

    def call() -> np.ndarray:
        panel = ef.Panel(frame, unit="unit", group="group", inputs=INPUTS, outputs=OUTPUTS)
        return ef.efficiency(panel, **keywords).scores[column or "score"].to_numpy()

    ours, theirs = timed(call, budget=0.5), None
    if peers and column:
        x, y = np.hsplit(values, [len(INPUTS)])
        theirs = peers.run("deapack_toolbox", name=name, x=x, y=y, groups=groups)
    target = 2 if name == "fdh" else 100  # FDH is no linear programme, here or there
    return [
        *compared(name, ours, "deapack" if column else "none", theirs, target),
        agreement(ours, theirs),
    ]


if __name__ == "__main__":
    peers, names = command_line(__doc__, list(JOBS))
    print_table(COMPARISON, (row(name, peers) for name in names))
