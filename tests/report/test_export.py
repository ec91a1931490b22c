import csv
import io
import itertools

import openpyxl
import pandas as pd
import pytest
from studies import ROLES, cities

import ecofrontier as ef
from ecofrontier.report import workbook
from ecofrontier.report.page import laid_out
from ecofrontier.report.pictures import svg
from ecofrontier.report.section import Table
from ecofrontier.report.sections import section_for
from ecofrontier.report.spreadsheets import table_workbook_bytes

HOSTILE = ["=1+1", "<script>alert(1)</script>", "<r><t>x</t></r>", "@SUM(A1)", "http://a.example"]


@pytest.fixture(scope="module")
def hostile():
    frame = cities()
    frame["city"] = frame["city"].replace(dict(zip(frame["city"].unique(), HOSTILE, strict=False)))
    return ef.efficiency(ef.Panel(frame, **ROLES))


def test_names_stay_text_in_a_workbook(hostile, tmp_path):
    ef.save(hostile, tmp_path / "x.xlsx")
    book = openpyxl.load_workbook(tmp_path / "x.xlsx")
    assert book.sheetnames == ["scores", "targets", "peers", "prices", "about"]
    names = book["scores"]["A"]
    assert {cell.data_type for cell in names} == {"s"}
    assert set(HOSTILE) <= {cell.value for cell in names}
    assert not any(cell.hyperlink for cell in names)


@pytest.mark.parametrize("engine", ["openpyxl", "calamine"])
def test_a_workbook_holds_every_kind_of_cell_exactly(engine, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 3)
    monkeypatch.setattr(workbook, "_BLOCK", 2)
    frame = pd.DataFrame(
        {
            "{0} & <b>": [0.1 + 0.2, None, 1e-300, -1e22],
            "text": [" 北京 ", None, "a{1}\nb", "007"],
            "mixed": [1, True, "x", 2.5],
            "flag": [True, False, True, True],
            "rank": pd.array([1, None, 3, 3], "Int64"),
        }
    )
    book = workbook.Workbook()
    assert book.add("t", frame) == ["t", "t_2"]
    sheets = pd.read_excel(io.BytesIO(book.content()), None, engine=engine, dtype=object)
    read = pd.concat(sheets.values(), ignore_index=True)
    assert read.fillna("gap").to_dict() == frame.astype(object).fillna("gap").to_dict()


def test_control_characters_in_a_workbook_take_excels_own_escape():
    texts = ["a\x0bb", "_x0041_"]
    content = table_workbook_bytes(pd.DataFrame({"text": texts}))
    assert pd.read_excel(io.BytesIO(content), engine="calamine")["text"].tolist() == texts


def test_names_stay_text_in_a_csv_file(hostile, tmp_path):
    ef.save(hostile, tmp_path / "x.csv")
    with (tmp_path / "x.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {"'=1+1", "'@SUM(A1)", HOSTILE[1]} <= {row[0] for row in csv.reader(file)}


def test_names_stay_text_in_a_page_and_a_figure(hostile, tmp_path):
    ef.save(hostile, tmp_path / "x.html")
    drawn = svg(ef.plot(hostile, figure="ranking").to_dict())
    for text in ((tmp_path / "x.html").read_text("utf-8"), drawn):
        assert "<script>alert" not in text
        assert "&lt;script&gt;alert" in text


def test_a_small_p_value_is_not_printed_as_zero():
    table = Table("", pd.DataFrame({"p-value": [0.0004, 0.02, None]}), formats={"p-value": ".3f"})
    assert [text for ((text, _),) in laid_out(table)["rows"]] == ["< 0.001", "0.020", "–"]


def shapes():
    frame = cities()
    yield ef.Panel(frame, **ROLES, group="stage")
    yield ef.Panel(frame.sample(frac=0.7, random_state=0), **ROLES)
    yield ef.Panel(frame.assign(year=pd.to_datetime(frame["year"].astype(str))), **ROLES)
    yield ef.Panel(frame[frame["year"] == 2023], **(ROLES | {"period": None}))
    yield ef.Panel(frame[frame["city"] == "City 01"], **ROLES)
    yield ef.Panel(frame.assign(capital=1, labour=1, gdp=1, so2=0), **ROLES)


@pytest.mark.parametrize(("panel", "model"), list(itertools.product(shapes(), ["sbm", "ddf"])))
def test_every_shape_of_panel_gets_valid_charts_and_sentences(panel, model):
    options = {"model": model, "frontier": "period", "super_efficiency": True}
    results = [ef.efficiency(panel, **options)]
    results += [ef.productivity(panel, **options)] if panel.period else []
    for section in map(section_for, results):
        assert section.findings
        assert "nan" not in " ".join(section.findings)
        for figure in section.figures:
            assert svg(figure.chart.to_dict(validate=True)).startswith("<svg")


def test_an_extreme_score_does_not_drive_the_reported_mean():
    frame = pd.DataFrame({"city": list("ABCD"), "x": [1, 50, 100, 100], "y": 1})
    panel = ef.Panel(frame, unit="city", inputs="x", outputs="y")
    result = ef.efficiency(panel, model="radial", rts="crs", super_efficiency=True)
    assert result.scores["score"][0] == pytest.approx(50)
    assert "mean score is 0.510" in section_for(result).findings[0]  # (2 + 0.02 + 2 * 0.01) / 4


def test_save_names_what_it_cannot_do(hostile, tmp_path):
    with pytest.raises(ef.DataError, match="ending"):
        ef.save(hostile, tmp_path / "x.odt")
    with pytest.raises(ef.DataError, match="folder exists"):
        ef.save(hostile, tmp_path / "nowhere/x.xlsx")


def growing(years, units="AB"):
    """Every unit's productivity grows by 10% a year."""
    rows = [
        (unit, year, 1, (1 + ord(unit)) * 1.1 ** (year - 2000)) for unit in units for year in years
    ]
    return pd.DataFrame(rows, columns=["city", "year", "x", "y"])


def simple(frame, **options):
    return ef.Panel(frame, unit="city", period="year", inputs="x", outputs="y", **options)


def test_growth_is_reported_per_year_however_the_years_are_spaced():
    result = ef.productivity(simple(growing([2000.0, 2001.0, 2009.0])))
    assert "rose by 10.0% a year on average from 2000 to 2009." in section_for(result).findings[0]
    assert "unevenly spaced" in result.notes[-1]


def test_renamed_units_are_named_and_do_not_stretch_the_span():
    frame = pd.concat([growing([2000, 2001]), growing([2002], "ab")])
    result = ef.productivity(simple(frame))
    assert "from 2000 to 2001" in section_for(result).findings[0]
    assert "a and b" in result.notes[-1]


def test_a_nearly_empty_last_period_is_not_the_headline():
    frame = pd.concat([growing([2000, 2001], "ABC"), growing([2002], "A")])
    assert "score in 2001" in section_for(ef.efficiency(simple(frame))).findings[0]


def test_units_without_a_group_are_a_group_of_their_own():
    frame = growing([2000, 2001]).assign(region=["north", "north", None, None])
    result = ef.productivity(simple(frame, group="region"))
    assert result.by_group["tfp"].tolist() == pytest.approx([1.1, 1.1])
    assert "(no group)" in section_for(ef.efficiency(result.panel)).findings[2]
