"""How the results look, on the map and in the elevation profile, and in what order they lie."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    Qgis,
    QgsBasicNumericFormat,
    QgsCategorizedSymbolRenderer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsHillshadeRenderer,
    QgsLayerTreeLayer,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsPointCloudAttributeByRampRenderer,
    QgsPointCloudClassifiedRenderer,
    QgsPointCloudLayer,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsStyle,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QPainter

from . import arrival, contour_style, review_layer
from .translation import tr

# From low to high.
RELIEF_TINTS = "#6fa879", "#b5cf8e", "#f0e6ad", "#dcb585", "#f5efe8"
AMOUNT_TINTS = "#ffffff", "#fed976", "#fd8d3c", "#bd0026"
DIFFERENCE_TINTS = "#4393c3", "#ffffff", "#d6604d"
SAMPLED_CELLS = 250_000
SHADING_BRIGHTNESS = 45  # of 255, so that flat ground keeps nearly its own tint


def _node_of(layer: QgsMapLayer) -> QgsLayerTreeLayer | None:
    project = layer.project()
    return project.layerTreeRoot().findLayer(layer) if project else None


def _by_class(layer: QgsPointCloudLayer) -> None:
    categories = QgsPointCloudClassifiedRenderer.defaultCategories()
    layer.setRenderer(QgsPointCloudClassifiedRenderer("Classification", categories))
    profile = layer.elevationProperties()
    profile.setRespectLayerColors(True)
    profile.setPointSize(1.0)
    if (node := _node_of(layer)) is not None:
        node.setExpanded(False)  # its legend lists every class that LAS has


def _tint(layer: QgsRasterLayer, tints: Sequence[str], low: float, high: float) -> None:
    stops = [QgsGradientStop(at / (len(tints) - 1), QColor(tint)) for at, tint in enumerate(tints)]
    ramp = QgsGradientColorRamp(QColor(tints[0]), QColor(tints[-1]), False, stops[1:-1])
    colours = QgsColorRampShader(low, high, ramp)
    colours.classifyColorRamp(len(tints))
    legend, numbers = QgsColorRampLegendNodeSettings(), QgsBasicNumericFormat()
    numbers.setNumberDecimalPlaces(2)
    legend.setNumericFormat(numbers)
    colours.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)


def _usual_range(layer: QgsRasterLayer) -> tuple[float, float]:
    return layer.dataProvider().cumulativeCut(1, 0.005, 0.995, layer.extent(), SAMPLED_CELLS)


def _add_shading(layer: QgsRasterLayer) -> None:
    """A layer has one renderer, so the light and shade are a second layer of the same file."""
    if (node := _node_of(layer)) is None:
        return
    shading = QgsRasterLayer(layer.source(), arrival.layer_name(tr("Shading"), layer.name()))
    shading.setRenderer(QgsHillshadeRenderer(shading.dataProvider(), 1, 315, 45))
    shading.setBlendMode(QPainter.CompositionMode.CompositionMode_Multiply)
    shading.setOpacity(0.7)
    shading.brightnessFilter().setBrightness(SHADING_BRIGHTNESS)
    # Without this, each cell shows as a facet when the map is zoomed in.
    shading.setResamplingStage(Qgis.RasterResamplingStage.Provider)
    shading.dataProvider().setZoomedInResamplingMethod(
        QgsRasterDataProvider.ResamplingMethod.Bilinear
    )
    shading.elevationProperties().setEnabled(False)
    layer.project().addMapLayer(shading, False)
    group = node.parent()
    group.insertLayer(group.children().index(node), shading).setExpanded(False)


def _relief(layer: QgsRasterLayer) -> None:
    _tint(layer, RELIEF_TINTS, *_usual_range(layer))
    profile = layer.elevationProperties()
    profile.setEnabled(True)
    profile.setProfileLineSymbol(QgsLineSymbol.createSimple({"color": "red", "width": "0.3"}))
    _add_shading(layer)


def _amount(layer: QgsRasterLayer) -> None:
    _tint(layer, AMOUNT_TINTS, 0, max(_usual_range(layer)[1], 0.01))


def _difference(layer: QgsRasterLayer) -> None:
    reach = max(0.01, *map(abs, _usual_range(layer)))
    _tint(layer, DIFFERENCE_TINTS, -reach, reach)


def _by_attribute(layer: QgsPointCloudLayer, name: str, low: float, high: float, ramp: str) -> None:
    shader = QgsColorRampShader(low, high, QgsStyle.defaultStyle().colorRamp(ramp))
    shader.classifyColorRamp(16)
    renderer = QgsPointCloudAttributeByRampRenderer()
    renderer.setAttribute(name)
    renderer.setMinimum(low)
    renderer.setMaximum(high)
    renderer.setColorRampShader(shader)
    layer.setRenderer(renderer)


def _categorised(
    layer: QgsVectorLayer, field: str, colours: Mapping[Any, str], size: float
) -> None:
    categories = []
    for value, colour in colours.items():
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        if isinstance(symbol, QgsMarkerSymbol):
            symbol.setSize(size)
            symbol.symbolLayer(0).setStrokeStyle(Qt.PenStyle.NoPen)
        categories.append(QgsRendererCategory(value, symbol, str(value)))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))


@dataclass(frozen=True)
class Style:
    apply: Callable[[Any], None]
    rank: int  # higher lies on top


POINTS, TERRAIN = Style(_by_class, 0), Style(_relief, 1)
AMOUNT, DIFFERENCE = Style(_amount, 0), Style(_difference, 1)
CONTOURS, SPOTS = Style(contour_style.topographic, 2), Style(contour_style.spot_heights, 3)
REVIEW = Style(review_layer.set_up, 4)
PLAIN = Style(lambda layer: None, 0)


def ramped(attribute: str, low: float, high: float) -> Style:
    return Style(lambda layer: _by_attribute(layer, attribute, low, high, "Turbo"), 0)


def categorised(field: str, colours: Mapping[Any, str], size: float = 1.2) -> Style:
    return Style(lambda layer: _categorised(layer, field, colours, size), 3)


def overlaid(colour: str, width: float, rank: int) -> Style:
    def apply(layer: QgsVectorLayer) -> None:
        line = QgsLineSymbol.createSimple({"color": colour, "width": str(width)})
        layer.setRenderer(QgsSingleSymbolRenderer(line))

    return Style(apply, rank)
