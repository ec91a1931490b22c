"""A look inside a zipped workbook before it is loaded: its size, and formulas with no values."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

from ecofrontier.data.errors import DataError
from ecofrontier.data.reading.request import Request
from ecofrontier.data.wording import say

MOST_EXPANDED_BYTES = 1000 * 10**6

Merged = tuple[tuple[int, int], tuple[int, int]]

_FILLED = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]+)(\d+)[^<>]*(?<!/)>""")
_FORMULA = re.compile(rb"<c ([^<>]*)><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>)?")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([\s/][^<>]*)?>")


@dataclass
class Survey:
    """What the loader cannot tell of a sheet. It allocates the whole rectangle, however empty."""

    rows: int = 0
    columns: int = 0
    uncalculated: str = ""
    merged: list[Merged] = field(default_factory=list)


def survey(raw: bytes, request: Request) -> list[Survey]:
    """The sheets of an xlsx or ods file, in order."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > MOST_EXPANDED_BYTES:
            raise DataError(
                f"{request.name} expands to {size / 1e6:,.0f} MB, and the limit is "
                f"{MOST_EXPANDED_BYTES / 1e6:,.0f} MB. Save the sheet of data alone, as CSV."
            )
        names = archive.namelist()
        if "content.xml" in names:
            if b"encryption-data" in archive.read("META-INF/manifest.xml"):
                raise PermissionError
            return _survey_ods(archive.read("content.xml"), request)
        if "encrypted-package" in names:
            raise PermissionError
        if "xl/workbook.xml" not in names:
            raise DataError(
                say(
                    "{file} is a zip archive, but not an xlsx or ods workbook. Unpack it, "
                    "or open it and save it as xlsx.",
                    file=request.name,
                )
            )
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        book = archive.read("xl/workbook.xml")
        surveys = []
        for sheet in ElementTree.fromstring(book).iterfind("{*}sheets/{*}sheet"):
            target = "".join(targets[v] for key, v in sheet.items() if key.endswith("}id"))
            part = target[1:] if target.startswith("/") else f"xl/{target}"
            surveys.append(_survey_xlsx(archive.read(part), b"fullCalcOnLoad" in book))
        return surveys


def _survey_xlsx(xml: bytes, awaits_calculation: bool) -> Survey:
    found, letters = Survey(), set()
    for cell in _FILLED.finditer(xml):
        letters.add(cell[1])
        found.rows = max(found.rows, int(cell[2]))
    for name in letters:
        column = sum((letter - 64) * 26**k for k, letter in enumerate(name.upper()[::-1]))
        found.columns = max(found.columns, column)
    formulas = _FORMULA.findall(xml) if b"</f>" in xml else []
    # Programs that write formulas without working them out store nothing, or 0 throughout.
    zeros = awaits_calculation and all(value == b"0" for _, value in formulas)
    for attributes, value in formulas:
        if zeros or (not value and b't="str"' not in attributes):
            place = re.search(rb'r="(\w+)"', attributes)
            found.uncalculated = place[1].decode() if place else "a cell"
            break
    return found


def _survey_ods(xml: bytes, request: Request) -> list[Survey]:
    def times(what: bytes, attributes: bytes) -> int:
        found = re.search(rb"number-" + what + rb"""=["'](\d+)""", attributes)
        return int(found[1]) if found else 1

    surveys: list[Survey] = []
    row = next_row = column = 0
    for match in _ODS_TAG.finditer(xml):
        tag, attributes = match[1], match[2] or b""
        if tag == b"table":
            surveys.append(Survey())
            next_row = 0
        elif tag == b"table-row":
            row, next_row, column = next_row, next_row + times(b"rows-repeated", attributes), 0
        else:
            if (span := times(b"rows-spanned", attributes)) > 1:
                surveys[-1].merged.append(((row, column), (row + span - 1, column)))
            column += times(b"columns-repeated", attributes)
            if b"value-type" in attributes:
                surveys[-1].rows = next_row
                surveys[-1].columns = max(surveys[-1].columns, column)
    # The loader takes all the sheets of an ods file at once.
    for sheet in surveys:
        request.require_size(sheet.rows, sheet.columns)
    return surveys
