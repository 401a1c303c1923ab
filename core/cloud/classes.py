"""The LAS classes that the engine tells apart."""

UNCLASSIFIED = 1
GROUND = 2
LOW_VEGETATION = 3
HIGH_VEGETATION = 5
BUILDING = 6
LOW_NOISE = 7
KEY_POINT = 8  # ground that was picked for a thinned model
WATER = 9
OVERLAP = 12
BRIDGE = 17
HIGH_NOISE = 18

FIRST_MODERN_FORMAT = 6  # older point formats have five bits for the class, and no high noise
