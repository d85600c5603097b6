"""Pixels, colour spaces, and how different two colours or two pictures look."""
