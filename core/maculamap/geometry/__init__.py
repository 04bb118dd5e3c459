"""Points, squares, laterality, and grids that know their size in pixels and millimetres."""
