"""Running the network and the trees, and the file that holds them."""
