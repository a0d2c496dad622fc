"""V8's sampling heap profiles."""

import json
import shutil
import subprocess
from collections import Counter

from harness import FIXTURES, Case, column

HEAP = FIXTURES / "formats" / "heapprofile" / "app.heapprofile"
CPU = FIXTURES / "formats" / "cpuprofile" / "nodes.cpuprofile"
TOP = "(anonymous app.js:1:1)"

SCRIPT = """
function hoard() { return Array.from({length: 100000}, (_, i) => ({i})); }
globalThis.kept = hoard();
globalThis.hoard = hoard;
"""


class Heaps(Case):
    def test_the_tree_counts_and_not_the_samples(self):
        report = self.report("flat", HEAP)
        self.assertEqual([report[key] for key in ("format", "metric", "unit", "warnings")],
                         ["heapprofile", "inuse_space", "bytes", []])
        self.assertEqual(self.folded(HEAP), {
            f"{TOP};stock": 4096, f"{TOP};stock;push": 1024, "(V8 API)": 512})

    def test_keys_come_in_any_order(self):
        for text in (json.dumps(json.loads(HEAP.read_text(), object_pairs_hook=lambda pairs:
                                           dict(reversed(pairs)))),
                     f'{{"profile": {HEAP.read_text()}}}'):
            self.assertEqual(self.folded(self.write("p", text)), self.folded(HEAP))

    def test_a_deep_tree(self):
        node = '{"callFrame":{"functionName":"f"},"selfSize":8,"children":['
        deep = self.write("p", '{"head":' + node * 20000 + "]}" * 20000 + "}")
        self.assertEqual(self.selves(deep), {"f": 160000})

    def test_built_ins_are_library_code(self):
        self.assertEqual(self.selves("--own", HEAP), {"stock": 5120, "(V8 API)": 512})
        self.assertEqual(column(self.report("category", HEAP), "self"),
                         {"JavaScript": 4096, "built-in or unloaded": 1024, "V8 itself": 512})

    def test_it_is_not_taken_for_a_cpu_profile(self):
        self.refused("--input-format", "cpuprofile", HEAP, saying="is a V8 heap profile")
        self.refused("--input-format", "heapprofile", CPU, saying="is no V8 heap profile")
        self.refused(HEAP, CPU, saying="cannot be added up")

    def test_an_empty_one_says_so(self):
        empty = {"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "children": []}}
        self.refused(self.write("p", json.dumps(empty)), saying="heapprofile capture holds no")

    def test_what_node_records(self):
        if not shutil.which("node"):
            self.skipTest("node is missing")
        subprocess.run(["node", "--heap-prof", "--heap-prof-interval=4096",
                        self.write("app.js", SCRIPT)], cwd=self.folder, check=True)
        [path] = self.folder.glob("Heap.*")
        sizes, nodes = Counter(), [json.loads(path.read_text())["head"]]
        for node in nodes:
            sizes[node["callFrame"]["functionName"]] += node["selfSize"]
            nodes += node["children"]
        report = self.report("flat", "--top", "0", path)
        self.assertEqual(report["total"], sum(sizes.values()))
        self.assertEqual(column(report, "self").get("from", 0), sizes["from"])
        self.assertGreater(column(report, "total")["hoard"], report["total"] / 2)
