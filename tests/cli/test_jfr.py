"""Reading JDK Flight Recorder files."""

import json
import re
import resource
import shutil
import struct
import subprocess
from collections import Counter
from decimal import Decimal

from flight import SECOND, START, Chunk, record, stack, thread, varint
from harness import FIXTURES, Case, column

JDK = FIXTURES / "formats" / "jfr" / "jdk.jfr"
ASYNC = JDK.with_name("async-profiler.jfr")
WORK = stack("a/App main", "a/App work")


def one_sample(**options):
    return Chunk(**options).add("ExecutionSample", 0, WORK)


def patched(data, offset, value):
    return data[:offset] + struct.pack(">Q", value) + data[offset + 8:]


class JfrCase(Case):
    def saved(self, *chunks, name="a.jfr"):
        return self.write(name, b"".join(c if isinstance(c, bytes) else c.bytes() for c in chunks))

    def labels(self, key, *args):
        rows = [row for row in self.report("labels", *args)["rows"] if row["key"] == key]
        return column({"rows": rows}, "self")

    def threads(self, *args):
        return sorted((row["tid"] or 0, row["name"], row["self"])
                      for row in self.report("threads", *args)["rows"])

    def info(self, *args):
        return re.sub(" +", " ", self.run_profnav("--report", "info", *args).out)


class Jdk(JfrCase):
    def test_each_chunk_has_its_own_ids_and_clock(self):
        self.assertEqual(self.folded("--strict", JDK), {
            "wool.Loom.main;wool.Loom.weave": 2, "wool.Loom$$Lambda.run;wool.Loom.spin": 1})
        self.assertEqual(self.selves("--range", "1.1:1.2", JDK), {"wool.Loom.spin": 1})
        self.assertEqual(self.selves("--range", "2:2.1", JDK), {"wool.Loom.weave": 1})
        self.assertEqual(self.threads(JDK), [(7, "main", 2), (8, "spinner-\N{SHEEP}", 1)])

    def test_lines(self):
        self.assertEqual(self.selves("--by", "line", JDK),
                         {"wool.Loom.weave :12": 2, "wool.Loom.spin :20": 1})

    def test_a_native_method_is_java_and_no_cpu_time(self):
        self.assertEqual(self.selves("--metric", "native", JDK), {"sun.nio.ch.Net.accept": 1})
        self.assertEqual(self.selves("--metric", "native", "--own", JDK), {"wool.Loom.main": 1})

    def test_waits_are_blocked_and_a_range_cuts_them(self):
        self.assertEqual(self.selves("--metric", "lock", JDK), {"(no stack)": 1000})
        self.assertEqual(self.labels("class", "--metric", "lock", JDK), {"wool.Yarn": 1000})
        self.assertEqual(self.selves("--metric", "park", "--range", "1.8:2", JDK),
                         {"wool.Loom.weave": SECOND // 20})
        for metric in "lock", "park":
            self.assertEqual(self.selves("--metric", metric, "--blocked", "exclude", JDK), {})

    def test_cpu_time_and_its_losses(self):
        chunk = Chunk(ticks=2 * SECOND).add("ThreadPark", duration=9)
        chunk.add("CPUTimeSample", 0, WORK, samplingPeriod=40)
        report = self.report("flat", self.saved(chunk.add("CPUTimeSamplesLost", lostSamples=5)))
        self.assertEqual((report["metric"], report["total"]), ("cpu", 20))
        self.assertIn("lost 5 samples", report["warnings"][0])

    def test_buffers_count_only_where_the_whole_file_has_no_allocation_samples(self):
        buffers = Chunk().add("ObjectAllocationInNewTLAB", allocationSize=1, tlabSize=100)
        buffers.add("ObjectAllocationInNewTLAB", allocationSize=20)
        buffers.add("ObjectAllocationOutsideTLAB", allocationSize=3)
        sampled = Chunk().add("ObjectAllocationSample", weight=7)
        for chunks, total in ([buffers], 123), ([buffers, sampled], 7), ([sampled, buffers], 7):
            report = self.report("flat", self.saved(*chunks))
            self.assertEqual((report["unit"], report["total"]), ("bytes", total))

    def test_classes_are_spelled_as_in_source(self):
        names = {"[[I": "int[][]", "[Ljava/lang/Object;": "java.lang.Object[]", "B": "B",
                 "[LB;": "B[]", "a/b2/C$1": "a.b2.C$1", "a/C$$anonfun$f$1": "a.C$$anonfun$f$1",
                 "a/LambdaForm$MH+0x00007f00/5": "a.LambdaForm$MH"}
        chunk = Chunk()
        for name in names:
            chunk.add("ObjectAllocationSample", of=name, weight=1)
        self.assertEqual(self.labels("class", self.saved(chunk)), dict.fromkeys(names.values(), 1))

    def test_lambdas_compare_between_runs(self):
        def run(name, *suffixes):
            chunk = Chunk()
            for suffix in suffixes:
                chunk.add("ExecutionSample", 0, stack(f"Shop$$Lambda{suffix} run"))
            return self.saved(chunk, name=name)

        base = run("base", "$67/1713506400", "$71+0x00007facc80420d0/346224929", "+0x00007f/3")
        new = run("new", "/0x000000007f03fc00", "$5.0x00007c2aa8001220")
        rows = self.report("flat", "--base", base, new)["rows"]
        self.assertEqual([(row["name"], row["self"], row["base_self"]) for row in rows],
                         [("Shop$$Lambda.run", 2, 3)])

    def test_threads(self):
        chunk = Chunk()
        for each in (thread("DestroyJavaVM", 7, 30), thread("main", 7, 1), ("GC", 9, None, 0),
                     thread("job", 0, 7), thread("job", 0, 8), thread("", 0, 40)):
            chunk.add("ExecutionSample", 0, WORK, each)
        self.assertEqual(self.threads(self.saved(chunk)), [
            (7, "job", 1), (7, "main", 2), (8, "job", 1), (9, "GC", 1), (40, "(virtual)", 1)])

    def test_fields_are_found_by_name_and_strings_take_every_form(self):
        chunk = Chunk(**{
            "jdk.ExecutionSample": "extra:*int sampledThread:&Thread stackTrace:&StackTrace",
            "jdk.types.StackTrace": "frames:*&StackFrame"})
        pooled = b"\2" + chunk.encode("&String", "pooled")
        for tid, name in enumerate((pooled, b"\5\2\xe9t"), 1):
            chunk.add("ExecutionSample", 0, WORK[1:], thread(name, tid), extra=(-1, 2))
        self.assertEqual(self.threads(self.saved(chunk)), [(1, "pooled", 1), (2, "\xe9t", 1)])
        self.assertEqual(self.folded(self.saved(chunk)), {"a.App.main;a.App.work": 2})

    def test_files_that_go_on_from_each_other_are_one_capture(self):
        chunks = [one_sample(start=START + n * SECOND) for n in range(3)]
        self.saved(one_sample(start=START + 9 * SECOND), name="other.jfr")
        for n, chunk in enumerate(chunks):
            self.saved(chunk, name=f"repository/{n}.jfr")
            self.saved(*chunks[:n + 1], name=f"dumps/{n}.jfr")
        for folder, warnings in ("repository", 0), ("dumps", 1):
            report = self.report("flat", "--strict", folder, "--range", "2:3")
            self.assertEqual((report["total"], len(report["warnings"])), (1, warnings))
            self.assertEqual(self.labels("capture", folder, "other.jfr"),
                             {f"{folder}/0.jfr": 3, "other.jfr": 1})
        rows = self.report("flat", "--base", "repository/0.jfr", "repository/1.jfr")["rows"]
        self.assertEqual({(row["total"], row["base_total"]) for row in rows}, {(1, 1)})

    def test_a_file_that_goes_on_from_another_says_that_it_is_not_followed(self):
        files = [self.saved(one_sample(start=START + n * SECOND), name=f"{n}.jfr") for n in (0, 1)]
        done = self.run_profnav("--report", "flat", "--follow", "--duration", "0.1", *files)
        self.assertIn("1.jfr: not followed", done.err)

    def test_the_waits_of_a_file_that_is_left_out_go_with_it(self):
        good = self.saved(one_sample(), name="good.jfr")
        chunk = Chunk(**{"jdk.JavaMonitorEnter": "duration:long"})
        for _ in range(100):
            chunk.add("JavaMonitorEnter", duration=5)
        waits = self.saved(chunk, name="bad.jfr").read_bytes()
        bad = self.write("bad.jfr", waits + waits[:5] + b"\x09" + waits[6:])
        done = self.run_profnav("--report", "flat", "--label", "state=running", bad, good)
        self.assertRegex(done.err, r"\A.*bad.jfr: left out.*\n\Z")

    def test_more_recordings_in_several_files_than_descriptors(self):
        for n in range(80):
            self.saved(one_sample(start=START + (n + n // 2) * SECOND), name=f"all/{n:02}.jfr")
        done = self.run_profnav("--report", "info", "all", preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_NOFILE, (32, 32)))
        self.assertEqual(done.out.count("2, of one recording"), 40)

    def test_a_wait_for_a_monitor_has_its_kind_and_holder(self):
        chunk = Chunk(**{"jdk.JavaMonitorEnter": "duration:long previousOwner:&Thread"})
        path = self.saved(chunk.add("JavaMonitorEnter", duration=5, previousOwner=thread("h", 2)))
        self.assertEqual(self.labels("holder", path), {"h": 5})
        self.assertEqual(self.labels("wait", path), {"a lock": 5})

    def test_native_methods_that_wait_are_blocked(self):
        chunk = Chunk()
        for frame in "sun/nio/ch/Net accept", "a/Zip deflate":
            chunk.add("NativeMethodSample", 0, stack(frame))
        self.assertEqual(self.selves("--blocked", "exclude", self.saved(chunk)),
                         {"a.Zip.deflate": 1})

    def test_info_shows_no_other_setting(self):
        info = self.info(JDK)
        for line in "recorded 2023-11-14 22:13:20", "chunks 2", "truncated stacks 1 of 7":
            self.assertIn(line, info)
        path = self.saved(one_sample().add("ActiveSetting", name="filter", value="secret"))
        self.assertNotIn("secret", self.info(path))


class AsyncProfiler(JfrCase):
    def test_native_frames_have_modules(self):
        self.assertEqual(self.folded("--strict", ASYNC), {"Loom.main;write;sys_write": 1})
        self.assertEqual(column(self.report("category", "--metric", "wall", ASYNC), "self"),
                         {"Java runtime": 6, "stubs and native code": 1})
        self.assertEqual(column(self.report("category", ASYNC), "self"), {"kernel": 1})
        self.assertEqual(self.selves("--own", "--metric", "wall", ASYNC), {"Loom.main": 7})

    def test_wall_samples_beside_those_of_the_cpu(self):
        self.assertEqual(self.labels("state", "--metric", "wall", ASYNC),
                         {"STATE_SLEEPING": 6, "STATE_RUNNABLE": 1})
        self.assertEqual(self.selves("--metric", "wall", "--blocked", "exclude", ASYNC),
                         {"call_stub": 1})
        self.assertEqual(self.selves("--metric", "wall", "--range", "0.5:0.75", ASYNC),
                         {"Parker::park": 3})

    def test_the_first_chunk_says_what_all_samples_are(self):
        def recording(event):
            first, second = one_sample(by_async_profiler=True), one_sample(by_async_profiler=True)
            return self.saved(first.add("ActiveSetting", name="event", value=event), second)

        for metric in "samples", "wall":
            self.assertEqual(self.selves("--metric", metric, recording("wall")), {"a.App.work": 2})
        info = self.info(recording("branch-misses"))
        self.assertIn("event branch-misses", info)
        self.assertNotIn("wall", info)


class Findings(JfrCase):
    def why(self, *args):
        return [(row["kind"], row["text"]) for row in self.report("why", *args)["rows"]]

    def busy(self, *stacks):
        chunk = Chunk()
        for n in range(200):
            chunk.add("ExecutionSample", n / 200, stacks[n % len(stacks)])
        return chunk

    def test_only_marked_chains_are_cut_and_only_in_their_metric(self):
        run = "java/lang/Thread run"
        chunk = self.busy(stack(run, "a/App work"), stack("a/Worker run", run, "a/App work"),
                          WORK, stack("a/App work", truncated=True))
        path = self.saved(chunk.add("ObjectAllocationSample", 0, WORK, weight=8))
        doubt, = [text for kind, text in self.why(path) if kind == "trust"]
        self.assertRegex(doubt, r"^25\.0% .* cut short.*stackdepth=2048")
        self.assertEqual(self.why("--metric", "alloc", path),
                         [("hot", "a.App.work holds 100% of all alloc.")])

    def test_waits_are_judged_apart_from_samples(self):
        locks = "java/util/concurrent/locks/"
        park = f"{locks}LockSupport park"
        chunk = self.busy(WORK)
        for at in 0.1, 0.2, 0.3:
            def wait(event, tid, *frames):
                chunk.add(event, at, stack("a/App main", *frames), thread(f"t{tid}", tid),
                          duration=SECOND // 10)
            wait("JavaMonitorEnter", 1, "a/App pay")
            wait("ThreadPark", 2, "a/App book", f"{locks}ReentrantLock lock", park)
            wait("ThreadPark", 3, "a/App serve", park)
        path = self.saved(chunk)
        self.assertEqual(self.why("--metric", "lock", path), [
            ("wait", "t1 waits for a lock in a.App.pay: 300 ms, at least 30.0% of its time.")])
        self.assertEqual(self.why("--metric", "park", path), [
            ("wait", "t2 waits for a lock in a.App.book: 300 ms, at least 30.0% of its time.")])
        self.assertIn("the metric lock", self.run_profnav("--report", "why", path).out)


class Damage(JfrCase):
    def test_versions(self):
        for version, saying in ((0, 9), "0.9 is too old"), ((3, 0), "3.0 is too new"):
            self.refused(self.saved(one_sample().bytes(version)), saying=saying)
        self.refused(self.saved(one_sample().bytes(flags=0)), saying="uncompressed integers")
        self.assertIn("2.2 is newer", self.run_profnav(self.saved(one_sample().bytes((2, 2)))).err)

    def test_no_samples(self):
        self.refused(self.saved(Chunk().add("CPULoad", machineTotal=1)), saying="no samples")

    def test_a_chunk_that_is_still_open_counts(self):
        done = self.run_profnav("--strict", self.saved(one_sample().bytes(is_open=True)))
        self.assertIn("still writing", done.err)

    def test_a_bad_chunk_is_left_out(self):
        good, endless = one_sample().bytes(), one_sample(Loop="next:Loop")
        endless.pools["Loop"] = {b"": 1}
        for bad, saying, total in (
                (patched(good, 24, 0), "never completed", 2),
                (patched(good, 24, 70), "damaged metadata", 2),
                (patched(good, 16, 68), "damaged constants", 2),
                (endless.bytes(), "damaged constants", 2),
                (patched(good, 56, 0), "damaged header", 2),
                (patched(good, 8, 0), "size is wrong", 1),
                (patched(good, 8, 2**62), "cut short", 1),
                (b"junk", "no JFR chunk", 1)):
            with self.subTest(saying):
                report = self.report("flat", self.saved(good, bad, good))
                self.assertEqual(report["total"], total)
                self.assertRegex(report["warnings"][0], f"a.jfr: byte {len(good)}: .*{saying}")

    def test_a_bad_record(self):
        short = record(Chunk().ids["ExecutionSample"], varint(1))
        for bad, saying, total in (short, "a damaged jdk.Exec", 2), (b"\0", "rest of its chunk", 1):
            chunk = one_sample()
            chunk.events += bad
            report = self.report("flat", self.saved(chunk.add("ExecutionSample", 0, WORK)))
            self.assertEqual(report["total"], total)
            self.assertIn(saying, report["warnings"][0])

    def test_one_chunk_at_a_time_is_held(self):
        data = one_sample().bytes()
        path = self.saved(data, one_sample(start=START + 1))
        self.assertEqual(self.selves("--max-size", len(data), path), {"a.App.work": 2})
        self.refused("--max-size", len(data) - 1, path, saying="--max-size")


PROGRAM = """
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.*;

public class Mill {
    static volatile Object kept;

    static void grind() {
        long hash = 1;
        for (int i = 0; i < 300000; i++)
            hash = hash * 31 + hash % 1009;
        kept = new long[(int) (hash & 1) + 50000];
    }

    static void work() {
        for (long end = System.nanoTime() + 300000000; System.nanoTime() < end; grind())
            synchronized (Mill.class) { LockSupport.parkNanos(2000000); }
    }

    public static void main(String[] args) throws Exception {
        Recording recording = new Recording();
        recording.enable("jdk.ExecutionSample").with("period", "1 ms");
        for (String event : "JavaMonitorEnter ThreadPark ObjectAllocationOutsideTLAB".split(" "))
            recording.enable("jdk." + event).withStackTrace().withoutThreshold();
        recording.start();
        Thread other = new Thread(Mill::work, "miller");
        other.start();
        work();
        new Recording().start(); // ends a chunk
        work();
        other.join();
        recording.dump(java.nio.file.Paths.get("mill.jfr"));
    }
}
"""


def nanoseconds(duration):
    return int(Decimal(duration.removeprefix("PT").removesuffix("S")) * SECOND)


def chain_of(event):
    def name(method):
        owner = re.sub(r"(?<=\$\$Lambda)\$\d+|[+/.]\d.*", "", method["type"]["name"])
        return f"{owner.replace('/', '.')}.{method['name']}"
    frames = (event["stackTrace"] or {"frames": []})["frames"]
    return ";".join(name(frame["method"]) for frame in reversed(frames)) or "(no stack)"


class Recorded(JfrCase):
    def tool(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True).stdout

    def test_agrees_with_jfr_print(self):
        if not all(map(shutil.which, ("java", "javac", "jfr"))):
            self.skipTest("no JDK is installed")
        self.tool("java", self.write("Mill.java", PROGRAM))
        printed = json.loads(self.tool("jfr", "print", "--json", "--stack-depth", "99", "mill.jfr"))
        for metric, kind, weigh in (
                ("samples", "ExecutionSample", lambda event: 1),
                ("alloc", "ObjectAllocationOutsideTLAB", lambda event: event["allocationSize"]),
                ("lock", "JavaMonitorEnter", lambda event: nanoseconds(event["duration"])),
                ("park", "ThreadPark", lambda event: nanoseconds(event["duration"]))):
            events = [event["values"] for event in printed["recording"]["events"]
                      if event["type"] == f"jdk.{kind}"]
            chains, threads = Counter(), Counter()
            for event in events:
                chains[chain_of(event)] += weigh(event)
                threads[(event.get("sampledThread") or event["eventThread"])["osThreadId"]] += \
                    weigh(event)
            asked = "--strict", "--metric", metric, "mill.jfr"
            self.assertTrue(events, kind)
            # jfr turns ticks into time through a double, which can cost each wait a nanosecond.
            slack = len(events) if metric in ("lock", "park") else 0
            for ours, theirs in ((self.folded(*asked), chains),
                                 (column(self.report("threads", *asked), "self", "tid"), threads)):
                self.assertEqual(set(ours), set(+theirs))
                self.assertLessEqual(sum(abs(ours[key] - theirs[key]) for key in ours), slack)
