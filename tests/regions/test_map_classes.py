import numpy as np
import pandas as pd
from studies import squares

from ecofrontier.regions.boundaries import read_boundaries
from ecofrontier.report.maps import choropleth
from ecofrontier.report.section import Map


def drawn(values, shapes=10, **style):
    """The legend's classes, and each region's."""
    rows = pd.DataFrame({"label": squares(len(values))["city"], "period": "", "value": values})
    block = Map("map", "", rows, [""], "", **style)
    panel = choropleth(block, read_boundaries(squares(shapes), "city")).chart.concat[0].to_dict()
    data = panel["transform"][0]["from"]["data"]
    table = data["values"] if "values" in data else panel["datasets"][data["name"]]
    return panel["encoding"]["color"]["scale"]["domain"], [row["kind"] for row in table]


def test_small_values_keep_five_classes():
    legend, kinds = drawn(np.arange(1, 11) * 1e-4)
    assert len(legend) == 5 and set(kinds) == set(legend)


def test_a_score_a_rounding_error_below_1_is_with_the_other_efficient_ones():
    _, kinds = drawn([0.1, 0.2, 0.3, 0.4, 0.5, 1 - 1e-13, 1, 1, 1, 1])
    assert kinds[5] == kinds[6]


def test_every_category_has_a_colour():
    assert drawn(list("abcdefghij"))[0] == list("abcdefghij")


def test_a_shape_without_data_is_grey_when_another_unit_has_no_shape():
    assert "No data" in drawn([np.nan, *range(10)])[0]
