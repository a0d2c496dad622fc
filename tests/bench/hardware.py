"""The line that says where the figures were taken."""

import os
import platform
import re
from pathlib import Path


def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)", info.read_text() if info.exists() else "", re.M)
    return " ".join(model[1].split()) if model else platform.machine()


def describe() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = ".".join(platform.release().split(".")[:2])
    return (f"{processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()} "
            f"{kernel}; load average {os.getloadavg()[0]:.1f} at the start.")
