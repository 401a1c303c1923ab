"""Synthetic surveys with exact labels and known terrain."""
