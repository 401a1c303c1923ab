"""One simulated site, and ways to cut it into tiles."""

import json

import laspy
import numpy as np

from bareearth.core.simulation.scene import simulate
from support import ORIGIN, make_las

SIZE = 420
CORNER = ORIGIN + np.array([430, 500, 0])  # so that four blocks meet in the site


def site():
    cloud = simulate(5, SIZE, 1.5, landscape="village", gaps=False).cloud
    xyz = np.round(cloud.xyz, 2)
    returns = np.minimum(cloud.returns, 7)
    is_land = np.hypot(*(xyz[:, :2] - SIZE / 2).T) > 110  # a lake wider than any buffer
    return xyz[is_land], returns[is_land]


def write_part(path, site, chosen, *, point_format=6, shift=0.0, **options):
    """Each point carries its number in the site as its time."""
    xyz, returns = site
    path.parent.mkdir(exist_ok=True)
    make_las(
        xyz[chosen] - shift,
        origin=CORNER + shift,
        scales=0.01,
        point_format=point_format,
        gps_time=np.arange(len(xyz))[chosen],
        return_number=returns[chosen, 0],
        number_of_returns=returns[chosen, 1],
        **options,
    ).write(path)
    return path


def squares(folder, site, overlap=0.0):
    """Nine, in several point formats and with their own offsets."""
    x, y, _ = site[0].T
    edges = np.array([-9, SIZE / 3, 2 * SIZE / 3, SIZE + 9])
    for number, (column, row) in enumerate(np.ndindex(3, 3)):
        chosen = (x >= edges[column] - overlap) & (x < edges[column + 1] + overlap)
        chosen &= (y >= edges[row] - overlap) & (y < edges[row + 1] + overlap)
        name = f"tile {number}.{'las' if number == 2 else 'laz'}"
        options = {"point_format": (1, 6, 3)[number % 3], "shift": 13.37 * number}
        write_part(folder / name, site, chosen, **options)
    return folder


def strips(folder, site):
    """Turned flight lines, which share the points where they overlap."""
    x, y, _ = site[0].T
    across = x * 0.8 + y * 0.6 + np.random.default_rng(0).uniform(-40, 40, len(x))
    for line in np.unique(across // 170):
        write_part(folder / f"line{line:.0f}.laz", site, across // 170 == line)
    return folder


def write_list(path, hrefs):
    items = [{"assets": {"data": {"href": str(href)}}} for href in hrefs]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": items}))
    return path


def tiles_of(path):
    if path.suffix != ".vpc":
        return [path]
    items = json.loads(path.read_text())["features"]
    return [path.parent / item["assets"]["data"]["href"] for item in items]


def classes_by_number(path):
    """Each point's number in the site, and whether it is ground (2), noise (7) or neither."""
    clouds = [laspy.read(tile) for tile in tiles_of(path)]
    numbers = np.concatenate([each.gps_time for each in clouds]).astype(int)
    classes = np.concatenate([np.array(each.classification) for each in clouds])
    return numbers, np.where(classes == 18, 7, classes)
