"""What each reader says of a sample besides its stack: its thread, process and labels."""

import gzip
import json

from harness import Case
from wire import Pprof, field, message, nflx, nflx_call, nflx_node

RUN = "totk-prof 1\nbase 400000\nmodule 400000 3000 game.exe\n"
A, B, C = "game.exe!+0x10", "game.exe!+0x20", "game.exe!+0x30"


class LabelCase(Case):
    def labels(self, *args):
        """Self weights by key and value."""
        keys = {}
        for row in self.report("labels", *args)["rows"]:
            keys.setdefault(row["key"], {})[row["name"]] = row["self"]
        return keys

    def threads(self, *args):
        """Self weights by thread id and name."""
        rows = self.report("threads", *args)["rows"]
        return {(row["tid"], row["name"]): row["self"] for row in rows if row["self"]}


class Totk(LabelCase):
    def run_with(self, lines):
        return self.write("game.prof", RUN + lines)

    def warnings(self, path):
        return "".join(w for w in self.report("flat", path)["warnings"] if "cut short" in w)

    def test_trip_and_rip_lines_are_the_same_samples(self):
        path = self.run_with("samples 9\ntrip 1 400010 2\nrip 400010 5\nrip 400020 4\n"
                             "trip 2 400010 3\ntrip 2 400020 4\ntname 2 GPU submit\ntname 1 io\n"
                             "tname 1\n")
        self.assertEqual(self.selves("--strict", path), {A: 5, B: 4})
        self.assertEqual(self.threads(path), {(1, "io"): 2, (2, "GPU submit"): 7})
        self.assertEqual(self.selves("--thread", "GPU", path), {A: 3, B: 4})

    def test_either_list_of_leaves_may_be_cut(self):
        path = self.run_with("samples 16\nrip 400010 5\nrip 400020 4\n"
                             "trip 1 400010 2\ntrip 2 400030 7\n")
        self.assertEqual(self.selves("--strict", path), {A: 5, B: 4, C: 7})
        self.assertEqual(self.selves("--thread", "1", path), {A: 2})

    def test_leaves_that_neither_list_has_are_damage(self):
        for lines in "trip 1 400010 2\n", "trip 1 400010 2\nrip 400010 2\n":
            self.assertIn("add up to 2 of 9", self.warnings(self.run_with("samples 9\n" + lines)))
        path = self.run_with("samples 9\ndropped 7\ntrip 1 400010 2\n")
        self.assertEqual(self.warnings(path), "")

    def test_a_trip_line_that_is_cut_is_skipped(self):
        whole = "samples 25\nrip 400010 25\ntrip 1 400010 2\ntrip 2 400010 23"
        self.assertEqual(self.selves("--strict", "--thread", "2", self.run_with(whole)), {A: 23})
        path = self.run_with(whole[:-1])
        self.assertIn("cut short in this line", self.warnings(path))
        self.assertEqual(self.selves(path), {A: 25})

    def test_all_samples_belong_to_the_only_thread(self):
        path = self.run_with("samples 5\nthread 7 5 5\nthread 8 0 0\nrip 400010 5\n"
                             "trip 7 400010 2\nstack 5 400010 400021\n")
        self.assertEqual(self.selves("--thread", "7", path), {A: 5})
        self.assertEqual(sum(self.folded("--thread", "7", path).values()), 5)

    def test_the_two_lists_together_may_overflow(self):
        most = 2**63 - 1
        self.refused("--report", "flat", self.run_with(f"rip 400010 {most}\ntrip 1 400020 1\n"),
                     saying="overflows")

    def test_a_dump_has_its_number(self):
        for frame, lines in (7, 1), (12, 2):
            self.write(f"dumps/game.prof.f{frame}",
                       RUN + f"frame {frame} interval_ms 0\n" + "tstack 1 0.5 400010\n" * lines)
        self.assertEqual(self.labels("dumps")["frame"], {"7": 1, "12": 2})

    def test_a_run_knows_the_dumps_beside_it(self):
        run = RUN + "rip 400010 1\n"
        self.write("runs/game.prof", run)
        self.write("runs/game.prof.gz", gzip.compress(run.encode()))
        (self.folder / "latest").symlink_to("runs/game.prof")
        for end in (".f10", ".f9", ".f9.gz", ".f100.zst", ".f11.xz", ".fx", ".f1.old",
                    ".f2/a", "2.f1"):
            self.write("runs/game.prof" + end, "")
        for path in "runs/game.prof", "runs/game.prof.gz", "latest":
            self.assertRegex(self.run_profnav("--report", "info", path).out,
                             r"beside it +4, such as .*runs/game.prof.f9;")


class PprofLabels(LabelCase):
    def save(self, *samples):
        """Each has twice the weight of the last. A label is (key, text) or (key, number, unit)."""
        p = Pprof()
        p.function(1, "f")
        p.location(1, (1, 0))

        def label(key, value, unit=""):
            if isinstance(value, str):
                return message(p.string(key), p.string(value))
            return message(p.string(key), None, value, p.string(unit))

        for n, labels in enumerate(samples):
            p.add(2, message([1], [2**n], tuple(label(*one) for one in labels)))
        return self.write("profile", p.encode())

    def test_strings_and_numbers(self):
        path = self.save([("route", "/a"), ("depth", -3)], [("depth", 20), ("route", "/a")],
                         [("route", "/b"), ("depth", 0)], [("route", ""), ("depth", 0, "calls")])
        labels = self.labels("--strict", path)
        self.assertEqual(labels["route"], {"/a": 3, "/b": 4, "(none)": 8})
        self.assertEqual(sorted(labels["depth"].values()), [1, 2, 4, 8])
        self.assertEqual(self.selves("--label", "depth=0..30", path), {"f": 10})
        self.assertNotIn("not used", self.run_profnav("--report", "info", path).out)

    def test_the_values_of_a_repeated_key_are_joined(self):
        path = self.save([("tag", "a"), ("n", 1, "ms"), ("tag", "b"), ("n", 2, "ms")],
                         [("tag", "a")], [("tag", "a"), ("tag", "b")], [("tag", "a"), ("tag", "c")])
        labels = self.labels(path)
        self.assertEqual(labels["tag"], {"a,b": 5, "a": 2, "a,c": 8})
        self.assertEqual(labels["n"], {"1 ms,2 ms": 1, "(none)": 14})

    def test_a_string_may_be_in_the_table_twice(self):
        p = Pprof().chain("f", 1, labels={"tag": "a"})
        p.strings += ["tag", "b"]
        second = message(len(p.strings) - 2, len(p.strings) - 1)
        p.add(2, message([1], [2], (message(p.string("tag"), p.string("a")), second)))
        self.assertEqual(self.labels(self.write("profile", p.encode()))["tag"], {"a": 1, "a,b": 2})

    def test_a_long_value_is_cut(self):
        path = self.save([("query", "x" * 3000)] * 2)
        self.assertEqual([len(value) for value in self.labels(path)["query"]], [4096])
        self.assertIn("cut to its first", self.report("flat", path)["warnings"][0])

    def test_keys_that_name_the_thread_are_no_labels_of_their_own(self):
        labels = self.labels(self.save(
            [("thread_id", 5), ("thread.name", "io"), ("process_id", "4"), ("comm", "sh")],
            [("thread_id", 5), ("thread.name", "io"), ("process_id", "4"), ("comm", "make")],
            [("comm", "cc")], [("tid", 6), ("comm", "ld"), ("process", "link")]))
        self.assertEqual(labels["process"], {"sh": 1, "make": 2, "cc": 4, "link": 8})
        self.assertEqual(labels["pid"], {"4": 3, "(none)": 12})
        self.assertEqual(labels["thread"]["io"], 3)
        self.assertFalse({"thread_id", "thread.name", "process_id", "comm"} & set(labels))

    def test_states(self):
        path = self.save(
            [("state", "sleeping")], [("thread state", "runnable")], [("state", "blocked")], [],
            [("profnav::blocked", "false"), ("state", "sleeping")],
            [("state", "io"), ("profnav::blocked", "true")],
            [("state", "blocked"), ("profnav::blocked", "false")])
        labels = self.labels(path)
        self.assertEqual(labels["state"],
                         {"sleeping": 17, "runnable": 2, "blocked": 68, "running": 8, "io": 32})
        self.assertNotIn("profnav::blocked", labels)
        self.assertEqual(self.selves("--blocked", "exclude", path), {"f": 2 + 8 + 16 + 64})

    def test_a_key_with_too_many_values_is_left_out(self):
        p = Pprof()
        for n in range(1, 10100):
            p.chain("f", 1, labels={"span": n, "half": n % 2 + 1})
        path = self.write("profile", p.encode())
        labels = self.labels(path)
        self.assertEqual((labels["half"], "span" in labels), ({"1": 5049, "2": 5050}, False))
        self.assertIn("'span' is left out", self.report("flat", path)["warnings"][0])
        self.assertEqual(self.selves("--label", "span=10099", path), {"f": 1})

    def test_strings_that_are_missing(self):
        p = Pprof().chain("f", 1, labels={"tag": "a"})
        p.add(2, message([1], [2], (message(p.string("tag"), 99), message(98, p.string("a")))))
        path = self.write("profile", p.encode())
        self.assertEqual(self.labels(path)["tag"], {"a": 1, "(none)": 2})
        self.assertEqual(len(self.report("flat", path)["warnings"]), 2)


class Tracers(LabelCase):
    def test_dtrace_keys(self):
        stack = "\n              a`f\n"
        path = self.write("in", f"\n  {'Big App':50}{12:9}{stack}{1:17}\n"
                                f"\n  {'007':50}{12:9}{stack}{2:17}\n"
                                f"{stack}  {'Big App':50}{4:17}\n")
        labels = self.labels(path)
        self.assertEqual(labels["key"], {"Big App": 5, "007": 2})
        self.assertEqual(labels["key2"], {"12": 3, "(none)": 4})
        self.assertEqual(self.selves("--thread", "^Big App 12$", path), {"f": 1})

    def test_bpftrace_keys_are_counted_without_the_stacks(self):
        labels = self.labels(self.write("in", "@[bash, \n f+1\n, 7]: 1\n@[cc, , 7]: 2\n"))
        self.assertEqual((labels["key"], labels["key2"]), ({"bash": 1, "cc": 2}, {"7": 3}))

    def test_the_fields_of_a_record_name_its_keys(self):
        labels = self.labels(self.write(
            "in", "@[{ .comm = bash, .in = { .pid = 7, .fd = 2 }, .at = \n f+1\n }, x]: 3\n"))
        self.assertEqual([labels[key] for key in ("process", "pid", "fd", "key4")],
                         [{"bash": 3}, {"7": 3}, {"2": 3}, {"x": 3}])

    def test_a_map_without_stacks_gives_no_labels(self):
        text = "@[a, \n f+1\n]: 1\n" + "".join(f"@start[{n}]: 5\n" for n in range(10100))
        self.assertEqual(self.labels(self.write("in", text))["key"], {"a": 1})


class Nflxprofile(LabelCase):
    def test_cpus_and_the_names_of_a_process(self):
        nodes = {n: nflx_node(name, pid=5, tid=5, stack=(nflx_call("f"),)) + field(8, 3)
                 for n, name in ((1, "sh"), (2, "make"))}
        content = nflx(nodes, [1, 2, 2], has_node_stack="true")
        labels = self.labels(self.write("p", content))
        self.assertEqual((labels["process"], labels["cpu"]), ({"sh": 1, "make": 2}, {"3": 3}))
        labels = self.labels(self.write("p", content + field(9, [0, 1, 0])))
        self.assertEqual(labels["cpu"], {"0": 2, "1": 1})
        report = self.report("flat", self.write("p", content + field(9, [0])))
        self.assertIn("samples_cpu has 1 items for 3 samples", report["warnings"][0])

    def test_the_root_of_v8_is_no_process(self):
        nodes = {1: nflx_node("(root)", stack=(nflx_call("f"),))}
        self.assertNotIn("process", self.labels(self.write("p", nflx(nodes, [1]))))


class Folded(LabelCase):
    def owners(self, *stacks):
        """Each stack has twice the weight of the last, and must stay as it is."""
        weights = {stack: 2**n for n, stack in enumerate(stacks)}
        path = self.write("in", "".join(f"{stack} {n}\n" for stack, n in weights.items()))
        self.assertEqual(self.folded("--raw", path), weights)
        labels = self.labels(path)
        return [{name: n for name, n in labels.get(key, {}).items() if name != "(none)"}
                for key in ("process", "pid", "thread")]

    def test_commands(self):
        names = {"java": 5, "pool-1": 2}
        self.assertEqual(self.owners("java;start_thread;run", "pool-1;f", "java"),
                         [names, {}, names])

    def test_commands_with_process_ids(self):
        names = {"java": 3, "pool-1": 4}
        self.assertEqual(self.owners("java-4020;_start", "java-7;f", "pool-1-?;f"),
                         [names, {"4020": 1, "7": 2}, names])
        self.assertEqual(self.owners("pool-1;start_thread", "pool-2;f")[:2],
                         [{"pool-1": 1, "pool-2": 2}, {}])

    def test_commands_with_thread_ids(self):
        self.assertEqual(self.owners("GC-7/8;f", "java-7/7;f", "kworker/0:1-?/9;f"), [
            {"java": 3, "kworker/0:1": 4}, {"7": 3}, {"GC": 1, "java": 2, "kworker/0:1": 4}])
        self.assertEqual(self.threads("in"), {(8, "GC"): 1, (7, "java"): 2, (9, "kworker/0:1"): 4})

    def test_a_function_is_no_command(self):
        for stacks in (["parse;lex", "emit-200;f"], ["_start;__libc_start_main"],
                       ["f;start_thread", "main;g"], ["f;start_thread", "a_rather_long_function;g"],
                       ["all;_start"], ["tenant=a;_start"]):
            self.assertEqual(self.owners(*stacks)[:2], [{}, {}], stacks)

    def test_both_counts_of_a_line_have_its_command(self):
        path = self.write("in", "sh;_start;f 1 2\ncc;_start;f 4 8\ncc 16 32\n")
        report = self.report("flat", "--label", "process=cc", path)
        self.assertEqual((report["base_total"], report["total"]), (20, 40))

    def test_async_profiler_threads(self):
        self.owners("[GC Thread#0 tid=41];f", "[tid=42];g", "[stid=43];h")
        self.assertEqual(self.selves("--label", "thread=GC Thread#0", "in"), {"f": 1})
        self.assertEqual(self.selves("--thread", "42", "in"), {"g": 2})
        self.assertEqual({tid for tid, _ in self.threads("in")} - {None}, {41, 42})

    def test_py_spy(self):
        path = self.write("in", 'process 6:"python a.py";thread (9): main;f (a.py:1) 3\n')
        labels = self.labels(path)
        self.assertEqual([labels[key] for key in ("process", "pid", "thread")],
                         [{"python a.py": 3}, {"6": 3}, {"main": 3}])


class Speedscope(LabelCase):
    def test_the_names_of_profiles(self):
        names = ['Process 7 Thread 9 "io "1""', "CPU 2", 'say "hello"']
        labels = self.labels(self.write("p", json.dumps({
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": [{"name": "f"}]},
            "profiles": [{"type": "sampled", "name": name, "unit": "none", "samples": [[0]],
                          "weights": [2**n]} for n, name in enumerate(names)],
        })))
        self.assertEqual(labels["thread"], {'io "1"': 1, "CPU 2": 2, 'say "hello"': 4})
        self.assertEqual((labels["pid"]["7"], labels["cpu"]["2"]), (1, 2))
