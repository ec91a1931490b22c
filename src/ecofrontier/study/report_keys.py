"""[report]: how the results are presented."""

from typing import Literal

from ecofrontier.data.wording import Language
from ecofrontier.study.schema import Schema


class ReportKeys(Schema):
    title: str | None = None
    language: Language = "en"
    names: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    units: dict[str, str] = {}  # noqa: RUF012
    figures: list[Literal["svg", "pdf", "png"]] = ["svg", "pdf", "png"]  # noqa: RUF012
    word: bool = True
