"""`plot` and `save`, for any result."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from ecofrontier.data.errors import DataError, require_choice
from ecofrontier.data.result import Result
from ecofrontier.data.wording import Language, speaking
from ecofrontier.neural.trained import Trained
from ecofrontier.regions.boundaries import Boundaries, RegionSource, read_boundaries
from ecofrontier.report.page import Chapter, page, specification
from ecofrontier.report.pictures import Painter, converted, font_advice, lacks_font, picture, svg
from ecofrontier.report.section import Figure
from ecofrontier.report.sections import section_for
from ecofrontier.report.spreadsheets import csv_bytes, workbook_bytes


def plot(
    result: Any,
    *,
    figure: str | None = None,
    regions: RegionSource = None,
    language: Language = "en",
    names: Mapping[str, str] | None = None,
) -> Any:
    """One of the result's figures in the report, as an Altair chart: by default the first.

    A notebook shows the chart, and `save` writes it. A fitted `NetworkRegressor` can be plotted
    too. With `regions`, a GeoDataFrame or a path, it is the map. `names` gives columns the names
    that readers should see.
    """
    if not hasattr(result, "history_"):
        _require_result(result)
    with _voice(language, names):
        chosen = _figure(result, figure, regions)
        drawn = specification(replace(chosen, chart=chosen.chart.properties(title=chosen.title)))
    return type(chosen.chart).from_dict(drawn, validate=False)


def save(
    result: Any,
    path: str | PathLike[str],
    *,
    figure: str | None = None,
    regions: RegionSource = None,
    language: Language = "en",
    names: Mapping[str, str] | None = None,
) -> None:
    """Write every table (.xlsx), the main table (.csv), a report (.html, .docx), one figure (.svg,
    .pdf, or .png at 300 dpi), or the trained model that `load` opens (.efmodel).

    The keywords are those of `plot`. With `regions`, a report has its maps.
    """
    path = Path(path)
    formats: dict[str, Callable[[], bytes]] = {}
    model = trained_model(result)
    if model is None or isinstance(result, Result):
        _require_result(result)
        formats = {
            ".xlsx": lambda: workbook_bytes({"": result}),
            ".csv": lambda: csv_bytes(next(iter(result.tables.values()))),
            ".html": lambda: page([_chapter(result, regions)], title=result.name).encode(),
            ".docx": lambda: _document(_chapter(result, regions)),
        }
    if formats or hasattr(result, "history_"):
        draw = partial(_picture, result, figure, regions)
        formats |= {f".{kind}": partial(draw, kind) for kind in ("svg", "pdf", "png")}
    if model is not None:
        formats |= dict.fromkeys([".efmodel", ".json"], lambda: saved_bytes(model))
    require_choice("The file's ending", path.suffix.lower(), formats)
    with _voice(language, names):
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


@contextmanager
def _voice(language: Language, names: Mapping[str, str] | None) -> Iterator[None]:
    require_choice("language", language, get_args(Language))
    if names is not None and not isinstance(names, Mapping):
        raise DataError('names must be a dictionary, such as {"gdp": "GDP (100 million yuan)"}.')
    with speaking(language, {str(key): str(name) for key, name in (names or {}).items()}):
        yield


def _boundaries(result: Any, regions: RegionSource) -> Boundaries | None:
    if regions is None:
        return None
    keys = getattr(getattr(result, "panel", result), "keys", None)
    if keys is None:
        raise DataError("This result has no value for each region, so there is nothing to map.")
    return read_boundaries(regions, keys.unit)


def _chapter(result: Result, regions: RegionSource) -> Chapter:
    return Chapter.of("result", result, _boundaries(result, regions))


def _figure(result: Any, name: str | None, regions: RegionSource) -> Figure:
    section = section_for(result, _boundaries(result, regions))
    figures = {each.name: each for each in section.figures}
    if not figures:
        raise DataError(f"This result ({result.name}) has nothing to draw.")
    name = name or (next(iter(figures)) if regions is None else "map")
    require_choice("figure", name, figures)
    return figures[name]


def _picture(result: Any, name: str | None, regions: RegionSource, kind: str) -> bytes:
    drawn = svg(specification(_figure(result, name, regions)))
    if kind != "svg" and lacks_font(drawn):
        raise DataError(font_advice())
    return converted(drawn, kind)


def _document(chapter: Chapter) -> bytes:
    with closing(Painter()) as painter:
        drawn = {
            name: painter.start(partial(picture, chart, ["png"]))
            for name, chart in chapter.files.items()
        }
        from ecofrontier.report.word import word_bytes  # brings in python-docx

        pictures = {name: each.result() for name, each in drawn.items()}
    if any("png" not in made for made in pictures.values()):
        raise DataError(font_advice())
    return word_bytes([chapter], pictures, title=chapter.result.name)


def _require_result(result: object) -> None:
    if not isinstance(result, Result):
        raise DataError(
            "The first argument must be what a method such as ecofrontier.efficiency returns, "
            f"not {type(result).__name__}."
        )
