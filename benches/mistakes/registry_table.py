#!/usr/bin/env python3
"""Print the table of Coder's registry modules that is built into the program.

    registry_table.py CLONE > src/schema/coder/modules.txt

CLONE is a clone of coder/registry with its release tags, and needs no work tree. The table holds
only facts: each module's name, its newest release, and the inputs that this release requires.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from registry_corpus import ENTRY, Version, git

HEADER = """\
# The modules of Coder's registry, made by benches/mistakes/registry_table.py.
# NAMESPACE/NAME, the newest version, `current` or `retired`, and each required INPUT:TYPE."""

TAG = re.compile(r"^release/([^/\n]+)/([^/\n]+)/v(\d+\.\d+\.\d+)$", re.MULTILINE)
HEREDOC = re.compile(r"<<-?(\w+)\n.*?^\s*\1$", re.MULTILINE | re.DOTALL)
# The registry keeps its files formatted, so a block's own arguments are indented by two spaces.
VARIABLE = re.compile(r'^variable "([^"]+)" \{(\}|\n.*?^\})', re.MULTILINE | re.DOTALL)
DEFAULT = re.compile(r"^  default\s*=", re.MULTILINE)
TYPE = re.compile(r"^  type\s*=\s*(\w+)", re.MULTILINE)


def required_inputs(clone: Path, tree: str) -> Iterator[str]:
    for file in git(clone, "ls-tree", "--name-only", tree).decode().splitlines():
        if not file.endswith(".tf"):
            continue
        text = git(clone, "show", f"{tree}/{file}").decode().replace("\r\n", "\n")
        for name, body in VARIABLE.findall(HEREDOC.sub("", text)):
            if not DEFAULT.search(body):
                written = TYPE.search(body)
                yield f"{name}:{written[1] if written else 'any'}"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    clone = Path(sys.argv[1])
    newest: dict[tuple[str, str], Version] = {}
    for namespace, name, text in TAG.findall(git(clone, "tag").decode()):
        version = tuple(map(int, text.split(".")))
        newest[namespace, name] = max(version, newest.get((namespace, name), version))
    current = ENTRY.findall(git(clone, "ls-tree", "-r", "-d", "--name-only", "HEAD").decode())
    print(HEADER)
    for (namespace, name), version in sorted(newest.items()):
        text = ".".join(map(str, version))
        tree = f"release/{namespace}/{name}/v{text}:registry/{namespace}/modules/{name}"
        state = "current" if (namespace, "modules", name) in current else "retired"
        print(f"{namespace}/{name}", text, state, *sorted(required_inputs(clone, tree)))


if __name__ == "__main__":
    main()
