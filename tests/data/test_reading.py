import codecs
import io
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from ecofrontier import DataError, read_table
from ecofrontier.data import files
from ecofrontier.data.reading import archives
from ecofrontier.report.spreadsheets import csv_bytes

pytestmark = pytest.mark.filterwarnings("error")
CLEAN = {"city": ["北京", "天津"], "year": [2020, 2021], "gdp": [1234.5, 20.25]}
ROWS = [list(CLEAN), *map(list, zip(*CLEAN.values(), strict=True))]
PLAIN = "city,year,gdp\n北京,2020,1234.5\n天津,2021,20.25\n"


@pytest.fixture
def read(tmp_path):
    def written_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return written_and_read


def same(frame, expected):
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected), check_exact=True)


def xlsx(merged=(), hidden=(), **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(file)
    return file.getvalue()


def ods(rows):
    file, kind = io.BytesIO(), "application/vnd.oasis.opendocument.spreadsheet"
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", kind)
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="data">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    return file.getvalue()


def ods_row(cells, attributes=""):
    typed = (
        f'"string"><text:p>{c}</text:p>' if isinstance(c, str) else f'"float" office:value="{c}">'
        for c in cells
    )
    inside = "".join(f"<table:table-cell office:value-type={c}</table:table-cell>" for c in typed)
    return f"<table:table-row{attributes}>{inside}</table:table-row>"


SAVED = {
    "gbk": PLAIN.encode("gbk"),
    "marked utf-8": codecs.BOM_UTF8 + PLAIN.replace("\n", "\r\n").encode(),
    "unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "european": "city;year;gdp\r北京;2020;1.234,5\r天津;2021;20,25",
    "declared separator": "sep=|\n" + PLAIN.replace(",", "|"),
    "thousands": PLAIN.replace("1234.5", '"1,234.5"'),
    "titles and footnotes": f"表1 产值,,\n,,单位：亿元\n\n{PLAIN}\n注：初步数。\nNote: a,b,c,d\n",
    "title of two cells": f"Updated,March 2024\n{PLAIN}* provisional\n",
    "empty lines": "\n,city,,year,gdp,\n,北京,,2020,1234.5,\n,,,,,\n,天津,,2021,20.25,\n",
    "spaces": " city\u200b,year ,gdp\n北\u3000京,2020年,１２３４．５\n 天 津,2021.0,20.25\xa0\n",
    "flags": "city,year,gdp\n北京,2020,1 234.5 p\n天津,2021,20.25①\n",
    "total": f"{PLAIN}合计,,1254.75\n",
    "padded with NUL": PLAIN.replace("北京", "北京\0"),
    "units row": PLAIN.replace("gdp\n", "gdp\n,,亿元\n"),
    "two languages": PLAIN.replace("gdp\n", "gdp\n城市,年份,产值\n"),
    "header on each page": PLAIN.replace("天津", "city,year,gdp\n天津"),
    "continued": "产值\n" + PLAIN.replace("天津", "\n续表 1\n产值\ncity,year,gdp\n天津"),
    "unmarked utf-16": PLAIN.encode("utf-16-le"),
    "web page": f'<meta charset="gb2312">{pd.DataFrame(CLEAN).to_html(index=False)}'.encode("gbk"),
    "xlsx": xlsx(data=ROWS),
    "xlsx with notes": xlsx(about=[["Made in", 2024]], data=[["Table 1"], [], *ROWS], empty=[]),
    "xlsx with a hidden sheet": xlsx(data=ROWS, old=ROWS[:2], hidden=["old"]),
    "ods": ods("".join(map(ods_row, ROWS))),
    "parquet": pd.DataFrame(CLEAN).set_index("city").to_parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table_whatever_its_ending(read, form):
    same(read(SAVED[form], "table.xls"), CLEAN)


def test_what_is_set_aside_is_noted(read):
    assert read(PLAIN).attrs["notes"] == ()
    for form, words in [
        ("titles and footnotes", "注：初步数。"),
        ("titles and footnotes", "单位：亿元"),
        ("flags", "from 2 numbers in gdp"),
        ("units row", "gdp 亿元"),
        ("xlsx with a hidden sheet", '"old"'),
    ]:
        assert words in " ".join(read(SAVED[form]).attrs["notes"])


@pytest.mark.parametrize(
    "row",
    [
        "Tibet,,",
        "Tibet",
        "Tibet,-,-",
        "Tibet,1o,2o",
        "Hong Kong SAR (China),,",
        "西藏,,",
        "S. Korea,,",
        "NA,x,x",
        "Tibet,secret,withheld",
    ],
)
def test_a_unit_without_figures_is_neither_header_nor_footnote(read, row):
    table = read(f"city,k,gdp\n{row}\nA,1,2\nB,3,4\nC,5,6\n{row}\n")
    assert list(table) == ["city", "k", "gdp"]
    assert len(table) == 5
    assert read(f"city,k,gdp\nA,1,2\nB,3,4\n{row}\n")["city"].iloc[-1] == row.split(",")[0]


def test_a_unit_named_total_stays(read):
    assert read("firm,gdp\nBP,1\nShell,2\nTotal,4\n")["gdp"].tolist() == [1, 2, 4]


def test_totals_are_set_aside_wherever_they_stand(read):
    yearly = "city,year,y\nA,2020,2\nB,2020,4\n合计,2020,6\nA,2021,2\nB,2021,5\n合计,2021,7\n"
    assert read(yearly)["city"].tolist() == ["A", "B", "A", "B"]
    same(read("n,u,y\n,全国,6\n1,A,2\n2,B,4\n"), {"n": [1, 2], "u": ["A", "B"], "y": [2, 4]})
    for label in ["全国", "Mean"]:
        table = read(f"u,y\nA,2\nB,4\n{label},3\n")
        assert len(table) == 3
        assert "filter_rows" in table.attrs["notes"][0]


def test_an_accent_is_one_letter_however_it_is_stored(read):
    assert read("u,x\nCo\u0302te,1\nC\xf4te,2\n")["u"].tolist() == ["Côte", "Côte"]


def test_codes_stay_text_and_missing_marks_are_gaps(read):
    table = read("iso,code,id,x\nNA,007,110101199003071234,NA\nZA,12,110101199003071235,1.5\n")
    ids = ["110101199003071234", "110101199003071235"]
    same(table, {"iso": ["NA", "ZA"], "code": ["007", "12"], "id": ids, "x": [np.nan, 1.5]})
    marks = ["-", "..", ":", ": c", "#N/A", "—", "n/a", ""]
    assert read("u,x\nA,1\n" + "".join(f"B,{m}\n" for m in marks))["x"].isna().sum() == len(marks)


@pytest.mark.parametrize("typo", ["12o.5", "12,5", "1.2.3", "5k", "12%"])
def test_a_typo_stays_beside_the_numbers(read, typo):
    assert read(f'u,x\nA,"{typo}"\nB,1.5\nC,2.5\n')["x"].tolist() == [typo, 1.5, 2.5]


def test_a_doubtful_mark_is_settled_by_other_cells_or_by_the_setting(read):
    for text in ['u,x\nA,"1,234"\n', "u;x\nA;1.234\n", 'u,x,y\nA,1.234,"2,5"\n']:
        with pytest.raises(DataError, match=r'x in table\.csv has "1.234".*decimal='):
            read(text)
    assert read('u,x\nA,"1,234"\n', decimal=".")["x"][0] == 1234
    assert read('u,x\nA,"1,234"\n', decimal=",")["x"][0] == 1.234
    assert read('u,x,y\nA,"1,234",0.5\n')["x"][0] == 1234
    assert read("u,x\nA,1.234\n")["x"][0] == 1.234


def test_headers_are_clean_and_distinct(read):
    table = read(xlsx(data=[[None, 2022.0, "2023年", "x", "x"], ["A", 1, 2, 3, 4]]))
    assert list(table) == ["column_1", "2022", "2023", "x (1)", "x (2)"]
    assert list(read("A,1.5\nB,2.5\n", header_row=0)) == ["column_1", "column_2"]
    assert list(read("t\nid,1,2\n1,0,1\n2,1,0\n", header_row=2)) == ["id", "1", "2"]


def test_merged_headers_and_keys(read):
    rows = [["city", "year", "Inputs", None, "gdp"], [None, None, "k", "l", None]]
    rows += [["A", 2020, 1, 2, 3], [None, 2021, 4, 5, 6]]
    table = read(xlsx(data=rows, merged=["A1:A2", "B1:B2", "C1:D1", "E1:E2", "A3:A4"]))
    same(table, {"city": ["A", "A"], "year": [2020, 2021], "k": [1, 4], "l": [2, 5], "gdp": [3, 6]})
    table = read("city,gdp,,so2,\n,2020,2021,2020,2021\nA,1,2,3,4\nB,5,6,7,8\n")
    assert list(table) == ["city", "gdp 2020", "gdp 2021", "so2 2020", "so2 2021"]


def test_our_own_files_read_back_exactly(read):
    table = pd.DataFrame({"=u": ["=1+1", "@x", "-a", "'s"], "x": [0.1 + 0.2, -1e-300, 1 / 3, 7e22]})
    same(read(csv_bytes(table)), table)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_a_long_file_is_read_like_a_short_one(read, options):
    table = pd.DataFrame({"city": "A", "code": range(3000), "year": 2020})
    table["x"] = np.random.default_rng(0).lognormal(size=3000)
    table["gap"] = table["x"].mask(table["code"] == 2500)
    table["code"] = [*map(str, range(2999)), "007"]
    text = table.to_csv(index=False, na_rep="..", **options)
    same(read(f"Title\n\n{text}\nSource: simulated\n"), table)
    same(read(text.replace("\n", "\r\n")), table)
    same(read(f"{text}\n{text}"), pd.concat([table, table], ignore_index=True))
    with pytest.raises(DataError, match=r"Row 3,002 .* more cells"):
        read(text + options.get("sep", ",").join("1234567"))


def test_a_doubtful_mark_late_in_a_long_file_is_not_guessed(read):
    for late in ["1.234", "1.000"]:
        with pytest.raises(DataError, match="decimal="):
            read("u;x\n" + "A;12\n" * 3000 + f"B;{late}\nC;\n")


@pytest.mark.parametrize("before", [0, 50_000])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [(name, "gb18030") for name in ["北京", "内蒙古", "亳州", "年", "𠀋山县"]]
    + [(name, "cp1252") for name in ["München", "População", "Größe", "Côte d’Ivoire"]]
    + [("北京", "utf-8"), ("é", "utf-8")],
)
def test_one_name_beyond_ascii_shows_the_encoding(read, name, encoding, before):
    text = "city,gdp\n" + "Old Town,1.5\n" * before + f"{name},2.5\n" * 10
    assert read(text.encode(encoding))["city"].iloc[-1] == name


def test_lettered_cities_are_chinese(read):
    cities = [f"{letter}市" for letter in "ABCDEFGHIJKL"]
    assert read("\n".join(["city", *cities]).encode("gbk"))["city"].tolist() == cities


def test_a_long_file_that_changes_encoding_is_refused(read):
    with pytest.raises(DataError, match="not text in the encoding"):
        read(("u,x\n" + "北京,1\n" * 50_000).encode() + "天津,2\n".encode("gbk"))


def test_a_long_file_is_read_in_place_whatever_its_name(read):
    expected = {"u": ["A"] * 2000, "x": [1.5] * 2000}
    for header in ['"u","x"\r\n', '"u\n",x\n', "sep=,\nu,x\n", "u,x\r"]:
        same(read(header + "A,1.5\n" * 2000, "table.zip"), expected)


@pytest.mark.parametrize("rows", [3, 2000])
@pytest.mark.parametrize(
    ("header", "second"),
    [
        ("city,k,gdp", "\ncity,labour,so2"),
        ("city,k,gdp", "\nTable 2\ntown,labour,so2"),
        ("city,k,gdp", "town,gdp,k"),
        ("city,k,gdp", "city,so2"),
        ("city,k,gdp", "\nTable 2\ncity,k,gdp"),
        ("GDP\ncity,2020,2021", "Labour\ncity,2020,2021"),
        ("city,2020,2021", "city,2022年,2023年"),
        ("GDP,2020,2021", "Labour,2020,2021"),
        (",2020,2021", "\n,2022,2023"),
    ],
)
def test_a_second_table_is_not_taken_for_rows_of_the_first(read, header, second, rows):
    with pytest.raises(DataError, match="more than one table"):
        read(f"{header}\n" + "A,1,2.5\n" * rows + f"{second}\nB,5,6\nC,7,8\n")


def test_odd_rows_are_not_taken_for_a_second_table(read):
    assert len(read("city,2020,2021\nA,1,2\nB,1987,1988\nC,secret,secret\nD,3,4\nE,5,6\n")) == 5
    assert read("city,x\nA,1\nB,\ncity,x\nC,3\n")["city"].tolist() == ["A", "B", "C"]


def test_old_stata_files_hold_gbk(read):
    table, file = pd.DataFrame(CLEAN), io.BytesIO()
    table["city"] = [name.encode("gbk").decode("latin-1") for name in table["city"]]
    table.to_stata(file, write_index=False, version=114)
    same(read(file.getvalue(), "table.dta"), CLEAN)
    with pytest.raises(DataError, match="damaged Stata"):
        read(file.getvalue()[:300], "table.dta")


def uncalculated():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["u", "x"])
        sheet.write_row(1, 0, ["A", "=1+1"])
    return file.getvalue()


REFUSED = {
    "is empty": b"",
    "no rows of data": "city,gdp\n",
    "no header.*header_row": "A,1.5\nB,2.5\n",
    "Row 2 .* more cells": "u,x\nA,1,234.5\nB,2.5\n",
    "never closed": 'u,x\n"A,1\nB,2\nC,3\n',
    "rows run together": 'u,x\n"A,1\n"B,2\nC,3\n',
    "neither text nor": bytes(range(256)) * 4,
    "damaged.*Download it again": xlsx(data=ROWS)[:-200],
    "protected by a password": b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
    'sheets a and b.*sheet="a"': xlsx(a=ROWS, b=ROWS),
    "never calculated, from B2": xlsx(data=[["u", "x"], ["A", "=1+1"]]),
    "never calculated.*save it": uncalculated(),
    "1,000,001 rows": ods(
        ods_row([1] * 99) + ods_row([1], ' table:number-rows-repeated="1000000"')
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_cause(read, message):
    with pytest.raises(DataError, match=message):
        read(REFUSED[message])


def test_sheets_lock_files_and_missing_extras(read, monkeypatch):
    same(read(xlsx(a=ROWS[:2], Data=ROWS), sheet="data"), CLEAN)
    with pytest.raises(DataError, match='Did you mean "data"'):
        read(SAVED["xlsx"], sheet="dta")
    with pytest.raises(DataError, match="lock file"):
        read(b"\x05owner", "~$table.xlsx")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DataError, match=r'pip install "\.\[parquet\]"'):
        read(SAVED["parquet"])


def test_limits(read, monkeypatch):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file)
    with pytest.raises(DataError, match="1,048,576 rows and 16,384 columns"):
        read(file.getvalue())
    monkeypatch.setattr(archives, "MOST_EXPANDED_BYTES", 1000)
    with pytest.raises(DataError, match="expands to"):
        read(SAVED["xlsx"])
    monkeypatch.setattr(files, "MOST_BYTES", 10)
    with pytest.raises(DataError, match="MB, and the limit"):
        read(PLAIN)


@pytest.mark.parametrize(
    ("name", "shape", "cells"),
    [
        ("nbs_province_gbk.csv", (31, 25), {(0, "地区"): "北京市", (30, "2000"): 525}),
        ("eps_energy_wide.xlsx", (360, 32), {(359, "column_2"): "新疆", (0, "1990"): 2709}),
        ("pollution_2020_dashes.xlsx", (31, 4), {(2, "工业废水排放量（万吨）"): 36403}),
        ("provinces_gbk_strings.dta", (330, 11), {(0, "prov"): "安徽", (1, "year"): 2001}),
        ("worldbank_co2.csv", (264, 62), {(0, "Country Code"): "ABW", (1, "1960"): 414.371}),
    ],
)
def test_real_users_files(shared, name, shape, cells):
    table = read_table(shared / "user-files" / name)
    assert table.shape == shape
    assert {place: table.at[place] for place in cells} == cells
    assert table.iloc[:, 0].notna().all()
    assert table.select_dtypes("number").shape[1] >= max(3, shape[1] - 4)


def test_a_files_titles_and_remarks_share_one_note(tmp_path):
    file = tmp_path / "gdp.csv"
    file.write_text("GDP\nUnit: yuan\ncity,gdp\nA,1\nB,2\nSource: the yearbook\n", "utf-8")
    assert read_table(file).attrs["notes"] == (
        'Set aside as titles or remarks: "GDP", "Unit: yuan" and "Source: the yearbook".',
    )
