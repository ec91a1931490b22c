"""What the peers are asked to do. This file runs in their interpreter, without ecofrontier.

A job takes named arrays and returns the call to be timed, which gives the answer as one array.
So a peer's imports are not timed. `harness.Peers.run` starts this file.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np

Call = Callable[[], np.ndarray]


def dealib_radial(x: np.ndarray, y: np.ndarray, slacks: bool) -> Call:
    """Input-oriented scores under variable returns."""
    import dealib

    return lambda: dealib.dea(x, y, rts="vrs", orientation="input", two_phase=bool(slacks)).eff


def dealib_malmquist(x: np.ndarray, y: np.ndarray) -> Call:
    """Indices for each pair of periods, from arrays of (periods, units, variables)."""
    import dealib

    def change(t: int) -> np.ndarray:
        return dealib.malmq(x[t - 1], y[t - 1], x[t], y[t], rts="crs", orientation="input").m

    return lambda: np.concatenate([change(t) for t in range(1, len(x))])


def deapack_sbm(x: np.ndarray, y: np.ndarray, b: np.ndarray) -> Call:
    """Plain SBM scores with bad outputs under variable returns, all rows pooled."""
    import deapack
    import pandas as pd

    roles = {"inputs": x, "outputs": y, "bad_outputs": b}
    names = {role: [f"{role}{i}" for i in range(v.shape[1])] for role, v in roles.items()}
    frame = pd.DataFrame(np.hstack([x, y, b]), columns=np.concatenate(list(names.values())))

    def call() -> np.ndarray:
        data = deapack.DEAData.from_frame(frame, **names)
        result = deapack.UndesirableSBM(returns_to_scale="vrs").fit(data)
        return result.summary()["score"].to_numpy(float)

    return call


def deapack_toolbox(name: np.ndarray, x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Call:
    """One of the further models, with the settings that toolbox.py gives to ours."""
    import deapack
    import pandas as pd

    inputs, outputs = [f"x{i}" for i in range(x.shape[1])], [f"y{i}" for i in range(y.shape[1])]
    frame = pd.DataFrame(np.hstack([x, y]), columns=inputs + outputs).assign(group=groups)
    calibration = deapack.DeclaredEBMCalibration(
        0.4, dict.fromkeys(inputs, 1 / len(inputs)), "benchmark", "none", "simulated", "none"
    )
    prices = deapack.PriceData.common(input_prices={n: i + 1.0 for i, n in enumerate(inputs)})
    # Each ratio of the first two inputs' prices from 0.5 to 2, as the generators of a cone.
    cone = np.eye(len(inputs))
    cone[0, 1] = cone[1, 0] = 0.5
    provenance = deapack.ConeRestrictionProvenance(
        "benchmark", "none", "simulated", "none", tuple(inputs), tuple(outputs)
    )
    model, column = {
        "additive": (deapack.AdditiveDEA(), "score"),
        "ram": (deapack.RAM(), "efficiency"),
        "rdm": (deapack.RDM(), "efficiency"),
        "ebm": (deapack.InputOrientedEpsilonBasedDEA(calibration=calibration), "score"),
        "cost": (deapack.CostEfficiency(), "score"),
        "fdh": (deapack.FDH(), "score"),
        "groups": (deapack.RadialMetafrontierDEA(orientation="input"), "score"),
        "restrictions": (
            deapack.PolyhedralConeRatioDEA(
                cone, np.eye(len(outputs)), restriction_provenance=provenance
            ),
            "score",
        ),
    }[str(name)]

    group = "group" if name == "groups" else None

    def call() -> np.ndarray:
        data = deapack.DEAData.from_frame(frame, inputs=inputs, outputs=outputs, group=group)
        result = model.fit(data, prices) if name == "cost" else model.fit(data)
        return result.summary()[column].to_numpy(float)

    return call


def main(job: str, given: str, answered: str) -> None:
    call = globals()[job](**np.load(given))
    times: list[float] = []
    while len(times) < 5 and sum(times) < 5:
        start = perf_counter()
        answer = call()
        times.append(perf_counter() - start)
    np.savez(Path(answered), answer=answer, seconds=np.median(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
