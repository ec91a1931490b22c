import zipfile

import numpy as np
import pandas as pd
import pytest
import shapely
from studies import squares

from ecofrontier import DataError
from ecofrontier.data import extras
from ecofrontier.regions.boundaries import read_boundaries
from ecofrontier.regions.graph import locate

NAMES = ["太原市", "大同市", "阳泉市", "长治市"]


def chinese():
    return squares(4, 2).assign(名称=NAMES)


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
@pytest.mark.parametrize("stated", [True, False])
def test_a_zipped_shapefile_keeps_its_chinese_names(tmp_path, encoding, stated):
    chinese().to_crs(32649).to_file(tmp_path / "a.shp", encoding=encoding)
    with zipfile.ZipFile(tmp_path / "map.zip", "w") as archive:
        for ending in ("shp", "shx", "dbf", "prj", "cpg")[: 4 + stated]:
            archive.write(tmp_path / f"a.{ending}", f"山西/市界.{ending}")
    boundaries = read_boundaries(tmp_path / "map.zip", "名称")
    assert boundaries.shapes.index.tolist() == NAMES
    np.testing.assert_allclose(boundaries.centres[0], [110.5, 35.5], atol=1e-6)


def test_invalid_polygons_are_repaired_and_parts_merged_and_both_are_listed():
    table = squares(3).assign(city=["A", "B", "B"])
    table.loc[0, "geometry"] = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    boundaries = read_boundaries(table, "city")
    assert shapely.area(boundaries.shapes.to_numpy()).tolist() == [2, 2]
    assert [note.split(": ")[1] for note in boundaries.notes] == ["A.", "B."]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (squares().set_crs(None, allow_override=True), "no coordinate system"),
        (squares().to_crs(3857).set_crs(4326, allow_override=True), "in degrees"),
        (squares().rename(columns={"city": "name"}), 'no column "city"'),
        (squares().set_geometry(squares().representative_point()), "no polygons"),
    ],
)
def test_unusable_boundaries_get_their_cause(table, words):
    with pytest.raises(DataError, match=words):
        read_boundaries(table, "city")


def test_a_damaged_file_and_a_missing_extra_get_their_cause(tmp_path, monkeypatch):
    (tmp_path / "map.geojson").write_text('{"type": "FeatureColl')
    with pytest.raises(DataError, match=r"Cannot read map\.geojson"):
        read_boundaries(tmp_path / "map.geojson", "city")
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(DataError, match=r"pip install \"\.\[geo\]\""):
        read_boundaries(tmp_path / "map.geojson", "city")


def test_a_region_across_the_date_line_keeps_its_centre():
    halves = shapely.MultiPolygon([shapely.box(178, 0, 180, 1), shapely.box(-180, 0, -178, 1)])
    ((lon, _),) = read_boundaries(squares(1).set_geometry([halves], crs=4326), "city").centres
    assert abs(lon) == pytest.approx(180)


def test_polygons_pairs_and_a_matrix_give_the_same_graph():
    order = NAMES[::-1]
    regions = locate(chinese(), "名称", order)
    rook = np.array([[0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]])
    np.testing.assert_array_equal(regions.contiguity().toarray(), 1 - np.eye(4))
    np.testing.assert_array_equal(regions.contiguity("rook").toarray(), rook)
    pairs = pd.DataFrame(np.array(NAMES)[np.argwhere(np.triu(rook))], columns=["a", "b"])
    for table in (pairs, pd.DataFrame(rook, NAMES, NAMES)):
        np.testing.assert_array_equal(locate(table, "名称", order).contiguity().toarray(), rook)


def test_travel_times_may_differ_by_direction():
    hours = pd.DataFrame({"from": ["A", "B"], "A": [0, 3], "B": [2, 0]})
    assert locate(hours, "city", ["B", "A"]).distances().tolist() == [[0, 3], [2, 0]]


def test_names_that_nearly_match_the_map_are_listed():
    with pytest.raises(DataError, match='"太原" = "太原市"'):
        locate(chinese(), "名称", ["太原", *NAMES[1:]])


def test_a_pair_with_two_distances_is_refused():
    hours = pd.DataFrame({"a": list("AAB"), "b": list("BBC"), "hours": [1, 2, 3]})
    with pytest.raises(DataError, match="A to B has several"):
        locate(hours, "id", list("ABC"))
