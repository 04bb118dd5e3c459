"""The photo, the 2D map and the 3D surface."""
