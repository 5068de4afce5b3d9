"""Writes compile_commands.json for clangd, from Bazel's own compile commands.

Usage: tools/python -m tools.compile_commands [BAZEL_FLAGS...]
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def entry(arguments: list[str], root: Path) -> dict[str, Any]:
    """Leaves out what only a build has: the precompiled header and the layering check's maps."""
    kept, words = [], iter(arguments)
    for word in words:
        if word in ("-include-pch", "-MF", "-o"):
            next(words)
        elif word != "-MD" and not word.startswith("-fmodule"):
            kept.append(word)
    return {"directory": str(root), "file": kept[kept.index("-c") + 1], "arguments": kept}


def main() -> None:
    root = Path(__file__).resolve().parent.parent
    query = ["tools/bazel", "aquery", "--output=jsonproto", "--noinclude_artifacts", *sys.argv[1:]]
    targets = 'mnemonic(CppCompile, kind("cc_library", //...))'
    actions = json.loads(subprocess.check_output([*query, targets], cwd=root))["actions"]
    entries = [entry(action["arguments"], root) for action in actions]
    (root / "compile_commands.json").write_text(json.dumps(entries, indent=1))
    print(f"=> wrote the commands of {len(entries)} files to compile_commands.json")


if __name__ == "__main__":
    main()
