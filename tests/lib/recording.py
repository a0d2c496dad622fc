"""For tests that record programs of their own. They skip where recording is refused."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from harness import FIXTURES, PROFNAV, Case, column

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
PATIENCE = 30  # seconds. Nothing is timed: this only ends a test that would never pass.


def state_of(pid):
    """As ps prints it; "" for a process that has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return ""
    return "" if state == "Z" else state


class RecordingCase(Case):
    def setUp(self):
        super().setUp()
        refusal = self.run_profnav("--run", "true", status=None).err
        if "cannot record" in refusal:
            self.skipTest(refusal.strip())
        if not shutil.which("cc"):
            self.skipTest("there is no C compiler")

    def compile(self, name="planted_threads", *flags):
        subprocess.run(["cc", "-O0", "-g", "-pthread", "-fno-omit-frame-pointer", *flags,
                        "-o", name, FIXTURES / f"{name}.c"], cwd=self.folder, check=True)
        return f"./{name}"

    def ordinary_user(self):
        """Options for subprocess. Root gives way to nobody, who gets a copy of the program."""
        if os.geteuid():
            return {}
        self.folder.chmod(0o777)
        self.env["GCOV_PREFIX"] = str(self.folder / "counts")  # nobody cannot write to the build
        options = {**NOBODY, "executable": shutil.copy(PROFNAV, self.folder)}
        refusal = self.run_profnav("--run", "true", status=None, **options).err
        if "cannot record" in refusal:
            self.skipTest(refusal.strip())
        return options

    def spawn(self, *command, **options):
        """In a group of its own, which ends with the test."""
        child = subprocess.Popen(list(map(str, command)), cwd=self.folder, env=self.env,
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE, start_new_session=True, **options)
        self.addCleanup(self.end_group, child)
        return child

    def end_group(self, child):
        if child.returncode is None:
            os.killpg(child.pid, 9)
        with child:
            pass

    def start_program(self, *command, **options):
        options.pop("executable", None)
        child = self.spawn(*command, **options)
        self.assertEqual(child.stdout.readline(), b"started\n")
        return child

    def eventually(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"expected {what}")
            time.sleep(0.02)

    def saved_selves(self, name="saved"):
        """The samples of each function, in a file that may still be too short to have any."""
        arguments = (name, "--metric", "samples")
        if self.run_profnav(*arguments, status=None).returncode:
            return {}
        return column(self.report("flat", *arguments), "self")

    def assert_planted(self, *args, **options):
        """What planted_threads does is there, with its callers. Returns the warnings."""
        done = self.run_profnav("--export", "folded", "--own", *args, **options)
        for chain in ["main;keep_busy;hot_function ", "main;child_work "]:
            self.assertIn(chain, done.out)
        return done.err
