"""Whatever the number of threads, the same is printed, warnings and errors included."""

import gzip
import subprocess
from pathlib import Path

from harness import PROFNAV, Case

GENERATOR = Path(PROFNAV).with_name("genprofile")
# Enough for several pieces of a file, and for the first also several stripes of a pass.
SAMPLES = {"totk-timed": 150_000, "totk": 60_000, "perf-script": 4_000, "folded": 20_000,
           "pprof": 40_000, "cpuprofile": 40_000, "trace-event": 20_000}


class Jobs(Case):
    def generate(self, kind, name, samples):
        """The capture, and after it its map if it has one."""
        subprocess.run([GENERATOR, kind, str(samples), name], cwd=self.folder, check=True,
                       capture_output=True)
        return sorted(self.folder.glob(f"{name}*"))

    def same(self, *args, status=0):
        alone = self.run_profnav("--jobs", 1, *args, status=status)
        for jobs in 2, 5:
            shared = self.run_profnav("--jobs", jobs, *args, status=alone.returncode)
            self.assertEqual(shared.err, alone.err)
            self.assertTrue(shared.out == alone.out, f"--jobs {jobs} prints something else")
        return alone

    def test_a_large_file_of_each_format(self):
        for kind, samples in SAMPLES.items():
            with self.subTest(kind):
                files = self.generate(kind, f"{kind}.in", samples)
                self.assertGreater(self.same(*files, "--export", "folded").out.count("\n"), 100)

    def test_each_view(self):
        files = self.generate("totk-timed", "in", SAMPLES["totk-timed"])
        for question in ["flat", "threads", "why", "tree --collapse-recursion",
                         "timeline --range 1:9"]:
            with self.subTest(question):
                self.assertIn("rows", self.same(*files, "--format", "json", "--report",
                                                *question.split()).out)

    def test_damage_is_reported_at_its_line(self):
        for kind in "totk-timed", "perf-script", "folded":
            with self.subTest(kind):
                path, *maps = self.generate(kind, f"{kind}.in", SAMPLES[kind])
                lines = path.read_bytes().split(b"\n")
                place = len(lines) * 3 // 4
                lines[place:place] = [b"", b"?!"]
                path.write_bytes(b"\n".join(lines))
                self.assertIn(f".in:{place + 2}: ", self.same(path, *maps, status=None).err)

    def test_many_files_packed_and_torn(self):
        [path] = self.generate("folded", "in", 2_000)
        packed = gzip.compress(path.read_bytes(), 1)
        for number in range(12):
            self.write(f"fleet/{number:02}.gz", packed[:12] if number == 7 else packed)
        self.assertIn("07.gz: left out", self.same("fleet", "--report", "flat").err)

    def test_the_number_must_be_positive(self):
        for bad in "0", "-1", "many":
            self.refused(self.write("a", "m 1\n"), "--jobs", bad, saying="--jobs", status=2)
