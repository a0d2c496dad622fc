"""Builds of one program with their debug files, recordings of them, and servers that have them."""

import http.server
import re
import struct
import threading
from dataclasses import dataclass

import perfdata as pd
from binaries import BASE, SOURCE, Compiled
from harness import DEMO, column

NAMED = {"inner": 1}


@dataclass
class Build:
    id: str
    at: dict
    whole: bytes
    stripped: bytes
    debug: bytes


class Builds(Compiled):
    def build(self, digits="a1", *flags):
        """Its build id repeats the digits, or is none. It is left in no place that is searched."""
        build_id = (digits * 20)[:40] if len(digits) == 2 else digits
        at = self.compile(".made/prog", f"-Wl,--build-id={'0x' + build_id if digits else 'none'}",
                          *flags, source=SOURCE.replace("done", f"done {digits}"))
        self.tool("objcopy", "--only-keep-debug", ".made/prog", ".made/debug")
        self.tool("objcopy", "--strip-all", ".made/prog", ".made/stripped")
        files = ((self.folder / ".made" / name).read_bytes()
                 for name in ("prog", "stripped", "debug"))
        return Build(build_id, at, *files)

    def zeroed(self, build, section):
        """Its debug file, with nothing but zeros in one section."""
        listing = self.tool("readelf", "-SW", self.write(".made/zeroed", build.debug))
        at, size = (int(n, 16) for n in re.search(rf" {section} +\w+ +\w+ (\w+) (\w+)",
                                                  listing).groups())
        return build.debug[:at] + bytes(size) + build.debug[at + size:]

    def record(self, *builds, path="/gone/prog", pid=pd.PID, ids=True):
        """A sample in `inner` of each build. All but the first are libraries."""
        r = pd.Recording()
        for i, build in enumerate(builds):
            start = BASE + (i << 20)
            r.mmap(f"/gone/lib{i}.so" if i else path, start, 0x10000, pid=pid,
                   build_id=bytes.fromhex(build.id) if ids else None)
            r.sample(start + build.at["at_inner"], pid=pid)
        return self.write("perf.data", r.file())

    def record_stack(self, build, path="/gone/prog", pid=pd.PID):
        """A sample in `hidden`, whose caller `work` only unwinding finds."""
        stack_pointer, pc = 1 << 7, 1 << 8
        r = pd.Recording(pd.Event(fields=pd.USUAL | pd.REGS | pd.STACK,
                                  registers=stack_pointer | pc))
        r.features[6] = r.string("x86_64")
        r.mmap(path, BASE, 0x10000, pid=pid, build_id=bytes.fromhex(build.id))
        ip = BASE + build.at["at_hidden"]
        r.sample(ip=ip, pid=pid,
                 tail=struct.pack("<6Q", 2, 0x7000, ip, 8, BASE + build.at["after_hidden"], 8))
        return self.write("perf.data", r.file())

    def outcome(self, *args):
        """The self weights of what has a name, and the warnings."""
        report = self.report("flat", "perf.data", *args)
        selves = column(report, "self")
        return {k: v for k, v in selves.items() if "!" not in k and k[0] != "["}, report["warnings"]


class Served(Builds):
    """DEBUGINFOD_URLS names only servers of the test's own."""

    def setUp(self):
        super().setUp()
        self.env = {k: v for k, v in self.env.items() if not k.lower().endswith("_proxy")}
        self.cache = self.folder / ".debuginfod"
        self.asked = []
        self.ended = threading.Event()
        self.addCleanup(self.ended.set)

    def need_library(self):
        if "this build lacks" in self.run_profnav(*DEMO, "--debuginfod").err:
            self.skipTest("profnav was built without libdebuginfod")

    def serve(self, answer):
        """`answer(request, build id, kind)` returns bytes, a status, or None if it has answered."""
        self.need_library()
        asked = self.asked

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(tuple(self.path.split("/")[2:]))
                reply = answer(self, *asked[-1])
                if isinstance(reply, int):
                    self.send_error(reply)
                elif reply is not None:
                    self.begin(len(reply))
                    self.wfile.write(reply)

            def begin(self, size):
                self.send_response(200)
                self.send_header("Content-Length", str(size))
                self.end_headers()

            def log_message(self, *args):
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *args: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        return self.env["DEBUGINFOD_URLS"]

    def serve_builds(self, *builds):
        files = {(b.id, kind): data for b in builds
                 for kind, data in (("executable", b.stripped), ("debuginfo", b.debug))}
        return self.serve(lambda request, *key: files.get(key, 404))

    def stall(self, *request):
        self.ended.wait()

    def cached(self):
        return sorted(str(p.relative_to(self.cache)) for p in self.cache.rglob("*") if p.is_file())
