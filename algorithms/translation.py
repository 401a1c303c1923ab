"""Texts in the user's language, where resources/i18n has it."""

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from .toolbox import RESOURCES

CONTEXT = "BareEarth"
FOLDER = RESOURCES / "i18n"


def tr(text: str) -> str:
    return QCoreApplication.translate(CONTEXT, text)


def install(locale: str, folder: Path = FOLDER) -> QTranslator:
    """Qt uses it for as long as the caller holds on to it."""
    translator = QTranslator()
    if translator.load(QLocale(locale), "bareearth", "_", str(folder)):
        QCoreApplication.installTranslator(translator)
    return translator
