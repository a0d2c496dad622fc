"""What configuration changes in the explorer."""

import shlex

from harness import DEMO, PROFNAV
from terminal import ScreenCase

OWN = ".config/profnav/profnavrc"


class Configured(ScreenCase):
    def test_keys(self):
        self.write(OWN, "bind F2 tree\nbind 4 none\nbind '#' quit\nbind q none\n")
        self.start(*DEMO)
        self.expect("F2 Tree", "# quit")
        self.press("q", "F2")
        self.expect("[F2 Tree]")
        self.press("#")
        self.expect("exit 0")

    def test_colours(self):
        self.write(OWN, "color key 201\n")
        self.start(*DEMO, environment="TERM=xterm-256color")
        self.assertIn("38;5;201m", self.screen(colours=True))

    def test_report_defaults_ask_for_no_report_and_info_names_the_file(self):
        self.write("my.rc", "set top 5\nset format json\nset view category\n")
        self.start(*DEMO, "--config", "my.rc", size="100x50")
        self.expect("[2 Category]")
        self.press("I")
        self.expect("configuration", "my.rc")

    def test_the_copied_command_opens_the_same_screen(self):
        self.write("symbols/demo.map", DEMO[1].read_bytes())
        self.write("chains.prof", DEMO[0].read_bytes())
        self.write("my.rc", "set view tree\nset blocked exclude\nset focus rt_frame\n"
                   "set symbol-path symbols\nskip name ^rt_worker_main$\n")
        self.start_shell(f"{shlex.quote(PROFNAV)} chains.prof --config my.rc")
        self.expect("[4 Tree]", "focus rt_frame", "hidden")
        self.press("0", ":", "blocked include", "Enter", "1", "g")
        before = self.expect("[1 Flat]", "no filters", "q quit", without=["rt_worker_main"])
        self.press("Y")
        self.start_shell(self.clipboard())
        self.expect("8 Why:")
        self.press("g")
        self.assertEqual(self.expect("[1 Flat]", "q quit", without=["8 Why:"]), before)
