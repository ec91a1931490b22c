"""One module for each kind of result, named after its class, with a function `section(result)`."""

import re
from importlib import import_module

from ecofrontier.data.result import Result
from ecofrontier.report.section import Section


def section_for(result: Result) -> Section:
    module = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(result).__name__).lower()
    return import_module(f"{__name__}.{module}").section(result)
