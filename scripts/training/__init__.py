"""The steps that build the shipped model."""
