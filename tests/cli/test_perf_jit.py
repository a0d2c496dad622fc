"""Names for generated code: V8's .ll log, jitdump and perf maps, built byte by byte."""

import itertools
import struct

import perfdata as pd
from harness import FIXTURES, Case
from perfdata import IN_USER, PID, Event, JitDump, Recording, V8Log

A, B, C = 0x10_0000, 0x10_0100, 0x10_0200
MONOTONIC = {"flags": pd.SAMPLE_ID_ALL | pd.USE_CLOCKID, "clock": 1}


def recording(**event):
    r = Recording(Event(**event))
    r.mmap("//anon", A, 0x1000, 0x7777)
    return r


def collect(r, marker="/tmp/__v8_gc__", **options):
    r.mmap(marker, 0x9000, 0x1000, **options)


class JitCase(Case):
    def names(self, r, *args):
        return self.selves("--raw", self.write("perf.data", r.file()), *args)

    def warnings(self, *args):
        return "\n".join(self.report("flat", "perf.data", *args)["warnings"])


class V8Logs(JitCase):
    def moving(self, marker="/tmp/__v8_gc__", **layout):
        log, r = V8Log(**layout), recording()
        log.create("JS:*first app.js:1:1", A, 32)
        r.sample(A + 4, period=1)
        log.collect()
        collect(r, marker)
        log.move(A, B)
        log.move(0x5555, C)
        log.create("JS:*second app.js:9:1", A, 32)
        r.sample(B + 4, period=2)
        r.sample(A + 4, period=4)
        log.collect()
        collect(r, marker)
        log.delete(A)
        log.create("Stub:third", B + 16, 32)
        r.sample(B + 20, period=8)
        r.sample(A + 4, period=16)
        r.sample(B + 4, period=32)
        return self.write("log", log.data), r

    MOVING = {"JS:*first": 3, "JS:*second": 4, "Stub:third": 8,
              "[JIT]!+0x100004": 16, "[JIT]!+0x100104": 32}

    def test_code_moves_and_dies_between_markers(self):
        for architecture, pointer, order in (
            ("x64", 8, "<"), ("ia32", 4, "<"), ("s390x", 8, ">"), ("ppc", 4, ">"), ("ppc", 8, "<"),
        ):
            with self.subTest(architecture=architecture, pointer=pointer):
                log, r = self.moving(architecture=architecture, pointer=pointer, order=order)
                self.assertEqual(self.names(r, log), self.MOVING)
                self.assertEqual(self.warnings(log), "")

    def test_files_come_in_any_order_and_by_pipe(self):
        log, r = self.moving()
        self.write("perf.data", r.file())
        self.assertEqual(self.selves("--raw", log, "perf.data"), self.MOVING)
        self.assertEqual(self.selves("--raw", "-", "perf.data", stdin=log.read_bytes()),
                         self.MOVING)
        self.refused(log, saying="V8 code log; give the capture")

    def test_another_marker_must_be_named(self):
        log, r = self.moving("/run/mark")
        self.assertEqual(self.names(r, log, "--gc-marker", "./mark"), self.MOVING)
        self.assertIn("2 collections, but the recording has 0 markers", self.warnings(log))
        r.command("perf", "record", "node", "--gc-fake-mmap=mark")
        self.assertEqual(self.names(r, log), self.MOVING)

    def test_a_log_beside_the_recording_is_found_if_it_is_of_that_run(self):
        log, r = self.moving()
        log = log.rename(self.folder / "v8.log.ll")
        self.assertNotIn("JS:*first", self.names(r))
        r.command("perf", "record", "node", "--ll-prof")
        self.assertEqual(self.names(r), self.MOVING)
        log = log.rename(self.folder / f"isolate-0x55d0-{PID}-v8.log.ll")
        self.assertEqual(self.names(r), self.MOVING)
        log.rename(self.folder / f"isolate-0x55d0-{PID + 1}-v8.log.ll")
        self.assertNotIn("JS:*first", self.names(r))

    def test_a_second_name_without_a_collection_is_an_alias(self):
        log, r = V8Log(), recording()
        for name in "Stub:a", "Stub:b", "Stub:a", "Stub:c":
            log.create(name, A, 16)
        r.sample(A)
        log.collect()
        collect(r)
        log.create("Stub:new", A, 16)
        r.sample(A, period=2)
        self.assertEqual(self.names(r, self.write("log", log.data)),
                         {"Stub:a (aka Stub:b, Stub:c)": 1, "Stub:new": 2})

    def test_the_snapshot_log_names_old_startup_code(self):
        log, r = V8Log("ia32", 4), recording()
        log.snapshot(A, 120)
        log.snapshot(B, 120)
        log.create("Builtin:nameless", A, 16)
        log.collect()
        collect(r)
        log.create("Stub:later", B, 16)
        r.sample(A)
        r.sample(B, period=2)
        self.write("log", log.data)
        self.write("snapshot", 'code-creation,x\r\nsnapshot-code-name,120,"Builtin:a,b"\r\n')
        self.assertEqual(self.names(r, "log", "snapshot"), {"Builtin:a,b": 1, "Stub:later": 2})
        self.assertEqual(self.names(r, "log"), {"Builtin:nameless": 1, "Stub:later": 2})

    def test_each_isolate_follows_the_markers_of_its_own_thread(self):
        r, worker = recording(), PID + 1
        for name, address in ("main", A), ("worker", B):
            log = V8Log()
            log.create(f"Stub:{name}1", address, 16)
            log.collect()
            log.create(f"Stub:{name}2", address, 16)
            self.write(name, log.data)
        collect(r, tid=worker)
        r.sample(A, period=1)
        r.sample(B, tid=worker, period=2)
        collect(r)
        r.sample(A, period=4)
        r.fork(PID + 2, PID + 2)
        r.sample(A, pid=PID + 2, period=8)
        for logs in itertools.permutations(("main", "worker")):
            self.assertEqual(self.names(r, *logs), {"Stub:main1": 1, "Stub:worker2": 2,
                                                    "Stub:main2": 4, "[JIT]!+0x100000": 8})

    def test_a_return_address_may_be_from_before_the_move(self):
        log, r = V8Log(), recording()
        log.create("Stub:caller", A, 16)
        log.create("Stub:leaf", C, 16)
        log.collect()
        collect(r)
        log.move(A, B)
        r.sample(IN_USER, C, A + 16)
        self.write("perf.data", r.file())
        self.assertEqual(self.folded("perf.data", self.write("log", log.data)),
                         {"Stub:caller;Stub:leaf": 1})

    def test_builtins_are_named_by_the_log_if_the_program_is_not_at_hand(self):
        log, r = V8Log(), recording()
        log.create("Builtin:MathImul", 0x40_2010, 16)
        r.mmap("/nowhere/node", 0x40_1000, 0x8000, 0x1000)
        r.mmap("/nowhere/node", 0x90_0000, 0x1000, 0x2000)
        for address in 0x40_2014, 0x90_0014, 0x40_3000:
            r.sample(address)
        self.assertEqual(self.names(r, self.write("log", log.data)),
                         {"Builtin:MathImul": 2, "node!+0x3000": 1})

    def test_damage_keeps_what_came_before(self):
        log, r = V8Log(), recording()
        log.create("Stub:whole", A, 16)
        r.sample(A)
        for ending, cause in (b"C\1\0", "the log is cut short"), (b"?", "no record can start"):
            self.assertEqual(self.names(r, self.write("log", log.data + ending)), {"Stub:whole": 1})
            self.assertIn(f"log: byte {len(log.data)}: {cause}", self.warnings("log"))


class JitDumps(JitCase):
    def reused(self, order="<", **event):
        dump, r = JitDump(order=order), recording(**event)
        r.mmap(f"/nowhere/jit-{PID}.dump", 0x9000, 0x1000)
        r.sample(A, period=1)
        dump.load(r.now + 1, "first", A, 16)
        r.sample(A, period=2)
        dump.move(r.now + 1, A, B, 16)
        dump.add(4, r.now + 1, bytes(27))
        dump.load(r.now + 1, "second", A, 16)
        r.sample(A, period=4)
        r.sample(B, period=8)
        return dump, r

    def test_loads_and_moves_are_merged_by_time(self):
        for order in "<>":
            dump, r = self.reused(order, **MONOTONIC)
            self.assertEqual(self.names(r, self.write("dump", dump.data)),
                             {"[JIT]!+0x100000": 1, "first": 10, "second": 4})

    def test_it_is_found_beside_the_recording(self):
        dump, r = self.reused(**MONOTONIC)
        self.assertNotIn("first", self.names(r))
        self.assertIn("give it on the command line", self.warnings())
        self.write(f"jit-{PID}.dump", dump.data)
        self.assertEqual(self.names(r)["first"], 10)
        self.refused("perf.data", "-o", f"jit-{PID}.dump", saying="not written over")

    def test_on_another_clock_the_last_name_wins(self):
        dump, r = self.reused()
        self.assertEqual(self.names(r, self.write("dump", dump.data)), {"first": 8, "second": 7})
        self.assertIn("-k mono", self.warnings("dump"))

    def test_lines(self):
        dump, r = JitDump(), recording(**MONOTONIC)
        dump.lines(0, A, (A, 10, b"a.c"), (A + 8, 11, b"\xff"))
        dump.load(0, "plain", A, 16)
        dump.lines(0, B, (B + 0x40, 20, b"b.js"), (B + 0x48, 21, b"b.js"))
        dump.load(0, "JS:*shifted b.js:19:1", B, 16)
        dump.lines(0, C, (C + 0x40, 30, b"\x90\0\1\2"), (C + 0x48, 31, b"\x90\0\1\2"))
        dump.load(0, "JS:*garbled c.js:29:1", C, 16)
        for bit, address in enumerate((A + 7, A + 8, B + 7, B + 8, C + 8)):
            r.sample(address, period=1 << bit)
        found = self.names(r, self.write("dump", dump.data), "--by", "line")
        for place, weight in {"a.c:10": 1, "a.c:11": 2, "b.js:20": 4, "b.js:21": 8,
                              "c.js:29": 16}.items():
            self.assertEqual([w for name, w in found.items() if place in name], [weight], found)
        self.assertIn("1 of 3 tables", self.warnings("dump"))

    def functions(self, *names):
        """Each name gets code of its own, with a sample on a line of each of two files."""
        dump, r = JitDump(), recording(**MONOTONIC)
        for i, name in enumerate(names):
            address = A + 0x100 * i
            start = address + 0x40 * name.startswith("JS:")
            dump.lines(0, address, (start, 20, b"one.js"), (start + 8, 30, b"two.js"))
            dump.load(0, name, address, 16)
            r.sample(address)
            r.sample(address + 8)
        files = self.write("perf.data", r.file()), self.write("dump", dump.data)
        return self.report("flat", *files)["rows"]

    def test_neither_lines_nor_addresses_part_a_function(self):
        for name in "plain", "JS:*f one.js:19:1":
            self.assertEqual([row["self"] for row in self.functions(name, name)], [4])
            lines = self.selves("perf.data", "dump", "--by", "line")
            self.assertEqual([weight for at, weight in lines.items() if "two.js:30" in at], [2])

    def test_v8_functions_of_one_name_stay_apart(self):
        rows = self.functions("JS:*f a.js:1:1", "JS:~f a.js:1:1", "JS:*f a.js:8:1",
                              "JS:*f b.js:1:1")
        self.assertEqual(sorted((row["file"], row["self"]) for row in rows),
                         [("a.js", 2), ("a.js", 4), ("b.js", 2)])

    def test_annotate_says_when_only_the_first_line_is_known(self):
        dump, r = JitDump(), recording(**MONOTONIC)
        dump.load(0, "JS:*bare a.js:19:1", A, 16)
        dump.lines(0, B, (B + 0x40, 20, b"b.js"), (B + 0x48, 21, b"b.js"))
        dump.load(0, "JS:*lined b.js:19:1", B, 16)
        for address in (A + 7, A + 8, B + 7, B + 8):
            r.sample(address)
        files = self.write("perf.data", r.file()), self.write("dump", dump.data)
        for name, has_note in ("bare", True), ("lined", False):
            done = self.run_profnav(*files, "--report=annotate", "--listing=source",
                                    "--symbol", name)
            self.assertEqual("all is on one line" in done.out, has_note, done.out)

    def test_a_cut_dump(self):
        dump, r = self.reused(**MONOTONIC)
        self.assertEqual(self.names(r, self.write("dump", dump.data[:-3]))["first"], 10)
        self.assertIn("cut short", self.warnings("dump"))


def eh_frame(instructions, size=16, start=0, order="<", code_size=16, saves_return=True):
    """For x86-64. The frame is at first only the return address."""
    def entry(body):
        return struct.pack(order + "I", len(body)) + body

    cie = entry(b"\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08"
                + (b"\x90\1" if saves_return else b"\x08\x10") + b"\0\0")
    distance = start - (code_size + 7) // 8 * 8 - len(cie) - 8
    return cie + entry(struct.pack(order + "IiIB", len(cie) + 4, distance, size, 0) + instructions)


def grown_by(words):
    """Four bytes into the code, the stack pointer drops."""
    return bytes([0x44, 0x0E, 8 + 8 * words])


class Unwinding(JitCase):
    """Every word of the stack is a return address, so a wrong step finds a wrong caller."""

    ROOT, DECOY = 0x10_0800, 0x10_0900

    def start(self, order="<", **event):
        self.order, self.dump = order, JitDump(order=order)
        self.r = Recording(Event(fields=pd.USUAL | pd.REGS | pd.STACK, registers=0b111 << 6,
                                 **event), order=order)
        self.r.features[6] = self.r.string("x86_64")
        self.r.mmap("//anon", A, 0x1000)
        self.r.mmap(f"/nowhere/jit-{PID}.dump", 0x9000, 0x1000)
        self.load("root", self.ROOT, eh_frame(b"\7\x10", order=order))
        self.load("decoy", self.DECOY, eh_frame(b"\7\x10", order=order))

    def setUp(self):
        super().setUp()
        self.start(**MONOTONIC)

    def load(self, name, address, frames=None, size=16):
        if frames is not None:
            sizes = self.r.words(len(frames) + 20, 20, 0)
            self.dump.add(4, self.r.now + 1, sizes + frames + bytes(20))
        self.dump.load(self.r.now + 1, name, address, size)

    def sample(self, ip, callers, frame_pointer=0, **more):
        """`callers` maps the index of a word on the stack to the code that it returns to."""
        stack = self.r.words(*(callers.get(i, self.DECOY) + 8 for i in range(8)))
        tail = self.r.words(2, frame_pointer, 0x8000, ip, len(stack)) + stack
        self.r.sample(ip=ip, tail=tail + self.r.words(len(stack)), **more)

    def chains(self):
        self.write(f"jit-{PID}.dump", self.dump.data)
        stacks = self.folded(self.write("perf.data", self.r.file()))
        if "lacks elfutils" in self.run_profnav("--report=info", "perf.data").out:
            self.skipTest("profnav was built without elfutils")
        return stacks

    def plant(self):
        self.load("outer", A, eh_frame(grown_by(2), order=self.order))
        self.load("Stub:work", B, eh_frame(grown_by(1), size=14, order=self.order))
        self.sample(B + 4, {1: A, 4: self.ROOT})
        self.sample(B + 3, {0: A, 3: self.ROOT}, period=2)

    def test_each_address_follows_its_rule(self):
        for order in "<>":
            self.start(order, **MONOTONIC)
            self.plant()
            self.assertEqual(self.chains(), {"root;outer;Stub:work": 3})
            self.assertEqual(self.warnings(), "")

    def test_the_fixtures_hold_the_same_chains(self):
        self.plant()
        folder = FIXTURES / "symbols" / "jitdump"
        self.assertEqual(self.folded(folder / "capture-stacks", folder / "unwind.dump"),
                         self.chains())

    def test_rules_move_with_their_code_and_end_with_it(self):
        self.load("first", A, eh_frame(grown_by(1)))
        self.sample(A + 4, {1: self.ROOT})
        self.dump.move(self.r.now + 1, A, B, 16)
        self.load("second", A, eh_frame(grown_by(3)))
        self.sample(B + 4, {1: self.ROOT}, period=2)
        self.sample(A + 4, {3: self.ROOT}, period=4)
        self.load("third", A)
        self.sample(A + 4, {}, period=8)
        self.assertEqual(self.chains(), {"root;first": 3, "root;second": 4, "third": 8})

    def test_without_times_they_serve_only_if_no_address_is_reused(self):
        self.start()
        self.load("first", A, eh_frame(grown_by(1)))
        self.sample(A + 4, {1: self.ROOT})
        self.assertEqual(self.chains(), {"root;first": 1})
        self.load("second", A, eh_frame(grown_by(3)))
        self.assertEqual(self.chains(), {"second": 1})

    def test_code_without_rules_goes_by_its_frame_pointer(self):
        self.load("no record", A)
        self.load("only a header", B, b"")
        self.load("past its rules", C, eh_frame(grown_by(1), size=4))
        for address in A, B, C:
            self.sample(address + 4, {3: self.ROOT}, frame_pointer=0x8010)
        self.assertEqual(self.chains(), {"root;no record": 1, "root;only a header": 1,
                                         "root;past its rules": 1})
        self.assertEqual(self.warnings(), "")

    def test_rules_as_long_as_the_code_are_its_own_wherever_they_point(self):
        self.load("f", A, eh_frame(grown_by(1), size=20, code_size=16), size=20)
        self.sample(A + 4, {1: self.ROOT})
        self.assertEqual(self.chains(), {"root;f": 1})

    def test_damaged_rules_cut_the_chain(self):
        good = eh_frame(grown_by(1))
        for frames in (good[:-1], good[:24], bytes(40), good.replace(b"zR", b"zQ"),
                       eh_frame(b"\x3f"), eh_frame(b"\x0e\x80"), eh_frame(b"\x0b"),
                       eh_frame(b"\x0a" * 99), eh_frame(b"\7\xff\xff\xff\x7e"),
                       eh_frame(b"\x0f\1\1"), eh_frame(b"", size=17),
                       eh_frame(b"", size=8, start=-4)):
            with self.subTest(frames=frames.hex()):
                self.start(**MONOTONIC)
                self.load("f", A, frames)
                self.sample(A + 4, {}, frame_pointer=0x8010)
                self.sample(A + 5, {}, frame_pointer=0x8010)
                self.assertEqual(self.chains(), {"f": 2})
                self.assertEqual(self.warnings(), f"jit-{PID}.dump: the unwind data of f is "
                                                  "damaged, so chains end there")

    def test_a_record_whose_sizes_are_wrong(self):
        self.dump.add(4, 0, self.r.words(20, 28, 0) + bytes(20))
        self.load("f", A)
        self.sample(A + 4, {}, frame_pointer=0x8010)
        self.assertEqual(self.chains(), {"f": 1})
        self.assertIn("shorter than its fields", self.warnings())

    def test_a_rule_that_keeps_the_return_address_makes_no_recursion(self):
        self.load("f", A, eh_frame(b"", saves_return=False))
        self.sample(A + 4, {})
        self.assertEqual(self.chains(), {"f": 1})

    def test_a_forked_process_has_the_code_from_before_the_fork(self):
        self.load("early", A, eh_frame(grown_by(1)))
        self.load("moved", B, eh_frame(grown_by(1)))
        self.r.fork(PID + 1, PID + 1)
        self.r.fork(PID + 2, PID + 2, parent=PID + 1)
        self.dump.move(self.r.now + 1, B, C, 16)
        self.load("late", B, eh_frame(grown_by(1)))
        for address, pid in itertools.product((A, B, C), (PID + 1, PID + 2)):
            self.sample(address + 4, {1: self.ROOT}, pid=pid)
        self.assertEqual(self.chains(), {"root;early": 2, "[JIT]": 4})

    def test_chains_that_end_in_generated_code_say_what_to_record(self):
        for _ in range(20):
            self.sample(A + 4, {})
        self.chains()
        self.assertRegex(self.warnings(), "look cut short.*python -X perf_jit")


class PerfMaps(JitCase):
    def test_the_last_line_wins_and_bad_ones_are_skipped(self):
        r = recording()
        for bit, address in enumerate((A, A + 16, B)):
            r.sample(address, period=1 << bit)
        self.write("names", f"{A:x} 20 old name\r\nnonsense\r\n"
                            f"0x{A + 16:X} 0x10 new\r\n{B:x} b py::f")
        self.assertEqual(self.names(r, "names"), {"old name": 1, "new": 2, "py::f": 4})
        self.assertIn("names:2: expected a start", self.warnings("names"))
        self.assertIn("addresses were reused", self.warnings("names"))

    def test_a_map_goes_with_its_process(self):
        r = recording()
        r.fork(PID + 1, PID + 1)
        r.sample(A, pid=PID + 1, period=2)
        r.sample(A)
        maps = [self.write(f"given/perf-{pid}.map", f"{A:x} 10 of {pid}\n")
                for pid in (PID, PID + 1)]
        self.assertEqual(self.names(r, *maps), {f"of {PID}": 1, f"of {PID + 1}": 2})
        self.assertEqual(self.names(r, maps[0]), {f"of {PID}": 1, "[JIT]!+0x100000": 2})
        self.write(f"root/tmp/perf-{PID}.map", f"{A:x} 10 found\n")
        self.assertEqual(self.names(r, "--sysroot", "root")["found"], 1)

    def test_sizes_that_look_like_the_types_of_nm(self):
        r = recording()
        r.sample(A)
        lines = "".join(f"{A + 16 * i:x} b py::f{i}:/app.py\n" for i in range(9))
        for name in "names", f"given/perf-{PID}.map":
            self.assertEqual(self.names(r, self.write(name, lines)), {"py::f0:/app.py": 1})

    def test_a_python_function_has_its_file(self):
        r = recording()
        r.sample(A)
        names = self.write("names", f"{A:x} b py::Cart.add:/srv/cart.py\n")
        self.assertEqual(self.names(r, names, "--by", "file"), {"/srv/cart.py": 1})

    def test_a_pid_from_inside_a_container(self):
        r = recording()
        r.sample(A)
        self.assertEqual(self.names(r, self.write("perf-7.map", f"{A:x} 10 inner\n")), {"inner": 1})

    def test_a_map_of_another_run_is_reported(self):
        r = recording()
        r.sample(A)
        self.names(r, self.write("other", f"{B:x} 10 stale\n"))
        self.assertIn("other: not used", self.warnings("other"))

    def test_each_side_of_a_comparison_has_its_own(self):
        r = recording()
        r.sample(A)
        self.write("perf.data", r.file())
        report = self.report("flat", "perf.data", self.write("new", f"{A:x} 10 after\n"),
                             "--base", "perf.data",
                             "--base", self.write("old", f"{A:x} 10 before\n"))
        self.assertEqual({row["name"]: (row["base_self"], row["self"]) for row in report["rows"]},
                         {"after": (0, 1), "before": (1, 0)})


class AllThree(JitCase):
    def test_a_log_that_tells_when_wins_over_a_perf_map(self):
        log, r = V8Log(), recording()
        log.create("Stub:early", A, 16)
        r.sample(A)
        r.command("perf", "record", "node", "--ll-prof")
        logs = self.write("v8.log.ll", log.data), self.write(f"perf-{PID}.map", f"{A:x} 10 late\n")
        self.assertEqual(self.names(r), {"Stub:early": 1})
        self.assertEqual(self.names(r, *logs), {"Stub:early": 1})

    def test_specialised_anonymous_functions_stay_apart(self):
        first, second, r = "JS:*' a.js:1:1", "JS:*' a.js:7:1", recording()
        r.sample(A)
        r.sample(B)
        log = self.write("log", f"{A:x} 10 {first}\n{B:x} 10 {second}\n")
        self.assertEqual(self.names(r, log), {first: 1, second: 1})

    def test_a_function_has_one_name(self):
        log, dump, lines, r = V8Log(), JitDump(), "", recording(**MONOTONIC)
        for name, address in zip(("JS:*hot my app.js:3:4", "JS:~ a.js:1:1", "JS:~ a.js:7:1"),
                                 (A, B, C)):
            log.create(name, address, 16)
            dump.load(0, name, address, 16)
            lines += f"{address:x} 10 {name}\n"
            r.sample(address)
        found = [self.names(r, self.write("log", data)) for data in (log.data, dump.data, lines)]
        self.assertEqual(len(found[0]), 3, "anonymous functions stay apart")
        self.assertEqual(found, [found[0]] * 3)
        rows = self.report("info", "perf.data", "log")["rows"]
        info = {row["name"]: row["value"] for row in rows}
        self.assertEqual((info["JIT symbols known"], info["JIT symbols used"]), ("3", "3"))
