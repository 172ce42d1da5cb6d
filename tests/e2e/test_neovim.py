"""Headless Neovim with the plugin and the real server. The cases are in editors/nvim/test."""

import os
import re
import shutil

import pytest
from conftest import HERE, output_of

TESTS = HERE.parent.parent / "editors/nvim/test"
CASES = [
    (path.stem, name)
    for path in sorted(TESTS.glob("*.lua"))
    for name in re.findall(r"^function cases\.(\w+)", path.read_text("utf-8"), re.MULTILINE)
]


@pytest.mark.parametrize(("file", "case"), CASES)
def test_neovim(file, case, nvim, coder_ls, repository, tmp_path, editor_env):
    template = shutil.copytree(repository / "examples/ordered-workspace", tmp_path / "a shop é")
    command = [nvim, "--headless", "--clean", "-n", "-l", TESTS / "run.lua", file, case]
    path = os.pathsep.join([str(coder_ls.parent), editor_env["PATH"]])
    output_of(command, cwd=template, env=editor_env | {"PATH": path})
