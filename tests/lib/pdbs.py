"""
PDB files built byte by byte, for what lld-link does not write. Code starts at 0x1000.
`python3 tests/lib/pdbs.py FILE` writes tests/fixtures/symbols/pdb/game.pdb anew.
"""

import struct
import sys
from pathlib import Path

GUID = bytes(range(0xA0, 0xB0))
DEBUG_ID = "A3A2A1A0A5A4A7A6A8A9AAABACADAEAF1"
CODE, NONE = 0x1000, 0xFFFF


def padded(data, size=4):
    return data + b"\0" * (-len(data) % size)


def codeview(path="C:\\out\\a.pdb", guid=GUID, age=1):
    return b"RSDS" + guid + struct.pack("<I", age) + path.encode() + b"\0"


def record(kind, fields, name=None):
    body = padded(fields if name is None else fields + name.encode() + b"\0")
    return struct.pack("<2H", len(body) + 2, kind) + body


def function(name, start, size, kind=0x1110, section=1):
    fields = struct.pack("<12xI12xIHx", size, start - CODE, section)
    return record(kind, fields, name) + record(6, b"")


def thunk(name, start, size):
    return record(0x1102, struct.pack("<12xI2Hx", start - CODE, 1, size), name)


def cold_part(start, size, owner):
    return record(0x1132, struct.pack("<8xI4x2I2H", size, start - CODE, owner - CODE, 1, 1))


def trampoline(start, target):
    return record(0x112C, struct.pack("<2xH2I2H", 5, start - CODE, target - CODE, 1, 1))


def public(name, start, section=1):
    return record(0x110E, struct.pack("<2IH", 2, start - CODE, section), name)


def subsection(kind, contents):
    return struct.pack("<2I", kind, len(contents)) + padded(contents)


def lines(start, size, *blocks, columns=False):
    """A block is the index of a file, and a list of (address, line)."""
    data = struct.pack("<I2HI", start - CODE, 1, columns, size)
    for file, rows in blocks:
        entries = b"".join(struct.pack("<2I", at - start, line | 1 << 31) for at, line in rows)
        entries += b"\xff" * 4 * len(rows) * columns
        data += struct.pack("<3I", 8 * file, len(rows), 12 + len(entries)) + entries
    return subsection(0xF2, data)


def container(streams, block_size):
    """Lays each stream's blocks out backwards. A stream that is None was deleted."""
    blocks = [b""]

    def store(data):
        parts = [data[at:at + block_size] for at in range(0, len(data), block_size)]
        blocks.extend(reversed(parts))
        return b"".join(struct.pack("<I", len(blocks) - 1 - i) for i in range(len(parts)))

    sizes = [0xFFFFFFFF if stream is None else len(stream) for stream in streams]
    directory = struct.pack(f"<{1 + len(sizes)}I", len(sizes), *sizes)
    directory += b"".join(store(stream or b"") for stream in streams)
    root = store(store(directory))
    blocks[0] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
    blocks[0] += struct.pack("<4I4x", block_size, 1, len(blocks), len(directory)) + root
    return b"".join(padded(block, block_size) for block in blocks)


def pdb_file(modules, publics=b"", shares=(), files=("C:\\src\\a.c", "C:\\src\\b.h"), guid=GUID,
             age=1, image_size=0x100000, machine=0x8664, omap=b"", block_size=512):
    """`modules` are (symbols, lines); `shares` are (start, size) of what an object file gave."""
    names, listed = b"\0", b""
    for path in files:
        listed += struct.pack("<I4x", len(names))
        names += path.encode() + b"\0"
    info = struct.pack("<3I16s", 20000404, 0, age + 2, guid)
    info += struct.pack("<I17s9I", 17, b"/LinkInfo\0/names", 2, 4, 1, 3, 0, 0, 2, 10, 4)
    sections = struct.pack("<8s2I20xI", b".text", 0x1000, CODE, 0x6000_0020)
    sections += struct.pack("<8s2I20xI", b".data", image_size - 0x2123, 0x2000, 0xC000_0040)
    streams = [None, info, b"", b"", struct.pack("<3I", 0xEFFEEFFE, 1, len(names)) + names,
               sections, publics, omap]

    table = padded(struct.pack("<34xH28x", NONE) + b"no symbols\0\0")
    for symbols, tables in modules:
        tables += subsection(0xF4, listed)
        table += struct.pack("<34xH3I16x", len(streams), 4 + len(symbols), 0, len(tables))
        table += padded(b"a.obj\0a.lib\0")
        streams.append(struct.pack("<I", 4) + symbols + tables)
    given = struct.pack("<I", 0xF12EBA2D)
    given += b"".join(struct.pack("<H2x2I16x", 1, start - CODE, size) for start, size in shares)
    optional = struct.pack("<6H", NONE, NONE, NONE, 7 if omap else NONE, NONE, 5)
    edits = b"\xff" * 8
    streams[3] = struct.pack("<i2I8xH2x2I16x2I2xH4x", -1, 19990903, age, 6, len(table), len(given),
                             len(optional), len(edits), machine) + table + given + edits + optional
    return container(streams, block_size)


def game(**options):
    """Something of everything."""
    first = (function("main", 0x1000, 0x20) + function("step", 0x1020, 0x20, kind=0x110F)
             + cold_part(0x1800, 0x10, 0x1020),
             lines(0x1000, 0x20, (0, [(0x1000, 3), (0x1010, 5)]), (1, [(0x1008, 40)]))
             + lines(0x1020, 0x20, (0, [(0x1020, 10)])) + lines(0x1800, 0x10, (0, [(0x1800, 12)])))
    second = (thunk("Sleep", 0x1040, 6) + trampoline(0x1048, 0x1000), b"")
    publics = public("?step@@YAXXZ", 0x1020) + public("memcpy", 0x1050)
    return pdb_file([first, second], publics, shares=[(0x1000, 0x40), (0x1050, 0x10)], **options)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(game(image_size=0x3000))
