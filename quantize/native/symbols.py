"""What object code needs from outside. LLVM loads Mach-O on macOS, and ELF even on Windows."""

import struct
from collections.abc import Iterator

ELF_MAGIC, ELF_SYMBOL_TABLE = b"\x7fELF", 2
ELF_HEADER = struct.Struct("<40xQ12xH")  # where the sections are listed, and how many
ELF_SECTION = struct.Struct("<4xI16xQQI20x")  # kind, start, size, the section of its names
ELF_SYMBOL = struct.Struct("<I2xH16x")  # name, the section that defines it

MACH_O_SYMBOL_TABLE, MACH_O_UNDEFINED = 2, 1
MACH_O_HEADER = struct.Struct("<16xI12x")  # how many commands follow
MACH_O_COMMAND = struct.Struct("<5I")  # kind, size; of a symbol table: start, count, names
MACH_O_SYMBOL = struct.Struct("<IB11x")  # name, kind


def undefined_symbols(code: bytes) -> list[str]:
    """By their names in C."""
    starts = _in_elf(code) if code.startswith(ELF_MAGIC) else _in_mach_o(code)
    return [code[start : code.index(0, start)].decode() for start in starts]


def _in_elf(code: bytes) -> Iterator[int]:
    first, count = ELF_HEADER.unpack_from(code)
    sections = list(ELF_SECTION.iter_unpack(code[first : first + count * ELF_SECTION.size]))
    for kind, start, size, names in sections:
        if kind == ELF_SYMBOL_TABLE:
            symbols = ELF_SYMBOL.iter_unpack(code[start : start + size])
            yield from (sections[names][1] + name for name, home in symbols if name and not home)


def _in_mach_o(code: bytes) -> Iterator[int]:
    place = MACH_O_HEADER.size
    for _ in range(*MACH_O_HEADER.unpack_from(code)):
        kind, size, start, count, names = MACH_O_COMMAND.unpack_from(code, place)
        if kind == MACH_O_SYMBOL_TABLE:
            symbols = MACH_O_SYMBOL.iter_unpack(code[start : start + count * MACH_O_SYMBOL.size])
            yield from (names + name + len("_") for name, of in symbols if of == MACH_O_UNDEFINED)
        place += size
