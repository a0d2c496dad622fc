"""Processed Firefox Profiler files, and samply's symbol files."""

import gzip
import json
from decimal import Decimal

from harness import FIXTURES, Case, column

PER_THREAD = FIXTURES / "formats" / "firefox" / "per-thread.json"
SHARED = FIXTURES / "formats" / "firefox" / "shared.json"
SYMBOLS = FIXTURES / "symbols" / "samply" / "mill.syms.json"
NAMED = {"main;grind;sift": 1, "main;grind": 3, "main;nanosleep": 100, "(no stack)": 1}


class Firefox(Case):
    def changed(self, **samples):
        profile = json.loads(SHARED.read_text())
        profile["threads"][0]["samples"].update(samples)
        return self.write("changed.json", json.dumps(profile))

    def test_addresses_keep_their_library(self):
        self.assertEqual(self.selves("--raw", PER_THREAD), {
            "mill!+0x2008": 1, "mill!+0x206c": 2, "mill!+0x20d0": 1, "libc.so.6!+0x1010": 100,
            "(no stack)": 1})
        self.assertEqual(column(self.report("threads", PER_THREAD), "self", "tid"), {31: 105})

    def test_rows_without_cpu_time_are_blocked(self):
        self.assertEqual(self.report("flat", "--blocked", "exclude", PER_THREAD)["total"], 5)
        unknown = self.changed(threadCPUDelta=[0, 0, 0, 0], stack=[2, 2, 2, 2])
        self.assertEqual(self.report("flat", "--blocked", "exclude", unknown)["total"], 4)

    def test_shared_tables(self):
        self.assertEqual(self.folded(SHARED),
                         {"serve;route;hash": 2, "serve;wait": 1, "serve;wait;route": 1})
        self.assertEqual(column(self.report("flat", SHARED), "self", "module"),
                         {"libhash.so": 2, None: 1, "server.js": 1})
        self.assertEqual(self.selves("--range", "1ms:2ms", SHARED), {"wait": 1})

    def test_a_frame_takes_its_callers_category(self):
        self.assertEqual(column(self.report("category", SHARED), "self"), {"Native": 2, "Idle": 2})
        self.assertEqual(self.selves("--blocked", "exclude", SHARED), {"hash": 2})

    def test_other_weights(self):
        path = self.changed(weightType="tracing-ms", weight=[0.5, -2, 1, 1])
        report = self.report("flat", path)
        self.assertEqual((report["unit"], column(report, "self")),
                         ("milliseconds", {"hash": Decimal("1.5"), "wait": -2, "route": 1}))
        self.assertEqual(self.report("flat", self.changed(weightType="bytes"))["unit"], "bytes")

    def test_a_wrong_index_is_damage(self):
        self.refused("--strict", self.changed(stack=[2, 99]), saying="stack that the file lacks")

    def test_raw_gecko_is_named(self):
        table = {"schema": {"stack": 0}, "data": [[0]]}
        gecko = {"meta": {"version": 27}, "threads": [{"samples": table, "stackTable": table}]}
        self.refused(self.write("gecko.json", json.dumps(gecko)), saying="Gecko")

    def test_symbols_that_are_given(self):
        self.assertEqual(self.folded(SYMBOLS, PER_THREAD), NAMED)
        self.assertEqual(column(self.report("category", SYMBOLS, PER_THREAD), "self")["User"], 104)

    def test_symbols_beside_the_profile(self):
        for folder, name in ("a", "p.json.syms.json"), ("b", "p.syms.json"):
            self.write(f"{folder}/{name}", SYMBOLS.read_bytes())
            path = self.write(f"{folder}/p.json.gz", gzip.compress(PER_THREAD.read_bytes()))
            self.assertEqual(self.folded(path), NAMED)
            self.assertEqual(self.folded(path, path.with_name(name)), NAMED)

    def test_symbols_of_another_build_are_not_used(self):
        self.write("p.syms.json", SYMBOLS.read_text().replace('"ab12"', '"ffff"'))
        names = self.selves(self.write("p.json", PER_THREAD.read_bytes()))
        self.assertEqual((names["mill!+0x2008"], names["nanosleep"]), (1, 100))

    def test_broken_symbols_beside_it_are_a_warning(self):
        self.write("p.syms.json", '{"string_table":["a')
        report = self.report("flat", self.write("p.json", PER_THREAD.read_bytes()))
        self.assertEqual(report["total"], 105)
        self.assertIn("no symbols from", report["warnings"][0])
