"""The completions, by typing Tab in each shell that is installed."""

import re
import shlex
import shutil
from pathlib import Path

from harness import PROFNAV
from terminal import ScreenCase

COMPLETIONS = shlex.quote(str(Path(PROFNAV).parent / "completions"))
# What is typed before Tab, and the line that it becomes.
COMPLETED = [
    ("--collapse-r", "--collapse-recursion"),
    ("--view tr", "--view tree"),
    ("--report=heat", "--report=heatmap"),
    ("--input-format bpf", "--input-format bpftrace"),
    ("--invert sam", "--invert sample.prof"),
    ("-o sam", "-o sample.prof"),
    ("--symbol-path s", "--symbol-path symbols"),
    ("--focus sam", "--focus sam"),
]


class Completions(ScreenCase):
    def complete_in(self, shell, arguments):
        if not shutil.which(shell):
            self.skipTest(f"{shell} is not installed")
        self.write("sample.prof", "")
        self.write("symbols/a.map", "")
        self.write("bin/profnav", "").chmod(0o755)  # fish completes only commands that exist
        self.start_shell(f'PATH="$PWD/bin:$PATH" {shell} {arguments}')
        self.expect("ready>")
        for typed, line in COMPLETED:
            self.press("C-u", f"profnav {typed}", "Tab", "%")
            ending = re.compile(re.escape(f"ready> profnav {line}") + "[ /]?%")
            self.wait_for(ending.search, line)

    def test_bash(self):
        self.write("rc", f"PS1='ready> '\n. {COMPLETIONS}/profnav\n")
        self.complete_in("bash", "--rcfile rc")

    def test_zsh(self):
        self.write(".zshrc", f"PS1='ready> '\nbindkey -e\nfpath=({COMPLETIONS} $fpath)\n"
                   "autoload compinit\ncompinit -u -D\n")
        self.env.pop("ZDOTDIR", None)
        self.complete_in("zsh", "-d")

    def test_fish(self):
        self.write("rc", "function fish_prompt; echo -n 'ready> '; end\n"
                   f"set fish_autosuggestion_enabled 0\nsource {COMPLETIONS}/profnav.fish\n")
        self.complete_in("fish", "--no-config -C 'source rc'")
