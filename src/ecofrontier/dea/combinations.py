"""Which choices have a meaning together, and why the others have none."""

from collections.abc import Collection
from typing import NamedTuple, get_args

from ecofrontier.data.errors import Problems, listing
from ecofrontier.dea.model import DIRECTIONAL, TRANSLATABLE, Measure, Model, Orientation, Returns

NAMES = {
    "sbm": "SBM",
    "radial": "Radial DEA",
    "ddf": "Directional distance",
    "ebm": "EBM",
    "nddf": "Non-radial directional distance",
    "additive": "Additive model",
    "ram": "Range-adjusted measure (RAM)",
    "rdm": "Range-directional model",
    "fdh": "Free disposal hull (FDH)",
    "cost": "Cost efficiency",
}


class Rule(NamedTuple):
    allowed: tuple[str, ...]
    reason: str


_PRICED = Rule(
    ("radial", "ddf"),
    "Only there is a score a ratio of priced sums, whose prices can be bounded. Models that "
    "measure slacks take weights instead.",
)
# The models that take each option.
_OPTIONS = {
    "weights": Rule(
        ("sbm", "ebm", "nddf", "additive", "ram"), "The other models weigh no slacks in a score."
    ),
    "restrictions": _PRICED,
    "comparisons": _PRICED,
    "epsilon": Rule(("ebm",), "No other model has it."),
    "input_prices": Rule(("cost",), "No other model uses market prices."),
    "cross_efficiency": Rule(
        ("radial",), "Only there is a score a ratio that another row's prices can evaluate."
    ),
}
# The models that do not take every value of a choice.
_LIMITS = {
    "rts": {
        "ram": Rule(("vrs",), "A scaled row can leave the ranges, and the score fall below 0."),
        "rdm": Rule(("vrs",), "A scaled row can pass the ideal point, and the score fall below 0."),
    },
    "orientation": {
        "fdh": Rule(("input", "output"), "It scales one side against a single row."),
        "cost": Rule(("input",), "Cost is what the inputs cost."),
    },
}
VARIABLE_RETURNS_ONLY = tuple(_LIMITS["rts"])


def _quoted(words: Collection[str]) -> str:
    return listing((f'"{word}"' for word in words), last="or")


def require_meaning(model: Model, given: Collection[str]) -> None:
    """Refuse the choices, and the `given` options, that have no meaning in this model."""
    problems, measure = Problems(), model.measure
    for option, rule in _OPTIONS.items():
        if option in given and measure not in rule.allowed:
            problems.add(
                f'{option} needs model={_quoted(rule.allowed)}, not "{measure}". {rule.reason}'
            )
    for choice, limits in _LIMITS.items():
        if (limit := limits.get(measure)) and getattr(model, choice) not in limit.allowed:
            problems.add(
                f'model="{measure}" needs {choice}={_quoted(limit.allowed)}. {limit.reason}'
            )
    if "window" in given and model.frontier != "window":
        problems.add('window needs frontier="window". The other frontiers have no length to set.')
    if "cross_efficiency" in given and model.rts != "crs":
        problems.add(
            'cross_efficiency needs rts="crs". Under other returns, one row\'s prices can give '
            "another a negative score."
        )
    if "cross_efficiency" in given and "fixed" in given:
        problems.add(
            "cross_efficiency cannot be combined with fixed: one row's prices could give another "
            "a negative score. Leave out one of them."
        )
    problems.raise_any()


def combinations_table() -> str:
    """The rules above, as the Markdown table of docs/choosing-a-model.md."""

    def values(choice: str, measure: str, every: tuple[str, ...]) -> str:
        allowed = _LIMITS[choice].get(measure, Rule(every, "")).allowed
        return "any" if allowed == every else ", ".join(allowed)

    header = ["`model`", "`rts`", "`orientation`", "Weak disposability", "Negative values"]
    rows = [[*header, "Its own options", "Other methods"], ["---"] * (len(header) + 2)]
    rows += [
        [
            f"`{measure}`",
            values("rts", measure, get_args(Returns)),
            values("orientation", measure, get_args(Orientation)),
            "yes" if measure in DIRECTIONAL else "no",
            "anywhere" if measure in TRANSLATABLE else "if not measured",
            ", ".join(f"`{o}`" for o, rule in _OPTIONS.items() if measure in rule.allowed),
            "yes" if measure in get_args(Measure) else "no",
        ]
        for measure in NAMES
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
