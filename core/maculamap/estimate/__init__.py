"""From a crop to a map, its stages and its interval."""
