"""Pillow's WebP decoder, without its limit on size or the canvases that a still does not need."""

from typing import Any

from PIL import Image, WebPImagePlugin

from quantize.decode.options import allowing

LONGEST_SIDE = 16383


class WebPFile(WebPImagePlugin.WebPImageFile):
    def _open(self) -> None:
        try:
            super()._open()
        except Image.DecompressionBombError:  # our own limit is checked before any pixel is read
            file: Any = self.fp
            file.seek(0)
            with allowing((LONGEST_SIDE, LONGEST_SIDE)):
                super()._open()

    def load_prepare(self) -> None:
        """Pillow has the decoded bytes by now, and is about to copy them."""
        if not self.is_animated:
            vars(self).pop("_decoder", None)
        super().load_prepare()
