"""Programs for the tests of symbols: compiled from C, or a PE file built byte by byte."""

import platform
import shutil
import struct
import subprocess

from harness import Case

BASE = 0x7F00_0000_0000

SOURCE = """\
#include <stdio.h>
volatile int sink;
static inline __attribute__((always_inline)) void inner(int n)
{
\t__asm__ volatile("at_inner: nop");
    sink = n; /* \x1b[31m */
}
static inline __attribute__((always_inline)) void middle(int n)
{
    inner(n + 1);
}
static __attribute__((noinline)) void hidden(void)
{
    __asm__ volatile("at_hidden: nop");
}
__attribute__((noinline)) void work(int n)
{
    __asm__ volatile("at_work: nop");
    middle(n);
    hidden();
    __asm__ volatile("after_hidden: nop");
    puts("done");
    sink = 0;
}
int main(int argc, char **argv)
{
    work(argc);
    __asm__ volatile("after_work: nop");
    return 0;
}
"""


def line_of(text):
    return next(i for i, line in enumerate(SOURCE.split("\n"), 1) if text in line)


def capture(module, chains, size=0x100000, base=BASE):
    """A totk-prof file. `chains` maps an offset, or a tuple of them leaf first, to a weight."""
    lines = [f"totk-prof 1\nbase {base:x}\nmodule {base:x} {size:x} {module}\n"]
    for chain, weight in chains.items():
        addresses = [f"{base + offset:x}" for offset in ([chain] if type(chain) is int else chain)]
        lines.append(f"rip {addresses[0]} {weight}\nstack {weight} {' '.join(addresses)}\n")
    return "".join(lines)


class Compiled(Case):
    """Tests that compile SOURCE. Its labels, such as at_work, are addresses on known lines."""

    def tool(self, *command):
        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            self.skipTest(f"{command[0]} refused: {done.stderr.strip()[:80]}")
        return done.stdout

    def compile(self, name, *flags, compiler="gcc", source=SOURCE):
        """Returns the address of each symbol."""
        if platform.machine() != "x86_64":
            self.skipTest("the expected instructions are those of x86-64")
        self.write("src/prog.c", source)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.tool(compiler, "-O1", "-g", "-fPIE", "-pie", "-Wl,--build-id", *flags, "src/prog.c",
                  "-o", name)
        probe = self.run_profnav(self.write("probe.prof", capture("x", {0: 1})), name, status=None)
        if "without elfutils" in probe.err:
            self.skipTest("profnav was built without elfutils")
        rows = (line.split() for line in self.tool("nm", name).splitlines())
        return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}

    def profile(self, chains, module="prog", **options):
        return self.write("p.prof", capture(module, chains, **options))


def pe_file(code, exports, bounds=(), symbols=(), chained=(), image_size=0x100000, codeview=b""):
    """
    A DLL for x86-64 whose code starts at 0x1000. `exports` and `symbols` are (name, address);
    `bounds` are (start, end); `chained` are (start, end, start of the function that it is part of).
    `codeview` is the record that names its PDB.
    """
    data_at = 0x1000 + (len(code) + 0xFFF & ~0xFFF)
    exports = sorted(exports)
    tables = 40 + 10 * len(exports)
    names, pointers = b"", []
    for name, _ in exports:
        pointers.append(data_at + tables + len(names))
        names += name.encode() + b"\0"
    count = len(exports)
    data = struct.pack("<16x6I", 1, count, count, data_at + 40, data_at + 40 + 4 * count,
                       data_at + 40 + 8 * count)
    data += struct.pack(f"<{2 * count}I{count}H", *(a for _, a in exports), *pointers,
                        *range(count))
    data += names + b"\0" * (-len(data + names) % 4)
    exports_size = len(data)

    entries = [(start, end, data_at + len(data)) for start, end in bounds]
    data += b"\1\0\0\0"
    for start, end, owner in chained:
        entries.append((start, end, data_at + len(data)))
        data += struct.pack("<B3x3I", 1 | 4 << 3, owner, owner + 1, data_at + exports_size)
    functions_at = data_at + len(data)
    data += b"".join(struct.pack("<3I", *entry) for entry in sorted(entries))
    debug_at = data_at + len(data) if codeview else 0
    if codeview:
        data += struct.pack("<12x2I4xI", 2, len(codeview), 0x200 + len(code) + len(data) + 28)
        data += codeview

    table, strings = b"", b""
    for name, address in symbols:
        short = name.encode() if len(name) <= 8 else struct.pack("<4xI", 4 + len(strings))
        strings += name.encode() + b"\0"
        table += struct.pack("<8sIhHBB", short, address - 0x1000, 1, 0x20, 3, 0)
    table += struct.pack("<I", 4 + len(strings)) + strings

    directories = struct.pack("<2I16x2I16x2I72x", data_at, exports_size, functions_at,
                              12 * len(entries), debug_at, 28 * bool(codeview))
    optional = struct.pack("<H22xQ24xI48xI", 0x20B, 0x1_8000_0000, image_size, 16) + directories
    table_at = 0x200 + len(code) + len(data) if symbols else 0
    head = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 0x40)
    head += struct.pack("<4sHHIIIHH", b"PE", 0x8664, 2, 0, table_at, len(symbols), len(optional), 0)
    head += optional
    head += struct.pack("<8s4I12xI", b".text", len(code), 0x1000, len(code), 0x200, 0x6000_0020)
    head += struct.pack("<8s4I12xI", b".rdata", len(data), data_at, len(data), 0x200 + len(code),
                        0x4000_0040)
    return head.ljust(0x200, b"\0") + code + data + table
