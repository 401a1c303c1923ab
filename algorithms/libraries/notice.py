"""The desktop's message that libraries are missing, with a button that installs them."""

from qgis import utils
from qgis.core import Qgis
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QPushButton

from ..translation import tr
from .sets import MAIN

OBJECT_NAME = "BareEarthMissingLibraries"
UNTIL_CLOSED = 0


def update() -> None:
    """Show the message for just as long as it is true."""
    withdraw()
    if utils.iface and (missing := MAIN.missing()):
        bar = utils.iface.messageBar()
        text = tr("Needs Python libraries that this QGIS lacks: {}.").format(", ".join(missing))
        item = bar.createMessage("Bare Earth", text)
        item.setObjectName(OBJECT_NAME)
        button = QPushButton(tr("Install…"), item)
        button.clicked.connect(_start_installing)
        item.layout().addWidget(button)
        bar.pushWidget(item, Qgis.MessageLevel.Warning, UNTIL_CLOSED)


def withdraw() -> None:
    if utils.iface:
        bar = utils.iface.messageBar()
        for item in bar.items():
            if item.objectName() == OBJECT_NAME:
                bar.popWidget(item)


def _start_installing() -> None:
    """The algorithm asks first. After a no, its dialog stays open with the other choices."""
    import processing

    dialog = processing.createAlgorithmDialog("bareearth:installdependencies")
    # As its own owner it lives until it is closed. Python would free it, and crash the run.
    sip.transferto(dialog, dialog)
    dialog.show()
    dialog.runButton().click()
