"""Asking debuginfod from the explorer."""

from builds import Served
from terminal import ScreenCase


class Fetching(ScreenCase, Served):
    def test_the_key_loads_again_with_the_servers(self):
        build = self.build()
        self.serve_builds(build)
        self.env.update(DEBUGINFOD_PROGRESS="1", DEBUGINFOD_VERBOSE="1")
        self.start(self.record(build))
        self.press("R")
        self.expect("reloaded", without=["inner"])
        self.assertEqual(self.asked, [])
        self.press("D")
        self.expect("inner", "loaded")
        self.press("D", "Y")
        self.assertEqual(self.clipboard().count("--debuginfod"), 1)
        self.press(":debuginfod off", "Enter")
        self.expect("inner", "loaded")
        self.press("Y")
        self.assertNotIn("--debuginfod", self.clipboard())

    def test_escape_ends_the_wait_for_names_and_for_unwinding(self):
        build = self.build()
        self.serve(self.stall)
        self.env["DEBUGINFOD_TIMEOUT"] = "0"
        for record in self.record, self.record_stack:
            self.asked.clear()
            self.start(record(build))
            self.press("D")
            self.expect("Loading prog from debuginfod", "Esc cancels")
            self.press("Escape")
            self.expect("not loaded: cancelled", "1 Flat")
            self.assertLessEqual(len(self.asked), 1)
            self.assertEqual(list(self.cache.iterdir()), [])
