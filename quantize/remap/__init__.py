"""Pixels and a palette to indices: the nearest colour, and dithering."""
