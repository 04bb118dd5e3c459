"""The process that the program runs in: its start-up, its display, OpenGL and uncaught errors."""
