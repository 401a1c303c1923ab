"""The errors that the engine raises on purpose."""


class BareEarthError(Exception):
    """Something that the user can put right. The message names the file, cause and remedy."""


class Cancelled(Exception):  # noqa: N818
    """The user stopped the job."""
