"""Tools for developers. None is part of the plugin."""
