"""Networks, losses, recipes and the trainers. The only package that needs TensorFlow."""
