"""Give a result its name, place and style when Processing puts it on the map."""

from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsPointCloudLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
)
from qgis.PyQt import sip

if TYPE_CHECKING:
    from .styles import Style

SEPARATOR = " \N{EN DASH} "


class _Styler(QgsProcessingLayerPostProcessorInterface):
    # QGIS owns each post-processor, but runs it only while Python holds on to it too.
    waiting: ClassVar[list["_Styler"]] = []

    def __init__(self, style: "Style", source_id: str) -> None:
        super().__init__()
        self._style, self._source_id = style, source_id
        self.waiting[:] = [each for each in self.waiting if not sip.isdeleted(each)]
        self.waiting.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: Any, feedback: Any) -> None:
        self._style.apply(layer)
        layer.triggerRepaint()
        source = layer.project() and layer.project().mapLayer(self._source_id)
        if isinstance(layer, QgsPointCloudLayer) and isinstance(source, QgsPointCloudLayer):
            leave_out_of_profiles(source)  # its points would lie over the new ones


def leave_out_of_profiles(layer: QgsMapLayer) -> None:
    """Until the user ticks it there."""
    layer.setCustomProperty("_include_in_elevation_profiles", False)


def layer_name(title: str, source: str) -> str:
    """The title leads, since the Layers panel is narrow. A result's results keep its source."""
    return f"{title}{SEPARATOR}{source.rpartition(SEPARATOR)[2]}" if source else title


def prepare(
    context: QgsProcessingContext, target: str, style: "Style", source: QgsMapLayer | str
) -> None:
    """From a layer, or a file's name. As ever, QGIS prefers a file name that the user chose."""
    if context.willLoadLayerOnCompletion(target):
        details = context.layerToLoadOnCompletionDetails(target)
        name, source_id = (source, "") if isinstance(source, str) else (source.name(), source.id())
        details.name = layer_name(details.name.partition(SEPARATOR)[0], name)
        details.setPostProcessor(_Styler(style, source_id))
        details.layerSortKey = style.rank
