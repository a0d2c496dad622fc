"""What the command-line and screen tests share: running the real binary on files they make."""

import json
import os
import subprocess
import tempfile
import unittest
from collections import Counter
from decimal import Decimal
from pathlib import Path

ROOT = Path(os.environ.get("SOURCE_ROOT") or Path(__file__).resolve().parents[2])
PROFNAV = str(Path(os.environ.get("PROFNAV") or ROOT / "build" / "profnav").resolve())
FIXTURES = ROOT / "tests" / "fixtures"
TOTK = FIXTURES / "totk"
DEMO_MAP = ROOT / "data" / "demo.map"
DEMO = (ROOT / "data" / "chains.prof", DEMO_MAP)
DUMP = (TOTK / "slow.prof.f149", DEMO_MAP)


def column(report, field, key="name"):
    """One field of a JSON report, summed by name. Rows where it is zero or null are left out."""
    sums = Counter()
    for row in report["rows"]:
        if row[field]:
            sums[row[key]] += row[field]
    return dict(sums)


class Case(unittest.TestCase):
    """Each test gets an empty folder, which is also its working and home folder."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="profnav-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.env = {k: v for k, v in os.environ.items()
                    if not k.startswith(("LC_", "XDG_", "DEBUGINFOD_"))}
        self.env.update(HOME=str(self.folder), LANG="C.UTF-8", VISUAL="", EDITOR="",
                        DEBUGINFOD_CACHE_PATH=str(self.folder / ".debuginfod"))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run_profnav(self, *args, stdin=None, status=0, **options):
        """Checks the exit status, unless that is None. The output is in `.out` and `.err`."""
        feed = {"stdin": subprocess.DEVNULL} if stdin is None else {"input": stdin}
        done = subprocess.run(
            [PROFNAV, *map(str, args)], capture_output=True, timeout=120, cwd=self.folder,
            env=self.env, **feed, **options,
        )
        done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode()
        if status is not None:
            self.assertEqual(done.returncode, status, done.err)
        return done

    def report(self, view, *args, **options):
        done = self.run_profnav("--report", view, "--format", "json", *args, **options)
        return json.loads(done.stdout.decode(), parse_float=Decimal)

    def selves(self, *args, **options):
        return column(self.report("flat", *args, **options), "self")

    def folded(self, *args, **options):
        stacks = Counter()
        for line in self.run_profnav("--export", "folded", *args, **options).out.split("\n")[:-1]:
            stack, _, weight = line.rpartition(" ")
            stacks[stack] += Decimal(weight)
        return dict(stacks)

    def refused(self, *args, saying, status=1, **options):
        """The run fails with one line that holds all these parts, and prints nothing else."""
        done = self.run_profnav(*args, status=status, **options)
        self.assertEqual((done.out, done.err.count("\n")), ("", 1), done.err)
        for part in [saying] if isinstance(saying, str) else saying:
            self.assertIn(part, done.err)
