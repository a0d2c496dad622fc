"""Callgrind's format, from fixtures and from valgrind."""

import re
import shutil
import subprocess
import unittest
from collections import Counter

from harness import FIXTURES, Case, column

VALGRIND = FIXTURES / "formats/callgrind/valgrind.out"
XDEBUG = FIXTURES / "formats/callgrind/xdebug.out"
PROGRAM = """
volatile unsigned long sink;
int odd(int n);
void spin(int n) { while (n--) sink += n; }
int even(int n) { spin(200); return n == 0 || odd(n - 1); }
int odd(int n) { spin(100); return n != 0 && even(n - 1); }
int main(void) { for (int i = 0; i < 3; i++) { spin(5000); even(10); } return 0; }
"""


class Reading(Case):
    def figures(self, *args):
        return {row["name"] if row["unique_name"] is None else row["unique_name"]:
                (row["self"], row["total"], row["calls"])
                for row in self.report("flat", *args)["rows"]}

    def test_marks_parts_and_namesakes(self):
        self.assertEqual(self.figures(VALGRIND), {
            "weave": (120, 160, 6), "malloc": (40, 40, 2), "dip (dye.c)": (40, 40, 4),
            "dip (loom.c)": (7, 7, 0), "main": (5, 212, 0)})
        self.assertEqual(self.figures("--raw", VALGRIND)["weave'2"], (70, 110, 5))
        self.assertEqual(self.figures("--metric", "Dr", VALGRIND)["main"], (1, 17, 0))

    def test_an_edge_between_marked_names_adds_only_its_calls(self):
        rows = self.report("callers", "--symbol", "weave", VALGRIND)["rows"]
        self.assertEqual([(row["name"], row["total"], row["calls"]) for row in rows],
                         [("main", 160, 1), ("weave", 110, 5)])

    def test_xdebug_has_units_and_no_marks(self):
        report = self.report("flat", XDEBUG)
        self.assertEqual((report["unit"], report["total"]), ("10ns", 51000))
        self.assertIn("require::/srv/o'loom/index.php", column(report, "self"))
        self.assertIn("510 us", self.run_profnav("--report", "flat", XDEBUG).out)

    def test_where_a_suffix_begins(self):
        names = {"f'2'g'main": "f", "<method 'read' of 'file' objects>": None,
                 "(below main)": None, "operator<(A, A)'2'sort": "operator<(A, A)",
                 "A::operator->()'g": "A::operator->()",
                 "<&'a T as Show>::show'3": "<&'a T as Show>::show"}
        for name, plain in names.items():
            self.write("a", f"events: Ir\nfn={name}\n1 5\n")
            self.assertEqual(self.selves("a"), {plain or name: 5})
            self.assertEqual(self.selves("--raw", "a"), {name: 5})

    def test_a_caller_without_a_name_is_no_mark(self):
        self.write("a", "events: Ir\nfn=f'0x0000000000001090\n1 5\ncfn=f'2'f\ncalls=1 1\n1 3\n"
                        "fn=f'2'f\n1 3\n")
        self.assertEqual(self.figures("a"), {"f": (8, 8, 1)})

    def test_cachegrind_has_no_calls_and_so_no_totals(self):
        self.write("a", "desc: I1 cache: 32768 B\ncmd: ./a\nevents: Ir Dr\nfl=a.c\nfn=f\n3 7 .\n")
        row = self.report("flat", "a")["rows"][0]
        self.assertEqual((row["self"], row["total"]), (7, None))

    def test_damage(self):
        text = VALGRIND.read_text()
        cut = self.report("flat", self.write("cut", text[:text.index("70 6") + 1]))
        self.assertEqual(column(cut, "self"), {"main": 5, "weave": 50})
        self.assertIn("cut short", cut["warnings"][0])
        bad = self.report("flat", self.write("bad", text.replace("20 5 1", "20 5 1 9")))
        self.assertRegex(bad["warnings"][0], r"bad:17: .*at most 2 costs")
        self.write("new", text.replace("version: 1", "version: 2"))
        self.refused("--report", "flat", "new", saying=["new:2", "too new"])


@unittest.skipUnless(shutil.which("valgrind") and shutil.which("callgrind_annotate"),
                     "valgrind is not installed")
class Recorded(Case):
    def output(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True,
                              text=True).stdout

    def record(self, name, *options):
        self.write("loom.c", PROGRAM)
        if not (self.folder / "loom").exists():
            self.output("gcc", "-g", "-O0", "-no-pie", "loom.c", "-o", "loom")
        self.output("valgrind", "--tool=callgrind", f"--callgrind-out-file={name}", *options,
                    "./loom")
        return {row["name"]: row for row in self.report("flat", name)["rows"]
                if row["module"] == "loom" and row["file"]}

    def annotated(self, *options):
        text = self.output("callgrind_annotate", "--threshold=100", "--auto=no", *options, "plain")
        return {name: int(cost.replace(",", ""))
                for cost, name in re.findall(r"^ *([\d,]+) .*loom\.c:(\S+) \[", text, re.M)}

    def test_agrees_with_callgrind_annotate_however_it_was_recorded(self):
        plain = self.record("plain")
        selves, totals = Counter(), self.annotated("--inclusive=yes")
        for name, cost in self.annotated().items():
            selves[name.removesuffix("'2")] += cost
        self.assertEqual({name: (row["self"], row["total"]) for name, row in plain.items()},
                         {name: (selves[name], totals[name]) for name in selves})
        self.assertEqual(plain["spin"]["calls"], 36)
        for options in (["--separate-callers=2"], ["--dump-instr=yes", "--collect-jumps=yes"],
                        ["--combine-dumps=yes", "--dump-before=spin"]):
            with self.subTest(options=options):
                self.assertEqual(self.record("other", *options), plain)
                self.assertEqual(*(column(self.report("annotate", "--symbol", "main", name,
                                                      "--listing", "source"),
                                          "total", "line") for name in ("other", "plain")))

    def test_annotate_shows_instructions(self):
        self.record("out", "--dump-instr=yes")
        text = self.run_profnav("--report", "annotate", "--symbol", "main", "out").out
        if re.search("without (Capstone|elfutils)", text + self.run_profnav("loom", "out").err):
            self.skipTest("built without a disassembler")
        self.assertRegex(text, r"(call|bl) +0x\w+ <even>")
