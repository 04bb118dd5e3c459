"""What the viewer shows, in objects that know no widget."""
