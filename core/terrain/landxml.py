"""The ground as a LandXML surface, with only the points that a height tolerance needs."""

from datetime import datetime
from html import escape
from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay

from ..cloud.units import Units
from ..errors import BareEarthError
from ..progress import Progress
from .dtm import DtmPlan

BATCH = 200_000
MOST_VERTICES = 2_000_000  # far more than CAD programs take
ROUNDING = 0.0005  # metres that writing may add to an error
METRIC = (
    '<Metric linearUnit="meter" areaUnit="squareMeter" volumeUnit="cubicMeter" '
    'temperatureUnit="celsius" pressureUnit="milliBars"/>'
)
IMPERIAL = (
    '<Imperial linearUnit="{}" areaUnit="squareFoot" volumeUnit="cubicYard" '
    'temperatureUnit="fahrenheit" pressureUnit="inHG"/>'
)
UNITS = {1.0: METRIC, 0.3048: IMPERIAL.format("foot"), 0.3048006: IMPERIAL.format("USSurveyFoot")}


def _worst_in_each(faces: np.ndarray, off: np.ndarray) -> np.ndarray:
    order = np.argsort(-off, kind="stable")
    return order[np.unique(faces[order], return_index=True)[1]]


def _is_shown(plan: DtmPlan, middles: np.ndarray, holds_points: np.ndarray) -> np.ndarray:
    x, y = middles.T[:2]
    is_shown = holds_points | plan.footprint.holds(x, y)
    if plan.water:
        is_shown |= plan.water.at(x, y) >= 0
    boundary = plan.settings.boundary
    return is_shown & (boundary.at(x, y) >= 0) if boundary else is_shown


def thin_surface(
    plan: DtmPlan, tolerance: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertices in metres, faces, and which faces are off the terrain model.

    From the hull on, each round adds to every triangle the point that is farthest off it.
    """
    points, vertices = plan.ground.mapped()[0], plan.ground.hull
    origin, rounds = vertices.mean(axis=0), 0
    while True:
        tin = Delaunay((vertices - origin)[:, :2])
        a, b, c = (vertices[tin.simplices[:, corner]] - origin for corner in range(3))
        normals, found = np.cross(b - a, c - a), []
        holds_points = np.zeros(len(normals), bool)
        for start in range(0, len(points), BATCH):
            progress.advance(1 - 0.9**rounds)
            batch = points[start : start + BATCH] - origin
            face = tin.find_simplex(batch[:, :2], tol=1e-7)
            normal = normals[face]
            off = np.abs(((batch - a[face]) * normal).sum(axis=1)) / np.maximum(
                np.abs(normal[:, 2]), 1e-12
            )
            holds_points[face[(face >= 0) & (off > 1e-9)]] = True
            over = np.flatnonzero((face >= 0) & (off > tolerance - ROUNDING))
            worst = over[_worst_in_each(face[over], off[over])]
            found.append((start + worst, face[worst], off[worst]))
        places, faces, offs = map(np.concatenate, zip(*found, strict=True))
        grown = np.unique(
            np.vstack([vertices, points[places[_worst_in_each(faces, offs)]]]), axis=0
        )
        if len(grown) == len(vertices):
            return vertices, tin.simplices, ~_is_shown(plan, (a + b + c) / 3 + origin, holds_points)
        if len(grown) > MOST_VERTICES:
            raise BareEarthError(
                f"A LandXML surface of {plan.survey.cloud.path} would have over {MOST_VERTICES:,} "
                "points. Choose a wider tolerance, or clip the cloud."
            )
        vertices, rounds = grown, rounds + 1


def _units(units: Units) -> tuple[str, float]:
    """LandXML has one unit for all three axes."""
    metres = units.horizontal.metres
    return (UNITS[round(metres, 7)], metres) if round(metres, 7) in UNITS else (METRIC, 1.0)


def write_landxml(plan: DtmPlan, tolerance: float, path: Path, progress: Progress) -> None:
    """`tolerance` is in the unit of the heights."""
    units, now = plan.survey.cloud.units, datetime.now()
    vertices, faces, is_hidden = thin_surface(plan, tolerance * units.vertical.metres, progress)
    progress.say(
        f"The LandXML surface has {len(vertices):,} points, at a tolerance of {tolerance:g}."
    )
    unit, metres = _units(units)
    name = escape("".join(filter(str.isprintable, plan.survey.cloud.path.stem)))
    system = f'<CoordinateSystem ogcWktCode="{escape(units.wkt)}"/>\n' if units.wkt else ""
    with path.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<LandXML xmlns="http://www.landxml.org/schema/LandXML-1.2" version="1.2" '
            f'date="{now:%Y-%m-%d}" time="{now:%H:%M:%S}">\n<Units>{unit}</Units>\n{system}'
            f'<Surfaces><Surface name="{name}"><Definition surfType="TIN">\n<Pnts>\n'
        )
        for number, (east, north, up) in enumerate((vertices / metres).tolist(), 1):
            file.write(f'<P id="{number}">{north:.6f} {east:.6f} {up:.4f}</P>\n')
        file.write("</Pnts>\n<Faces>\n")
        for (a, b, c), hidden in zip((faces + 1).tolist(), is_hidden.tolist(), strict=True):
            start = '<F i="1">' if hidden else "<F>"
            file.write(f"{start}{a} {b} {c}</F>\n")
        file.write("</Faces>\n</Definition></Surface></Surfaces>\n</LandXML>\n")
