"""Fails unless Bazel's execution log shows that the given tests were built and run remotely.

Usage: ran_remotely.py LOG TEST_LABEL...

LOG is from --execution_log_json_file. A compile or link may come from the server's cache, which
holds only what the server ran. A test must have run.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def actions(log: str) -> Iterator[dict[str, Any]]:
    decoder, position = json.JSONDecoder(), 0
    while (position := log.find("{", position)) >= 0:
        action, position = decoder.raw_decode(log, position)
        yield action


def problems(log: str, tests: list[str]) -> list[str]:
    found, kinds, tested = [], set(), set()
    for action in actions(log):
        label, kind, runner = (action.get(key) for key in ("targetLabel", "mnemonic", "runner"))
        kinds.add(kind)
        if runner not in ("remote", "remote cache hit"):
            found.append(f"{kind} of {label} was run by '{runner}'")
        if kind == "TestRunner" and runner == "remote":
            tested.add(label)
    found += [f"the log has no {kind}" for kind in ("CppCompile", "CppLink") if kind not in kinds]
    return found + [f"{label} did not run remotely" for label in tests if label not in tested]


def main() -> None:
    log, *tests = sys.argv[1:]
    if found := problems(Path(log).read_text(), tests) if tests else ["no test is named"]:
        sys.exit("error: " + "\nerror: ".join(found))
    print(f"{len(tests)} tests were built and run remotely")


if __name__ == "__main__":
    main()
