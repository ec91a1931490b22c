from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from studies import DATA, cities, squares, write_study

import ecofrontier as ef
from ecofrontier.regions.graph import locate
from ecofrontier.regions.weights import Weights
from ecofrontier.report.pictures import svg
from ecofrontier.report.sections import section_for
from ecofrontier.spatial.centrography import ellipse, offsets, outline

KEYS = {"unit": "city", "period": "year", "value": "gdp", "permutations": 199}
KINDS = [
    {"weights": "queen"},
    {"weights": "rook"},
    {"weights": "nearest", "neighbours": 3},
    {"weights": "distance", "within": 200},
    {"weights": "gravity", "mass": "labour"},
    {"weights": "gravity", "mass": "labour", "neighbours": 3},
]


def chain(count):
    return pd.DataFrame({"from": range(count - 1), "to": range(1, count)})


def along_a_chain(values, **options):
    frame = pd.DataFrame({"id": range(len(values)), "v": values})
    return ef.autocorrelation(frame, unit="id", value="v", regions=chain(len(values)), **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("table", "shapes", "unit", "value"),
    [
        ("us-states/us_income.csv", "us-states/us48.geojson", "fips", "income_pc"),
        ("world/world_unbalanced.csv", "world/world.geojson", "iso3", "gdp"),  # many islands
    ],
)
def test_moran_agrees_with_esda(shared, table, shapes, unit, value):
    esda, libpysal = pytest.importorskip("esda"), pytest.importorskip("libpysal")
    import geopandas

    frame = pd.read_csv(shared / "panels" / table).query("year in (1995, 2005)")
    regions = geopandas.read_file(shared / "panels" / shapes)
    ours = ef.autocorrelation(
        frame, unit=unit, period="year", value=value, regions=regions, permutations=99
    )
    for year, rows in ours.local.dropna(subset="value").groupby("year"):
        ordered = regions.set_index(regions[unit].astype(rows[unit].dtype)).loc[rows[unit]]
        w = libpysal.weights.fuzzy_contiguity(ordered.reset_index(drop=True), silence_warnings=True)
        theirs = esda.Moran(rows["value"].to_numpy(), w, permutations=0)
        found = ours.moran.set_index("year").loc[year, ["moran", "z"]]
        np.testing.assert_allclose(found, [theirs.I, theirs.z_rand], rtol=1e-9)
        local = esda.Moran_Local(rows["value"].to_numpy(), w, permutations=0)
        np.testing.assert_allclose(rows["moran"], local.Is, atol=1e-12)


def test_p_values_and_z_are_those_of_all_permutations():
    values = np.array([1.0, 2.5, 2, 7, 11, 5.3])
    found = along_a_chain(values, permutations=40_000)
    w = np.eye(6, k=1) + np.eye(6, k=-1)
    every = np.array(list(permutations((values - values.mean()) / values.std())))
    local = every * (every @ (w / w.sum(axis=1, keepdims=True)).T)

    def two_sided(draws):
        return min(1, 2 * min((draws >= draws[0] - 1e-9).mean(), (draws <= draws[0] + 1e-9).mean()))

    whole = local.mean(axis=1)
    assert found.moran["z"].item() == pytest.approx((whole[0] - whole.mean()) / whole.std())
    assert found.moran["p_value"].item() == pytest.approx(two_sided(whole), abs=0.01)
    held = [two_sided(local[every[:, i] == every[0, i], i]) for i in range(6)]
    np.testing.assert_allclose(found.local["p_value"], held, atol=0.015)


def test_noise_has_no_clusters_by_default_and_a_planted_one_is_found():
    frame = squares(144, 12).assign(v=np.random.default_rng(0).normal(size=144))
    options = {"unit": "city", "value": "v", "regions": frame}

    def clusters(table, **more):
        return ef.autocorrelation(table, **options, **more).local["cluster"]

    assert set(clusters(frame)) == {"not significant"}
    assert (clusters(frame, correction="none") != "not significant").sum() > 1
    frame.loc[[12 * y + x for y in range(4, 8) for x in range(4, 8)], "v"] += 6
    assert set(clusters(frame)[[65, 66, 77, 78]]) == {"high-high"}


@pytest.mark.parametrize("kind", KINDS)
def test_shuffling_the_data_or_the_shapes_changes_nothing(kind):
    frame = cities().drop([3, 17])
    a = ef.autocorrelation(frame, regions=squares(), **KEYS, **kind)
    mixed = frame.sample(frac=1, random_state=1)
    b = ef.autocorrelation(mixed, regions=squares().sample(frac=1, random_state=2), **KEYS, **kind)
    assert b.local.index.equals(mixed.index)
    pd.testing.assert_frame_equal(a.local, b.local.sort_index())
    pd.testing.assert_frame_equal(a.moran, b.moran)
    pd.testing.assert_frame_equal(a.centres, b.centres)


@pytest.mark.parametrize("kind", KINDS[:4])
def test_each_period_is_as_if_it_stood_alone(kind):
    frame = cities()
    last = frame.index[frame["year"] == frame["year"].max()]
    frame.loc[last[5], "gdp"] = np.nan
    whole = ef.autocorrelation(frame, regions=squares(), **KEYS, **kind)
    alone = ef.autocorrelation(frame.loc[last].dropna(), regions=squares(), **KEYS, **kind)
    pd.testing.assert_frame_equal(whole.local.loc[alone.local.index], alone.local)
    assert any("gdp is missing: 1 row (City 06" in note for note in whole.notes)


def test_each_kind_of_weight_is_its_formula():
    hours = pd.DataFrame({"a": list("AAB"), "b": list("BCC"), "hours": [1, 4, 2]})
    regions = locate(hours, "id", list("ABC"))

    def first_row(*kind, **options):
        return Weights(regions, *kind, **options).among(np.arange(3))[0].toarray()[0]

    np.testing.assert_allclose(first_row("distance"), [0, 0.8, 0.2])
    np.testing.assert_allclose(first_row("distance", within=3), [0, 1, 0])
    np.testing.assert_allclose(first_row("nearest", 1), [0, 1, 0])
    pulls = np.array([0, 1 / 2 * 1 / 1, 15 / 16 * 15 / 16])
    masses = np.array([1.0, 1, 15])
    np.testing.assert_allclose(first_row("gravity", masses=masses), pulls / pulls.sum())
    np.testing.assert_allclose(first_row("gravity", 1, masses=masses), [0, 0, 1])


def test_an_island_is_listed_and_kept_or_tied_to_its_nearest():
    shapes = squares()
    shapes.loc[[13], "geometry"] = shapes.loc[[13]].translate(0.3, 2)
    kept = ef.autocorrelation(cities(), regions=shapes, **KEYS)
    assert set(kept.islands["city"]) == {"City 14"} and "City 14" in kept.notes[0]
    assert set(kept.local.query("city == 'City 14'")["cluster"]) == {"no neighbour"}
    tied = ef.autocorrelation(cities(), regions=shapes, islands="nearest", **KEYS)
    gained = (tied.local["neighbours"] - kept.local["neighbours"]).groupby(cities()["city"]).max()
    assert gained[gained > 0].to_dict() == {"City 13": 1, "City 14": 1}


@pytest.mark.parametrize(("lon", "lat", "angle"), [(110, 35, 30), (179.5, -60, 135), (0, 0, 90)])
def test_the_ellipse_of_points_on_an_ellipse_is_that_ellipse(lon, lat, angle):
    points = outline(lon, lat, 500, 200, angle)[:-1]
    found = ellipse(points, np.ones(len(points)))
    np.testing.assert_allclose(list(found.values())[:5], [lon, lat, 500, 200, angle], atol=1e-6)


def test_angles_run_clockwise_from_north_and_values_weigh_the_centre():
    assert ellipse(np.array([[0.0, 0], [0.1, 0.1 * 3**0.5]]), np.ones(2))["angle"] == pytest.approx(
        30, abs=0.01
    )
    np.testing.assert_allclose(offsets(np.zeros(2), np.array([0.0, 1])), [0, 111.195], atol=1e-3)
    places = pd.DataFrame({"city": list("ABCD"), "lon": [0, 0.1, 0.2, 0.3], "lat": 0})
    frame = pd.DataFrame({"city": list("ABCD") * 2, "year": np.repeat([1, 2], 4)})
    frame["gdp"] = [1, 0, 0, 3, 3, 0, 0, 1]
    found = ef.autocorrelation(frame, regions=places, weights="distance", **KEYS).centres
    np.testing.assert_allclose(found["lon"], [0.225, 0.075], atol=1e-5)
    np.testing.assert_allclose(found.loc[1, ["shift_km", "bearing"]], [16.679, 270], atol=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"regions": squares(13)}, "lack 1 unit: City 14"),
        ({"weights": "gravity"}, "mass ="),
        ({"neighbours": 3}, 'applies to weights = "nearest" or "gravity"'),
        ({"weights": "nearest", "neighbours": 13}, "below the 13 other"),
        ({"weights": "distance", "within": 1}, "No unit has a neighbour"),
        ({"weights": "quen"}, "queen"),
        ({"value": "one"}, "among which one varies"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ef.DataError, match=words):
        ef.autocorrelation(cities().assign(one=1), **KEYS | {"regions": squares()} | options)


def test_an_edge_list_with_negative_values_has_a_section_without_maps():
    section = section_for(along_a_chain([1.0, -1, 2, -2, 1, -1, 2, -2]))
    assert [figure.name for figure in section.figures] == ["scatter"]
    assert section.findings[0].startswith("Neighbours differ")


def test_a_study_maps_the_clusters_of_another_steps_scores(tmp_path):
    squares().to_file(tmp_path / "map.geojson")
    steps = '[efficiency]\n[autocorrelation]\nvalue = "efficiency.score"\npermutations = 99'
    study = write_study(tmp_path, steps, data=DATA + 'regions = "map.geojson"')
    result = ef.run_study(study, out=tmp_path / "out")["autocorrelation"]
    assert len(pd.read_csv(tmp_path / "out/tables/autocorrelation_moran.csv")) == 4
    names = [figure.name for figure in section_for(result).figures]
    assert names == ["trend", "scatter", "map", "ellipse", "path"]
    assert "not significant" in svg(ef.plot(result, figure="map").to_dict())


def test_a_negative_seed_is_refused():
    rows = pd.DataFrame({"city": list("ABCD"), "gdp": [1, 2, 3, 4]})
    chain = pd.DataFrame({"from": list("ABC"), "to": list("BCD")})
    with pytest.raises(ef.DataError, match="seed cannot be -1"):
        ef.autocorrelation(rows, unit="city", value="gdp", regions=chain, seed=-1)
