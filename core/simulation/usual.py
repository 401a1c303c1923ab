"""The sample that users get by default. The dialog reads this, so it is light."""

USUAL_SIZE = 300  # metres
USUAL_DENSITY = 4  # pulses per square metre
