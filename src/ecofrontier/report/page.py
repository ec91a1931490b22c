"""The report: one HTML file that needs no network."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import altair as alt
import pandas as pd
import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ecofrontier import __version__
from ecofrontier.data.result import Result
from ecofrontier.data.wording import language, say, spoken
from ecofrontier.regions.boundaries import Boundaries
from ecofrontier.report.briefs import briefs_for
from ecofrontier.report.charts import styled, worded
from ecofrontier.report.section import Figure, Section, Table, number_text
from ecofrontier.report.sections import section_for

MOST_ROWS = 1000  # of one table; the workbook has the rest
_VEGA_LITE = ".".join(alt.SCHEMA_VERSION.split(".")[:2])


@dataclass(frozen=True)
class Chapter:
    """A result under its step's name, with its section and its figures' specifications."""

    name: str
    result: Result
    section: Section
    specifications: Mapping[str, dict[str, Any]]

    @classmethod
    def of(cls, name: str, result: Result, boundaries: Boundaries | None = None) -> "Chapter":
        section = section_for(result, boundaries)
        drawn = {figure.name: specification(figure) for figure in section.figures}
        return cls(name, result, section, drawn)


def specification(figure: Figure) -> dict[str, Any]:
    # Validation takes longer than drawing, so it is left to the tests.
    return worded(styled(figure.chart).to_dict(validate=False))


def svg(specification: dict[str, Any]) -> str:
    return vl_convert.vegalite_to_svg(specification, vl_version=_VEGA_LITE, allowed_base_urls=[])


@cache
def chart_library() -> str:
    return vl_convert.javascript_bundle(vl_version=_VEGA_LITE)  # type: ignore[call-arg]


def page(
    chapters: Sequence[Chapter], *, title: str, subtitle: str = "", simulated: bool = False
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
    templates.filters |= {"laid_out": _laid_out, "setting": setting_text}
    titles = [chapter.section.title for chapter in chapters]
    headings = {
        chapter.name: text
        if titles.count(text) == 1
        else say("{title} ({name})", title=text, name=chapter.name)
        for chapter, text in zip(chapters, titles, strict=True)
    }
    return templates.get_template("report.html").render(
        title=title,
        say=say,
        language=language(),
        subtitle=subtitle,
        simulated=simulated,
        chapters=chapters,
        briefs=briefs_for({chapter.name: chapter.result for chapter in chapters}),
        headings=headings,
        library=chart_library(),
        version=__version__,
    )


def setting_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(setting_text, value)) or "none"
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {setting_text(item)}" for key, item in value.items()) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _laid_out(table: Table) -> dict[str, Any]:
    """A table's headings, and its cells as (text, number to sort by)."""
    frame = table.frame.head(MOST_ROWS)
    headings, columns = [], []
    for heading, column in frame.items():
        numeric = column.dtype.kind in "fiu"
        headings.append((heading, numeric))
        columns.append([_cell(value, numeric, table.formats.get(heading)) for value in column])
    return {"headings": headings, "rows": list(zip(*columns, strict=True)), "all": len(table.frame)}


def _cell(value: Any, numeric: bool, form: str | None) -> tuple[str, str | None]:
    if pd.isna(value):
        return "–", "" if numeric else None
    if not numeric:
        return ("yes" if value else "no") if pd.api.types.is_bool(value) else value if isinstance(
            value, str
        ) else str(value), None
    key = f"{value:.9g}" if math.isfinite(value) else ""
    return format(value, form) if form else number_text(value), key
