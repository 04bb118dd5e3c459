"""The desktop viewer. `state` holds what is shown, and every widget is a thin view of it."""
