"""GIF's dictionary of strings, which the writer and the search for indices must build alike."""

from typing import Any, NamedTuple

import numpy as np

from quantize.native import helper
from quantize.native.arrays import I32x1, I64x1, U16x1

MOST_CODE_BITS = 12
MOST_CODES = 1 << MOST_CODE_BITS
CONTROL_CODES = 2  # reset and end, which follow the single symbols


class Dictionary(NamedTuple):
    """A string is known by its code. A slot is a string and one more symbol; no child is 0."""

    bits: int  # of a symbol
    children: U16x1  # by slot
    slots: I32x1  # by code
    free: I64x1  # one number: the next code


def new_dictionary(symbols: int) -> Dictionary:
    bits = max(2, (symbols - 1).bit_length())
    children, slots = np.zeros(MOST_CODES << bits, np.uint16), np.arange(MOST_CODES, dtype=np.int32)
    return Dictionary(bits, children, slots, np.array([2**bits + CONTROL_CODES]))


@helper
def longer(dictionary: Dictionary, string: Any, symbol: Any) -> Any:
    return np.int64(dictionary.children[np.uint64(string << dictionary.bits | symbol)])


@helper
def last_symbol(dictionary: Dictionary, string: Any) -> Any:
    return dictionary.slots[np.uint64(string)] & (1 << dictionary.bits) - 1


@helper
def shorter(dictionary: Dictionary, string: Any) -> Any:
    return np.int64(dictionary.slots[np.uint64(string)] >> dictionary.bits)


@helper
def learn(dictionary: Dictionary, string: Any, symbol: Any) -> bool:
    """Add a string. If there is no room, forget them all instead, and return False."""
    bits, children, slots, free = dictionary
    code = free[0]
    if code == MOST_CODES:
        forget(dictionary)
        return False
    slots[code] = string << bits | symbol
    children[slots[code]], free[0] = code, code + 1
    return True


@helper
def forget(dictionary: Dictionary) -> None:
    bits, children, slots, free = dictionary
    first = (1 << bits) + CONTROL_CODES
    for code in range(first, free[0]):
        children[slots[code]] = 0
    free[0] = first
