"""Every constant that was searched for. `python -m benchmarks.tune` finds them, and writes them."""

# The variances of luma, in levels squared, that halve how much an error shows.
FINE_MASKING = 113.0  # within a block
COARSE_MASKING = 36.0  # between neighbouring blocks
# The same for bands, which are what a palette must prevent.
FINE_BAND_MASKING = 7.1
COARSE_BAND_MASKING = 426.0

# Fitting a photo.
DAMPING = 0.75  # weights are raised to this, so that a huge background starves nothing
RED_GREEN_STRETCH = 0.94
BLUE_YELLOW_STRETCH = 1.5
LIGHTNESS_STRESS = 0.8  # extra weight for colours served badly in lightness, which show most
COLOR_STRESS = 0.213  # and for those served badly otherwise
BOLDNESS = 2.98  # how far an entry steps to suit its dither

# The usual price of a bit, for a palette whose typical error is 1.
PRICE = 0.003

# What the trellis counts as error, beside the lightness error that diffusion passes on.
COLOR_WEIGHT = 0.28
COARSE_COLOR_WEIGHT = 8.0  # is added for each unit of the palette's typical error
DITHER_BLUE_YELLOW = 1.38
GRAIN_WEIGHT = 0.197  # a pixel's own lightness error, which shows as specks or lost detail
STRIPE_WEIGHT = 0.6  # its running sum along the row, which shows as lines in a sky
STRIPE_LEAK = 0.213

# Diffusion. What is not taken from the left or from above comes from above and to the right.
LIGHTNESS_LEAK = 0.22  # the share of an error that is dropped
COLOR_LEAK = 0.18
FROM_LEFT = 0.462
FROM_ABOVE = 0.33
LIGHT_MIXING = 1.6  # dots mix by their light, so a mix looks lighter than its mean

# Bits. A literal costs more than it takes in the file, as it leaves the next row less to copy.
LITERAL_SURCHARGE = 3.03
RUN_BITS = 6.0
COPY_BITS = 10.4  # beside those of its distance
RUN_PIXEL_BITS = 0.26

# GIFs, searched on clips.
GIF_LATER_FRAME_WEIGHT = 0.352  # of an error, for each further frame that it is seen in
GIF_CHANGE_BITS = 4.26  # for another symbol than the last: runs make a better dictionary
GIF_SEEN_SHARE = 0.5  # of a palette's squared error, once it is dithered and masked
