"""How far the scores can be trusted: their intervals, and a test on units held out."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri_exp

from ecofrontier.lp.problem import Floats
from ecofrontier.neural.frontier.model import BAND, Ensemble, FrontierModel, logarithms, polar
from ecofrontier.neural.frontier.training import Rows, dea_scores, input_scaling

FOLDS = 5
# From this many rows, one fold is evidence enough.
MANY_ROWS = 1000
_SIMULATIONS = 1000


def intervals(model: FrontierModel, rows: Rows, seed: int) -> dict[str, Floats]:
    """95% intervals of each row's efficiency and rank, which allow for frontier error and noise."""
    assert model.ensemble
    rng, periods = np.random.default_rng(seed), rows.panel.keys.period_codes[rows.positions]
    length, mix = polar(rows.y, model.output_scales)
    found = np.empty((5, len(length)))
    for period in np.unique(periods):
        at = periods == period
        gaps = model.ensemble.log_lengths(rows.x[at], mix[at]) - np.log(length[at])
        found[:, at] = _simulate(model.ensemble, gaps, rng)
    names = ("lower", "upper", "rank_lower", "rank_upper", "efficiency")
    return dict(zip(names, found, strict=True))


def _simulate(ensemble: Ensemble, gaps: Floats, rng: np.random.Generator) -> Floats:
    count = int(np.clip(5e6 / gaps.shape[1], len(gaps), _SIMULATIONS))
    which = np.arange(count) % len(gaps)
    names = ("waste_location", "waste_scale", "noise")
    mu, su, sv = (ensemble.scalars[name][which, None] for name in names)
    gaps = gaps[which]
    # gap = waste - noise, so a score errs by the frontier's error and by the row's own noise.
    scores = np.exp(np.quantile(sv * rng.standard_normal(gaps.shape) - gaps, BAND, axis=0))
    # Given its gap, a row's waste is normal and cut off at zero (Jondrow and others 1982).
    variance = su**2 + sv**2
    centre, spread = (mu * sv**2 + gaps * su**2) / variance, su * sv / np.sqrt(variance)
    tail = log_ndtr(centre / spread) - rng.standard_exponential(gaps.shape)
    waste = centre - spread * ndtri_exp(tail)
    ranks = 1 + waste.argsort(axis=1).argsort(axis=1)
    band = np.quantile(ranks, BAND, axis=0, method="nearest")
    return np.vstack([scores, band, np.exp(-waste).mean(axis=0)])


def comparison(rows: Rows, fit: Callable[[Rows], FrontierModel], seed: int) -> pd.DataFrame:
    """How well each frontier, less its mean gap in training, predicts unseen units."""
    units = rows.units
    if units.max() == 0:  # one unit's history: hold out periods instead
        units = np.arange(len(units))
    folds = np.random.default_rng(seed).permutation(units.max() + 1)[units] % FOLDS
    found = []
    for fold in np.unique(folds)[: 1 if len(folds) >= MANY_ROWS else FOLDS]:
        seen = folds != fold
        model = fit(rows.take(seen))
        length, mix = polar(rows.y, model.output_scales)
        scores = [length / model.lengths(rows.x, mix), dea_scores(rows, rows.take(seen))]
        logs = np.log([*scores, _cobb_douglas(rows.x, length, mix, seen)])
        logs[~np.isfinite(logs)] = np.nan
        errors = logs - np.nanmean(logs[:, seen], axis=1, keepdims=True)
        found.append(np.stack([logs, errors])[..., ~seen])
    logs, errors = (pd.DataFrame(part.T) for part in np.concatenate(found, axis=2))
    return pd.DataFrame(
        {
            "method": ["Neural frontier", "DEA", "Cobb-Douglas"],
            "rmse": (errors**2).mean() ** 0.5,
            "rmse_common": (errors.dropna() ** 2).mean() ** 0.5,
            "above_frontier": (logs > 1e-9).sum() / logs.count(),
            "scored": logs.count() / len(logs),
            "rows": len(logs),
        }
    )


def _cobb_douglas(x: Floats, length: Floats, mix: Floats, seen: np.ndarray) -> Floats:
    """Scores by corrected least squares: the regression, lifted to its highest residual."""
    logs = logarithms(x, *input_scaling(x[seen]))
    design = np.column_stack([np.ones(len(x)), logs, mix[:, 1:] ** 2])
    residuals = np.log(length) - design @ np.linalg.lstsq(design[seen], np.log(length[seen]))[0]
    return np.exp(residuals - residuals[seen].max())
