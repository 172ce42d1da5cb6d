"""Real VS Code, as code-server in Chromium, with the packed extension installed.

The cases are in editors/vscode/test. They leave their screenshots in target/screenshots.
"""

import os

import pytest
from conftest import HERE, output_of

EXTENSION = HERE.parent.parent / "editors/vscode"
FILES = sorted(path.stem for path in EXTENSION.glob("test/*.test.ts"))


@pytest.fixture(scope="session")
def npm(tool):
    return tool("npm")


@pytest.fixture(scope="session")
def vsix(npm, coder_ls, tmp_path_factory):
    path = tmp_path_factory.mktemp("vsix") / "coder-ls.vsix"
    env = os.environ | {"PATH": os.pathsep.join([str(npm.parent), os.environ["PATH"]])}
    for arguments in (
        ["install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"],
        ["run", "package", "--", "--server", coder_ls, "--out", path],
        ["run", "build-tests"],
    ):
        output_of([npm, *arguments], cwd=EXTENSION, env=env, timeout=900)
    return path


@pytest.mark.parametrize("file", FILES)
def test_vscode(file, vsix, npm, tool, repository, tmp_path, editor_env):
    # The launcher of code-server runs plain `node`, and needs the one that came with it.
    folders = [tool("code-server").parent, editor_env["PATH"], npm.parent]
    env = editor_env | {
        "PATH": os.pathsep.join(map(str, folders)),
        "CHROMIUM": str(tool("chromium")),
        "VSIX": str(vsix),
        "EXAMPLE": str(repository / "examples/ordered-workspace"),
        "SCRATCH": str(tmp_path),
        "SCREENSHOTS": str(repository / "target/screenshots"),
    }
    command = ["node", "--test-reporter=spec", EXTENSION / f"dist/test/{file}.js"]
    output_of(command, env=env, timeout=900)
