"""What a clinician saved about a photo, and whose photo it is."""
