"""The Annotate view."""

from binaries import Compiled
from harness import DEMO
from terminal import ScreenCase


class WithoutCode(ScreenCase):
    def test_it_lists_the_selected_function_and_keeps_it_selected(self):
        self.start(*DEMO)
        self.press("/", "rt_anim_blend", "Enter", "Escape", "a")
        self.expect("[a Annotate]", "self 554", "no code: give the binary")
        self.expect_selected("rt_anim_blend+0x")
        self.press("1")
        self.expect("[1 Flat]")
        self.expect_selected("rt_anim_blend")


class WithCode(ScreenCase, Compiled):
    def setUp(self):
        super().setUp()
        at = self.compile("prog")
        files = self.profile({
            (at["at_work"], at["after_work"]): 2,
            (at["after_hidden"] - 5, at["after_work"]): 5,
            (at["at_hidden"], at["after_hidden"], at["after_work"]): 1,
        }), "prog"
        if "without Capstone" in self.run_profnav("--report", "annotate", *files).out:
            self.skipTest("profnav was built without Capstone")
        self.start(*files)
        self.press("a")
        self.expect("source and code, 2 hot lines", "hidden();", "71.4%")

    def test_hot_lines_in_order_of_heat(self):
        self.expect_selected("call")
        self.press("]")
        self.expect("hot line 2 of 2")
        self.expect_selected("nop")
        self.press("[")
        self.expect_selected("call")

    def test_enter_follows_a_call_and_backspace_returns(self):
        self.press("Enter")
        self.expect("hidden   self 1", "at_hidden")
        self.press("Enter")
        self.expect("no call was seen")
        self.press("BSpace")
        self.expect("work   self 7")
        self.expect_selected("call")

    def test_the_listing_cycles(self):
        self.press("i")
        self.expect("source, 2 hot lines", without=["<hidden>"])
        self.expect_selected("hidden();")
        self.press("Enter")
        self.expect("hidden   self 1")
        self.press("BSpace", "i")
        self.expect("code, 2 hot lines", "<hidden>", without=["hidden();"])

    def test_a_search_moves_to_its_match(self):
        self.press("/", "puts.\"", "Enter")
        self.expect_selected('puts("done");')
