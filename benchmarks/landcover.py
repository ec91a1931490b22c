"""Class areas of 300 detailed regions, beside exactextract: time, peak memory and agreement.

Each job runs in a process of its own, so that its peak memory can be read (on Linux). The peers'
interpreter needs exactextract, rasterio and geopandas.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import geopandas
import numpy as np
import rasterio
import shapely
from harness import command_line, duration, print_table, timed

REGIONS, CLASSES, CELL = 300, 9, 30
ALBERS = "+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +datum=WGS84"
# The side in cells, and how the file differs from patchy classes in compressed tiles.
JOBS = {
    "tiled": (10_000, {}),
    "striped": (10_000, {"tiled": False, "compress": "lzw"}),
    "speckled": (10_000, {"speckle": 0.3}),
    "large": (31_623, {}),
}


def write_raster(path, side, speckle=0.0, **options):
    random = np.random.default_rng(0)
    place = rasterio.Affine(CELL, 0, 0, 0, -CELL, 4e6)
    layout = {"height": side, "width": side, "count": 1, "dtype": "uint8", "nodata": 0}
    options = {"tiled": True, "compress": "deflate"} | options
    with rasterio.open(path, "w", crs=ALBERS, transform=place, **layout, **options) as file:
        for top in range(0, side, 512):
            patches = random.integers(1, CLASSES + 1, (32, side // 16 + 1), np.uint8)
            cells = patches.repeat(16, 0).repeat(16, 1)[: side - top, :side]
            if speckle:
                odd = random.random(cells.shape) < speckle
                cells[odd] = random.integers(1, CLASSES + 1, odd.sum())
            file.write(cells, 1, window=((top, top + len(cells)), (0, side)))


def write_regions(path, side):
    """Wiggly regions of about 2,000 points each, which fill nearly all the raster."""
    frame = shapely.box(0.01, 0.01, 0.99, 0.99)
    seats = shapely.multipoints(np.random.default_rng(1).uniform(0.02, 0.98, (REGIONS, 2)))
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seats)), frame)

    def bent(points):
        x, y = points.T
        for rate in (170, 900, 4100):
            x = x + np.sin(rate * y) * 0.6 / rate
            y = y + np.sin(rate * x) * 0.6 / rate
        return np.column_stack([x * side * CELL, 4e6 - y * side * CELL])

    shapes = shapely.transform(shapely.segmentize(cells, 1.3e-4), bent)
    geopandas.GeoDataFrame({"id": range(REGIONS)}, geometry=shapes, crs=ALBERS).to_file(path)


def ours(raster, regions):
    import ecofrontier as ef

    areas = ef.landcover({2020: raster}, zones=regions, unit="id", legend="clcd").areas
    hectares = np.zeros((REGIONS, CLASSES + 1))
    hectares[areas["id"], areas["code"]] = areas["hectares"]
    return hectares


def exactextract(raster, regions, strategy):
    from exactextract import exact_extract

    wanted, shapes = ["unique", "frac", "count"], geopandas.read_file(regions)
    hectares = np.zeros((REGIONS, CLASSES + 1))
    for row, found in enumerate(exact_extract(raster, shapes, wanted, strategy=strategy)):
        codes, shares, cells = (found["properties"][name] for name in wanted)
        hectares[row, codes] = shares * cells * CELL**2 / 1e4
    return hectares


def work(out, job, *arguments):
    seconds, answer = timed(lambda: globals()[job](*arguments))
    status = Path("/proc/self/status")
    peak = status.read_text().split("VmHWM:")[1].split()[0] if status.exists() else "nan"
    np.savez(out, seconds=seconds, answer=answer, megabytes=float(peak) * 1024 / 1e6)


def measured(python, folder, *arguments):
    out = Path(folder, "out.npz")
    subprocess.run([python, __file__, "work", out, *arguments], check=True)
    with np.load(out) as found:
        return dict(found)


def row(name, peers):
    side, options = JOBS[name]
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "cover.tif"), Path(folder, "regions.gpkg")
        write_raster(files[0], side, **options)
        write_regions(files[1], side)
        own = measured(sys.executable, folder, "ours", *files)
        cells = [f"{side:,} x {side:,}, {name}", duration(own["seconds"])]
        cells.append(f"{own['megabytes']:.0f} MB")
        if peers is None:
            return [*cells, "not run", "", "", ""]
        peer = measured(peers.python, folder, "exactextract", *files, "feature-sequential")
    apart = (np.abs(own["answer"] - peer["answer"]).T / own["answer"].sum(axis=1)).max()
    assert apart < 1e-6, f"the areas differ by {apart:.1e} of a region"
    ratio = f"{peer['seconds'] / own['seconds']:.1f}x"
    return [*cells, duration(peer["seconds"]), f"{peer['megabytes']:.0f} MB", ratio, f"{apart:.0e}"]


if __name__ == "__main__":
    if sys.argv[1:2] == ["work"]:
        work(*sys.argv[2:])
    else:
        peers, parts = command_line(__doc__, list(JOBS))
        header = "Raster", "ecofrontier", "Memory", "exactextract", "Its memory", "Ratio"
        print_table((*header, "Largest difference"), (row(name, peers) for name in parts))
