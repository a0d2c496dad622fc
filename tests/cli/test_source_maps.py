"""JavaScript source maps: finding them, what they give, and when they are not believed."""

import base64
import json
import re
import shutil
import string
import subprocess

from harness import Case, column

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
SOURCES = ["../src/oven.ts", "../src/main.ts", "../node_modules/salt/index.js"]
LOOP = "«»{«»for(«»var «»s=«»0,«»i=«»0;«»i<«»3e6;«»i++)«»s=(«»s+«»i)%«»7;«»return «»s«»}"

# Each «SOURCE:LINE:NAME» begins a segment, «» another of the same line, and each ‹NAME› is where V8
# places a function.
BUNDLE = f"""\
«0:0:»"é😀";«0:2:»function «0:2:knead»m‹m›(«0:2:n»n){LOOP}\
«0:4:»var «0:4:Oven»o=«0:4:»{{«0:5:»f:«0:5:h»o+1234,«0:6:»bake‹bake›(«0:6:n»n){LOOP}}};\
«1:1:»var «1:1:whisk»w=«1:1:n»‹w›n=>{LOOP},«1:3:run»r=«1:3:»function‹r›(«1:3:n»n){LOOP};\
«2:7:»function «2:7:run»q‹q›(«2:7:n»n){LOOP}\
«1:9:»m(),o.bake(),w(),r(),q(),(«1:9:n»‹›n=>{LOOP})();
"""
MAPPED = {("knead", "oven.ts:3"), ("bake", "oven.ts:7"), ("whisk", "main.ts:2"),
          ("run", "main.ts:4"), ("run", "index.js:8"), ("(anonymous main.ts:10:1)", "main.ts:10")}


def vlq(number):
    bits, text = abs(number) << 1 | (number < 0), ""
    while bits >= 32:
        bits, text = bits >> 5, text + DIGITS[32 | bits & 31]
    return text + DIGITS[bits]


class Build:
    """The script, the map and the functions of a text that is marked up like BUNDLE."""

    def __init__(self, marked=BUNDLE):
        self.script = re.sub("«.*?»|‹.*?›", "", marked)
        self.functions, names, lines, last = [], [], [], [0] * 5
        for number, line in enumerate(marked.split("\n")):
            segments, at, last[0] = [], 0, 0
            for part in re.split("(«.*?»|‹.*?›)", line):
                if part.startswith("‹"):
                    self.functions.append((part[1:-1], number, at))
                elif part.startswith("«"):
                    source, row, name = part[1:-1].split(":") if ":" in part else (*last[1:3], "")
                    fields = [at, int(source), int(row), 0] + [len(names)] * bool(name)
                    names += [name] * bool(name)
                    segments.append("".join(vlq(a - b) for a, b in zip(fields, last)))
                    last[:len(fields)] = fields
                else:
                    at += len(part.encode("utf-16-le")) // 2
            lines.append(",".join(segments))
        self.map = {"version": 3, "sources": SOURCES, "names": names, "mappings": ";".join(lines)}

    def profile(self, url="https://shop.invalid/app.js?v=2#x", weight="hitCount", **more):
        """Each function is called by the one before, and weighs 1."""
        children = []
        for name, line, place in reversed(self.functions):
            frame = {"functionName": name, "url": url, "lineNumber": line, "columnNumber": place}
            children = [{"callFrame": frame, weight: 1, "children": children, **more}]
        return json.dumps({"head": {"callFrame": {"functionName": "(root)"}, "children": children}})


APP = Build()
SHIFTED = Build(BUNDLE.replace('";', '";«0:1:a»a,«0:1:b»b,«»c;'))


class MapCase(Case):
    def setUp(self):
        super().setUp()
        self.write("p", APP.profile())

    def map(self, name="dist/app.js.map", build=APP, **changes):
        return self.write(name, json.dumps({**build.map, **changes}))

    def places(self, *args):
        """Each sampled function with its line, and the warnings."""
        report = self.report("flat", "--by", "line", "--top", "0", *args)
        found = (re.match(r"(.*\)|\S+) .*?([^/ ]*)$", name) for name in column(report, "self"))
        return {match.groups() for match in found if match}, " ".join(report["warnings"])

    def assert_mapped(self, *args):
        self.assertEqual(self.places(*args), (MAPPED, ""))

    def assert_unmapped(self, *args, saying):
        places, warnings = self.places(*args)
        self.assertLessEqual({"m", "w", "r", "q"}, {name for name, _ in places})
        self.assertIn(saying, warnings)


class Mapping(MapCase):
    def test_names_files_and_lines(self):
        self.assert_mapped("p", self.map())
        self.assert_mapped(self.write("h", APP.profile(weight="selfSize")), self.map())

    def test_bundled_packages_are_library_code(self):
        rows = self.report("flat", "--own", "p", self.map())["rows"]
        self.assertEqual([(row["file"], row["self"]) for row in rows if row["name"] == "run"],
                         [(str(self.folder.resolve() / "src/main.ts"), 2)])

    def test_the_top_level_is_left_alone(self):
        self.write("p", Build("‹›" + BUNDLE).profile())
        self.assertIn("(anonymous app.js?v=2#x:1:1)", self.selves("p", self.map()))

    def test_other_layouts(self):
        self.assert_mapped("p", self.write("app.js.map", ")]}'\n" + json.dumps(APP.map)))
        self.assert_mapped("p", self.write("app.js.map", json.dumps(
            {"sourcesContent": ['"callFrame": ' * 40000], **APP.map})))
        self.write("p", Build("\n\n12345" + BUNDLE).profile())
        self.assert_mapped("p", self.write("app.js.map", json.dumps({"version": 3, "sections": [
            {"offset": {"line": 0, "column": 0}, "map": {**APP.map, "sources": ["a", "b", "c"]}},
            {"map": APP.map, "offset": {"column": 5, "line": 2}}]})))

    def test_a_trace_that_holds_a_map_is_a_trace(self):
        trace = {"metadata": {"sourceMaps": [APP.map], "pad": "x" * 300000},
                 "traceEvents": [{"ph": "X", "name": "a", "ts": 0, "dur": 1, "pid": 1, "tid": 1}]}
        self.assertEqual(self.selves(self.write("t", json.dumps(trace))), {"a": 1})

    def test_ticks_are_mapped_where_a_line_has_one_origin(self):
        plain = Build("«0:2:»function «0:2:»f‹f›() {\n«0:4:»a(«0:4:»b)\n«0:5:»c(),«0:6:»d()}")
        for line, original in (2, "oven.ts:5"), (3, "oven.ts:3"):
            self.write("p", plain.profile(positionTicks=[{"line": line, "ticks": 1}]))
            self.assertEqual(self.places("p", self.map(build=plain))[0], {("f", original)})

    def test_annotate_shows_the_source(self):
        self.write("src/oven.ts", "\n\nexport function knead() {}\n")
        for changes in ({}, {"sourceRoot": "../src", "sources": ["oven.ts", "b", "c"]},
                        {"sources": ["webpack://shop/./src/oven.ts", "b", "c"]}):
            self.assertIn("export function knead", self.run_profnav(
                "--report", "annotate", "--symbol", "knead", "p", self.map(**changes)).out)

    def test_damage_is_a_warning(self):
        segments = APP.map["mappings"].split(",")
        for bad in "AA", "!", "g", "gggggggB", "AAAAAA", "ADAA":
            mappings = ",".join([*segments[:4], bad, *segments[4:]])
            places, warnings = self.places("p", self.map(mappings=mappings))
            self.assertEqual(places & MAPPED, {("knead", "oven.ts:3")})
            self.assertIn(("w", "app.js?v=2#x:1"), places)
            self.assertRegex(warnings, "app.js.map: for line 1, column .* damaged")
        self.assert_unmapped("p", self.map(sources=[]), saying="not in its list")
        self.assert_unmapped("p", self.map(names=[]), saying="not in its list")
        self.assert_unmapped("p", self.map(version=4), saying="only version 3")
        self.assert_unmapped("p", self.write("app.js.map", json.dumps(APP.map)[:-9]),
                             saying="as far as it is whole")


class Finding(MapCase):
    def test_a_given_map_goes_by_name(self):
        self.assert_mapped("p", self.map("other", file="out/app.js"))
        self.assert_mapped("p", "--map", f"app.js={self.map('other')}")
        self.assert_unmapped("p", self.map("other"), saying="other: not used: it is for no script")
        self.refused(self.map(), saying="give the capture that goes with it")

    def test_a_package_does_not_take_the_map_of_its_namesake(self):
        own, package = (json.loads(APP.profile(f"/srv/{folder}/app.js"))["head"]
                        for folder in ("out", "node_modules/x"))
        own["children"] += package["children"]
        selves = self.selves(self.write("p", json.dumps({"head": own})), self.map())
        self.assertEqual((selves["knead"], selves["m"]), (1, 1))

    def test_by_the_script(self):
        script = self.folder / "my dist" / "app.js"
        inline = base64.b64encode(json.dumps(APP.map).encode()).decode()
        self.write("p", APP.profile(script.as_uri()))
        for url, name in (("maps/a%20b.map", "maps/a b.map"), ("https://a.invalid/m", "app.js.map"),
                          (f"data:application/json;charset=utf-8;base64,{inline}", "unused")):
            self.write(script, f"{APP.script}//# sourceMappingURL=old\n//# sourceMappingURL={url}\n"
                               '"//# sourceMappingURL=" + name\n')
            found = self.map(f"my dist/{name}")
            self.assert_mapped("p")
            found.unlink()

    def test_beside_the_capture(self):
        self.map("app.js.map")
        self.assert_mapped("p")
        self.write("app.js", APP.script)
        self.assert_mapped("p")

    def test_a_map_of_another_build_is_not_used(self):
        wrong = self.map(build=SHIFTED)
        self.assert_unmapped("p", wrong, saying="another build of https://shop.invalid/app.js;")
        self.assertNotIn("another build", self.places("p", "--map", f"app.js={wrong}")[1])
        self.assert_unmapped("p", self.map(build=Build("\n" + BUNDLE)), saying="another build")
        self.write("app.js", APP.script)
        self.map("app.js.map", SHIFTED)
        self.assert_unmapped("p", saying="another build")

    def test_a_script_tells_of_the_least_change(self):
        edited = Build(BUNDLE.replace("q(),", "q(12),"))
        self.write("app.js", edited.script)
        self.assert_unmapped("p", self.map("app.js.map", edited), saying="another build")
        self.assert_unmapped("p", saying="app.js: its source map is not used")

    def test_each_side_has_its_own(self):
        base = "--base", self.write("old/p", SHIFTED.profile())
        old_map = self.map("old/dist/app.js.map", SHIFTED)
        report = self.report("flat", "p", self.map(), *base, "--base", old_map)
        self.assertEqual([(row["self"], row["base_self"]) for row in report["rows"]], [(1, 1)] * 6)
        self.assertEqual(report["warnings"], [])
        self.assertIn("only one side", self.report("flat", "p", self.map(), *base)["warnings"][0])

    def test_what_node_records(self):
        if not shutil.which("node"):
            self.skipTest("node is missing")
        self.map()
        subprocess.run(["node", "--cpu-prof", "--cpu-prof-name=p", "--jitless",
                        self.write("dist/app.js", APP.script)],
                       cwd=self.folder, check=True, capture_output=True)
        places, warnings = self.places("p")
        self.assertEqual((places & MAPPED, warnings), (MAPPED, ""))
