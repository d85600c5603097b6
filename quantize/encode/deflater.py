"""Deflate that is told where the copies are, and runs on all cores.

A general compressor must search long to find the copies that the trellis chose. Here each byte has
three candidates (the hinted distance, and the last places where a short and a long string were
seen), and the cheapest way through them is taken.
"""

import math
from typing import Any, NamedTuple

import deflate
import numpy as np

from quantize.encode import huffman
from quantize.encode.bits import put_bits
from quantize.encode.huffman import (
    FIRST_LENGTH,
    FIRST_WIDTH,
    LITERAL,
    LONGEST_MATCH,
    SHORTEST_MATCH,
    Codes,
    length_symbol,
    write_block,
)
from quantize.image.pictures import DEFLATE_WINDOW
from quantize.native import helper, in_threads, kernel, spans
from quantize.native.arrays import Array, I32x1, I64x1, U8x1, U16x1, U32x1
from quantize.native.hashing import hashed
from quantize.native.vector import choose, top_bit, trailing_zeros, word_at

BLOCK = 1 << 15  # bytes that share their Huffman codes
PIECE = 7 * BLOCK  # bytes to a thread at a time
HASH_BITS = 15
WORD = 8  # bytes compared at once; the data are followed by this many spare ones
MATCH_BITS = 20  # about what a match costs, and so what a string must be worth to be looked up
FIRST_GUESS_BITS, UNSEEN_BITS = 4, 12  # for a match's symbols, and any that the last block lacked
DISTANCE_BITS = 2  # its symbol, beside the extra bits that its size takes
TOO_DEAR = 1 << 60
ONE = np.uint64(1)
ZLIB_HEADER, LAST_BLOCK = b"\x78\x9c", b"\x03\0"
EMPTY_STORED_BLOCK = b"\0\0\xff\xff"  # after three bits and padding; lets pieces join at a byte


class Hints(NamedTuple):
    choices: U8x1  # for each byte, a place in `distances`; or empty
    distances: U16x1  # may reach back beyond the data, if those are a band of a picture


NO_HINTS = Hints(np.empty(0, np.uint8), np.empty(0, np.uint16))


class _Work(NamedTuple):
    last_seen: I32x1  # two hash tables
    candidates: U16x1  # two distances for each byte of a block
    symbol_bits: I32x1
    length_costs: I64x1
    remaining: I64x1  # from each byte to the end of the block
    tokens: U32x1
    codes: Codes


def compress(padded: Array, hints: Hints, values: int, jobs: int = 1) -> bytes:
    """A zlib stream of all but the last `WORD` bytes, which take about `values` values."""
    literal_bits = math.ceil(math.log2(max(values, 2)))
    short = min(max(-(-MATCH_BITS // literal_bits), SHORTEST_MATCH), WORD)

    def compress_piece(piece: slice) -> bytes:
        size = piece.stop - piece.start
        block = min(size, BLOCK)
        work = _Work(
            np.full(2 << HASH_BITS, -DEFLATE_WINDOW - 1, np.int32),
            np.empty(2 * max(block, DEFLATE_WINDOW), np.uint16),
            np.full(FIRST_WIDTH, FIRST_GUESS_BITS, np.int32),
            np.full(LONGEST_MATCH + 1, TOO_DEAR),
            np.zeros(block + 1, np.int64),
            np.empty(block, np.uint32),
            huffman.empty_codes(),
        )
        work.symbol_bits[:FIRST_LENGTH] = literal_bits
        first, out = (
            max(piece.start - DEFLATE_WINDOW, 0),
            np.empty(2 * size + FIRST_WIDTH * 2, np.uint8),
        )
        own = Hints(hints.choices[first:], hints.distances)
        size = _deflate(
            padded[first : piece.stop + WORD], piece.start - first, own, short, work, out
        )
        return out[:size].tobytes() + EMPTY_STORED_BLOCK

    pieces = in_threads(compress_piece, spans(len(padded) - WORD, PIECE), jobs)
    return zlib_stream(pieces, padded[:-WORD])


def zlib_stream(pieces: list[bytes], data: Array) -> bytes:
    """Of deflated pieces, none of which has a last block."""
    return b"".join([ZLIB_HEADER, *pieces, LAST_BLOCK, deflate.adler32(data).to_bytes(4)])


@kernel
def _deflate(data: U8x1, start: int, hints: Hints, short: int, work: _Work, out: U8x1) -> int:
    """The bytes before `start` are there to be copied from."""
    writer, size = (0, 0, 0), len(data) - WORD
    _find_candidates(data, 0, start, short, work)
    while start < size:
        end = min(start + BLOCK, size)
        _find_candidates(data, start, end, short, work)
        _choose_tokens(data, start, end, hints, work)
        writer, start = write_block(data[start:end], work.tokens, work.codes, writer, out), end
        for symbol in range(FIRST_WIDTH):
            work.symbol_bits[symbol] = work.codes.widths[symbol] or UNSEEN_BITS
    return put_bits(0, 3 + 7, writer, out)[2]


@helper
def _find_candidates(data: Any, start: int, end: int, short: int, work: _Work) -> None:
    unused_bits = np.uint64(8 * (WORD - short)), np.uint64(8 * max(WORD - 2 * short, 0))
    for at in range(end - start):
        place = start + at
        word = word_at(data, place)
        for table in range(2):
            slot = hashed(word << unused_bits[table], HASH_BITS) + np.uint64(table << HASH_BITS)
            distance = place - work.last_seen[slot]
            work.candidates[np.uint64(2 * at + table)] = choose(
                distance <= DEFLATE_WINDOW, distance, 1
            )
            work.last_seen[slot] = place


@helper
def _choose_tokens(data: Any, start: int, end: int, hints: Hints, work: _Work) -> None:
    """Backwards, so that the cost of all that follows a token is known."""
    for length in range(SHORTEST_MATCH, LONGEST_MATCH + 1):
        symbol, extra = length_symbol(length)
        work.length_costs[length] = (work.symbol_bits[symbol] + extra) << 32 | length << 16
    work.remaining[end - start] = remaining = 0
    work.tokens[0] = LITERAL  # for the very first byte, which has nothing to copy
    hinted = long = 0, 0
    for place in range(end - 1, max(start, 1) - 1, -1):
        at, room = np.uint64(place - start), min(end - place, LONGEST_MATCH)
        hint = hints.distances[hints.choices[np.uint64(place)]] if len(hints.choices) else 1
        hinted = _match(data, place, min(np.int64(hint), place), room, hinted)
        long = _match(data, place, np.int64(work.candidates[at + at + ONE]), room, long)
        near = int(np.int64(work.candidates[at + at]))
        short = min(_equal_bytes(data, place, near), room), near
        best = min(
            _priced(hinted, at, work), min(_priced(short, at, work), _priced(long, at, work))
        )
        best = min(best, remaining + (work.symbol_bits[data[np.uint64(place)]] << 32 | LITERAL))
        work.remaining[at] = remaining = best >> 32 << 32
        work.tokens[at] = best


@helper
def _match(data: Any, place: int, distance: Any, room: int, following: Any) -> tuple[int, int]:
    """Its length and distance. `following` is this candidate's match at the next byte."""
    length = _equal_bytes(data, place, distance)
    goes_on = (length == WORD) & (distance == following[1])
    return min(choose(goes_on, following[0] + 1, length), room), distance


@helper
def _equal_bytes(data: Any, place: int, distance: Any) -> int:
    return trailing_zeros(word_at(data, place) ^ word_at(data, place - distance)) >> 3


@helper
def _priced(match: tuple[int, int], at: Any, work: _Work) -> Any:
    """The bits to the block's end, the length and the distance in one number, for a minimum."""
    length, distance = np.uint64(match[0]), match[1]
    own = work.length_costs[length] + (top_bit(distance) + DISTANCE_BITS << 32) + distance
    return own + work.remaining[at + length]
