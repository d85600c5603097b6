"""GIF, written a frame at a time, storing only what changed."""

import itertools
import struct

import numpy as np

from quantize.color.pixels import unpack
from quantize.encode.bits import put_bits
from quantize.encode.changes import bounds, clear_index, with_clear_entry
from quantize.encode.formats import MOST_SHORT, EncodeOptions, Images, Pieces
from quantize.image.gif_blocks import HAS_TABLE, joined
from quantize.image.lzw import MOST_CODE_BITS, Dictionary, forget, learn, longer, new_dictionary
from quantize.image.pictures import MOST_GIF_FPS, IndexedImage, Playback, Text
from quantize.native import kernel, spans
from quantize.native.arrays import Array, I64x1, U8x1

KEEP, CLEAR_AFTERWARDS = 1, 2  # disposal methods
EIGHT_BIT_PRIMARIES = 0x70
BLOCK_BYTES = 255
SHORTEST_DELAY = 100 // MOST_GIF_FPS


def write_gif(images: Images, playback: Playback | None, options: EncodeOptions) -> Pieces:
    first_table = cleared = None
    elapsed, centiseconds = 0.0, 0
    for image, following in itertools.pairwise(itertools.chain(images, [None])):
        assert image is not None
        colors = with_clear_entry(image.colors) if playback else image.colors
        clear, table = clear_index(colors), _table(colors)
        if first_table is None:
            first_table = table
            yield _header(image, table, playback)

        changed = np.ones(image.indices.shape, bool) if image.changed is None else image.changed
        if cleared is not None:
            changed = changed.copy()
            changed[cleared] = True
        # A pixel turns transparent only if the frame before it is wiped, and so must cover it.
        vanishing = _vanishing(image, following)
        planned = image.box if cleared is None and vanishing is None else None
        box = planned or bounds(changed if vanishing is None else changed | vanishing)
        cleared = None if vanishing is None else box

        elapsed += image.duration  # rounding the total keeps a long clip in time
        delay = min(max(round(elapsed / 10) - centiseconds, SHORTEST_DELAY), MOST_SHORT)
        delay = delay if playback else 0
        centiseconds += delay
        if playback or clear is not None:
            flags = (KEEP if cleared is None else CLEAR_AFTERWARDS) << 2 | (clear is not None)
            yield struct.pack("<3sBHBx", b"!\xf9\x04", flags, delay, clear or 0)
        rows, columns = box
        place = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        flags = 0 if table == first_table else HAS_TABLE | _table_bits(table) - 1
        yield struct.pack("<c4HB", b",", *place, flags) + (table if flags else b"")

        shown = stored = image.indices[box]
        if clear is not None and image.changed is not None:
            stored = np.where(changed[box], shown, np.uint8(clear))
        yield _compressed(stored, stored if planned else shown, image.resets, len(colors))
    yield b";"


def _header(image: IndexedImage, table: bytes, playback: Playback | None) -> bytes:
    flags = HAS_TABLE | EIGHT_BIT_PRIMARIES | _table_bits(table) - 1
    background = clear_index(with_clear_entry(image.colors)) if playback else 0
    size = image.indices.shape[::-1]
    header = struct.pack("<6sHHBBx", b"GIF89a", *size, flags, background or 0) + table
    if playback and playback.plays != 1:
        repeats = min(max(playback.plays - 1, 0), MOST_SHORT)
        header += b"!\xff\x0bNETSCAPE2.0" + _in_blocks(struct.pack("<BH", 1, repeats))
    text = image.metadata.text
    return header if text == Text() else header + _extensions(text)


def _extensions(text: Text) -> bytes:
    from quantize.image.metadata import GIF_XMP, GIF_XMP_TRAILER

    comment = text.comment and b"!\xfe" + _in_blocks(text.comment)
    xmp = text.xmp and b"!\xff\x0b" + GIF_XMP + text.xmp.replace(b"\0", b"") + GIF_XMP_TRAILER
    return text.gif_extensions or comment + xmp


def _vanishing(image: IndexedImage, following: IndexedImage | None) -> Array | None:
    if following is None or clear_index(following.colors) is None:
        return None
    vanishing: Array = (following.colors >> 24 == 0)[following.indices]
    if following.changed is not None:
        vanishing &= following.changed
    return vanishing if vanishing.any() else None


def _table(colors: Array) -> bytes:
    entries = 1 << max(1, (len(colors) - 1).bit_length())
    return unpack(colors)[:, :3].tobytes().ljust(3 * entries, b"\0")


def _table_bits(table: bytes) -> int:
    return (len(table) // 3).bit_length() - 1


def _in_blocks(content: bytes) -> bytes:
    return joined(content[span] for span in spans(len(content), BLOCK_BYTES))


def _compressed(
    indices: Array, alternatives: Array, resets: tuple[int, ...], symbols: int
) -> bytes:
    starts = [row * indices.shape[1] for row in (0, *resets) if row < len(indices)]
    out = np.empty(2 * (indices.size + len(starts)) + 8, np.uint8)
    dictionary, edges = new_dictionary(symbols), np.array([*starts, indices.size])
    size = _lzw(indices.ravel(), alternatives.ravel(), edges, dictionary, out)
    return bytes([dictionary.bits]) + _in_blocks(out[:size].tobytes())


@kernel
def _lzw(indices: U8x1, alternatives: U8x1, edges: I64x1, dictionary: Dictionary, out: U8x1) -> int:
    """Each pixel may be its index or its alternative: whichever makes the current string longer."""
    reset, width, state = 1 << dictionary.bits, dictionary.bits + 1, (0, 0, 0)
    for strip in range(len(edges) - 1):
        state, width = put_bits(reset, width, state, out), dictionary.bits + 1
        forget(dictionary)
        string = np.int64(indices[edges[strip]])
        for i in range(edges[strip] + 1, edges[strip + 1]):
            grown = longer(dictionary, string, indices[i])
            grown = grown or longer(dictionary, string, alternatives[i])
            if not grown:
                state = put_bits(string, width, state, out)
                if learn(dictionary, string, indices[i]):
                    width += dictionary.free[0] > 1 << width
                else:
                    state, width = put_bits(reset, width, state, out), dictionary.bits + 1
            string = grown or np.int64(indices[i])
        state = put_bits(string, width, state, out)
        width += dictionary.free[0] == 1 << width and width < MOST_CODE_BITS
    state = put_bits(reset + 1, width, state, out)
    return put_bits(0, 7, state, out)[2]
