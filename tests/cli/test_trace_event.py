"""Trace Event JSON: nesting, CPU time, arguments, and the dialects of Luau and Hermes."""

import json
import random
import shutil
import subprocess
from collections import Counter
from decimal import Decimal

from harness import FIXTURES, Case, column

SLICES = FIXTURES / "formats" / "trace-event" / "slices.json"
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
        self.assertEqual(self.folded(path), {"a": 2, "a;b": 4, "c": 2, "c;d": 3, "open": 1,
                                             "open;e": 4})
        self.assertEqual(len(self.report("flat", "--strict", path)["warnings"]), 3)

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
