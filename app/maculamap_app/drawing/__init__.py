"""The palette and QPainter kit that windows and exports share. Nothing here needs a display."""
