"""What the report says of one result: findings first, then figures and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Figure:
    name: str  # for its file, and for `plot(result, figure=name)`
    title: str
    chart: Any  # an Altair chart
    reading: str  # how to read it


@dataclass(frozen=True)
class Table:
    title: str
    frame: pd.DataFrame  # with headers as the reader should see them
    reading: str = ""
    # Format specifications by header, such as ".1%". Other decimals get four significant digits.
    formats: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[str]  # plain sentences; the first two also open the report
    blocks: Sequence[Figure | Table]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]
