"""Recipes: TOML files that say what to train and how."""
