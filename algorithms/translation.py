"""Texts in the user's language, where resources/i18n has it."""

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from .toolbox import RESOURCES

CONTEXT = "BareEarth"
FOLDER = RESOURCES / "i18n"


def tr(text: str) -> str:
    return QCoreApplication.translate(CONTEXT, text)


def install() -> QTranslator:
    """Qt uses it for as long as the caller holds on to it."""
    translator = QTranslator()
    if translator.load(QLocale(QgsApplication.locale()), "bareearth", "_", str(FOLDER)):
        QCoreApplication.installTranslator(translator)
    return translator
