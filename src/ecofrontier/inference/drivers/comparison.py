"""`drivers`: several regressions of the scores, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names
from ecofrontier.data.errors import DataError, listing, require_choice
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Orientation,
    Returns,
    choose_model,
)
from ecofrontier.dea.technology import reference_sets
from ecofrontier.inference.drivers.design import Design, Fit, NoEstimate, design_for, inflation
from ecofrontier.inference.drivers.fixed_effects import fixed_effects
from ecofrontier.inference.drivers.spatial_panel import MOST_UNITS, Spatial, spatial_regression
from ecofrontier.inference.drivers.tobit import tobit
from ecofrontier.inference.drivers.truncated import corrected, truncated_regression
from ecofrontier.inference.significance import stars
from ecofrontier.lp.problem import Floats
from ecofrontier.regions.boundaries import RegionSource
from ecofrontier.regions.weights import Block, Islands, Kind, choose_weights

METHODS = {"truncated": "Truncated regression", "tobit": "Tobit", "fixed_effects": "Fixed effects"}
SPATIAL = {"lag": "Spatial lag", "error": "Spatial error", "durbin": "Spatial Durbin"}
FEWEST_UNITS, MOST_REPLICATIONS = 5, 100_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Drivers(Result):
    """The result of `drivers`. Its tables are described in docs/drivers.md."""

    coefficients: pd.DataFrame
    table: pd.DataFrame
    fits: pd.DataFrame
    panel: Panel
    terms: tuple[str, ...]  # as in the tables, but ready to be worded for a report
    # With spatial models only.
    effects: pd.DataFrame | None = None
    spatial_table: pd.DataFrame | None = None
    spatial_tests: pd.DataFrame | None = None


def drivers(
    panel: Panel,
    *,
    factors: Names,
    period_effects: bool = True,
    replications: int = 2000,
    spatial: Spatial | Sequence[Spatial] = (),
    regions: RegionSource = None,
    weights: Kind = "queen",
    neighbours: int | None = None,
    within: float | None = None,
    mass: str | None = None,
    islands: Islands = "keep",
    model: Measure = "radial",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    seed: int = 0,
) -> Drivers:
    """Regress the scores on `factors`: truncated (Simar and Wilson 2007), Tobit and fixed effects.

    A positive coefficient always means more efficient. A factor that holds text gets a dummy for
    each category. `period_effects` keeps common trends from passing for effects.
    `spatial` adds lag, error or Durbin models on `regions`, with weights as in `autocorrelation`.

    >>> from ecofrontier.simulation.province import simulate_province
    >>> panel = Panel(simulate_province(years=4), unit="city", period="year",
    ...               inputs=["capital", "labour"], outputs=["gdp"])
    >>> found = drivers(panel, factors=["research", "regulation"], replications=200)
    >>> bool((found.coefficients["estimate"] > 0).all())
    True
    """
    choices: dict[str, Any] = {"model": model, "rts": rts, "orientation": orientation}
    choices |= {"frontier": frontier, "disposability": disposability}
    chosen = choose_model(panel, super_efficiency=super_efficiency, **choices)
    design, keys = design_for(panel, factors, period_effects), panel.keys
    if not 100 <= replications <= MOST_REPLICATIONS:
        raise DataError(
            f"replications must be from 100 to {MOST_REPLICATIONS:,}, not {replications}."
        )
    require_seed(seed)
    if len(keys.units) < FEWEST_UNITS:
        raise DataError(
            f"Standard errors need at least {FEWEST_UNITS} units, not {len(keys.units)}."
        )
    models = _spatial_models(spatial, regions, len(keys.units))
    options: dict[str, Any] = {"weights": weights, "neighbours": neighbours, "within": within}
    options |= {"mass": mass, "islands": islands}
    ties = choose_weights(panel.frame, keys, regions, **options) if models else None
    checks_passed()
    dea = efficiency(panel, super_efficiency=super_efficiency, **choices)
    scores = dea.summary_scores.to_numpy()
    known = ~np.isnan(scores)
    correctable = model == "radial" and chosen.orientation != "none" and bool((scores > 0).all())

    def truncated() -> Fit:
        plain = np.minimum(scores, 1.0)
        if correctable:
            frontiers, random = (
                reference_sets(keys.period_codes, frontier),
                np.random.default_rng(seed),
            )
            plain = corrected(plain, design, panel.values, chosen, frontiers, random)
        return truncated_regression(plain, design, replications, seed)

    regressions: dict[str, Callable[[], Fit]] = {
        "truncated": truncated,
        "tobit": lambda: tobit(scores[known], design.take(known)),
    }
    if len(keys.periods) > 1:
        regressions["fixed_effects"] = lambda: fixed_effects(scores[known], design.take(known))
    fits = {}
    notes: list[str] = []
    for method, regression in regressions.items():
        try:
            fits[method] = regression()
            notes += fits[method].notes
        except NoEstimate as reason:
            notes.append(_failure(METHODS[method], reason))
    if not fits:
        raise DataError(*notes, "Most rows may be efficient. Use more rows or fewer variables.")
    coefficients = _coefficients(fits, design)
    described = pd.DataFrame(
        [(method, fit.rows, fit.errors) for method, fit in fits.items()],
        columns=["method", "rows", "standard_errors"],
    )
    notes += _cautions(design, panel)
    tables = {
        "coefficients": coefficients,
        "table": _side_by_side(coefficients, described),
        "fits": described,
    }
    if ties is not None:
        blocks = list(ties.blocks(keys, known))
        notes.append(say("The spatial models' weights are {weights}.", weights=ties.description))
        notes += ties.notes(blocks, "The spatial models leave those rows out.")
        added, failures = _spatial_tables(scores, design, blocks, models, period_effects)
        notes += failures
        for name, table in added.items():
            tables[name] = pd.concat([tables.get(name), table], ignore_index=True)
    return Drivers(
        name=say("Drivers of the scores of {dea}", dea=dea.name),
        settings=chosen.settings
        | {"factors": as_names(factors), "period_effects": period_effects}
        | {"bias_corrected": correctable, "replications": replications, "seed": seed}
        | ({"spatial": models, **options} if models else {}),
        notes=(*dea.notes, *notes, *_without_errors(tables["coefficients"], design)),
        panel=panel,
        terms=tuple(design.terms),
        **tables,
    )


def _failure(method: str, reason: NoEstimate) -> str:
    return say("{method}: no estimate, because {reason}.", method=method, reason=reason.args[0])


def _spatial_models(
    spatial: Spatial | Sequence[Spatial], regions: RegionSource, units: int
) -> tuple[Spatial, ...]:
    models = tuple(dict.fromkeys([spatial] if isinstance(spatial, str) else spatial))
    for model in models:
        require_choice("spatial", model, get_args(Spatial))
    if models and regions is None:
        raise DataError('Spatial models need boundaries or ties. Add regions = "map.geojson".')
    if models and units > MOST_UNITS:
        raise DataError(f"Spatial models are limited to {MOST_UNITS:,} units, not {units:,}.")
    return models


def _spatial_tables(
    scores: Floats,
    design: Design,
    blocks: list[Block],
    models: Sequence[Spatial],
    period_effects: bool,
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The tables of those spatial models that can be fitted, and why the others cannot."""
    fits, notes = {}, []
    for model in models:
        try:
            fits[model] = spatial_regression(scores, design, blocks, model, period_effects)
        except NoEstimate as reason:
            notes.append(_failure(SPATIAL[model], reason))
    if not fits:
        return {}, notes

    def stacked(name: str) -> pd.DataFrame:
        parts = {model: getattr(fit, name) for model, fit in fits.items()}
        parts = {model: part for model, part in parts.items() if len(part)} or parts
        return pd.concat(parts, names=["method"]).reset_index(0).reset_index(drop=True)

    coefficients = stacked("coefficients")
    errors = "clustered by unit" if design.clusters < len(scores) else "robust"
    described = pd.DataFrame(
        [(model, fit.rows, errors) for model, fit in fits.items()],
        columns=["method", "rows", "standard_errors"],
    )
    in_order = coefficients.sort_values("deviation", key=pd.isna, kind="stable")
    return {
        "coefficients": coefficients,
        "fits": described,
        "effects": stacked("effects"),
        "spatial_table": _side_by_side(in_order, described),
        "spatial_tests": stacked("tests"),
    }, notes


def _coefficients(fits: dict[str, Fit], design: Design) -> pd.DataFrame:
    parts, vif = [], inflation(design)
    for method, fit in fits.items():
        part = pd.DataFrame({"method": method, "term": design.terms, **fit.columns, "vif": vif})
        measured = ["estimate", "std_error", "lower", "upper"]
        part["per_deviation"], part["deviation"] = part["estimate"], design.spreads
        part[measured] = part[measured].div(design.spreads, axis=0)
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def _side_by_side(coefficients: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """As journals print it: the estimate with its stars, then its error in brackets."""
    first = coefficients.drop_duplicates("term")
    columns = {"Factor": [*first["term"], "Rows", "Standard errors"]}
    for method, rows, errors in fits.itertuples(index=False):
        part = coefficients[coefficients["method"] == method]
        part = part.set_index("term").reindex(first["term"])
        cells = [
            ""
            if np.isnan(estimate)
            else f"{estimate:.3g}{stars(p)}" + f" ({error:.3g})" * (error >= 0)
            for estimate, error, p in part[["estimate", "std_error", "p_value"]].to_numpy().tolist()
        ]
        columns[(METHODS | SPATIAL)[method]] = [*cells, f"{rows:,}", errors]
    if "vif" in first:
        columns["VIF"] = [*(f"{vif:.2f}" for vif in first["vif"]), "", ""]
    return pd.DataFrame(columns)


def _cautions(design: Design, panel: Panel) -> list[str]:
    notes: list[str] = [
        say("{term} largely repeats the other factors (VIF above 10).", term=term)
        for term, vif in zip(design.terms, inflation(design), strict=True)
        if vif > 10
    ]
    if own := [term for term in design.terms if term in panel.variables]:
        notes.append(
            say(
                "The scores are computed from {names}, so a link with that may be arithmetic "
                "and not an effect. Simar and Wilson's model assumes factors from outside the "
                "DEA.",
                names=listing(own),
            )
        )
    if design.clusters < 20:
        notes.append(
            say(
                "With only {count} units, the standard errors are themselves uncertain.",
                count=design.clusters,
            )
        )
    return notes


def _without_errors(coefficients: pd.DataFrame, design: Design) -> list[str]:
    bare = coefficients[coefficients["estimate"].notna() & coefficients["std_error"].isna()]
    return [
        say(
            "A single unit decides the estimate for {term}, and its own noise cannot be "
            "told from an effect. So there is no standard error or p-value in: {methods}.",
            term=term,
            methods=listing(methods.map(METHODS | SPATIAL)),
        )
        for term in design.terms
        if len(methods := bare.loc[bare["term"] == term, "method"])
    ]
