"""Estimate many photos without a window."""
