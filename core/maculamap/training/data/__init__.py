"""Samples, their augmentation, and how they are split and drawn."""
