"""Captures with edges in place of chains, in the explorer."""

from harness import FIXTURES
from terminal import ScreenCase

FORMATS = FIXTURES / "formats"


class Edges(ScreenCase):
    def test_flat_and_calls_count_calls_and_a_tree_says_why_there_is_none(self):
        self.start(FORMATS / "callgrind/valgrind.out")
        self.expect("calls  Ir/calls", "no chains")
        self.expect_row(" 120 ", "75.5%", " 6 ", "20.0", "weave")
        self.press("Enter")
        self.expect_row(" 160 ", " 1 ", "main")
        self.expect("total 160   in 1 call")
        self.press("4")
        self.expect("only who calls what directly")

    def test_a_bound_is_marked(self):
        self.start(FORMATS / "callgrind/xdebug.out", "--match", "odd")
        self.expect("total at most")
        self.press("Enter")
        self.expect_row("≤", "even")

    def test_the_columns_follow_the_metric_and_the_file(self):
        self.start(FORMATS / "callgrind/valgrind.out")
        self.press("m")
        self.expect("Dr/calls")
        self.press("u", f":open {FORMATS}/pstats/cprofile.prof", "Enter")
        self.expect("time/calls")
        self.press(f":open {FORMATS}/thread-dump/java.txt", "Enter")
        self.expect("shop.Loom.weave")

    def test_own_code_of_a_dump_does_not_keep_edges_from_opening(self):
        self.start(FORMATS / "thread-dump/java.txt")
        self.expect("own code")
        self.press(f":open {FORMATS}/pstats/cprofile.prof", "Enter")
        self.expect("time/calls", "no filters")
