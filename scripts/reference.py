"""Write the algorithm reference from the dialogs' own help, for the docs and the Help button."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from ..algorithms.toolbox import GROUPS, HELP_PAGE
from .headless import new_algorithms, running_qgis

MARKDOWN = Path(__file__).parents[1] / "docs" / "algorithms.md"
LEAST_SHARED = 4  # algorithms that have a parameter, for it to be described only once
OPENING = """# Algorithms

<!-- Generated: python3 scripts/dev.py run python -m bareearth.scripts.reference -->

They are under **Bare Earth** in the Processing Toolbox. In a script, each is `bareearth:` and the
name beside its title."""
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Bare Earth</title>
<style>
body {{ font: 15px/1.5 sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }}
table {{ border-collapse: collapse }}
td, th {{ border-top: 1px solid #ccc; padding: .3em .6em; text-align: left; vertical-align: top }}
</style>
{}</html>
"""


def _plain(text: str) -> str:
    return html.escape(text, quote=False).replace("|", "\\|")


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows))


def _default(parameter: Any) -> str:
    value, is_optional = parameter.defaultValue(), parameter.checkValueIsAcceptable(None)
    if parameter.isDestination():
        return "Optional" if is_optional else "Required"
    if isinstance(value, bool):
        return "On" if value else "Off"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return f"{value:g}"
    return str(value) if value or value == 0 else "Not set" if is_optional else "Required"


def _row(parameter: Any) -> tuple[str, str, str]:
    meaning = f"**{_plain(parameter.description())}.** {_plain(parameter.help())}"
    if parameter.type() == "enum":
        options = (f"{number} {_plain(name)}" for number, name in enumerate(parameter.options()))
        meaning += f" ({'; '.join(options)})"
    return f"`{parameter.name()}`", meaning, _default(parameter)


def _section(algorithm: Any, shared: Sequence[tuple[str, str, str]]) -> list[str]:
    name, rows = algorithm.name(), [_row(each) for each in algorithm.parameterDefinitions()]
    figures = [
        f"`{each.name()}` ({_plain(each.description())})"
        for each in algorithm.outputDefinitions()
        if not algorithm.parameterDefinition(each.name())
    ]
    own, common = [row for row in rows if row not in shared], [r[0] for r in rows if r in shared]
    return [
        f'<a id="{name}"></a>',
        f"### {_plain(algorithm.displayName())}: `{name}`",
        *map(_plain, algorithm.shortHelpString().split("\n")),
        _table(("Parameter", "Meaning", "Default"), own),
        *[f"[Shared parameters](#shared): {', '.join(common)}."] * bool(common),
        *[f"It returns {', '.join(figures)}."] * bool(figures),
    ]


def pages(algorithms: Sequence[Any]) -> dict[Path, str]:
    counts = Counter(_row(each) for one in algorithms for each in one.parameterDefinitions())
    shared = [row for row, count in counts.items() if count >= LEAST_SHARED]
    contents, parts = [], []
    for group in GROUPS:
        members, title = [a for a in algorithms if a.groupId() == group.id], group.title or "Main"
        links = (f"[{_plain(each.displayName())}](#{each.name()})" for each in members)
        contents.append((title, ", ".join(links)))
        parts += [f"## {title}", *(part for each in members for part in _section(each, shared))]
    parts += ['<a id="shared"></a>', "## Shared parameters"]
    parts.append(_table(("Parameter", "Meaning", "Default"), shared))
    text = "\n\n".join([OPENING, _table(("Group", "Algorithms"), contents), *parts]) + "\n"
    return {MARKDOWN: text, HELP_PAGE: PAGE.format(MarkdownIt().enable("table").render(text))}


if __name__ == "__main__":
    with running_qgis():
        for path, page in pages(new_algorithms()).items():
            path.write_text(page, encoding="utf-8")
