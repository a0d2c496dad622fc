"""The manual that the build makes, against the program itself."""

import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import DEMO, PROFNAV, ROOT, Case

BUILD = Path(PROFNAV).parent
PAGES = ["profnav.1", "profnav-formats.5", "profnavrc.5"]


def render(page, width=80):
    return subprocess.run(
        ["groff", "-t", "-man", "-ww", "-Tascii", "-P-cbou", f"-rLL={width}n", page],
        cwd=BUILD / "man", capture_output=True, check=True, text=True,
    )


def section(page, title):
    return re.search(rf"(?ms)^{title}\n(.*?)^\S", render(page).stdout)[1]


@unittest.skipUnless(shutil.which("groff"), "groff is not installed")
class Manual(Case):
    def help_terms(self, heading):
        block = re.search(rf"(?ms)^{heading}.*?:\n(.*?)\n\n", self.run_profnav("--help").out)[1]
        return re.findall(r"(?m)^  (?:-\w, )?(\S+)", block)

    def choices(self, option):
        complaint = self.run_profnav(option, "?", status=2).err
        return re.search("one of (.*);", complaint)[1].split(", ")

    def assert_terms(self, terms, text):
        self.assertTrue(terms)
        for term in terms:
            self.assertRegex(text, rf"(?m)^ {{3,7}}(\S+, )?{re.escape(term)}[ ,\n]")

    def assert_clean(self, done):
        self.assertEqual(done.stderr, "")
        self.assertNotRegex(done.stdout, "(?<!@)@[A-Z_]+@")
        self.assertEqual([line for line in done.stdout.split("\n") if len(line) > 80], [])

    def test_pages_render_cleanly(self):
        for page in PAGES:
            self.assert_clean(render(page))

    def test_a_long_prefix_is_broken_across_lines(self):
        for datadir in ("/deep-folder" * 20, "/" + "long" * 50 + "/share"):
            for page in ["profnav.1", "profnavrc.5"]:
                filled = subprocess.run(
                    [BUILD / "tools/expand_template", datadir], capture_output=True, check=True,
                    input=(ROOT / "man" / f"{page}.in").read_bytes(),
                )
                done = render(self.write(page, filled.stdout))
                self.assert_clean(done)
                self.assertIn(datadir, "".join(done.stdout.split()))

    def test_every_option_view_report_and_export_is_there(self):
        options = self.help_terms("The question") + self.help_terms("Input and output")
        self.assert_terms(options, section("profnav.1", "OPTIONS"))
        self.assert_terms(self.choices("--view"), section("profnav.1", "VIEWS"))
        self.assert_terms(self.choices("--report"), section("profnav.1", "REPORTS"))
        self.assert_terms(self.choices("--export"), section("profnav.1", "EXPORTS"))

    def test_every_option_that_the_pages_name_exists(self):
        option = re.compile("--[a-z][a-z-]+")
        known = set(option.findall(self.run_profnav("--help").out))
        known.add("--no-buffering")  # which is perf's
        for page in ["profnav.1", "profnavrc.5"]:
            self.assertEqual(set(option.findall(render(page, 5000).stdout)) - known, set())

    def test_every_key_is_there_and_can_be_bound_as_shown(self):
        table = (ROOT / "src/tui/actions.c").read_text()
        actions = re.findall(r'(?m)^    \{\.name = "([a-z-]+)", \.keys = "([^"]*)",', table)
        text = render("profnav.1", 5000).stdout
        self.assertGreater(len(actions), 50)
        for name, keys in actions:
            self.assertRegex(text, rf"(?m)^ +{re.escape(keys)} .*\({name}\)$")
        self.write("rc", "".join(f"bind '{k}' {n}\n" for n, keys in actions for k in keys.split()))
        self.run_profnav(*DEMO, "--config", "rc", "--report", "info")

    def test_every_format_is_listed_and_has_a_section(self):
        formats = self.help_terms("Captures")
        self.assert_terms(formats + self.help_terms("Symbol files"),
                          section("profnav-formats.5", "DESCRIPTION"))
        self.assert_terms(formats, section("profnav-formats.5", "CAPTURES"))

    def test_reports_have_the_fields_that_are_listed(self):
        text = render("profnav.1", 5000).stdout.partition("\nREPORTS\n")[2]
        for report in self.choices("--report"):
            done = self.run_profnav(ROOT / "data/dense.prof.f299", DEMO[1], "--report", report,
                                    "--format", "csv")
            fields = done.out.partition("\n")[0].replace(",", ", ")
            self.assertRegex(text, rf"\b{report}(, \w+)?\s+{fields}\b")

    def test_every_colour_role_is_there(self):
        roles = re.findall(r"(?m)^color (\D+?)1? ", (ROOT / "data/default.theme").read_text())
        words = re.findall("[a-z]+", section("profnavrc.5", "COLOURS").partition("Roles")[2])
        self.assertLessEqual(set(roles), set(words))

    def test_examples_run(self):
        for name in ["chains.prof", "demo.map", "dense.prof.f299"]:
            (self.folder / name).symlink_to(ROOT / "data" / name)
        examples = section("profnav.1", "EXAMPLES").replace("\\\n", "")
        commands = re.findall(r"(?m)^ +profnav (.*)", examples)
        self.assertGreater(len(commands), 4)
        tasks = re.findall(r"(?m)^ +profnav (.*demo\.map.*)", section("profnav.1", "COMMON TASKS"))
        self.assertGreater(len(tasks), 3)
        for command in commands + tasks:
            self.assertEqual(self.run_profnav(*shlex.split(command)).err, "")

    def test_the_example_configuration_works(self):
        (self.folder / "symbols").mkdir()
        self.write("rc", section("profnavrc.5", "EXAMPLE"))
        names = [row["name"] for row in self.report("category", *DEMO, "--config", "rc")["rows"]]
        self.assertLessEqual({"animation", "render thread", "outside: ntdll.dll"}, set(names))
