"""Usage: run_clang_tidy.py CLANG_TIDY BUILD_FOLDER < FILES

Checks each file once, however many targets compile it, and prints a line for each finding.
For the path that leads to one, run `clang-tidy -p BUILD_FOLDER FILE`.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(clang_tidy: str, build: str) -> int:
    wanted = {Path(name).resolve() for name in sys.stdin.read().splitlines()}
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    commands = {Path(entry["directory"], entry["file"]).resolve(): entry for entry in entries}
    files = sorted(wanted & commands.keys())
    for file in sorted(wanted - commands.keys()):
        print(f"Not checked, since this build does not compile it: {os.path.relpath(file)}")

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps([commands[f] for f in files]))

        def check(file: Path) -> list[str]:
            # The commands are gcc's, which has warnings that clang lacks.
            command = [clang_tidy, "-p", folder, "--extra-arg=-Wno-unknown-warning-option"]
            result = subprocess.run([*command, file], capture_output=True, text=True)
            if result.returncode == 0:
                return []
            lines = result.stdout.splitlines()
            found = [re.sub(r"^\S*\.\./", "", line) for line in lines if "error: " in line]
            return found or [f"{file}: {result.stderr}"]

        # A header's findings come up in each file that includes it.
        findings = sorted({finding for found in pool.map(check, files) for finding in found})
    print(*findings, f"clang-tidy: {len(findings)} findings in {len(files)} files", sep="\n")
    return 1 if findings or not files else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
