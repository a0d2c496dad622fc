"""Folded stacks."""

from decimal import Decimal

from harness import DEMO, FIXTURES, Case, column

DIALECTS = FIXTURES / "formats" / "folded" / "dialects.txt"
PAIRS = FIXTURES / "formats" / "folded" / "two-counts.txt"
PY_SPY = FIXTURES / "formats" / "folded" / "py-spy.txt"
AUSTIN_FULL = FIXTURES / "formats" / "folded" / "austin-full.txt"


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
                     '{"a;b":\n 1\n}\n', "a;b 1\0\1\2\n", "int a; a = 1\nreturn a;\n",
                     "+ 1\n- 1\n+ 2\n", "a (1), f, 10\na (1), g, 11\n", "a (1)\tf\t10\n",
                     "a (1); f; 10\n", "set a;b 1\n" + "took a time of 3\n" * 5]:
            with self.subTest(text):
                self.refused(self.write("in", text), saying="looks like")

    def test_a_private_method_at_the_root_is_no_comment(self):
        text = "# by hand;v 1\n#total: 9\n#tick;draw 7\n#tick 2\n#made on day 4\nmain;draw 3\n"
        self.assertEqual(self.stacks(text, "--strict"),
                         {"#tick;draw": 7, "#tick": 2, "main;draw": 3})


class Producers(Case):
    def places(self, text):
        return self.selves("--by", "line", self.write("in", text))

    def threads(self, path):
        rows = self.report("threads", path)["rows"]
        return {(row["pid"], row["tid"]): (row["name"], row["self"]) for row in rows}

    def test_py_spy_roots_name_the_thread(self):
        self.assertEqual(self.folded("--raw", "--strict", PY_SPY),
                         {"<module>;work": 40, "get;wait": 20, "(no stack)": 5})
        threads = self.threads(PY_SPY)
        self.assertEqual(threads.pop((602, 602))[1], 5)
        self.assertEqual(threads, {(601, 601): ("MainThread", 40), (601, 604): ("waiter 2", 20)})

    def test_py_spy_processes_without_threads(self):
        path = self.write("in", 'process 6:"a";f (a.py:1) 3\nprocess 6:"a";process 7:"a" 4\n')
        self.assertEqual(self.threads(path),
                         {(6, None): ("process 6", 3), (7, None): ("process 7", 4)})

    def test_a_number_at_the_end_of_a_root(self):
        path = self.write("in", "thread (1): pool 2 5\nthread (1): pool 2;f 6\n")
        self.assertEqual(self.threads(path), {(None, 1): ("pool 2", 11)})
        path = self.write("in", "thread (1): pool 2 5\nthread (1): pool;f 3 6\n")
        self.assertEqual(column(self.report("flat", path), "base_self"), {"(no stack)": 2, "f": 3})
        self.assertEqual(self.threads(path), {(None, 1): ("pool", 11)})

    def test_roots_that_only_look_like_those_of_py_spy(self):
        stacks = {"thread (main);f": 1, "process 6;f": 2, "thread (1) x;f": 3}
        text = "".join(f"{stack} {count}\n" for stack, count in stacks.items())
        self.assertEqual(self.folded(self.write("in", text)), stacks)

    def test_austin_modes_give_the_unit(self):
        for mode, unit in ("wall", "microseconds"), ("cpu", "microseconds"), ("memory", "bytes"):
            path = self.write("in", f"# mode: {mode}\nP1;T0:1;a.py:f:1 5\n")
            self.assertEqual(self.report("flat", path)["unit"], unit)
        path = self.write("in", "# mode: cpu\nmain;f 5\n")
        self.assertEqual(self.report("flat", path)["unit"], "count")
        path = self.write("in", "# mode: cpu\nP1;T1;f 5\n# mode: memory\nP1;T1;f 5\n")
        self.refused(path, saying=["in:3", "another mode"])

    def test_austin_full_mode(self):
        self.assertEqual(self.selves("--strict", AUSTIN_FULL), {"load": 5080, "nap": 10120})
        self.assertEqual(self.selves("--blocked", "exclude", AUSTIN_FULL), {"load": 5080})
        self.assertEqual(self.selves("--metric", "memory", AUSTIN_FULL),
                         {"load": 131072, "nap": -4096})

    def test_rbspy(self):
        text = ("<main> - a.rb:9;price - /my - app/a.rb:2 3\n<main> - a.rb;block in - - a.rb:4 2\n"
                "pause - a.rb:5;(unknown) [c function] - (unknown) 9\n"
                "<main> - -e:1;Integer#times [c function] - (unknown) 1\nmain;pool - 1:2 4\n")
        self.assertEqual(self.places(text), {
            "price a.rb:2": 3, "block in - a.rb:4": 2, "pause a.rb:5": 9,
            "Integer#times [c function]": 1, "pool - 1:2": 4,
        })

    def test_java_lines(self):
        text = "m;a/B.add:41_[j] 3\nm;a/B.add:42 3\nm;a.B.<init>:7 1\nm;Main.run(I)V:2 2\n"
        self.assertEqual(self.selves(self.write("in", text)),
                         {"a.B.add": 6, "a.B.<init>": 1, "Main.run(I)V": 2})
        for name in "kworker/0:1", "src/App.js:12", "10.0.0.1:80", "example.org:80":
            self.assertEqual(self.selves(self.write("in", f"m;{name} 1\n")), {name: 1})

    def test_jeprof_addresses(self):
        text = ("main<00000000000013c5>;get<0><0000000000001a67>;step[inline] 1\n"
                "main<080483c5>;Pool<16777216> 2\n")
        self.assertEqual(self.folded(self.write("in", text)),
                         {"main;get<0>;step": 1, "main;Pool<16777216>": 2})

    def test_functions_of_one_name_stay_apart(self):
        for first, again, other, files in [
            ("f (a.py:3)", "f (a.py:4)", "f (b.py:3)", ["a.py", "b.py"]),
            ("f - a.rb:3", "f - a.rb:4", "f - b.rb:3", ["a.rb", "b.rb"]),
            ("JS:~f /a.js:3:9", "JS:*f /a.js:3:9", "JS:*f /a.js:3:40", ["/a.js", "/a.js"]),
            ("f<00000000000013c5>", "f<00000000000013c5>", "f<0000000000002000>", [None, None]),
        ]:
            with self.subTest(first):
                path = self.write("in", f"m;{first} 5\nm;{again} 1\nm;{other} 4\n")
                rows = [row for row in self.report("flat", path)["rows"] if row["name"] == "f"]
                self.assertEqual([(row["file"], row["self"]) for row in rows],
                                 list(zip(files, [6, 4])))
