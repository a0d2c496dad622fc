"""The command line, the reports as text and as data, and comparison."""

import csv
import io
import os

from harness import DEMO, DEMO_MAP, DUMP, TOTK, Case, column

REPORTS = "summary flat category threads tree callers callees heatmap timeline info labels".split()
AFTER = (TOTK / "chains-after.prof", TOTK / "demo-after.map", "--base", DEMO[0], "--base", DEMO_MAP)


def timed(function, *times, thread="app"):
    return "".join(f"{thread} 7/7 {time}: 1 cpu-clock:\n\t1000 {function} (/app)\n\n"
                   for time in times)


def section(report, name):
    return {row["name"]: row["self"] for row in report["rows"] if row["section"] == name}


class Summary(Case):
    def test_it_is_printed_when_there_is_no_terminal(self):
        text = self.run_profnav(*DEMO).out
        self.assertIn("74,336 samples, blocked 86.7%", text)
        self.assertRegex(text, r"9\.9% +7,342 +74\.5% +guest \(f_\*\)")

    def test_its_sections(self):
        report = self.report("summary", *DEMO)
        self.assertEqual(section(report, "overview")["blocked"], 64476)
        self.assertEqual(section(report, "category")["outside: kernelbase.dll"], 411)
        self.assertEqual(section(report, "functions")["ntdll.dll!+0xebe4"], 44079)
        self.assertEqual(section(report, "threads")["308"], 9286)
        self.assertEqual(section(report, "inclusive")["rt_guest_enter"], 7057)
        self.assertEqual(section(report, "callers: ntdll.dll")["(no exe frame)"], 9197)
        self.assertEqual(
            section(report, "chains: ntdll.dll")["rt_asset_lock < rt_asset_poll < rt_frame < main"],
            230,
        )

    def test_its_callers_are_those_of_the_callers_report(self):
        report = self.report("summary", *DEMO)
        for module in "msvcrt.dll", "kernelbase.dll", "gpudrv.dll", "unknown":
            callers = column(self.report("callers", "--module", module, *DEMO), "total")
            self.assertEqual(section(report, f"callers: {module}"), callers)

    def test_cxx_names_keep_their_samples(self):
        functions = section(self.report("summary", *DEMO), "functions")
        self.assertEqual(sum(n for name, n in functions.items() if "(" in name), 610)

    def test_top_and_chains(self):
        report = self.report("summary", "--top", "3", "--chains", "2", *DEMO)
        self.assertEqual(
            [len(section(report, name)) for name in ("functions", "inclusive")], [3, 2]
        )

    def test_a_dump_has_every_table(self):
        report = self.report("summary", *DUMP)
        for name in "functions", "category", "threads":
            self.assertEqual(sum(section(report, name).values()), 448, name)


class Forms(Case):
    def test_tsv_and_csv_have_the_rows_of_json(self):
        args = "--symbol", "rt_frame", *DUMP
        for view in REPORTS:
            rows = [
                {k: "" if v is None else str(v) for k, v in row.items()}
                for row in self.report(view, *args)["rows"]
            ]
            self.assertTrue(rows, view)
            for form, dialect in ("csv", {}), (
                "tsv",
                {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
            ):
                text = self.run_profnav("--report", view, "--format", form, *args).out
                self.assertEqual(list(csv.DictReader(io.StringIO(text), **dialect)), rows, view)
            self.assertIn(
                "slow.prof.f149 + demo.map: 448", self.run_profnav("--report", view, *DUMP).out
            )

    def test_text_has_forty_rows_and_says_that_there_are_more(self):
        lines = self.run_profnav("--report", "flat", *DEMO).out.splitlines()
        self.assertEqual(sum("%" in line for line in lines[1:]), 40)
        self.assertIn("--top 0", lines[-1])

    def test_the_columns_of_a_timeline_are_in_line(self):
        path = self.write("times", timed("f", "0.25", "120.000000125", thread="a-thread-of-a-pool"))
        self.assertEqual(self.run_profnav("--report", "timeline", path).out.splitlines()[2:], [
            "    Thread      Start (s)        End (s)  Thread name         Kind     What",
            "         7    0.250000000    0.350000000  a-thread-of-a-pool  running  f",
            "         7    0.350000000  120.000000125  a-thread-of-a-pool  gap      (gap)",
            "         7  120.000000125  120.100000125  a-thread-of-a-pool  running  f",
        ])

    def test_names_stay_text(self):
        hostile = self.write("h", b'm;=cmd|"x", y 4\n\x1b[2Jgone\xe2\x80\xae\xff\ttab 2\n')
        self.assertEqual(set(self.selves(hostile)), {'=cmd|"x", y', "\x1b[2Jgone\u202e\\xff\ttab"})
        for args in [("--format", form) for form in ("text", "tsv", "csv", "json")] + [
            ("--export", "folded")
        ]:
            self.assertTrue(self.run_profnav(*args, hostile).stdout.isascii(), args)
            self.assertNotIn("\x1b", self.run_profnav(*args, hostile).out)
        text = self.run_profnav("--report", "flat", "--format", "csv", hostile).out
        self.assertIn('"\'=cmd|""x"", y"', text)
        self.assertIn(r"\x1b[2Jgone\u202e\xff\ttab", text)


class Questions(Case):
    def setUp(self):
        super().setUp()
        self.small = self.write(
            "s", "main;parse;lex 3\nmain;emit 1\nmain;Parse 2\nmain;a;b;a;b;a 5\n"
        )

    def test_patterns_ignore_case_unless_they_hold_a_capital(self):
        self.assertEqual(self.report("flat", "--focus", "parse", self.small)["total"], 5)
        self.assertEqual(self.report("flat", "--focus", "Parse", self.small)["total"], 2)
        self.assertEqual(
            self.selves("--match", r"^\S+$", self.write("cjk", "a b;漢字 1\na b 2\n")), {"漢字": 1}
        )

    def test_a_search_changes_no_number(self):
        report = self.report("flat", "--match", "^rt_(anim|asset)", *DEMO)
        self.assertEqual((report["total"], report["rows"][0]["name"]), (74336, "rt_anim_blend"))
        self.assertEqual(self.selves("--match", "@gpudrv", *DEMO), {"[gpudrv.dll]": 215})

    def test_selectors_for_offsets_and_categories(self):
        self.assertEqual(
            self.selves("--focus", r"ntdll\.dll!\+0xebe4", *DEMO), {"[ntdll.dll]": 44079}
        )
        self.assertEqual(self.selves("--focus", "ebe4$", *DEMO), {})
        self.assertNotIn(
            "guest (f_*)",
            column(self.report("category", "--ignore", "@category:guest", *DEMO), "self"),
        )

    def test_a_limited_tree_keeps_its_heaviest_rows(self):
        rows = self.report(
            "tree", "--top", "3", "--collapse-recursion", "--ignore", "^b$", self.small
        )["rows"]
        self.assertEqual(
            [(r["depth"], r["name"]) for r in rows], [(0, "main"), (1, "parse"), (2, "lex")]
        )

    def test_a_searched_tree_keeps_the_way_to_its_matches(self):
        rows = self.report("tree", "--match", "lex", self.small)["rows"]
        self.assertEqual(
            [(r["name"], r["total"]) for r in rows], [("main", 11), ("parse", 3), ("lex", 3)]
        )

    def test_mutual_recursion_collapses(self):
        self.assertEqual(
            self.folded("--collapse-recursion", "--focus", "^b$", self.small), {"main;a;b;a": 5}
        )

    def test_the_subject_is_exact_or_else_the_hottest_match(self):
        self.assertEqual(
            column(self.report("callees", "--symbol", "parse", self.small), "total"), {"lex": 3}
        )
        self.assertEqual(
            column(self.report("callers", "--symbol", "lex|emit", self.small), "total"),
            {"parse": 3},
        )
        self.refused(
            "--report", "callers", "--symbol", "operator[", self.small, saying="no function"
        )

    def test_a_blocked_subject_is_still_shown(self):
        args = (
            "--report",
            "callers",
            "--category",
            "outside: ntdll.dll",
            "--blocked",
            "exclude",
            *DEMO,
        )
        self.assertRegex(self.run_profnav(*args).out, r"(?s)it is blocked.*26,638.*rt_worker_main")

    def test_start_up_frames_are_trimmed_unless_raw(self):
        self.assertEqual(
            self.report("tree", "--blocked", "exclude", *DEMO)["rows"][0]["name"], "main"
        )
        self.assertEqual(
            self.report("tree", "--raw", *DEMO)["rows"][0]["name"], "ntdll.dll!+0x5dca8"
        )

    def test_bad_usage(self):
        for args, saying in (
            (["--nonsense"], "unknown option"),
            (["--top", "-1"], "number of rows"),
            (["--by", "colour"], "one of function"),
            (["--focus", "a("], "bad pattern"),
            (["--range", "2:1"], "ends before"),
            (["--range", "soon"], "two times"),
            (["--map", "x"], "MODULE=FILE"),
            (["--strict=1"], "no value"),
            (["--view"], "needs VIEW"),
            (["--export", "folded", "--report", "flat"], "neither"),
            (["--max-size", "big"], "512M"),
            (["--input-format", "gif"], "totk"),
            (["--heat-rows", "0"], "1 to 1000"),
        ):
            self.refused(self.small, *args, saying=saying, status=2)
        self.assertIn("Usage:", self.run_profnav(status=2).err)
        self.assertIn("--collapse-recursion", self.run_profnav("--help").out)
        self.refused("--metric", "joules", self.small, saying="no metric 'joules'")

    def test_a_runaway_pattern_is_stopped(self):
        self.refused(
            "--focus", "(a+)+$", self.write("r", "a" * 60 + "! 1\n"), saying="runs away", status=2
        )


class Output(Case):
    def test_a_file_is_written_whole_and_never_over_an_input(self):
        capture = self.write("in", "a 1\n")
        os.symlink(capture, self.folder / "link")
        self.run_profnav("--export", "folded", "-o", "out", capture)
        self.refused("-o", "link", capture, saying="is an input")
        self.refused("--metric", "none", "-o", "out", capture, saying="no metric")
        self.refused("-o", "no/folder", capture, saying="no/folder: No such file")
        self.assertEqual(
            [(self.folder / name).read_text() for name in ("in", "out")], ["a 1\n"] * 2
        )
        self.assertEqual(sorted(os.listdir(self.folder)), ["in", "link", "out"])


class Comparison(Case):
    def setUp(self):
        super().setUp()
        self.pair = (
            self.write("new", "m;a 30\nm;c 10\n"),
            "--base",
            self.write("old", "m;a 5\nm;b 15\n"),
        )

    def sides(self, *args):
        return [(r["name"], r["base_self"], r["self"]) for r in self.report("flat", *args)["rows"]]

    def test_flat_says_what_is_significant(self):
        path = self.write("diff", "m;a 1000 1020\nm;b 1000 780\nm;c 100 300\n")

        def verdicts(*args):
            return {r["name"]: r["significant"] for r in self.report("flat", path, *args)["rows"]}

        self.assertEqual(verdicts(), {"a": False, "b": True, "c": True, "m": False})
        self.assertEqual(verdicts("--sort", "total"), verdicts())
        text = self.run_profnav("--report", "flat", path).out
        self.assertRegex(text, r"\+20 +within .* a\n")
        self.assertRegex(text, r"\+200 +beyond .* c\n")
        self.assertNotIn("significant", self.report("flat", *DEMO)["rows"][0])

    def test_significant_comes_before_the_columns(self):
        lines = self.run_profnav("--report", "flat", "--format", "csv", "--column", "value",
                                 *self.pair).out.split("\n")
        self.assertTrue(lines[0].endswith(",unique_name,significant,value"), lines[0])
        self.assertRegex(lines[1], r",true,\d+$")

    def test_significant_is_unknown_without_counts(self):
        path = self.write("diff", "m;a 1.5 2.25\nm;b 7.5 0.5\n")
        self.assertEqual({r["significant"] for r in self.report("flat", path)["rows"]}, {None})

    def test_annotate_matches_two_builds_by_the_offset_in_the_function(self):
        rows = self.report("annotate", TOTK / "chains-after.prof", TOTK / "demo-after.map",
                           "--base", DEMO[0], "--base", DEMO[1], "--symbol", "lz_decode_block")
        texts = [row["text"] for row in rows["rows"]]
        self.assertIn("lz_decode_block+0x2e", texts)
        self.assertEqual(len(texts), len(set(texts)))

    def test_each_capture_is_named_by_its_own_map(self):
        self.assertEqual(
            self.sides("--blocked", "exclude", *AFTER)[0], ("rt_anim_blend", 554, 1036)
        )

    def test_rows_come_by_the_size_of_their_change(self):
        self.assertEqual(
            self.sides(*self.pair), [("a", 5, 30), ("b", 15, 0), ("c", 0, 10), ("m", 0, 0)]
        )

    def test_normalize_swap_and_vanished(self):
        self.assertEqual(self.sides("--normalize", *self.pair)[:2], [("b", 30, 0), ("a", 10, 30)])
        self.assertEqual(self.sides("--swap", *self.pair)[0], ("a", 30, 5))
        self.assertEqual(self.sides("--vanished", *self.pair), [("b", 15, 0), ("m", 0, 0)])

    def test_two_counts_go_out_and_come_back(self):
        self.run_profnav("--export", "folded", "-o", "both", *self.pair)
        self.assertEqual(self.sides("both"), self.sides(*self.pair))

    def test_one_range_or_thread_against_another(self):
        ranges = self.report("flat", "--base-range", ":200ms", "--range", "200ms:", *DUMP)
        self.assertEqual(ranges["total"] + ranges["base_total"], 448)
        self.assertIn(
            ("lz_decode_block", 0, 53), self.sides("--base-thread", "284", "--thread", "280", *DUMP)
        )

    def test_a_base_must_have_the_metric(self):
        self.refused(*DEMO, "--base", self.pair[2], saying="has no metric 'samples'")

    def test_a_swapped_heat_map_has_all_of_the_base(self):
        short = self.write("short", timed("a", "10.0", "10.5"))
        long = self.write("long", timed("b", "10.0", "12.0", "15.0"))
        for args, seconds in (((short, "--base", long), [0, 2, 5]),
                              ((long, "--range", "0:1", "--base-range", "1:6"), [2, 5])):
            rows = self.report("heatmap", "--swap", *args)["rows"]
            self.assertEqual([row["column"] for row in rows], seconds)

    def test_swapped_times_are_those_of_the_base(self):
        short = self.write("short", timed("a", "10.0", "10.5"))
        long = self.write("long", timed("b", "10.0", "12.0", "15.0"))
        untimed = self.write("untimed", timed("c", "0.0").replace(" 0.0:", ""))
        for args in ((long,), (short, "--base", long, "--swap")):
            self.run_profnav(*args, "--export", "pprof", "-o", "out.pb.gz")
            info = self.run_profnav("out.pb.gz", "--report", "info").out
            self.assertRegex(info, r"recorded for +5\.00 s")
        for args in (short, "--base", untimed), (self.write("both", "m 1 2\nm;f 3 4\n"),):
            self.refused(*args, "--swap", "--report", "heatmap", saying="no times")

    def test_a_file_of_both_sides_is_the_title_either_way_round(self):
        both = self.write("both", "m 1 2\nm;f 3 4\n")
        self.assertRegex(self.run_profnav(both, "--swap").out, "^both: 4 vs 6 ")

    def test_a_base_that_is_left_out_is_not_in_the_title(self):
        new, old = self.write("new", "m 2\n"), self.write("old", "m 1\n")
        self.assertRegex(self.run_profnav(new, "--base", old, "--alone").out, "^new: ")

    def test_namesakes_keep_their_folders_in_the_title(self):
        new, old = self.write("after/run", "m 2\n"), self.write("before/run", "m 1\n")
        self.assertIn("after/run vs before/run", self.run_profnav(new, "--base", old).out)

    def test_without_its_base_there_is_nothing_to_swap(self):
        args = "--report", "flat", "--alone", *self.pair
        self.assertEqual(self.run_profnav("--swap", *args).out, self.run_profnav(*args).out)
