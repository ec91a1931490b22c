"""`sfa`: stochastic production and cost frontiers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, data_row, require_table
from ecofrontier.data.errors import DataError, DataWarning, Problems, counted, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats
from ecofrontier.stochastic.fitting import MEANINGS, Fit, Status, fit_frontier
from ecofrontier.stochastic.terms import INTERCEPT, design, fits_exactly, read_columns, translog

Kind = Literal["production", "cost"]
Distribution = Literal["half-normal", "truncated-normal", "exponential"]
Form = Literal["as-given", "levels", "cobb-douglas", "translog"]
Inefficiency = Literal["independent", "constant", "decay"]

VARIANCES = ("sigma_squared", "gamma")
_LARGEST_LOGARITHM = 50.0  # exp(50) is more than any economy counts of anything


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StochasticFrontier(Result):
    """The result of `sfa`. Its tables are described in docs/sfa.md."""

    coefficients: pd.DataFrame
    scores: pd.DataFrame
    fit: pd.DataFrame
    loglik: float
    status: Status
    keys: Keys | None


def sfa(
    frame: pd.DataFrame,
    *,
    y: str,
    x: Names,
    kind: Kind = "production",
    distribution: Distribution = "half-normal",
    form: Form = "as-given",
    inefficiency: Inefficiency = "independent",
    determinants: Names = (),
    determinants_intercept: bool = True,
    trend: bool = False,
    unit: str | None = None,
    period: str | None = None,
    group: str | None = None,
) -> StochasticFrontier:
    """Fit a frontier whose residual is noise plus one-sided inefficiency, by maximum likelihood.

    A score is E[exp(-u) | residual], in (0, 1], and higher is better for costs too. `status` says
    whether the maximum is regular, and `notes` what it means if it is not.

    Args:
        kind: inefficiency lowers `y` for "production", and raises it for "cost".
        form: "as-given" takes the columns as they are, and `y` as a logarithm; "levels" takes `y`
            as an amount. "cobb-douglas" and "translog" take the logarithms for you.
        inefficiency: "independent" from row to row, or one for each unit, which is "constant" or
            shrinks or grows at a common rate ("decay", Battese and Coelli 1992).
        determinants: columns that shift the mean of a truncated-normal inefficiency (Battese and
            Coelli 1995). A positive coefficient means more inefficiency, as in FRONTIER.
        trend: adds the time since the first period to the frontier.

    >>> random = np.random.default_rng(0)
    >>> farms = pd.DataFrame({"land": random.uniform(1, 9, 500)})
    >>> shock = random.normal(0, 0.05, 500) - np.abs(random.normal(0, 0.3, 500))
    >>> farms["rice"] = farms["land"] ** 0.7 * np.exp(shock)
    >>> result = sfa(farms, y="rice", x=["land"], form="cobb-douglas")
    >>> result.status, round(float(result.coefficients["estimate"][1]), 1)
    ('converged', 0.7)
    """
    require_table(frame)
    explained = bool(as_names(determinants))
    _check_choices(kind, distribution, form, inefficiency, explained)
    distribution = "truncated-normal" if explained else distribution
    keys = None if unit is None else Keys(frame, unit=unit, period=period, group=group)
    if keys is None and (period or group or trend or inefficiency != "independent"):
        raise DataError("A panel needs its units. Name the column that holds them with unit.")
    describe = keys.describe if keys else data_row
    problems, logs = Problems(), form in ("cobb-douglas", "translog")
    with problems.collect():
        [(name, values)] = read_columns(frame, [y], "y", describe, logs).items()
    with problems.collect():
        terms = read_columns(frame, x, "x", describe, logs)
    with problems.collect():
        shifters = read_columns(frame, determinants, "determinants", describe) if explained else {}
    problems.raise_any()

    terms = translog(terms) if form == "translog" else terms
    owner = age = z = None
    if keys and (trend or inefficiency == "decay"):
        keys.require_time_order("A trend" if trend else 'inefficiency="decay"')
        times = keys.times[keys.period_codes]
        terms |= {f"trend({keys.period})": times - times.min()} if trend else {}
        age = times.max() - times if inefficiency == "decay" else None
    if keys and inefficiency != "independent":
        owner = keys.unit_codes
        if not 1 < len(keys.units) < len(keys):
            raise DataError(
                f'inefficiency="{inefficiency}" needs several units, seen in several periods. '
                "Name the period column with period, or leave inefficiency out."
            )
    shifts = ["mu"] * (distribution == "truncated-normal")
    if explained:
        shifts = [f"mu: {term}" for term in [INTERCEPT] * determinants_intercept + list(shifters)]
    names = [INTERCEPT, *terms, *VARIANCES, *shifts, *["eta"] * (age is not None)]
    if len(frame) <= len(names):
        raise DataError(
            f"{counted(len(frame), 'row')} cannot fit {len(names)} parameters. Use more rows or "
            "fewer variables."
        )
    matrix = design(terms, "x")
    if fits_exactly(values, matrix):
        raise DataError(f"{name} is constant or follows exactly from x. Check y and x.")
    if explained:
        z = design(shifters, "determinants", determinants_intercept)
    elif shifts:
        z = np.ones((len(frame) if owner is None else owner.max() + 1, 1))
    checks_passed()

    cost, exponential = kind == "cost", distribution == "exponential"
    fit = fit_frontier(
        values, matrix, cost=cost, exponential=exponential, z=z, owner=owner, age=age
    )
    notes = _notes(fit)
    if form == "as-given" and np.abs(values).max() > _LARGEST_LOGARITHM:
        form = "levels"
        notes.append(
            say(
                "{name} is too large to be a logarithm, so the frontier is linear in levels. "
                'For the usual frontier in logarithms, use form="cobb-douglas".',
                name=name,
            )
        )
    score = _in_levels(values, fit.inefficiency, cost) if form == "levels" else fit.efficiency
    columns = {
        "score": np.maximum(score, np.finfo(float).tiny),
        "inefficiency": fit.inefficiency,
        "noise": fit.residuals + (-1 if cost else 1) * fit.inefficiency,
        "frontier": values - fit.residuals,
    }
    return StochasticFrontier(
        name=_name(kind, distribution, form, inefficiency, explained),
        settings={
            "y": y,
            "x": as_names(x),
            "kind": kind,
            "distribution": distribution,
            "form": form,
            "inefficiency": inefficiency,
            "determinants": as_names(determinants),
            "determinants_intercept": determinants_intercept,
            "trend": trend,
        },
        notes=tuple(notes),
        coefficients=coefficients_table(names, fit, variances_at=matrix.shape[1]),
        scores=keys.table(columns) if keys else pd.DataFrame(columns, index=frame.index),
        fit=pd.DataFrame([fit_summary(fit)]),
        loglik=fit.loglik,
        status=fit.status,
        keys=keys,
    )


def coefficients_table(names: Sequence[str], fit: Fit, variances_at: int) -> pd.DataFrame:
    """The variances get no p-value: zero is on their boundary, and the LR test is for that."""
    ratio = fit.estimates / np.where(fit.errors > 0, fit.errors, np.nan)
    ratio[variances_at : variances_at + len(VARIANCES)] = np.nan
    columns = {"estimate": fit.estimates, "std_error": fit.errors}
    return pd.DataFrame({"term": names, **columns, "p_value": 2 * ndtr(-np.abs(ratio))})


def fit_summary(fit: Fit) -> dict[str, object]:
    return {
        "status": fit.status,
        "rows": len(fit.residuals),
        "loglik": fit.loglik,
        "least_squares_loglik": fit.least_squares_loglik,
        "lr": fit.lr,
        "lr_restrictions": fit.restrictions,
        "lr_p_value": fit.lr_p_value,
        "skewness": fit.skewness,
    }


def _check_choices(
    kind: str, distribution: str, form: str, inefficiency: str, explained: bool
) -> None:
    problems = Problems()
    for keyword, value, allowed in (
        ("kind", kind, Kind),
        ("distribution", distribution, Distribution),
        ("form", form, Form),
        ("inefficiency", inefficiency, Inefficiency),
    ):
        with problems.collect():
            require_choice(keyword, value, get_args(allowed))
    if explained and (distribution == "exponential" or inefficiency != "independent"):
        problems.add(
            "determinants shift a truncated normal that is drawn anew for each row. Leave out "
            "distribution and inefficiency, or leave out determinants."
        )
    problems.raise_any()


def _in_levels(y: Floats, inefficiency: Floats, cost: bool) -> Floats:
    """The smaller of y with and without inefficiency over the larger, if they are all positive."""
    smaller = y - inefficiency if cost else y
    base = smaller if smaller.min() > 1e-9 * np.abs(y).mean() else np.abs(y).mean()
    return base / (base + inefficiency)


def _notes(fit: Fit) -> list[str]:
    weak: list[str] = []
    if fit.lr_p_value > 0.05 and fit.inefficiency.any():
        weak.append(
            say(
                "The likelihood-ratio test finds no inefficiency (p = {p:.3f}): the differences "
                "between scores may be noise.",
                p=fit.lr_p_value,
            )
        )
    if fit.status == "converged":
        return weak
    note = MEANINGS[fit.status]
    if not fit.inefficiency.any():
        note += say(" Every score is 1, which does not show that the units are efficient.")
    warnings.warn(note, DataWarning, stacklevel=3)
    return [note, *weak]


def _name(kind: str, distribution: str, form: str, inefficiency: str, explained: bool) -> str:
    shape = {"cobb-douglas": "Cobb-Douglas, ", "translog": "translog, "}.get(form, "")
    panel = {
        "constant": ", constant for each unit",
        "decay": " that changes at a common rate (Battese-Coelli 1992)",
    }.get(inefficiency, " with determinants (Battese-Coelli 1995)" * explained)
    return say(
        "{frontier}: {shape}{distribution} inefficiency{panel}",
        frontier="Stochastic cost frontier" if kind == "cost" else "Stochastic production frontier",
        shape=shape,
        distribution=distribution,
        panel=panel,
    )
