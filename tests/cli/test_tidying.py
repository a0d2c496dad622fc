"""What tidying makes of whole chains, and the packages that they fall into."""

import json

from harness import Case

NODE = """\
main;Builtins_JSEntry;Builtins_InterpreterEntryTrampoline;JS:~spin /app/a.js:3:9 1
main;Builtin:JSEntry;Builtin:InterpreterEntryTrampoline;JS:*spin /app/a.js:3:9 2
main;Builtin:JSEntry;ArgumentsAdaptorTrampoline;LazyCompile:*spin 4
"""


class Tidying(Case):
    def test_tiers_merge_and_trampolines_go(self):
        path = self.write("node", NODE)
        self.assertEqual(self.folded(path), {"main;Builtin:JSEntry;spin": 7})
        self.assertEqual(len(self.folded("--raw", path)), 3)

    def test_go_starts_at_its_own_main(self):
        path = self.write("go", "runtime.goexit;runtime.main;main.main 1\n")
        self.assertEqual(self.folded(path), {"main.main": 1})

    def test_java_packages_nest(self):
        path = self.write("java", "Interpreter;java/util/zip/CRC32.update_[j] 1\n"
                                  "Interpreter;java/util/Map:.get_[j] 2\n")
        self.assertEqual(self.folded(path),
                         {"java.util.zip.CRC32.update": 1, "java.util.Map.get": 2})
        rows = self.report("category", "--by", "package", path)["rows"]
        self.assertEqual([(row["name"], row["self"]) for row in rows],
                         [("java", 3), ("java.util", 3), ("java.util.zip", 1)])

    def test_scala_closures_are_functions_of_their_own(self):
        path = self.write("scala", "m;a/B$$anonfun$tax$1.apply_[j] 3\nm;a/B.apply_[j] 1\n")
        self.assertEqual(self.selves(path), {"a.B$$anonfun$tax$1.apply": 3, "a.B.apply": 1})

    def test_pseudo_frames_of_rbspy_and_py_spy_in_speedscope(self):
        names = ['process 6:"a"', "thread (0x7F3A): pool", "pause", "(unknown) [c function]"]
        profile = {"type": "sampled", "name": "a", "unit": "none", "startValue": 0, "endValue": 2,
                   "samples": [[0, 1, 2, 3]], "weights": [2]}
        path = self.write("in", json.dumps({
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": [{"name": name} for name in names]}, "profiles": [profile]}))
        self.assertEqual(self.folded(path), {"pause": 2})
