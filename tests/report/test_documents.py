"""Figures as files, the Word document and the methods section."""

import re
import struct
import zipfile
from dataclasses import replace
from pathlib import Path
from string import Formatter

import docx
import pandas as pd
import pytest
from studies import ROLES, cities, squares, write_study

import ecofrontier as ef
from ecofrontier.data.wording import catalogue
from ecofrontier.report import methods, pictures, sections
from ecofrontier.report.methods import methods_of, part, setting_text
from ecofrontier.report.page import Chapter, key_findings
from ecofrontier.report.section import Section

HOSTILE = ["</w:t><w:br/>&amp;", '{ INCLUDETEXT "x" }', "x_{i}"]
chinese_font = pytest.mark.skipif(not pictures.draws("效", "率"), reason="needs a Chinese font")


@pytest.fixture(scope="module")
def panel():
    return ef.Panel(cities(), **ROLES)


@pytest.fixture(scope="module")
def scored(panel):
    return ef.efficiency(panel)


def test_a_run_writes_three_formats_and_a_document_in_which_names_stay_text(tmp_path):
    frame = cities()
    frame["city"] = frame["city"].replace(dict(zip(frame["city"].unique(), HOSTILE, strict=False)))
    ef.run_study(write_study(tmp_path, frame=frame), out=tmp_path)
    stems = [{p.stem for p in tmp_path.glob(f"figures/*.{k}")} for k in ("svg", "pdf", "png")]
    assert stems[0] == stems[1] == stems[2] >= {"efficiency_ranking"}
    document = docx.Document(tmp_path / "report.docx")
    assert len(document.inline_shapes) == len(stems[0])
    table = document.tables[0]
    assert set(HOSTILE) <= {cell.text for row in table.rows for cell in row.cells}
    assert re.findall(r"<w:(\w+) w:val=.single. w:sz=.(\d+)", table._tbl.xml) == [
        ("top", "12"),
        ("bottom", "12"),
        *[("bottom", "6")] * len(table.columns),
    ]
    body = document.element.xml
    assert {code.split()[0] for code in re.findall('w:instr="([^"]*)', body)} == {"SEQ"}
    assert "Tone, K. (2001)" in body


def test_a_control_character_breaks_neither_figure_nor_document(scored, tmp_path):
    ef.save(scored, tmp_path / "x.docx", names={"so2": "sul\x0bphur"})
    assert "sul phur" in docx.Document(tmp_path / "x.docx").element.xml


def test_exports_can_be_chosen_and_a_misspelt_display_name_is_a_problem(tmp_path):
    steps = '[efficiency]\n[report]\nfigures = ["pdf"]\nword = false\n'
    with pytest.raises(ef.DataError, match='Did you mean "labour"'):
        ef.run_study(write_study(tmp_path, steps + 'names = { labor = "L" }'), out=tmp_path)
    ef.run_study(write_study(tmp_path, steps), out=tmp_path)
    assert {path.suffix for path in tmp_path.glob("figures/*")} == {".pdf"}
    assert not (tmp_path / "report.docx").exists()


def test_a_png_has_300_dots_for_each_inch_of_the_svg(scored, tmp_path):
    for kind in ("svg", "png", "pdf"):
        ef.save(scored, tmp_path / f"x.{kind}", figure="ranking")
    png = (tmp_path / "x.png").read_bytes()
    (per_metre,) = struct.unpack_from(">I", png, png.index(b"pHYs") + 4)
    inches = int(re.search(r'width="(\d+)', (tmp_path / "x.svg").read_text("utf-8"))[1]) / 96
    assert per_metre * 0.0254 == pytest.approx(300, abs=0.1)
    assert struct.unpack_from(">I", png, 16)[0] == pytest.approx(300 * inches, abs=1)
    assert (tmp_path / "x.pdf").read_bytes().startswith(b"%PDF")


@chinese_font
def test_a_chinese_document_has_its_fonts_names_and_map(scored, tmp_path):
    options = {"language": "zh", "names": {"so2": "二氧化硫"}}
    ef.save(scored, tmp_path / "x.docx", regions=squares(), **options)
    document = docx.Document(tmp_path / "x.docx")
    assert len(document.inline_shapes) > len(sections.section_for(scored).figures)
    assert "非期望产出冗余" in document.element.xml
    assert 'w:eastAsia="宋体"' in document.styles["Normal"].element.xml
    assert "Theme" not in document.styles["Heading 1"].element.xml
    assert "二氧化硫" in pictures.svg(ef.plot(scored, figure="room", **options).to_dict())


def test_a_missing_font_is_named_and_no_boxes_are_drawn(scored, tmp_path, monkeypatch):
    assert not pictures.draws("\U0010fffc", "\U0010fffd")  # no font has these
    monkeypatch.setattr(pictures, "draws", lambda *_: False)
    with pytest.raises(ef.DataError, match="Noto Sans CJK SC"):
        ef.save(scored, tmp_path / "x.png", figure="room", names={"so2": "二氧化硫"})
    study = write_study(tmp_path, '[efficiency]\n[report]\nnames = { so2 = "二氧化硫" }')
    with pytest.warns(ef.DataWarning, match="Noto Sans CJK SC"):
        ef.run_study(study, out=tmp_path)
    assert [path.suffix for path in tmp_path.glob("figures/efficiency_room.*")] == [".svg"]
    assert (tmp_path / "figures/efficiency_ranking.png").exists()
    with zipfile.ZipFile(tmp_path / "report.docx") as archive:
        assert b"Noto Sans CJK SC" in archive.read("word/document.xml")


def stated(**results):
    found, references = methods_of(results, {name: name for name in results})
    texts = {
        name: " ".join(" ".join([p.text, *p.formulas]) for p in method.passages)
        for name, method in found.items()
    }
    return texts, [
        reference.split(",")[0] + re.search(r"\d{4}", reference)[0] for reference in references
    ]


@pytest.mark.parametrize(
    ("options", "formula", "cited"),
    [
        ({}, "Bλ + s^{b} = b", ["Banker1984", "Tone2001"]),
        ({"rts": "crs", "super_efficiency": True}, "Bλ ≤ b + t^{b}", ["Tone2001", "Tone2002"]),
        ({"rts": "crs", "model": "radial"}, "Xλ ≤ θx", ["Charnes1978"]),
        ({"rts": "crs", "model": "ddf"}, "g = (0, y, −b)", ["Chung1997", "Kuosmanen2005"]),
        ({"rts": "crs", "model": "ebm"}, "θ ≤ 1 ≤ φ", ["Tone2010"]),
        ({"model": "fdh", "frontier": "window"}, "λx_{j} ≤ θx", ["Deprins1984"]),
        ({"rts": "crs", "fixed": "labour"}, "(labour)", ["Banker1986", "Tone2001"]),
    ],
)
def test_methods_cite_exactly_the_model_that_was_run(panel, options, formula, cited):
    texts, references = stated(a=ef.efficiency(panel, **options))
    assert formula in texts["a"]
    assert references == cited


def test_a_shared_model_is_stated_once_and_an_unknown_one_gets_no_formula(scored):
    other = replace(scored, settings={**scored.settings, "model": "new"})
    texts, _ = stated(a=scored, b=scored, c=other)
    assert "as stated under “a”" in texts["b"]
    assert "“new” is not printed" in texts["c"]
    assert ["s.t." in text for text in texts.values()] == [True, False, False]


def test_every_passage_is_translated_and_every_reference_is_cited():
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    families = [path.stem for path in Path(methods.__file__).parent.glob("*.toml")]
    passages = [entry for name in families for entry in part(name).get("passage", ())]
    for text in (entry["text"] for entry in passages if "text" in entry):
        assert fields(catalogue()[text]) == fields(text)
    assert {entry["include"] for entry in passages if "include" in entry} <= set(families)
    assert {key for entry in passages for key in entry.get("cite", ())} == set(part("references"))


def test_settings_show_no_reprs():
    given = {"goals": pd.DataFrame({"a": [1, 2]}), "pairs": [("a", "b", 3.0)], "f": Path("d/x.tif")}
    assert setting_text(given) == "goals: 2 × 1; pairs: (a, b, 3); f: x.tif"


def test_a_long_study_opens_with_its_main_steps_and_keeps_the_rest(panel, scored):
    results = [scored] * 19 + [ef.productivity(panel)]
    chapters = [Chapter(str(i), r, Section("", "abc", []), {}) for i, r in enumerate(results)]
    opening, others = key_findings(chapters)
    assert [chapter.name for chapter, _ in opening] == ["0", "1", "2", "3", "4", "19"]
    assert len(others) == 14
