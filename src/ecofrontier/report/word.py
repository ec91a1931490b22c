"""The report as a Word document, with three-line tables and numbered captions.

Paragraphs and tables are written as XML, which is many times quicker than python-docx's objects.
All text passes through `_run`, which escapes it.
"""

import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from unicodedata import east_asian_width
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH as ALIGN
from docx.image.image import Image
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.shape import CT_Inline
from docx.parts.image import ImagePart
from docx.shared import Cm, Emu, Pt, RGBColor

from ecofrontier import __version__
from ecofrontier.data.wording import language, say, spoken
from ecofrontier.report.methods import methods_of, pieces
from ecofrontier.report.page import Chapter, headings_of, key_findings, laid_out
from ecofrontier.report.pictures import NOT_XML, font_advice
from ecofrontier.report.section import Figure, Table

MOST_ROWS = 60  # of one table; the workbook has the rest
_WIDTH, _TALLEST = Cm(16), Cm(14)
# Text stands off from the numbers that end at its left.
_LEFT, _RIGHT = "<w:ind w:left='100'/>", "<w:jc w:val='right'/>"
_LATIN, _SONG, _HEI = "Times New Roman", "宋体", "黑体"
# Points of size, of space before and of space after; alignment; whether it heads what follows.
_STYLES = {
    "Normal": (10.5, 0, 6, ALIGN.LEFT, False),
    "Title": (20, 0, 10, ALIGN.CENTER, True),
    "Subtitle": (10.5, 0, 12, ALIGN.CENTER, False),
    "Heading 1": (14, 18, 6, ALIGN.LEFT, True),
    "Heading 2": (12, 12, 4, ALIGN.LEFT, True),
    "Caption": (9.5, 8, 4, ALIGN.CENTER, True),
    "Picture": (10.5, 10, 0, ALIGN.CENTER, False),
    "Note": (9, 3, 8, ALIGN.LEFT, False),
    "Formula": (10.5, 2, 6, ALIGN.CENTER, False),
    "Reference": (9, 0, 3, ALIGN.LEFT, False),
    "Cell": (9, 1.5, 1.5, ALIGN.LEFT, False),
    "Small Cell": (7.5, 1, 1, ALIGN.LEFT, False),
}


def word_bytes(
    chapters: Sequence[Chapter],
    pictures: Mapping[str, Mapping[str, bytes]],
    *,
    title: str,
    subtitle: str = "",
    simulated: bool = False,
) -> bytes:
    """`pictures` holds the figures by their names in `Chapter.files`."""
    paper, headings = _Paper(title), headings_of(chapters)
    paper.write("Title", title)
    paper.write("Subtitle", subtitle)
    if simulated:
        paper.write("Normal", say("Nothing here describes a real place."), say("Simulated data."))
    paper.write("Heading1", say("Key findings"))
    for chapter, findings in key_findings(chapters)[0]:
        for finding in findings:
            paper.write("ListBullet", finding, say("{name}: ", name=headings[chapter.name]))
    for chapter in chapters:
        paper.write("Heading1", headings[chapter.name])
        paper.write("Note", chapter.result.name)
        for finding in chapter.section.findings:
            paper.write("Normal", finding)
        for note in chapter.result.notes:
            paper.write("Note", note, say("Note: "))
        for block in chapter.section.blocks:
            if isinstance(block, Figure):
                paper.figure(block, pictures[chapter.file(block.name)].get("png"))
            elif isinstance(block, Table):
                paper.table(block)
            paper.write("Note", block.reading)
    _methods(paper, chapters, headings)
    paper.write("Note", say("Made with ecofrontier {version}.", version=__version__))
    file = io.BytesIO()
    paper.document.save(file)
    return file.getvalue()


def _methods(paper: "_Paper", chapters: Sequence[Chapter], headings: Mapping[str, str]) -> None:
    methods, references = methods_of({c.name: c.result for c in chapters}, headings)
    paper.write("Heading1", say("Methods and settings"))
    for name, method in methods.items():
        paper.write("Heading2", headings[name])
        for passage in method.passages:
            paper.write("Normal", passage.text)
            for formula in passage.formulas:
                paper.add(_paragraph("Formula", "".join(_run(*part) for part in pieces(formula))))
        settings = "; ".join(f"{key} = {value}" for key, value in method.settings.items())
        paper.write("Note", settings, say("{name}: ", name=say("Settings used")))
    if references:
        paper.write("Heading1", say("References"))
    for reference in references:
        paper.write("Reference", reference)


class _Paper:
    def __init__(self, title: str) -> None:
        self.document = document = docx.Document()
        self._counts: Counter[str] = Counter()
        about, sheet = document.core_properties, document.sections[0]
        about.title, about.author, about.comments = NOT_XML.sub(" ", title)[:255], "", ""
        about.created = about.modified = datetime.now(UTC)
        sheet.page_width, sheet.page_height = Cm(21), Cm(29.7)
        sheet.left_margin = sheet.right_margin = sheet.top_margin = sheet.bottom_margin = Cm(2.5)
        _set_styles(document)
        footer = sheet.footer.paragraphs[0]
        footer.style = document.styles["Picture"]
        footer._p.extend(_parsed(_field("PAGE", 1)))
        self._end = document.element.body.sectPr

    def add(self, xml: str) -> Any:
        element = _parsed(xml)[0]
        self._end.addprevious(element)
        return element

    def write(self, style: str, text: str, lead: str = "") -> None:
        if text:
            bold = _run(spoken(lead + " " if lead.endswith(".") else lead), "b") if lead else ""
            self.add(_paragraph(style, bold + _run(spoken(text))))

    def figure(self, figure: Figure, png: bytes | None) -> None:
        if png is None:
            self.write("Note", font_advice())
        else:
            # `add_picture` would hash all earlier pictures again for each new one.
            image, number = Image.from_blob(png), self._counts["Figure"] + 1
            part = ImagePart.from_image(image, PackURI(f"/word/media/figure{number}.png"))
            link = self.document.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE)
            scale = min(0.72, _WIDTH / image.width, _TALLEST / image.height)
            size = Emu(int(image.width * scale)), Emu(int(image.height * scale))
            inline = CT_Inline.new_pic_inline(number, link, f"figure{number}.png", *size)
            inline.docPr.set("descr", NOT_XML.sub(" ", spoken(figure.title)))
            self.add(_paragraph("Picture", "<w:r/>", "<w:keepNext/>")).r_lst[0].add_drawing(inline)
        self._caption("Figure", say("Figure"), figure.title)

    def table(self, table: Table) -> None:
        self._caption("Table", say("Table"), table.title)
        shown = laid_out(table, MOST_ROWS)
        headings = [str(spoken(heading)) for heading, _ in shown["headings"]]
        rows = [[spoken(text) for text, _ in row] for row in shown["rows"]]
        numeric = [is_number for _, is_number in shown["headings"]]
        self.add(_three_lines(headings, rows, numeric))
        if shown["all"] > len(rows):
            more = say(
                "The first {shown:,} of {all:,} rows. The workbook has them all.",
                shown=len(rows),
                all=shown["all"],
            )
            self.write("Note", more)

    def _caption(self, kind: str, label: str, title: str) -> None:
        """Its number is a field, so that Word renumbers it inside the user's own paper."""
        self._counts[kind] += 1
        number = _field(f"SEQ {label} \\* ARABIC", self._counts[kind])
        self.add(_paragraph("Caption", _run(f"{label} ") + number + _run(f"  {spoken(title)}")))


def _set_styles(document: Any) -> None:
    styles = document.styles
    for name, (size, before, after, alignment, heads) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        # The template's theme fonts would override ours, and its East Asian one is Japanese.
        for old in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            old.getparent().remove(old)
        font, layout = style.font, style.paragraph_format
        font.name, font.size, font.color.rgb = _LATIN, Pt(size), RGBColor(0, 0, 0)
        font.bold = heads and language() == "en"
        style.element.rPr.rFonts.set(qn("w:eastAsia"), _HEI if heads else _SONG)
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.alignment, layout.keep_with_next = alignment, heads
        layout.line_spacing = 1.2 if name == "Normal" else 1
    hanging = styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Cm(0.6), Cm(-0.6)
    for element in (styles.element, document.settings.element):
        for tongue in element.iter(qn("w:lang"), qn("w:themeFontLang")):
            tongue.set(qn("w:eastAsia"), "zh-CN")


def _three_lines(headings: list[str], rows: list[list[str]], numeric: list[bool]) -> str:
    """A rule above, a thinner one under the headings, and a rule below."""
    needs = [
        2
        + min(32, max(4, *map(_length, cells), *(min(12, _length(w)) for w in f"{top} -".split())))
        for top, *cells in zip(headings, *rows, strict=True)
    ]
    widths = [_WIDTH.twips * need // sum(needs) for need in needs]
    style = "Cell" if sum(needs) <= 92 else "SmallCell"

    def line(cells: Iterable[str], top: bool, keep: bool) -> str:
        rule = f"<w:tcBorders>{_rule('bottom', 6)}</w:tcBorders><w:vAlign w:val='bottom'/>" * top
        joined = "".join(
            f"<w:tc><w:tcPr><w:tcW w:w='{width}' w:type='dxa'/>{rule}</w:tcPr>"
            + _paragraph(style, _run(text), "<w:keepNext/>" * keep + (_RIGHT if right else _LEFT))
            + "</w:tc>"
            for text, width, right in zip(cells, widths, numeric, strict=True)
        )
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * top}</w:trPr>{joined}</w:tr>"

    margins = "<w:left w:w='60' w:type='dxa'/><w:right w:w='60' w:type='dxa'/>"
    return (
        "<w:tbl><w:tblPr><w:tblW w:w='5000' w:type='pct'/>"
        f"<w:tblBorders>{_rule('top', 12)}{_rule('bottom', 12)}</w:tblBorders>"
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>"
        + "".join(f"<w:gridCol w:w='{width}'/>" for width in widths)
        + "</w:tblGrid>"
        + line(headings, top=True, keep=True)
        + "".join(line(row, top=False, keep=len(rows) <= 15) for row in rows)
        + "</w:tbl>"
    )


def _length(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _rule(side: str, eighths: int) -> str:
    return f"<w:{side} w:val='single' w:sz='{eighths}' w:space='0' w:color='000000'/>"


def _paragraph(style: str, runs: str, layout: str = "") -> str:
    return f"<w:p><w:pPr><w:pStyle w:val='{style}'/>{layout}</w:pPr>{runs}</w:p>"


def _run(text: str, look: str = "") -> str:
    raised = f"<w:vertAlign w:val='{look}script'/>".replace("supscript", "superscript")
    marks = f"<w:rPr>{'<w:b/>' if look == 'b' else raised}</w:rPr>" if look else ""
    return f"<w:r>{marks}<w:t xml:space='preserve'>{escape(NOT_XML.sub(' ', text))}</w:t></w:r>"


def _field(code: str, value: int) -> str:
    return f"<w:fldSimple w:instr='{code}'>{_run(str(value))}</w:fldSimple>"


def _parsed(xml: str) -> list[Any]:
    return list(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))
