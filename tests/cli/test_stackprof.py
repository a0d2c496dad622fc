"""Ruby's stackprof."""

import json
import shutil
import subprocess
from collections import Counter

from harness import FIXTURES, Case, column

WALL = FIXTURES / "formats" / "stackprof" / "wall.json"

SCRIPT = """
require "stackprof"
def knead; 300_000.times.inject(1) { |h, i| (h * 31 + i) % 1000003 }; end
StackProf.run(mode: :wall, raw: true, out: "out.dump") { knead; sleep 0.05 }
"""


class Profiles(Case):
    def changed(self, **changes):
        profile = {**json.loads(WALL.read_text()), **changes}
        return self.write("p", json.dumps({k: v for k, v in profile.items() if v is not None},
                                          sort_keys=True))

    def test_stacks_come_from_raw(self):
        stacks = {"<main>;Oven#bake;Oven#bake": 3, "<main>;Kernel#sleep": 2,
                  "(garbage collection);(marking)": 1, "<main>;[unknown]": 1}
        self.assertEqual(self.folded(WALL), stacks)
        self.assertEqual(self.folded(self.changed(raw_timestamp_deltas=None)), stacks)

    def test_a_method_and_its_block_are_one_function(self):
        rows = self.report("flat", WALL)["rows"]
        self.assertEqual([(row["total"], row["file"]) for row in rows if "bake" in row["name"]],
                         [(3, "/app/oven.rb")])
        self.assertEqual([row["file"] for row in rows if "sleep" in row["name"]], [None])

    def test_each_sample_has_a_delta(self):
        self.assertEqual(self.selves("--range", "0.0025:0.0045", WALL),
                         {"Oven#bake": 1, "Kernel#sleep": 1})
        report = self.report("flat", self.changed(raw_timestamp_deltas=[1, 2]))
        self.assertEqual(report["total"], 7)
        self.assertIn("only the first 2 samples have times", report["warnings"][0])

    def test_only_wall_mode_waits(self):
        self.assertEqual(self.report("flat", "--blocked", "exclude", WALL)["total"], 5)
        self.assertEqual(self.report("flat", "--blocked", "exclude",
                                     self.changed(mode="cpu"))["total"], 7)
        self.refused(WALL, self.changed(mode="object"), saying="in object mode")

    def test_allocations_are_no_time(self):
        unjudged = "(overhead): the metric is no time"
        objects = self.changed(mode="object")
        self.assertIn(unjudged, self.run_profnav("--report", "why", objects).out)
        self.assertNotIn(unjudged, self.run_profnav("--report", "why", WALL).out)

    def test_rules(self):
        self.assertEqual(self.selves("--own", WALL), {"Oven#bake": 3, "<main>": 3, "(marking)": 1})
        self.assertEqual(self.selves("--label", "overhead=garbage collection", WALL),
                         {"(marking)": 1})
        self.assertEqual(column(self.report("category", WALL), "self")["garbage collector"], 1)

    def test_damage_is_told(self):
        for raw, total, warning in (([1, 10, 4, 9, 10], 4, "no whole record at element 3"),
                                    ([1, 10, 4, 1, 10, -1], 4, "no whole record at element 3"),
                                    ([1, 77, 4], 4, "the frame 77, which the file lacks")):
            report = self.report("flat", self.changed(raw=raw))
            self.assertEqual(report["total"], total)
            self.assertIn(warning, report["warnings"][0])

    def test_refusals_give_the_remedy(self):
        self.refused(self.changed(raw=None), saying="raw: true")
        self.refused(self.changed(version=2.0), saying="version 2.0")
        marshal = b"\4\x08{\x10:\x0cversionf\x081.2:\tmode:\twall:\rintervali\2\xe8\3"
        self.refused(self.write("m", marshal), saying="stackprof --json")

    def test_it_agrees_with_stackprof(self):
        if not shutil.which("stackprof"):
            self.skipTest("stackprof is missing")
        subprocess.run(["ruby", "-e", SCRIPT], cwd=self.folder, check=True)
        self.refused("out.dump", saying="stackprof --json")
        text = subprocess.check_output(["stackprof", "--json", "out.dump"], cwd=self.folder)
        sums = Counter()
        for frame in json.loads(text)["frames"].values():
            sums[frame["name"]] += frame["samples"]
        self.assertEqual(self.selves("--top", "0", stdin=text), dict(+sums))
