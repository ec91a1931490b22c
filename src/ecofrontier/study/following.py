"""What a step without a `model` of its own takes over from [efficiency]."""

from collections.abc import Mapping
from typing import Any, get_args

from ecofrontier.data.errors import DataError, listing
from ecofrontier.study.steps import MODEL_OPTIONS


def followed(
    lead: Any, follows: tuple[str, ...], hints: Mapping[str, Any], own: Mapping[str, Any]
) -> dict[str, Any]:
    """A step's `own` keywords after those of `lead`. What the step cannot take is refused."""
    if lead is None or "model" not in follows:
        return dict(own)
    apart = (*MODEL_OPTIONS, "slack_weights")
    taken = {key: getattr(lead, key) for key in follows if key in hints and key not in apart}
    options = {key: getattr(lead, key) for key in MODEL_OPTIONS}
    taken |= {key: value for key, value in options.items() if value or isinstance(value, float)}
    if lead.model == "additive" and lead.slack_weights == "raw":  # only there is it in the score
        taken["slack_weights"] = "raw"
    beyond = [key for key in taken if key not in follows]
    for key in ("model", "frontier"):
        if key in taken and key not in own and taken[key] not in _choices(hints[key]):
            beyond.append(f'{key} = "{taken[key]}"')
    if beyond:
        model = lead.model if lead.model in _choices(hints["model"]) else "sbm"
        raise DataError(
            f"cannot follow [efficiency]'s {listing(beyond)}, so its scores would be other ones. "
            f'To run it all the same, give it a model of its own, as in model = "{model}".'
        )
    return taken | dict(own)


def _choices(hint: Any) -> list[Any]:
    return [leaf for part in get_args(hint) for leaf in _choices(part) or [part]]
