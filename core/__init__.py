"""The engine: arrays and files, in metres, with no QGIS."""
