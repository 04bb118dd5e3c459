"""Measure a model against OCT, always beside the average eye, and calibrate its intervals."""
