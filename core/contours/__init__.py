"""Contours of a raster that are fit for a plan, and spot heights."""
