"""The check on `seed`, which every random method takes."""

from numbers import Integral

from ecofrontier.data.errors import DataError


def require_seed(seed: object) -> None:
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise DataError(f"seed cannot be {seed!r}. Give a whole number, 0 or more.")
