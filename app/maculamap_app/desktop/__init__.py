"""The desktop application: the viewer, with the other windows plugged into its menus."""
