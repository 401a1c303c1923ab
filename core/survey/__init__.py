"""A cloud of any size as tiles on a fixed grid, and the threads that work on them."""
