"""Folded stacks."""

from decimal import Decimal

from harness import DEMO, FIXTURES, Case, column

DIALECTS = FIXTURES / "formats" / "folded" / "dialects.txt"
PAIRS = FIXTURES / "formats" / "folded" / "two-counts.txt"


class Folded(Case):
    def stacks(self, text, *options):
        return self.folded("--raw", *options, self.write("in", text))

    def test_dialects(self):
        self.assertEqual(self.folded("--raw", "--strict", DIALECTS), {
            "app;main;parse(char const*, int) [clone .part.1];memcpy@GLIBC_2.2.5": 3,
            "app;main;read;-;sys_read": Decimal("2.5"),
            "app;a/Pot.spin;a/Clay.wet": 20,
            "app;run;step": 5,
            "app;write;libc.so.1!+0x1f00": 6,
            "app;gpu.dll!+0x1a0": 7,
            "swapper;cpu_idle;halt": 8,
            "app;Thread 12": 9,
            "(no stack)": 10,
        })
        self.assertIn("app;main;read;sys_read", self.folded(DIALECTS))

    def test_kinds_and_the_idle_task(self):
        sums = column(self.report("category", "--blocked", "exclude", DIALECTS), "self")
        self.assertEqual((sums["kernel"], sums["JIT"]), (Decimal("2.5"), 20))

    def test_v8_functions_and_scripts_may_hold_blanks(self):
        for function, script in [("JS:*spin", "C:\\my app\\a.js"),
                                 ("LazyCompile:~sort", "native array.js"),
                                 ("JS:*get size", "/my app/a.js"),
                                 ("JS:^route a/b", "file:///a.js"),
                                 ("JS:*get size", "a.js")]:
            with self.subTest(script):
                path = self.write("in", f"main;{function} {script}:3:9 1\n")
                self.assertEqual(self.folded("--raw", path), {f"main;{function}": 1})
                self.assertEqual(self.selves("--by", "file", path), {script: 1})

    def test_backquotes_that_part_no_module(self):
        stack = "List`1.Add;`anonymous namespace'::f;Shape::`vftable'"
        self.assertEqual(self.stacks(stack + " 1\n"), {stack: 1})

    def test_lines_that_end_in_a_carriage_return(self):
        self.assertEqual(self.stacks("a;b 1\ra;c 2\r"), {"a;b": 1, "a;c": 2})

    def test_austin(self):
        path = self.write("in", "P1;T0:7;<frozen a>:load:3 5\nP1;T0:8;C:\\a.py:load:4 6\n")
        self.assertEqual(self.selves(path), {"load": 11})
        self.assertEqual(column(self.report("threads", path), "self", "tid"), {7: 5, 8: 6})

    def test_luau(self):
        text = "30 GC,GC,;a.lua,fill,3;a.lua,,1\n12 [C],sort,;a.lua,,1\n"
        self.assertEqual(self.stacks(text), {"(anonymous);fill;GC": 30, "(anonymous);sort": 12})

    def test_two_counts_are_a_comparison(self):
        report = self.report("flat", PAIRS)
        self.assertEqual(column(report, "self"), {"parse": 4, "new": Decimal("7.5"), "main": 1})
        self.assertEqual(column(report, "base_self"), {"parse": 10, "gone": 3, "main": 1})

    def test_two_counts_only_if_every_line_has_them(self):
        self.assertEqual(self.stacks("a;Thread 1 5\na;Thread 2 6\na;b 7\n"),
                         {"a;Thread 1": 5, "a;Thread 2": 6, "a;b": 7})

    def test_large_counts(self):
        self.assertEqual(self.stacks(f"a;b {2**62}\na;b 1\n"), {"a;b": 2**62 + 1})
        self.assertEqual(self.stacks("a;b 0.50000000000000000000\n"), {"a;b": Decimal("0.5")})
        self.refused(self.write("in", f"a;b {2**64}\n"), saying=["in:1", "64 bits"])
        self.refused(self.write("in", f"a;b {2**62}\n" * 2), saying=["in:2", "64 bits"])

    def test_bad_and_cut_lines(self):
        report = self.report("flat", self.write("in", "a;b 1\nno count\na;b 2\na;"))
        self.assertEqual(report["total"], 3)
        self.assertRegex("\n".join(report["warnings"]), "in:2: .*count.*\n.*in:4: .*cut short")
        report = self.report("flat", self.write("in", PAIRS.read_text() + "main;late 3"))
        self.assertEqual(column(report, "base_self")["gone"], 3)
        self.assertIn("cut short", report["warnings"][0])

    def test_too_deep(self):
        self.refused(self.write("in", "a;" * 1000000 + "b 1\n"), saying=["limit", "1,000,000"])

    def test_exports_read_back(self):
        leaves = FIXTURES / "formats" / "perf-script" / "leaves.txt"
        for files in DEMO, DEMO[:1], [DIALECTS], [PAIRS], [leaves]:
            with self.subTest(files):
                first = self.run_profnav("--raw", "--export", "folded", *files).out
                again = self.run_profnav("--raw", "--export", "folded", self.write("in", first))
                self.assertEqual(sorted(again.out.split("\n")), sorted(first.split("\n")))

    def test_other_text_is_not_taken_for_it(self):
        for text in ["Chapter 1\nIt was late; the year was 1984\nPage 2\n", "1 2\n3 4\n",
                     '{"a;b":\n 1\n}\n', "a;b 1\0\1\2\n", "int a; a = 1\nreturn a;\n"]:
            with self.subTest(text):
                self.refused(self.write("in", text), saying="looks like")
