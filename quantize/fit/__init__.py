"""Pixels to a palette: the histogram, protected colours, tuning for the dither, and swatches."""
