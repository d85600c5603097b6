"""libdeflate's thorough search, on all cores.

It compresses only whole buffers. So pieces are compressed apart, and each is made to run on into
the next: its last block loses the mark of being last, and an empty block fills up its last byte.
"""

from typing import Any

import deflate
import numpy as np

from quantize.encode.deflater import EMPTY_STORED_BLOCK, WORD, zlib_stream
from quantize.encode.huffman import (
    END_OF_BLOCK,
    FEW_ZEROS,
    FIRST_DISTANCE,
    FIRST_LENGTH,
    HEADER_ORDER,
    MANY_ZEROS,
    WIDEST_CODE,
    assign_codes,
)
from quantize.native import helper, in_threads, kernel, spans
from quantize.native.arrays import Array, I64x1, U8x1, U16x1
from quantize.native.vector import word_at

PIECE = 1 << 20  # bytes; each begins with nothing to copy from
STORED, FIXED = 0, 1  # kinds of block
REPEAT = 16  # the header's symbol for 3 to 6 more of the last width
FIXED_LITERALS, FIXED_DISTANCES = 288, 32
TABLE = 1 << WIDEST_CODE


def compress(data: Array, level: int, jobs: int) -> bytes:
    count = round(len(data) / PIECE)
    if count <= 1:
        return bytes(deflate.zlib_compress(data, level))

    def compress_piece(piece: slice) -> bytes:
        stream = np.frombuffer(deflate.deflate_compress(data[piece], level) + bytes(WORD), np.uint8)
        symbols, last_block = FIXED_LITERALS + FIXED_DISTANCES, np.zeros(2, np.int64)
        tables, codes = np.zeros(2 * TABLE, np.uint16), np.zeros(symbols, np.uint16)
        _find_last_block(stream, np.zeros(symbols, np.uint8), codes, tables, last_block)
        start, end = last_block.tolist()
        joinable = bytearray(stream[: (end + 3 + 7) >> 3])
        joinable[start >> 3] ^= 1 << start % 8
        return bytes(joinable) + EMPTY_STORED_BLOCK

    pieces = spans(len(data), -(-len(data) // count))
    return zlib_stream(in_threads(compress_piece, pieces, jobs), data)


@kernel
def _find_last_block(stream: U8x1, widths: U8x1, codes: U16x1, tables: U16x1, found: I64x1) -> None:
    """Its first bit and the bit after its last, by reading every symbol (RFC 1951)."""
    at, is_last = 0, 0
    while not is_last:
        found[0], is_last, kind = at, _bits(stream, at, 1), _bits(stream, at + 1, 2)
        at += 3
        if kind == STORED:
            at = at + 7 & ~7
            at += 32 + 8 * _bits(stream, at, 16)
            continue
        if kind == FIXED:
            literals, symbols = FIXED_LITERALS, FIXED_LITERALS + FIXED_DISTANCES
            widths[:144], widths[144:256], widths[256:280] = 8, 9, 7
            widths[280:literals], widths[literals:] = 8, 5
        else:
            literals = FIRST_LENGTH + _bits(stream, at, 5)
            symbols = literals + 1 + _bits(stream, at + 5, 5)
            at = _read_widths(stream, at + 10, symbols, widths, codes, tables)
        _fill(tables[:TABLE], widths[:literals], codes)
        _fill(tables[TABLE:], widths[literals:symbols], codes)
        symbol = 0
        while symbol != END_OF_BLOCK:
            symbol, at = _read(stream, at, tables[:TABLE])
            if symbol >= FIRST_LENGTH:
                at += max((symbol - FIRST_LENGTH >> 2) - 1, 0) * (symbol < FIRST_DISTANCE - 1)
                distance, at = _read(stream, at, tables[TABLE:])
                at += max((distance >> 1) - 1, 0)
    found[1] = at


@helper
def _read_widths(stream: Any, at: int, count: int, widths: Any, codes: Any, table: Any) -> int:
    listed, at = 4 + _bits(stream, at, 4), at + 4
    for number, symbol in enumerate(HEADER_ORDER):
        widths[symbol] = _bits(stream, at + 3 * number, 3) if number < listed else 0
    _fill(table[:TABLE], widths[: len(HEADER_ORDER)], codes)
    at, done = at + 3 * listed, 0
    while done < count:
        symbol, at = _read(stream, at, table)
        width, least, extra = symbol, 1, 0
        if symbol == REPEAT:
            width, least, extra = int(np.int64(widths[done - 1])), 3, 2
        elif symbol == FEW_ZEROS:
            width, least, extra = 0, 3, 3
        elif symbol == MANY_ZEROS:
            width, least, extra = 0, 11, 7
        run = least + _bits(stream, at, extra)
        widths[done : done + run] = width
        at, done = at + extra, done + run
    return at


@helper
def _fill(table: Any, widths: Any, codes: Any) -> None:
    """For all the bits that may come next, the symbol that they begin with and its width."""
    assign_codes(widths, codes)
    for symbol in range(len(widths)):
        width = np.int64(widths[symbol])
        for rest in range(TABLE >> width if width else 0):
            table[rest << width | codes[symbol]] = symbol << 4 | width


@helper
def _read(stream: Any, at: int, table: Any) -> tuple[int, int]:
    entry = int(np.int64(table[_bits(stream, at, WIDEST_CODE)]))
    return entry >> 4, at + (entry & 15)


@helper
def _bits(stream: Any, at: int, count: int) -> int:
    return int(np.int64(word_at(stream, at >> 3)) >> (at & 7) & (1 << count) - 1)
