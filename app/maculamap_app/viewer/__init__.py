"""The viewer: a `ViewerModel`, the actions that change it, and the widgets that show it."""
