"""The wheel, built here and installed where there is neither Rust nor this repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from conftest import output_of


def test_an_installed_wheel_checks_a_template(repository, tmp_path, scratch_env):
    maturin = Path(sys.prefix) / "bin" / "maturin"
    build = [maturin, "build", "--locked", "--profile=dev", "--out", tmp_path / "wheels"]
    output_of(build, cwd=repository, timeout=1800)
    [wheel] = (tmp_path / "wheels").glob("coder_ls-*-py3-none-*.whl")

    output_of([sys.executable, "-m", "venv", tmp_path / "venv"])
    env = scratch_env | {"PATH": os.fspath(tmp_path / "venv/bin")}
    output_of(["pip", "install", "--no-index", wheel], cwd=tmp_path, env=env)

    template = shutil.copytree(repository / "examples/ordered-workspace", tmp_path / "template")
    assert "0 errors" in output_of(["coder-ls", "check"], cwd=template, env=env)
    (template / "fault.tf").write_text("locals { a = var.missing }\n", encoding="utf-8")
    result = subprocess.run(
        ["coder-ls", "check"], cwd=template, env=env, capture_output=True, check=False
    )
    assert result.returncode == 1
    assert b"undeclared-reference" in result.stdout
