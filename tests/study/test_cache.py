import json
import os

import numpy as np
import pandas as pd
import pytest
from studies import DATA, cities, command, contents, squares, write_study

import ecofrontier as ef
from ecofrontier.report import pictures
from ecofrontier.study import cache

PLAIN = "[report]\nfigures = []\nword = false\n"
STEPS = """
[efficiency]
[productivity]
[disparity]
value = "efficiency.score"
[composite_index]
positive = ["gdp", "research"]
"""
ALL = ["efficiency", "productivity", "disparity", "composite_index"]


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("ECOFRONTIER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def written(out):
    return {p: c for p, c in contents(out).items() if p.suffix not in (".json", ".xlsx", ".docx")}


def reused(study):
    """The sections that a run reuses, once its files have proved to be those of a fresh run."""
    folder = study.parent
    ef.run_study(study, out=folder / "out")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECOFRONTIER_CACHE", "off")
        ef.run_study(study, out=folder / "fresh")
    assert written(folder / "out") == written(folder / "fresh")
    assert json.loads((folder / "fresh/run.json").read_bytes())["reused"] == []
    return sorted(json.loads((folder / "out/run.json").read_bytes())["reused"])


def all_but(*names):
    return sorted(set(ALL) - set(names))


def test_a_rerun_recomputes_only_what_depends_on_the_change(tmp_path):
    def after(steps, **more):
        return reused(write_study(tmp_path, PLAIN + steps, **more))

    assert after(STEPS) == []
    assert after('language = "zh"' + STEPS) == all_but()
    assert after(STEPS + 'weights = "equal"') == all_but("composite_index")
    other_scores = STEPS.replace("[efficiency]", '[efficiency]\nrts = "crs"')
    assert after(other_scores) == all_but("efficiency", "disparity")
    assert after(STEPS, data=DATA.replace('"so2"', '"co2"')) == ["composite_index"]
    frame = cities()
    frame.loc[5, "gdp"] *= 1 + 1e-12
    assert after(STEPS, frame=frame) == []


def test_another_process_reuses_and_fresh_does_not(tmp_path):
    study, record = write_study(tmp_path, PLAIN + STEPS), tmp_path / "out/run.json"
    ef.run_study(study, out=tmp_path / "out")
    assert command("run", study, "--out", tmp_path / "out").returncode == 0
    assert sorted(json.loads(record.read_bytes())["reused"]) == all_but()
    assert command("run", study, "--out", tmp_path / "out", "--fresh").returncode == 0
    assert json.loads(record.read_bytes())["reused"] == []


def test_another_version_or_a_damaged_entry_is_never_used(tmp_path, store, monkeypatch):
    study = write_study(tmp_path, PLAIN + "[efficiency]")
    ef.run_study(study, out=tmp_path / "out")
    for entry in store.iterdir():
        entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    assert reused(study) == []
    assert reused(study) == ["efficiency"]
    monkeypatch.setattr(cache, "_INSTALLATION", ["a later release"])
    assert reused(study) == []


def test_only_changed_figures_are_drawn_again(tmp_path, monkeypatch):
    report = '[efficiency]\n[report]\nfigures = ["svg"]\nword = false\n'
    ef.run_study(write_study(tmp_path, report), out=tmp_path / "out")
    study, drawn, draw = write_study(tmp_path, report + 'names.so2 = "Sulphur"'), [], pictures.svg
    with monkeypatch.context() as patch:
        patch.setattr(pictures, "svg", lambda *given: drawn.append(given) or draw(*given))
        ef.run_study(study, out=tmp_path / "out")
    assert len(drawn) == 1
    assert reused(study) == ["efficiency"]
    assert "Sulphur" in (tmp_path / "out/figures/efficiency_room.svg").read_text("utf-8")


def test_a_changed_map_raster_or_companion_file_is_noticed(tmp_path):
    rasterio = pytest.importorskip("rasterio")

    def raster(cells):
        profile = {"width": 4, "height": 4, "count": 1, "dtype": "uint8", "crs": "EPSG:4326"}
        place = rasterio.Affine(1, 0, 110, 0, -1, 39)
        with rasterio.open(tmp_path / "lc.tif", "w", transform=place, **profile) as file:
            file.write(cells.reshape(4, 4).astype("uint8"), 1)

    raster(np.arange(16) % 4 + 1)
    squares().to_file(tmp_path / "map.geojson")
    steps = '[landcover]\nlegend = "clcd"\nrasters = { 2020 = "lc.tif" }'
    study = write_study(tmp_path, PLAIN + steps, data=DATA + 'regions = "map.geojson"')
    assert [reused(study), reused(study)] == [[], ["landcover"]]
    before = (tmp_path / "lc.tif").stat()
    raster(np.arange(16) % 3 + 1)
    os.utime(tmp_path / "lc.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reused(study) == []
    blank = '<PAMRasterBand band="1"><NoDataValue>3</NoDataValue></PAMRasterBand>'
    (tmp_path / "lc.tif.aux.xml").write_text(f"<PAMDataset>{blank}</PAMDataset>")
    assert reused(study) == []
    shapes = squares()
    shapes.set_geometry(shapes.scale(0.9, 0.9)).to_file(tmp_path / "map.geojson")
    assert reused(study) == []


def test_values_that_only_look_alike_have_different_keys():
    frames = [pd.DataFrame({"a": column}) for column in ([1, 2], [1.0, 2.0], ["1", "2"], [2, 1])]
    frames += [frames[0].set_axis([1, 0]), frames[0].add_prefix("b"), frames[0].astype("category")]
    values = [*frames, {"a": 1, "b": 2}, {"b": 2, "a": 1}, 1, True]
    assert len({cache.Cache().key(value) for value in values}) == len(values)


def test_the_cache_keeps_to_its_size_and_to_its_own_files(store, monkeypatch):
    kept = cache.Cache()
    for age, name in enumerate(["new", "older", "oldest"]):
        kept.put(name, bytes(1000))
        moment = (store / f"{name}.efcache").stat().st_mtime - age * 86_400
        os.utime(store / f"{name}.efcache", (moment, moment))
    (store / "mine.txt").write_bytes(bytes(5000))
    monkeypatch.setattr(cache, "MOST_BYTES", 2500)
    kept.tidy()
    assert {path.stem for path in store.iterdir()} == {"new", "older", "mine"}
    monkeypatch.setattr(cache, "MOST_DAYS", 0.5)
    kept.tidy()
    assert {path.stem for path in store.iterdir()} == {"new", "mine"}


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path, store):
    store.write_text("a file in the folder's place")
    study = write_study(tmp_path, PLAIN + "[efficiency]")
    assert [reused(study), reused(study)] == [[], []]
