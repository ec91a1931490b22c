"""The section on `robustness`."""

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import say
from ecofrontier.inference.robustness import NOISE, Robustness
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table

_RANKS = {
    "label": "Unit",
    "value": "Rank",
    "lower": "Best rank",
    "upper": "Worst rank",
    "always": "Always in",
    "cause": "Most moved by",
}
_AGREEMENT = {
    "kind": "What changes",
    "variant": "Variant",
    "correlation": "Rank correlation",
    "mean_shift": "Mean shift in rank",
    "largest_shift": "Largest shift",
}
_NAMES = {
    **{("frontier", name): f"{name} frontier" for name in ("global", "period", "sequential")},
    ("returns to scale", "crs"): "constant returns",
    ("returns to scale", "vrs"): "variable returns",
    ("model", "sbm"): "SBM",
    ("model", "ddf"): "Directional distance",
    ("model", "radial"): "Radial DEA",
}


def section(result: Robustness) -> Section:
    keys, table, agreement = result.panel.keys, result.ranks, result.agreement
    ranks = {"value": table["rank"], "lower": table["best_rank"], "upper": table["worst_rank"]}
    rows = scores.observations(keys, always=table["always"], cause=table["most_moved_by"], **ranks)
    last, when = scores.latest(rows, keys).sort_values("value"), scores.in_latest(keys)
    findings = [
        say(
            "Across {variants}, a typical rank{when} spans {span:.0f} places out of {all:,}.",
            variants=counted(len(agreement), "variant"),
            when=when,
            span=(last["upper"] - last["lower"] + 1).median(),
            all=len(last),
        )
    ]
    for third in ("top third", "bottom third"):
        names = last.loc[last["always"] == third, "label"]
        findings.append(
            say("Always in the {third}: {names}.", third=third, names=listing(names))
            if len(names)
            else say("No unit is always in the {third}.", third=third)
        )
    findings[1:] = [findings[1] + " " + findings[2]]
    drawn = agreement.assign(variant=agreement["variant"].where(agreement["kind"] != NOISE, ""))
    summary = {"correlation": "mean", "mean_shift": "mean", "largest_shift": "max"}
    drawn = drawn.groupby(["kind", "variant"], as_index=False).agg(summary)
    drawn = drawn.sort_values("mean_shift", ascending=False)
    drawn["variant"] = [
        _NAMES.get((kind, name), name)
        for kind, name in zip(drawn["kind"], drawn["variant"], strict=True)
    ]
    labels = [
        say("{kind}: {name}", kind=kind, name=name) if name else kind
        for kind, name in zip(drawn["kind"], drawn["variant"], strict=True)
    ]
    if len(drawn):
        findings.append(
            say(
                "What matters most is {choice}, with a mean shift of {shift:.1f} places.",
                choice=labels[0],
                shift=drawn["mean_shift"].iloc[0],
            )
        )
    spans = charts.ranking(last[["label", "value", "lower", "upper"]], "Rank", ascending=True)
    shifts = drawn[["mean_shift"]].set_axis(["value"], axis=1).assign(label=labels)
    return Section(
        "Robustness of the ranking",
        findings,
        [
            Figure(
                "ranks",
                say("Each unit's range of ranks{when}", when=when),
                spans,
                say("The dot is the study's rank, and the bar spans all variants.")
                + charts.ranking_extent(len(last)),
            ),
            Figure(
                "choices",
                "Which choices matter",
                charts.bars(shifts, "Mean shift in rank", ".1f"),
                "One thing changes at a time. Units that tie at the top can move far together.",
            ),
            Table(
                "Agreement with the study's ranking",
                drawn.rename(columns=_AGREEMENT),
                "Over all periods.",
                {"Rank correlation": ".2f", "Mean shift in rank": ".1f"},
            ),
            Table(
                say("Every unit's rank{when}", when=when), last[list(_RANKS)].rename(columns=_RANKS)
            ),
        ],
    )
