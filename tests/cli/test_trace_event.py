"""Trace Event JSON: nesting, CPU time, arguments, and the dialects of Luau and Hermes."""

import json
import random
import shlex
import shutil
import subprocess
from collections import Counter
from decimal import Decimal

from harness import FIXTURES, Case, column

SLICES = FIXTURES / "formats" / "trace-event" / "slices.json"
HEADERS = FIXTURES / "formats" / "trace-event" / "headers.json"
PY_SPY = FIXTURES / "formats" / "trace-event" / "py-spy.json"
HERMES = FIXTURES / "formats" / "trace-event" / "hermes.json"

TEMPLATES = """
template <int N> struct Count {
    static constexpr long value() {
        long sum = 0;
        for (long i = 0; i < N; i++) sum += i % 7;
        return sum;
    }
};
template <int N> long planted() { constexpr long sum = Count<N>::value(); return sum; }
template <class T> T cheap(T x) { return x; }
int main() { return cheap(1) + cheap('a') + planted<100000>(); }
"""


def event(phase, name, ts, **more):
    return {"ph": phase, "ts": ts, "pid": 1, "tid": 1, **({"name": name} if name else {}), **more}


def whole(name, start, end, **more):
    return event("X", name, start, dur=end - start, **more)


class Slices(Case):
    def trace(self, *events):
        return self.write("trace.json", json.dumps(events))

    def test_self_time_by_stack(self):
        self.assertEqual(self.folded(SLICES), {
            "fire": 60, "fire;glaze": 40, "wedge": Decimal("19.5"), "wedge;knead": 20})
        report = self.report("threads", SLICES)
        self.assertEqual((report["format"], report["unit"], report["warnings"]),
                         ("trace-event", "microseconds", []))
        self.assertEqual(column(report, "self"), {"kiln": 100, "wheel": Decimal("39.5")})
        self.assertEqual(column(self.report("category", SLICES), "self"),
                         {"heat": 60, "paint": 40, "clay": Decimal("39.5")})

    def test_cpu_time_is_a_second_metric(self):
        self.assertEqual(self.selves("--metric", "cpu", SLICES),
                         {"fire": 30, "glaze": 35, "wedge": 7, "knead": 8})

    def test_a_range_cuts_slices(self):
        self.assertEqual(self.selves("--range", "1010us:1025us", "--thread", "1", SLICES),
                         {"fire": 10, "glaze": 5})

    def test_arguments_tell_slices_apart(self):
        self.assertEqual(self.selves("--trace-args", SLICES), {
            "fire": 60, "glaze [blue]": 30, "glaze [réd]": 10, "wedge": Decimal("19.5"),
            "knead [n=3, of=[1, {a=null}]]": 20})
        long = self.trace(*(event("X", "f", n, dur=1, args={"a": "x" * 9000 + str(n)})
                            for n in range(2)))
        self.assertEqual([len(name) < 3000 for name in self.selves("--trace-args", long)],
                         [True, True])

    def test_unmatched_unclosed_and_overlong_slices(self):
        path = self.trace(
            event("E", "stray", -5), event("B", "a", 0), event("B", "b", 2), event("E", "z", 3),
            event("E", "a", 6), event("X", "c", 10, dur=5), event("X", "d", 12, dur=8),
            event("B", "open", 30), event("X", "e", 31, tdur=4))
        self.assertEqual(self.folded(path), {"a": 2, "a;b": 4, "c": 2, "d": 8, "open": 1,
                                             "open;e": 4})
        self.assertEqual(len(self.report("flat", "--strict", path)["warnings"]), 3)

    def test_a_slice_that_lies_mostly_outside_another_is_its_neighbour(self):
        path = self.trace(whole("job", 0, 1000), whole("fetch", 100, 300),
                          whole("poll", 200, 300), whole("unpack", 299, 699),
                          whole("verify", 350, 600))
        self.assertEqual(self.folded(path), {"job": 401, "job;fetch": 100, "job;fetch;poll": 99,
                                             "job;unpack": 150, "job;unpack;verify": 250})
        self.assertIn("the overlap counts once (1)", self.report("flat", path)["warnings"][0])

    def test_the_rest_of_a_child_follows_its_parent_with_its_own_children(self):
        path = self.trace(whole("a", 0, 110), whole("b", 5, 100), whole("c", 10, 120),
                          whole("d", 90, 105), whole("e", 112, 115))
        self.assertEqual(self.folded(path), {"a": 5, "a;b": 5, "a;b;c": 80, "a;b;c;d": 10,
                                             "a;c;d": 5, "a;c": 5, "c": 7, "c;e": 3})

    def test_a_split_slice_keeps_its_cpu_time(self):
        path = self.trace(whole("a", 0, 100, tdur=90), whole("b", 20, 120, tdur=50))
        self.assertEqual(self.folded("--metric", "cpu", path), {"a": 50, "a;b": 40, "b": 10})

    def test_the_total_is_the_time_that_overlapping_slices_cover(self):
        rng = random.Random(5)
        for longest in 10, 100, 3000:
            starts = [rng.randrange(3000) for _ in range(400)]
            spans = [(start, start + rng.randrange(longest)) for start in starts]
            path = self.trace(*(whole(rng.choice("abc"), *span) for span in spans))
            self.assertEqual(self.report("flat", path)["total"],
                             len({now for span in spans for now in range(*span)}))

    def test_slices_that_all_overlap_make_few_stacks(self):
        path = self.trace(*(whole(f"f{n}", n, n + 10000) for n in range(2000)))
        self.assertEqual(self.report("flat", path)["total"], 11999)
        self.assertLess(len(self.folded(path)), 2100)

    def test_an_empty_slice_may_be_written_backwards(self):
        path = self.trace(
            event("B", "oven", 0), event("E", "tick", 2), event("E", "tock", 2),
            event("B", "tock", 2), event("B", "tick", 2), event("B", "heat", 4),
            event("E", "heat", 6), event("B", "heat", 6), event("E", "heat", 7),
            event("E", "oven", 10))
        self.assertEqual(self.folded(path), {"oven": 7, "oven;heat": 3})
        self.assertEqual(self.report("flat", path)["warnings"], [])

    def test_a_stray_end_cancels_no_begin_of_another_time_or_thread(self):
        path = self.trace(event("E", "a", 1), event("B", "a", 2), event("E", "a", 5),
                          event("E", "a", 9), event("B", "a", 9, tid=2), event("E", "a", 13, tid=2))
        self.assertEqual(self.folded(path), {"a": 7})

    def test_clangs_async_headers_are_slices(self):
        expected = {"Frontend": 10, "Frontend;Source [big.h]": 40,
                    "Frontend;Source [big.h];Source [first.h]": 20,
                    "Frontend;Source [big.h];ParseClass": 10, "Frontend;ParseClass": 1,
                    "Frontend;Source [next.h]": 19}
        self.assertEqual(self.folded("--trace-args", HEADERS), expected)

    def test_clangs_headers_may_have_been_sorted(self):
        path = self.trace(*(event(phase, "Source", ts, cat="Source", id=0)
                            for phase, ts in zip("bbee", (0, 2, 5, 9))))
        self.assertEqual(self.folded(path), {"Source": 6, "Source;Source": 3})

    def test_the_option_that_a_warning_names_leaves_out_the_summary(self):
        bazel = {"cat": "critical path component", "tid": 0}
        torch = {"cat": "Trace", "pid": "Spans", "tid": "PyTorch Profiler"}
        for writer, summaries in {
            "Clang": [whole("Total ExecuteCompiler", 0, 60, tid=2),
                      whole("Total Frontend", 0, 40, tid=3)],
            "Critical Path": [whole("action 'Compiling a.cc'", 0, 60, **bazel),
                              whole("runfiles for //a", 60, 100, **bazel)],
            "PyTorch": [whole("PyTorch Profiler (0)", 0, 100, **torch)],
        }.items():
            path = self.trace(whole("action 'of its own'", 0, 70), *summaries)
            report = self.report("flat", path)
            [warning] = report["warnings"]
            self.assertEqual(report["total"], 170)
            self.assertIn(writer, warning)
            option = shlex.split(warning[warning.index(" --"):])[:2]
            self.assertEqual(self.selves(*option, path), {"action 'of its own'": 70})

    def test_py_spy_gives_files_and_lines(self):
        self.assertEqual(column(self.report("flat", PY_SPY), "total", "module"),
                         {"app.py": 40, "threading.py": 50})
        self.assertEqual(self.selves("--by", "line", PY_SPY),
                         {"run app.py:12": 30, "run app.py:13": 10, "run threading.py:982": 10})
        other = self.trace(*(whole("read", n, n + 1, args={"filename": f"{n}.txt"})
                             for n in (1, 2)))
        self.assertEqual([row["self"] for row in self.report("flat", other)["rows"]], [2])

    def test_a_function_is_known_by_its_file_and_first_line(self):
        def functions(path):
            return sorted((row["file"], row["self"]) for row in self.report("flat", path)["rows"])

        self.assertEqual(functions(PY_SPY), [("app.py", 40), ("lib/threading.py", 10)])
        viztracer = self.trace(whole("run (a.py:3)", 0, 1, cat="fee"),
                               whole("run (a.py:9)", 1, 3, cat="fee"))
        self.assertEqual(functions(viztracer), [("a.py", 1), ("a.py", 2)])
        frames = {line: {"name": f"run(a.js:{line}:5)", "funcLine": first, "funcColumn": "1"}
                  for line, first in ((4, "3"), (5, "3"), (10, "9"))}
        samples = [{"ts": ts, "sf": frame} for ts, frame in enumerate((4, 5, 10, 10))]
        hermes = self.write("h", json.dumps({"stackFrames": frames, "samples": samples}))
        self.assertEqual(functions(hermes), [("a.js", 1), ("a.js", 2)])

    def test_shuffled_random_slices_match_a_plain_count(self):
        rng = random.Random(3)
        events, expected, stack = [], Counter(), []
        for now in range(3000):
            if stack and (rng.random() < 0.5 or len(stack) >= 3000 - now):
                name, start = stack.pop()
                events += rng.choice([[event("X", name, start, dur=now - start)],
                                      [event("B", name, start), event("E", name, now)]])
            elif now < 2900:
                stack.append((rng.choice("abc"), now))
            if stack:
                expected[";".join(name for name, _ in stack)] += 1
        rng.shuffle(events)
        self.assertEqual(self.folded(self.trace(*events)), expected)

    def test_ids_may_be_names_or_absent(self):
        path = self.trace(event("X", "a", 0, dur=3, pid="GPU", tid="stream 7"),
                          {"ph": "X", "name": "b", "ts": 1, "dur": 1})
        self.assertEqual(self.folded(path), {"a": 3, "b": 1})
        self.assertEqual(self.selves("--thread", "stream", path), {"a": 3})

    def test_luau(self):
        text = r"""[
{"name": "check", "cat": "Frontend", "ph": "B", "ts": 10, "pid": 0, "tid": 1},
{"name": "parse", "ph": "B", "ts": 12, "pid": 0, "tid": 1, "args": {"name": "C:\games\"}},
{"ph": "E", "ts": 15, "pid": 0, "tid": 1},
{"name": "lint", "ph": "B", "ts": 15, "pid": 0, "tid": 1, "args": {"name": "say "hi""}},
{"ph": "E", "ts": 19, "pid": 0, "tid": 1},
{"ph": "E", "ts": 20, "pid": 0, "tid": 1},
"""
        for ending in "", "{}]":
            path = self.write("trace.json", text + ending)
            self.assertEqual(self.folded(path), {"check": 3, "check;parse": 3, "check;lint": 4})
            warnings = self.report("flat", path)["warnings"]
            self.assertEqual([w.split(":")[1] for w in warnings], ["3", "5"])

    def test_only_a_cut_inside_an_event_is_damage(self):
        whole = "[" + json.dumps(event("X", "a", 0, dur=3))
        for ending in "", ",", ",\n", ",]":
            self.assertEqual(self.selves("--strict", self.write("t", whole + ending)), {"a": 3})
        cut = self.write("t", whole + ',{"ph":"X","name":"b","ts":5,"dur":1')
        self.assertEqual(self.selves(cut), {"a": 3})
        self.refused("--strict", cut, saying="cut short at byte")

    def test_hermes(self):
        self.assertEqual(self.folded(HERMES), {"render;paint": 300, "render": 100})
        self.assertEqual(self.selves("--metric", "samples", HERMES), {"paint": 3, "render": 1})

    def test_a_trace_without_slices_says_so(self):
        self.refused(self.trace(event("i", "mark", 1)), saying="only B, E and X")

    def test_clang_shows_a_planted_template(self):
        if not shutil.which("clang"):
            self.skipTest("clang is not installed")
        self.write("plant.cpp", TEMPLATES)
        done = subprocess.run(["clang", "-std=c++17", "-c", "-ftime-trace",
                               "-ftime-trace-granularity=0", "plant.cpp"],
                              cwd=self.folder, capture_output=True)
        if done.returncode:
            self.skipTest("clang refuses -ftime-trace")
        totals = column(self.report("flat", "--trace-args", "--match", "^InstantiateFunction",
                                    "plant.json"), "total")
        self.assertEqual(max(totals, key=totals.get), "InstantiateFunction [planted<100000>]")
