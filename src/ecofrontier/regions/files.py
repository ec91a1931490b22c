"""Reading a boundary file: GeoJSON, GeoPackage or a Shapefile, zipped or not."""

import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

from ecofrontier.data.errors import DataError, listing, suggestion
from ecofrontier.data.extras import require_extra
from ecofrontier.data.files import decode, read_bytes

ENDINGS = (".geojson", ".json", ".gpkg", ".shp", ".zip")
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
MOST_BYTES = 2 * 10**9  # of a zipped Shapefile, once expanded


def read_shapes(path: Path, layer: str | None = None) -> Any:
    """The file as a GeoDataFrame."""
    require_extra("geo", "Reading boundaries")
    if not path.is_file():
        read_bytes(path)  # says why
    if path.suffix.lower() not in ENDINGS:
        raise DataError(f"{path.name} is not a boundary file. Use {listing(ENDINGS, last='or')}.")
    try:
        if path.suffix.lower() != ".zip":
            return _read(path, layer, path.name)
        with tempfile.TemporaryDirectory() as folder:
            return _read(_unzipped(path, layer, Path(folder)), None, path.name)
    except (RuntimeError, zipfile.BadZipFile) as error:
        whole = " A Shapefile needs its .shx and .dbf files too." * (
            path.suffix.lower() in ENDINGS[3:]
        )
        raise DataError(f"Cannot read {path.name} as boundaries: {error}.{whole}") from None


def _read(path: Path, layer: str | None, name: str) -> Any:
    import geopandas

    layers = geopandas.list_layers(path).dropna(subset="geometry_type")["name"].tolist()
    layer = _one_of(layers, layer, name)
    if path.suffix.lower() != ".shp" or path.with_suffix(".cpg").exists():
        return geopandas.read_file(path, layer=layer)
    # Nothing states the encoding. Latin-1 keeps the bytes as they are, to be decoded together.
    shapes = geopandas.read_file(path, encoding="latin1")
    cells = [cell for column in shapes for cell in shapes[column] if isinstance(cell, str)]
    raw = list(dict.fromkeys([*shapes.columns, *cells]))
    text = decode("\x1e".join(raw).encode("latin1"), name).split("\x1e")
    spelled = dict(zip(raw, text, strict=True))
    for column in shapes.columns.drop(shapes.geometry.name):
        if shapes[column].dtype.kind == "O":
            shapes[column] = shapes[column].map(lambda cell: spelled.get(cell, cell))
    return shapes.rename(columns=spelled)


def _unzipped(path: Path, layer: str | None, folder: Path) -> Path:
    """Write out the archive's one Shapefile under a plain name, whatever it is called inside."""
    with zipfile.ZipFile(path, metadata_encoding="latin1") as archive:
        members = {
            PurePosixPath(_member_name(member)): member
            for member in archive.infolist()
            if not member.filename.startswith("__MACOSX")
        }
        found = {name.stem: name for name in members if name.suffix.lower() == ".shp"}
        main = found[_one_of(list(found), layer, path.name)]
        parts = {
            name.suffix.lower(): member
            for name, member in members.items()
            if name.with_suffix(main.suffix) == main and name.suffix.lower() in SHAPEFILE_PARTS
        }
        if sum(member.file_size for member in parts.values()) > MOST_BYTES:
            raise DataError(f"{path.name} expands to more than the limit of 2 GB. Simplify it.")
        for ending, member in parts.items():
            (folder / f"shapes{ending}").write_bytes(archive.read(member))
    return folder / "shapes.shp"


def _member_name(member: zipfile.ZipInfo) -> str:
    in_utf8 = member.flag_bits & 0x800
    return member.filename if in_utf8 else decode(member.filename.encode("latin1"), "A file name")


def _one_of(layers: list[str], layer: str | None, name: str) -> str:
    if not layers:
        raise DataError(f"{name} holds no layer of shapes.")
    if layer is None and len(layers) > 1:
        raise DataError(f"{name} has the layers {listing(layers)}. Choose one with layer.")
    if layer is not None and layer not in layers:
        raise DataError(f'{name} has no layer "{layer}". {suggestion(layer, layers)}')
    return layer or layers[0]
