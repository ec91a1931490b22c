import numpy as np
import pandas as pd
import pytest

import ecofrontier as ef

NAN = np.nan
KEYS = {"unit": "city", "period": "year"}
FRAME = pd.DataFrame(
    {"city": ["北京", "北京", "B"], "year": [2, 1, 1], "x": [4, 1, NAN], "GDP（亿元）": [8, 0, 2]},
    index=[7, 7, 3],
)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2 * X^2 + 1", [33, 3, NAN]),
        ("（x ＋ `gdp (亿元)`）÷ 2", [6, 0.5, NAN]),
        ("-sqrt(x) + ln(exp(1))", [-1, 0, NAN]),
        ("lag(x)", [1, NAN, NAN]),
        ("where(missing(x), 0, max(x, 2))", [4, 2, 0]),
        ("where(`GDP（亿元）` > 0, x / `GDP（亿元）`, 9)", [0.5, 9, NAN]),
        ("1 <= x < 4", [0, 1, NAN]),
        ("x > 2 or city == 'B'", [1, 0, 1]),
        ("city not in [“北京”] and not year in (2, 3)", [0, 0, 1]),
    ],
)
def test_formulas_give_their_values(formula, expected):
    np.testing.assert_allclose(
        ef.derive(FRAME, formulas={"z": formula}, **KEYS).frame["z"], expected
    )


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("__import__('os').getcwd()", "can hold only"),
        ("x.real", "can hold only"),
        ("open('x')", "no function open"),
        ("9^9^9^9", "overflows"),
        ("1 / (x / `GDP（亿元）`)", "no value for 北京 in 1"),
        ("-" * 1500 + "x", "not a formula"),
        ("x+" * 2000 + "x", "2,000 characters"),
        ("year = 2", "Compare with =="),
        ("city * 2", "not a number"),
        ("city != '北京市'", 'Did you mean "北京"'),
        ("log(x)", "ln or log10"),
        ("yeer", 'Did you mean "year"'),
    ],
)
def test_what_is_not_a_formula_is_refused(formula, words):
    with pytest.raises(ef.DataError, match=words):
        ef.derive(FRAME, formulas={"z": formula}, **KEYS)


def test_a_filter_logs_every_row_that_it_drops():
    result = ef.filter_rows(FRAME, keep="x > 2", **KEYS)
    assert result.frame["x"].tolist() == [4]
    assert result.log["action"].tolist() == [
        "row filtered out",
        "row dropped: the filter lacks data",
    ]
