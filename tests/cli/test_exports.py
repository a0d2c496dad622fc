"""The pprof, dot and SVG exports, and whether the tools that they are meant for accept them."""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

from harness import DEMO, DUMP, FIXTURES, Case, column
from wire import Pprof

LOOM = FIXTURES / "formats" / "pprof" / "loom.pb"
SVG = "{http://www.w3.org/2000/svg}"
NASTY = ['</title><script>alert(1)</script>', 'a"]; b [label="\\N\\', "&lt; ]]>", "\x1b[2J\n\uffff"]

WAKEUPS = """\
CPU     ID                    FUNCTION:NAME
  0      2                             :END


              libsystem_kernel.dylib`__psynch_cvwait+0xa
              Loom Framework`base::Wait()+0x20
              Loom`main+0x11
                3

              libsystem_kernel.dylib`mach_msg_trap+0xa
              Loom`main+0x30
               12

"""

# Acts as a user would, and leaves what it saw in the document.
DRIVER = """<script><![CDATA[
const frames = Array.from(document.querySelectorAll(".frame"));
const name = (frame) => frame.firstChild.textContent.split("\\n")[0];
const widths = () => Object.fromEntries(frames.filter((f) => f.getClientRects().length).map(
  (f) => [name(f), Math.round(100 * f.width.baseVal.value / f.parentNode.width.baseVal.value)]));
const box = frames.find((f) => name(f) === "parse").querySelector("rect");
const seen = {};
box.dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
seen.status = document.getElementById("status").textContent;
box.dispatchEvent(new MouseEvent("click", { bubbles: true }));
seen.zoomed = widths();
window.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
seen.reset = widths();
const field = document.getElementById("search");
field.value = "^(parse|lex)";
field.dispatchEvent(new Event("input"));
seen.matches = Array.from(document.querySelectorAll(".match"), name);
seen.found = document.getElementById("found").textContent;
document.getElementById("note").textContent = JSON.stringify(seen);
]]></script></svg>"""
NOISY = "m;a 1000 1020\nm;b 1000 980\nm;grew 100 300\nm;fell 300 100\n"


class ExportCase(Case):
    def capture(self, chains, name="capture"):
        profile = Pprof()
        for names, weight in chains.items():
            profile.chain(names, weight)
        return self.write(name, profile.encode())

    def export(self, kind, *args):
        self.run_profnav("--export", kind, "-o", f"out.{kind}", *args)
        return self.folder / f"out.{kind}"

    def run_tool(self, tool, *args):
        if not shutil.which(tool):
            self.skipTest(f"{tool} is not installed")
        done = subprocess.run([tool, *map(str, args)], capture_output=True, text=True, timeout=120,
                              cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class PprofExport(ExportCase):
    def assert_comes_back(self, metrics, *args):
        path = self.export("pprof", *args)
        self.assertEqual(self.report("flat", "--strict", path)["metric"],
                         self.report("flat", *args)["metric"])
        for metric in metrics:
            for view in "flat", "threads":
                want = self.report(view, "--metric", metric, *args)
                got = self.report(view, "--raw", "--metric", metric, path)
                self.assertEqual((got["total"], got["unit"]), (want["total"], want["unit"]))
                self.assertEqual(column(got, "self"), column(want, "self"))
            self.assertEqual(self.folded("--raw", "--metric", metric, path),
                             self.folded("--metric", metric, *args))

    def test_modules_with_a_folder_in_their_name_come_back(self):
        nodes = [{"id": i, "callFrame": {"functionName": "load", "url": url}, "hitCount": i}
                 for i, url in enumerate(["/a/cjs/loader", "/a/esm/loader", "/a/app.js"], 1)]
        self.run_profnav(self.write("p", json.dumps({"nodes": nodes})), "--export=pprof", "-oe")
        self.assertEqual(column(self.report("flat", "e"), "self", key="module"),
                         {"cjs/loader": 1, "esm/loader": 2, "app.js": 3})

    def test_every_metric_comes_back(self):
        self.assert_comes_back(["samples", "cpu"], LOOM)
        self.assert_comes_back(["samples", "wall"], *DUMP)

    def test_only_what_is_filtered_is_written(self):
        self.assert_comes_back(["samples", "wall"], "--range", "0.1:0.3", "--ignore", "gpu", *DUMP)

    def test_modules_threads_and_blocked_samples_survive(self):
        path = self.export("pprof", *DUMP)
        self.assertTrue(gzip.decompress(path.read_bytes()))
        for options in ("--by", "module"), ("--thread", "280"), ("--blocked", "exclude"):
            self.assertEqual(self.selves(*options, path), self.selves(*options, *DUMP))

    def test_no_module_becomes_the_main_program(self):
        p = Pprof()
        p.mapping(1, "")
        p.mapping(2, "/bin/helper")
        p.location(1, mapping=2, address=1)
        p.sample([1], 1)
        path = self.export("pprof", self.write("capture", p.encode()))
        self.assertEqual(column(self.report("category", path), "self"), {"outside: helper": 1})

    def test_decimals_come_back(self):
        path = self.write("stacks", "a;b 1.25\na 3\n")
        self.assert_comes_back([self.report("flat", path)["metric"]], path)

    def test_a_comparison_comes_back(self):
        def sides(path):
            report = self.report("flat", path)
            return column(report, "self"), column(report, "base_self")

        base = self.capture({"a": 5, "b": 1}, "base")
        path = self.export("pprof", self.capture({"a": 2, "c": 4}), "--base", base)
        self.assertEqual(sides(path), ({"a": 2, "c": 4}, {"a": 5, "b": 1}))
        path = self.export("pprof", self.write("two counts", "m;a 5 2\nm;b 1 4\n"))
        self.assertEqual(sides(path), ({"a": 2, "b": 4}, {"a": 5, "b": 1}))

    def go_top(self, *args):
        text = self.run_tool("go", "tool", "pprof", "-top", "-nodefraction=0", *args)
        rows = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +\d+ +\S+%  (.*)$", text)
        return {name: int(weight) for weight, name in rows if weight != "0"}

    def test_go_reads_it(self):
        path = self.export("pprof", *DUMP)
        self.assertEqual(self.go_top(path), self.selves(*DUMP))
        self.assertEqual(self.go_top("-tagfocus=thread_id=^280$", path),
                         self.selves("--thread", "280", *DUMP))

    def test_go_reads_dtrace_wakeups(self):
        path = self.export("pprof", self.write("wakeups.txt", WAKEUPS))
        self.assertEqual(self.go_top(path), {"mach_msg_trap": 12, "__psynch_cvwait": 3})


class DotExport(ExportCase):
    def edges(self, *args):
        text = self.export("dot", *args).read_text()
        names = dict(re.findall(r'(n\d+) \[label="(\w+)', text))
        found = re.findall(r'(n\d+) -> (n\d+) \[label=" ([^"]*)"(.*)', text)
        return {names[a] + (".." if "dashed" in rest else ">") + names[b]: weight
                for a, b, weight, rest in found}

    def test_an_edge_counts_a_chain_once(self):
        self.assertEqual(self.edges(self.capture({"main;a;b;a;b": 3, "main;b": 2})),
                         {"main>a": "3", "a>b": "3", "b>a": "3", "main>b": "2"})

    def test_what_is_left_out_is_said_and_bridged(self):
        path = self.capture({f"main;step{i};work": 1 for i in range(1000)})
        edges = self.edges(path)
        shown = sum(name.startswith("main>") for name in edges)
        self.assertEqual(edges["main..work"], str(1000 - shown))
        self.assertIn(f"Left out: {1000 - shown} of 1,002 nodes",
                      self.export("dot", path).read_text())

    def test_a_comparison_shows_changes(self):
        base = self.capture({"main;a": 5}, "base")
        self.assertEqual(self.edges(self.capture({"main;a": 2}), "--base", base),
                         {"main>a": "2 (-3)"})

    def test_noise_is_grey(self):
        text = self.export("dot", self.write("diff", NOISY)).read_text()
        names = dict(re.findall(r'(n\d+) \[label="(\w+)', text))
        boxes = re.findall(r'(n\d+) \[.* color="#969696", fillcolor="#f8f8f8"', text)
        edges = re.findall(r'-> (n\d+) .* color="#969696"', text)
        self.assertEqual({names[box] for box in boxes}, {"m", "a", "b"})
        self.assertEqual({names[box] for box in edges}, {"a", "b"})

    def drawn_text(self, *args):
        picture = ElementTree.fromstring(self.run_tool("dot", "-Tsvg", self.export("dot", *args)))
        return [text.text for text in picture.iter(SVG + "text")]

    def test_dot_draws_it(self):
        self.assertIn("rt_anim_blend", self.drawn_text("--blocked", "exclude", *DEMO))

    def test_names_stay_text(self):
        texts = self.drawn_text(self.capture({tuple(NASTY): 1}))
        for name in [*NASTY[:3], "\\x1b[2J\\n\\uffff"]:
            self.assertIn(name, texts)


class SvgExport(ExportCase):
    CHAINS = {"main;parse;lex": 3, "main;parse": 3, "main;emit": 4}

    def frames(self, *args):
        """Each frame's name, left edge, width and first class, row by row."""
        self.picture = ElementTree.parse(self.export("svg", *args)).getroot()
        return [(f[0].text.split("\n")[0], float(f.get("x")[:-1]), float(f.get("width")[:-1]),
                 f.get("class").split()[1]) for f in self.picture.find(SVG + "svg")]

    def test_widths_are_weights(self):
        self.assertEqual(self.frames(self.capture(self.CHAINS)), [
            ("main", 0, 100, "c0"), ("parse", 0, 60, "c0"), ("emit", 60, 40, "c0"),
            ("lex", 0, 30, "c0")])

    def test_inverted(self):
        frames = self.frames("--invert", self.capture({"a;x": 3, "b;x": 1}))
        self.assertEqual([f[:3] for f in frames], [("x", 0, 100), ("a", 0, 75), ("b", 75, 25)])

    def test_negative_weights_take_room_too(self):
        frames = self.frames(self.capture({"a;b": 3, "a;c": -1}))
        self.assertEqual([f[:3] for f in frames], [("a", 0, 100), ("b", 0, 75), ("c", 75, 25)])

    def test_colour_follows_category(self):
        colours = {f[0]: f[3] for f in self.frames(LOOM)}
        self.assertEqual(colours["main.main"], colours["main.weave"])
        self.assertNotEqual(colours["main.main"], colours["do_syscall_64"])

    def test_a_comparison_is_red_and_blue(self):
        base = self.capture({"main;parse": 300, "main;emit": 700, "main;gone": 1}, "base")
        args = self.capture({chain: 100 * n for chain, n in self.CHAINS.items()}), "--base", base
        self.assertEqual({f[0]: f[3] for f in self.frames(*args)},
                         {"main": "same", "parse": "same", "emit": "down5", "lex": "up5"})
        self.assertEqual([f[:3] for f in self.frames("--vanished", *args)],
                         [("main", 0, 100), ("gone", 0, 100)])

    def test_noise_has_no_colour(self):
        path = self.write("diff", NOISY)
        self.assertEqual({f[0]: f[3] for f in self.frames(path)},
                         {"m": "same", "a": "same", "b": "same", "grew": "up5", "fell": "down5"})
        self.assertEqual({f[3] for f in self.frames("--invert", path) if f[0] in "ab"}, {"same"})

    def test_what_is_left_out_is_said(self):
        self.assertEqual(len(self.frames(self.capture({"a": 10**6, "b": 1}))), 1)
        self.assertIn("left out", self.picture.find(SVG + "text[@id='note']").text)
        self.assertEqual(self.frames("--focus", "nothing", LOOM), [])

    def test_names_stay_text(self):
        frames = self.frames(self.capture({tuple(NASTY): 1}, '<"&'))
        self.assertEqual([f[0] for f in frames], [*NASTY[:3], "\\x1b[2J\\n\\uffff"])
        self.assertEqual(len(list(self.picture.iter(SVG + "script"))), 1)

    def test_it_zooms_and_searches_in_chromium(self):
        picture = self.export("svg", self.capture(self.CHAINS)).read_text()
        page = self.write("driven.svg", picture[:picture.rindex("</svg>")] + DRIVER)
        document = self.run_tool(
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            f"--user-data-dir={self.folder / 'browser'}", "--dump-dom", page.as_uri())
        seen = json.loads(re.search(r'id="note"[^>]*>([^<]*)', document)[1])
        self.assertRegex(seen.pop("status"), r"^parse .* total 6 \(60.0%\) .* self 3")
        self.assertEqual(seen, {
            "zoomed": {"main": 100, "parse": 100, "lex": 50},
            "reset": {"main": 100, "parse": 60, "emit": 40, "lex": 30},
            "matches": ["parse", "lex"],
            "found": "60.0% of all",
        })


class Spreadsheets(Case):
    def test_no_cell_of_tsv_or_csv_is_a_formula(self):
        formulas = ["=1+1", "+[Class method]", "-[Class method]", "@SUM(A1)"]
        path = self.write("a.folded", "".join(
            f"main;{name} 1\n" for name in [*formulas, '"=1+1"', 'a="b"']))
        for form, delimiter, quoted in ("csv", ",", '"=1+1"'), ("tsv", "\t", '\'"=1+1"'):
            text = self.run_profnav("--report", "flat", "--format", form, path).out
            names = {row["name"] for row in csv.DictReader(text.splitlines(), delimiter=delimiter)}
            self.assertEqual(names, {"main", quoted, 'a="b"', *("'" + name for name in formulas)})
