"""The places to review: their fields, their look, and the form in which they are marked."""

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsEditorWidgetSetup,
    QgsExpression,
    QgsFillSymbol,
    QgsRendererCategory,
    QgsVectorLayer,
)

from ..core.ground.mark_words import USUAL_FIELD
from .arrival import leave_out_of_profiles
from .translation import tr

RANK, REASON, ERROR, AREA = "RANK", "REASON", "ERROR", "AREA_M2"
COLUMNS = {RANK: int, REASON: str, ERROR: float, AREA: float, USUAL_FIELD: str}
MARK_WORDS = {True: "ground", False: "not ground"}


def _draw_by_mark(layer: QgsVectorLayer) -> None:
    categories = []
    for mark, title, colour in (
        ("", tr("To review"), "230,0,160"),
        (MARK_WORDS[True], tr("Ground"), "0,140,60"),
        (MARK_WORDS[False], tr("Not ground"), "40,90,220"),
    ):
        look = {"color": f"{colour},45", "outline_color": colour, "outline_width": "0.4"}
        categories.append(QgsRendererCategory(mark, QgsFillSymbol.createSimple(look), title))
    layer.setRenderer(QgsCategorizedSymbolRenderer(USUAL_FIELD, categories))


def _set_up_form(layer: QgsVectorLayer) -> None:
    column, form = layer.fields().lookupField, layer.editFormConfig()
    for field, title in (
        (RANK, tr("Rank")),
        (REASON, tr("Why")),
        (ERROR, tr("Expected height error")),
        (AREA, tr("Area in square metres")),
        (USUAL_FIELD, tr("The lowest surface here is")),
    ):
        layer.setFieldAlias(column(field), title)
        form.setReadOnly(column(field), field != USUAL_FIELD)
    layer.setEditFormConfig(form)
    choices = [
        {tr("(not marked)"): ""},
        {tr("Ground"): MARK_WORDS[True]},
        {tr("Not ground"): MARK_WORDS[False]},
    ]
    drop_down = QgsEditorWidgetSetup("ValueMap", {"map": choices})
    layer.setEditorWidgetSetup(column(USUAL_FIELD), drop_down)


def _list_worst_first(layer: QgsVectorLayer) -> None:
    own = QgsExpression.quotedString(tr("Your mark"))
    layer.setDisplayExpression(f"""coalesce(lpad("{RANK}", 3, ' ') || '. ' || "{REASON}", {own})""")
    table = layer.attributeTableConfig()
    table.setSortExpression(f'coalesce("{RANK}", 1000000)')
    layer.setAttributeTableConfig(table)


def set_up(layer: QgsVectorLayer) -> None:
    _draw_by_mark(layer)
    _set_up_form(layer)
    _list_worst_first(layer)
    leave_out_of_profiles(layer)
