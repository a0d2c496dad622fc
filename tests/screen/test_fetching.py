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
        self.expect("inner", "2 of 2 missing files arrived")
        self.press("D")
        self.expect("no file is missing")
        self.press("Y")
        self.assertEqual(self.clipboard().count("--debuginfod"), 1)
        self.press(":debuginfod off", "Enter")
        self.expect("inner", "loaded")
        self.press("Y")
        self.assertNotIn("--debuginfod", self.clipboard())

    def test_it_says_that_they_can_be_asked_and_what_came_of_it(self):
        build = self.build()
        for status, saying in (404, "the servers have none"), (503, "a server failed"):
            self.serve(lambda *request: status)
            self.start(self.record(build), self.write("prog", build.stripped))
            self.expect("D or --debuginfod asks")
            self.press("D")
            self.expect(saying)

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
