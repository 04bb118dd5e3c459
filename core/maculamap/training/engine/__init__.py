"""The training loop, its optimiser, checkpoints and logs, and writing the result."""
