"""Reading and writing point clouds, and their units."""
