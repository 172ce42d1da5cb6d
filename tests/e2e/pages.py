"""Reads the Markdown pages of this repository."""

import re
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class CodeBlock(NamedTuple):
    lead: str
    """The prose between the block before and this one."""
    language: str
    text: str


def code_blocks(page: Path) -> list[CodeBlock]:
    parts = FENCE.split(page.read_text("utf-8"))
    return [CodeBlock(*parts[start : start + 3]) for start in range(0, len(parts) - 1, 3)]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text("utf-8"))
