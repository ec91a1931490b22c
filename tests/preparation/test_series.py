import numpy as np
import pandas as pd
import pytest
from studies import cities

import ecofrontier as ef
from ecofrontier.data.keys import Keys
from ecofrontier.preparation.summary import suspects
from ecofrontier.report.pictures import svg

NAN = np.nan
KEYS = {"unit": "city", "period": "year"}


def series(**columns):
    """Unit A has the values. B is complete, and its rows lie between A's."""
    count = len(next(iter(columns.values())))
    a = pd.DataFrame({"city": "A", "year": range(2000, 2000 + count)} | columns)
    b = a.assign(city="B", **dict.fromkeys(columns.keys() - {"year"}, 100.0))
    return pd.concat([a, b], ignore_index=True).sample(frac=1, random_state=1)


def of_a(result, column):
    return result.frame.query("city == 'A'").sort_values("year")[column]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [NAN, 1, 10 / 3, 17 / 3, 8, NAN]),
        ({"method": "geometric"}, [NAN, 1, 2, 4, 8, NAN]),
        ({"method": "previous"}, [NAN, 1, 1, 1, 8, NAN]),
        ({"extrapolate": True, "longest": 1}, [1, 1, NAN, NAN, 8, 8]),
    ],
)
def test_gaps_are_filled_within_a_unit_and_logged(options, expected):
    frame = series(x=[NAN, 1, NAN, NAN, 8, NAN])
    result = ef.fill_gaps(frame, **KEYS, **options)
    np.testing.assert_allclose(of_a(result, "x"), expected)
    assert len(result.log) == 2
    assert result.frame.index.equals(frame.index)
    assert frame["x"].isna().sum() == 4


def test_a_skipped_row_is_added_with_its_units_fixed_columns():
    frame = series(x=[1, 2, 5]).assign(region="north").query("not (city == 'A' and year == 2001)")
    result = ef.fill_gaps(frame, add_rows=True, **KEYS)
    assert result.frame.iloc[-1].tolist() == ["A", 2001, 3, "north"]
    assert svg(ef.plot(result).to_dict()).count("row added") == 1


def test_both_forms_of_one_price_index_give_the_same_real_values():
    level = np.array([80, 100, 110, 132.0])
    frame = series(gdp=level * [1, 2, 3, 4], fixed=level, chained=[NAN, 125, 110, 120])
    for index, form in (("fixed", "fixed-base"), ("chained", "previous-year")):
        result = ef.deflate(frame, columns="gdp", index=index, form=form, base=2002, **KEYS)
        np.testing.assert_allclose(of_a(result, "gdp_real"), [110, 220, 330, 440])


def test_a_volume_index_carries_the_base_value_along():
    frame = series(gdp=[50, 999, 999], index=[107, 110, 120])
    options = {"form": "previous-year", "measures": "volume"}
    result = ef.deflate(frame, columns="gdp", index="index", **options, **KEYS)
    np.testing.assert_allclose(of_a(result, "gdp_real"), [50, 55, 66])


def test_a_city_can_use_its_provinces_index_from_before_the_panel():
    frame = series(gdp=[110, 242]).assign(province="河北省")
    wide = pd.DataFrame({"地区": ["河北"], "2001年": [110], "2000年": [110], "1999年": [99]})
    options = {"index": "cpi", "form": "previous-year", "base": 1999, "by": "province"}
    with pytest.raises(ef.DataError, match='"河北" = "河北省"'):
        ef.deflate(frame, columns="gdp", indices=wide, **options, **KEYS)
    result = ef.deflate(
        frame, columns="gdp", indices=wide, names={"河北": "河北省"}, **options, **KEYS
    )
    np.testing.assert_allclose(of_a(result, "gdp_real"), [100, 200])


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"cpi": [101, NAN, 102]}, "cannot be deflated for A"),
        ({"cpi": [101, 102, 103], "year": [2000, 2001, 2003]}, "cannot be deflated"),
        ({"cpi": [1.01, 1.02, 1.03]}, "not 3 or 1.03"),
    ],
)
def test_a_broken_chain_or_a_rate_is_refused(columns, words):
    frame = series(gdp=[1, 2, 3], **columns)
    with pytest.raises(ef.DataError, match=words):
        ef.deflate(frame, columns="gdp", index="cpi", form="previous-year", **KEYS)


def test_the_stock_starts_from_each_units_own_growth():
    result = ef.capital_stock(series(i=[NAN, 20, 22]), investment="i", depreciation=0.1, **KEYS)
    np.testing.assert_allclose(of_a(result, "capital"), [NAN, 100, 112])
    with pytest.raises(ef.DataError, match="i is missing for A in 2001"):
        ef.capital_stock(series(i=[1, NAN, 2]), investment="i", **KEYS)
    with pytest.raises(ef.DataError, match=r"9.6% is 0.096"):
        ef.capital_stock(series(i=[1, 2]), investment="i", depreciation=9.6, **KEYS)


def test_incomplete_rows_or_units_are_dropped_as_asked():
    frame = series(x=[1, NAN, 3], unused=[NAN] * 3)
    assert len(ef.drop_incomplete(frame, columns="x", **KEYS).frame) == 5
    balanced = ef.drop_incomplete(frame, columns="x", by="units", **KEYS)
    assert set(balanced.frame["city"]) == {"B"}
    assert sorted(balanced.log["year"]) == [2000, 2001, 2002]


@pytest.mark.parametrize("years", [[2020, 2021, 2022, 2023], [2021]])
def test_a_slipped_decimal_point_is_the_only_suspect(years):
    frame = cities()
    frame.loc[5, "gdp"] *= 100
    frame = frame[frame["year"].isin(years)]
    found = suspects(frame[["capital", "labour", "gdp", "so2"]], Keys(frame, **KEYS))
    assert found[["city", "year", "column"]].to_numpy().tolist() == [["City 02", 2021, "gdp"]]
