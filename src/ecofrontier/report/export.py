"""`plot` and `save`, for any result."""

import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

from ecofrontier.data.errors import DataError, require_choice
from ecofrontier.data.result import Result
from ecofrontier.neural.trained import Trained
from ecofrontier.regions.boundaries import RegionSource, read_boundaries
from ecofrontier.report.charts import styled
from ecofrontier.report.page import Chapter, page
from ecofrontier.report.sections import section_for
from ecofrontier.report.spreadsheets import csv_bytes, workbook_bytes


def plot(result: Any, *, figure: str | None = None, regions: RegionSource = None) -> Any:
    """One of the result's figures in the report, as an Altair chart: by default the first.

    A notebook shows the chart, and its `.save("name.svg")` writes SVG, PNG or PDF. A fitted
    `NetworkRegressor` can be plotted too. With `regions`, a GeoDataFrame or a path, it is the map.
    """
    if not hasattr(result, "history_"):
        _require_result(result)
    boundaries = None
    if regions is not None:
        keys = getattr(getattr(result, "panel", result), "keys", None)
        if keys is None:
            raise DataError("This result has no value for each region, so there is nothing to map.")
        boundaries, figure = read_boundaries(regions, keys.unit), figure or "map"
    figures = {each.name: each for each in section_for(result, boundaries).figures}
    if not figures:
        raise DataError(f"This result ({result.name}) has nothing to draw.")
    figure = figure or next(iter(figures))
    require_choice("figure", figure, figures)
    return styled(figures[figure].chart.properties(title=figures[figure].title))


def save(result: Any, path: str | PathLike[str]) -> None:
    """Write every table (.xlsx), the main table (.csv), a report (.html), or the trained model
    that `load` opens (.efmodel).
    """
    path, formats = Path(path), {}
    model = trained_model(result)
    if model is None or isinstance(result, Result):
        _require_result(result)
        formats = {
            ".xlsx": lambda: workbook_bytes({"": result}),
            ".csv": lambda: csv_bytes(next(iter(result.tables.values()))),
            ".html": lambda: page([Chapter.of("result", result)], title=result.name).encode(),
        }
    if model is not None:
        formats |= dict.fromkeys([".efmodel", ".json"], lambda: saved_bytes(model))
    require_choice("The file's ending", path.suffix.lower(), formats)
    content = formats[path.suffix.lower()]()
    try:
        # A file that is already there stays whole until the new one is.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise DataError(
            f"Cannot write {path}: {error.strerror}. Check that its folder exists, and that the "
            "file is not open in another program."
        ) from None


def trained_model(result: object) -> Trained | None:
    """The model of a result or of a fitted estimator, or a loaded model itself."""
    found = (result, getattr(result, "model", None), getattr(result, "model_", None))
    return next((model for model in found if isinstance(model, Trained)), None)


def saved_bytes(model: Trained) -> bytes:
    from ecofrontier.neural.storage import model_bytes  # brings in scikit-learn, which is slow

    return model_bytes(model)


def _require_result(result: object) -> None:
    if not isinstance(result, Result):
        raise DataError(
            "The first argument must be what a method such as ecofrontier.efficiency returns, "
            f"not {type(result).__name__}."
        )
