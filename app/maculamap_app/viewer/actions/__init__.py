"""What a user can do in the viewer. Each action has an ID, by which menus and keys name it."""
