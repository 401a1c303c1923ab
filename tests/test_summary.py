"""The lines that end a job's log."""

from bareearth.core.cloud.units import US_FOOT, Units
from bareearth.core.ground.classify import ClassCounts
from bareearth.core.summary import Summary


def test_the_main_job_gives_every_figure_with_its_unit():
    summary = Summary(8.26, ClassCounts(1_200_000, 300_000, 5, 0), 2.0, [])
    assert summary.lines(Units("", US_FOOT), 119.7) == [
        "Points: 1,200,000",
        "Ground: 25.0% (300,000 points)",
        "Noise: 5 points",
        "Density: 8.3 points per square metre",
        "Cell size: 2 US ft",
        "Places to review: 0",
        "Time: 2 min 0 s",
    ]


def test_what_was_not_asked_for_is_left_out():
    lines = Summary(0.042).lines(Units(""), 3720)
    assert lines == ["Density: 0.042 points per square metre", "Time: 1 h 2 min"]
