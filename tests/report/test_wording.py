import ast
import pickle
import re
import tomllib
from pathlib import Path
from string import Formatter

import pandas as pd
import pytest
from studies import ROLES, cities, write_study

import ecofrontier as ef
from ecofrontier.data.errors import Problems, counted, listing, told_in
from ecofrontier.data.wording import catalogue, in_both, say, speaking, spoken
from ecofrontier.report.sections import drivers, productivity

SOURCE = Path(ef.__file__).parent


def templates():
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say":
                yield ast.literal_eval(node.args[0]).strip()
    for path in SOURCE.rglob("*.html"):
        yield from re.findall(r"say\('([^']*)'", path.read_text("utf-8"))


def test_every_sentence_has_a_translation():
    assert sorted({text for text in templates() if text not in catalogue()}) == []


def test_a_translation_uses_only_its_sentences_parts():
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    assert [text for text in templates() if fields(catalogue().get(text, "")) - fields(text)] == []


def test_the_catalogues_parts_do_not_contradict_each_other():
    parts = [tomllib.loads(path.read_text("utf-8")) for path in SOURCE.glob("data/zh/*.toml")]
    assert [k for part in parts for k, v in part.items() if catalogue()[k] != v] == []


def test_a_note_made_in_english_can_be_worded_later_even_after_pickling():
    note = say("{rows} from {file}", rows=counted(2, "row"), file=listing("abc")) + " Key findings"
    assert note == "2 rows from a, b and c Key findings"
    with speaking("zh", {"a": "甲"}):
        assert spoken(pickle.loads(pickle.dumps(note))) == "数据来自甲、b 和 c，共 2 行主要发现"


@pytest.mark.parametrize(("language", "shown"), [("en", "Sulphur (t)"), ("zh", "Sulphur（t）")])
def test_display_names_reach_the_report_and_leave_the_tables_alone(tmp_path, language, shown):
    steps = f'[efficiency]\n[report]\nlanguage = "{language}"\n'
    steps += 'names = { SO2 = "Sulphur" }\nunits = { SO2 = "t" }'
    ef.run_study(write_study(tmp_path, steps, cities()), out=tmp_path)
    assert f"<td>{shown}</td>" in (tmp_path / "report.html").read_text("utf-8")
    assert shown in (tmp_path / "figures/efficiency_room.svg").read_text("utf-8")
    assert ",so2," in (tmp_path / "tables/efficiency_targets.csv").read_text("utf-8")


def test_a_users_words_stay_as_typed_even_if_the_catalogue_has_them(tmp_path):
    frame = cities().rename(columns={"capital": "Water"}).assign(score=1)
    frame = frame.assign(stage="Forest").replace({"City 01": "Lake"})
    roles = ROLES | {"inputs": ["Water", "labour"], "group": "stage"}
    ef.save(ef.efficiency(ef.Panel(frame, **roles)), tmp_path / "zh.html", language="zh")
    page = (tmp_path / "zh.html").read_text("utf-8")
    for word in ("Water", "Lake", "Forest"):
        assert f"<td>{word}</td>" in page
        assert catalogue()[word] not in page
    assert "平均得分" in page  # our own "score" is still translated
    with speaking("zh"):
        assert spoken("Water") == catalogue()["Water"]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda t: t.assign(Water=[None, 2, None]), "Water 列有缺失值：Lake（2020），另有 1 行。"),
        (lambda t: t.assign(Water=[1, "no", 2]), '不是数字的单元格：B（2020）的值为 "no"。'),
        (lambda t: t.assign(city="Lake"), "Lake（2020）出现了不止一次，见第 1、2 和 3 行数据"),
        (lambda t: t.assign(year=[1, None, 1]), "year 列有空白单元格：第 2 行数据。"),
        (lambda t: t.rename(columns={"Water": "Waters"}), "没有“Water”列。是否应为“Waters”？"),
    ],
)
def test_common_errors_are_told_in_chinese(change, told):
    table = pd.DataFrame({"city": ["Lake", "B", "C"], "year": 2020, "Water": 1.0, "gdp": 2.0})
    with pytest.raises(ef.DataError) as caught, told_in("zh"):
        ef.Panel(change(table), unit="city", period="year", inputs="Water", outputs="gdp")
    assert told in str(pickle.loads(pickle.dumps(caught.value)))


def test_a_problem_keeps_its_translation_behind_a_prefix(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\x03\x04 cut short")
    problems = Problems()
    with problems.collect("[data] "):
        ef.read_table(tmp_path / "a.xlsx")
    told = in_both(problems.found[0])
    assert told["en"].startswith("[data] a.xlsx is damaged")
    assert told["zh"].startswith("[data] a.xlsx 已损坏")


def test_a_map_of_growth_everywhere_does_not_spend_its_classes_on_decline():
    maps = [productivity._map(pd.Series([low, 0.1]), "year", "+.1%") for low in (0.01, -0.01)]
    assert [each.centre for each in maps] == [None, 0]


def test_the_first_finding_on_drivers_names_links_that_only_some_regressions_find():
    rows = pd.DataFrame({"term": "research", "estimate": 1.0, "p_value": [0.001, 0.001, 0.7]})
    assert "Only some regressions find a link with research." in drivers._findings(rows)[0]


def test_a_chinese_study_tells_of_negative_cells_in_chinese(tmp_path):
    frame = cities()
    frame.loc[0, "so2"] = -3
    study = write_study(tmp_path, '[efficiency]\n[report]\nlanguage = "zh"', frame)
    with pytest.raises(ef.DataError, match=r"^\[efficiency\] so2 列有负值：City 01（2020）"):
        ef.run_study(study, out=tmp_path)
