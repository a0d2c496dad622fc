"""V8 CPU profiles: both tree forms, and those inside a DevTools trace."""

import json
import shutil
import subprocess

from harness import FIXTURES, Case, column

NODES = FIXTURES / "formats" / "cpuprofile" / "nodes.cpuprofile"
DEVTOOLS = FIXTURES / "formats" / "cpuprofile" / "devtools.json"
TOP = "(anonymous app.js:1:1)"

SCRIPT = """
function planted(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
function caller() { let x = 0; for (let i = 0; i < 4; i++) x += planted(1e7); return x; }
console.log(caller());
"""


def node(number, name, **more):
    return {"id": number, "callFrame": {"functionName": name}, **more}


def head(**more):
    leaf = {"functionName": "leaf", "url": "a.js", "lineNumber": 7, "id": 3, "hitCount": 5}
    main = {"children": [leaf], "functionName": "main", "id": 2, "hitCount": 1}
    return json.dumps({"head": {"functionName": "(root)", "id": 1, "children": [main]}, **more})


def traced(name, start, count, tid=1, **data):
    """The Profile event and the one chunk of a profile whose samples are 10 us apart."""
    common = {"ph": "P", "pid": 1, "id": name}
    chunk = {"cpuProfile": {"nodes": [node(1, name)], "samples": [1] * count},
             "timeDeltas": [10] * count}
    return [{"name": "Profile", "tid": tid, "ts": start, **common,
             "args": {"data": {"startTime": start, **data}}},
            {"name": "ProfileChunk", "tid": 99, "ts": start + 10 * count, **common,
             "args": {"data": chunk}}]


def two_methods(top, samples):
    places = {1: ("run", 2, 0), 2: ("run", 8, 0), 3: ("run", 8, 40), 4: ("tick", 20, 0)}
    nodes = [{"id": number, "callFrame": {"functionName": name, "url": "file:///app.js",
                                          "lineNumber": top + line, "columnNumber": place}}
             for number, (name, line, place) in places.items()]
    nodes[0]["positionTicks"] = [{"line": top + 4, "ticks": 1}, {"line": top + 5, "ticks": 1}]
    return json.dumps({"nodes": nodes, "samples": samples})


class Profiles(Case):
    def counted(self, *events):
        """The samples of each function in a trace, and its warnings."""
        report = self.report("flat", "--metric", "samples", self.write("t", json.dumps(events)))
        return column(report, "self"), " ".join(report["warnings"])

    def test_a_sample_lasts_until_the_next_in_time(self):
        self.assertEqual(self.folded(NODES), {
            f"{TOP};parse": 350 + 200, f"{TOP};(anonymous app.js:7:21)": 50, "(idle)": 200,
            "(garbage collector)": 100})
        self.assertEqual(self.report("flat", "--metric", "samples", NODES)["total"], 6)
        self.assertEqual(self.report("flat", "--blocked", "exclude", NODES)["total"], 700)
        self.assertEqual(column(self.report("category", NODES), "self"),
                         {"JavaScript": 600, "idle": 200, "garbage collector": 100})

    def test_the_last_sample_lasts_at_most_four_typical_intervals(self):
        def last(deltas, end):
            samples = [1] * (len(deltas) - 1) + [2]
            return self.selves(self.write("p", json.dumps({
                "nodes": [node(1, "spin"), node(2, "flush")], "samples": samples,
                "timeDeltas": deltas, "startTime": 0, "endTime": end})))["flush"]

        self.assertEqual(last([100, 100, 9000, 100], 9550), 250)
        self.assertEqual(last([100, 100, 9000, 100], 1.7e15), 400)
        self.assertEqual(last([100], 1.7e15), 4000)

    def test_a_chunk_may_have_a_clock_of_its_own(self):
        begin, chunk = traced("knead", 0, 4)
        chunk["args"]["data"]["cpuProfile"].update(startTime=5e9, endTime=5e9 + 50)
        path = self.write("t", json.dumps([{**chunk, "ts": 0}, begin]))
        self.assertEqual(self.selves(path), {"knead": 70})
        self.assertEqual(self.selves("--range", "0:30us", path), {"knead": 20})

    def test_one_of_the_overlapping_profiles_of_a_thread_counts(self):
        page = traced("page", 0, 12, source="SelfProfiling")
        console = traced("console", 5, 9, source="Inspector")
        panel = traced("panel", 9, 10, source="Internal")
        counts, warnings = self.counted(*page, *console, *panel, *traced("worker", 0, 5, tid=2))
        self.assertEqual(counts, {"panel": 10, "worker": 5})
        self.assertRegex(warnings, r"profiles of one thread overlap.*\(21\)")
        self.assertEqual(self.counted(*page, *console)[0], {"console": 9})
        self.assertEqual(self.counted(*traced("second", 3, 9), *traced("first", 0, 4))[0],
                         {"first": 4})

    def test_profiles_that_do_not_overlap_all_count(self):
        empty = traced("empty", 0, 0, source="Internal")
        self.assertEqual(self.counted(*empty, *traced("a", 0, 3), *traced("b", 30, 4)),
                         ({"a": 3, "b": 4}, ""))

    def test_chunks_without_their_profile_event_count_only_alone(self):
        orphan = traced("orphan", 9e9, 3)[1]
        orphan["args"]["data"]["endTime"] = 9e9 + 35
        counts, warnings = self.counted(orphan, *traced("whole", 9e9, 2))
        self.assertEqual(counts, {"whole": 2})
        self.assertIn("began before the trace are left out (3)", warnings)
        self.assertIn("no known thread", self.counted(orphan)[1])
        self.assertEqual(self.selves(self.write("t", json.dumps([orphan]))), {"orphan": 20})

    def test_the_name_of_nodes_file_tells_the_thread(self):
        paths = [self.write(f"out/CPU.20240101.120000.4100.{tid}.00{tid + 1}.cpuprofile",
                            head(samples=[2] * count)) for tid, count in ((0, 6), (1, 4))]
        rows = self.report("threads", *paths, self.write("CPU.1.cpuprofile", head(samples=[2])))
        self.assertEqual([(row["name"], row["tid"], row["self"]) for row in rows["rows"]],
                         [("JavaScript", 0, 6), ("JavaScript worker 1", 1, 4),
                          ("JavaScript", None, 1)])

    def test_a_function_is_known_by_where_it_starts(self):
        before = self.write("a", two_methods(0, [1, 1, 1, 2, 2, 3, 4]))
        rows = self.report("flat", "--match", "run", before)["rows"]
        self.assertEqual([(row["file"], row["self"]) for row in rows],
                         [("/app.js", 3), ("/app.js", 2), ("/app.js", 1)])
        after = self.write("b", two_methods(2, [1, 4, 4]))
        rows = self.report("flat", "--match", "tick", after, "--base", before)["rows"]
        self.assertEqual([(row["base_self"], row["self"]) for row in rows], [(1, 2)])

    def test_equal_names_in_different_scripts_stay_apart(self):
        report = self.report("flat", "--match", "^parse$", NODES)
        self.assertEqual(column(report, "self", "module"), {"csv/util.js": 350, "xml/util.js": 200})

    def test_lines(self):
        options = ("--by", "line", "--metric", "samples", "--match")
        self.assertEqual(self.selves(*options, "parse", NODES),
                         {"parse util.js:11": 1, "parse util.js:14": 1, "parse util.js:10": 1})
        self.assertEqual(self.selves(*options, "draw", DEVTOOLS),
                         {"draw a.js:6": 1, "draw a.js:8": 1})

    def test_the_head_form(self):
        self.assertEqual(self.folded(self.write("p", head())), {"main": 1, "main;leaf": 5})
        untimed = self.report("flat", self.write("p", head(samples=[3, 2, 2])))
        self.assertEqual((untimed["metric"], column(untimed, "self")),
                         ("samples", {"main": 2, "leaf": 1}))
        timed = head(samples=[3, 2], timestamps=[2000100, 2000400], startTime=2, endTime=2.001)
        self.assertEqual(self.selves(self.write("p", timed)), {"leaf": 300, "main": 600})

    def test_the_inspectors_whole_answer(self):
        path = self.write("p", '{"profile":' + NODES.read_text() + "}")
        self.assertEqual(self.folded(path), self.folded(NODES))

    def test_a_deep_head(self):
        text = '{"head":' + '{"functionName":"f","hitCount":1,"children":[' * 20000
        self.assertEqual(self.selves(self.write("p", text + "]}" * 20000 + "}")), {"f": 20000})

    def test_chunks_are_matched_by_process_and_ordered_by_time(self):
        self.assertEqual(self.folded(DEVTOOLS), {"tick;draw": 10, "tick": 10, "crunch": 7})
        report = self.report("threads", "--metric", "samples", DEVTOOLS)
        self.assertEqual((report["format"], report["warnings"]), ("cpuprofile", []))
        self.assertEqual(column(report, "self", "tid"), {10: 3, 20: 2})

    def test_the_slices_of_a_devtools_trace_can_be_asked_for(self):
        report = self.report("flat", "--input-format", "trace-event", DEVTOOLS)
        self.assertEqual((report["format"], column(report, "self")),
                         ("trace-event", {"RunTask": 70}))

    def test_missing_nodes_cycles_and_times(self):
        nodes = [node(1, "a", parent=2), node(2, "b", parent=1)]
        path = self.write("p", json.dumps({"nodes": nodes, "samples": [1, 1, 9],
                                           "timeDeltas": [1, 4]}))
        self.assertEqual(self.folded("--metric", "samples", path), {"b;a": 2, "[unknown]": 1})
        warnings = " ".join(self.report("flat", path)["warnings"])
        for part in "own callers", "file lacks", "1 of 3 samples have no time":
            self.assertIn(part, warnings)

    def test_call_frames_that_start_alike_are_not_confused(self):
        nodes = [node(n, name, hitCount=1) for n, name in enumerate(["a}x", "a}y", "a}x"])]
        self.assertEqual(self.selves(self.write("p", json.dumps({"nodes": nodes}))),
                         {"a}x": 2, "a}y": 1})

    def test_node_shows_a_planted_function(self):
        if not shutil.which("node"):
            self.skipTest("node is not installed")
        self.write("plant.js", SCRIPT)
        done = subprocess.run(["node", "--cpu-prof", "--cpu-prof-name=plant.cpuprofile",
                               "--no-turbo-inlining", "plant.js"],
                              cwd=self.folder, capture_output=True)
        if done.returncode:
            self.skipTest("node refuses --cpu-prof")
        top = self.report("flat", "--metric", "samples", "plant.cpuprofile")["rows"][0]
        self.assertEqual((top["name"], top["module"]), ("planted", "plant.js"))
