"""--format markdown."""

import html
import re
import shutil
import subprocess

from binaries import Compiled
from harness import DEMO, DEMO_MAP, ROOT, TOTK, Case
from wire import Pprof

FRAME = ROOT / "data" / "dense.prof.f299", DEMO_MAP
BASE = "--base", TOTK / "slow.prof.f149", "--base", DEMO_MAP
NAMES = [
    "operator|", "a||b", "a\\|b", "a\\\\|b", "a<b>", "<img src=x>", "__init__", "*p*", "~~x~~",
    "`", "`a`", "a`` b", "`" * 100 + "@user", "[x](y)", "![](y)", "[^1]", "&amp;", "@user", "#12",
    "GH-12", "deadbeef1", ":smile:", "$x$", "www.x.com", "http://x.com", "a@x.com", "end\\",
    "a\nb\x1b", "# a", "- a", "+ a", "> a", "1. a", "2) a", "---", "a   b", "größe",
]
CODE = r"`([^`]+)`|&#(96|124);"
MARKUP = r"[][\\`*_~|&@#$!>]|<\D|:\S|www\.|GH-\d|[0-9a-f]{7}|^[-+]|^\d+[.)]"


def spelled(name):
    return name.replace("\n", "\\n").replace("\x1b", "\\x1b")


def literal(text):
    text = re.sub(CODE, lambda found: found[1] or chr(int(found[2])), text)
    return re.sub("[\u00a0\u2007]", " ", text)


def words(blocks):
    """Those of the notes and of the tables' rows."""
    lines = [[[block]] if isinstance(block, str) else block[1:] for block in blocks]
    return " ".join(cell for rows in lines for row in rows for cell in row).split()


class Markdown(Case):
    def markdown(self, report, *args):
        return self.run_profnav("--report", report, "--format", "markdown", *args).out

    def blocks(self, report, *args):
        """A string for each paragraph, and for each table its rows, with the headings first."""
        *blocks, end = self.markdown(report, *args).split("\n\n")
        self.assertEqual(end, "")
        return [self.table(block) if block[0] == "|" else self.inline(block) for block in blocks]

    def inline(self, text):
        self.assertNotRegex(re.sub(CODE, "X", text), MARKUP + r"|\n")
        return literal(text)

    def table(self, block):
        headings, rule, *rows = [
            [cell.strip(" ").replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in block.split("\n")
        ]
        self.assertRegex("".join(rule), "^(--:)*(:--)*$")
        self.assertEqual({len(row) for row in (headings, *rows)}, {len(rule)})
        readers = [self.figure if side == "--:" else self.inline for side in rule]
        return [list(map(self.inline, headings))] + [
            [read(cell) for read, cell in zip(readers, row)] for row in rows
        ]

    def figure(self, cell):
        self.assertRegex(cell, r"^[-+<%,.\w\u2007]*$")
        return literal(cell)


class Reports(Markdown):
    def test_every_report_has_the_words_of_its_text_form(self):
        complaint = self.run_profnav("--report", "?", status=2).err
        for report in re.search("one of (.*);", complaint)[1].split(", "):
            compared = 0
            for args in FRAME, DEMO, (*FRAME, *BASE):
                with self.subTest(report=report, args=args):
                    args = *args, "--symbol", "rt_frame"
                    text = self.run_profnav("--report", report, *args, status=None)
                    if text.returncode:
                        continue
                    blocks = self.blocks(report, *args)
                    headings = {" ".join(block[0]).strip() for block in blocks
                                if isinstance(block, list)}
                    lines = (" ".join(line.split()) for line in text.out.splitlines()
                             if not line.lstrip().startswith("$ "))  # a finding's command
                    self.assertEqual(
                        words(blocks), " ".join(x for x in lines if x not in headings).split())
                    compared += 1
            self.assertTrue(compared, report)

    def test_a_whole_report(self):
        self.write("a.folded", "main;parse;lex 30\nmain;emit 5\n")
        self.assertEqual(
            self.markdown("tree", "a.folded", "--top", "3").replace("\u2007", "_"),
            "a.folded: 35 value, blocked ?\n\n"
            "| Self | Total | Name |\n"
            "| --: | --: | :-- |\n"
            "| 0.0%__0 | 100%_35 | `main` |\n"
            "| 0.0%__0 | 85.7%_30 | `\u00a0\u00a0parse` |\n"
            "| 85.7%_30 | 85.7%_30 | `\u00a0\u00a0\u00a0\u00a0lex` |\n\n"
            "(more rows follow; --top 0 prints all)\n\n",
        )

    def test_punctuation_after_a_name_is_no_part_of_it(self):
        self.write("a.folded", "main 1\n")
        page = self.markdown("flat", "a.folded", "--focus", "main|a_b", "--raw")
        self.assertIn("`main|a_b`;", page)

    def test_each_table_of_the_summary_has_its_own_columns(self):
        headings = [block[0] for block in self.blocks("summary", *DEMO) if isinstance(block, list)]
        self.assertEqual(headings[1:4], [["Of all", "Of running", "Category"],
                                         ["Self", "Hottest functions"],
                                         ["Of all", "Running", "In exe", "Threads"]])

    def test_info_has_empty_headings(self):
        self.assertEqual(self.blocks("info", *DEMO)[1][0], ["", ""])


class CapturedText(Markdown):
    def check(self, read):
        """Each name in a row, in a heading and at the start of a note."""
        for name in NAMES:
            with self.subTest(name):
                metric = name.replace("/", "")
                capture = Pprof("cpu/count", f"{metric}/count").chain([name], 1, 2)
                self.write("app", capture.encode())
                args = "app", "--raw", "--metric=cpu"
                headings, row = read("flat", *args, f"--column={metric}")[-1]
                self.assertEqual(row[-1], spelled(name))
                self.assertEqual(headings[2].split(), spelled(metric).split())
                note, = (block for block in read("annotate", *args) if ": self" in block)
                self.assertEqual(note.split(": self")[0].split(), spelled(name).split())

    def test_it_stays_text(self):
        self.check(self.blocks)

    def rendered(self, report, *args):
        extensions = "table", "autolink", "strikethrough", "footnotes"
        page = subprocess.run(
            ["cmark-gfm", "--unsafe", *(word for name in extensions for word in ("-e", name))],
            input=self.markdown(report, *args).encode(), capture_output=True, check=True,
        ).stdout.decode().replace("\u00a0", " ")
        page = re.sub("</?code>", "", page)
        self.assertEqual(set(re.findall(r"<(\w+)", page)) - {"thead", "tbody"},
                         {"p", "table", "tr", "th", "td"})
        return [
            html.unescape(note) or [
                [html.unescape(cell) for cell in re.findall("<t[hd] .*?>(.*)</t", row)]
                for row in table.split("<tr>")[1:]
            ]
            for note, table in re.findall("(?s)<p>(.*?)</p>|<table>(.*?)</table>", page)
        ]

    def test_a_renderer_agrees(self):
        if not shutil.which("cmark-gfm"):
            self.skipTest("cmark-gfm is not installed")
        self.check(self.rendered)


class Source(Markdown, Compiled):
    def test_lines_keep_their_indentation(self):
        capture = self.profile({(self.compile("prog")["at_work"],): 5})
        args = capture, "prog", "--symbol", "work", "--listing", "source"
        self.assertRegex(self.markdown("annotate", *args), r'\d\\\| \u00a0{4}puts\("done"\);` \|')
