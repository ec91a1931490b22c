import numpy as np
import pandas as pd
import pytest
from studies import cities

import ecofrontier as ef

KEYS = {"unit": "city", "period": "year"}


def test_to_long_undoes_each_way_of_going_wide():
    long = cities()[["city", "year", "gdp", "so2"]]
    one = long.pivot(index="city", columns="year", values="gdp").iloc[:, ::-1]
    one = one.rename(columns="{}年".format).reset_index()
    pd.testing.assert_frame_equal(ef.to_long(one, unit="City", value="gdp"), long.iloc[:, :3])
    stacked = long.melt(["city", "year"]).pivot(index=["variable", "city"], columns="year")
    stacked = stacked["value"].reset_index()
    pd.testing.assert_frame_equal(ef.to_long(stacked, unit="city", indicator="variable"), long)
    prefixed = long.pivot(index="city", columns="year")
    prefixed.columns = [f"{name}_{year}" for name, year in prefixed.columns]
    pd.testing.assert_frame_equal(ef.to_long(prefixed.reset_index(), unit="city"), long)
    with pytest.raises(ef.DataError, match='set indicator = "variable"'):
        ef.to_long(stacked, unit="city", value="x")


def test_a_join_matches_by_key_and_loses_nothing():
    frame = cities()[["city", "year", "gdp", "so2"]]
    left, right = (
        frame.iloc[6:, :3],
        frame.drop(columns="gdp").iloc[:-6].sample(frac=1, random_state=0),
    )
    result = ef.join(left, other=right.rename(columns={"year": "Year "}), **KEYS)
    joined = result.frame.sort_values(["city", "year"], ignore_index=True)
    np.testing.assert_array_equal(joined["gdp"], frame["gdp"].mask(frame.index < 6))
    np.testing.assert_array_equal(joined["so2"], frame["so2"].mask(frame.index >= 50))
    assert len(result.log) == 6
    assert "City 14" in result.notes[0]
    assert "City 01" in result.notes[1]


def test_similar_names_are_never_joined_by_guess():
    left = pd.DataFrame({"city": ["北京市", "天津市", "Niger"], "gdp": [1, 2, 3]})
    right = pd.DataFrame({"city": ["北京", "天津市", "Nigeria"], "so2": [4, 5, 6]})
    with pytest.raises(ef.DataError, match=r'"北京" = "北京市"\n.*"Nigeria" = "Niger"'):
        ef.join(left, other=right, unit="city")
    names = {"北京": "北京市", "Nigeria": "Nigeria"}
    joined = ef.join(left, other=right, unit="city", names=names).frame
    np.testing.assert_array_equal(
        joined[["gdp", "so2"]], [[1, 4], [2, 5], [3, np.nan], [np.nan, 6]]
    )


def test_codes_match_whether_stored_as_text_or_as_numbers():
    left = pd.DataFrame({"city": [110000.0, 120000.0], "gdp": [1, 2]})
    right = pd.DataFrame({"city": ["120000", "110000"], "so2": [4, 5]})
    assert ef.join(left, other=right, unit="city").frame["so2"].tolist() == [5, 4]


def test_tables_of_different_years_stack_but_must_not_disagree():
    frame = cities()[["city", "year", "gdp"]]
    early, late = frame[frame["year"] <= 2022], frame[frame["year"] >= 2022]
    joined = ef.join(early, other=late, **KEYS).frame
    pd.testing.assert_frame_equal(joined.sort_values(["city", "year"], ignore_index=True), frame)
    with pytest.raises(ef.DataError, match="differ in 14 rows, such as City 01 in 2022"):
        ef.join(early, other=late.assign(gdp=1), **KEYS)


def test_a_join_on_another_column_repeats_its_values():
    frame = cities()[["city", "year", "stage"]]
    rates = pd.DataFrame({"stage": frame["stage"].unique(), "rate": [1, 2, 3, 4]})
    joined = ef.join(frame, other=rates, on="stage", **KEYS).frame
    assert joined["rate"].tolist() == frame["stage"].map(dict(rates.to_numpy())).tolist()
