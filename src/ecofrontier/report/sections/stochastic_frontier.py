"""The section on `sfa`."""

import re

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import ours, say, spoken
from ecofrontier.inference.significance import STARS, stars
from ecofrontier.report import charts, scores
from ecofrontier.report.regressions import p_text
from ecofrontier.report.section import Figure, Map, Section, Table, number_text
from ecofrontier.stochastic.fitting import MEANINGS
from ecofrontier.stochastic.sfa import StochasticFrontier

_TERMS = {"intercept": "Intercept", "sigma_squared": "σ²", "gamma": "γ", "mu": "μ", "eta": "η"}
_READING = "Higher is better, and 1 is on the frontier. Noise is not counted against a unit."


def section(result: StochasticFrontier) -> Section:
    keys, score = result.keys, result.scores["score"]
    blocks: list[Figure | Map | Table] = [_coefficients(result)]
    if result.status in ("wrong skew", "no inefficiency"):
        findings = [MEANINGS[result.status], "The scores are all 1, and rank nobody."]
        return Section("Stochastic frontier", findings, [*blocks, _residuals(result)])
    if result.status in ("not converged", "no truncation"):
        return Section("Stochastic frontier", [MEANINGS[result.status]], blocks)
    findings = [
        say(
            "The mean score over all rows is {mean:.3f}, where 1 is on the frontier.",
            mean=score.mean(),
        ),
        _test(result),
        *_drivers(result),
    ]
    if keys is not None:
        rows = scores.observations(keys, value=score)
        findings += scores.leaders_and_laggards(rows, keys)
        blocks.append(scores.ranking_figure(rows, keys, "Score", _READING))
        blocks.append(scores.map_of(rows, keys, "Scores by region", "Darker is more efficient."))
        if result.settings["inefficiency"] != "constant":
            blocks += scores.trend_figure(rows, keys, ours("score"))
    spread = _histogram(score.to_numpy(), "Score")
    blocks.append(Figure("scores", "Scores of all rows", spread, _READING))
    return Section("Stochastic frontier", findings, blocks)


def _test(result: StochasticFrontier) -> str:
    fit = result.fit.iloc[0]
    # Least squares lacks the determinants too, so any effect of theirs on y passes the test.
    parts = {
        "either": ", or an effect of the determinants" * bool(result.settings["determinants"]),
        "lr": fit["lr"],
        "p": p_text(fit["lr_p_value"]),
    }
    if fit["lr_p_value"] < 0.05:
        return say(
            "The likelihood-ratio test finds inefficiency beyond noise{either} (LR = "
            "{lr:,.2f}, {p}).",
            **parts,
        )
    return say(
        "The likelihood-ratio test does not find inefficiency beyond noise{either} (LR "
        "= {lr:,.2f}, {p}).",
        **parts,
    )


def _drivers(result: StochasticFrontier) -> list[str]:
    table = result.coefficients.set_index("term").query("p_value < 0.05")["estimate"]
    found: list[str] = [
        say("falls with {term}", term=term.removeprefix("mu: "))
        if estimate > 0
        else say("rises with {term}", term=term.removeprefix("mu: "))
        for term, estimate in table.items()
        if term.startswith("mu: ") and term != "mu: intercept"
    ]
    if result.settings["inefficiency"] == "decay" and "eta" in table:
        found.append("rises over time" if table["eta"] > 0 else "falls over time")
    return [say("Efficiency {moves} (p < 0.05).", moves=listing(found))] if found else []


def _term(term: str) -> str:
    """A coefficient's name, with the display names of the columns in it."""
    if term.startswith("mu: "):
        return say("μ: {term}", term=_term(term.removeprefix("mu: ")))
    if term.startswith("trend("):
        return say("trend({period})", period=term[len("trend(") : -1])
    logged = r"(?<=ln\().+?(?=\)(?:$|\^2$| \* ))"
    named = re.sub(logged, lambda name: spoken(name[0]), term)
    return _TERMS.get(term) or named.replace(")^2", ")²").replace(") * ln(", ") × ln(")


def _coefficients(result: StochasticFrontier) -> Table:
    table, settings = result.coefficients, result.settings
    frame = pd.DataFrame(
        {
            "Term": table["term"].map(_term),
            "Estimate": table["estimate"],
            "Standard error": table["std_error"],
            "Significance": [f"{p_text(p)} {stars(p)}" if p >= 0 else "" for p in table["p_value"]],
        }
    )
    if table["std_error"].isna().all():
        frame = frame[["Term", "Estimate"]]
    reading = say(
        "{rows:,} rows; log-likelihood {loglik}. {stars} σ² adds the variance "
        "parameters of inefficiency and noise, and γ is the first's share.",
        rows=len(result.scores),
        loglik=number_text(result.loglik),
        stars=STARS if "Significance" in frame else "",
    )
    if settings["form"] == "cobb-douglas":
        reading += " The coefficient of a logarithm is an elasticity."
    if settings["form"] == "translog":
        reading += " The coefficient of a logarithm is an elasticity at the geometric mean."
    if settings["determinants"]:
        reading += " A positive μ term means more inefficiency."
    if settings["inefficiency"] == "decay":
        reading += " A positive η means that inefficiency shrinks over time."
    if settings["kind"] == "cost":
        return Table(say("The cost frontier of {y}", y=settings["y"]), frame, reading)
    return Table(say("The production frontier of {y}", y=settings["y"]), frame, reading)


def _residuals(result: StochasticFrontier) -> Figure:
    return Figure(
        "residuals",
        "Least-squares residuals",
        _histogram(result.scores["noise"].to_numpy(), "Residual"),
        "Inefficiency would show as a long tail on the right."
        if result.settings["kind"] == "cost"
        else "Inefficiency would show as a long tail on the left.",
    )


def _histogram(values: np.ndarray, title: str) -> alt.Chart:
    counts, edges = np.histogram(values.round(9), bins=int(np.clip(len(values) ** 0.5, 5, 30)))
    bins = pd.DataFrame({"start": edges[:-1], "end": edges[1:], "rows": counts, "floor": 0})
    return (
        charts.base(bins, height=200)
        .mark_rect(stroke="white")
        .encode(
            x=alt.X("start:Q", title=title, scale=alt.Scale(zero=False), axis={"tickCount": 8}),
            x2="end:Q",
            y=alt.Y("rows:Q", title="Rows"),
            y2="floor:Q",
            tooltip=["rows:Q"],
        )
    )
