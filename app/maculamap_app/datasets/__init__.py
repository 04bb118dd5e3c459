"""Check a dataset, and cut one out of report pages."""
