"""The `Palette` type, its file formats and its swatch sheets."""
