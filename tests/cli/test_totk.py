"""Reading totk-prof captures: each writer and kind, sums, and damage."""

import gzip

from harness import DEMO, DEMO_MAP, DUMP, ROOT, TOTK, Case, column

MAP = """\
Address  Size     Align Out     In      Symbol
00001000 00000300  4096 .text
00001000 00000000     0                 main
00001100 00000000     0                 f_100
00001200 00000000     0                 host(int, char)
00002000 00000010  4096 .data
"""
HEAD = "totk-prof 1\nbase 400000\nmodule 400000 3000 C:\\a dir (x86)\\game.exe\n"
NTDLL = "module 700000 1000 C:\\Windows\\NTDLL.dll\n"
CONSOLE = """\
totk-prof 1
platform orbis
text_start 800000
text_end 800300
period_us 1000
main 5 render 6 replay 0
module 900000 1000 libkernel.sprx
thread 5 900 800 main
thread 6 700 0 render
"""
CONSOLE_SYMBOLS = """\
0000000000004000 T __text_start
0000000000004000 T main
0000000000004100 T f_100
0000000000004300 R __eh_frame_start
"""


class RunProfiles(Case):
    def open(self, text):
        return self.write("game.prof", text), self.write("game.map", MAP)

    def test_self_comes_from_leaves_and_total_from_chains(self):
        report = self.report("flat", *DEMO)
        self.assertEqual((report["total"], report["chain_total"]), (74336, 72913))
        self.assertEqual(column(report, "self")["f_710005aa60"], 724)
        self.assertLess(column(report, "total")["f_710005aa60"], 724)
        self.assertEqual(report["warnings"], [])

    def test_a_filter_on_chains_makes_self_come_from_them(self):
        report = self.report("flat", "--focus", ".", *DEMO)
        self.assertEqual(report["total"], 72913)

    def test_a_return_address_belongs_to_the_call_before_it(self):
        files = self.open(HEAD + "stack 3 401100 401100\n")
        self.assertEqual(self.folded(*files), {"main;f_100": 3})
        self.assertEqual(self.folded("--by", "address", *files), {"main+0x100;f_100+0x0": 3})

    def test_lines_come_in_any_order_and_unknown_ones_are_skipped(self):
        files = self.open(
            "totk-prof 1\nrip 0X4012AB 2 extra\nnew_keyword 1\nrip 700010 5\n"
            + NTDLL
            + HEAD.partition("\n")[2]
        )
        report = self.report("flat", *files)
        self.assertEqual(column(report, "self"), {"host(int, char)": 2, "[NTDLL.dll]": 5})
        self.assertEqual(report["warnings"], [])
        self.assertEqual(self.selves("--blocked", "exclude", *files), {"host(int, char)": 2})

    def test_without_chains_totals_are_unknown(self):
        files = TOTK / "plain.prof", DEMO_MAP
        self.assertEqual({row["total"] for row in self.report("flat", *files)["rows"]}, {None})
        for view in "tree", "callers", "callees":
            self.refused(
                "--report", view, *files, saying=["no call chains", "TOTK_PROFILE_CHAINS=1"]
            )

    def test_samples_without_ids_are_grouped_by_entry_function(self):
        rows = self.report("threads", *DEMO)["rows"]
        self.assertEqual([(r["tid"], r["self"]) for r in rows[:1]], [(308, 9286)])
        self.assertEqual(
            (rows[8]["tid"], rows[8]["name"], rows[8]["self"]), (None, "rt_worker_main", 27713)
        )
        self.assertEqual(self.report("flat", "--thread", "rt_worker", *DEMO)["total"], 27713)
        self.refused("--thread", "308", *DEMO, saying=["no thread id", "TOTK_PROFILE_SLOW"])

    def test_a_filter_cannot_divide_a_stated_total(self):
        rows = self.report("threads", "--blocked", "exclude", *DEMO)["rows"]
        self.assertEqual({row["self"] for row in rows if row["tid"]}, {None})

    def test_the_only_sampled_thread_owns_the_samples(self):
        files = TOTK / "render.prof", DEMO_MAP
        self.assertEqual(self.report("flat", "--thread", "404", *files)["total"], 11355)
        self.assertEqual(self.report("threads", *files)["rows"][0]["in_main"], 1162)

    def test_a_thread_that_ended_early_prevents_that(self):
        files = self.open(HEAD + "samples 5\nthread 7 3 3\nrip 401000 5\n")
        self.refused("--thread", "7", *files, saying="no thread id")

    def test_the_in_exe_count_is_believed_only_where_it_is_right(self):
        threads = "thread 1 2 1\nthread 2 2 0\nrip 401000 4\n"
        attached = HEAD.replace("C:\\a dir (x86)\\", "")
        for text, want in (
            (HEAD + threads, 1),
            (HEAD + threads + "stack 4 401000\n", None),
            (attached + threads + "stack 4 401000\n", 1),
        ):
            self.assertEqual(self.report("threads", *self.open(text))["rows"][0]["in_main"], want)

    def test_dropped_samples_are_reported_but_are_no_damage(self):
        files = self.open(
            HEAD + "samples 9\ndropped 2\nrip 401000 7\nstack 6 401000\nstacks_dropped 3\n"
        )
        warnings = " ".join(self.report("flat", "--strict", *files)["warnings"])
        self.assertIn("leaves of 2 samples", warnings)
        self.assertIn("chains of 3 samples", warnings)


class Console(Case):
    def test_the_load_bias_comes_from_text_start(self):
        profile = self.write(
            "p", CONSOLE + "samples 1600\nrip 800000 100\nrip 800110 700\nrip 900010 800\n"
        )
        symbols = self.write("eboot.nm", CONSOLE_SYMBOLS)
        report = self.report("category", "--blocked", "exclude", profile, symbols)
        self.assertEqual(column(report, "self"), {"guest (f_*)": 700, "runtime host (exe)": 100})
        self.assertEqual(report["warnings"], [])
        self.assertEqual(self.selves(profile, symbols)["main"], 100)
        self.assertEqual(column(self.report("threads", profile, symbols), "in_main"), {"main": 800})

    def test_symbols_of_another_build_are_noticed(self):
        profile = self.write("p", CONSOLE + "rip 800110 7\n")
        symbols = self.write("eboot.nm", CONSOLE_SYMBOLS.replace("4300", "4340"))
        self.assertIn("its code has another length", self.run_profnav(profile, symbols).err)

    def test_a_dump_counts_only_its_window(self):
        profile = self.write(
            "p",
            CONSOLE + "frame 9 interval_ms 30\nstack 1 800110\ntstack 5 12.5 800110\n"
            "tstall 5 -1.5 4 800110\nring_from_ms 10\nsamples 1\n",
        )
        report = self.report("threads", profile, self.write("eboot.nm", CONSOLE_SYMBOLS))
        self.assertEqual(column(report, "self", "tid"), {5: 1})
        self.assertIn("history starts at 10 ms", report["warnings"][0])


class Dumps(Case):
    def test_threads_have_roles_or_entry_functions(self):
        rows = {row["tid"]: row for row in self.report("threads", *DUMP)["rows"]}
        self.assertEqual(
            [rows[tid]["name"] for tid in (36, 272, 280)], ["main", "render", "rt_worker_main"]
        )
        self.assertEqual(
            (rows[36]["waits_in"], rows[280]["runs_in"]), ("rt_asset_lock", "lz_decode_block")
        )
        self.assertEqual(
            self.report("flat", "--thread", "main$", "--thread", "272", *DUMP)["total"], 6 * 56
        )

    def test_in_wall_time_a_sample_lasts_until_its_threads_next(self):
        profile = self.write(
            "game.prof",
            HEAD + "frame 1 interval_ms 10\ntstack 1 20.5 401200\n"
            "tstack 1 1 401000\ntstack 2 2 401000\ntstack 1 4 401100\n",
        )
        files = profile, self.write("game.map", MAP), "--metric", "wall", "--thread", "1"
        self.assertEqual(self.selves(*files), {"main": 3, "f_100": 16.5, "host(int, char)": 9.5})
        self.assertEqual(self.selves(*files, "--range", "2ms:5ms"), {"main": 2, "f_100": 1})

    def test_the_timeline_has_spans_the_slow_frame_and_stalls(self):
        rows = self.report("timeline", *DUMP)["rows"]
        self.assertEqual(
            (rows[0]["name"], str(rows[0]["start"]), str(rows[0]["end"])),
            ("slow frame", "0.02", "0.4204"),
        )
        self.assertEqual(sum(row["name"] == "sampler delay" for row in rows), 42)
        longest = max((r for r in rows if r["tid"] == 280), key=lambda r: r["end"] - r["start"])
        self.assertEqual((longest["name"], longest["kind"]), ("lz_decode_block", "running"))

    def test_the_heat_map_counts_in_integers(self):
        profile = self.write(
            "p", HEAD + "tstack 1 200 401000\ntstack 1 219.9 401000\ntstack 1 2400 401000\n"
        )
        rows = self.report("heatmap", profile)["rows"]
        self.assertEqual([tuple(row.values()) for row in rows], [(0, 10, 2), (2, 20, 1)])

    def test_a_run_profile_has_no_times(self):
        for args in ("--report", "heatmap"), ("--report", "timeline"), ("--range", "0:1"):
            self.refused(*args, *DEMO, saying=["no times", "TOTK_PROFILE_SLOW"])


class Sums(Case):
    def test_captures_of_one_kind_add_up(self):
        self.assertEqual(self.report("flat", TOTK / "render.prof", *DEMO)["total"], 74336 + 11355)
        self.assertEqual(
            self.report("flat", ROOT / "data" / "dense.prof.f299", *DUMP)["total"], 448 + 1048
        )

    def test_a_run_and_its_dump_do_not_beside_a_base(self):
        self.refused(DEMO[0], *DUMP, "--base", DEMO[0], saying="cannot be added up")

    def test_a_dll_is_one_module_however_it_is_spelled(self):
        runs = [
            self.write(name, HEAD + NTDLL.replace("NTDLL", name) + "rip 700010 2\n")
            for name in ("NTDLL", "ntdll")
        ]
        self.assertEqual(self.selves(*runs), {"[NTDLL.dll]": 4})


class Damage(Case):
    def test_a_damaged_line_is_skipped_and_counted(self):
        profile = self.write("p", HEAD + "rip 401000 1\n" + "rip 40zz00 1\n" * 5 + "!!!\n")
        done = self.run_profnav("--report", "flat", profile, self.write("game.map", MAP))
        self.assertIn("p:5: skipped a damaged line: expected 'rip ADDRESS COUNT'", done.err)
        self.assertIn("2 more like it, 5 in all", done.err)
        self.assertIn("p:10: ", done.err)
        self.refused("--strict", profile, saying="p:5: ")

    def test_a_cut_file_keeps_its_whole_lines_and_says_so(self):
        for path in TOTK / "render.prof", DUMP[0]:
            data = path.read_bytes()
            line_end = data.index(b"\n", len(data) * 2 // 3) + 1
            whole = self.folded(self.write("whole", data[:line_end]), DEMO_MAP)
            for extra in 0, 3, 7, 9, 14, 19, 25, 28:
                cut = self.write("cut", data[: line_end + extra])
                self.assertEqual(self.folded(cut, DEMO_MAP), whole, extra)
                self.assertIn("cut", self.run_profnav(cut, DEMO_MAP).err.replace(str(cut), ""))

    def test_a_missing_last_newline_is_no_cut(self):
        for path in DEMO[0], TOTK / "plain.prof", TOTK / "render.prof", DUMP[0]:
            saved = self.write("p", path.read_bytes().rstrip())
            self.assertEqual(
                self.report("flat", saved, DEMO_MAP), self.report("flat", path, DEMO_MAP)
            )

    def test_cut_gzip_keeps_what_came_before(self):
        packed = gzip.compress(DEMO[0].read_bytes())
        report = self.report("flat", "-", DEMO_MAP, stdin=packed[: len(packed) // 2])
        self.assertEqual(report["total"], 74336)
        self.assertIn("gzip data is cut short", " ".join(report["warnings"]))

    def test_files_that_cannot_be_read_get_one_line(self):
        self.refused("nothing.prof", saying="nothing.prof: No such file")
        self.refused(self.write("empty", ""), saying="empty: the file is empty")
        self.refused(
            self.write("letter", "Dear reader,\nhello.\n"), saying="text of no known kind"
        )
        self.refused(self.write("noise", bytes(range(256))), saying="binary data")
        self.refused(self.write("head", HEAD), saying="holds no samples")
        self.refused(self.write("future", "totk-prof 2\n"), saying="version 2")
        self.refused(
            self.write("joined", (HEAD + "rip 1 1\n") * 2), saying="joined:5: a second profile"
        )
        self.refused(self.write("huge", HEAD + f"rip 1 {2**62}\n" * 2), saying=["huge:5", "limit"])
