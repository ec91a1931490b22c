"""Optional groups of libraries. One that is missing gives a message, and never another result."""

from importlib.util import find_spec

from ecofrontier.data.errors import DataError

_LIBRARIES = {
    "app": ("starlette", "tomli_w", "uvicorn"),
    "cluster": ("distributed",),
    "geo": ("geopandas", "rasterio", "pyproj"),
    "gnn": ("jax", "equinox", "optax"),
}


def has_extra(extra: str) -> bool:
    return all(find_spec(library) for library in _LIBRARIES[extra])


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise DataError(
            f'{purpose} needs the extra "{extra}". In ecofrontier\'s folder, run: '
            f'pip install ".[{extra}]"'
        )
