"""Small captures with labels, whose sums can be worked out by hand."""

from wire import Pprof

MAP = """\
0000000000001000 T main
0000000000002000 T draw
0000000000003000 T load
0000000000004000 T end
"""
HEAD = "totk-prof 1\nbase 400000\nmodule 400000 10000 C:\\game.exe\n"
LEAVES = {"draw": "402008", "load": "403008"}


def service():
    """A weight of 150 in all, of which 10 has no label."""
    profile = Pprof("objects/count", "cpu/count")
    profile.chain("main;serve;pay", 2, 80, labels={"route": "/checkout", "shard": 1})
    profile.chain("main;serve;find", 8, 40, labels={"route": "/search", "shard": 10})
    profile.chain("main;serve;find", 1, 20, labels={"route": "/checkout", "shard": 11})
    profile.chain("main;collect", 0, 10)
    profile.chain("main;serve;grow", 5, 0, labels={"route": "/search", "shard": 10})
    return profile.encode()


def dump(number, milliseconds, leaf):
    """One sample of the main thread for every 10 ms."""
    samples = "".join(f"tstack 7 {at}.0 {LEAVES[leaf]} 401010\n"
                      for at in range(20, 20 + milliseconds, 10))
    return f"{HEAD}frame {number} interval_ms {milliseconds}.0\nmain 7 render 0 replay 0\n{samples}"


def write_game(case):
    """A run that nine times in ten draws, and its slow frames 9, 10 and 100."""
    case.write("game.map", MAP)
    case.write("game.prof", HEAD + "samples 1000\nrip 402008 900\nrip 403008 100\n"
                                   "stack 900 402008 401010\nstack 100 403008 401010\n")
    frames = [(9, 100, "draw"), (10, 300, "load"), (100, 200, "load")]
    return [case.write(f"game.prof.f{frame[0]}", dump(*frame)).name for frame in frames]


def build(compilers=6, workers=6):
    """As perf script prints a make -j, and beside it a server with a pool of threads."""
    threads = [("cc1", 100 + i, 100 + i, "parse") for i in range(compilers)]
    threads += [("server", 200, 200, "accept")]
    threads += [("worker", 200, 201 + i, "handle") for i in range(workers)]
    return "".join(f"{name} {pid}/{tid} 5.{i:06}: 10 cycles:\n"
                   f"\t10 {leaf}+0x0 (/app)\n\t30 main+0x1 (/app)\n\n"
                   for i, (name, pid, tid, leaf) in enumerate(threads))
