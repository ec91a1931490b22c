"""One module for each kind of result, named after its class, with a function `section(result)`."""

import re
from dataclasses import replace
from importlib import import_module

from ecofrontier.data.result import Result
from ecofrontier.regions.boundaries import Boundaries
from ecofrontier.report.maps import choropleth
from ecofrontier.report.section import Map, Section


def section_for(result: Result, boundaries: Boundaries | None = None) -> Section:
    """The result's section, with its maps drawn on its own boundaries or else on those given."""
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
