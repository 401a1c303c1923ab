"""Contours and spot heights, drawn as on a topographic map."""

from qgis.core import (
    Qgis,
    QgsGeometryGeneratorSymbolLayer,
    QgsHashedLineSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..core.contours.fields import DEPRESSION, HEIGHT, IS_INDEX, UNSEEN
from .arrival import leave_out_of_profiles
from .translation import tr

BROWN = "#7a4a21"
INDEX_WIDTH, MINOR_WIDTH = 0.3, 0.12  # millimetres

# A line stays whole, so the style cuts it where UNSEEN says. From the first cut, every second
# piece is on measured ground (0) or on filled ground (1).
PIECES = f"""with_variable('cuts',
    string_to_array('0 ' || replace("{UNSEEN}", '-', ' ') || ' 1', ' '),
    with_variable('whole', length($geometry), collect_geometries(array_foreach(
        generate_series({{}}, array_length(@cuts) - 2, 2),
        line_substring($geometry, @whole * @cuts[@element], @whole * @cuts[@element + 1])))))"""


def _line(width: float = MINOR_WIDTH, **more: str) -> QgsLineSymbol:
    return QgsLineSymbol.createSimple(
        {"color": BROWN, "width": str(width), "joinstyle": "round", **more}
    )


def _partly_dashed() -> QgsLineSymbol:
    layers, width = [], f'if("{IS_INDEX}", {INDEX_WIDTH}, {MINOR_WIDTH})'
    dashes = {"use_custom_dash": "1", "customdash": "1.4;0.8", "capstyle": "flat"}
    for first, stroke in enumerate((_line(), _line(MINOR_WIDTH, **dashes))):
        stroke.symbolLayer(0).setDataDefinedProperty(
            QgsSymbolLayer.Property.StrokeWidth, QgsProperty.fromExpression(width)
        )
        pieces = {"geometryModifier": PIECES.format(first), "SymbolType": "Line"}
        layers.append(QgsGeometryGeneratorSymbolLayer.create(pieces))
        layers[-1].setSubSymbol(stroke)
    return QgsLineSymbol(layers)


def _ticks() -> QgsLineSymbol:
    """On the right, which is downhill."""
    ticks = QgsHashedLineSymbolLayer(True, 2.0)
    ticks.setSubSymbol(_line())
    ticks.setHashLength(0.6)
    ticks.setOffset(0.3)
    return QgsLineSymbol([ticks])


def _label(layer: QgsVectorLayer, expression: str, labels: QgsPalLayerSettings) -> None:
    text = QgsTextFormat()
    text.setColor(QColor(BROWN))
    text.setSize(7)
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.6)
    labels.fieldName, labels.isExpression = expression, True
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)
    leave_out_of_profiles(layer)  # where its marks would pass for points


def topographic(layer: QgsVectorLayer) -> None:
    root, is_seen = QgsRuleBasedRenderer.Rule(None), f"""coalesce("{UNSEEN}", '') = ''"""
    for symbol, condition, title in (
        (_line(INDEX_WIDTH), f'"{IS_INDEX}" = 1 AND {is_seen}', tr("Index contour")),
        (_line(), f'"{IS_INDEX}" = 0 AND {is_seen}', tr("Contour")),
        (_partly_dashed(), f"NOT {is_seen}", tr("Dashed where approximate")),
        (_ticks(), f'"{DEPRESSION}" = 1', tr("Depression")),
    ):
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, 0, 0, condition, title))
    layer.setRenderer(QgsRuleBasedRenderer(root))

    labels = QgsPalLayerSettings()
    labels.placement, labels.repeatDistance = Qgis.LabelPlacement.Curved, 120
    labels.lineSettings().setPlacementFlags(Qgis.LabelLinePlacementFlag.OnLine)
    labels.thinningSettings().setMinimumFeatureSize(25)
    # High ground is on each line's left, so a label that follows the line reads uphill.
    labels.upsidedownLabels = Qgis.UpsideDownLabelHandling.AlwaysAllowUpsideDown
    _label(layer, f'if("{IS_INDEX}", "{HEIGHT}", NULL)', labels)


def spot_heights(layer: QgsVectorLayer) -> None:
    dot = QgsMarkerSymbol.createSimple({"color": BROWN, "size": "0.8", "outline_style": "no"})
    layer.setRenderer(QgsSingleSymbolRenderer(dot))
    labels = QgsPalLayerSettings()
    labels.dist = 0.6
    _label(layer, f'round("{HEIGHT}", 1)', labels)
