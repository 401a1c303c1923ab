"""Where an algorithm stands in the toolbox, with which icon, and where its help is."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qgis.PyQt.QtGui import QIcon

RESOURCES = Path(__file__).parents[1] / "resources"
HELP_PAGE = RESOURCES / "help.html"


@dataclass(frozen=True)
class Group:
    title: str
    icon_file: Path

    @property
    def id(self) -> str:
        return self.title.lower().replace(" ", "")


TOP = Group("", RESOURCES / "icon.svg")  # what most people need stands in no group
STEPS = Group("Single steps", RESOURCES / "icons" / "steps.svg")
CHECKING = Group("Check terrain", RESOURCES / "icons" / "checking.svg")
LEARNING = Group("Train and assess", RESOURCES / "icons" / "learning.svg")
PREPARING = Group("Prepare clouds", RESOURCES / "icons" / "preparing.svg")
PAPERS = Group("Published methods", LEARNING.icon_file)
GROUPS = TOP, STEPS, CHECKING, LEARNING, PREPARING, PAPERS


@cache
def icon_of(group: Group) -> QIcon:
    return QIcon(str(group.icon_file))


def help_url(name: str) -> str:
    return f"{HELP_PAGE.as_uri()}#{name}"
