"""Processed Firefox Profiler files, and samply's symbol files."""

import gzip
import json
import resource
import struct
from decimal import Decimal

from harness import FIXTURES, Case, column

PER_THREAD = FIXTURES / "formats" / "firefox" / "per-thread.json"
SHARED = FIXTURES / "formats" / "firefox" / "shared.json"
FLAGS = FIXTURES / "formats" / "firefox" / "flags.json"
SLABS = FIXTURES / "formats" / "firefox" / "flags.jslb"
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

    def test_many_jobs_leave_a_descriptor_for_the_symbols_beside_it(self):
        paths = [self.write(f"{n}.json", PER_THREAD.read_bytes()) for n in range(20)]
        for path in paths:
            self.write(f"{path.stem}.syms.json", SYMBOLS.read_bytes())
        stacks = self.folded("--jobs", 8, *paths, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_NOFILE, (16, 16)))
        self.assertEqual(stacks, {stack: 20 * weight for stack, weight in NAMED.items()})

    def test_symbols_of_another_build_are_not_used(self):
        self.write("p.syms.json", SYMBOLS.read_text().replace('"ab12"', '"ffff"'))
        names = self.selves(self.write("p.json", PER_THREAD.read_bytes()))
        self.assertEqual((names["mill!+0x2008"], names["nanosleep"]), (1, 100))

    def test_broken_symbols_beside_it_are_a_warning(self):
        self.write("p.syms.json", '{"string_table":["a')
        report = self.report("flat", self.write("p.json", PER_THREAD.read_bytes()))
        self.assertEqual(report["total"], 105)
        self.assertIn("no symbols from", report["warnings"][0])


class Flags(Case):
    def changed(self, meta=(), **tables):
        profile = json.loads(FLAGS.read_text())
        profile["meta"].update(meta)
        for name, columns in tables.items():
            profile["shared"].setdefault(name, {}).update(columns)
        return self.write("changed.json", json.dumps(profile))

    def test_placeholders_are_no_library_or_category(self):
        report = self.report("flat", FLAGS)
        self.assertEqual(column(report, "self", "module"), {"app.js": 10, "libengine.so": 2})
        self.assertEqual(report["warnings"], [])
        self.assertEqual(column(self.report("category", FLAGS), "self"),
                         {"JavaScript": 10, "Idle": 2})
        self.assertEqual(self.report("flat", "--blocked", "exclude", FLAGS)["total"], 10)

    def test_a_line_needs_its_flag(self):
        path = self.changed(frameTable={"flags": [6, 4, 16, 0, 6], "line": [7, 7, 12, 7, 7]})
        self.assertEqual(self.selves("--by", "line", path), {
            "onClick app.js:3": 1, "renderRows app.js:12": 3, "formatCell app.js:20": 6,
            "poll_events": 2})

    def test_a_native_frame_without_an_address_stays_in_its_library(self):
        path = self.changed(frameTable={"flags": [6, 4, 0, 0, 4]},
                            funcTable={"source": [None, 0, 0, 0, 0]})
        self.assertEqual(column(self.report("flat", path), "self", "module"),
                         {"app.js": 10, "libengine.so": 2})

    def test_a_newer_version_is_named(self):
        report = self.report("flat", self.changed({"preprocessedProfileVersion": 72}))
        self.assertEqual(report["total"], 12)
        self.assertIn("version 72 is newer", report["warnings"][0])

    def test_offsets_in_bytes_are_no_times(self):
        path = self.changed({"sampleUnits": {"time": "bytes"}})
        self.refused("--range", "0:1", path, saying="has no times")

    def selves_named(self, name, path):
        return sorted(r["self"] for r in self.report("flat", path)["rows"] if r["name"] == name)

    def test_functions_of_one_name_differ_by_where_they_start(self):
        path = self.changed(funcTable={"name": [0, 1, 1, 1, 4], "lineNumber": [None, 3, 3, 9, None],
                                       "columnNumber": [None, 1, 40, 1, None]})
        self.assertEqual(self.selves_named("onClick", path), [1, 3, 6])

    def test_native_functions_differ_by_symbol_and_not_by_file(self):
        path = self.changed(
            frameTable={"flags": [6, 14, 14, 14, 6], "nativeSymbol": [0, 0, 0, 1, 0]},
            funcTable={"name": [0, 1, 1, 1, 4], "resource": [0] * 5, "source": [None, 0, 1, 0, 0]},
            sources={"filename": [2, 3]}, nativeSymbols={"address": [256, 512]})
        self.assertEqual(self.selves_named("onClick", path), [4, 6])


JSON_SLAB = 10


def numbers(code, values):
    return "bBhHiIfdqQ".index(code), struct.pack(f"<{len(values)}{code}", *values)


def container(*slabs, root=0, version=1):
    """A slab is JSON text, or a type and its bytes."""
    table = body = b""
    for slab in slabs:
        kind, data = (JSON_SLAB, slab.encode()) if isinstance(slab, str) else slab
        table += struct.pack("<3I", kind, 20 + 12 * len(slabs) + len(body), len(data))
        body += data
    return b"\xdc\xdfJSLB\1\0" + struct.pack("<3I", version, len(slabs), root) + table + body


class Slabs(Case):
    def root(self, **samples):
        profile = json.loads(FLAGS.read_text())
        profile["threads"][0]["samples"].update(samples)
        return json.dumps(profile, indent=1)

    def save(self, *slabs, **options):
        return self.write("p.jslb", container(*slabs, **options))

    def test_it_reads_as_its_json_does(self):
        for view in "flat", "category", "timeline":
            self.assertEqual(self.report(view, SLABS), self.report(view, FLAGS))
        self.assertEqual(self.folded(stdin=gzip.compress(SLABS.read_bytes())), self.folded(FLAGS))

    def test_every_type_of_number(self):
        root = self.root(stack=[2, 3], weight={"$s": 1})
        for code, weights in {"b": (-128, 127), "B": (1, 255), "h": (-2**15, 5), "H": (1, 65535),
                              "i": (-2**31, 5), "I": (1, 2**32 - 1), "q": (-2**60 - 1, 5),
                              "Q": (1, 2**60 + 1), "f": (-0.5, 3.25), "d": (0.1, 123456789.1),
                              }.items():
            with self.subTest(code):
                self.assertEqual(self.selves("--strict", self.save(root, numbers(code, weights))),
                                 {"renderRows": Decimal(str(weights[0])),
                                  "formatCell": Decimal(str(weights[1]))})

    def test_long_empty_and_repeated_slabs(self):
        root = self.root(stack={"$s": 1}, weight={"$s": 1}, timeDeltas={"$s": 2})
        path = self.save(root, numbers("i", [2, 3] * 100000), numbers("d", []))
        self.assertEqual(self.selves(path), {"renderRows": 200000, "formatCell": 300000})

    def test_a_name_is_no_reference(self):
        path = self.save(self.root().replace('"formatCell"', json.dumps('{"$s": 0}')))
        self.assertEqual(self.selves("--raw", path)['{"$s": 0}'], 6)

    def test_symbols_beside_it(self):
        self.write("p.syms.json", SYMBOLS.read_bytes())
        path = self.write("p.jslb.gz", gzip.compress(container(PER_THREAD.read_text())))
        self.assertEqual(self.folded(path), NAMED)

    def test_damage_is_named(self):
        root = self.root(weight={"$s": 1})
        doubling = [json.dumps([{"$s": n}] * 2) for n in range(2, 60)] + ["1"]
        for slabs, saying in (([], "slab 1 is used, but"), (['{"$s":0}'], "slab 0 leads back"),
                              ([(11, b"")], "unknown type 11"), ([(4, b"12345")], "inside a num"),
                              (doubling, "limit of 64 times")):
            self.refused(self.save(root, *slabs), saying=["p.jslb: ", saying])
        self.refused(self.save(root, version=2), saying="version 2")
        self.refused(self.save(numbers("i", [1])), saying="is not JSON")
        self.refused(self.save('{"meta": ?'), saying=["p.jslb (unpacked)", "bad JSON at byte 9"])
        self.refused(self.write("cut", SLABS.read_bytes()[:-1]), saying="cut short")
        self.refused("--max-size", "100", SLABS, saying=["limit", "100"])
