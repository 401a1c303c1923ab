"""How the results look, and in what order they lie, when they arrive on the map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsLineSymbol,
    QgsMapLayer,
    QgsPalLayerSettings,
    QgsPointCloudClassifiedRenderer,
    QgsPointCloudLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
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


@dataclass(frozen=True)
class Style:
    apply: Callable[[Any], None]
    rank: int  # higher lies on top


POINTS, TERRAIN, CONTOURS = Style(_by_class, 0), Style(_tinted, 1), Style(_topographic, 2)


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
