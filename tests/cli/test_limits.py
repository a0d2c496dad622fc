"""Past each limit the refusal is clear and cheap; and the machine's own limits leave no mess."""

import gzip
import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

import wire
from harness import DEMO, FIXTURES, PROFNAV, Case

MIB = 1 << 20
CHAIN = 1_000_000
# ASan reserves terabytes of addresses, so no cap on them can be set.
SANITIZED = b"__asan_init" in Path(PROFNAV).read_bytes()


def capped(memory=None, file_size=None):
    """Options for a run. The cap on CPU time only ends one that would never finish."""
    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        if memory and not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        if file_size is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    return {"preexec_fn": set_limits}


def bomb(head, unit, size=4096 * MIB):
    """A small gzip file: the head, then the unit over and over for about `size` bytes."""
    block = unit * (4 * MIB // len(unit))
    return gzip.compress(head) + gzip.compress(block) * (size // len(block))


def nested_slices(depth):
    return "[" + "".join(f'{{"ph":"B","name":"f","ts":{i}}},' for i in range(depth))


PERF_HEAD = b"app 1 1.0: 1 cycles:\n\t10 main (/app)\n"
TOTK_HEAD = b"totk-prof 1\nbase 1000\nmodule 1000 1000 a.exe\nrip 1010 1\n"
DTRACE_HEAD = b"\n              a`main+0x1\n                1\n\n"
BPFTRACE_HEAD = b"@[\n    main+1\n]: 1\n"
TRACE_HEAD = b'{"traceEvents":[{"ph":"X","name":"a","ts":1,"dur":1},'
SPEEDSCOPE_HEAD = (b'{"$schema":"https://www.speedscope.app/file-format-schema.json",'
                   b'"shared":{"frames":[{"name":"a"}]},"profiles":[{"unit":"none",')


class Limits(Case):
    def setUp(self):
        super().setUp()
        if "build lacks" in self.run_profnav("-", stdin=gzip.compress(b"a;b 1\n"), status=None).err:
            self.skipTest("this build cannot read gzip")

    def check(self, figure, bombs, *args):
        for name, content in bombs.items():
            with self.subTest(name):
                self.refused(*args, self.write(name, content), saying=[name, "limit", figure],
                             **capped(memory=512 * MIB))

    def test_a_line(self):
        heads = {"folded": b"a;b 1\n", "perf": PERF_HEAD, "totk": TOTK_HEAD,
                 "dtrace": DTRACE_HEAD, "bpftrace": BPFTRACE_HEAD}
        endless = bomb(b"", b"x")
        self.check("64 MiB", {name: gzip.compress(head) + endless for name, head in heads.items()})

    def test_a_line_of_a_map(self):
        head = b"Address  Size     Align Out     In      Symbol\n"
        self.check("64 MiB", {"demo.map": bomb(head, b"x")}, DEMO[0])

    def test_a_string(self):
        self.check("64 MiB", {
            "value": bomb(TRACE_HEAD + b'{"name":"', b"x"),
            "key": bomb(TRACE_HEAD + b'{"', b"x"),
            "skipped": bomb(TRACE_HEAD + b'{"other":["', b"x"),
            "number": bomb(TRACE_HEAD + b'{"ts":', b"1"),
        })

    def test_a_chain(self):
        self.check("1,000,000", {
            "folded": gzip.compress(b"a;b 1\n" + b"f;" * CHAIN + b"f 1\n"),
            "totk": gzip.compress(TOTK_HEAD + b"stack 1" + b" 1010" * (CHAIN + 1) + b"\n"),
            "perf": bomb(PERF_HEAD, b"\t10 f (/app)\n"),
            "dtrace": bomb(DTRACE_HEAD, b"  a`f\n"),
            "bpftrace": bomb(BPFTRACE_HEAD + b"@[\n", b"    f+1\n"),
            "trace": bomb(TRACE_HEAD, b'{"ph":"B","name":"f","ts":2},', 36 * MIB)
            + gzip.compress(b'{"ph":"E","ts":3}]}'),
            "speedscope": bomb(SPEEDSCOPE_HEAD + b'"type":"sampled","samples":[[', b"0,", 4 * MIB)
            + gzip.compress(b'0]],"weights":[1]}]}'),
        })

    def test_a_chain_in_protobuf(self):
        pprof = wire.Pprof().chain("f", 1)
        pprof.sample([1] * (CHAIN + 1), 1)
        node = wire.nflx_node("f", stack=(wire.nflx_call("f"),) * (CHAIN + 1))
        nflx = wire.nflx({0: wire.nflx_node("root"), 1: node}, [1], [0.1], has_node_stack="true")
        self.check("1,000,000", {"pprof": pprof.encode(), "nflx": nflx})

    def test_what_is_held_whole(self):
        comment = wire.field(6, "x" * 1000)
        for name in "pprof/loom.pb", "nflxprofile/stacks.nflxprofile":
            head = (FIXTURES / "formats" / name).read_bytes()
            self.check("33554432 bytes; --max-size", {"held": bomb(head, comment)},
                       "--max-size=32M")
            path = self.write("small", head)
            self.refused(f"--max-size={len(head) - 1}", path, saying="limit")
            self.run_profnav(f"--max-size={len(head)}", path)

    def test_a_chain_at_the_limit_is_read(self):
        path = self.write("deep", "f;" * (CHAIN - 1) + "g 3\n")
        self.assertEqual(self.selves(path, **capped(memory=512 * MIB)), {"g": 3})

    def test_nesting(self):
        self.check("100,000", {
            "arrays": bomb(TRACE_HEAD + b'{"other":', b"["),
            "objects": bomb(TRACE_HEAD + b'{"args":', b'{"a":'),
            "tree": bomb(b'{"startTime":0,"head":', b'{"functionName":"f","children":['),
        })
        self.check("100,000", {"described": bomb(TRACE_HEAD + b'{"args":', b'{"a":')},
                   "--trace-args")

    def test_nesting_below_the_limit_is_read(self):
        deep = b"[" * 99_990 + b"]" * 99_990
        path = self.write("deep", TRACE_HEAD + b'{"ph":"i","other":' + deep + b"}]}")
        self.assertEqual(self.selves("--strict", path), {"a": 1})


class Machine(Case):
    def setUp(self):
        super().setUp()
        self.out = self.write("out/report", "earlier\n")

    def assert_untouched(self):
        self.assertEqual(os.listdir(self.out.parent), ["report"])
        self.assertEqual(self.out.read_text(), "earlier\n")

    def start(self, *args, **options):
        process = subprocess.Popen([PROFNAV, *map(str, args)], env=self.env, cwd=self.folder,
                                   stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    @unittest.skipIf(SANITIZED, "ASan cannot run under a cap on memory")
    def test_memory_runs_out_at_any_stage(self):
        lines = (f"main;a{i % 300};b{i};c;d;e;f;g {i}\n" for i in range(30_000))
        args = "--report", "tree", "--invert", "-o", self.out, self.write("wide", "".join(lines))
        failures = 0
        for memory in range(4 * MIB, 512 * MIB, 2 * MIB):
            if self.run_profnav("--version", status=None, **capped(memory)).returncode:
                continue  # too little even to load the libraries
            done = self.run_profnav(*args, status=None, **capped(memory))
            if done.returncode == 0:
                break
            self.assertEqual((done.returncode, done.err), (1, "profnav: out of memory\n"))
            self.assert_untouched()
            failures += 1
        self.assertGreater(failures, 2)
        self.assertIn("b29999", self.out.read_text())

    @unittest.skipUnless(os.path.exists("/dev/full"), "there is no /dev/full")
    def test_a_full_device(self):
        for what in ("--report", "info"), ("--export", "folded"), ("--help",):
            with self.subTest(what), open("/dev/full", "wb") as full:
                process = self.start(*what, *DEMO, stdout=full)
                self.assertIn(b"(standard output): No space left", process.stderr.read())
                self.assertEqual(process.wait(), 1)

    def test_a_full_disk_leaves_no_partial_file(self):
        for room in 0, 100:
            for what in ("--report", "info"), ("--export", "folded"):
                for path in self.out, self.out.with_name("new"):
                    self.refused(*what, "-o", path, *DEMO, saying=f"{path}: File too large",
                                 **capped(file_size=room))
                    self.assert_untouched()

    def run_into_closed_pipe(self, disposition):
        reader, writer = os.pipe()
        os.close(reader)
        process = self.start("--export", "folded", *DEMO, stdout=writer,
                             preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition))
        os.close(writer)
        return process.stderr.read(), process.wait()

    def test_a_closed_pipe_ends_it_quietly(self):
        self.assertEqual(self.run_into_closed_pipe(signal.SIG_DFL), (b"", -signal.SIGPIPE))

    def test_a_closed_pipe_is_an_error_where_its_signal_is_ignored(self):
        self.assertEqual(self.run_into_closed_pipe(signal.SIG_IGN),
                         (b"profnav: (standard output): Broken pipe\n", 1))

    def test_an_interrupted_write_leaves_no_partial_file(self):
        path = self.write("comb", nested_slices(50_000))  # gigabytes, once folded
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            process = self.start("--export", "folded", "-o", self.out, path,
                                 preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
            while process.poll() is None and not any(
                    file.stat().st_size for file in self.out.parent.glob("report.*")):
                time.sleep(0.002)
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assert_untouched()
