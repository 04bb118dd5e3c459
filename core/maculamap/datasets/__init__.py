"""Read and split the data that models learn from."""
