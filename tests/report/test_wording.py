import ast
import pickle
import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest
from studies import cities, write_study

import ecofrontier as ef
from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import catalogue, say, speaking, spoken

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
