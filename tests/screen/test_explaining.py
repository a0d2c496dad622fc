"""Every screen explains itself: its numbers, its use of room, and what a key did."""

import re

from harness import DEMO, DUMP, ROOT
from terminal import ScreenCase

FIRST_ROW = 4
DIM = "\x1b[38;5;244m"
COLOURS = "TERM=tmux-256color"
ROW = re.compile(r"^.{0,2}?\s*<?-?[\d.]+%\s+(-?[\d,]+) ")


def amounts(lines):
    return [int(found[1].replace(",", "")) for found in map(ROW.match, lines) if found]


class Explaining(ScreenCase):
    def start_folded(self, text, *args, **options):
        return self.start(self.write("test.folded", text), *args, **options)

    def click_on(self, text):
        lines = self.expect(text)
        y = max(y for y, line in enumerate(lines) if text in line)
        self.click(lines[y].index(text), y)

    def coloured_line(self, text):
        return next(line for line in self.screen(colours=True).split("\n") if text in line)


class Numbers(Explaining):
    def test_callers_and_callees_each_add_up_to_the_subject(self):
        for module, total, missing in (("gpudrv.dll", 9547, "(thread starts here)"),
                                       ("ntdll.dll", 54769, "(chain not recorded)")):
            with self.subTest(module):
                self.start(*DEMO, "--view", "calls", "--module", module, size="100x50")
                lines = self.expect(missing, "Callees")
                split = next(y for y, line in enumerate(lines) if "Callees" in line)
                self.assertEqual(sum(amounts(lines[:split])), total)
                self.assertEqual(sum(amounts(lines[split:])), total)

    def test_shares_in_calls_are_of_the_subject(self):
        self.start_folded("main;a;f 3\nmain;b;f 1\nmain;other 996\n", "--view", "calls",
                          "--symbol", "f")
        self.expect_row("75.0%", " 3 ", " a")
        self.expect("3 go from here to f; 3 of them end there")

    def test_one_count_has_one_share(self):
        self.start(*DEMO, "--blocked", "exclude")
        self.expect_row("5.6%", "554", "5.6%", "rt_anim_blend")

    def test_the_pane_names_the_main_caller_in_any_order(self):
        self.start_folded("a;f 1\nz;f 9\n", "--sort", "name", "--match", "f")
        self.expect("called by z 90.0%")

    def test_a_total_that_lacks_chains_is_a_lower_bound(self):
        self.start(*DEMO, "--view", "calls", "--category", "guest")
        self.expect("self 7,342   total ≥7,352")

    def test_totals_sort_as_they_read(self):
        self.start(*DEMO, "--sort", "total", size="80x120")
        totals = [float(re.findall(r"([\d.]+)%", line)[1])
                  for line in self.expect("≥1.0%")[FIRST_ROW:100]]
        self.assertEqual(totals, sorted(totals, reverse=True))


class FirstScreen(Explaining):
    def test_blocked_rows_stand_back(self):
        self.start(*DEMO, environment=COLOURS)
        self.press("Down", "Down", "Down")
        self.expect_selected("rt_anim_blend")
        self.expect("b leaves the waits out")
        self.expect_row("54,769 blocked", "[ntdll.dll]")
        self.expect_row("724 ███████", "f_710005aa60")
        self.assertRegex(self.coloured_line("9,296"), re.escape(DIM) + r"[^\x1b]*9,296")

    def test_ties_in_self_go_by_total(self):
        self.start_folded("a 5\nz 5\nz;leaf 1\n")
        self.assertLess(self.expect_row("%  z"), self.expect_row("%  a"))

    def test_the_hottest_chain_stops_where_it_stops_mattering(self):
        self.start_folded("main;hot 95\nmain;hot;cool;colder;coldest 5\n", "--view", "tree")
        self.expect("▾ hot", "▸ cool", without=["colder"])

    def test_a_capture_that_cannot_see_waits_says_so(self):
        self.start_folded("a;f 1\n", "--view", "threads")
        self.expect("blocked ?", " in f", without=["Running", "runs"])
        self.press("t")
        self.expect_row("[ ]", " ?  a")

    def test_so_does_one_side_of_a_comparison(self):
        self.start_folded("a;f 1\na;nap 1\n", "--base", self.write("base.folded", "a;f 1\n"),
                          "--mark-blocked", "nap")
        self.expect("blocked 50.0% vs ?")


class Modules(Explaining):
    def test_category_names_the_callers_of_every_library(self):
        self.start(*DEMO, "--view", "category")
        self.expect("ntdll.dll ‹ rt_worker_main 48.6%", "win32u.dll ‹ rt_message_loop 99.9%")
        self.press("Right")
        self.expect_row("26,638", "‹ rt_worker_main")
        self.expect_row("265", "‹ rt_queue_lock ‹ rt_job_run")
        self.press("d")
        self.expect_row("54,092", "‹ [kernelbase.dll]")
        self.press("d")
        self.expect_row("54,769", "    [ntdll.dll]")

    def test_one_key_opens_every_library_or_every_chain(self):
        self.start(*DEMO, "--view", "category", size="100x60")
        self.press("*")
        self.expect("▾ outside: ntdll.dll", "▾ outside: gpudrv.dll", "▸ guest")
        self.press("Enter", "*")
        self.expect("▾ rt_queue_lock", "▾ rt_asset_lock", "▾ rt_asset_poll")

    def test_a_library_in_flat_leads_to_the_same_callers(self):
        self.start(*DEMO)
        self.press("Enter")
        self.expect("Callers in the program (14)", "rt_worker_main")
        self.press("d")
        self.expect_row("98.8%", "[kernelbase.dll]")

    def test_the_picker_ticks_what_is_blocked(self):
        self.start(*DEMO)
        self.press("W")
        self.expect_row("[x]", "411", "kernelbase.dll")
        self.press("/kernelb", "Space", "Escape", "msv", "Space", "Enter")
        self.expect("blocked in msvcrt.dll › running in kernelbase.dll")
        self.press("W", "msv", "Space", "Enter")
        self.expect("running in kernelbase.dll", without=["blocked in"])

    def test_marking_a_module_moves_only_its_own_samples(self):
        for view, name in (("flat", "kernelbase"), ("category", "outside: kernelbase")):
            with self.subTest(view):
                self.start(*DEMO, "--view", view)
                self.press(f"/{name}", "Enter", "Escape", "B", "b")
                self.expect(f"{9860 + 411:,} running of")


class OwnCode(Explaining):
    def test_an_off_cpu_profile_leads_with_the_function_that_waits(self):
        self.start_folded("app;main;load_level;read;-;entry_SYSCALL_64;schedule;__schedule 9\n")
        self.expect_selected("__schedule")
        self.press("o")
        self.assertIn("load_level", self.expect("own code", without=["__schedule"])[FIRST_ROW])


class Room(Explaining):
    def test_the_preview_follows_the_cursor(self):
        self.start(*DEMO, size="140x40")
        self.press("Down", "Down", "Down")
        self.expect("│ rt_anim_blend", "Called by   100%  rt_frame", "60.1%  rt_anim_blend+0x24")
        self.press("2")
        self.expect("Hot in     29.2%  rt_anim_blend")
        self.press("4")
        self.expect("│ rt_anim_blend")
        self.press("P")
        self.expect("Call tree", without=["│"])

    def test_the_preview_of_a_thread(self):
        self.start(ROOT / "data" / "dense.prof.f299", DEMO[1], "--view", "threads", size="140x24")
        self.expect_row("Waits in", "rt_asset_lock")
        self.expect_row("When", "█", "464 ms")

    def test_a_narrow_window_has_none(self):
        self.start(*DEMO, size="139x24")
        self.press("P")
        self.expect("a preview needs 140 columns", without=["│"])

    def test_a_column_that_is_the_same_in_every_row_is_dropped(self):
        self.start(*DEMO)
        self.expect("Module")
        self.press("/^rt_")
        self.expect("rt_anim_blend", without=["Module"])

    def test_a_chain_that_does_not_branch_is_not_indented(self):
        self.start_folded("main;one;two;three;x 1\nmain;one;two;three;y 1\n", "--view", "tree")
        rows = self.expect("▾ three")[FIRST_ROW:FIRST_ROW + 5]
        self.assertEqual(len({row.index("▾") for row in rows[:4]}), 1)
        self.assertGreater(rows[4].index("x"), rows[3].index("three"))

    def test_deep_indentation_starts_again(self):
        chain = [f"f{i}" for i in range(20)]
        self.start_folded("".join(";".join(chain[:i] + [f"side{i}"]) + " 1\n" for i in range(20)),
                          "--view", "tree", "--match", "side19")
        self.expect_row("+13", "side19")

    def test_shortened_names_differ(self):
        scope = "ledger::reconciliation::pipeline::stages::{}::run_every_batch::{{closure#0}}"
        self.start_folded(f"{scope.format('import')} 2\n{scope.format('export')} 1\n", size="60x24")
        rows = self.expect("Function")[FIRST_ROW:FIRST_ROW + 2]
        self.assertIn("import", rows[0])
        self.assertIn("export", rows[1])

    def test_inlined_functions_are_marked(self):
        self.start_folded("main;work;helper_[i] 1\n")
        self.expect("helper [i]", without=["work [i]"])

    def test_threads_folds_cut_chains_and_drops_what_is_unknown(self):
        self.start(*DEMO, "--view", "threads", "--blocked", "exclude")
        self.expect("▸ (cut chains)", without=["Thread  ", "?  "])
        self.press("End", "Enter")
        self.expect("▾ (cut chains)", "f_71")

    def test_what_a_thread_waits_in_is_cut_last(self):
        self.start(*DUMP, size="66x24")
        self.press("3")
        self.expect("waits in rt_message_loop", without=["In exe"])

    def test_a_long_wait_is_louder_than_a_delay(self):
        self.start(ROOT / "data" / "dense.prof.f299", DEMO[1], "--view", "time",
                   environment=COLOURS)
        self.expect("sampler delay")
        lane = self.coloured_line("rt_message_loop")
        self.assertRegex(lane, r"\x1b\[(0;)?1m(\x1b\[\d+m)*rt_message_loop")
        self.assertRegex(lane, re.escape(DIM) + r"[^\x1b]*(\x1b\[49m)?·*!")

    def test_colours_have_a_legend_unless_there_are_none(self):
        self.start(*DEMO, environment=COLOURS)
        self.expect("■ guest (f_*)  ■ runtime host (exe)")
        self.start(*DEMO, environment="NO_COLOR=1")
        self.expect("Function", without=["■"])

    def test_the_whole_selected_row_is_highlighted(self):
        self.start(*DEMO, environment=COLOURS)
        self.assertRegex(self.coloured_line("73.7%"),
                         r"^(\x1b\[[\d;]*m)*\x1b\[(0;)?7m(\x1b\[\d+m)*  73\.7%[^\x1b]* ntdll\.dll")


class NoSurprises(Explaining):
    def test_help_opens_on_the_view_and_can_be_searched(self):
        self.start(*DEMO, "--view", "calls")
        self.press("?")
        self.assertEqual(self.expect("In itself")[3].strip(), "In Calls")
        self.press("/half")
        self.expect("Ctrl-D", "Ctrl-U", without=["Next view"])
        self.press("Escape", "Escape")
        self.expect("Callees", "q quit")

    def test_a_key_without_effect_says_so(self):
        self.start(*DEMO)
        for key in ("z", "Right", "d", "X"):
            self.press(key)
            self.expect(f"{key} does nothing here")
        self.press("Up")
        self.expect("q quit")

    def test_a_bad_pattern_stays_at_the_prompt(self):
        self.start(*DEMO)
        self.press("/blend)", "Enter")
        self.assertEqual(self.expect("bad pattern")[-1].strip(), "/blend)")
        self.press("BSpace", "Enter", ":focus (rt_frame", "Enter")
        self.assertEqual(self.expect("bad pattern")[-1].strip(), ":focus (rt_frame")
        self.press(")", "Enter")
        self.expect("focus (rt_frame) › /blend")

    def test_a_name_that_is_no_pattern_is_found(self):
        for text, name in (("operator[]", "gfx::HashMap"), ("[ntdll.dll]", "[ntdll.dll]")):
            with self.subTest(text):
                self.start(*DEMO)
                self.press(f"/{text}", "Enter")
                self.expect("1 of 547 functions", "n next")
                self.expect_selected(name)

    def test_the_thread_picker_searches_as_you_type(self):
        self.start(*DEMO)
        self.press("t", "rend")
        self.expect("rt_render_main", without=["rt_worker_main"])
        self.press("Enter")
        self.expect("thread rt_render_main")

    def test_keys_that_turn_out_to_start_a_name_are_taken_back(self):
        self.start(*DEMO)
        self.press("t", "j", "audio")
        self.expect("/audio", "[ ]", without=["[x]"])
        self.press("Enter")
        self.expect("thread rt_audio_main", "9,286 of")

    def test_a_new_order_starts_at_its_top(self):
        self.start(*DEMO, "--blocked", "exclude")
        self.press("Down", "s")
        self.expect_selected("rt_frame")

    def test_half_a_page(self):
        self.start_folded("".join(f"f{i}_ {100 - i}\n" for i in range(50)))
        self.press("C-d", "C-d")
        self.expect_selected("f16_")
        self.press("C-u")
        self.expect_selected("f8_")

    def test_headings_and_hints_can_be_clicked(self):
        self.start(*DEMO, environment=COLOURS)
        self.click_on("Function")
        self.expect("Function▾")
        self.click_on("b blocked")
        self.expect("running only")
        self.click_on("? help")
        self.click_on("Esc close")
        self.expect("Function▾")
