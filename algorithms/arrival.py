"""Give a result its name, place and style when Processing puts it on the map."""

from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingLayerPostProcessorInterface
from qgis.PyQt import sip

if TYPE_CHECKING:
    from .styles import Style

SEPARATOR = " \N{EN DASH} "


class _Styler(QgsProcessingLayerPostProcessorInterface):
    # QGIS owns each post-processor, but runs it only while Python holds on to it too.
    waiting: ClassVar[list["_Styler"]] = []

    def __init__(self, style: "Style") -> None:
        super().__init__()
        self._style = style
        self.waiting[:] = [each for each in self.waiting if not sip.isdeleted(each)]
        self.waiting.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: Any, feedback: Any) -> None:
        self._style.apply(layer)
        layer.triggerRepaint()


def layer_name(title: str, source: str) -> str:
    """The title leads, since the Layers panel is narrow. A result's results keep its source."""
    return f"{title}{SEPARATOR}{source.rpartition(SEPARATOR)[2]}" if source else title


def prepare(context: QgsProcessingContext, target: str, style: "Style", source: str) -> None:
    """As for any algorithm, QGIS prefers a file name that the user chose."""
    if context.willLoadLayerOnCompletion(target):
        details = context.layerToLoadOnCompletionDetails(target)
        details.name = layer_name(details.name.partition(SEPARATOR)[0], source)
        details.setPostProcessor(_Styler(style))
        details.layerSortKey = style.rank
