"""A URL on the command line is never fetched: the error gives the line that would."""

import os
import subprocess

from harness import PROFNAV, Case

URL = "https://profiles.invalid/cpu?seconds=3&x=$(touch${IFS}ran)'[1]"


class Urls(Case):
    def follow(self, *args):
        """Runs the advice with a curl that only notes its URL, and gives profnav's report."""
        self.write("bin/curl", '#!/bin/sh\necho "$2" >>asked\necho "main;work 7"\n').chmod(0o755)
        self.write("bin/profnav", f'#!/bin/sh\nexec "{PROFNAV}" --report flat "$@"\n').chmod(0o755)
        line = self.run_profnav(*args, status=1).err.partition("; run: ")[2]
        path = f"{self.folder / 'bin'}:{os.environ['PATH']}"
        out = subprocess.run(["bash", "-c", line], cwd=self.folder, env={**self.env, "PATH": path},
                             capture_output=True, text=True, check=True).stdout
        self.assertFalse((self.folder / "ran").exists())
        self.assertIn("work", out)
        return line, (self.folder / "asked").read_text().splitlines()

    def test_one_is_piped(self):
        line, asked = self.follow(URL)
        self.assertRegex(line, r"^curl .* \| profnav$")
        self.assertEqual(asked, [URL])

    def test_a_base_or_several_are_substituted(self):
        self.write("a b", "main;work 1\n")
        line, asked = self.follow("a b", "HTTP://b.invalid/1", "--base", URL)
        self.assertIn(" --base <(curl ", line)
        self.assertCountEqual(asked, ["HTTP://b.invalid/1", URL])

    def test_a_long_one_is_not_cut_inside_its_quotes(self):
        self.refused(URL + "x" * 2000, saying="curl -fsSL 'URL' | profnav")

    def test_a_host_with_a_port_needs_no_scheme(self):
        self.refused("a.invalid:6060/heap", saying="curl -fsSL a.invalid:6060/heap | profnav")

    def test_a_file_of_such_a_name_opens(self):
        self.write("http:/host.invalid/p", "main 2\n")
        self.assertEqual(self.selves("http://host.invalid/p"), {"main": 2})
