import itertools
import json
from pathlib import Path

import pytest
from studies import contents

from ecofrontier import DataError
from ecofrontier.study.publishing import Destination

RECORD = {"versions": {"ecofrontier": "0"}}
OLD = {"report.html": b"old", "tables/a.csv": b"same", "tables/gone.csv": b"old"}
NEW = {"report.html": b"new", "tables/a.csv": b"same", "tables/b.csv": b"new"}


@pytest.fixture
def out(tmp_path):
    Destination(tmp_path).publish(OLD, RECORD)
    return tmp_path


def test_a_rerun_replaces_its_own_files_and_leaves_the_users(out):
    (out / "tables/mine.csv").write_bytes(b"mine")
    Destination(out).publish(NEW, RECORD)
    found = {path.as_posix(): content for path, content in contents(out).items()}
    assert set(json.loads(found.pop("run.json"))["files"]) == set(NEW)
    assert found == NEW | {"tables/mine.csv": b"mine"}


@pytest.mark.parametrize("name", ["report.html", "tables/b.csv", "run.json"])
def test_a_file_that_the_user_wrote_or_edited_is_never_replaced(out, name):
    (out / name).write_bytes(b"the user's work")
    before = contents(out)
    with pytest.raises(DataError, match=name):
        Destination(out).publish(NEW, RECORD)
    assert contents(out) == before


def test_a_record_cannot_make_a_run_delete_outside_its_folder(tmp_path):
    Destination(tmp_path / "a").publish({"x.csv": b"x"}, RECORD)
    record = (tmp_path / "a/run.json").read_text().replace("x.csv", "../a/x.csv")
    (tmp_path / "b").mkdir()
    (tmp_path / "b/run.json").write_text(record)
    Destination(tmp_path / "b").publish(NEW, RECORD)
    assert (tmp_path / "a/x.csv").exists()


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("moves", range(8))
def test_a_run_that_stops_at_any_move_leaves_the_previous_results(out, monkeypatch, moves, killed):
    before, destination = contents(out), Destination(out)
    count, move = itertools.count(), Path.replace

    def failing(source, target):
        if next(count) == moves:
            raise PermissionError(13, "Permission denied", str(source))
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        if killed:  # nothing is tidied until the next run starts
            patch.setattr(Destination, "_close", lambda *_: None)
        with pytest.raises(DataError, match="open in Excel"):
            destination.publish(NEW, RECORD)
    if killed:
        Destination(out)
    assert contents(out) == before
