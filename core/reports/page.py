"""Fill a report's template. Every value is escaped, so a user's file name stays text."""

import base64
import io
import math
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from ... import __version__
from ..progress import Progress

ROOT = Path(__file__).parents[2]


def new_figure(width: float, height: float) -> Figure:
    """Not through pyplot, which belongs to the main thread."""
    return Figure(figsize=(width, height), layout="constrained")


def _as_number(value: float, decimals: int = 2) -> str:
    return "n/a" if math.isnan(value) else f"{value:,.{decimals}f}"


def write_page(template: str, path: Path, progress: Progress, **values: Any) -> None:
    def as_image(figure: Figure) -> str:
        progress.check()
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=100, metadata={"Software": None})
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "resources" / "reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"image": as_image, "number": _as_number}
    page = environment.get_template(template).render(values, version=__version__)
    path.write_text(page, encoding="utf-8")
