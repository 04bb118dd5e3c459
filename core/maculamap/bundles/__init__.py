"""A model's folder format, and running the network in it."""
