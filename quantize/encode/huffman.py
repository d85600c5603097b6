"""One block of a deflate stream: its Huffman codes, its header and its tokens (RFC 1951)."""

from typing import Any, NamedTuple

import numpy as np

from quantize.encode.bits import BitWriter, put_bits
from quantize.native import helper
from quantize.native.arrays import I64x1, U8x1, U16x1
from quantize.native.vector import top_bit

SHORTEST_MATCH, LONGEST_MATCH = 3, 258

# The three alphabets lie end to end in one table: literals and lengths, distances, code widths.
END_OF_BLOCK, FIRST_LENGTH, FIRST_DISTANCE, FIRST_WIDTH, SYMBOLS = 256, 257, 286, 316, 335
WIDEST_CODE, WIDEST_HEADER_CODE = 15, 7
FEW_ZEROS, MANY_ZEROS = 17, 18  # the header's symbols for 3 to 10, and 11 to 138, unused codes
HEADER_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
DYNAMIC_BLOCK = 0b100
LITERAL = 1 << 16  # a token is its length, and below that its distance


class Codes(NamedTuple):
    """By symbol."""

    counts: I64x1
    widths: U8x1
    codes: U16x1
    tree: I64x1  # scratch


def empty_codes() -> Codes:
    widths, codes = np.zeros(SYMBOLS, np.uint8), np.zeros(SYMBOLS, np.uint16)
    return Codes(np.zeros(SYMBOLS, np.int64), widths, codes, np.empty(4 * SYMBOLS, np.int64))


@helper
def length_symbol(length: Any) -> tuple[int, int]:
    """The symbol, and the number of extra bits."""
    if length == LONGEST_MATCH:
        return FIRST_DISTANCE - 1, 0
    extra = max(top_bit(length - SHORTEST_MATCH) - 2, 0)
    return FIRST_LENGTH + 4 * extra + (length - SHORTEST_MATCH >> extra), extra


@helper
def distance_symbol(distance: Any) -> tuple[int, int]:
    extra = max(top_bit(distance - 1) - 1, 0)
    return FIRST_DISTANCE + 2 * extra + (distance - 1 >> extra), extra


@helper
def write_block(data: Any, tokens: Any, table: Codes, writer: BitWriter, out: Any) -> BitWriter:
    """Leaves the widths of this block's codes in `table`."""
    counts, place = table.counts, 0
    counts[:] = 0
    while place < len(data):
        length = int(np.int64(tokens[np.uint64(place)])) >> 16
        if length == 1:
            counts[data[place]] += 1
        else:
            counts[length_symbol(length)[0]] += 1
            counts[distance_symbol(np.int64(tokens[np.uint64(place)]) & 0xFFFF)[0]] += 1
        place += length
    counts[END_OF_BLOCK] = 1
    _build_code(table, 0, FIRST_DISTANCE, WIDEST_CODE)
    _build_code(table, FIRST_DISTANCE, FIRST_WIDTH, WIDEST_CODE)
    writer, place = _write_header(table, writer, out), 0
    while place < len(data):
        length = int(np.int64(tokens[np.uint64(place)])) >> 16
        if length == 1:
            writer = _put_symbol(data[place], 0, 0, table, writer, out)
        else:
            distance = np.int64(tokens[np.uint64(place)]) & 0xFFFF
            symbol, extra = length_symbol(length)
            writer = _put_symbol(symbol, length - SHORTEST_MATCH, extra, table, writer, out)
            symbol, extra = distance_symbol(distance)
            writer = _put_symbol(symbol, distance - 1, extra, table, writer, out)
        place += length
    return _put_symbol(END_OF_BLOCK, 0, 0, table, writer, out)


@helper
def _put_symbol(
    symbol: Any, value: Any, extra: Any, table: Codes, writer: BitWriter, out: Any
) -> BitWriter:
    """The symbol's code, and the last `extra` bits of `value`."""
    writer = put_bits(np.int64(table.codes[symbol]), np.int64(table.widths[symbol]), writer, out)
    return put_bits(value & (1 << extra) - 1, extra, writer, out) if extra else writer


@helper
def _write_header(table: Codes, writer: BitWriter, out: Any) -> BitWriter:
    place = 0
    while place < FIRST_WIDTH:
        symbol, _, _, covered = _header_token(table.widths, place)
        table.counts[FIRST_WIDTH + symbol] += 1
        place += covered
    _build_code(table, FIRST_WIDTH, SYMBOLS, WIDEST_HEADER_CODE)
    writer = put_bits(DYNAMIC_BLOCK | FIRST_DISTANCE - FIRST_LENGTH << 3, 8, writer, out)
    writer = put_bits(FIRST_WIDTH - FIRST_DISTANCE - 1 | len(HEADER_ORDER) - 4 << 5, 9, writer, out)
    for symbol in HEADER_ORDER:
        writer = put_bits(np.int64(table.widths[FIRST_WIDTH + symbol]), 3, writer, out)
    place = 0
    while place < FIRST_WIDTH:
        symbol, value, extra, covered = _header_token(table.widths, place)
        writer = _put_symbol(FIRST_WIDTH + symbol, value, extra, table, writer, out)
        place += covered
    return writer


@helper
def _header_token(widths: Any, place: int) -> tuple[int, int, int, int]:
    """The symbol, its extra value and bits, and how many widths it stands for."""
    zeros = 0
    while place + zeros < FIRST_WIDTH and zeros < 138 and not widths[place + zeros]:
        zeros += 1
    if zeros >= 11:
        return MANY_ZEROS, zeros - 11, 7, zeros
    return (FEW_ZEROS, zeros - 3, 3, zeros) if zeros >= 3 else (int(widths[place]), 0, 0, 1)


@helper
def _build_code(table: Codes, first: int, end: int, widest: int) -> None:
    counts, widths = table.counts[first:end], table.widths[first:end]
    counts[0], counts[1] = max(counts[0], 1), max(counts[1], 1)  # decoders want two codes at least
    while _huffman_widths(counts, widths, table.tree) > widest:
        for symbol in range(len(counts)):  # evener counts make a shallower tree
            counts[symbol] = (counts[symbol] + 1) >> 1
    assign_codes(widths, table.codes[first:end])


@helper
def assign_codes(widths: Any, codes: Any) -> None:
    """The canonical code of these widths, each with its first bit lowest."""
    code = 0
    for width in range(1, WIDEST_CODE + 1):
        for symbol in range(len(widths)):
            if widths[symbol] == width:
                mirrored = 0
                for bit in range(width):
                    mirrored = mirrored << 1 | code >> bit & 1
                codes[symbol], code = mirrored, code + 1
        code <<= 1


@helper
def _huffman_widths(counts: Any, widths: Any, tree: Any) -> int:
    """Returns the widest. Leaves in order, and the nodes made of them, form two sorted queues."""
    nodes, parents, leaves = tree[: 2 * SYMBOLS], tree[2 * SYMBOLS :], 0
    for symbol in range(len(counts)):
        if counts[symbol]:
            leaf, place = counts[symbol] << 16 | symbol, leaves
            while place and nodes[place - 1] > leaf:
                nodes[place], place = nodes[place - 1], place - 1
            nodes[place], leaves = leaf, leaves + 1
    leaf, joint, root = 0, leaves, 2 * leaves - 2
    for parent in range(leaves, root + 1):
        weight = 0
        for _ in range(2):
            if leaf < leaves and (joint == parent or nodes[leaf] >> 16 <= nodes[joint] >> 16):
                child, leaf = leaf, leaf + 1
            else:
                child, joint = joint, joint + 1
            parents[child], weight = parent, weight + (nodes[child] >> 16)
        nodes[parent] = weight << 16
    depths = parents  # from the root down, each takes the place of the other
    depths[root], widths[:] = 0, 0
    for node in range(root - 1, -1, -1):
        depths[node] = depths[parents[node]] + 1
        if node < leaves:
            widths[nodes[node] & 0xFFFF] = depths[node]
    return int(depths[0])
