"""`forecast`: each unit's next periods, with intervals, by methods that are tested on its past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names
from ecofrontier.data.errors import DataError, counted, listing, require_choice
from ecofrontier.data.executors import AnyExecutor, as_executor, share_out
from ecofrontier.data.extras import require_extra
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.forecasting import smoothing
from ecofrontier.forecasting.autoregression import Autoregression
from ecofrontier.forecasting.backtest import Backtest
from ecofrontier.forecasting.calendar import calendar
from ecofrontier.forecasting.explanation import Explainer, ForecastExplanation
from ecofrontier.forecasting.history import History, ceilings_of
from ecofrontier.forecasting.inputs import neighbours, read_series
from ecofrontier.forecasting.network import Form, train_networks
from ecofrontier.lp.problem import Floats
from ecofrontier.regions.boundaries import Boundaries, RegionSource
from ecofrontier.regions.graph import locate

Method = Literal["auto", "naive", "drift", "damped", "brown", "autoregression", "sclstm"]
LONGEST = 50  # periods ahead
FEWEST = {"autoregression": 6, "sclstm": 10}  # periods of data
NO_GRAPH = "_no_graph"  # ends the name of a method that is run only for comparison


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Forecast(Result):
    """The result of `forecast`. Its tables are described in docs/forecast.md."""

    forecasts: pd.DataFrame
    backtest: pd.DataFrame
    errors: pd.DataFrame
    calibration: pd.DataFrame
    keys: Keys
    boundaries: Boundaries | None
    method: str  # the one used
    observed: Floats  # by period of `keys`, unit and variable
    explainer: Explainer

    @property
    def future(self) -> pd.DataFrame:
        """One row for each unit and future period, with a column for each variable."""
        names = list(self.explainer.variables)
        rows = self.forecasts[self.keys.names].iloc[:: len(names)].reset_index(drop=True)
        values = self.forecasts["forecast"].to_numpy().reshape(len(rows), -1)
        return pd.concat([rows, pd.DataFrame(values, columns=names)], axis=1)

    def explain(self, unit: Any, variable: str, *, seed: int = 0) -> ForecastExplanation:
        """Which units and variables drove this series' forecast for the first period."""
        return self.explainer.explain(unit, variable, seed)


def forecast(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str,
    variables: Names,
    horizon: int,
    regions: RegionSource = None,
    grid: Names = (),
    method: Method = "auto",
    network: bool = False,
    form: Form = "residual",
    thresholds: Sequence[float] = (0.2, 0.8),
    ceilings: Mapping[str, float] | None = None,
    origins: int = 10,
    seed: int = 0,
    executor: AnyExecutor = None,
) -> Forecast:
    """Forecast `variables` for every unit, `horizon` periods past the table's last.

    Every method is first run from past origins, seeing only what was known then. Its errors there
    set its weight in "auto", and the width of the 90% intervals.

    Args:
        grid: the two columns that hold each unit's row and column, if the units are grid cells.
        network: let SC-LSTM join the backtest and "auto". It needs the extra "gnn".
        form: the network predicts "residual" growth, or scaled levels as in the "paper".
        thresholds: the similarity that ties neighbours in the network's graph, and other pairs.
        ceilings: the most that a variable can be. One that lies from 0 to 1 is kept there.
        origins: how many of the last periods the backtest forecasts.
        executor: a Dask client or a `concurrent.futures.Executor`, to share the origins among its
            workers. The result is the same.

    >>> rows = pd.DataFrame({"city": "A", "year": [2020, 2021, 2022], "gdp": [100, 110, 121]})
    >>> keys = {"unit": "city", "period": "year"}
    >>> forecast(rows, **keys, variables="gdp", horizon=1, method="drift").future.round(1)
      city  year    gdp
    0    A  2023  133.1
    """
    _check_options(method, form, horizon, origins, thresholds, seed)
    if network or method == "sclstm":
        require_extra("gnn", "The forecasting network")
    keys = Keys(frame, unit=unit, period=period)
    if len(keys.periods) < 3:
        raise DataError("A forecast needs at least three periods, to measure its own error.")
    keys.require_time_order("A forecast")
    places, coming = calendar(keys, horizon)
    names, values, limits = read_series(frame, keys, places, variables, ceilings or {})
    located = None if regions is None else locate(regions, keys.unit, keys.units)
    adjacency = neighbours(frame, keys, located, as_names(grid))
    workers = as_executor(executor)
    checks_passed()

    cuts = [*map(int, places[2:][-origins:]), len(values)]
    # A variable's limit is part of the method under test, so every origin has the final one.
    bounds = ceilings_of(values, limits)
    pasts = [History.of(values[:cut], bounds) for cut in cuts]
    test, last = Backtest(values, cuts, pasts, horizon), pasts[-1]
    steps = horizon + max(int(past.lag.max()) for past in pasts)
    wanted = ["autoregression"] + ["sclstm"] * (network or method == "sclstm")
    unfit = [name for name in wanted if len(places) < FEWEST[name]]
    extend = partial(_extend, steps, adjacency, "autoregression" not in unfit, cuts[-1])
    found = share_out(extend, pasts, workers)
    made = {name: [own.pop(name) for own, _ in found] for name in list(found[0][0])}
    regression, trained = found[-1][1], None
    if "sclstm" in wanted and "sclstm" not in unfit:
        both = train_networks(
            pasts, steps, adjacency, form=form, thresholds=thresholds, seed=seed, executor=workers
        )
        made["sclstm"], made["sclstm" + NO_GRAPH] = ([each.path for each in n] for n in both)
        trained = both[0][-1]
    paths = {name: test.aligned(made.pop(name)) for name in list(made)}
    members = {name: path for name, path in paths.items() if not name.endswith(NO_GRAPH)}
    paths["auto"], weights = test.combine(members)

    used: str = "auto" if method in unfit else method
    path, margin = paths[used][-1], test.margins(paths[used])
    u, h, v = np.indices((len(keys.units), horizon, len(names))).reshape(3, -1)
    ends = {"forecast": path, "lower": path - margin[-1], "upper": path + margin[-1]}
    errors = test.errors(paths, weights, names)
    shares = (
        {n: w[0] for n, w in weights.items()} if used == "auto" else {used: np.ones(len(names))}
    )
    changes = {name: paths[name][-1, 0] - last.levels[-1] for name in shares}
    notes = [*_short_panel(len(places), unfit, used), *_data_notes(last, keys, names, limits)]
    return Forecast(
        name=say("Forecast ({used}), with 90% intervals from a rolling-origin backtest", used=used),
        settings={"variables": tuple(names), "horizon": horizon, "method": method}
        | {"network": network, "origins": len(cuts) - 1, "grid": as_names(grid)}
        | {"ceilings": dict(ceilings or {})}
        | ({"form": form, "thresholds": tuple(thresholds), "seed": seed} if trained else {}),
        notes=(*notes, *(located.notes if located else ())),
        forecasts=labelled(
            {keys.unit: keys.units.take(u), keys.names[1]: coming.take(h)},
            {"variable": np.array(names, object)[v]}
            | {name: last.restore(end)[h, u, v] for name, end in ends.items()},
        ),
        backtest=_summary(errors),
        errors=errors,
        calibration=test.calibration(paths[used], margin, names),
        keys=keys,
        boundaries=located.boundaries if located else None,
        method=used,
        observed=values[places],
        explainer=Explainer(keys, names, last, changes, shares, regression, trained),
    )


def _extend(
    steps: int, adjacency: Any, regress: bool, periods: int, past: History
) -> tuple[dict[str, Floats], Autoregression | None]:
    """One origin's path by each method but the network. The origin that knows all the `periods`
    also gives its autoregression, which explains the forecast.
    """
    paths = {name: run(past, steps) for name, run in smoothing.METHODS.items()}
    if not regress:
        return paths, None
    fit = Autoregression.fit(past, adjacency)
    paths["autoregression"] = fit.path(steps)
    if adjacency is not None:
        paths["autoregression" + NO_GRAPH] = Autoregression.fit(past).path(steps)
    return paths, fit if len(past.levels) == periods else None


def _check_options(
    method: str, form: str, horizon: int, origins: int, thresholds: Sequence[float], seed: int
) -> None:
    require_choice("method", method, get_args(Method))
    require_choice("form", form, get_args(Form))
    require_seed(seed)
    ranges = {"horizon": (1, LONGEST), "origins": (1, 100)}
    for (name, (least, most)), given in zip(ranges.items(), (horizon, origins), strict=True):
        if not isinstance(given, int | np.integer) or not least <= given <= most:
            raise DataError(f"{name} must be a whole number from {least} to {most}, not {given!r}.")
    if np.shape(thresholds) != (2,) or not (np.abs(thresholds) <= 1).all():
        raise DataError("thresholds must be two correlations from -1 to 1, such as [0.2, 0.8].")


def _summary(errors: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean over every forecast that could be checked."""

    def mean(part: pd.DataFrame) -> pd.Series:
        totals = part.assign(mase=part["mase"] * part["checked"]).groupby("method", sort=False)
        return totals["mase"].sum() / totals["checked"].sum()

    first = errors[errors["step"] == 1]
    weight = first.groupby("method", sort=False)["weight"].mean()
    table = pd.DataFrame({"mase": mean(errors), "mase_one_step": mean(first), "weight": weight})
    return table.reset_index()


def _short_panel(periods: int, unfit: Sequence[str], used: str) -> list[str]:
    note = say(
        "The panel is short: it has {periods} periods, and {needs} to be fitted and then tested. "
        "The intervals rest on few errors.",
        periods=periods,
        needs=listing(say("{name} needs {count}", name=name, count=FEWEST[name]) for name in unfit),
    )
    if used == "auto":
        note += " The forecast combines the simpler methods."
    return [note] if unfit else []


def _data_notes(last: History, keys: Keys, names: Sequence[str], limits: Floats) -> list[str]:
    def series(flags: Any) -> dict[str, str]:
        each = (
            say("{variable} for {unit}", variable=names[v], unit=keys.units[u])
            for u, v in np.argwhere(flags)
        )
        return {"series": counted(int(flags.sum()), "series", "series"), "names": listing(each, 4)}

    notes: list[str] = []
    if last.lag.any():
        notes.append(
            say(
                "The last period is missing, so the forecast starts from an earlier value and has "
                "a wider interval, in {series}: {names}.",
                **series(last.lag > 0),
            )
        )
    if not last.begun[-1].all():
        notes.append(
            say(
                "There is no value at all, and so no forecast, in {series}: {names}.",
                **series(~last.begun[-1]),
            )
        )
    shares = np.array(names, object)[np.isnan(limits) & (last.ceiling == 1)]
    if len(shares):
        notes.append(
            say(
                "Every value of {names} lies from 0 to 1, so the forecasts are kept there. To "
                "allow more, give a higher limit in ceilings.",
                names=listing(shares),
            )
        )
    return notes
