"""A page for each unit, whose every sentence comes from that unit's own numbers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.report import scores
from ecofrontier.report.section import Table, label_text, number_text

MOST_BRIEFS = 500
_SKETCH = (300, 70)
# The settings that decide what is efficient, and those that decide the scores as well.
_TECHNOLOGY = ("rts", "frontier", "disposability", "group_frontiers", "restrictions", "comparisons")
_MODEL = (*_TECHNOLOGY, "model", "orientation", "fixed", "weights")


@dataclass
class Brief:
    unit: str
    period: str
    standing: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    targets: Table | None = None
    sketch: dict[str, Any] | None = None  # the points of the score's line, and its ends' labels


def briefs_for(results: Mapping[str, Result]) -> list[Brief]:
    """From the first result of each kind. There are none without scores, or above `MOST_BRIEFS`."""
    first: dict[str, Any] = {type(result).__name__: result for result in [*results.values()][::-1]}
    dea = results.get("efficiency", first.get("Efficiency"))
    if dea is None or len(dea.panel.keys.units) > MOST_BRIEFS:  # type: ignore[union-attr]
        return []
    return sorted(_briefs(dea, first), key=lambda brief: brief.unit)


def _briefs(dea: Any, others: Mapping[str, Any]) -> Iterator[Brief]:
    keys = dea.panel.keys
    known = dea.scores["score"].fillna(dea.summary_scores)
    rows = scores.observations(keys, value=known, code=keys.period_codes)
    rows["ties"] = dea.scores.groupby([keys.period_codes, "rank"])["rank"].transform("size").array
    rows = rows.sort_values("code", kind="stable")
    rows = rows[
        (rows["code"] <= scores.latest_code(keys))
        | (rows.groupby("label")["code"].transform("min") > scores.latest_code(keys))
    ]
    ends = rows.drop_duplicates("label", keep="last")
    wanted = dea.scores.iloc[ends.index][keys.names]

    def own(table: pd.DataFrame | None) -> dict[str, list[dict[str, Any]]]:
        """Each unit's rows of a table, in the period that its brief is about."""
        found: dict[str, list[dict[str, Any]]] = {}
        if table is not None and all(name in table for name in keys.names):
            for row in table.merge(wanted).to_dict("records"):
                found.setdefault(label_text(row[keys.unit]), []).append(row)
        return found

    def table_of(kind: str, name: str, same: tuple[str, ...] = ()) -> pd.DataFrame | None:
        result = others.get(kind)
        if result is None or (same and not _agrees(result, dea, same)):
            return None
        return getattr(result, name)

    standing, peers = own(dea.scores), own(dea.peers)
    closest = table_of("ClosestTargets", "targets", _TECHNOLOGY)
    targets = own(dea.targets if closest is None else closest)
    intervals, obstacles = (
        own(table_of("Bootstrap", "scores", _MODEL)),
        own(table_of("CompositeIndex", "obstacles")),
    )
    types, payments = (
        own(table_of("ImprovementTypes", "types")),
        own(table_of("Incentives", "payments")),
    )
    sizes = np.bincount(keys.period_codes)
    for label, history in rows.groupby("label", sort=False):
        brief = Brief(label, history["period"].iloc[-1])
        last, scored = history.iloc[-1], standing[label][0]
        _rank(brief, scored, sizes[last["code"]], last["ties"])
        for row in intervals.get(label, []):
            _interval(brief, row, others["Bootstrap"].settings["level"])
        _scale(brief, scored)
        _trend(brief, history.dropna(subset="value"), dea.settings["frontier"] == "global")
        _targets(brief, targets.get(label, []), closest is not None, scored["efficient"])
        _peers(brief, peers.get(label, []))
        _obstacles(brief, obstacles.get(label, []))
        for row in types.get(label, []):
            lags = listing(row["type"].split(" + "))
            brief.standing.append(
                "It is at or above the mean in urbanisation, ecology and economy."
                if row["type"] == "balanced"
                else say("Its type of improvement: it is below the mean in {lags}.", lags=lags)
            )
        for row in payments.get(label, []):
            kind = "a reward" if row["amount"] > 0 else "a penalty"
            due = (
                say("{kind} of {amount}", kind=kind, amount=number_text(abs(row["amount"])))
                if row["amount"]
                else "no reward or penalty"
            )
            brief.standing.append(say("Under the incentive scheme it gets {due}.", due=due))
        yield brief


def _agrees(result: Any, dea: Any, choices: tuple[str, ...]) -> bool:
    """Whether a result rests on the scores' own data and choices, so that a brief can join them."""
    theirs = result.settings
    if choices == _TECHNOLOGY:  # closest targets mix rows, ignore prices and treat bads as inputs
        theirs = theirs | {"disposability": "strong"}
        if dea.settings["model"] in ("fdh", "cost"):
            return False
    alike = all((theirs.get(key) or None) == (dea.settings.get(key) or None) for key in choices)
    return alike and np.array_equal(result.panel.values, dea.panel.values)


def _rank(brief: Brief, row: dict[str, Any], among: int, ties: float) -> None:
    score = row["score"] if pd.notna(row["score"]) else row.get("plain_score", np.nan)
    if pd.isna(score):
        brief.standing.append(say("It has no score: {reason}.", reason=row["reason"]))
        return
    verdict = say("It is efficient.") if row["efficient"] else say("Best practice scores 1.")
    if not row["efficient"] and score >= 1:
        verdict = say("It is on the frontier, but could still do better on some indicator.")
    if ties > 1:
        verdict += say(
            " It shares that rank with {units}.", units=counted(int(ties) - 1, "other unit")
        )
    place = {"rank": row["rank"], "among": among, "score": score, "verdict": verdict}
    brief.standing.append(
        say("It ranks {rank:.0f} of {among:,}, with a score of {score:.3f}. {verdict}", **place)
    )


def _interval(brief: Brief, row: dict[str, Any], level: float) -> None:
    if pd.notna(row["best_rank"]):
        brief.standing.append(
            say(
                "Allowing for sampling error, at {level:.0%} confidence its true score is between "
                "{lower:.2f} and {upper:.2f}, and its rank between {best_rank:.0f} and "
                "{worst_rank:.0f}.",
                level=level,
                **{name: row[name] for name in ("lower", "upper", "best_rank", "worst_rank")},
            )
        )


def _scale(brief: Brief, row: dict[str, Any]) -> None:
    if row.get("scale_efficiency", 1) < 0.95:
        size = "smaller" if row["returns_to_scale"] == "increasing" else "larger"
        brief.standing.append(
            say(
                "It is {size} than its best size (scale efficiency {scale_efficiency:.2f}).",
                size=size,
                scale_efficiency=row["scale_efficiency"],
            )
        )


def _trend(brief: Brief, history: pd.DataFrame, fixed_frontier: bool) -> None:
    if len(history) < 2:
        return
    values, codes = history["value"].to_numpy(), history["code"].to_numpy()
    start, end = (
        say("{score:.3f} in {period}", score=values[i], period=history["period"].iloc[i])
        for i in (0, -1)
    )
    moving = "" if fixed_frontier else ", against a frontier that moves"
    brief.standing.append(
        say("Its score went from {start} to {end}{moving}.", start=start, end=end, moving=moving)
    )
    x = (codes - codes[0]) / np.ptp(codes) * _SKETCH[0]
    # At least 0.1 from top to bottom, so that a trifle does not look like a collapse.
    y = (0.5 - (values - (values.max() + values.min()) / 2) / max(np.ptp(values), 0.1)) * _SKETCH[1]
    points = " ".join(f"{a:.0f},{b:.0f}" for a, b in zip(x, y, strict=True))
    brief.sketch = {"points": points, "start": start, "end": end}


def _targets(brief: Brief, rows: list[dict[str, Any]], closest: bool, efficient: bool) -> None:
    known = [row for row in rows if pd.notna(row["target"])]
    if not known:
        return
    cells = [
        (
            str(r["variable"]),
            r["actual"],
            r["target"],
            r["target"] / r["actual"] - 1 if r["actual"] > 0 else np.nan,
        )
        for r in known
    ]
    title = "Its closest efficient target" if closest else "Its target on the frontier"
    frame = pd.DataFrame(cells, columns=["Indicator", "Actual", "Target", "Change"])
    brief.targets = Table(title, frame, formats={"Change": "+z.1%"})
    # A change from zero has no percentage, and comes first.
    moves = sorted(
        (cell for cell in cells if not np.isclose(cell[2], cell[1], rtol=0.0005, atol=0)),
        key=lambda cell: -np.nan_to_num(abs(cell[3]), nan=np.inf),
    )
    for name, actual, target, change in moves[:3]:
        parts = {"word": "Raise" if target > actual else "Cut", "name": name}
        parts |= {"actual": number_text(actual), "target": number_text(target)}
        brief.advice.append(
            say("{word} {name} from {actual} to {target}.", **parts)
            if np.isnan(change)
            else say(
                "{word} {name} by {change:.1%}, from {actual} to {target}.",
                change=abs(change),
                **parts,
            )
        )
    if len(moves) > 3:
        brief.advice.append(
            say(
                "The target also needs {changes}: see the table.",
                changes=counted(len(moves) - 3, "smaller change"),
            )
        )
    if not moves:
        brief.advice.append(
            "Hold this level: the data show no way to do better on every indicator at once."
            if efficient
            else "Hold this level: the indicators that it can change are at their targets."
        )


def _peers(brief: Brief, rows: list[dict[str, Any]]) -> None:
    weights: dict[str, float] = {}
    for row in rows:
        name = label_text(row["peer"])
        if name != brief.unit and not row.get("inputs_only"):
            name += (
                say(" in {period}", period=label_text(row["peer_period"]))
                if "peer_period" in row
                else ""
            )
            weights[name] = weights.get(name, 0.0) + row["weight"]
    if weights:
        models = sorted(weights, key=lambda name: -weights[name])[:3]
        brief.advice.append(
            say("Learn from {names}: the best practice behind its score.", names=listing(models))
        )


def _obstacles(brief: Brief, rows: list[dict[str, Any]]) -> None:
    worst = sorted((row for row in rows if row["obstacle"] > 0), key=lambda row: -row["obstacle"])[
        :3
    ]
    if worst:
        named = listing(
            say("{name} ({share:.0%})", name=row["indicator"], share=row["obstacle"])
            for row in worst
        )
        brief.advice.append(
            say(
                "To raise its composite index, work first on the main obstacles: {named}.",
                named=named,
            )
        )
