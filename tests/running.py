"""Run the plugin's algorithms in QGIS."""

from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsPointCloudLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsRectangle,
    QgsVectorLayer,
)

from support import ORIGIN


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"bareearth:{name}")


def as_text(parameters):
    return {
        key: str(value) if isinstance(value, Path) else value for key, value in parameters.items()
    }


def run(name, context=None, feedback=None, **parameters):
    context, feedback = context or QgsProcessingContext(), feedback or QgsProcessingFeedback()
    return algorithm(name).run(as_text(parameters), context, feedback, {}, False)[0]


def polygons(rows, field="ground:string", crs="EPSG:32632"):
    """A layer from ((west, south, east, north), value), in metres from the origin."""
    layer = QgsVectorLayer(f"Polygon?crs={crs}&field={field}", "marks", "memory")
    for box, value in rows:
        feature = QgsFeature(layer.fields())
        outline = QgsGeometry.fromRect(QgsRectangle(*box))
        outline.translate(*ORIGIN[:2])
        feature.setGeometry(outline)
        feature.setAttributes([value])
        layer.dataProvider().addFeature(feature)
    return layer


def cloud_layer(path):
    options = QgsPointCloudLayer.LayerOptions()
    options.skipIndexGeneration = True
    return QgsPointCloudLayer(str(path), "cloud", "pdal", options)
