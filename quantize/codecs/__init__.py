"""Image files to pixels, and indices to image files."""
