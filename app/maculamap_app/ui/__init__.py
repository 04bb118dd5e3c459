"""The widgets, theme, image views and background workers that every window shares."""
