"""The photo, the 2D map and the 3D surface of a session, with their controls."""
