"""Finding the ground: features and a model, over a survey."""
