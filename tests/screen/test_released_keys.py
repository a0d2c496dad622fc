"""
What the first release (commit c1bca5e) promised in the explorer: actions and their keys, the names
of keys and colours, and the options that only a screen shows. Later changes only add to this file;
to make it pass, mend the program. tests/cli/test_released.py has the rest.
"""

import re
from collections import namedtuple

from harness import FIXTURES
from terminal import ScreenCase, command_line

KILN = FIXTURES / "released" / "kiln.txt"

# The names of keys in profnavrc, and in tmux. Other keys are a character, or Ctrl- and a letter.
KEY_NAMES = {
    "Tab": "Tab", "Shift-Tab": "BTab", "Enter": "Enter", "Esc": "Escape", "Space": "Space",
    "Backspace": "BSpace", "Delete": "DC", "Up": "Up", "Down": "Down", "Left": "Left",
    "Right": "Right", "PgUp": "PPage", "PgDn": "NPage", "Home": "Home", "End": "End",
    **{f"F{n}": f"F{n}" for n in range(1, 13)},
}


def selected(name):
    """The pane under the rule names the selection."""
    return f"─\n {name} "


# `shows` is a pattern for the screen after the key. `options` and then `first`, which are keys,
# lead to the screen before it, which matches `ready`.
Action = namedtuple("Action", "keys shows options first ready", defaults=("", "", "1 Flat"))
AT_THE_END = {"first": "End", "ready": selected("main")}
COMPARED = "--thread 10 --base-thread 11"

ACTIONS = {
    "flat": Action("1", r"\[1 Flat", "--view tree"),
    "category": Action("2", r"\[2 Category"),
    "thread-list": Action("3", r"\[3 Threads"),
    "tree": Action("4", r"\[4 Tree"),
    "calls": Action("5", r"\[5 Calls"),
    "flame": Action("6", r"\[6 Flame"),
    "time": Action("7", r"\[7 Time"),
    "annotate": Action("a", r"\[a Annotate"),
    "next-view": Action("Tab", r"\[3 Threads", "--view category"),
    "previous-view": Action("Shift-Tab", r"\[1 Flat", "--view category"),
    "up": Action("Up k", selected("script"), **AT_THE_END),
    "down": Action("Down j", selected("clay::mix")),
    "left": Action("Left h", "▸ main", "--view tree"),
    "right": Action("Right l", "▾ main program", "--view category"),
    "page-up": Action("PgUp Ctrl-B", selected("heat"), **AT_THE_END),
    "page-down": Action("PgDn Ctrl-F", selected("main")),
    "first": Action("Home g", selected("heat"), **AT_THE_END),
    "last": Action("End G", selected("main")),
    "open": Action("Enter", r"\[5 Calls"),
    "back": Action("Backspace", r"\[1 Flat", first="Enter", ready=r"\[5 Calls"),
    "toggle": Action("Space", "▸ main", "--view tree"),
    "expand-hottest": Action("e", "(?s)page_fault.*▸ glaze", "--view tree", "C", "▸ main"),
    "expand-all": Action("E", "clay::mix", "--view tree"),
    "collapse-all": Action("C", "▸ main", "--view tree"),
    "next-hot": Action("]", "hot line 2 of 2", "--view annotate --symbol heat"),
    "previous-hot": Action("[", "hot line 1 of 2", "--view annotate --symbol heat", "]", "2 of 2"),
    "zoom-in": Action("z +", "a column is 500 ms", "--view time"),
    "zoom-out": Action("Z _", "a column is 1 s", "--view time", "z", "a column is 500 ms"),
    "search": Action("/", r"\n ?/[^\n]*\n$"),
    "next-match": Action("n", selected("pthread_cond_wait"), "--match i"),
    "previous-match": Action("N", selected("script"), "--match i", **AT_THE_END),
    "cancel": Action("Esc", "no filters", "--match i"),
    "focus": Action("f", "focus heat"),
    "ignore": Action("x", "ignore heat"),
    "hide": Action("H", "hide heat"),
    "threads": Action("t", "Pick threads"),
    "blocked": Action("b", "running only"),
    "mark-blocked": Action("B", "marked blocked heat"),
    "undo": Action("u", "no filters", first="f", ready="focus heat"),
    "redo": Action("U Ctrl-R", "focus heat", first="f u j", ready=selected("clay::mix")),
    "clear": Action("0", "no filters", "--focus heat"),
    "prompt": Action(":", r"\n ?:[^\n]*\n$"),
    "invert": Action("i", "Leaves, and their callers", "--view tree"),
    "recursion": Action("r", "recursion collapsed"),
    "group-by": Action("v", r"heat\+0x10"),
    "metric": Action("m", "8 samples|3 page-faults"),
    "sort": Action("s", "Total▾"),
    "set-base": Action("=", "base :1", "--range :1"),
    "normalize": Action("%", "normalized", COMPARED),
    "swap": Action("~", "swapped", COMPARED),
    "vanished": Action("-", "vanished only", COMPARED),
    "copy-name": Action("y", "copied: heat"),
    "copy-command": Action("Y", "copied: .*/"),
    "write": Action("w", "Write to:"),
    "reload": Action("R", "reloaded"),
    "mouse": Action("M", "mouse off"),
    "repaint": Action("Ctrl-L", r"\A kiln.txt", first="scribble", ready=r"\Ascribble"),
    "info": Action("I", "format +perf-script"),
    "help": Action("? F1", "Next view"),
    "quit": Action("q", "exit 0"),
}

# Options, and a pattern for the screen that they open.
SCREENS = {
    "--view flat": r"\[1 Flat",
    "--view category": r"\[2 Category",
    "--view threads": r"\[3 Threads",
    "--view tree": r"\[4 Tree",
    "--view calls --symbol glaze": r"(?s)\[5 Calls.*glaze +self 7 ",
    "--view flame": r"(?s)\[6 Flame.*glaze",
    "--view flame --zoom main --zoom glaze": r"(?s)\A(?!.*heat).*clay::mix",
    "--view time --time-layout auto": "└0 s",
    "--view time --time-layout heat": "└0 s",
    "--view time --time-layout lanes": "11 wheel",
    "--view annotate": r"\[a Annotate",
}

ROLES = """
    plain dim title heading selected key filter match warning growth shrinkage
    ink neutral highlight cursor
    category1 category2 category3 category4 category5 category6 category7 category8
    shade1 shade2 shade3 shade4 shade5 shade6 shade7 shade8
    heat1 heat2 heat3 heat4 heat5 heat6 heat7 grew1 grew2 grew3 shrank1 shrank2 shrank3
""".split()

# The words of a look, and the terminal's code for each.
LOOKS = {"201": "38;5;201", "black": "30", "red": "31", "green": "32", "yellow": "33", "blue": "34",
         "magenta": "35", "cyan": "36", "white": "37", "bold": "1", "dim": "2", "underline": "4",
         "default reverse": "7"}


class Released(ScreenCase):
    def open(self, *args, size="80x24"):
        """Ends the last session, so that few run at once."""
        if self.sessions:
            self.tmux("kill-session", "-t", self.session)
        self.start_shell(f"TERM=tmux-256color {command_line(*args)}", size)

    def see(self, pattern):
        return "\n".join(self.wait_for(re.compile(pattern).search, repr(pattern))) + "\n"

    def key(self, name):
        if name == "scribble":  # as another program would, behind the back of this one
            terminal = self.tmux("display", "-p", "-t", self.session, "#{pane_tty}").strip()
            with open(terminal, "w") as file:
                file.write("\033[Hscribble")
        else:
            self.press(KEY_NAMES.get(name, name.replace("Ctrl-", "C-")))


class Keys(Released):
    def check(self, action, key, *args):
        self.open(KILN, *action.options.split(), *args)
        self.see("q quit")
        for first in action.first.split():
            self.key(first)
        self.assertNotRegex(self.see(action.ready), action.shows)
        self.key(key)
        self.see(action.shows)

    def test_each_action_by_its_default_keys(self):
        for name, action in ACTIONS.items():
            for key in action.keys.split():
                with self.subTest(action=name, key=key):
                    self.check(action, key)

    def test_each_action_by_its_name(self):
        for name, action in ACTIONS.items():
            with self.subTest(name):
                self.check(action, "F9", "--config", self.write("rc", f"bind F9 {name}\n"))

    def test_each_name_of_a_key(self):
        """The terminal keeps Ctrl-C, Q, S and Z, and sends Ctrl-H, I, J and M as other keys."""
        keys = [*KEY_NAMES, *(f"Ctrl-{c}" for c in "ABDEFGKLNOPRTUVWXY"), "#", "é"]
        self.write("rc", "".join(f"bind '{key}' recursion\n" for key in keys))
        self.open(KILN, "--config", "rc")
        self.see("no filters")
        for i, key in enumerate(keys):
            self.key(key)
            self.see("no filters" if i % 2 else "recursion collapsed")

    def test_the_released_configuration(self):
        self.open(KILN, "--config", KILN.with_name("profnavrc"))
        self.see("# quit")
        self.press("q", "C-d")
        self.see(selected("glaze"))
        self.press("#")
        self.see("exit 0")

    def test_the_prompt_takes_options_and_actions(self):
        self.start(KILN)
        self.press(":", "focus glaze", "Enter")
        self.see("27 of 100 cycles")
        self.press(":", "thread-list", "Enter")
        self.see(r"\[3 Threads")


class Screens(Released):
    def test_options(self):
        for options, pattern in SCREENS.items():
            with self.subTest(options):
                self.open(KILN, *options.split())
                self.see(pattern)

    def test_each_role_colours_something(self):
        rules = [f"category c{i} name ^c{i}_" for i in range(8)]
        colours = [f"color {role} {100 + i}" for i, role in enumerate(ROLES)]
        self.write("rc", "\n".join(rules + colours))
        self.write("kinds", "".join(f"c{i}_a 1\nc{i}_b 1\n" for i in range(8)) + "no count\n")
        self.write("changes", "".join(f"up{n} 100 {100 + n}\ndown{n} {100 + n} 100\n"
                                      for n in (5, 15, 30, 50, 70, 100)))
        self.write("ramp", "".join(f"app 1 {1 + n / 10:.6f}: {n} cycles:\n\t10 f+0x0 (/app)\n\n"
                                   for n in range(1, 30)))
        seen = set()
        for line in ("kinds", "kinds --view tree --match _b", "kinds --view flame",
                     "kinds --view flame --match c1", "changes --ignore up5",
                     "changes --view flame", "ramp --view time"):
            self.open("--config", "rc", *line.split(), size="160x40")
            self.see("1 Flat")
            seen.update(re.findall(r"[34]8;5;(\d+)", self.screen(colours=True)))
        self.assertEqual([role for i, role in enumerate(ROLES) if str(100 + i) not in seen], [])

    def test_each_word_of_a_look(self):
        for words, code in LOOKS.items():
            with self.subTest(words):
                self.open(KILN, "--config", self.write("rc", f"color title {words}\n"))
                self.see("1 Flat")
                self.assertRegex(self.screen(colours=True), rf"\A ?\033\[{code}m ?kiln.txt")
