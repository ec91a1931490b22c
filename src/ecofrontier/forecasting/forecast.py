"""`forecast`: each unit's next periods, with intervals, by methods that are tested on its past."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, find_column, numbers
from ecofrontier.data.errors import require_choice
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.forecasting import smoothing
from ecofrontier.forecasting.autoregression import autoregression
from ecofrontier.forecasting.backtest import Backtest
from ecofrontier.forecasting.calendar import calendar
from ecofrontier.forecasting.history import History, mean_of
from ecofrontier.regions.boundaries import Boundaries, RegionSource
from ecofrontier.regions.graph import locate

Method = Literal["auto", "naive", "drift", "damped", "brown", "autoregression", "sclstm"]
LONGEST = 50


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Forecast(Result):
    """The result of `forecast`. Its tables are described in docs/forecast.md."""

    forecasts: pd.DataFrame
    backtest: pd.DataFrame
    keys: Keys
    boundaries: Boundaries | None

    @property
    def future(self) -> pd.DataFrame:
        """One row for each unit and future period, with a column for each variable."""
        table, names = self.forecasts, self.forecasts["variable"].unique()
        rows = table.loc[table["variable"] == names[0], self.keys.names].reset_index(drop=True)
        values = table["forecast"].to_numpy().reshape(len(rows), -1)
        return pd.concat([rows, pd.DataFrame(values, columns=list(names))], axis=1)


def forecast(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str,
    variables: Names,
    horizon: int,
    regions: RegionSource = None,
    method: Method = "auto",
    network: bool = False,
    ceilings: Mapping[str, float] | None = None,
    origins: int = 10,
    seed: int = 0,
) -> Forecast:
    """Forecast `variables` for every unit, `horizon` periods past the table's last."""
    require_choice("method", method, get_args(Method))
    keys = Keys(frame, unit=unit, period=period)
    keys.require_time_order("A forecast")
    places, coming = calendar(keys, horizon)
    names = [find_column(frame, name, "variables") for name in as_names(variables)]
    values = np.full((places[-1] + 1, len(keys.units), len(names)), np.nan)
    for v, name in enumerate(names):
        values[places[keys.period_codes], keys.unit_codes, v] = numbers(
            frame, name, keys.describe, gaps=True
        )
    located = None if regions is None else locate(regions, keys.unit, keys.units)
    checks_passed()
    cuts = [int(p) for p in places[2:][-origins:]] + [len(values)]
    test = Backtest(
        values, cuts, [History.of(values[:c], np.full(len(names), np.nan)) for c in cuts], horizon
    )
    methods: dict[str, Any] = {
        n: getattr(smoothing, n) for n in ("naive", "drift", "damped", "brown")
    }
    methods["autoregression"] = partial(
        autoregression, adjacency=located.contiguity() if located else None
    )
    paths = {
        n: np.stack([h.ahead(m(h, horizon + h.lag.max()), horizon) for h in test.histories])
        for n, m in methods.items()
    }
    weights = test.weights(paths)
    paths["auto"] = (np.stack(list(paths.values())) * weights[:, :, :, None]).sum(axis=0)
    path, margin, last = paths[method][-1], test.margins(paths[method]), test.histories[-1]
    u, h, v = np.indices((len(keys.units), horizon, len(names))).reshape(3, -1)
    ends = {"forecast": path, "lower": path - margin, "upper": path + margin}
    columns = {"variable": np.array(names, object)[v]} | {
        n: last.restore(p)[h, u, v] for n, p in ends.items()
    }
    errors = [test.scaled_errors(p) for p in paths.values()]
    return Forecast(
        name="Forecast",
        settings={"variables": tuple(names), "horizon": horizon, "method": method},
        forecasts=labelled(
            {keys.unit: keys.units.take(u), str(keys.period): coming.take(h)}, columns
        ),
        backtest=pd.DataFrame(
            {
                "method": list(paths),
                "mase": [mean_of(e, ~np.isnan(e), (0, 1, 2, 3)) for e in errors],
            }
        ).astype({"mase": float}),
        keys=keys,
        boundaries=located.boundaries if located else None,
    )
