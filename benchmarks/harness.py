"""What every benchmark needs: timing, a peer run on the same data, and a Markdown table."""

import argparse
import os
import platform
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

SHARED = Path(__file__).resolve().parents[2] / "shared"
COMPARISON = ("Job", "ecofrontier", "Peer", "Peer's time", "Ratio", "Target", "Answers")
TOLERANCE = 1e-6


class Timed(NamedTuple):
    seconds: float
    answer: Any


def timed(call: Callable[[], Any], budget: float = 2.0) -> Timed:
    """The median of at least three calls, after one that loads the compiled code."""
    answer = call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return Timed(float(np.median(times)), answer)


class Peers:
    """The interpreter in which the packages of requirements-peers.txt are installed."""

    def __init__(self, python: str) -> None:
        self.python = python

    def run(self, job: str, **arrays: Any) -> Timed:
        """Time the function of that name in peer_jobs.py."""
        with tempfile.TemporaryDirectory() as folder:
            given, answered = Path(folder, "given.npz"), Path(folder, "answered.npz")
            np.savez(given, **arrays)
            script = Path(__file__).with_name("peer_jobs.py")
            subprocess.run([self.python, script, job, given, answered], check=True)
            with np.load(answered) as found:
                return Timed(float(found["seconds"]), found["answer"])


def command_line(description: str | None, parts: Sequence[str]) -> tuple[Peers | None, list[str]]:
    """The peers, if an interpreter was named, and the parts of the benchmark to run."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--peers",
        metavar="PYTHON",
        default=os.environ.get("ECOFRONTIER_PEERS"),
        help="the peers' interpreter (default: ECOFRONTIER_PEERS); without one, no peer is run",
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="parts to run")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
    return Peers(options.peers) if options.peers else None, list(options.only)


def compared(job: str, ours: Timed, peer: str, theirs: Timed | None, target: int) -> list[str]:
    """A row under COMPARISON, less its last cell."""
    figures = ["not run", ""]
    if theirs:
        figures = [duration(theirs.seconds), f"{theirs.seconds / ours.seconds:,.0f}x"]
    return [job, duration(ours.seconds), peer, *figures, f"{target}x"]


def agreement(
    ours: Timed, theirs: Timed | None, referee: Callable[[int], float] | None = None
) -> str:
    """How the answers compare. A difference ends the run, unless `referee(position)` is with us."""
    if theirs is None:
        return ""
    apart = np.flatnonzero(~np.isclose(ours.answer, theirs.answer, rtol=0, atol=TOLERANCE))
    right = [referee(k) for k in apart] if referee else theirs.answer[apart]
    np.testing.assert_allclose(ours.answer[apart], right, rtol=0, atol=TOLERANCE)
    return f"peer wrong in {len(apart):,} of {len(ours.answer):,}" if len(apart) else "agree"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row is printed as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
