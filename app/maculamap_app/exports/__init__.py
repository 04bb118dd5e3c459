"""Everything that leaves the program as a file or on paper. Nothing here needs a display."""
