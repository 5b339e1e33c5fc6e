"""Run a file of Obsidian compatibility cases through the command. Usage: obsidian_cases.py CASES.json"""

import json
import sys
from pathlib import Path

from harness import (
    PUMICE,
    run_command,
    use_temporary_home,
)

cases = json.loads(Path(sys.argv[1]).read_bytes())
failure_count = 0
with use_temporary_home() as home:
    for case in cases:
        vault = home / case["id"]
        for path, text in case["files"].items():
            (vault / path).parent.mkdir(parents=True, exist_ok=True)
            (vault / path).write_bytes(text.encode())
        if case["kind"] == "search":
            result = json.loads(
                run_command(PUMICE, "search", case["check"], "--limit", 0, "--json", "--vault", vault)
            )
            actual = sorted(hit["path"] for hit in result["hits"])
        else:
            actual = json.loads(run_command(PUMICE, "show", case["check"], "--json", "--vault", vault))[
                case["kind"]
            ]
        if actual != case["expect"]:
            failure_count += 1
            print(f"{case['id']}: expected {case['expect']}, got {actual}")
print(f"{len(cases) - failure_count} passed, {failure_count} failed")
sys.exit(1 if failure_count else 0)
