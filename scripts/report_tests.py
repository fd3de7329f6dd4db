"""Usage: report_tests.py BUILD_FOLDER ABSENT_PARTS

Sums up a run of `meson test`: what each backend ran on, what was skipped and why, and the totals.
ABSENT_PARTS has a line for each vendor part that could not be had.
"""

import json
import os
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    """One of Meson's tests: a program, which may hold many cmocka cases."""

    name: str
    result: str
    output: str

    @property
    def skipped(self) -> bool:
        return self.result == "SKIP"

    @property
    def passed_cases(self) -> int:
        return self.output.count("[       OK ]") or int(self.result in ("OK", "EXPECTEDFAIL"))

    @property
    def failed_cases(self) -> int:
        if self.result in ("OK", "EXPECTEDFAIL", "SKIP"):
            return 0
        return len(set(re.findall(r"^\[  FAILED  \] (\w+)$", self.output, re.M))) or 1

    @property
    def skip_reason(self) -> str:
        lines = self.output.strip().splitlines()
        return lines[-1].removeprefix("skipped: ") if lines else "no reason given"


def read_runs(log: Path) -> list[Run]:
    records = map(json.loads, log.read_text().splitlines())
    return [Run(r["name"], r["result"], r["stdout"] + r.get("stderr", "")) for r in records]


def totals(runs: list[Run]) -> str:
    passed = sum(run.passed_cases for run in runs)
    return f"{passed} passed, {sum(run.failed_cases for run in runs)} failed"


def print_backends(build: Path, runs: list[Run]) -> None:
    lines = (build / "tests/platforms/platforms.txt").read_text().splitlines()
    for backend, platform, description in sorted(line.split("\t") for line in lines):
        own = [run for run in runs if run.name.endswith(f" on {platform}")]
        ran = [run for run in own if not run.skipped]
        if not ran:
            if own:
                print(f"{backend:<11}did not run on {description}: {own[0].skip_reason}")
            continue
        device = re.search(r"^hardware: (.*)$", ran[0].output, re.M)
        print(f"{backend:<11}ran on {device[1] if device else description}: {totals(ran)}")
        reasons = Counter(re.findall(r"^skipped: (.*)$", "".join(r.output for r in ran), re.M))
        for reason, count in reasons.items():
            print(f"{'':<13}{count} did not apply: {reason}")


def find_skips(build: Path, runs: list[Run], absent_parts: str) -> list[str]:
    """All that was skipped for want of software. No CI machine is expected to have a GPU."""
    configure_log = (build / "meson-logs/meson-log.txt").read_text(errors="replace")
    return [
        *absent_parts.splitlines(),
        *re.findall(r"WARNING: skipped: (.*)", configure_log),
        *(f"{r.name}: {r.skip_reason}" for r in runs if r.skipped and "hardware" not in r.name),
    ]


def main(folder: str, absent_parts: str) -> int:
    build = Path(folder)
    log = build / "meson-logs/testlog.json"
    runs = read_runs(log) if log.exists() else []
    print()
    print_backends(build, runs)
    skips = find_skips(build, runs, absent_parts)
    for skip in skips:
        print(f"Skipped {skip}")

    passed = sum(run.passed_cases for run in runs)
    failed = sum(run.failed_cases for run in runs)
    if skips and os.environ.get("CI") == "true":
        print("With CI=true, each skip is a failure.")
        failed += len(skips)
    if any(run.skipped and run.name.endswith("simulated drivers") for run in runs):
        print("cuda, hip and level_zero did not run on simulated drivers, which need micromamba.")
    if not passed and not failed:
        print("No test ran.")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
