"""GIF's dictionary of strings, which the writer and the search for indices must build alike."""

from typing import Any, NamedTuple

import numpy as np

from quantize.native import helper
from quantize.native.arrays import I32x1, I64x1, U16x1
from quantize.native.hashing import hashed

MOST_CODE_BITS = 12
MOST_CODES = 1 << MOST_CODE_BITS
CONTROL_CODES = 2  # reset and end, which follow the single symbols
HASH_BITS = 16  # few keys collide, and the table stays in the cache


class Dictionary(NamedTuple):
    """A string is known by its code. Its key is a shorter string and one more symbol."""

    bits: int  # of a symbol
    codes: U16x1  # a hash table of keys; 0 is empty
    keys: I32x1  # by code
    free: I64x1  # one number: the next code


def new_dictionary(symbols: int) -> Dictionary:
    bits = max(2, (symbols - 1).bit_length())
    codes, keys = np.zeros(1 << HASH_BITS, np.uint16), np.arange(MOST_CODES, dtype=np.int32)
    return Dictionary(bits, codes, keys, np.array([2**bits + CONTROL_CODES]))


@helper
def longer(dictionary: Dictionary, string: Any, symbol: Any) -> Any:
    """The code of that string, or 0."""
    return np.int64(dictionary.codes[_slot(dictionary, string << dictionary.bits | symbol)])


@helper
def _slot(dictionary: Dictionary, key: Any) -> Any:
    slot = np.uint16(hashed(key, HASH_BITS))
    while (dictionary.codes[slot] != 0) & (dictionary.keys[dictionary.codes[slot]] != key):
        slot = np.uint16(slot + 1)
    return slot


@helper
def last_symbol(dictionary: Dictionary, string: Any) -> Any:
    return dictionary.keys[np.uint64(string)] & (1 << dictionary.bits) - 1


@helper
def shorter(dictionary: Dictionary, string: Any) -> Any:
    return np.int64(dictionary.keys[np.uint64(string)] >> dictionary.bits)


@helper
def learn(dictionary: Dictionary, string: Any, symbol: Any) -> bool:
    """Add a string. If there is no room, forget them all instead, and return False."""
    bits, codes, keys, free = dictionary
    code = free[0]
    if code == MOST_CODES:
        forget(dictionary)
        return False
    keys[code] = key = string << bits | symbol
    codes[_slot(dictionary, key)], free[0] = code, code + 1
    return True


@helper
def forget(dictionary: Dictionary) -> None:
    dictionary.codes[:] = 0
    dictionary.free[0] = (1 << dictionary.bits) + CONTROL_CODES
