"""Clouds that are not LAS: PLY, PCD and text. Each becomes a LAS file in scratch space."""
