"""Fine-tuning: the device's offset, and a correction in closed form. No network is trained."""
