"""Trained models as files: versioned JSON, with numbers and names and never code."""

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from ecofrontier import __version__
from ecofrontier.data.errors import DataError
from ecofrontier.data.files import read_bytes
from ecofrontier.neural.frontier import FrontierModel
from ecofrontier.neural.rating import RatingModel
from ecofrontier.neural.regressor import RegressorModel
from ecofrontier.neural.score_model import ScoreModel
from ecofrontier.neural.trained import Trained

FORMAT, VERSION = "ecofrontier model", 1
_ANY_KIND: TypeAdapter[Trained] = TypeAdapter(
    Annotated[
        FrontierModel | RatingModel | RegressorModel | ScoreModel, Field(discriminator="kind")
    ]
)


def model_bytes(model: Trained) -> bytes:
    content = model.model_dump(mode="json")
    envelope = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    return json.dumps(envelope | {"checksum": _checksum(content), "model": content}).encode()


def load(path: str | PathLike[str]) -> Trained:
    """Open a model that `save` wrote. It has `.predict(frame)`, and `.table(frame)` for more."""
    path = Path(path)
    raw = read_bytes(path)
    try:
        content = json.loads(raw)
        ours, version = content["format"] == FORMAT, int(content["version"])
    except (ValueError, LookupError, TypeError, RecursionError):
        ours = False
    if not ours:
        raise DataError(
            f"{path.name} is not a whole saved model. Use the .efmodel file that save, or a run's "
            "models folder, gave you."
        )
    if version > VERSION:
        raise DataError(
            f"{path.name} was saved by a newer ecofrontier ({content.get('written_by')}). Upgrade "
            "to open it."
        )
    damaged = f"{path.name} was damaged or edited after it was saved. Use the original file."
    if content.get("checksum") != _checksum(content.get("model")):
        raise DataError(damaged)
    try:
        return _ANY_KIND.validate_python(content["model"])
    except ValidationError:
        raise DataError(damaged) from None


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
