#!/usr/bin/env python3
"""Time pack, verify and check against their peers, and print Markdown.

Each contender is a whole process. They take turns, on a warm cache, with output on tmpfs.
Needs Linux, and rhash, zstd, zip, bagit.py and dvc on PATH.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import corpus

CORES = len(os.sched_getaffinity(0))


@dataclass
class Command:
    """A shell command, and what must be done before each run of it, untimed."""

    script: str
    before: str = "true"


@dataclass
class Timing:
    seconds: float
    peak_mib: float


def run(script: str) -> Timing:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as said:
        child = subprocess.Popen(["bash", "-o", "pipefail", "-ec", script], stdout=said, stderr=said)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            said.seek(0)
            sys.exit(f"failed: {script}\n{said.read()[-2000:].decode(errors='replace')}")
    return Timing(seconds, usage.ru_maxrss / 1024)


def race(commands: list[Command], rounds: int) -> list[Timing]:
    """Return each command's median time and highest peak, after one round that warms the caches."""
    timings: list[list[Timing]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, own in zip(commands, timings):
            run(command.before)
            own.append(run(command.script))
    return [Timing(statistics.median(t.seconds for t in own[1:]), max(t.peak_mib for t in own)) for own in timings]


def jobs(name: str, project: Path, fast: Path, disk: Path) -> dict[str, tuple[Command, Command]]:
    """Each job, as ours and the peer's. A later job may use what an earlier one wrote."""
    batch = {"large": 1, "mixed": 32, "small": 2000}[name]
    sums = f"find . -type f -print0 | xargs -0 -P{CORES} -n{batch} sh -c 'rhash --sha256 \"$@\" >>{fast}/part.$$' -; "
    sums += f"cat {fast}/part.* | sort >{fast}/%s; rm {fast}/part.*"

    def pack(out: Path) -> Command:
        return Command(f"exec artifact -C {project} pack -o {out}", f"rm -rf {out}")

    def archive(out: Path, then: str = "true") -> Command:
        return Command(f"cd {project}; {sums % 'sums'}; tar -cf - . | zstd -q -T{CORES} -3 -o {out}; {then}", f"rm -f {out}; sync")

    compare = f"{sums % 'again'}; cmp {fast}/sums {fast}/again"
    folder = Command(f"exec artifact verify {disk}/folder", f"test -d {disk}/folder || artifact -C {project} pack -o {disk}/folder")
    bag = f"bagit.py --quiet --processes {CORES}"
    fresh_bag = f"rm -rf {disk}/bag {fast}/bag.zip; cp -al {project} {disk}/bag"
    dvc = (
        f"test -d {disk}/dvc || {{ mkdir {disk}/dvc; cd {disk}/dvc; cp -r {project} corpus; dvc init -q --no-scm;"
        " dvc config core.analytics false; dvc config core.check_update false; dvc add -q corpus; }"
    )
    return {
        "pack a ZIP; rhash, tar and zstd": (pack(fast / "a.zip"), archive(fast / "a.tzst")),
        "verify a ZIP; unpack, then rhash": (
            Command(f"exec artifact verify {fast}/a.zip"),
            Command(f"cd {fast}/x; zstd -qdc ../a.tzst | tar -xf -; {compare}", f"rm -rf {fast}/x; mkdir {fast}/x"),
        ),
        "verify a folder; rhash, sort, cmp": (folder, Command(f"cd {project}; {compare}")),
        "pack a ZIP on disk, both synced": (pack(disk / "a.zip"), archive(disk / "a.tzst", f"sync {disk}/a.tzst")),
        "pack a ZIP; bagit and zip": (pack(fast / "a.zip"), Command(f"cd {disk}; {bag} --sha256 bag; zip -qr {fast}/bag.zip bag", fresh_bag)),
        "verify a folder; bagit --validate": (
            folder,
            Command(f"{bag} --validate {disk}/bag", f"test -f {disk}/bag/bagit.txt || {{ {fresh_bag}; {bag} --sha256 {disk}/bag; }}"),
        ),
        "check; dvc status": (Command(f"exec artifact -C {project} check"), Command(f"cd {disk}/dvc; dvc status -q", dvc)),
    }


def measure(name: str, work: Path, only: str, rounds: int) -> None:
    corpus.make(name, work / name)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as fast, tempfile.TemporaryDirectory(dir=work) as disk:
        os.environ.update(XDG_CACHE_HOME=f"{disk}/cache", DVC_SITE_CACHE_DIR=f"{disk}/cache/dvc")
        for job, commands in jobs(name, work / name, Path(fast), Path(disk)).items():
            if only not in job:
                continue
            # zip takes most of a minute on checkpoints.
            ours, peer = race(list(commands), 1 if "and zip" in job and name != "small" else rounds)
            size = ""
            if "zstd" in job:
                size = f"{Path(fast, 'a.zip').stat().st_size / Path(fast, 'a.tzst').stat().st_size:.2f}x"
            ratio = peer.seconds / ours.seconds
            print(f"| {job} | {name} | {ours.seconds:.3f} s | {peer.seconds:.3f} s | **{ratio:.1f}x** | {ours.peak_mib:.0f} MiB | {size} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["large", "mixed", "small"])
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "artifact-bench"), help="where the corpora are kept")
    parser.add_argument("--only", default="", help="only the jobs whose names hold this")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if missing := [p for p in ("artifact", "rhash", "zstd", "zip", "bagit.py", "dvc") if not shutil.which(p)]:
        sys.exit(f"not on PATH: {', '.join(missing)}; `.ci/tools bench` installs the peers")
    os.environ["DVC_NO_ANALYTICS"] = "1"
    print("| Job; peer | Corpus | artifact | Peer | Ratio | Our peak memory | Our size |\n|---|---|---|---|---|---|---|")
    for name in args.corpora:
        measure(name, args.work.resolve(), args.only, args.rounds)
    (version,) = race([Command("exec artifact --version")], 50)
    print(f"\n`artifact --version`: {version.seconds * 1000:.1f} ms, with the shell that starts it.")


if __name__ == "__main__":
    main()
