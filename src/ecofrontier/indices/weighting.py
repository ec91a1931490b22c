"""Indicators nested in subsystems, and how much each counts."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import entr

from ecofrontier.data.ahp import Comparison, comparison_matrix, priorities
from ecofrontier.data.columns import Names, as_names, matching
from ecofrontier.data.errors import DataError, listing, suggestion
from ecofrontier.lp.problem import Floats

Weighting = Literal["entropy", "critic", "equal", "ahp"]
WHOLE = "score"


class Hierarchy:
    """The whole index holds the subsystems and indicators that no subsystem holds."""

    def __init__(self, indicators: Sequence[str], subsystems: Mapping[str, Names]) -> None:
        self.indicators = list(indicators)
        self.subsystems = list(subsystems)
        if taken := [name for name in subsystems if matching([*indicators, WHOLE, "rank"], name)]:
            raise DataError(f'A subsystem cannot be named "{taken[0]}": that name is in use.')
        self.parent: dict[str, str] = {}
        for name, members in subsystems.items():
            if not as_names(members):
                raise DataError(f"The subsystem {name} is empty.")
            for member in (self.find(each, f"subsystem {name}") for each in as_names(members)):
                if member in self.parent:
                    raise DataError(f"{member} is in both {self.parent[member]} and {name}.")
                self.parent[member] = name
        self.parent = {name: self.parent.get(name, WHOLE) for name in (*subsystems, *indicators)}
        for name in subsystems:
            self.lineage(name)

    def find(self, name: str, where: str) -> str:
        known = [*self.indicators, *self.subsystems]
        if not matching(known, name):
            raise DataError(
                f'{where}: "{name}" is not among the positive, negative and target indicators or '
                f"the subsystems. {suggestion(name, known)}"
            )
        return matching(known, name)[0]

    def lineage(self, name: str) -> list[str]:
        """The name, then each subsystem above it, up to the whole."""
        line = [name]
        while line[-1] != WHOLE:
            line.append(self.parent[line[-1]])
            if line[-1] in line[:-1]:
                raise DataError(f"The subsystem {line[-1]} contains itself.")
        return line

    def children(self, name: str) -> list[str]:
        return [child for child, parent in self.parent.items() if parent == name]

    def within(self, name: str) -> np.ndarray:
        """Which indicators lie anywhere under the name."""
        return np.array([name in self.lineage(indicator) for indicator in self.indicators])

    def compounded(self, importance: Mapping[str, float]) -> Floats:
        """Each indicator's weight, from everything's importance beside its siblings."""
        share = {
            name: importance[name] / (sum(importance[s] for s in self.children(parent)) or 1.0)
            for name, parent in self.parent.items()
        }
        return np.array(
            [np.prod([share[n] for n in self.lineage(i)[:-1]]) for i in self.indicators]
        )


def entropy_weights(scaled: Floats) -> Floats:
    """1 - e, where e is the entropy of a column's shares. Every column must vary."""
    return 1 - entr(scaled / scaled.sum(axis=0)).sum(axis=0) / np.log(len(scaled))


def critic_weights(scaled: Floats) -> Floats:
    """A column's standard deviation times its conflict with the others (Diakoulaki et al. 1995)."""
    conflict = (1 - np.atleast_2d(np.corrcoef(scaled.T))).sum(axis=0)
    return scaled.std(axis=0) * (conflict if conflict.max() > 1e-9 else 1.0)


def given_weights(tree: Hierarchy, given: Mapping[str, float]) -> Floats:
    """A subsystem with no weight of its own has the sum of its members'."""
    stated = {tree.find(name, "weights"): weight for name, weight in given.items()}
    if absent := [name for name in tree.indicators if name not in stated]:
        raise DataError(f"weights has no value for {listing(absent)}.")
    if not all(0 <= weight < np.inf for weight in stated.values()):
        raise DataError("weights must be numbers of 0 or more.")

    def importance(name: str) -> float:
        return stated[name] if name in stated else sum(map(importance, tree.children(name)))

    return tree.compounded({name: importance(name) for name in tree.parent})


def ahp_weights(tree: Hierarchy, comparisons: Sequence[Comparison]) -> tuple[Floats, pd.DataFrame]:
    """The weights, and the consistency ratio of the comparisons within each subsystem."""
    for first, second, _ in comparisons:
        if len({tree.parent[tree.find(name, "comparisons")] for name in (first, second)}) > 1:
            raise DataError(f"{first} and {second} are not members of one subsystem.")
    importance, ratios = dict[str, float](), dict[str, float]()
    for name in (WHOLE, *tree.subsystems):
        members = tree.children(name)
        weights, ratios[name] = priorities(comparison_matrix(members, comparisons))
        importance |= dict(zip(members, weights, strict=True))
    table = pd.DataFrame({"within": list(ratios), "consistency_ratio": list(ratios.values())})
    return tree.compounded(importance), table
