"""The report: one HTML file that needs no network."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd
from altair.utils.schemapi import debug_mode
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ecofrontier import __version__
from ecofrontier.data.result import Result
from ecofrontier.data.wording import language, say, spoken
from ecofrontier.regions.boundaries import Boundaries
from ecofrontier.report.briefs import briefs_for
from ecofrontier.report.charts import styled, worded
from ecofrontier.report.methods import methods_of, pieces
from ecofrontier.report.pictures import chart_library
from ecofrontier.report.section import Figure, Section, Table, number_text
from ecofrontier.report.sections import section_for

MOST_ROWS = 1000  # of one table; the workbook has the rest
MOST_OPENING = 6  # steps on the first screen
# Results that answer a study's questions come before those that check or refine an answer.
_LEADING = (
    "Efficiency",
    "Productivity",
    "Rating",
    "Drivers",
    "CompositeIndex",
    "Coordination",
    "Forecast",
    "Disparity",
    "Autocorrelation",
    "Landcover",
)


@dataclass(frozen=True)
class Chapter:
    """A result under its step's name, with its section and its figures' specifications."""

    name: str
    result: Result
    section: Section
    specifications: Mapping[str, dict[str, Any]]

    @classmethod
    def of(cls, name: str, result: Result, boundaries: Boundaries | None = None) -> "Chapter":
        with debug_mode(False):  # or Altair validates each part of a chart as it is made
            section = section_for(result, boundaries)
            drawn = {figure.name: specification(figure) for figure in section.figures}
        return cls(name, result, section, drawn)

    def file(self, figure: str) -> str:
        return f"{self.name}_{figure}"

    @property
    def files(self) -> dict[str, dict[str, Any]]:
        """The specifications, by the names of their files without an ending."""
        return {self.file(name): drawn for name, drawn in self.specifications.items()}


Findings = list[tuple[Chapter, Sequence[str]]]


def key_findings(chapters: Sequence[Chapter]) -> tuple[Findings, Findings]:
    """What fits on the first screen, and the other steps' findings, both in the study's order."""
    found = [chapter for chapter in chapters if chapter.section.findings]
    kinds = [type(chapter.result).__name__ for chapter in found]

    def precedence(place: int) -> tuple[bool, bool, int]:
        kind = kinds[place]
        rank = _LEADING.index(kind) if kind in _LEADING else len(_LEADING)
        return kind == "DataSummary", kind in kinds[:place], rank

    opening = sorted(range(len(found)), key=precedence)[:MOST_OPENING]
    each = 2 if len(found) <= 4 else 1
    said = [(chapter, chapter.section.findings[:each]) for chapter in found]
    return [said[i] for i in sorted(opening)], [s for i, s in enumerate(said) if i not in opening]


def headings_of(chapters: Sequence[Chapter]) -> dict[str, str]:
    titles = [chapter.section.title for chapter in chapters]
    return {
        chapter.name: text
        if titles.count(text) == 1 or chapter.name == text.lower()
        else say("{title} ({name})", title=text, name=chapter.name)
        for chapter, text in zip(chapters, titles, strict=True)
    }


def specification(figure: Figure) -> dict[str, Any]:
    # Validation takes longer than drawing, so it is left to the tests.
    drawn = figure.chart.to_dict(validate=False)
    # Styling the chart itself would copy all of its data.
    style = styled(alt.Chart({"values": []}).mark_point()).to_dict(validate=False)["config"]
    return worded(drawn | {"config": style})


def page(
    chapters: Sequence[Chapter],
    *,
    title: str,
    subtitle: str = "",
    simulated: bool = False,
    library: str = "",
) -> str:
    templates = Environment(
        loader=PackageLoader("ecofrontier.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else spoken(value),
    )
    templates.tests["figure"] = lambda block: isinstance(block, Figure)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters |= {"laid_out": laid_out, "pieces": pieces}
    results, headings = {c.name: c.result for c in chapters}, headings_of(chapters)
    methods, references = methods_of(results, headings)
    opening, others = key_findings(chapters)
    shapes: dict[str, int] = {}
    charts = {
        name: _sharing(drawn, shapes)
        for chapter in chapters
        for name, drawn in chapter.files.items()
    }
    return templates.get_template("report.html").render(
        title=title,
        say=say,
        language=language(),
        subtitle=subtitle,
        simulated=simulated,
        chapters=chapters,
        briefs=briefs_for(results),
        opening=opening,
        others=others,
        methods=methods,
        references=references,
        charts=charts,
        shapes=[json.loads(shape) for shape in shapes],
        headings=headings,
        library=library or chart_library(),
        version=__version__,
    )


def _sharing(part: Any, shapes: dict[str, int]) -> Any:
    """A specification whose outlines are places in `shapes`, so that all maps hold them once."""
    if isinstance(part, list):
        return [_sharing(item, shapes) for item in part]
    if not isinstance(part, dict):
        return part
    if part.get("type") == "Feature":
        return part | {"geometry": shapes.setdefault(json.dumps(part["geometry"]), len(shapes))}
    return {key: _sharing(value, shapes) for key, value in part.items()}


def laid_out(table: Table, most: int = MOST_ROWS) -> dict[str, Any]:
    """A table's headings, and its cells as (text, number to sort by)."""
    frame = table.frame.head(most)
    headings, columns = [], []
    for heading, column in frame.items():
        numeric = column.dtype.kind in "fiu"
        headings.append((heading, numeric))
        columns.append([_cell(value, numeric, table.formats.get(heading)) for value in column])
        if numeric and heading == "p-value":
            columns[-1] = [
                ("< 0.001" if small else text, key)
                for (text, key), small in zip(columns[-1], column < 0.001, strict=True)
            ]
    return {"headings": headings, "rows": list(zip(*columns, strict=True)), "all": len(table.frame)}


def _cell(value: Any, numeric: bool, form: str | None) -> tuple[str, str | None]:
    if pd.isna(value):
        return "–", "" if numeric else None
    if pd.api.types.is_bool(value):
        return "yes" if value else "no", None
    if not numeric:
        return value if isinstance(value, str) else str(value), None
    key = f"{value:.9g}" if math.isfinite(value) else ""
    return format(value, form) if form else number_text(value), key
