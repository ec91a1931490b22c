"""Tables that are easy to assemble wrongly without a word."""

import pandas as pd
import pytest

import ecofrontier as ef

PANEL = pd.DataFrame({"city": [*"AABB"], "year": [2020, 2021] * 2, "gdp": [1.0, 2, 3, 4]})
KEYS = {"unit": "city", "period": "year"}


def wide(*headers):
    return pd.DataFrame([["A", *range(len(headers))]], columns=["city", *headers])


def test_a_flagged_year_is_not_lost():
    table = wide("2019", "2020*", "2021 p", "2022(e)", "2023年①", "2019-2023")
    long = ef.to_long(table, unit="city", value="v")
    assert dict(zip(long["year"], long["v"], strict=True)) == {2019 + k: k for k in range(5)}


@pytest.mark.parametrize("header", ["{name}_{year}", "{name}{year}", "{year}年{name}"])
def test_an_indicator_may_have_digits_and_follow_its_year(header):
    names = ["gdp", "so2", "pm2.5"]
    table = wide(*(header.format(name=name, year=y) for name in names for y in (2019, 2020)))
    assert ef.to_long(table, unit="city")[names].values.tolist() == [[0, 2, 4], [1, 3, 5]]


@pytest.mark.parametrize("odd", [["2020（初步）"], ["2020 (1)", "2020 (2)"]])
def test_an_oddly_headed_year_is_named(odd):
    with pytest.raises(ef.DataError, match="headed in several ways"):
        ef.to_long(wide("2019", *odd), unit="city", value="v")


def test_one_year_is_not_spread_over_the_panel_unsaid():
    other = pd.DataFrame({"city": ["A", "B"], "so2": [5, 6]})
    assert "repeated in every" in ef.join(PANEL, other=other, **KEYS).notes[0]
    with pytest.raises(ef.DataError, match='period = "年份"'):
        ef.join(PANEL, other=other.assign(年份=2020), **KEYS)
    with pytest.raises(ef.DataError, match="write year differently"):
        ef.join(PANEL, other=other.assign(year=pd.Timestamp("2020-12-31")), **KEYS)


def test_one_citys_index_does_not_deflate_another():
    keys = KEYS | {"columns": "gdp", "index": "cpi", "form": "fixed-base"}
    indices = pd.DataFrame({"place": ["China"], "2020": [100], "2021": [200]})
    assert ef.deflate(PANEL, indices=indices, **keys).frame["gdp_real"].tolist() == [1, 1, 3, 2]
    with pytest.raises(ef.DataError, match=r"cannot be deflated.*B"):
        ef.deflate(PANEL, indices=indices.assign(place="A"), **keys)
