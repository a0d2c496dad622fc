"""Labels, columns and slow frames in the explorer."""

import re
import shlex

from labelled_captures import build, service, write_game
from terminal import ScreenCase
from wire import Pprof


class Reopening(ScreenCase):
    def copied(self):
        self.press("Y")
        self.expect("copied")
        return shlex.split(self.clipboard())[1:]


class Labels(Reopening):
    def setUp(self):
        super().setUp()
        self.start(self.write("app", service()).name)
        self.expect("150 cpu")

    def test_the_picker_finds_a_value_and_undo_takes_it_back(self):
        self.press("L", "/", "sea", "Enter")
        self.expect("40 of 150", "route=/search", without=["pay"])
        self.assertEqual(self.copied(), ["app", "--label", "route=/search"])
        self.press("u")
        self.expect("no filters")

    def test_ticks_of_several_keys_stack(self):
        self.press("L", "Down", "Space", "/", "shard=11", "Space", "Enter")
        self.expect("20 of 150", "route=/checkout, shard=11")

    def test_a_split_opens_threads_and_a_row_opens_its_samples(self):
        self.press("L", "Enter")
        self.expect("[3 Threads]", "split by route")
        self.expect_row("26.7%", "/search", "find")
        self.press("Down", "Enter")
        self.expect("[1 Flat]", "40 of 150", without=["split by"])
        self.press("BSpace")
        self.expect("[3 Threads]", "split by route", without=["route=/search ›"])
        self.press("x")
        self.expect("110 of 150", "route!=/search")

    def test_a_root_of_the_tree_is_a_filter(self):
        self.press("4", ":", "split route", "Enter", "g")
        self.expect_selected("route=/checkout")
        self.press("f")
        self.expect("100 of 150", "[4 Tree]")

    def test_stepping_goes_by_number_and_stops_at_the_end(self):
        self.press(":", "label shard=1", "Enter", ">")
        self.expect("40 of 150", "shard=10")
        self.press(">", ">", ">")
        self.expect("10 of 150", "shard=(none)", "this is the last shard")

    def test_stepping_goes_on_with_the_key_of_the_base_and_skips_its_value(self):
        self.press(":", "label shard=10", "Enter", "=", ">")
        self.expect("shard=1: 1 of 3", "base shard=10")
        self.press(">")
        self.expect("20 vs 40")

    def test_a_label_becomes_the_base(self):
        self.press(":", "label route=/search", "Enter", "=", ":", "label route=/ch", "Tab", "Enter")
        self.expect("100 vs 40", "route=/checkout", "base route=/search")

    def test_mistakes_keep_the_screen(self):
        for line, listed in [("label host=a", "route, shard"), ("label route=x", "/checkout, /s"),
                             ("split host", "route, shard"), ("column cpu per x", "objects, cpu")]:
            self.press(":", line, "Enter")
            self.expect(listed, "[1 Flat]", "no filters", "pay")

    def test_columns_are_picked_and_sorted_by(self):
        self.press("c", "Enter")
        self.expect_row("60", "9", "find")
        self.press("c", "/", "cpu/", "Enter")
        self.expect_row("2", "40.0", "pay")
        self.press("s", "s", "s")
        self.expect("objects▾")
        self.expect_selected("find")
        self.press(":", "column", "Enter")
        self.expect("Self▾", without=["objects"])


class Counters(Reopening):
    def test_instructions_for_each_cycle_come_unasked_and_can_be_left_out(self):
        profile = Pprof("instructions/count", "cycles/count").chain("main;spin", 300, 200)
        self.start(self.write("app", profile.encode()).name)
        self.expect("IPC")
        self.expect_row("1.50", "spin")
        self.press("c", "Enter")
        self.expect("Self", without=["IPC"])
        self.assertEqual(self.copied(), ["app", "--column", ""])


class Processes(ScreenCase):
    def test_sums_open_and_filter(self):
        self.start(self.write("build", build()), "--view", "threads")
        self.expect_row("70", "▾ 200 server (7 threads)", "handle")
        self.expect_row("60", "▸ worker (6 threads)")
        self.expect_row("60", "▸ cc1 (6 processes)", "parse")
        self.press("Down", "Right")
        self.expect("206 worker", without=["100 cc1"])
        self.press("Enter")
        self.expect("60 of 130", "thread=worker")
        self.press("BSpace", "G", "Enter")
        self.expect("60 of 130", "process=cc1")

    def test_a_sum_filters_as_it_reads_where_no_label_does(self):
        wrapper = build(compilers=1, workers=0).replace("cc1", "wrap").partition("server")[0]
        pool = re.sub(r"worker 200/(\d+)", r"pool-\1 200/\1", build())
        self.start(self.write("build", wrapper.replace(" 5.", " 4.") + pool), "--view", "threads")
        self.expect_row("70", "▸ cc1 (6 processes)")
        self.press("g", "Enter")
        self.expect("70 of 140", "thread 100, 101")
        self.press("BSpace", "Down", "Down")
        self.expect_selected("pool-* (6 threads)")
        self.press("x")
        self.expect("80 of 140", without=["pool"])

    def test_the_pane_names_what_ran_before_an_exec(self):
        text = build(compilers=1, workers=0).replace("server 200/200", "ld 100/100")
        self.start(self.write("build", text), "--view", "threads")
        self.expect("100 ld   as cc1 50.0%, ld 50.0%")

    def test_a_few_stay_as_they_are(self):
        self.start(self.write("build", build(compilers=0, workers=4)), "--view", "threads")
        self.expect("204 worker", without=["threads)"])


class SlowFrames(Reopening):
    def setUp(self):
        super().setUp()
        self.dumps = [*write_game(self), "game.map"]

    def test_many_open_as_a_list(self):
        self.start(*self.dumps)
        self.expect("3 slow frames", "Length▾")
        self.expect_row("300 ms", "10", "load")
        self.press("Down", "7")
        self.expect("frame=100", "slow frame, 200 ms")
        self.press(">")
        self.expect("frame=9", "slow frame, 100 ms")
        self.press("F")
        self.expect("3 slow frames")
        self.expect_selected("frame=9")

    def test_one_that_is_dropped_stays_so(self):
        self.start(*self.dumps, "--label", "thread=main")
        self.press("Down", "x", "g", ">", ">")
        self.expect("frame=9: 2 of 2")
        self.press("F")
        self.expect("2 slow frames")

    def test_time_shows_one_and_steps_on_from_it(self):
        self.start(*self.dumps, "--view", "time")
        self.expect("frame=10 is the longest of 3", "30 of 60")
        self.press(">")
        self.expect("slow frame, 200 ms", "20 of 60")

    def test_the_copied_command_does_not_open_the_list(self):
        self.start(*self.dumps)
        self.press("0", "1", ":", "sort", "Enter")
        self.assertEqual(self.copied()[-2:], ["--view", "flat"])

    def test_one_key_opens_those_beside_a_run(self):
        self.start("game.prof", "game.map")
        self.expect("F opens all 3")
        self.press("F")
        self.expect("vs game.prof", "normalized")
        self.expect_row("+44", "load")
        self.press("F")
        self.expect("3 slow frames", without=["(none)"])
