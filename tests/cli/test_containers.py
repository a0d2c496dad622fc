"""The files of a living process that has mounts and pids of its own."""

import os
import subprocess
from pathlib import Path

import perfdata as pd
from builds import NAMED, Builds

UNSHARE = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]
CODE = 0x10_0000


class Containers(Builds):
    def contain(self, *mounts):
        """Starts a process that sees each folder of ours at another path. Returns its pid."""
        script = "".join(f"mount --bind {ours} {theirs} && " for ours, theirs in mounts)
        self.tool(*UNSHARE, "sh", "-c", f"{script}true")
        outer = subprocess.Popen([*UNSHARE, "sh", "-c", f"{script}echo && read line"],
                                 cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.end = outer.communicate
        self.addCleanup(lambda: outer.returncode is None and outer.communicate())
        outer.stdout.readline()
        children = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")
        if not children.exists():
            self.skipTest("this kernel does not list the children of a process")
        return int(children.read_text())

    def test_the_build_id_decides(self):
        inside, outside = self.build(), self.build("b2")
        path = str(self.write("app/prog", outside.whole))
        self.write("image/prog", inside.stripped)
        self.write("image/.debug/prog.debug", inside.debug)
        pid = self.contain(("image", "app"))
        self.record(inside, path=path, pid=pid)
        self.assertEqual(self.outcome(), (NAMED, []))
        self.assertIn("nop", self.run_profnav("perf.data", "--report", "annotate", "--symbol",
                                              "inner").out)
        self.assertIn("work;hidden", "".join(self.folded(self.record_stack(inside, path, pid))))

        self.record(self.build("c3"), path=path, pid=pid)
        self.assertEqual(self.outcome()[0], {})
        os.remove(path)
        self.record(inside, path=path, pid=pid, ids=False)
        self.assertEqual(self.outcome()[0], {})
        self.record(inside, path=path, pid=pid)
        self.end()
        self.assertEqual(self.outcome()[0], {})

    def test_its_debug_folder(self):
        build = self.build()
        if not os.path.isdir("/usr/lib/debug"):
            self.skipTest("there is no /usr/lib/debug to mount over")
        self.write(f"debug/.build-id/{build.id[:2]}/{build.id[2:]}.debug", build.debug)
        pid = self.contain(("debug", "/usr/lib/debug"))
        self.record(build, path=str(self.write("prog", build.stripped)), pid=pid)
        self.assertEqual(self.outcome(), (NAMED, []))

    def record_jit(self, pid, jitdump=None, vdso_shift=0):
        vdso = next(line for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                    if "[vdso]" in line)
        r = pd.Recording(pd.Event(flags=pd.SAMPLE_ID_ALL | pd.USE_CLOCKID, clock=1))
        r.mmap("[vdso]", int(vdso.split("-")[0], 16) + vdso_shift, 0x1000, pid=pid)
        r.mmap("//anon", CODE, 0x1000, pid=pid)
        if jitdump:
            r.mmap(jitdump, 0x9000, 0x1000, pid=pid)
        r.sample(CODE + 4, pid=pid)
        return self.write("perf.data", r.file())

    def test_jit_logs_have_the_inner_pid_and_need_that_very_process(self):
        dump = pd.JitDump(pid=1)
        dump.load(5, "dumped", CODE, 32)
        self.write("tmp/jit-1.dump", dump.data)
        self.write("tmp/perf-1.map", f"{CODE:x} 20 mapped\n")
        pid = self.contain(("tmp", "/tmp"))
        for jitdump, name in (None, "mapped"), ("/tmp/jit-1.dump", "dumped"):
            with self.subTest(name):
                recording = self.record_jit(pid, jitdump)
                self.assertEqual(self.outcome(), ({name: 1}, []))
                os.utime(recording, (0, recording.stat().st_mtime - 60))
                self.assertEqual(self.outcome()[0], {})
                self.record_jit(pid, jitdump, vdso_shift=0x1000)
                self.assertEqual(self.outcome()[0], {})
