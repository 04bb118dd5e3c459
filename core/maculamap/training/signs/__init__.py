"""Train the network that finds signs of disease, from graded photos and lesion masks."""
