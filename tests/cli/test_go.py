"""Go's function table: in tiny programs built byte by byte, and from the real compiler."""

import itertools
import os
import re
import struct

from binaries import Compiled, capture
from harness import FIXTURES, Case

GO_1_2, GO_1_16, GO_1_18, GO_1_20 = 0xFB, 0xFA, 0xF0, 0xF1
CODE, TEXT, END = 0x240, 0x250, 0x2A0  # C code comes first, as after an external link

FILES = "kiln/main.go", "kiln/clay.go"
# A start, a name, and runs of (bytes, file, line). The second ends in padding.
FUNCTIONS = (
    (0x250, "main.(*Kiln).Fire", ((8, 0, 10), (12, 1, 300), (12, 0, 9))),
    (0x270, "main.glaze", ((16, 1, 20),)),
    (0x288, "main.main", ((24, 0, 30),)),
)
WEIGHTS = {0x248: 1, 0x257: 2, 0x258: 4, 0x264: 8, 0x270: 16, 0x284: 32, 0x29F: 64}
NAMES = {"prog!+0x248": 1, "main.(*Kiln).Fire": 14, "main.glaze": 48, "main.main": 64}
LINES = {"prog!+0x248": 1, "main.(*Kiln).Fire main.go:10": 2, "main.(*Kiln).Fire clay.go:300": 4,
         "main.(*Kiln).Fire main.go:9": 8, "main.glaze clay.go:20": 16, "main.glaze": 32,
         "main.main main.go:30": 64}


def varint(n):
    return bytes([n]) if n < 0x80 else bytes([n & 0x7F | 0x80]) + varint(n >> 7)


def runs(pairs, quantum):
    data, last = b"", -1
    for value, group in itertools.groupby(pairs, key=lambda pair: pair[1]):
        change, last = value - last, value
        data += varint(change << 1 ^ change >> 31) + varint(sum(n for n, _ in group) // quantum)
    return data + b"\0"


class Program:
    """An ELF file whose addresses are its offsets."""

    def __init__(self, layout=GO_1_20, order="<", word=8, quantum=1):
        self.layout, self.order, self.word, self.quantum = layout, order, word, quantum
        self.sections = [(".text", 1, b"\x90" * (END - CODE))]

    def pack(self, layout, *values):
        return struct.pack(self.order + layout.replace("W", "Q" if self.word == 8 else "I"),
                           *values)

    def add(self, name, data, kind=1):
        """Returns its address."""
        self.sections.append((name, kind, data + bytes(-len(data) % 8)))
        return CODE + sum(len(data) for _, _, data in self.sections[:-1])

    def table(self, text=TEXT):
        entry, base = ("W", 0) if self.layout == GO_1_16 else ("I", TEXT)
        names, values, rows, records = b"", b"\0", b"", b""
        for start, name, lines in FUNCTIONS:
            of_file, of_line = (runs([(run[0], run[i]) for run in lines], self.quantum)
                                for i in (1, 2))
            rows += self.pack(entry * 2, start - base,
                              len(self.pack(entry, 0)) * (2 * len(FUNCTIONS) + 1) + len(records))
            records += self.pack(entry + "I12x4I", start - base, len(names), len(values),
                                 len(values) + len(of_file), 0, 1)
            names += name.encode() + b"\0"
            values += of_file + of_line
        parts = (names, self.pack("3I", 0xFFFF_FFFF, 0, len(FILES[0]) + 1),
                 "".join(file + "\0" for file in FILES).encode(), values,
                 rows + self.pack(entry, END - base) + records)
        words = [len(FUNCTIONS), len(FILES)] + [text] * (self.layout != GO_1_16)
        words += itertools.accumulate(map(len, parts[:-1]),
                                      initial=8 + self.word * (len(words) + len(parts)))
        return self.pack("I2xBB" + "W" * len(words), 0xFFFF_FF00 | self.layout, self.quantum,
                         self.word, *words) + b"".join(parts)

    def file(self):
        """The headers come first, so that a cut falls in the table."""
        is_wide, count = self.word == 8, len(self.sections) + 2
        sizes = (64, 56, 64) if is_wide else (52, 32, 40)
        names, at = b"\0", CODE
        headers = bytes(sizes[2])
        for name, kind, data in self.sections:
            headers += self.pack("IIWWWWIIWW", len(names), kind, 6 if name == ".text" else 2, at,
                                 at, len(data), 0, 0, 1, 0)
            names += name.encode() + b"\0"
            at += len(data)
        table_at = sizes[0] + sizes[1]
        headers += self.pack("IIWWWWIIWW", 0, 3, 0, 0, table_at + count * sizes[2], len(names),
                             0, 0, 1, 0)
        head = b"\x7fELF" + bytes([1 + is_wide, 1 + (self.order == ">"), 1]) + bytes(9)
        head += self.pack("HHIWWWI6H", 3, 62 if is_wide else 3, 1, 0, sizes[0], table_at, 0,
                          sizes[0], sizes[1], 1, sizes[2], count, count - 1)
        head += (self.pack("II6Q", 1, 5, 0, 0, 0, END, END, 1) if is_wide
                 else self.pack("8I", 1, 0, 0, 0, END, END, 5, 1))
        head += headers + names
        assert len(head) <= CODE
        return head.ljust(CODE, b"\0") + b"".join(data for _, _, data in self.sections)


def plain(change=lambda table: table, name=".gopclntab", **layout):
    program = Program(**layout)
    program.add(name, change(program.table()))
    return program.file()


def with_module(is_relocated=False, **layout):
    """As from Go 1.26."""
    program = Program(**layout)
    program.add(".gopclntab", program.table(text=0))
    at = program.add(".go.module", program.pack("23W", *[0] * 22, TEXT * (not is_relocated)))
    if is_relocated:
        program.add(".rela.dyn", program.pack("6W", at, 8, 1, at + 22 * 8, 8, TEXT), kind=4)
    return program.file()


def among_other_data():
    """As lld links a position-independent program."""
    program = Program(GO_1_18)
    program.add(".go.buildinfo", b"")
    decoy = program.pack("I2xBB", 0xFFFF_FFF1, 1, 8) + b"\xff" * 64
    at = program.add(".data.rel.ro", decoy + program.table(text=0)) + len(decoy)
    program.add(".rela.dyn", program.pack("3W", at + 24, 8, TEXT), kind=4)
    return program.file()


SEEDS = {"go": with_module(is_relocated=True), "go-unnamed": among_other_data(),
         "go-big-endian": plain(layout=GO_1_16, order=">", word=4, quantum=4)}


class Tables(Case):
    def flat(self, content, *args):
        files = self.write("p.prof", capture("prog", WEIGHTS)), self.write("prog", content)
        if "without elfutils" in self.run_profnav(*files, status=None).err:
            self.skipTest("profnav was built without elfutils")
        report = self.report("flat", "p.prof", "prog", "--raw", *args)
        return {row["name"]: row["self"] for row in report["rows"]}, "\n".join(report["warnings"])

    def test_every_layout(self):
        for layout, (order, word, quantum) in itertools.product(
                (GO_1_16, GO_1_18, GO_1_20), (("<", 8, 1), ("<", 4, 4), (">", 8, 2))):
            with self.subTest(layout=layout, order=order, word=word):
                content = plain(layout=layout, order=order, word=word, quantum=quantum)
                self.assertEqual(self.flat(content, "--by", "line"), (LINES, ""))

    def test_every_place(self):
        for content in (plain(name=".data.rel.ro.gopclntab"), with_module(), with_module(word=4),
                        *SEEDS.values()):
            self.assertEqual(self.flat(content, "--by", "line"), (LINES, ""))

    def test_the_fixtures_are_these(self):
        for name, content in SEEDS.items():
            self.assertEqual((FIXTURES / "symbols" / "elf" / name).read_bytes(), content)

    def test_a_line_in_another_file_does_not_part_a_function(self):
        self.assertEqual(self.flat(plain()), (NAMES, ""))
        self.assertEqual(self.flat(plain(), "--no-inline"), (NAMES, ""))

    def test_it_is_not_called_stripped(self):
        for content, is_stripped in (plain(), False), (plain(name=".data"), True):
            self.flat(content)
            self.assertEqual("is stripped" in self.run_profnav("--report=info", "p.prof",
                                                               "prog").out, is_stripped)

    def test_a_table_that_cannot_be_used_says_why(self):
        for content, why in ((plain(layout=GO_1_2), "too old"), (plain(layout=0xF2), "newer Go"),
                             (plain(lambda table: table[:40]), "damaged"),
                             (plain(lambda table: b"junk" + table[4:]), "damaged"),
                             (plain(lambda table: table[:24] + bytes(8) + table[32:]), "damaged"),
                             (plain(lambda table: table[:25] + b"\3" + table[26:]), "damaged")):
            names, warnings = self.flat(content)
            self.assertRegex(warnings, f"prog: its Go function table .*{why}")
            self.assertEqual([name for name in names if "main" in name], [])

    def test_code_that_a_linker_may_have_moved_has_no_name(self):
        content = bytearray(plain(lambda table: table.replace(
            struct.pack("<I", END - TEXT), struct.pack("<I", 28 << 20), 1)))
        content[18] = 21  # POWER
        names, warnings = self.flat(content)
        self.assertEqual([name for name in names if "!" not in name],
                         ["main.glaze", "main.(*Kiln).Fire"])
        self.assertIn("not used past 27 MiB", warnings)

    def test_damage_costs_names_and_gives_no_wrong_one(self):
        second_row = struct.pack("<2I", 0x20, 64)
        for old, new, left in (
            (second_row, struct.pack("<2I", 0x30, 64), {"main.main": 64}),
            (second_row, struct.pack("<2I", 0x20, 1 << 20), {"main.main": 64}),
            (struct.pack("<2I", 0x20, 18), struct.pack("<2I", 0x20, 20),
             {"main.(*Kiln).Fire": 14, "main.main": 64}),
        ):
            names, warnings = self.flat(plain(lambda table: table.replace(old, new)))
            self.assertEqual({name: n for name, n in names.items() if "!" not in name}, left)
            self.assertIn("the functions that make no sense are left out", warnings)

    def test_a_damaged_list_of_files_costs_only_lines(self):
        units = struct.pack("<2I", 0, len(FILES[0]) + 1)
        names, warnings = self.flat(plain(lambda table: table.replace(units, b"\xff" * 8, 1)),
                                    "--by", "line")
        self.assertEqual(names, NAMES)
        self.assertIn("its Go function table cannot all be read", warnings)


class RealPrograms(Compiled):
    SOURCE = "package main\n\n//go:noinline\nfunc twice(n int) int {\n\treturn 2 * n\n}\n\n" \
             "func main() {\n\tprintln(twice(4))\n}\n"

    def test_names_and_lines_are_those_of_go_tool_addr2line(self):
        self.write("main.go", self.SOURCE)
        go = "env", f"GOCACHE={self.folder}/cache", "CGO_ENABLED=0", "GOOS=linux", "go"
        self.tool("go", "version")
        for name, flags in ("full", ""), ("bare", "-s -w"), ("named", "-w"):
            self.tool(*go, "build", "-ldflags", flags, "-o", name, "main.go")
        symbols = re.findall(r"(\w+) T (main\.\w+|runtime\.(?:mallocgc|gopanic))$",
                             self.tool(*go, "tool", "nm", "full"), re.M)
        addresses = [int(address, 16) for address, _ in symbols]
        self.assertEqual(len(addresses), 4)
        self.write("addresses", "".join(f"{address:x}\n" for address in addresses))
        lines = self.tool("sh", "-c", '"$@" <addresses', "-", *go, "tool", "addr2line",
                          "full").split()
        want = {f"{name} {os.path.basename(place)}": 1
                for name, place in zip(lines[::2], lines[1::2])}
        base = int(re.search(r"LOAD +\S+ +(\S+)", self.tool("readelf", "-lW", "full"))[1], 16)
        for name in "bare", "named":
            files = self.profile({address - base: 1 for address in addresses}, name), name
            if "without elfutils" in self.run_profnav(*files, status=None).err:
                self.skipTest("profnav was built without elfutils")
            self.assertEqual(self.selves(*files, "--by", "line"), want)
