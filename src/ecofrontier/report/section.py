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
class Map:
    """A value for each region. It is drawn if there are boundaries, and otherwise left out."""

    name: str
    title: str
    rows: pd.DataFrame  # label, period and value: a number or a category
    periods: Sequence[str]  # in order of time
    reading: str
    number: str = ".2f"  # the format of the legend's numbers
    centre: float | None = None  # the neutral value, if values fall on both sides of one
    colours: Mapping[str, str] | None = None  # of categories, in the legend's order
    links: Sequence[Sequence[str]] | None = None  # pairs of labels to join by a line
    # By period: a point, and a line around it, in longitude and latitude.
    rings: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[str]  # plain sentences; the first two also open the report
    blocks: Sequence[Figure | Map | Table]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]


def number_text(value: float) -> str:
    """Four significant digits, or the whole number if it has more.

    >>> [number_text(x) for x in (0.123456, 12.0, 1234567.8, 2e-7)]
    ['0.1235', '12', '1,234,568', '2e-07']
    """
    return f"{value:,.0f}" if 999.95 <= abs(value) < 1e15 else f"{value:z.4g}"


def label_text(value: Any) -> str:
    """A unit, period or group as people write it: 2016.0 is "2016", and a day has no time."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00")
