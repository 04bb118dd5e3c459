"""The `ViewerModel` and its parts: what the viewer shows, in objects that know no widget."""
