"""debuginfod: its cache, the real server, and servers that fail or lie."""

import gzip
import json
import shlex
import shutil
import signal
import socket
import subprocess
import time

import perfdata as pd
from builds import NAMED, Served
from harness import DEMO, PROFNAV, column


class Cache(Served):
    def test_it_is_read_wherever_it_is_without_the_option(self):
        build = self.build()
        self.record(build)
        del self.env["DEBUGINFOD_CACHE_PATH"]
        for variables, cache in (
            ({}, ".cache/debuginfod_client"),
            ({"XDG_CACHE_HOME": str(self.folder / "xdg")}, "xdg/debuginfod_client"),
            ({}, ".debuginfod_client_cache"),
            ({"DEBUGINFOD_CACHE_PATH": "chosen"}, "chosen"),
        ):
            with self.subTest(cache):
                self.env.update(variables)
                self.assertEqual(self.outcome()[0], {})
                self.write(f"{cache}/{build.id}/executable", build.stripped)
                self.write(f"{cache}/{build.id}/debuginfo", build.debug)
                self.assertEqual(self.outcome(), (NAMED, []))
                shutil.rmtree(self.folder / cache)

    def test_what_others_left_there_is_checked_and_replaced(self):
        build, other = self.build(), self.build("b2")
        self.record(build)
        self.serve_builds(build)
        for bad in b"", other.debug, build.debug[:-200]:
            self.write(self.cache / build.id / "executable", build.stripped)
            self.write(self.cache / build.id / "debuginfo", bad)
            self.assertEqual(self.outcome()[0], {})
            self.assertEqual(self.outcome("--debuginfod"), (NAMED, []))

    def test_damage_inside_a_file_is_told_until_it_is_replaced(self):
        build = self.build()
        self.record(build)
        self.write(self.cache / build.id / "executable", build.stripped)
        self.write(self.cache / build.id / "debuginfo", self.zeroed(build, ".symtab"))
        self.assertIn("debuginfo: its symbol table is damaged", self.outcome()[1][0])
        self.serve_builds(build)
        self.assertEqual(self.outcome("--debuginfod"), (NAMED, []))


class Asking(Served):
    def test_only_with_the_option_and_only_once(self):
        build = self.build()
        self.record(build)
        self.assertNotIn("debuginfod", self.run_profnav("--report", "info", "perf.data").out)
        self.serve_builds(build)
        for report in "info", "why":
            self.assertIn("--debuginfod, or the key D", str(self.report(report, "perf.data")))
        self.write(".profnavrc", "set debuginfod\n")
        self.refused("perf.data", saying="beside a capture")
        (self.folder / ".profnavrc").unlink()
        self.assertEqual(self.asked, [])

        self.env.update(DEBUGINFOD_PROGRESS="1", DEBUGINFOD_VERBOSE="1")
        self.assertEqual(self.run_profnav("perf.data", "--debuginfod").err, "")
        self.assertEqual(self.outcome("--debuginfod"), (NAMED, []))
        self.assertEqual(self.outcome(), (NAMED, []))
        self.assertEqual(self.asked, [(build.id, "executable"), (build.id, "debuginfo")])
        self.assertEqual(self.cached(), [f"{build.id}/debuginfo", f"{build.id}/executable"])

    def test_only_for_what_is_lacking_and_has_samples(self):
        build, idle = self.build(), self.build("b2")
        self.record(build)
        self.serve_builds(build, idle)
        self.write("whole", build.whole)
        self.write("stripped", build.stripped)
        self.write("given.debug", build.debug)
        self.write("idle", idle.stripped)
        for files in ["whole", "idle"], ["stripped", "given.debug"]:
            self.assertEqual(self.outcome("--debuginfod", *files)[0], NAMED)
        self.assertEqual(self.asked, [])
        self.assertEqual(self.outcome("--debuginfod", "stripped"), (NAMED, []))
        self.assertEqual(self.asked, [(build.id, "debuginfo")])
        shutil.rmtree(self.cache)
        self.write("packed", gzip.compress(build.stripped))
        self.assertEqual(self.outcome("--debuginfod", "packed"), (NAMED, []))

    def test_where_much_has_no_name_it_is_said_once_that_they_can_be_asked(self):
        def hints(*args):
            return sum("--debuginfod" in line for line in self.outcome("--strict", *args)[1])

        build, library = self.build(), self.build("b2")
        self.write("stripped", build.stripped)
        self.write("whole", build.whole)
        self.record(build)
        self.assertEqual(hints("stripped"), 0)
        self.serve_builds()
        self.assertEqual([hints(), hints("stripped"), hints("whole")], [1, 1, 0])
        self.assertEqual(hints("stripped", "--debuginfod"), 0)
        self.record(build, library)
        self.assertEqual([hints(), hints("stripped"), hints("whole")], [1, 1, 1])
        self.record(*[build] * 10, library)
        self.assertEqual(hints("whole"), 0)

    def test_the_file_that_dwz_shares(self):
        build = self.build()
        self.record(build)
        self.write("prog", build.whole)
        self.write("twin", build.whole)
        self.tool("dwz", "-m", "common", "-M", "/gone/common", "prog", "twin")
        shared = (self.folder / "common").rename(self.folder / ".made/common").read_bytes()
        self.serve(lambda *request: shared)
        self.assertIn("/gone/common is not there", self.outcome("prog")[1][0])
        self.assertEqual(self.outcome("prog", "--debuginfod"), (NAMED, []))
        self.assertEqual(self.outcome("prog"), (NAMED, []))
        self.assertEqual([kind for _, kind in self.asked], ["debuginfo"])

    def test_the_kernel_only_without_a_list_of_its_symbols(self):
        r = pd.Recording()
        r.kernel()
        r.features[2] = r.build_id_entry("[kernel.kallsyms]", b"\xab" * 20)
        r.sample(pd.KERNEL_TEXT + 0x108, mode=pd.KERNEL)
        self.write("perf.data", r.file())
        self.write("d/host/boot/kallsyms", "".join(
            f"{pd.KERNEL_TEXT + 0x100 * i:x} T {name}\n"
            for i, name in enumerate(["_text", "inner", "_etext"])))
        self.serve_builds()
        self.assertEqual(self.outcome("--debuginfod", "--symbol-path=d"), (NAMED, []))
        self.assertEqual(self.asked, [])
        self.assertEqual(self.outcome("--debuginfod")[0], {})
        self.assertIn(("ab" * 20, "executable"), self.asked)

    def test_a_miss_is_no_failure(self):
        missing, build = self.build(), self.build("b2")
        self.record(missing, build)
        self.serve_builds(build)
        names, warnings = self.outcome("--debuginfod")
        self.assertEqual((names, len(warnings)), (NAMED, 1))
        self.assertRegex(warnings[0], "prog has no names.*no debuginfod server sent it")

    def test_a_folder_as_a_server(self):
        missing, build = self.build(), self.build("b2")
        self.record(missing, build)
        self.need_library()
        self.write(f"store/buildid/{build.id}/executable", build.whole)
        self.env["DEBUGINFOD_URLS"] = (self.folder / "store").as_uri()
        self.assertEqual(self.outcome("--debuginfod")[0], NAMED)

    def test_an_id_that_perf_padded(self):
        build = self.build("c3" * 8)
        self.serve_builds(build)
        build.id += "00" * 12
        self.record(build)
        self.assertEqual(self.outcome("--debuginfod"), (NAMED, []))

    def test_the_unwinder_gets_the_file(self):
        build = self.build()
        profile = self.record_stack(build)
        self.serve_builds(build)
        self.assertNotIn(";", "".join(self.folded(profile)))
        self.assertIn("work;hidden", "".join(self.folded(profile, "--debuginfod")))
        self.assertEqual(len(self.asked), 2)

    def test_without_a_server_it_says_so(self):
        self.assertRegex(self.run_profnav(*DEMO, "--debuginfod").err,
                         "no server is asked: (DEBUGINFOD_URLS is not set|this build lacks)")

    def test_the_real_server(self):
        """It listens on every address, so it gets a network that has only loopback."""
        self.need_library()
        build = self.build()
        self.record(build)
        self.write("served/prog", build.stripped)
        self.write("served/prog.debug", build.debug)
        alone = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child",
                 "--mount-proc"]
        self.tool("debuginfod", "--version")
        self.tool(*alone, "ip", "link", "set", "lo", "up")
        self.env["DEBUGINFOD_URLS"] = "http://127.0.0.1:8002"
        script = f"""
            ip link set lo up
            DEBUGINFOD_URLS= debuginfod -p 8002 -d :memory: -F served >log 2>&1 &
            for kind in executable debuginfo; do
                until DEBUGINFOD_CACHE_PATH=$(mktemp -d -p .) debuginfod-find $kind {build.id}
                do sleep 0.05; done >/dev/null 2>&1
            done
            {shlex.quote(PROFNAV)} --report flat --format json --debuginfod perf.data"""
        done = subprocess.run([*alone, "sh", "-c", script], cwd=self.folder, env=self.env,
                              capture_output=True, timeout=60, check=True)
        self.assertEqual((column(json.loads(done.stdout), "self"), done.stderr), (NAMED, b""))


class BadServers(Served):
    def setUp(self):
        super().setUp()
        self.builds = [self.build(digits) for digits in ("a1", "b2", "c3")]
        self.record(*self.builds)

    def costs_one_warning(self, saying, *options, requests=1):
        self.asked.clear()
        names, warnings = self.outcome("--debuginfod", "--strict", *options)
        warnings = [line for line in warnings if "has no names" not in line]
        self.assertEqual((names, len(warnings)), ({}, 1), warnings)
        self.assertRegex(warnings[0], f"127.0.0.1:.*debuginfod failed.*{saying}")
        self.assertLessEqual(len(self.asked), requests)
        self.assertEqual(list(self.cache.iterdir()), [])

    def test_lies_and_failures_leave_nothing_behind(self):
        right, wrong = self.builds[0], self.build("d4")

        def hang_up(request, *key):
            request.begin(len(right.whole))
            request.wfile.write(right.whole[:999])

        for reply, saying in (
            (wrong.whole, "another build id"), (b"<html>", "no ELF file"), (b"", ""),
            (right.whole[:-1], "cut short"), (right.debug, "no code"), (503, "503"), (None, ""),
            (hang_up, ""),
        ):
            with self.subTest(saying):
                self.serve(reply if callable(reply) else lambda *request: reply)
                self.costs_one_warning(saying)
        self.serve_builds(*self.builds)
        self.assertEqual(self.outcome("--debuginfod"), ({"inner": 3}, []))

    def test_a_debug_file_that_cannot_be_read_is_not_kept(self):
        build = self.builds[0]
        for reply, saying in (
            (build.stripped, "has no symbols"), (self.zeroed(build, ".symtab"), "symbol table"),
            (self.zeroed(build, ".strtab"), "symbol table"),
            (self.zeroed(build, ".debug_info"), "DWARF"),
            (self.zeroed(build, ".debug_abbrev"), "DWARF"),
        ):
            self.serve(lambda request, _, kind: reply if kind == "debuginfo" else build.stripped)
            self.assertIn(saying, self.outcome("--debuginfod")[1][0])
            self.assertEqual(self.cached(), [f"{build.id}/executable"])

    def test_a_refused_connection_and_no_password_in_the_warning(self):
        self.need_library()
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            self.env["DEBUGINFOD_URLS"] = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
            self.costs_one_warning("refused")
            self.assertNotIn("secret", self.run_profnav("perf.data", "--debuginfod").err)

    def test_slowness_is_waited_for_once(self):
        def trickle(request, *key):
            request.begin(1 << 20)
            while not self.ended.wait(0.05):
                request.wfile.write(b"x")

        self.env["DEBUGINFOD_TIMEOUT"] = "1"
        for answer, requests in (
            (self.stall, 1), (trickle, 1), (lambda *request: self.ended.wait(0.6) or 404, 2),
        ):
            self.serve(answer)
            self.costs_one_warning("too slow", requests=requests)

    def test_an_endless_file(self):
        def flood(request, *key):
            request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            while not self.ended.wait(0.001):
                request.wfile.write(bytes(1 << 16))

        self.serve(flood)
        self.costs_one_warning("--max-size", "--max-size", "1M")

    def test_the_next_server_is_still_asked(self):
        liar = self.serve(lambda *request: b"lies")
        self.env["DEBUGINFOD_URLS"] = f"{liar} {self.serve_builds(*self.builds)}"
        names, warnings = self.outcome("--debuginfod")
        self.assertEqual((names, len(warnings), len(self.asked)), ({"inner": 3}, 1, 7))

    def test_a_cache_that_cannot_be_written(self):
        self.serve_builds(*self.builds)
        self.write(self.cache, "a file")
        self.assertIn("cannot be written", self.outcome("--debuginfod")[1][0])

    def test_an_interrupt_leaves_nothing_behind(self):
        self.serve(self.stall)
        with subprocess.Popen([PROFNAV, "perf.data", "--debuginfod"], cwd=self.folder, env=self.env,
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as run:
            while not self.asked and run.poll() is None:
                time.sleep(0.01)
            run.terminate()
        self.assertEqual((run.returncode, list(self.cache.iterdir())), (-signal.SIGTERM, []))
