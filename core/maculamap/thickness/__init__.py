"""Thickness in µm: its colour scales, the overlays that encode it, its grid and its surface."""
