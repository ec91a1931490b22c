"""Figures as files. Each is drawn once, as SVG, and its PNG and PDF are made from that."""

import json
import os
import re
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Lock, get_ident
from typing import Any, TypeVar

import altair as alt

from ecofrontier.data.wording import say
from ecofrontier.report.converter import Converter, here

VEGA_LITE = ".".join(alt.SCHEMA_VERSION.split(".")[:2])
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPE = re.compile(r"\\(?:(u00[01].|[bf])|.)")  # in JSON; the group is a control character
_CHINESE = re.compile("[\u3400-\u9fff]")
# Left to fall back from a Latin font, the converter may take Japanese forms of the characters.
_CHINESE_FONTS = (
    "Microsoft YaHei, PingFang SC, Hiragino Sans GB, Noto Sans CJK SC, Source Han Sans SC, "
    "WenQuanYi Micro Hei, SimHei, sans-serif"
)
_DPI = 300
_SCALE = 72 / 96  # The converter takes an SVG pixel for 1/72 inch, and browsers take it for 1/96.
_MOST_CONVERTERS = 4
_BUNDLE: list[str] = []

Picture = dict[str, bytes]  # by format
Call = Callable[..., Any]  # `here`, or a `Converter`
Made = TypeVar("Made")


def chart_library(call: Call = here) -> str:
    """The script that draws charts in a browser. Bundling it takes seconds, so it is kept."""
    if not _BUNDLE:
        _BUNDLE.append(call("javascript_bundle", vl_version=VEGA_LITE))
    return _BUNDLE[0]


def svg(specification: dict[str, Any], call: Call = here) -> str:
    # A character that XML forbids, such as Word's line break, would abort the whole process.
    text = json.dumps(specification, ensure_ascii=False)
    text = NOT_XML.sub(" ", _ESCAPE.sub(lambda found: " " if found[1] else found[0], text))
    clean = json.loads(text)
    if _CHINESE.search(text):
        clean["config"] = clean.get("config", {}) | {"font": _CHINESE_FONTS}
    return call("vegalite_to_svg", clean, vl_version=VEGA_LITE, allowed_base_urls=[])


def converted(drawing: str, kind: str, call: Call = here) -> bytes:
    if kind == "png":
        return call("svg_to_png", drawing, scale=_SCALE, ppi=_DPI)
    return call("svg_to_pdf", drawing) if kind == "pdf" else drawing.encode()


def lacks_font(drawing: str) -> bool:
    """Whether a PNG or PDF of this SVG would show boxes in place of Chinese."""
    return bool(_CHINESE.search(drawing)) and not draws("效", "率")


@cache
def draws(first: str, second: str) -> bool:
    """Whether two characters come out differently, as two boxes or two blanks do not."""
    form = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">'
        f'<text y="15" font-family="{_CHINESE_FONTS}">{{}}</text></svg>'
    )
    return here("svg_to_png", form.format(first)) != here("svg_to_png", form.format(second))


def font_advice() -> str:
    return say(
        "This computer has no Chinese font, so figures with Chinese text cannot be made as PNG or "
        "PDF, or put into Word. Install Noto Sans CJK SC (on Debian or Ubuntu, the package "
        "fonts-noto-cjk) or Microsoft YaHei, and run again."
    )


class Painter:
    """Draws in other processes, beside the caller's own work."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_CONVERTERS))
        self._converters: dict[int, Converter] = {}  # by thread
        self._lock, self._closed = Lock(), False

    def start(self, work: Callable[[Call], Made]) -> Future[Made]:
        return self._threads.submit(work, self._call)

    def close(self) -> None:
        """Stop at once, whatever is being drawn."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
        for converter in self._converters.values():
            converter.close()

    def _call(self, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            if get_ident() not in self._converters and not self._closed:
                self._converters[get_ident()] = Converter()
        return self._converters[get_ident()](*arguments, **keywords)


def picture(specification: dict[str, Any], formats: Collection[str], call: Call) -> Picture:
    """A figure that `lacks_font` gets its SVG alone."""
    drawing = svg(specification, call)
    kinds = ["svg", *([] if lacks_font(drawing) else formats)]
    return {kind: converted(drawing, kind, call) for kind in kinds}
