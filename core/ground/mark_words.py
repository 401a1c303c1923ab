"""What people type in a polygon's field to say that it is ground, or is not."""

import re

from ..errors import BareEarthError

USUAL_FIELD = "ground"
# LAS class 2 is no word for ground, since its partner 1 would then mean both answers.
WORDS = {
    **dict.fromkeys(("ground", "yes", "y", "true", "t", "1"), True),
    **dict.fromkeys(("notground", "nonground", "noground", "no", "n", "false", "f", "0"), False),
}


def read_mark(value: object, where: str) -> bool | None:
    """None for an empty value."""
    text = "" if value is None else str(value).strip().lower()
    if not text:
        return None
    word = re.sub(r"(?<=\w)[\s_-]+|(?<=\d)[.,]0+$", "", text)
    if word not in WORDS:
        raise BareEarthError(
            f'{where} is marked "{str(value)[:40]}". Write "ground" or "not ground" '
            "(or yes and no, or 1 and 0), or leave it empty."
        )
    return WORDS[word]
