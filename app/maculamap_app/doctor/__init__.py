"""What `maculamap doctor` checks."""
