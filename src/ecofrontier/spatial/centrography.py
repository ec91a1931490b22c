"""The centre of gravity and the standard deviational ellipse, on a sphere."""

import numpy as np

from ecofrontier.lp.problem import Floats

RADIUS = 6371.0088  # km


def ellipse(lonlat: Floats, weights: Floats) -> dict[str, float]:
    """The weighted centre, and the semi-axes in km: sqrt(2) standard deviations, as in ArcGIS.

    `angle` is the major axis's, in degrees clockwise from north, from 0 to 180.

    >>> found = ellipse(np.array([[-1.0, 0], [1, 0]]), np.ones(2))
    >>> round(found["major_km"]), round(found["angle"])
    (157, 90)
    """
    shares = weights / weights.sum()
    centre = _degrees(shares @ _axes(lonlat)[2])
    plane = offsets(centre, lonlat)
    variances, directions = np.linalg.eigh(plane.T * shares @ plane)
    minor, major = np.sqrt(2 * variances.clip(0)).tolist()
    angle = float(np.degrees(np.arctan2(*directions[:, 1])).round(9) % 180)
    shape = {"major_km": major, "minor_km": minor, "angle": angle}
    return {"lon": centre[0], "lat": centre[1], **shape, "area_km2": np.pi * major * minor}


def offsets(origin: Floats, lonlat: Floats) -> Floats:
    """Km east and north of `origin`, true in distance and bearing from it."""
    east, north, up = _axes(origin) @ _axes(lonlat)[2].T
    arcs = np.arctan2(np.hypot(east, north), up)
    return (RADIUS * np.array([east, north]) / np.sinc(arcs / np.pi)).T


def outline(lon: float, lat: float, major: float, minor: float, angle: float) -> Floats:
    """Longitudes and latitudes around an `ellipse`."""
    turn, tilt = np.linspace(0, 2 * np.pi, 121), np.radians(angle)
    along, across = major * np.cos(turn) / RADIUS, minor * np.sin(turn) / RADIUS
    arcs = np.hypot(along, across)
    bearings = tilt + np.arctan2(across, along)
    local = [np.sin(arcs) * np.sin(bearings), np.sin(arcs) * np.cos(bearings), np.cos(arcs)]
    return _degrees(np.column_stack(local) @ _axes(np.array([lon, lat])))


def _axes(lonlat: Floats) -> Floats:
    """The unit vectors east, north and up at each place."""
    lon, lat = np.radians(lonlat.T)
    east = [-np.sin(lon), np.cos(lon), 0 * lon]
    north = [-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)]
    up = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    return np.array([np.transpose(axis) for axis in (east, north, up)])


def _degrees(vectors: Floats) -> Floats:
    x, y, z = vectors.T
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
