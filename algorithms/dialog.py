"""Processing's own dialog, with the outputs that few people want folded away.

QGIS ignores the Advanced flag on an output, and the Hidden flag would put it out of reach.
"""

from qgis.core import QgsProcessingAlgorithm
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtWidgets import QDialog, QVBoxLayout, QWidget

from .translation import tr


def create_dialog(algorithm: QgsProcessingAlgorithm, parent: QWidget | None) -> QDialog | None:
    """None leaves it to Processing."""
    outputs = algorithm.destinationParameterDefinitions()
    if not (rare := [each.name() for each in outputs if not each.createByDefault()]):
        return None
    try:
        from processing.gui.AlgorithmDialog import AlgorithmDialog
    except ImportError:  # it is no part of QGIS's stable API
        return None
    dialog = AlgorithmDialog(algorithm.create(), parent=parent)
    panel, box = dialog.mainWidget(), QgsCollapsibleGroupBoxBasic(tr("More outputs"))
    layout = QVBoxLayout(box)
    for name in rare:
        layout.addWidget(panel.wrappers[name].wrappedLabel())
        layout.addWidget(panel.wrappers[name].wrappedWidget())
    panel.addOutputWidget(box, 0)
    box.setCollapsed(True)
    return dialog
