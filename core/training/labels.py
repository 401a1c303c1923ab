"""What the classes of a user's cloud say is ground."""

import numpy as np

from ..cloud.classes import GROUND, KEY_POINT, OVERLAP, WATER
from ..ground.marks import NO, UNKNOWN, YES

# Water is ground to some producers only, and overlap points have no true class.
LABEL_OF_CLASS = np.full(256, NO, np.int8)
LABEL_OF_CLASS[[GROUND, KEY_POINT]], LABEL_OF_CLASS[[WATER, OVERLAP]] = YES, UNKNOWN
