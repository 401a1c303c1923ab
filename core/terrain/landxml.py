"""The ground as a LandXML surface, with only the points that a height tolerance needs."""

from datetime import datetime
from html import escape
from pathlib import Path

import numpy as np

from ..cloud.units import Units
from ..errors import BareEarthError
from ..progress import Progress
from .dtm import DtmPlan
from .mesh import Mesh, thin_mesh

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


def _is_shown(plan: DtmPlan, mesh: Mesh) -> np.ndarray:
    x, y, _ = mesh.vertices[mesh.faces].mean(axis=1).T
    is_shown = mesh.holds_points | plan.footprint.holds(x, y)
    if plan.water:
        is_shown |= plan.water.at(x, y) >= 0
    boundary = plan.settings.boundary
    return is_shown & (boundary.at(x, y) >= 0) if boundary else is_shown


def _units(units: Units) -> tuple[str, float]:
    """LandXML has one unit for all three axes."""
    metres = units.horizontal.metres
    return (UNITS[round(metres, 7)], metres) if round(metres, 7) in UNITS else (METRIC, 1.0)


def write_landxml(plan: DtmPlan, tolerance: float, path: Path, progress: Progress) -> None:
    """`tolerance` is in the unit of the heights."""
    units, now = plan.survey.cloud.units, datetime.now()
    ground, within = plan.ground, max(tolerance * units.vertical.metres - ROUNDING, 1e-6)
    if not (mesh := thin_mesh(ground.mapped()[0], ground.hull, within, MOST_VERTICES, progress)):
        raise BareEarthError(
            f"A LandXML surface of {plan.survey.cloud.path} would have over {MOST_VERTICES:,} "
            "points. Choose a wider tolerance, or clip the cloud."
        )
    vertices, faces, is_hidden = mesh.vertices, mesh.faces, ~_is_shown(plan, mesh)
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
