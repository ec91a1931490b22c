import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from studies import DATA, ROLES, cities, squares, write_study

import ecofrontier as ef
from ecofrontier.report.pictures import svg

OPTIONS = {"factors": ["gdp", "urbanisation"], "neighbours": 3}


@pytest.mark.parametrize("frontier", ["global", "period", "sequential"])
@pytest.mark.parametrize("model", ["sbm", "radial", "ddf"])
def test_a_score_is_plain_dea_on_the_region_and_its_neighbours(model, frontier):
    frame = cities().drop([5, 30])
    choices = {"model": model, "frontier": frontier, "super_efficiency": model == "sbm"}
    result = ef.spatial_efficiency(
        ef.Panel(frame, **ROLES), regions=squares(), **OPTIONS, **choices
    )
    for city in ("City 02", "City 09"):
        circle = [city, *result.links.query("city == @city")["neighbour"]]
        alone = ef.efficiency(
            ef.Panel(frame[frame["city"].isin(circle)], **ROLES), **choices
        ).scores
        own = result.scores.query("city == @city")
        np.testing.assert_allclose(own["score"], alone.query("city == @city")["score"], rtol=1e-7)
    assert model == "sbm" or (result.scores["change"] > -1e-8).all()


def test_with_every_region_as_a_neighbour_scores_are_the_unrestricted_ones():
    panel = ef.Panel(cities(), **ROLES)
    scores = ef.spatial_efficiency(panel, regions=squares(), factors="gdp", neighbours=13).scores
    np.testing.assert_allclose(scores["score"], ef.efficiency(panel).scores["score"])
    np.testing.assert_allclose(scores["score"], scores["pooled_score"])


def test_the_pull_follows_the_stated_formula_with_geodesic_distances():
    frame = pd.DataFrame({"city": list("ABC"), "x": 1, "y": [1, 2, 3], "size": [1, 2, 4]})
    places = pd.DataFrame({"city": list("CBA"), "lon": [3, 1, 0], "lat": 0})
    panel = ef.Panel(frame, unit="city", inputs="x", outputs="y")
    link = ef.spatial_efficiency(panel, regions=places, factors="size", neighbours=1).links.iloc[0]
    assert (link["city"], link["neighbour"]) == ("A", "B")
    assert link["pull"] == pytest.approx(0.5 / 0.75 * 0.25 * 0.5 / 111.31949**2)  # km in a degree


def test_shuffling_or_reprojecting_the_data_or_the_map_changes_nothing():
    first = ef.spatial_efficiency(ef.Panel(cities(), **ROLES), regions=squares(), **OPTIONS)
    panel = ef.Panel(cities().sample(frac=1, random_state=0), **ROLES)
    regions = squares().sample(frac=1, random_state=1).to_crs(3857)
    second = ef.spatial_efficiency(panel, regions=regions, **OPTIONS)
    np.testing.assert_allclose(second.scores["score"].sort_index(), first.scores["score"])


def test_a_unit_without_a_shape_is_named():
    with pytest.raises(ef.DataError, match="lack 1 unit: City 01"):
        ef.spatial_efficiency(ef.Panel(cities(), **ROLES), regions=squares()[1:], **OPTIONS)


def test_a_study_with_boundaries_maps_its_results(tmp_path):
    squares().rename(columns={"city": "NAME"}).to_file(tmp_path / "map.gpkg")
    steps = '[efficiency]\n[productivity]\n[spatial_efficiency]\nfactors = ["gdp"]\nneighbours = 4'
    with pytest.raises(ef.DataError, match='unit = "NAME"'):
        ef.run_study(write_study(tmp_path, steps, data=DATA + 'regions = "map.gpkg"'), out=tmp_path)
    data = DATA + 'regions = { file = "map.gpkg", unit = "NAME" }'
    ef.run_study(write_study(tmp_path, steps, data=data), out=tmp_path)
    for name, panels in (
        ("efficiency_map", 4),
        ("productivity_map", 1),
        ("spatial_efficiency_links", 1),
    ):
        assert (tmp_path / f"figures/{name}.svg").read_text("utf-8").count(
            'stroke-width="0.3"'
        ) == 14 * panels


def test_a_maps_classes_are_common_to_all_periods_and_match_its_legend():
    frame = pd.DataFrame({"city": list("AB") * 2, "year": [1, 1, 2, 2], "x": 1, "y": [1, 2, 3, 4]})
    regions = geopandas.GeoDataFrame(
        {"city": list("AB")}, geometry=[shapely.box(i, 0, i + 1, 1) for i in (0, 1)], crs=4326
    )
    result = ef.efficiency(ef.Panel(frame, unit="city", period="year", inputs="x", outputs="y"))
    chart = ef.plot(result, regions=regions).to_dict()
    rows = [row for data in chart["datasets"].values() for row in data if "kind" in row]
    assert {row["value"]: row["kind"] for row in rows} == {
        0.25: "below 0.40",
        0.5: "0.40 to 0.55",
        0.75: "0.70 to 0.85",
        1.0: "0.85 or more",
    }
    assert "0.85 or more" in svg(chart)
