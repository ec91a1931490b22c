"""Figures as files. Each is drawn once, as SVG, and its PNG and PDF are made from that."""

import json
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import altair as alt
import vl_convert

from ecofrontier.data.wording import say
from ecofrontier.report import converter

VEGA_LITE = ".".join(alt.SCHEMA_VERSION.split(".")[:2])
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPE = re.compile(r"\\(?:(u00[01].|[bf])|.)")  # in JSON; the group is a control character
_CHINESE = re.compile("[\u3400-\u9fff]")
# Left to fall back from a Latin font, the converter may take Japanese forms of the characters.
_CHINESE_FONTS = (
    "Microsoft YaHei, PingFang SC, Hiragino Sans GB, Noto Sans CJK SC, Source Han Sans SC, "
    "WenQuanYi Micro Hei, SimHei, sans-serif"
)
_BATCH = 6  # figures for one process

Pictures = dict[str, dict[str, bytes]]  # by figure, then by format


def svg(specification: dict[str, Any]) -> str:
    # A character that XML forbids, such as Word's line break, would abort the whole process.
    text = json.dumps(specification, ensure_ascii=False)
    text = NOT_XML.sub(" ", _ESCAPE.sub(lambda found: " " if found[1] else found[0], text))
    clean = json.loads(text)
    if _CHINESE.search(text):
        clean["config"] = clean.get("config", {}) | {"font": _CHINESE_FONTS}
    return vl_convert.vegalite_to_svg(clean, vl_version=VEGA_LITE, allowed_base_urls=[])


def lacks_font(drawing: str) -> bool:
    """Whether a PNG or PDF of this SVG would show boxes in place of Chinese."""
    return bool(_CHINESE.search(drawing)) and not has_chinese_font()


def has_chinese_font() -> bool:
    return draws("效", "率")


@cache
def draws(first: str, second: str) -> bool:
    """Whether two characters come out differently, as two boxes or two blanks do not."""
    form = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">'
        f'<text y="15" font-family="{_CHINESE_FONTS}">{{}}</text></svg>'
    )
    return vl_convert.svg_to_png(form.format(first)) != vl_convert.svg_to_png(form.format(second))


def font_advice() -> str:
    return say(
        "This computer has no Chinese font, so figures with Chinese text cannot be made as PNG or "
        "PDF, or put into Word. Install Noto Sans CJK SC (on Debian or Ubuntu, the package "
        "fonts-noto-cjk) or Microsoft YaHei, and run again."
    )


class Painter:
    """Draws figures beside the caller's own work. One that `lacks_font` gets its SVG alone."""

    def __init__(self, formats: Collection[str]) -> None:
        self._formats = formats
        self._drawing = ThreadPoolExecutor(1)  # the chart engine has one thread, outside Python
        self._converting = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
        self._batches: list[Future[Pictures]] = []

    def beside(self, work: Callable[[], str]) -> Future[str]:
        """Give the chart engine another job."""
        return self._drawing.submit(work)

    def draw(self, specifications: Mapping[str, dict[str, Any]]) -> None:
        drawn = [(name, self.beside(partial(svg, each))) for name, each in specifications.items()]
        self._batches += [
            self._converting.submit(_convert, dict(drawn[start : start + _BATCH]), self._formats)
            for start in range(0, len(drawn), _BATCH)
        ]

    def finished(self) -> Pictures:
        return {name: made for batch in self._batches for name, made in batch.result().items()}

    def close(self) -> None:
        self._drawing.shutdown(wait=False, cancel_futures=True)
        self._converting.shutdown(wait=False, cancel_futures=True)


def _convert(drawn: Mapping[str, Future[str]], formats: Collection[str]) -> Pictures:
    into: Pictures = {}
    jobs: dict[tuple[str, str], tuple[str, str]] = {}
    for name, future in drawn.items():
        text = future.result()
        into[name] = {"svg": text.encode()}
        if (kinds := sorted(set(formats) - {"svg"})) and not lacks_font(text):
            jobs |= {(name, kind): (text, kind) for kind in kinds}
    if jobs:
        # Converting holds Python's lock, so it needs a process. One from `multiprocessing` would
        # run the user's script again on Windows.
        done = subprocess.run(
            [sys.executable, "-P", converter.__file__],
            input=pickle.dumps(list(jobs.values())),
            capture_output=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"Cannot convert figures: {done.stderr.decode(errors='replace')}")
        for (name, kind), content in zip(jobs, pickle.loads(done.stdout), strict=True):
            into[name][kind] = content
    return into
