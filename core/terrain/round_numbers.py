"""Resolutions and intervals that a surveyor would choose."""

ROUND_STEPS = (0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0)


def round_step(least: float) -> float:
    return next((step for step in ROUND_STEPS if step >= least), ROUND_STEPS[-1])
