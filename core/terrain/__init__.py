"""Terrain models and contours."""
