"""Reader studies: drawing the cases, keeping the answers, and the statistics."""
