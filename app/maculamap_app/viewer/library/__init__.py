"""The list of a clinic's photos."""
