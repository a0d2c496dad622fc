"""speedscope files, and how the kinds of JSON are told apart."""

import json
from decimal import Decimal

from harness import FIXTURES, Case, column

FORMATS = FIXTURES / "formats"
BOTH = FORMATS / "speedscope" / "both.json"


def sampled(samples, weights, unit="none", **more):
    return {"type": "sampled", "unit": unit, "samples": samples, "weights": weights, **more}


class Speedscope(Case):
    def file(self, names, *profiles):
        frames = [{"name": name} for name in names]
        return self.write("s", json.dumps({"shared": {"frames": frames}, "profiles": profiles}))

    def test_sampled_and_evented(self):
        self.assertEqual(self.folded(BOTH), {
            "<module>;pick": Decimal("0.376"), "(no stack)": Decimal("0.5"),
            "<module>": Decimal("1.5"), "<module>;Press.Squeeze(int32)": Decimal("1.5")})
        report = self.report("flat", "--match", "pick|Press", BOTH)
        self.assertEqual((report["unit"], report["warnings"]), ("seconds", []))
        self.assertEqual(column(report, "self", "module"), {
            "apples/tree.py": Decimal("0.375"), "pears/tree.py": Decimal("0.001"),
            "Cider": Decimal("1.5")})

    def test_threads_times_and_idleness(self):
        options = ("--thread", "41", "--range", "1.2:1.5")
        self.assertEqual(self.report("flat", *options, BOTH)["total"], Decimal("0.3"))
        self.assertEqual(self.selves(*options, "--blocked", "exclude", BOTH),
                         {"pick": Decimal("0.175")})

    def test_whoever_uses_summed_times_is_warned(self):
        path = self.file("ab", sampled([[0], [1]], [1, 1], "seconds"))
        for args in (["timeline"], ["heatmap"], ["flat", "--range", "0:1"],
                     ["flat", "--base-range", "0:1"]):
            self.assertIn("cumulative weights", self.report(*args, path)["warnings"][0])
        self.assertIn("cumulative weights",
                      self.run_profnav("--export", "folded", "--range", "0:1", path).err)
        self.assertIn("cumulative weights", self.run_profnav("--report", "info", path).out)
        self.assertEqual(self.report("flat", path)["warnings"], [])

    def test_events_have_a_clock(self):
        events = [{"type": "O", "frame": 0, "at": 0}, {"type": "C", "frame": 0, "at": 2}]
        path = self.file("a", {"unit": "seconds", "events": events})
        self.assertEqual(self.report("timeline", path)["warnings"], [])

    def test_a_line_tells_functions_apart_only_where_it_is_their_first(self):
        frames = [{"name": "run", "file": "app.py", "line": line} for line in (3, 9)]
        for exporter, selves in ("py-spy@0.4.0", [3]), ("pyinstrument", [2, 1]):
            path = self.write("s", json.dumps({"exporter": exporter, "shared": {"frames": frames},
                                               "profiles": [sampled([[0], [1]], [1, 2])]}))
            self.assertEqual([(r["file"], r["self"]) for r in self.report("flat", path)["rows"]],
                             [("app.py", weight) for weight in selves])

    def test_units_are_not_mixed(self):
        path = self.file("ab", sampled([[0]], [2], "seconds"), sampled([[1]], [64], "bytes"))
        self.assertEqual(self.selves(path), {"a": 2})
        self.assertEqual(self.selves("--metric", "bytes", path), {"b": 64})
        self.assertIn("--metric bytes", self.report("flat", path)["warnings"][0])

    def test_wrong_samples(self):
        path = self.file("ab", sampled([[[0], [1]], [0, 7], [1]], [1, 2]))
        self.assertEqual(self.folded(path), {"a;b": 1, "a;[unknown]": 2})
        self.assertEqual(len(self.report("flat", path)["warnings"]), 2)

    def test_wrong_events(self):
        steps = [("O", 0, 0), ("O", 1, 1), ("C", 2, 2), ("C", 0, 4), ("O", 2, 3)]
        events = [{"type": t, "frame": frame, "at": at} for t, frame, at in steps]
        path = self.file("abc", {"unit": "none", "endValue": 10, "events": events})
        self.assertEqual(self.folded(path), {"a": 1, "a;b": 3, "c": 6})
        self.assertEqual(len(self.report("flat", path)["warnings"]), 4)

    def test_dotnet_pseudo_frames(self):
        names = ["Process64 app (7)", "Threads", "Thread (9)", "app!Main()", "CPU_TIME",
                 "UNMANAGED_CODE_TIME"]
        path = self.file(names, sampled([[0, 1, 2, 3, 4], [0, 1, 2, 3, 5]], [1, 8]))
        self.assertEqual(self.folded(path), {"Main()": 9})
        self.assertEqual(self.folded("--blocked", "exclude", path), {"Main()": 1})
        self.assertEqual(self.selves("--raw", path), {"CPU_TIME": 1, "UNMANAGED_CODE_TIME": 8})

    def test_names_that_only_look_compound(self):
        names = ["operator!=", "Array#map!", "save!", "vec![]", "Resize (w:640)", "a.dll!+0x10"]
        path = self.file(names, sampled([[n] for n in range(6)], [1] * 6))
        self.assertEqual(set(self.selves("--raw", path)), set(names))


class Detection(Case):
    def test_the_telling_keys_may_come_late(self):
        for name in ("speedscope/both.json", "firefox/shared.json", "trace-event/hermes.json",
                     "cpuprofile/nodes.cpuprofile"):
            document = json.loads((FORMATS / name).read_text())
            late = {"notes": ["x" * 100] * 4000, **dict(reversed(document.items()))}
            for banner in "", "[info] saving\n":
                with self.subTest(name=name, banner=banner):
                    text = (banner + json.dumps(late, indent=1)).encode()
                    self.assertEqual(self.folded(stdin=text), self.folded(FORMATS / name))
                    self.assertEqual(self.report("flat", stdin=text)["format"], name.split("/")[0])

    def test_other_json_is_refused(self):
        for count in 1, 100000:
            path = self.write("other.json", json.dumps({"name": "x", "list": [12345] * count}))
            self.refused(path, saying=["JSON", "no known kind"])

    def test_text_after_the_document_is_not_lost_silently(self):
        self.refused("--strict", self.write("twice", BOTH.read_text() * 2), saying="not read")
