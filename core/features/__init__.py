"""What is measured about a cell or a point."""
