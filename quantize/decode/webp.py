"""Pillow's WebP decoder, without the two canvases that it keeps for frames that never come."""

from PIL import WebPImagePlugin


class WebPFile(WebPImagePlugin.WebPImageFile):
    def load_prepare(self) -> None:
        """Pillow has the decoded bytes by now, and is about to copy them."""
        if not self.is_animated:
            vars(self).pop("_decoder", None)
        super().load_prepare()
