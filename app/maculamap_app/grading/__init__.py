"""Reader studies on screen: setting one up, grading it, and following it."""
