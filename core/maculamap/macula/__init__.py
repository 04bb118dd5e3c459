"""Find the fovea, the disc, the eye and the scale; place the crop; judge its quality."""
