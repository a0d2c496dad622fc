"""Simulated programs whose truth is known: steady ones, and ones with a cause planted."""

import itertools

import flight

STEPS = [f"step_{i}" for i in range(40)]
WEIGHTS = list(itertools.accumulate(1 / (i + 10) for i in range(len(STEPS))))


def usual_chain(rng):
    return ["main", "serve", rng.choices(STEPS, cum_weights=WEIGHTS)[0]]


def perf_script(rng, seconds, threads, doing, rate=100):
    """`doing(time, thread)` gives a chain, [] while the thread sleeps, or None for the usual."""
    samples = []
    for tick, thread in itertools.product(range(seconds * rate), range(threads)):
        time = (tick + rng.random() / 5) / rate
        chain = doing(time, thread)
        chain = usual_chain(rng) if chain is None else chain
        if chain:
            frames = "".join(f"\t1 {name}\n" if "(/" in name else f"\t1 {name} (/app)\n"
                             for name in reversed(chain))
            samples.append(f"app 70/{70 + thread} {10 + time:.6f}: {10**9 // rate} cpu-clock:\n"
                           f"{frames}\n")
    return "".join(samples)


def steady(rng):
    """Calls last a while, so neighbouring samples are often of one function."""
    last = {}

    def doing(time, thread):
        if thread not in last or rng.random() < 0.6:
            last[thread] = usual_chain(rng)
        return last[thread] if rng.random() < 0.9 else []
    return perf_script(rng, 6, rng.choice([1, 2, 4]), doing)


def spiky(rng, chain=lambda: ["main", "serve", "purge"]):
    period, threads = rng.uniform(1.5, 3), rng.choice([1, 2, 3])
    length, offset = period * rng.uniform(0.1, 0.2), rng.uniform(0, period)
    return perf_script(rng, 12, threads,
                       lambda time, _: chain() if (time + offset) % period < length else None)


def serial(rng):
    start, length = rng.uniform(0, 3), rng.uniform(1, 3)

    def doing(time, thread):
        if start <= time < start + length:
            return ["main", "merge"] if thread == 0 else []
    return perf_script(rng, 6, rng.choice([3, 4, 6]), doing)


def run(rng, slower=None, factor=2, samples=4000):
    """One run as folded stacks. Its length, and each function's share, vary beyond chance."""
    scale = rng.uniform(0.9, 1.1) * samples / WEIGHTS[-1]
    means = {name: scale / (i + 10) * rng.gauss(1, 0.07) * (factor if name == slower else 1)
             for i, name in enumerate(STEPS)}
    return "".join(f"main;serve;{name} {max(round(rng.gauss(mean, mean ** 0.5)), 1)}\n"
                   for name, mean in means.items())


# ---- Slow frames ----

FUNCTIONS = ["main", "tick", "draw", "table_lock", "await_render", "sweep", "save", "worker",
             "unpack", "bake", "render", "pipe_lock", "end"]
GAME_MAP = "".join(f"{0x1000 * (i + 1):016x} T {name}\n" for i, name in enumerate(FUNCTIONS))


def slow_frame(rng, number, stalls, length=300):
    """
    `stalls` has, for each thread that does something unusual, its stretches as (start, end, chain).
    Thread 1 is the main one; the others are idle unless they are told.
    """
    def address(name):
        return 0x70000008 if name == "ntdll" else 0x401008 + 0x1000 * FUNCTIONS.index(name)

    lines = ["totk-prof 1", "base 400000", "module 400000 20000 C:\\game.exe",
             "module 70000000 1000 C:\\ntdll.dll", f"frame {number} interval_ms {length}.0",
             "main 1 render 2 replay 0"]
    time = 0
    while (time := time + rng.uniform(2, 6)) < length + 20:
        for thread in range(1, 6):
            usual = {1: ["main", "tick", "draw"], 2: ["render", "ntdll"]}.get(
                thread, ["worker", "ntdll"])
            chain = next((chain for start, end, chain in stalls.get(thread, [])
                          if start <= time < end), usual)
            lines.append(f"tstack {thread} {time:.1f} "
                         + " ".join(f"{address(name):x}" for name in reversed(chain)))
    return "\n".join(lines) + "\n"


def with_gaps(rng, start, end, chain):
    """A stretch that pauses now and then."""
    cuts = sorted(rng.uniform(start, end - 20) for _ in range(3))
    return [(cut, cut + 5, ["worker", "ntdll"]) for cut in cuts] + [(start, end, chain)]


LOCKED = (40, 280, ["main", "tick", "table_lock", "ntdll"])
SAVING = (40, 280, ["main", "tick", "save", "ntdll"])
UNPACK, BAKE = ["worker", "unpack"], ["worker", "bake"]


def native_waits(first, second):
    """A Java method waits in one native function and then in another, for 0.3 s of each second."""
    chunk = flight.Chunk(by_async_profiler=True)
    for tick in range(1000):
        wait = first if tick % 100 < 30 else second if tick % 100 < 60 else None
        native = [f"libc.so.6 {wait} 0 Native"] if wait else []
        chunk.add("WallClockSample", tick / 100, flight.stack("a/B main 3", "a/B fetch 4", *native),
                  state="STATE_SLEEPING" if wait else "STATE_RUNNABLE", samples=1)
    return chunk.bytes()
