"""The Why view, the leading finding on the opening screen, and where each finding leads."""

import random
import re

import planted
from harness import DEMO, DEMO_MAP, DUMP, FIXTURES, TOTK
from labelled_captures import write_game
from planted import LOCKED, SAVING, UNPACK
from terminal import ScreenCase

WAITS = FIXTURES / "waits"
CONVOY = (WAITS / "convoy.data.gz", "--map", f"convoy={WAITS / 'convoy.nm'}")


class WhyCase(ScreenCase):
    def dumps(self):
        rng = random.Random(1)
        stalls = [{1: [LOCKED], 3: [(30, 279, UNPACK)]}, {1: [LOCKED], 4: [(30, 279, UNPACK)]},
                  {1: [SAVING]}]
        return [self.write("game.map", planted.GAME_MAP).name,
                *(self.write(f"game.prof.f{i}", planted.slow_frame(rng, i, s, 300 + i)).name
                  for i, s in enumerate(stalls, 1))]


class View(WhyCase):
    def test_the_opening_screen_has_the_leading_finding_until_a_key(self):
        self.start(*DUMP)
        self.expect("[1 Flat]", "8 Why: Frame 149 takes 400 ms", "lz_decode_block.", "q quit")
        self.press("Down")
        self.expect("[1 Flat]", without=["Frame 149"])

    def test_enter_shows_it_and_backspace_returns(self):
        self.start(*DUMP)
        self.press("8")
        before = self.expect("[8 Why]", "149: main waits in rt_asset_lock for lz_decode_block",
                             "Inferred: thread 280 ran", "lz_decode_block ‹ rt_asset_decompress")
        self.press("Enter")
        self.expect("[7 Time]", "thread 36, 280", "range 155.4ms:385.4ms", "36 main is blocked")
        self.press("BSpace")
        self.assertEqual(self.expect("[8 Why]")[:-1], before[:-1])

    def test_a_cause_opens_to_its_frames(self):
        self.start(*self.dumps())
        self.press("8")
        group = self.expect_row("▸", "603 ms", "2 frames: main waits in table_lock for unpack")
        self.press("Right")
        self.assertEqual(self.expect_row("302 ms", "frame 2: waits", "for thread 4"), group + 1)
        self.press("Down", "Down", "Enter")
        self.expect("[7 Time]", "frame=1", "thread 1, 3")
        self.press("BSpace", "Left")
        self.assertEqual(self.expect_row("3: main waits in save, for no thread"), group + 1)

    def test_filters_apply_and_the_pane_says_what_to_record(self):
        self.start(self.write("in", "main;a 600\nmain;b 400\n"))
        self.press("8")
        self.expect("2 findings", "a holds 60.0%")
        self.press("x")
        self.expect("1 finding", "b holds 100%", "serial, spike: there are no times")
        self.press("G")
        self.expect("Folding leaves them out")

    def test_a_function_that_waits_for_two_things_says_which(self):
        self.start(self.write("a.jfr", planted.native_waits("pthread_mutex_lock", "fsync")))
        self.press("8")
        self.expect("main waits for a lock in a.B.fetch", "main waits for I/O in a.B.fetch")

    def test_a_short_wait_is_zoomed_in_on(self):
        self.start(*CONVOY, "--view", "why")
        self.press("Right", "Down", "Enter")
        self.expect("[7 Time]", "thread 950, 954", "a column is 1.5 ms", "950 convoy is blocked")

    def test_in_ascii_a_shortened_name_has_a_tilde(self):
        name = "deep::Map<std::pair<long, long>, std::vector<int, Pool>>::find(Key const&)"
        self.start(self.write("in", f"main;{name} 600\n"), "--view", "why", environment="LC_ALL=C")
        self.expect("~", "::find", without=["2026"])


class Commands(WhyCase):
    def assert_each_shows_its_figure(self, *args, kinds):
        rows = self.report("why", *args)["rows"]
        lines = self.run_profnav("--report", "why", *args).out
        figures = re.findall(r"(?m)^ *(\S.*?|)  (?:%s) " % "|".join(r["kind"] for r in rows), lines)
        self.assertEqual(({row["kind"] for row in rows}, len(figures)), (set(kinds), len(rows)))
        for row, figure in zip(rows, figures):
            with self.subTest(row["text"]):
                self.start_shell(row["command"])
                self.wait_for(re.compile(rf"(?<![\d.,]){re.escape(figure)}(?![\d.,]\d)").search,
                              figure)

    def test_slow_frames(self):
        self.assert_each_shows_its_figure(*self.dumps(), kinds=["slow-frame"])

    def test_slow_frames_with_their_run(self):
        self.assert_each_shows_its_figure(*write_game(self), "game.prof", "game.map",
                                          kinds=["slow-frame", "change", "trust"])

    def test_waits(self):
        self.assert_each_shows_its_figure(*CONVOY, kinds=["wait", "hot"])
        self.assert_each_shows_its_figure(WAITS / "crowd.data.gz", "--map",
                                          f"crowd={WAITS / 'crowd.nm'}", kinds=["starved", "hot"])

    def test_times(self):
        rng = random.Random(2)
        self.assert_each_shows_its_figure(self.write("a", planted.spiky(rng)), kinds=["spike"])
        self.assert_each_shows_its_figure(self.write("b", planted.serial(rng)), kinds=["serial"])

    def test_a_comparison(self):
        self.assert_each_shows_its_figure(TOTK / "chains-after.prof", TOTK / "demo-after.map",
                                          "--base", DEMO[0], "--base", DEMO_MAP,
                                          kinds=["change", "trust"])

    def test_overhead_and_symbols_with_names_that_need_quoting(self):
        text = "main;it's $HOME 450\nmain;build;malloc 300\nmain;[unknown] 250\n"
        self.assert_each_shows_its_figure(self.write("a b", text),
                                          kinds=["hot", "overhead", "trust"])
