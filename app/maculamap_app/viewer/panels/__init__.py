"""What stands around the views: who and which eye, the stages, the numbers, the notes."""
