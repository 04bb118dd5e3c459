"""Read any photo into one Photo."""
