"""A real flight recording of the Java compiler, against jfr print."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from answers import flat_report
from context import Context
from markdown import WRONG, at_least, at_most, figure, megabytes, table
from measure import Failed, best_of, output_of, run_once

SIZE = 100_000_000
LEAST_SPEEDUP = 10
MOST_MIB = 300

HEADER = ["Program", "Wall s", "CPU s", "Peak MiB", "Times as fast"]

# Compiles its own source over and over, until the recording is large enough.
WORKLOAD = """
import java.nio.file.*;
import java.time.Duration;
import javax.tools.ToolProvider;
import jdk.jfr.*;

public class Compile {
    public static void main(String[] args) throws Exception {
        Recording recording = new Recording(Configuration.getConfiguration("profile"));
        recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
        recording.enable("jdk.ObjectAllocationInNewTLAB").withStackTrace();
        recording.disable("jdk.ObjectAllocationSample");
        recording.start();
        while (recording.getSize() < Long.parseLong(args[2]))
            ToolProvider.getSystemJavaCompiler().run(null, null, null, args[0]);
        recording.dump(Paths.get(args[1]));
    }
}
"""


def record(recording: Path) -> None:
    source, partial = recording.with_name("Compile.java"), recording.with_suffix(".part")
    recording.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(WORKLOAD)
    # Small allocation buffers give an event for every 8 KB.
    run_once(["java", "-XX:TLABSize=8k", "-XX:-ResizeTLAB", source, source, partial, str(SIZE)])
    partial.rename(recording)


def compare(context: Context, recording: Path) -> list[str]:
    summary = output_of(["jfr", "summary", recording])
    counts = dict(re.findall(r"^ jdk\.(\w+) +(\d+)", summary, re.MULTILINE))
    total = flat_report(context.profnav, ["--strict", recording])["total"]
    if total != int(counts["ExecutionSample"]):
        context.note_wrong(recording, f"{total} samples instead of {counts['ExecutionSample']}")
        return [WRONG]
    ours = context.time_report("flat", [recording])
    theirs = best_of(context.runs, ["jfr", "print", recording])
    return [f"{total:,} samples and {int(counts['ObjectAllocationInNewTLAB']):,} allocations in "
            f"{megabytes(recording.stat().st_size)} MB.",
            table(HEADER, [
                ["jfr print", figure(theirs.wall), figure(theirs.cpu), figure(theirs.peak)],
                ["profnav", figure(ours.wall), figure(ours.cpu), at_most(ours.peak, MOST_MIB),
                 at_least(theirs.wall / ours.wall, LEAST_SPEEDUP)]])]


def run(context: Context) -> list[str]:
    recording = context.cache / "jfr.d" / "compile.jfr"
    if not (shutil.which("java") and shutil.which("jfr")):
        return ["Skipped: no JDK is installed."]
    try:
        if not recording.exists():
            record(recording)
    except Failed as failure:
        return [f"Skipped: the JDK cannot record: {failure}."]
    return compare(context, recording)
