"""Bare Earth: ground, terrain models and contours from point clouds."""

from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import is late so that the engine also loads without QGIS."""
    from .plugin import BareEarthPlugin

    return BareEarthPlugin()
