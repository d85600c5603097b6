"""The one place that orders the stages, and the search for a quality or a size."""
