"""The Processing algorithms. They translate parameters, and compute nothing.

QGIS loads these modules when it starts, so each imports the engine only when it runs.
"""
