"""perf.data, in files that are built byte by byte."""

import gzip
import itertools

import perfdata as pd
from binaries import Compiled
from harness import Case, column
from perfdata import IN_KERNEL, IN_USER, KERNEL, KERNEL_TEXT, PID, Event, Recording

APP, LIB = 0x40_0000, 0x7F00_0000
MS = 1_000_000


def with_app(*events, **options):
    r = Recording(*events, **options)
    r.comm("app", is_exec=True)
    r.mmap("/nowhere/app", APP, 0x1000)
    r.mmap("/nowhere/libm.so.6", LIB, 0x4000, 0x2000)
    return r


def typical(**options):
    r = with_app(**options)
    r.kernel()
    r.sample(IN_USER, APP + 0x10, APP + 0x200, period=5)
    r.sample(IN_USER, LIB + 0x30, APP + 0x200, period=7)
    r.sample(IN_KERNEL, KERNEL_TEXT + 8, IN_USER, APP + 0x10, APP + 0x200, mode=KERNEL, period=1)
    return r


TYPICAL = {
    "app!+0x200;app!+0x10": 5,
    "app!+0x200;libm.so.6!+0x2030": 7,
    "app!+0x200;app!+0x10;[kernel.kallsyms]!+0xffffffff81000008": 1,
}


class PerfCase(Case):
    def save(self, content):
        if isinstance(content, Recording):
            content.features.setdefault(3, content.string("elsewhere"))
            content.features.setdefault(4, content.string("0.1-elsewhere"))
            content = content.file()
        return self.write("perf.data", content)

    def stacks(self, content, *args):
        """The empty sysroot keeps this machine's kernel from naming anything."""
        return self.folded("--raw", "--sysroot", self.folder, self.save(content), *args)

    def leaves(self, content, *args):
        return self.selves("--raw", self.save(content), *args)

    def info(self, content):
        rows = self.report("info", self.save(content))["rows"]
        return {row["name"]: row["value"] for row in rows}

    def warnings(self, content):
        return "\n".join(self.report("flat", self.save(content))["warnings"])


class Advice(PerfCase):
    def test_switches_are_not_asked_for_where_they_were_recorded(self):
        for flags, advice in (0, "--switch-events"), (pd.SWITCHES, "No thread has begun"):
            r = with_app(Event(flags=pd.SAMPLE_ID_ALL | flags))
            r.sample(IN_USER, APP + 0x10, APP + 0x200)
            done = self.run_profnav(self.save(r), "--report", "why")
            self.assertIn(advice, done.out)


class Containers(PerfCase):
    def test_files_and_pipes_in_both_byte_orders_and_any_size_of_attr(self):
        for order, size in itertools.product("<>", (64, 80, 136, 200)):
            r = typical(order=order, attr_size=size)
            for content in r.file(), r.pipe():
                with self.subTest(order=order, size=size, length=len(content)):
                    self.assertEqual(self.stacks(content, "--strict"), TYPICAL)

    def test_the_format_of_2011(self):
        for order in "<>":
            content = typical(order=order, attr_size=72).file(b"PERFFILE", header_size=72)
            self.assertEqual(self.stacks(content, "--strict"), TYPICAL)

    def test_a_file_may_be_piped_or_compressed(self):
        r = typical()
        r.events[0].name = "named-at-the-end"
        for report in (self.report("flat", "-", stdin=r.file()),
                       self.report("flat", self.save(gzip.compress(r.file())))):
            self.assertEqual((report["metric"], report["total"]), ("named-at-the-end", 13))

    def test_compressed_records_may_part_a_record(self):
        for kind in 81, 83:
            r = typical()
            r.compress(kind)
            done = self.run_profnav("--report", "flat", self.save(r.pipe()), status=None)
            if "lacks zstd" in done.err:
                self.skipTest("built without zstd")
            self.assertEqual(self.stacks(r.file(), "--strict"), TYPICAL)
            r.records.pop()
            self.assertIn("compressed records are cut short", self.warnings(r))

    def test_trace_data_follows_its_record(self):
        r = typical()
        decoy = r.records[-1]
        r.records.insert(0, r.record(66, r.pack("I", len(decoy))) + decoy)
        r.records.insert(2, r.record(71, r.words(len(decoy), 0, 0, 0, 0)) + decoy)
        r.records.insert(3, r.record(99, b"odd"))
        self.assertEqual(self.stacks(r.pipe(), "--strict"), TYPICAL)

    def test_a_directory_is_merged_by_time(self):
        r = with_app()
        r.features[24] = r.words(1)
        self.write("run/data", r.file())
        r.records = []
        r.sample(LIB, time=2000 * MS)
        r.sample(LIB, time=4000 * MS, period=2)
        self.write("run/data.0", b"".join(r.records))
        r.records = []
        r.mmap("/nowhere/new.so", LIB, 0x1000, time=3000 * MS)
        self.write("run/data.1", b"".join(r.records))
        self.write("run/data.2", b"")
        for path in "run", "run/data", ".":
            self.assertEqual(self.selves("--raw", "--strict", path),
                             {"libm.so.6!+0x2000": 1, "new.so!+0x0": 2})

    def test_a_directory_that_is_too_large_to_hold(self):
        r = with_app()
        r.features[24] = r.words(1)
        self.write("run/data", r.file())
        for part in range(2):
            r.records = []
            for i in range(500):
                r.sample(LIB, time=(2000 + i) * MS, tail=bytes(60000))
                if (part, i) == (1, 299):
                    r.mmap("/nowhere/new.so", LIB, 0x1000)
            r.sample(APP, time=1999 * MS)
            self.write(f"run/data.{part}", b"".join(r.records))
        report = self.report("flat", "--raw", "run")
        self.assertEqual(column(report, "self"),
                         {"libm.so.6!+0x2000": 600, "new.so!+0x0": 400, "app!+0x0": 2})
        self.assertIn("too far out of order", "".join(report["warnings"]))

    def test_an_unfinished_file_keeps_its_records(self):
        r = typical()
        r.command("perf", "record")
        self.assertEqual(self.stacks(r.file(finished=False)), TYPICAL)
        self.assertIn("unfinished", self.warnings(r.file(finished=False)))

    def test_a_cut_file_keeps_what_is_whole(self):
        r = typical()
        for content in r.file(), r.pipe():
            self.assertEqual(sum(self.stacks(content[:-5]).values()), 12)
            place = len(content) - len(r.records[-1])
            self.assertIn(f"byte {place}: the file is cut short", self.warnings(content[:-5]))
        self.refused("--strict", "perf.data", saying="cut short")

    def test_messages_of_perf_after_a_pipe(self):
        content = typical().pipe() + b"[ perf record: Woken up 1 times to write data ]\n"
        self.assertEqual(self.stacks(content), TYPICAL)
        self.assertIn("perf's own messages", self.warnings(content))

    def test_damaged_records(self):
        r = typical()
        r.add(9, r.words(APP, 1, 2, 3, 2**61), pd.USER)
        r.add(10, b"short")
        r.records.append(r.pack("IHH", 9, 0, 4) + r.records[4])
        self.assertEqual(self.stacks(r), TYPICAL)
        for part in "a sample is shorter", "a record is shorter", "no record can start":
            self.assertIn(part, self.warnings(r))

    def test_damaged_headers(self):
        content = typical().file()
        self.refused(self.save(content[:60]), saying="in its header")
        self.refused(self.save(content[:150]), saying="list of events")
        self.refused(self.save(content[:16] + bytes(8) + content[24:]), saying="no events")
        self.refused(self.save(with_app()), saying="no samples")

    def test_facts(self):
        r = typical()
        r.command("perf", "record", "my app")
        r.features[6] = r.string("x86_64")
        r.sample(0x1234)
        info = self.info(r)
        self.assertEqual(
            [info[name] for name in ("host", "command line", "architecture", "records", "ticks",
                                     "ticks without a mapping", "main program")],
            ["elsewhere", "perf record 'my app'", "x86_64", "8", "4", "1 (25.0%)", "/nowhere/app"])

    def test_lost_samples_are_not_counted_twice(self):
        r = typical()
        r.side_band(2, r.words(0, 30))
        r.side_band(2, r.words(0, 12))
        r.side_band(13, r.words(42))
        self.assertIn("lost 42 samples", self.warnings(r))


class Events(PerfCase):
    def totals(self, content, *metrics):
        return [self.report("flat", self.save(content), "--metric", m)["total"] for m in metrics]

    def test_events_are_told_apart_by_id(self):
        fields = pd.USUAL | pd.ID | pd.CPU | pd.ADDR | pd.STREAM_ID
        r = with_app(Event(0, 8 << 32, fields=fields, ids=(7,)),
                     Event(1, 2, fields=fields, ids=(8,)), Event(0, 1, fields=fields, ids=(9,)))
        r.sample(APP, event=2, period=100)
        r.sample(APP, event=1, period=3)
        r.sample(APP, event=1, period=4)
        self.assertEqual(self.report("flat", self.save(r))["metric"], "page-faults")
        self.assertEqual(self.totals(r, "cycles", "page-faults", "instructions", "samples"),
                         [0, 7, 100, 2])

    def with_events(self, *names):
        """Event i has one sample, of period 10 to the power of i."""
        r = with_app(*(Event(0, name=name, fields=pd.USUAL | pd.ID, ids=(i + 1,))
                       for i, name in enumerate(names)))
        for i in range(len(names)):
            r.sample(APP, event=i, period=10**i)
        return r

    def metrics(self, content):
        names = [name[7:] for name in self.info(content) if name.startswith("metric ")]
        return list(zip(names, self.totals(content, *names)))

    def test_the_core_types_of_a_hybrid_cpu_are_summed(self):
        for small, large, name in [
            ("cpu_atom/cycles/P", "cpu_core/cycles/P", "cycles"),
            ("cpu_atom/cycles:ppp/", "cpu_core/cycles:ppp/", "cycles"),
            ("cpu_atom/cycles/Pu", "cpu_core/cycles/Pu", "cycles:u"),
            ("armv8_cortex_a55/cycles/", "armv8_cortex_a76/cycles/", "cycles"),
        ]:
            with self.subTest(small):
                r = self.with_events(small, "page-faults", large)
                self.assertEqual(self.metrics(r), [(name, 101), (small, 1), ("page-faults", 10),
                                                   (large, 100), ("samples", 2)])
                self.assertEqual(self.report("flat", "perf.data")["metric"], name)

    def test_a_sum_has_each_core_type_once(self):
        r = self.with_events(*("cpu_atom/cycles/", "cpu_core/cycles/") * 2, "cpu_core/cycles/k")
        self.assertEqual(self.totals(r, "cycles", "cycles#2", "cycles:k", "samples"),
                         [11, 1100, 10000, 2])

    def test_other_events_of_a_pmu_are_not_summed(self):
        names = "cpu/cycles/", "cpu/instructions/", "ibs_op//", "ibs_fetch//"
        self.assertEqual([name for name, _ in self.metrics(self.with_events(*names))],
                         [*names, "samples"])

    def test_an_unfinished_hybrid_recording_is_summed_too(self):
        r = with_app(*(Event(0, kind << 32, fields=pd.USUAL | pd.ID, ids=(kind,))
                       for kind in (10, 4)))
        r.sample(APP, period=1)
        r.sample(APP, period=20, event=1)
        report = self.report("flat", self.save(r.file(finished=False)))
        self.assertEqual((report["metric"], report["total"]), ("cycles", 21))

    def test_layouts_may_differ_with_an_identifier(self):
        r = with_app(Event(fields=pd.USUAL | pd.IDENTIFIER, ids=(1,), name="twice"),
                     Event(fields=pd.IP | pd.TID | pd.TIME | pd.CPU | pd.IDENTIFIER, ids=(2,),
                           period=50, name="twice"))
        r.sample(LIB, event=1, time=3000 * MS)
        r.mmap("/nowhere/new.so", LIB, 0x1000, event=1, time=2000 * MS)
        r.sample(APP, period=3)
        self.assertEqual(self.leaves(r, "--metric", "twice#2"), {"new.so!+0x0": 50})
        self.assertEqual(self.totals(r, "twice"), [3])
        r.add(9, r.words(77, APP, 1, 1), pd.USER)
        self.assertIn("no known event", self.warnings(r))

    def test_a_frequency_is_no_period(self):
        r = with_app(Event(fields=pd.IP | pd.TID, flags=pd.FREQUENCY, period=999))
        r.sample(APP)
        report = self.report("flat", self.save(r))
        self.assertEqual((report["total"], report["unit"]), (1, "count"))
        refusal = self.run_profnav("--report", "tree", "perf.data", status=1)
        self.assertIn("perf record -g", refusal.err)

    def test_names_in_a_pipe(self):
        fields = pd.USUAL | pd.ID
        r = with_app(Event(2, 300, fields=fields, ids=(1,)), Event(4, 5, fields=fields, ids=(2,)))
        r.add(65, r.words(300) + pd.padded("irq:entry"))
        r.add(78, r.words(2, 2) + pd.padded("cpu/uops/"))
        r.sample(APP, period=2)
        r.sample(APP, period=3, event=1)
        self.assertEqual(self.totals(r.pipe(), "irq:entry", "cpu/uops/"), [2, 3])

    def test_a_group_read_weighs_each_member_by_its_growth(self):
        options = {"fields": pd.USUAL | pd.ID | pd.READ, "read_format": 0b11111}
        r = with_app(Event(ids=(1,), **options), Event(1, 2, ids=(2,), **options))
        for at, clock, faults in (0x10, 100, 4), (0x20, 250, 4), (0x30, 300, 9):
            r.sample(APP + at, period=999, read=(2, 0, 0, clock, 1, 0, faults, 2, 0))
        self.assertEqual(self.leaves(r), {"app!+0x10": 100, "app!+0x20": 150, "app!+0x30": 50})
        self.assertEqual(self.leaves(r, "--metric", "page-faults"),
                         {"app!+0x10": 4, "app!+0x30": 5})

    def test_very_many_events(self):
        r = with_app(*(Event(2, i, fields=pd.USUAL | pd.ID, ids=(i + 1,)) for i in range(40)))
        for event in range(20):
            r.sample(APP, event=event)
        self.assertEqual(sum(name.startswith("metric tracepoint") for name in self.info(r)), 20)
        self.refused("--max-size", "1K", "perf.data", saying="limit of 1024 bytes")

    def test_a_period_that_overflows(self):
        r = with_app()
        r.sample(APP, period=2**63)
        self.refused(self.save(r), saying="limit")


class Processes(PerfCase):
    def test_records_are_replayed_by_time_across_rounds(self):
        r = with_app()
        r.sample(LIB, time=2000 * MS)
        r.round()
        r.sample(LIB, time=4000 * MS, period=2)
        r.round()
        r.mmap("/nowhere/new.so", LIB, 0x1000, time=3000 * MS)
        r.round()
        self.assertEqual(self.leaves(r), {"libm.so.6!+0x2000": 1, "new.so!+0x0": 2})

    def test_without_times_on_mappings_the_order_is_the_files(self):
        r = with_app(Event(flags=0))
        r.sample(LIB)
        r.mmap("/nowhere/new.so", LIB, 0x1000, old=True)
        r.sample(LIB, period=2)
        self.assertEqual(self.leaves(r), {"libm.so.6!+0x2000": 1, "new.so!+0x0": 2})

    def test_a_mapping_leaves_the_ends_of_what_it_covers(self):
        r = with_app()
        r.mmap("/nowhere/new.so (deleted)", LIB + 0x1000, 0x1000)
        for at in 0xFFF, 0x1000, 0x2000, 0x4000:
            r.sample(LIB + at)
        self.assertEqual(set(self.leaves(r)), {"libm.so.6!+0x2fff", "new.so!+0x0",
                                               "libm.so.6!+0x4000", "unknown!+0x7f004000"})

    def test_an_address_is_in_a_mapping_from_when_that_is_made(self):
        r, at = with_app(), LIB + 0x100000
        r.sample(at, period=1)
        r.mmap("/nowhere/new.so", at, 0x1000)
        r.sample(at, period=2)
        r.mmap("/nowhere/newer.so", at, 0x1000)
        r.sample(at, period=4)
        self.assertEqual(self.leaves(r),
                         {"unknown!+0x7f100000": 1, "new.so!+0x0": 2, "newer.so!+0x0": 4})

    def test_fork_copies_and_exec_drops_the_mappings(self):
        r, child = with_app(), PID + 1
        r.fork(child, child)
        r.fork(PID, PID + 2)
        r.fork(PID + 3, PID + 3, misc=0x2000)
        r.mmap("/nowhere/new.so", LIB, 0x1000)
        r.sample(LIB, pid=child, period=1)
        r.sample(LIB, tid=PID + 2, period=2)
        r.sample(LIB, pid=PID + 3, period=4)
        r.comm("other", pid=child, is_exec=True)
        r.sample(LIB, pid=child, period=8)
        self.assertEqual(self.leaves(r),
                         {"libm.so.6!+0x2000": 1, "new.so!+0x0": 2, "unknown!+0x7f000000": 12})

    def test_thread_names_are_inherited_and_ids_reused(self):
        r, tid = with_app(), PID + 1
        r.fork(PID, tid)
        r.comm("worker", tid=tid)
        r.exit(PID, tid)
        r.sample(APP, tid=tid, period=1)
        r.fork(PID, tid + 1)
        r.sample(APP, tid=tid + 1, period=2)
        r.fork(PID + 9, tid, misc=0x2000)
        r.comm("again", pid=PID + 9, tid=tid)
        r.sample(APP, pid=PID + 9, tid=tid, period=4)
        r.sample(APP, pid=0, period=8)
        self.assertEqual(column(self.report("threads", self.save(r)), "self"),
                         {"worker": 1, "app": 2, "again": 4, "swapper": 8})

    def test_the_main_program_is_the_busiest_and_not_its_launcher(self):
        r, child = with_app(), PID + 1
        r.sample(APP)
        r.fork(child, child)
        r.comm("solver", pid=child)  # an old kernel does not flag exec
        r.mmap("/nowhere/solver", APP, 0x1000, pid=child)
        r.sample(LIB, pid=child)
        r.sample(LIB, pid=child)
        self.assertEqual(self.info(r)["main program"], "/nowhere/solver")

    def test_only_the_main_program_warns_that_it_was_not_found(self):
        found = [w for w in self.report("flat", self.save(typical()))["warnings"] if "names" in w]
        self.assertEqual(len(found), 1, found)
        self.assertIn("app has no names: /nowhere/app was not found", found[0])

    def test_kallsyms_is_found_in_either_of_perfs_caches(self):
        r = with_app()
        r.kernel()
        r.features[2] = r.build_id_entry("[kernel.kallsyms]", b"\xab" * 20)
        r.sample(KERNEL_TEXT + 0x108, mode=KERNEL)
        self.env["PERF_BUILDID_DIR"] = str(self.folder / "chosen")
        for cache, name in (".debug", "at_home"), ("chosen", "elsewhere"):
            rows = [(0, "_text"), (0x100, name), (0x200, "_etext")]
            self.write(f"{cache}/.build-id/ab/{'ab' * 19}/kallsyms",
                       "".join(f"{KERNEL_TEXT + at:x} T {symbol}\n" for at, symbol in rows))
            self.assertEqual(list(self.selves(self.save(r))), [name])

    def test_the_kernel_its_modules_and_bpf_programs(self):
        r, module, bpf = with_app(), 2**64 - 0x9000, 2**64 - 0x7000
        r.mmap("/lib/modules/snd-pcm.ko.xz", module, 0x1000, pid=-1, misc=KERNEL, old=True)
        r.mmap("[kernel.kallsyms]_stext", 0, 2**64 - 1, KERNEL_TEXT, pid=-1, misc=KERNEL, old=True)
        r.side_band(17, r.pack("QIHH", bpf, 64, 1, 0) + pd.padded("bpf_prog_1"))
        for period, address in enumerate((KERNEL_TEXT, module, bpf), 1):
            r.sample(address, mode=KERNEL, period=period)
        r.side_band(17, r.pack("QIHH", bpf, 64, 1, 1) + pd.padded("bpf_prog_1"))
        r.sample(bpf, mode=KERNEL, period=10)
        r.sample(0x1234, period=20)
        found = self.leaves(r, "--by", "module")
        self.assertEqual([found[name] for name in ("[kernel.kallsyms]", "[snd_pcm]", "[bpf]")],
                         [11, 2, 3])
        self.assertEqual(self.leaves(r)["bpf_prog_1"], 3)
        self.assertEqual(column(self.report("category", "perf.data"), "self")["kernel"], 16)


class Chains(PerfCase):
    def test_the_leaf_is_the_samples_own_address(self):
        r = with_app()
        r.sample(IN_USER, APP + 0x14, APP + 0x200, ip=APP + 0x10)
        r.sample(ip=APP + 0x20)
        r.sample(IN_USER, APP + 0x30, ip=0x99, mode=KERNEL)
        self.assertEqual(set(self.stacks(r)),
                         {"app!+0x200;app!+0x10", "app!+0x20", "app!+0x30;unknown!+0x99"})

    def test_a_return_address_belongs_to_the_call_before_it(self):
        r = with_app()
        r.sample(IN_USER, LIB, APP + 0x1000)
        self.assertEqual(set(self.stacks(r)), {"app!+0x1000;libm.so.6!+0x2000"})

    def test_a_call_stack_of_branches(self):
        r = with_app(Event(fields=pd.USUAL | pd.RAW | pd.BRANCHES, branch_type=1 << 11 | 1 << 17))
        branches = r.words(2, 0, APP + 0x20, APP, 0, APP + 0x30, APP, 0)
        r.sample(IN_USER, APP + 0x10, 0x1, tail=r.pack("I4x", 4) + branches)
        self.assertEqual(set(self.stacks(r)), {"app!+0x30;app!+0x20;app!+0x10"})

    def test_the_user_part_may_come_later(self):
        r = with_app()
        for at in 1, 2:
            r.sample(IN_KERNEL, at, pd.DEFERRED, 77, mode=KERNEL)
        r.sample(pd.DEFERRED, 77, ip=APP + 0x10)
        r.side_band(22, r.words(77, 2, APP + 0x10, APP + 0x200))
        r.sample(IN_KERNEL, 3, pd.DEFERRED, 78, mode=KERNEL)
        user = "app!+0x200;app!+0x10"
        self.assertEqual(set(self.stacks(r)),
                         {f"{user};unknown!+0x1", f"{user};unknown!+0x2", user, "unknown!+0x3"})
        self.assertIn("lack the user part", self.warnings(r))

    def test_many_chains_that_look_cut_short(self):
        for chain, remedy in ((APP, 0x20), "frame-pointer"), ((APP + 1,) * 127, "max_stack"):
            r = with_app()
            for _ in range(20):
                r.sample(IN_USER, *chain)
            self.assertIn(remedy, self.warnings(r))
        self.assertNotIn("cut short", self.warnings(typical()))

    def test_a_copied_stack_is_followed_through_generated_code(self):
        for machine, mask in ("x86_64", 0b111 << 6), ("aarch64", 0b1101 << 29):
            r = Recording(Event(fields=pd.USUAL | pd.REGS | pd.STACK, registers=mask))
            r.features[6] = r.string(machine)
            r.mmap("//anon", 0x1000, 0x1000)
            stack = r.words(0, 0x8018, 0x1200, 0x8028, 0x1300, 0x8038, 0x1400)
            tail = r.words(2, 0x8008, 0x8000, 0x1100, len(stack)) + stack + r.words(40)
            r.sample(ip=0x1100, tail=tail)
            self.assertEqual(set(self.stacks(r)), {"[JIT]!+0x1300;[JIT]!+0x1200;[JIT]!+0x1100"})


class LinkRegister(PerfCase, Compiled):
    SOURCE = """
        .macro function name
        .type \\name, %function
        \\name: .cfi_startproc
        .endm
        function leaf; nop; ret; .cfi_endproc
        function middle
            stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 30, -8
            mov x29, sp; bl leaf; nop; ret; .cfi_endproc
        .globl _start
        function _start; bl middle; nop; .cfi_endproc
        .type bare, %function
        bare: nop; ret
    """

    def setUp(self):
        super().setUp()
        self.write("prog.s", self.SOURCE)
        self.tool("clang", "--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld",
                  f"-Wl,--image-base={APP:#x},-z,max-page-size=4096,-z,separate-code", "prog.s",
                  "-o", "prog")
        rows = (line.split() for line in self.tool("nm", "prog").splitlines())
        self.at = {name: int(address, 16) for address, _, name in rows}

    def recording(self, chain, link, **sample):
        r = Recording(Event(fields=pd.USUAL | pd.REGS, registers=1 << 30))
        r.features[6] = r.string("aarch64")
        r.mmap("/prog", APP, 0x10000)
        r.sample(*chain, tail=r.words(2, link), **sample)
        if "lacks elfutils" in self.warnings(r):
            self.skipTest("built without elfutils")
        return r

    def test_it_names_the_caller_only_while_it_holds_the_return_address(self):
        leaf, middle, bare = self.at["leaf"], self.at["middle"], self.at["bare"]
        in_middle, in_start = middle + 12, self.at["_start"] + 4
        for chain, link, want in [
            ((leaf, in_start), in_middle, "_start;middle;leaf"),
            ((leaf, in_start), in_middle | 0x2A << 48, "_start;middle;leaf"),  # signed
            ((leaf, in_middle, in_start), in_middle, "_start;middle;leaf"),
            ((middle,), in_start, "_start;middle"),
            ((in_middle, in_start), in_middle, "_start;middle"),
            ((bare, in_start), in_middle, "_start;bare"),
        ]:
            with self.subTest(chain=chain, link=link):
                r = self.recording((IN_USER, *chain), link)
                self.assertEqual(self.stacks(r), {want: 1})
                self.assertEqual(self.stacks(r.file(finished=False)), {want: 1})

    def test_a_system_call_from_a_leaf(self):
        chain = IN_KERNEL, 8, IN_USER, self.at["leaf"], self.at["_start"] + 4
        r = self.recording(chain, self.at["middle"] + 12, mode=KERNEL)
        self.assertEqual(self.stacks(r), {"_start;middle;leaf;unknown!+0x8": 1})

    def test_the_file_may_be_given_on_the_command_line(self):
        chain = IN_USER, self.at["leaf"], self.at["_start"] + 4
        self.recording(chain, self.at["middle"] + 12)
        self.write("copy", (self.folder / "prog").read_bytes())
        for given in ["prog"], ["--map", "prog=copy"]:
            self.assertEqual(self.folded("--raw", "perf.data", *given), {"_start;middle;leaf": 1})

    def test_without_the_file_a_warning_says_what_is_missing(self):
        r = self.recording((IN_USER, self.at["leaf"]), self.at["middle"] + 12)
        self.assertIn("may skip the caller of a leaf in /prog", self.warnings(r))


class OffCpu(PerfCase):
    AT_EXIT = 0xFFFF_FFFF_0000_0000
    METRIC = "--metric", "offcpu-time"

    def recording(self, fields, **options):
        r = with_app(Event(fields=pd.USUAL | pd.IDENTIFIER, ids=(1,), name="cpu-clock"),
                     Event(1, 10, "offcpu-time", fields | pd.IDENTIFIER, ids=(2,)), **options)
        r.sample(APP, period=MS, time=2000 * MS)
        return r

    def raw_wait(self, r, tid, period, time, *chain):
        """The usual fields describe a task that happened to be running."""
        raw = r.pack("ii", PID, tid) + r.words(period, len(chain) + 1, IN_USER, *chain, 0)
        r.sample(IN_KERNEL, 8, pid=0, mode=KERNEL, event=1, time=time,
                 tail=r.pack("I", len(raw) + 4) + raw + bytes(4))

    def test_sums_come_after_the_mappings_and_have_no_time(self):
        r = self.recording(pd.USUAL)
        r.sample(IN_USER, APP + 0x10, APP + 0x20, event=1, period=3000 * MS, time=self.AT_EXIT)
        r.sample(IN_USER, ip=0, event=1, period=5, time=self.AT_EXIT + 1)
        for content in r.file(), r.pipe():
            self.assertEqual(self.stacks(content, *self.METRIC),
                             {"app!+0x20;app!+0x10": 3000 * MS, "(no stack)": 5})
        self.assertEqual(self.report("flat", "perf.data")["metric"], "cpu-clock")
        self.assertEqual(self.report("flat", "perf.data", *self.METRIC)["unit"], "nanoseconds")
        self.assertEqual(self.leaves(r, *self.METRIC, "--blocked", "exclude"), {})
        self.assertEqual(self.leaves(r, *self.METRIC, "--range", "0s:10s"), {})
        self.assertRegex(self.info(r)["waits without a time"], "^2,")

    def test_the_raw_bytes_hold_thread_period_and_chain(self):
        for order, chain in itertools.product("<>", (0, pd.CALLCHAIN)):
            r = self.recording(pd.USUAL & ~pd.CALLCHAIN | chain | pd.RAW, order=order)
            self.raw_wait(r, PID + 1, 600 * MS, 2700 * MS, APP + 0x10, APP + 0x20)
            self.raw_wait(r, PID + 2, 7, self.AT_EXIT, APP + 0x30)
            self.assertEqual(self.stacks(r, *self.METRIC),
                             {"app!+0x20;app!+0x10": 600 * MS, "app!+0x30": 7})
            threads = self.report("threads", "perf.data", *self.METRIC)
            self.assertEqual(column(threads, "self", "tid"), {PID + 1: 600 * MS, PID + 2: 7})
            self.assertEqual(column(threads, "running"), {})
            self.assertEqual(self.leaves(r, *self.METRIC, "--range", "0ms:250ms"),
                             {"app!+0x10": 150 * MS})

    def test_raw_bytes_that_are_too_few(self):
        r = self.recording(pd.USUAL | pd.RAW)
        r.sample(APP, event=1, tail=r.pack("I4x", 4))
        self.assertIn("a sample is shorter", self.warnings(r))


class Blocked(PerfCase):
    def recording(self, cpu_event):
        cpu_event.ids, cpu_event.fields = (1,), pd.USUAL | pd.ID
        r = with_app(cpu_event, Event(1, 3, ids=(2,), fields=pd.USUAL | pd.ID))
        r.switch(2000 * MS, out=False)
        r.sample(APP + 0x10, period=3 * MS, time=2003 * MS)
        r.sample(APP + 0x20, event=1, time=2004 * MS)
        r.switch(2004 * MS, out=True)
        r.switch(2024 * MS, out=False)
        r.sample(APP + 0x10, period=3 * MS, time=2026 * MS)
        r.sample(APP + 0x30, event=1, time=2026 * MS)
        r.switch(2026 * MS, out=True, preempted=True)
        r.switch(2031 * MS, out=False)
        return r

    def test_time_off_the_cpu_goes_to_the_stack_that_left(self):
        for event in Event(), Event(0, 0):
            r = self.recording(event)
            self.assertEqual(
                self.stacks(r, "--metric", "wall"),
                {"app!+0x10": 6 * MS, "app!+0x20": 20 * MS,
                 "app!+0x30;(waiting for a CPU)": 5 * MS})
            self.assertEqual(self.stacks(r, "--metric", "wall", "--blocked", "exclude"),
                             {"app!+0x10": 6 * MS})
            self.assertEqual(self.stacks(r, "--metric", "samples"), {"app!+0x10": 2})

    def test_a_range_cuts_a_wait(self):
        found = self.leaves(self.recording(Event()), "--metric", "wall", "--range", "10ms:15ms")
        self.assertEqual(found, {"app!+0x20": 5 * MS})

    def test_a_wait_lasts_to_the_end_unless_the_thread_is_gone(self):
        r = with_app()
        r.exit(PID, PID + 2)
        for tid in PID + 1, PID + 2:
            r.switch(2000 * MS, out=True, tid=tid)
        r.sample(APP, time=2009 * MS)
        self.assertEqual(self.leaves(r, "--metric", "wall"), {"(no stack)": 9 * MS, "app!+0x0": 1})
        self.assertIn("context-switches", self.warnings(r))

    def test_without_switches_there_is_no_wall_time(self):
        self.assertNotIn("metric wall", self.info(typical()))
