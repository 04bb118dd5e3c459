"""The side of a crop, until every user has a grid of its own."""

CROP_PX = 128
