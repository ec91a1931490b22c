"""One module for each kind of result, named after its class, with a function `section(result)`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from ecofrontier.data.result import Result
from ecofrontier.data.wording import keep_as_typed
from ecofrontier.regions.boundaries import Boundaries
from ecofrontier.report.maps import choropleth
from ecofrontier.report.section import Map, Section

# The settings that hold the user's names, for results that have no `Keys` to tell them.
_NAMING = ("unit", "period", "indicators", "target", "x", "y", "factors", "subsystems")


def section_for(result: Result, boundaries: Boundaries | None = None) -> Section:
    """The result's section, with its maps drawn on its own boundaries or else on those given."""
    keep_as_typed(_users_words(result))
    module = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(result).__name__).lower()
    section = import_module(f"{__name__}.{module}").section(result)
    boundaries = getattr(result, "boundaries", None) or boundaries
    blocks = [
        choropleth(block, boundaries)
        if isinstance(block, Map) and boundaries and len(block.rows)
        else block
        for block in section.blocks
    ]
    return replace(section, blocks=[block for block in blocks if not isinstance(block, Map)])


def _users_words(result: Result) -> Iterator[object]:
    settings = getattr(result, "settings", {})
    for named in filter(None, map(settings.get, _NAMING)):
        yield from [named] if isinstance(named, str) else named
    if keys := getattr(getattr(result, "panel", result), "keys", None):
        # "efficiency.score" is a column that a step of ours has added.
        yield from (word for word in keys.words if not re.fullmatch(r"\w+\.\w+", str(word)))
    elif unit := settings.get("unit") or getattr(result, "unit", None):
        for table in result.tables.values():
            yield from table[unit].unique() if unit in table else ()
