"""The questions that people bring to a capture, asked of the real binary at 80x24."""

from harness import DEMO, DEMO_MAP, DUMP, FIXTURES, TOTK
from terminal import ScreenCase

FIRST_ROW = 4
COMPARISON = (TOTK / "chains-after.prof", TOTK / "demo-after.map",
              "--base", DEMO[0], "--base", DEMO_MAP)


class SummedTimes(ScreenCase):
    def test_the_time_view_warns_of_them(self):
        self.start(FIXTURES / "formats" / "speedscope" / "both.json")
        self.expect("no filters", without=["cumulative weights"])
        self.press("7")
        self.expect("times are only cumulative weights")


class RunProfile(ScreenCase):
    def test_blocked_samples_go_and_come_back(self):
        self.assertIn("blocked 86.7%", self.start(*DEMO)[0])
        self.press("b")
        lines = self.expect("9,860 running of 74,336 samples", "blocked 86.7% hidden")
        self.assertIn("f_710005aa60", lines[FIRST_ROW])
        self.press("u")
        self.assertIn("[ntdll.dll]", self.expect("no filters", without=["hidden"])[FIRST_ROW])

    def test_callers_of_a_library_lead_out_to_the_frame(self):
        self.start(*DEMO)
        self.press("2")
        self.expect_selected("outside: ntdll.dll")
        self.press("Enter")
        first = self.expect_row("48.6%", "26,639", "rt_worker_main")
        self.assertEqual(self.expect_row("9,199", "(no exe frame)"), first + 1)
        self.assertEqual(self.expect_row("9,145", "rt_audio_main"), first + 2)
        lock = self.expect_row("▸ rt_asset_lock")
        self.press(*["Down"] * (lock - first), "Right", "Down", "Right")
        self.assertEqual(self.expect_row("230", "▾ rt_asset_poll"), lock + 1)
        self.assertEqual(self.expect_row("230", "▸ rt_frame"), lock + 2)

    def test_a_search_narrows_with_each_key_and_leads_to_calls(self):
        self.start(*DEMO)
        self.press("/^rt_")
        self.expect("rt_anim_blend", "rt_audio_mix", without=["[ntdll.dll]"])
        self.press("(an")
        self.expect("1 of 547 functions", without=["rt_audio_mix"])
        self.press("im|asset)")
        self.expect("rt_anim_blend", "rt_asset_lock", without=["rt_audio_mix"])
        self.press("Enter", "Enter")
        self.expect("[5 Calls]", "rt_anim_blend   self 554", "Callers (1)", "Callees (0)")
        self.expect_row("554", "rt_frame")
        self.press("BSpace")
        self.expect("[1 Flat]", "/^rt_(anim|asset)")

    def test_entry_functions_stand_in_for_thread_ids(self):
        self.start(*DEMO)
        self.press("3")
        self.expect_row("27,713", "rt_worker_main")
        self.expect("Entry function", "rt_audio_main", "rt_render_main")
        self.press("Enter")
        self.expect("[1 Flat]", "thread rt_worker_main", "27,713 of 74,336")

    def test_a_thread_id_that_was_not_recorded_is_explained(self):
        self.refused(*DEMO, "--thread", "308", saying="TOTK_PROFILE")
        self.start(*DEMO)
        self.press(":thread 308", "Enter")
        self.expect("TOTK_PROFILE", "no filters", "[ntdll.dll]")

    def test_a_tree_without_chains_says_how_to_record_them(self):
        self.start(TOTK / "plain.prof", DEMO_MAP)
        self.press("4")
        self.expect("no call chains", "TOTK_PROFILE_CHAINS=1")

    def test_time_without_times_says_how_to_record_them(self):
        self.start(*DEMO, "--view", "time")
        self.expect("no times", "TOTK_PROFILE_SLOW")

    def test_a_comparison_opens_on_the_largest_change(self):
        self.assertRegex(self.start(*COMPARISON)[FIRST_ROW], r"554 .* 1,036 .*\+482 +rt_anim_blend")


class SlowFrame(ScreenCase):
    def test_the_worker_that_holds_the_lock(self):
        self.start(*DUMP)
        self.press("3", "/280", "Enter", "Enter", "4")
        self.expect("[4 Tree]", "thread 280", "rt_asset_reload", "lz_decode_block",
                    without=["rt_frame", "rt_render_main"])

    def test_lanes_show_the_wait_and_its_range_filters_flat(self):
        self.start(*DUMP)
        self.press("7")
        self.expect("slow frame, 400 ms", "sampler delay")
        self.expect_row("36 main", "·rt_asset_lock·")
        self.expect_row("280 rt_worker", "lz_decode_block")
        self.press("/rt_asset_lock", "Enter", "n", "Escape", "Right")
        self.expect("36 main is blocked", "‹ rt_asset_lock")
        self.press("Space", "]", "Enter", "1", "b")
        self.assertIn("lz_decode_block", self.expect("[1 Flat]", "range ", "hidden")[FIRST_ROW])


class CopiedCommand(ScreenCase):
    def assert_reopens(self, args, keys, *showing):
        """All but the last line, whose hints depend on how the screen was reached."""
        self.start(*args)
        self.press(*keys)
        before = self.expect(*showing)[:-1]
        self.press("Y")
        self.start_shell(self.clipboard())
        self.expect(*showing)
        self.press("C-l")  # takes the leading finding away
        self.assertEqual(self.expect(*showing, without=["Why:"])[:-1], before)

    def test_a_tree_of_one_thread(self):
        self.assert_reopens(DUMP, ["3", "/280", "Enter", "Enter", "4"], "[4 Tree]", "thread 280")

    def test_calls_of_a_category(self):
        self.assert_reopens(DEMO, ["2", "Enter"], "[5 Calls]", "26,638")

    def test_calls_of_a_name_that_needs_quoting(self):
        self.assert_reopens(DEMO, ["b", r"/HashMap.*operator\[", "Enter", "Enter"], "[5 Calls]")

    def test_a_zoomed_flame_graph(self):
        self.assert_reopens(DEMO, ["b", "6", "j", "j", "j", "j", "Enter"], "zoomed to")

    def test_a_comparison_of_files(self):
        self.assert_reopens(COMPARISON, ["b", "%", "~"], "normalized", "swapped")

    def test_a_comparison_of_ranges(self):
        keys = [":range :100ms", "Enter", "=", ":range 200ms:", "Enter"]
        self.assert_reopens(DUMP, keys, "base :100ms", "range 200ms:")

    def test_time_while_threads_are_compared(self):
        self.assert_reopens(DUMP, [":thread 280", "Enter", "=", "7"], "[7 Time]", "base thread")
