"""The 2D and 3D views of a scene, which know no photo and no patient."""
