import warnings

import numpy as np
import pandas as pd
import pytest

from ecofrontier import DataError, DataWarning, Panel, efficiency, productivity

ROLES = {"unit": "city", "period": "year", "inputs": ["labour"], "outputs": ["gdp"], "bads": "so2"}


def cities(**columns):
    table = {
        "city": ["Datong", "Datong", "大同", "大同"],
        "year": [2013, 2014, 2013, 2014],
        "labour": [1.0, 2.0, 3.0, 4.0],
        "gdp": [2.0, 3.0, 4.0, 5.0],
        "so2": [1.0, 0.0, 2.0, 2.0],
    }
    return pd.DataFrame(table | columns)


def refusal(frame, **roles):
    with pytest.raises(DataError) as caught:
        Panel(frame, **ROLES | roles)
    return str(caught.value)


def test_values_are_inputs_then_outputs_then_bads():
    panel = Panel(cities().iloc[:, ::-1], **ROLES)
    assert panel.variables == ("labour", "gdp", "so2")
    assert panel.values[1].tolist() == [2, 3, 0]


def test_later_edits_to_the_table_do_not_reach_the_panel():
    frame = cities()
    panel = Panel(frame, **ROLES)
    frame.loc[0, ["city", "gdp"]] = "Yulin", 99.0
    assert (panel.values[0, 1], panel.frame["gdp"][0]) == (2, 2)
    assert efficiency(panel).scores["city"][0] == "Datong"


def test_scores_keep_the_index_of_the_table():
    frame = cities().set_axis([7, 3, 3, 0])
    assert efficiency(Panel(frame, **ROLES)).scores.index.equals(frame.index)


@pytest.mark.parametrize("dtype", [float, "Float64", object])
def test_a_missing_cell_is_named(dtype):
    message = refusal(cities(gdp=pd.array([1, None, None, 4], dtype=dtype)))
    assert "gdp is missing for Datong in 2014, and in 1 more row" in message
    assert "or remove those rows with drop_incomplete" in message


@pytest.mark.parametrize("cell", ["lots", np.inf])
def test_a_cell_that_is_no_number_is_quoted(cell):
    message = refusal(cities(gdp=[1, 2, cell, 4]))
    assert f'gdp is not a number for 大同 in 2013 ("{cell}"). Correct' in message


def test_numbers_stored_as_text_are_numbers():
    assert Panel(cities(gdp=["2", "3.5", "4", "5e1"]), **ROLES).values[:, 1].sum() == 59.5


def test_dates_are_not_numbers():
    assert "gdp holds dates" in refusal(cities(gdp=pd.date_range("2020", periods=4)))


def test_a_duplicate_row_is_located():
    message = refusal(cities(year=[2013, 2014, 2014, 2014]))
    assert "大同 in 2014 appears more than once, in data rows 3 and 4" in message
    assert "Keep one row" in message


def test_repeated_units_without_a_period_suggest_one():
    assert "name the year column with period" in refusal(cities(), period=None)


def test_an_empty_unit_is_located():
    assert "city is empty for data row 2" in refusal(cities(city=["A", None, "B", "B"]))


@pytest.mark.parametrize("role", ["unit", "period", "group", "inputs", "outputs", "bads"])
def test_an_unknown_column_gets_a_suggestion(role):
    message = refusal(cities(), **{role: "labor"})
    assert f'{role}: the table has no column "labor". Did you mean "labour"?' in message


def test_a_column_has_one_role():
    assert "gdp is named twice, in inputs and in outputs" in refusal(cities(), inputs="gdp")


def test_inputs_are_required():
    assert "inputs is empty" in refusal(cities(), inputs=[])


def test_all_problems_are_reported_together():
    message = refusal(cities(gdp=[1, None, 3, 4], so2=[1, 2, 3, "high"]), inputs="capital")
    assert message.startswith("3 problems")
    assert all(name in message for name in ("capital", "gdp is missing", "so2 is not a number"))


@pytest.mark.parametrize(("name", "side"), [("so2", "output"), ("gdp", "input")])
def test_a_negative_cell_is_named_with_a_model_that_allows_it(name, side):
    panel = Panel(cities(**{name: [1, -3.2, -1, 4]}), **ROLES)
    with pytest.raises(DataError) as caught:
        efficiency(panel)
    assert f"{name} is negative for Datong in 2014 (-3.2), and in 1 more row" in str(caught.value)
    assert f'model="radial" with rts="vrs" and orientation="{side}"' in str(caught.value)
    shifted = panel.with_frame(panel.frame.assign(**{name: panel.frame[name] + 10}))
    scores = [efficiency(p, model="radial", orientation=side).scores for p in (panel, shifted)]
    np.testing.assert_allclose(scores[0]["score"], scores[1]["score"])


def test_output_from_no_input_is_refused_under_constant_returns():
    with pytest.raises(DataError, match="Every input is zero for Datong in 2014"):
        efficiency(Panel(cities(labour=[1, 0, 3, 4]), **ROLES), rts="crs")


@pytest.mark.parametrize("method", [efficiency, productivity])
def test_a_misspelt_choice_gets_a_suggestion(method):
    with pytest.raises(DataError, match=r'frontier cannot be "globl"\. Did you mean "global"'):
        method(Panel(cities(), **ROLES), frontier="globl")


def test_only_ddf_takes_weak_disposability():
    with pytest.raises(DataError, match='needs model="ddf"'):
        efficiency(Panel(cities(), **ROLES), disposability="weak")


def test_productivity_needs_periods_in_a_known_order():
    with pytest.raises(DataError, match="at least two periods"):
        productivity(Panel(cities().query("year == 2013"), **ROLES))
    with pytest.raises(DataError, match="order of before and after in year is not clear"):
        productivity(Panel(cities(year=["before", "after"] * 2), **ROLES))


def test_labelled_periods_are_ordered_by_their_numbers():
    changes = productivity(Panel(cities(year=["t10", "t9"] * 2), **ROLES)).changes
    assert changes["previous_period"].tolist() == ["t9", "t9"]


def test_too_few_units_get_a_warning_and_a_note():
    frame = pd.DataFrame({"city": range(9), "year": 1, "labour": 1, "gdp": range(1, 10), "so2": 1})
    with warnings.catch_warnings(action="error"):
        assert efficiency(Panel(frame, **ROLES)).notes == ()
    with pytest.warns(DataWarning, match="8 rows, and 3 variables call for at least 9") as caught:
        result = efficiency(Panel(frame[:8], **ROLES))
    assert result.notes == (str(caught[0].message),)
    assert caught[0].filename == __file__
