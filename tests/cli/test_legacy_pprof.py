"""Reading the profiles of gperftools and jemalloc, and Go's text profiles."""

import os
import re
import struct

from binaries import Compiled
from harness import FIXTURES, Case, column

FOLDER = FIXTURES / "formats" / "legacy-pprof"
WEAVE, DYE = "loom!+0x1205;loom!+0x1110", "loom!+0x1205;loom!+0x1310"
MAP = "\nMAPPED_LIBRARIES:\n1000-2000 r-xp 0 0:0 1 /opt/loom\n"


def cpu(*words, form="<Q", version=0):
    words = (0, 3, version, 100, 0, *words)
    return struct.pack(f"{form[0]}{len(words)}{form[1]}", *words)


def heap(kind, *records):
    return f"heap profile: 0: 0 [0: 0] @ {kind}\n" + "".join(f"{r}\n" for r in records) + MAP


class LegacyCase(Case):
    def warnings(self, *args):
        return "\n".join(self.report("flat", *args)["warnings"])

    def total(self, *args):
        return self.report("flat", *args)["total"]


class Cpu(LegacyCase):
    def test_chains_lie_in_their_files(self):
        self.assertEqual(self.folded("--strict", "--raw", FOLDER / "cpu.prof"), {
            "loom!+0x1205;loom!+0x1100": 70_000_000,
            "loom!+0x1205;libwool.so.1!+0x4040": 30_000_000})
        self.assertEqual(
            column(self.report("category", "--metric", "samples", FOLDER / "cpu.prof"), "self"),
            {"main program": 7, "outside: libwool.so.1": 3})

    def test_every_size_and_order_of_words(self):
        for form in "<Q", ">Q", "<I", ">I":
            self.write("p", cpu(4, 1, 0x1010, 0, 1, 0, form=form) + b"1000-2000: /opt/loom\n")
            self.assertEqual(self.folded("--strict", "p"), {"loom!+0x10": 400_000}, form)

    def test_the_short_map_and_its_variables(self):
        self.write("p", cpu(1, 1, 0x1010, 0, 1, 0) +
                   b"\tsource=/old home\n  1000-2000: $source/loom (deleted)\n")
        self.assertIn("/old home/loom\n", self.run_profnav("--report", "info", "p").out)

    def test_damage_keeps_the_records_before_it(self):
        for rest, saying in ([2, 2, 5], "cut short"), ([], "cut short"), ([1, 2**40], "damaged"):
            self.write("p", cpu(4, 1, 0x10, *rest))
            self.assertEqual(self.total("--metric", "samples", "p"), 4)
            self.refused("--strict", "p", saying=["byte 64", saying])

    def test_what_is_refused(self):
        self.refused(self.write("p", cpu(version=2)), saying="version 2")
        self.refused(self.write("p", cpu(2**63, 1, 16, 0, 1, 0)), saying="limit of 64 bits")


class Heap(LegacyCase):
    def test_tcmalloc_loses_its_own_frames(self):
        for metric, weights in {"inuse_space": (4096, 64), "inuse_objects": (2, 1),
                                "alloc_space": (4096, 640), "alloc_objects": (2, 10)}.items():
            self.assertEqual(self.folded("--strict", "--metric", metric, FOLDER / "tcmalloc.heap"),
                             dict(zip((WEAVE, DYE), weights)))

    def test_jemalloc_is_unsampled_and_has_no_history(self):
        path = FOLDER / "jemalloc.heap"
        self.assertEqual(self.folded("--strict", path), {WEAVE: 16199, DYE: 1048576})
        self.assertIn("it has inuse_objects, inuse_space\n",
                      self.run_profnav("--metric", "alloc_space", path, status=1).err)

    def test_go_states_twice_its_rate(self):
        self.assertEqual(self.folded("--strict", "--metric", "alloc_space", FOLDER / "go-heap.txt"),
                         {"main.main;main.weave": 16199, "main.main": 1048576})
        self.assertIn("main.weave loom.go:46", self.selves("--by", "line", FOLDER / "go-heap.txt"))

    def test_records_are_scaled_apart_and_rounded_together(self):
        records = ["1: 1024 [0: 0] @ 0x1010"] * 10 + ["1: 99999 [0: 0] @ 0x1010"]
        for kind, objects in {"heapz_v2/1024": 17, "heap_v2/1": 11, "growthz": 11}.items():
            self.write("p", "%warn\n" + heap(kind, *records))
            self.assertEqual(self.total("--strict", "--metric", "inuse_objects", "p"), objects)

    def test_a_map_that_is_cut_inside_a_line_is_damage(self):
        text = heap("heapprofile", "1: 8 [1: 8] @ 0x1010")
        self.assertIn("ends inside a line", self.warnings(self.write("p", text[:-3])))

    def test_a_linked_allocator_goes_by_name(self):
        names = ["main", "weave", "_Znwm", "malloc", "sample_it", "je_malloc_default", "tc_filter"]
        self.write("program.nm", "".join(f"{0x400100 + 0x100 * i:016x} T {name}\n"
                                         for i, name in enumerate([*names, "end"])))
        chains = ["sample_it malloc _Znwm weave main", "sample_it je_malloc_default main",
                  "tc_filter main", "sample_it malloc"]
        self.write("p", "heap profile: 4: 32 [4: 32] @ heap/2\n" + "".join(
            "1: 8 [1: 8] @ " + " ".join(hex(0x400200 + 0x100 * names.index(name))
                                        for name in chain.split()) + "\n" for chain in chains))
        self.assertEqual(self.folded("p", "program.nm"),
                         {"main;weave": 8, "main": 8, "main;tc_filter": 8, "malloc;sample_it": 8})
        self.assertIn("no memory map", self.warnings("p"))

    def test_dumps_of_one_process_are_summed_with_a_warning(self):
        text = (FOLDER / "tcmalloc.heap").read_text()
        self.write("a", text)
        self.write("b", text)
        self.write("other", text.replace("7ffc0", "7ffd0"))
        self.assertIn("counts twice", self.warnings("a", "b"))
        self.assertNotIn("counts twice", self.warnings("a", "other"))
        self.assertNotIn("counts twice", self.warnings("a", "--base", "b"))
        self.assertEqual(self.total("a", "other"), 8320)
        self.refused("a", self.write("g", heap("growth", "1: 8 [1: 8] @ 0x1010")),
                     saying="cannot be added up")

    def test_damage_is_named(self):
        whole = "1: 8 [1: 8] @ 0x1010"
        jemalloc = "heap_v2/1\n@ 0x1010\n t*: 1: 8 [1: 8]\n"
        for text, saying in [
            (heap("heapprofile", whole, "1: 8 [1] @ 0x1020"), "p:3: expected a record"),
            (heap("heapprofile", whole, "1: 8 [1: 8] @ 0x10zz"), "p:3: expected a record"),
            (heap("heapprofile", whole).replace("0: 0", "3: 8", 1), "counts 3, but"),
            (heap("heapprofile", whole) * 2, "p:6: another profile"),
            (jemalloc, "before its memory map"),
            (jemalloc + "@ 0x1020\n" + MAP, "no line of counts"),
        ]:
            self.assertEqual(self.total(self.write("p", text)), 8)
            self.refused("--strict", "p", saying=saying)

    def test_newer_versions_say_so(self):
        for text in "heap_v3/1024\n", heap("heap_v3/1024"):
            self.refused(self.write("p", text), saying=["heap_v3", "too new"])


class Go(LegacyCase):
    def test_a_mutex_profile_is_scaled_and_blocked(self):
        path = FOLDER / "go-mutex.txt"
        self.assertEqual(self.folded("--strict", path), {"main.weave;sync.(*Mutex).Unlock": 10**11})
        self.assertEqual(self.total("--metric", "contentions", path), 35)
        self.assertEqual(column(self.report("threads", path), "running"), {})
        self.assertEqual(self.warnings(path), "")
        self.assertIn("5 times too large",
                      self.warnings(self.write("p", path.read_text().replace(" 7 @", " 10 @"))))

    def test_why_names_where_waits_pile_up(self):
        def texts(name):
            return [row["text"] for row in self.report("why", FOLDER / name)["rows"]]

        self.assertEqual(texts("go-mutex.txt"), [
            "main.weave holds a lock that others wait for: 100 s, 100% of the waiting."])
        pile, doubt = texts("go-goroutine.txt")
        self.assertRegex(pile, r"^main\.await waits in 5 of the \d stacks")
        self.assertIn("too few running samples", doubt)

    def test_contentionz(self):
        text = "--- contentionz 1 ---\ncycles/second = 1000\nms since reset = 9\n  3 2 @ 0x1010\n"
        self.write("p", text + "--- Memory map: ---\n1000-2000: /opt/loom\n")
        self.assertEqual(self.folded("--strict", "p"), {"loom!+0x10": 3_000_000})
        self.refused(self.write("p", text.replace("cycles/", "")), saying="cycles/second")

    def test_goroutines_wait_where_a_sleeping_one_does(self):
        path = FOLDER / "go-goroutine.txt"
        self.assertEqual(self.report("flat", "--strict", path)["metric"], "goroutine")
        self.assertEqual(self.selves("--label", "state=blocked", path),
                         {"main.await": 5, "time.Sleep": 1})
        self.assertEqual(self.selves("--label", 'cloth=6" tweed', "--label", "shift=night", path),
                         {"main.await": 5})
        self.assertIn("does not show which goroutines wait",
                      self.warnings(self.write("p", path.read_text().replace("Sleep", "Now"))))

    def test_other_counts(self):
        self.write("p", "threadcreate profile: total 7\n4 @ 0x0 0x0\n\n2 @\n\n1 @ 0x11\n"
                        "#\t0x10\ttype..eq.struct { a int }+0x1\t/my src/a.go:1\n")
        self.assertEqual(self.selves("--strict", "--raw", "--metric", "threadcreate", "p"),
                         {"(no stack)": 6, "type..eq.struct { a int }": 1})

    def test_folded_stacks_may_start_alike(self):
        for start in "a profile: total 3", "heap profile: 3", "heap_v2/a 3", "--- mutex: 3":
            self.assertEqual(self.report("flat", self.write("p", f"{start}\na;b 1\nb;c 1\n"))
                             ["format"], "folded")


C_SOURCE = """
#include <stdlib.h>
#include <time.h>
void *volatile kept;
volatile long sink;
__attribute__((noinline)) void spin(void) { for (int i = 0; i < 1000000; i++) sink += i; }
__attribute__((noinline)) void hoard(void) { for (int i = 0; i < 900; i++) kept = malloc(5000); }
int main(void) { hoard(); while (clock() < CLOCKS_PER_SEC / 5) spin(); return 0; }
"""

GO_SOURCE = """package main

import ("os"; "runtime"; "runtime/pprof"; "time")

var kept [][]byte

//go:noinline
func hoard() { for i := 0; i < 900; i++ { kept = append(kept, make([]byte, 5000)) } }

func main() {
    runtime.MemProfileRate = 20000
    runtime.SetBlockProfileRate(1)
    hoard()
    <-time.After(time.Millisecond)
    runtime.GC()
    runtime.GC()
    for _, name := range []string{"heap", "block", "goroutine"} {
        file, _ := os.Create(name)
        pprof.Lookup(name).WriteTo(file, 1)
    }
}
"""


class Recorded(Compiled):
    def agree(self, report, theirs, function, column_of_theirs=0, field="self"):
        """Each record may be rounded another way."""
        row = re.search(rf"^(.*%) +{re.escape(function)}( |$)", theirs, re.M)[1].split()
        weight = int(re.match(r"\d+", row[column_of_theirs])[0])
        self.assertGreater(weight, 0)
        self.assertAlmostEqual(column(report, field)[function], weight, delta=weight // 10_000)

    def record(self, library, *settings):
        self.compile("prog", "-Wl,--no-as-needed", library, source=C_SOURCE)
        self.tool("env", *settings, "./prog")
        return sorted(self.folder.glob("out*"))[-1]

    def test_gperftools_cpu(self):
        path = self.record("-lprofiler", "CPUPROFILE=out")
        self.agree(self.report("flat", "--strict", "--metric", "samples", path, "prog"),
                   self.tool("google-pprof", "--text", "prog", path), "spin")

    def test_a_program_that_was_built_again_is_doubted(self):
        path = self.record("-lprofiler", "CPUPROFILE=out")
        self.assertEqual(self.report("flat", path, "prog")["warnings"], [])
        os.utime(path, (1, 1))
        self.assertIn("prog: it is newer than", self.report("flat", path, "prog")["warnings"][0])

    def test_gperftools_heap(self):
        path = self.record("-ltcmalloc", "HEAPPROFILE=out")
        self.agree(self.report("flat", "--strict", path, "prog"),
                   self.tool("google-pprof", "--text", "--show_bytes", "prog", path), "hoard")

    def test_jemalloc(self):
        path = self.record("-ljemalloc", "MALLOC_CONF=prof:true,prof_final:true,prof_prefix:out,"
                                         "lg_prof_sample:14")
        # jeprof leaves a stripped jemalloc's frames in, so its total is the self that is wanted.
        self.agree(self.report("flat", "--strict", path, "prog"),
                   self.tool("jeprof", "--text", "--show_bytes", "prog", path), "hoard", 3)

    def test_go(self):
        self.write("prog.go", GO_SOURCE)
        self.tool("go", "build", "prog.go")
        self.tool("env", "./prog")
        for name, unit, function in [("heap", "B", "main.hoard"), ("block", "ns", "main.main"),
                                     ("goroutine", "minimum", "main.main")]:
            self.agree(self.report("flat", "--strict", name),
                       self.tool("go", "tool", "pprof", "-top", "-unit", unit, "prog", name),
                       function, 3, "total")
