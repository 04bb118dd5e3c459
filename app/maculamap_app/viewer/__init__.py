"""The viewer. A `ViewerModel` holds what is shown, actions change it, and widgets redraw from it."""
