"""Several captures at once: which are added up, which are left out, and what is said of it."""

import gzip
import os
import shutil

from harness import DEMO, DEMO_MAP, FIXTURES, TOTK, Case, column
from wire import Pprof


def host(weight=5, kind="cpu/nanoseconds"):
    return Pprof("samples/count", kind).chain("main;work", 1, weight).encode()


class Fleets(Case):
    def test_one_bad_file_is_left_out_wherever_it_comes(self):
        torn = host(1000)[:-40]
        for bad in [b"", Pprof("samples/count").encode(), torn, gzip.compress(host())[:12],
                    bytes(1000), b'{"nodes":[{"', b"app 16212 21"]:
            for name in "a", "m", "z":
                with self.subTest(bad=bad, name=name):
                    files = sorted([self.write("b", host()), self.write("y", host()),
                                    self.write(name, bad)])
                    report = self.report("flat", *files)
                    self.assertEqual((report["metric"], column(report, "self")),
                                     ("cpu", {"work": 10}))
                    self.assertRegex("\n".join(report["warnings"]), f"/{name}: left out: ")
                    self.refused("--strict", *files, saying=f"/{name}")

    def test_a_capture_that_fails_half_way_leaves_nothing_behind(self):
        files = [self.write("a", "m;x 1\n"), self.write("b", f"m;x 2\nm;y 4\nm;z {2**63 - 1}\n"),
                 self.write("c", "m;y 8\n")]
        self.assertEqual(self.folded(*files), {"m;x": 1, "m;y": 8})
        self.assertIn("b: left out: line 3: ", self.run_profnav(*files).err)

    def test_with_nothing_left_the_first_reason_is_the_error(self):
        self.refused(self.write("a", ""), self.write("b", ""), saying="a: the file is empty")
        self.refused(self.write("c", host()), "--base", "b", saying="b: the file is empty")

    def test_a_missing_or_unknown_file_is_still_an_error(self):
        self.refused(self.write("a", host()), "absent", saying="absent: No such file")
        self.refused("a", self.write("notes", "Dear reader,\n"), saying="notes: ")

    def test_a_file_that_links_lead_to_counts_once(self):
        self.write("fleet/a", "m 3\n")
        (self.folder / "fleet/latest").symlink_to("a")
        (self.folder / "fleet/loop").symlink_to(".")
        os.link(self.folder / "fleet/a", self.folder / "hard")
        self.assertEqual(self.folded("fleet", "hard", "--strict"), {"m": 3})
        self.assertEqual(self.report("flat", "fleet/a", "--base", "hard")["base_total"], 3)

    def test_an_unreadable_file_in_a_folder_is_reported_with_its_error(self):
        self.write("fleet/a", "m 3\n")
        (self.folder / "fleet/gone").symlink_to("nowhere")
        self.assertIn("gone: left out: No such file or directory", self.run_profnav("fleet").err)

    def test_times_add_up_in_the_finest_unit(self):
        ns, ms = self.write("ns", host(7)), self.write("ms", host(2, "cpu/milliseconds"))
        seconds = self.write("s", host(1, "cpu/seconds"))
        for files in (ns, ms, seconds), (seconds, ms, ns), (ms, ns, seconds):
            report = self.report("flat", *files)
            self.assertEqual((report["unit"], report["total"]), ("nanoseconds", 1_002_000_007))
        self.assertEqual(self.report("flat", ns, "--base", ms)["base_total"], 2_000_000)

    def test_base_is_advised_only_where_it_can_compare(self):
        heap = self.write("heap", Pprof("space/bytes").chain("main", 1).encode())
        self.assertNotIn("--base", self.run_profnav(self.write("a", host()), heap, status=1).err)
        self.refused("a", self.write("b", host(kind="space/bytes")), saying="--base")

    def test_two_builds_are_not_added_in_silence(self):
        after = TOTK / "chains-after.prof", TOTK / "demo-after.map"
        self.assertIn("--base compares them", self.run_profnav(*DEMO, *after).err)
        shutil.copy(DEMO[0], self.folder / "again.prof")
        self.assertEqual(self.run_profnav(*DEMO, "again.prof").err, "")


class Damage(Case):
    def test_zero_bytes_join_no_two_halves(self):
        record = ("app 9 10.%d: 1 cycles:\n\t1100 step+0x4 (/bin/app)\n"
                  "\t1000 main+0x9 (/bin/app)\n\n")
        for text, weights in [
            ("m;a 1\nm;b" + "\0" * 100 + "c 2\nm;d 4\n", {"m;a": 1, "m;d": 4}),
            (record % 1 + (record % 2).replace("ep", "\0" * 100) + record % 3, {"main;step": 2}),
            ("m;a 1\n" * 200_000 + "m;\0b 1\n", {"m;a": 200_000}),
        ]:
            self.assertEqual(self.folded(self.write("f", text)), weights)
            self.refused("--strict", "f", saying=["f:", "zero bytes"])

    def test_zero_bytes_are_damage_in_every_text_fixture(self):
        for path in [*(FIXTURES / "formats").glob("*/*"), DEMO[0]]:
            text = path.read_bytes() if path.is_file() else b""
            if text and b"\0" not in text and text.isascii():
                with self.subTest(path=path):
                    half = len(text) // 2
                    whole = self.run_profnav("--strict", self.write("f", text), status=None)
                    damaged = self.write("f", text[:half] + bytes(9) + text[half:])
                    done = self.run_profnav("--strict", damaged, status=1)
                    self.assertNotEqual(done.err, whole.err)  # one fixture is refused as it is

    def test_zero_bytes_in_a_map_or_configuration(self):
        text = DEMO_MAP.read_bytes()
        self.write("demo.map", text[:50_000] + bytes(99) + text[50_099:])
        self.refused("--strict", DEMO[0], "demo.map", saying=["demo.map:", "zero bytes"])
        self.refused(*DEMO, "--config", self.write("rc", "blocked name \0\0\n"),
                     saying="rc:1: zero")

    def test_a_guess_that_most_lines_belie_is_refused(self):
        self.write("f", "m;a 1\n" * 50_000 + "some other text\n" * 60_000)
        self.refused("f", saying=["60000 of its 110000 lines", "--input-format folded"])
        self.assertEqual(self.folded("f", "--input-format", "folded"), {"m;a": 50_000})


class Comparisons(Case):
    def threads(self, base, current, *args):
        for name, threads in ("old", base), ("new", current):
            self.write(name, "".join(f"{comm} {tid} 1.0: {weight} cycles:\n\t10 f+0x1 (/app)\n\n"
                                     for comm, tid, weight in threads))
        report = self.report("threads", "new", "--base", "old", *args)
        return {(row["name"], row["tid"]): (row["base_self"], row["self"])
                for row in report["rows"]}

    def test_threads_are_matched_by_name(self):
        base = [("main", 10, 1), ("worker", 11, 2), ("worker", 12, 3), ("gc", 20, 4)]
        current = [("main", 20, 5), ("worker", 22, 7), ("worker", 21, 6), ("worker", 23, 8)]
        self.assertEqual(self.threads(base, current), {
            ("main", 20): (1, 5), ("worker", 21): (2, 6), ("worker", 22): (3, 7),
            ("worker", 23): (0, 8), ("gc", 20): (4, 0)})
        for either_id in 22, 12:
            self.assertEqual(self.threads(base, current, "--thread", either_id),
                             {("worker", 22): (3, 7)})

    def test_threads_without_a_name_are_matched_by_entry_function(self):
        dump = (TOTK / "slow.prof.f149").read_text()
        self.write("other", dump.replace("tstack 280 ", "tstack 999 "))
        report = self.report("threads", TOTK / "slow.prof.f149", DEMO_MAP,
                             "--base", "other", "--base", DEMO_MAP)
        self.assertEqual([row for row in report["rows"] if row["self_change"]], [])

    def test_against_a_side_without_ids_entry_functions_compare(self):
        files = TOTK / "slow.prof.f149", DEMO_MAP, "--base", DEMO[0], "--base", DEMO_MAP
        rows = self.report("threads", *files)["rows"]
        self.assertEqual({row["tid"] for row in rows}, {None})
        for side, own in ("self", files[:2]), ("base_self", DEMO):
            self.assertEqual(sum(row[side] for row in rows),
                             self.report("flat", *own)["chain_total"])
        main = self.report("flat", *files, "--thread", "^main$")
        self.assertTrue(main["total"] and main["base_total"])
        self.refused(*files, "--thread", 280, saying="base carry no thread id")

    def test_a_dump_and_its_own_run_share_a_map(self):
        for name in "game.prof", "game.prof.old":
            shutil.copy(DEMO[0], self.folder / name)
        shutil.copy(TOTK / "slow.prof.f149", self.folder / "game.prof.f149")
        for base, is_named in ("game.prof", True), ("game.prof.old", False):
            report = self.report("flat", "game.prof.f149", DEMO_MAP, "--base", base)
            self.assertEqual("rt_anim_blend" in column(report, "base_self"), is_named)


class Inputs(Case):
    def test_no_file_that_was_read_is_written_over(self):
        self.write("rc", "blocked name x\n")
        self.write("fleet/a", "f (a.py:1) 1\n")
        self.write("fleet/.profnavrc", "blocked name y\n")
        self.write("a.py", "print()\n")
        for path in "rc", "fleet/a", "fleet/.profnavrc", "a.py":
            before = (self.folder / path).read_text()
            self.refused("fleet", "--config", "rc", "--report", "annotate", "-o", path,
                         saying="not written over")
            self.assertEqual((self.folder / path).read_text(), before)

    def test_a_file_that_was_only_looked_at_is_no_input(self):
        shutil.copy(DEMO[0], self.write("runs/demo.prof", ""))
        for _ in range(2):
            self.run_profnav("runs", "-o", "runs/demo.txt")
        self.assertIn("Hottest functions", (self.folder / "runs/demo.txt").read_text())
