"""How the results look, and in what order they lie, when they arrive on the map."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsEditorWidgetSetup,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsPointCloudAttributeByRampRenderer,
    QgsPointCloudClassifiedRenderer,
    QgsPointCloudLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsStyle,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ..core.ground.mark_words import USUAL_FIELD
from . import contour_style

# From low to high.
RELIEF_TINTS = "#6fa879", "#b5cf8e", "#f0e6ad", "#dcb585", "#f5efe8"
AMOUNT_TINTS = "#ffffff", "#fed976", "#fd8d3c", "#bd0026"
DIFFERENCE_TINTS = "#4393c3", "#ffffff", "#d6604d"
SAMPLED_CELLS = 250_000


def _by_class(layer: QgsPointCloudLayer) -> None:
    categories = QgsPointCloudClassifiedRenderer.defaultCategories()
    layer.setRenderer(QgsPointCloudClassifiedRenderer("Classification", categories))


def _tint(layer: QgsRasterLayer, tints: Sequence[str], low: float, high: float) -> None:
    stops = [QgsGradientStop(at / (len(tints) - 1), QColor(tint)) for at, tint in enumerate(tints)]
    ramp = QgsGradientColorRamp(QColor(tints[0]), QColor(tints[-1]), False, stops[1:-1])
    colours = QgsColorRampShader(low, high, ramp)
    colours.classifyColorRamp(len(tints))
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)


def _usual_range(layer: QgsRasterLayer) -> tuple[float, float]:
    return layer.dataProvider().cumulativeCut(1, 0.005, 0.995, layer.extent(), SAMPLED_CELLS)


def _relief(layer: QgsRasterLayer) -> None:
    _tint(layer, RELIEF_TINTS, *_usual_range(layer))
    layer.elevationProperties().setEnabled(True)


def _amount(layer: QgsRasterLayer) -> None:
    _tint(layer, AMOUNT_TINTS, 0, max(_usual_range(layer)[1], 0.01))


def _difference(layer: QgsRasterLayer) -> None:
    reach = max(0.01, *map(abs, _usual_range(layer)))
    _tint(layer, DIFFERENCE_TINTS, -reach, reach)


def _for_review(layer: QgsVectorLayer) -> None:
    categories = []
    for mark, title, colour in (
        ("", "To review", "230,0,160"),
        ("ground", "Ground", "0,140,60"),
        ("not ground", "Not ground", "40,90,220"),
    ):
        look = {"color": f"{colour},45", "outline_color": colour, "outline_width": "0.4"}
        categories.append(QgsRendererCategory(mark, QgsFillSymbol.createSimple(look), title))
    layer.setRenderer(QgsCategorizedSymbolRenderer(USUAL_FIELD, categories))
    choices = [{"(not marked)": ""}, {"Ground": "ground"}, {"Not ground": "not ground"}]
    drop_down = QgsEditorWidgetSetup("ValueMap", {"map": choices})
    layer.setEditorWidgetSetup(layer.fields().lookupField(USUAL_FIELD), drop_down)
    layer.setDisplayExpression("""concat(lpad("RANK", 3, ' '), '. ', "REASON")""")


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
REVIEW = Style(_for_review, 4)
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


class _Styler(QgsProcessingLayerPostProcessorInterface):
    # QGIS owns each post-processor, but runs it only while Python holds on to it too.
    waiting: ClassVar[list["_Styler"]] = []

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self.waiting[:] = [each for each in self.waiting if not sip.isdeleted(each)]
        self.waiting.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: Any, feedback: Any) -> None:
        self._style.apply(layer)
        layer.triggerRepaint()


def apply_on_loading(context: QgsProcessingContext, target: str, style: Style) -> None:
    if context.willLoadLayerOnCompletion(target):
        details = context.layerToLoadOnCompletionDetails(target)
        details.setPostProcessor(_Styler(style))
        details.layerSortKey = style.rank
