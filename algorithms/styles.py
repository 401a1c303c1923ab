"""How the results look, and in what order they lie, when they arrive on the map."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsPointCloudAttributeByRampRenderer,
    QgsPointCloudClassifiedRenderer,
    QgsPointCloudLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsStyle,
    QgsSymbol,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

HEIGHT_FIELD, INDEX_FIELD = "ELEV", "IS_INDEX"
CONTOUR_BROWN = "#6b4423"
TINTS = ("#6fa879", "#b5cf8e", "#f0e6ad", "#dcb585", "#f5efe8")  # from low to high
SAMPLED_CELLS = 250_000


def _by_class(layer: QgsPointCloudLayer) -> None:
    categories = QgsPointCloudClassifiedRenderer.defaultCategories()
    layer.setRenderer(QgsPointCloudClassifiedRenderer("Classification", categories))


def _tinted(layer: QgsRasterLayer) -> None:
    provider = layer.dataProvider()
    low, high = provider.cumulativeCut(1, 0.005, 0.995, layer.extent(), SAMPLED_CELLS)
    stops = [QgsGradientStop(at / (len(TINTS) - 1), QColor(tint)) for at, tint in enumerate(TINTS)]
    ramp = QgsGradientColorRamp(QColor(TINTS[0]), QColor(TINTS[-1]), False, stops[1:-1])
    tints = QgsColorRampShader(low, high, ramp)
    tints.classifyColorRamp(len(TINTS))
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(tints)
    renderer = QgsSingleBandPseudoColorRenderer(provider, 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)
    layer.elevationProperties().setEnabled(True)


def _topographic(layer: QgsVectorLayer) -> None:
    root = QgsRuleBasedRenderer.Rule(None)
    for label, is_index, width in (("Index contour", 1, "0.35"), ("Contour", 0, "0.12")):
        symbol = QgsLineSymbol.createSimple({"color": CONTOUR_BROWN, "width": width})
        rule = QgsRuleBasedRenderer.Rule(symbol, 0, 0, f'"{INDEX_FIELD}" = {is_index}', label)
        root.appendChild(rule)
    layer.setRenderer(QgsRuleBasedRenderer(root))

    text = QgsTextFormat()
    text.setColor(QColor(CONTOUR_BROWN))
    text.setSize(8)
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.6)
    labels = QgsPalLayerSettings()
    labels.fieldName, labels.isExpression = f'if("{INDEX_FIELD}", "{HEIGHT_FIELD}", NULL)', True
    labels.placement = Qgis.LabelPlacement.Line
    labels.lineSettings().setPlacementFlags(Qgis.LabelLinePlacementFlag.OnLine)
    labels.thinningSettings().setMinimumFeatureSize(25)
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)


def _by_attribute(layer: QgsPointCloudLayer, name: str, low: float, high: float, ramp: str) -> None:
    shader = QgsColorRampShader(low, high, QgsStyle.defaultStyle().colorRamp(ramp))
    shader.classifyColorRamp(16)
    renderer = QgsPointCloudAttributeByRampRenderer()
    renderer.setAttribute(name)
    renderer.setMinimum(low)
    renderer.setMaximum(high)
    renderer.setColorRampShader(shader)
    layer.setRenderer(renderer)


def _categorised(layer: QgsVectorLayer, field: str, colours: Mapping[Any, str]) -> None:
    categories = []
    for value, colour in colours.items():
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        if isinstance(symbol, QgsMarkerSymbol):
            symbol.setSize(1.2)
            symbol.symbolLayer(0).setStrokeStyle(Qt.PenStyle.NoPen)
        categories.append(QgsRendererCategory(value, symbol, str(value)))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))


@dataclass(frozen=True)
class Style:
    apply: Callable[[Any], None]
    rank: int  # higher lies on top


POINTS, TERRAIN, CONTOURS = Style(_by_class, 0), Style(_tinted, 1), Style(_topographic, 2)
PLAIN = Style(lambda layer: None, 0)


def ramped(attribute: str, low: float, high: float) -> Style:
    return Style(lambda layer: _by_attribute(layer, attribute, low, high, "Turbo"), 0)


def categorised(field: str, colours: Mapping[Any, str]) -> Style:
    return Style(lambda layer: _categorised(layer, field, colours), 3)


class _Styler(QgsProcessingLayerPostProcessorInterface):
    # QGIS owns each post-processor, but runs it only while Python holds on to it too.
    waiting: ClassVar[list["_Styler"]] = []

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self.waiting.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: Any, feedback: Any) -> None:
        self._style.apply(layer)
        layer.triggerRepaint()


def apply_on_loading(context: QgsProcessingContext, target: str, style: Style) -> None:
    if context.willLoadLayerOnCompletion(target):
        details = context.layerToLoadOnCompletionDetails(target)
        details.setPostProcessor(_Styler(style))
        details.layerSortKey = style.rank
