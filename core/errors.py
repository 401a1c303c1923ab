"""The errors that the engine raises on purpose."""


class BareEarthError(Exception):
    """Something that the user can put right. The message names the file, cause and remedy."""


class Cancelled(Exception):  # noqa: N818
    """The user stopped the job."""


class Interrupted(BareEarthError):  # noqa: N818
    """Something outside the job stopped it, so the work that it has done is worth keeping."""
