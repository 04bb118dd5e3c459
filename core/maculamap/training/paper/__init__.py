"""The paper's generator, which paints an RGB heightmap. No other training code knows of that."""
