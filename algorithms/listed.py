"""How an algorithm or a shipped model shows in the toolbox."""

from typing import Any

from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QDialog, QWidget

from .toolbox import TOP, Group, help_url, icon_of
from .translation import tr


class Listed:
    """It goes before one of QGIS's algorithm classes."""

    TITLE: str
    TAGS: str
    GROUP: Group = TOP

    def displayName(self) -> str:
        return tr(self.TITLE)

    def group(self) -> str:
        return tr(self.GROUP.title)

    def groupId(self) -> str:
        return self.GROUP.id

    def tags(self) -> list[str]:
        return tr(self.TAGS).split(",")

    def icon(self) -> QIcon:
        return icon_of(self.GROUP)

    def helpUrl(self: Any) -> str:
        return help_url(self.name())

    def createCustomParametersWidget(self, parent: QWidget | None = None) -> QDialog | None:
        from .dialog import create_dialog

        return create_dialog(self, parent)
