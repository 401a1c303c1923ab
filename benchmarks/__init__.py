"""Accuracy and speed, measured beside PDAL's SMRF."""
