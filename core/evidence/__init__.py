"""Evidence that a terrain model is right: against reference terrain, and surveyed points."""
