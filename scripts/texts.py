"""Write the texts to translate as a file for Qt Linguist, keeping the translations that it has."""

import argparse
import ast
from pathlib import Path
from xml.etree import ElementTree

from qgis.PyQt.QtCore import QCoreApplication, QTranslator

from ..algorithms.translation import CONTEXT, FOLDER
from .headless import new_algorithms, running_qgis

ALGORITHMS = Path(__file__).parents[1] / "algorithms"


class _Recorder(QTranslator):
    def __init__(self) -> None:
        super().__init__()
        self.asked: set[str] = set()

    def isEmpty(self) -> bool:  # noqa: N802
        return False

    def translate(self, context: str, text: str, *_: object) -> None:
        if context == CONTEXT:
            self.asked.add(text)


def all_texts() -> list[str]:
    """Qt's own tool would miss most, since they reach `tr` through constants and helpers."""
    QCoreApplication.installTranslator(recorder := _Recorder())
    for each in new_algorithms():
        for ask in (each.displayName, each.group, each.tags, each.shortHelpString):
            ask()
        each.shortDescription()
    QCoreApplication.removeTranslator(recorder)
    for path in ALGORITHMS.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Call(ast.Name("tr"), [ast.Constant(str(text))]):
                    recorder.asked.add(text)
    return sorted(recorder.asked - {""})


def write_texts(path: Path, language: str) -> None:
    earlier = ElementTree.parse(path).iter("message") if path.exists() else ()
    known = {message.findtext("source"): message for message in earlier}
    root = ElementTree.Element("TS", version="2.1", language=language)
    context = ElementTree.SubElement(root, "context")
    ElementTree.SubElement(context, "name").text = CONTEXT
    for text in all_texts():
        message = ElementTree.Element("message")
        ElementTree.SubElement(message, "source").text = text
        ElementTree.SubElement(message, "translation", type="unfinished")
        context.append(known.get(text, message))
    ElementTree.indent(root)
    path.parent.mkdir(exist_ok=True)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", help="such as de or pt_BR")
    code = parser.parse_args().language
    with running_qgis():
        write_texts(FOLDER / f"bareearth_{code}.ts", code)
