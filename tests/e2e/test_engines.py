"""The conformance cases expect the scripts that the real engines plan."""

import json
import shutil
import subprocess

import pytest

CASES = "fixtures/conformance/cases"


@pytest.mark.parametrize(
    "name",
    ["count-instances", "module-repeated-and-nested", "plan-only-owner-keys", "registry-module"],
)
def test_a_new_plan_has_the_expected_scripts(repository, engine, plan, name):
    case = repository / CASES / name
    planned = json.loads(plan(engine, case / "template").read_bytes())
    scripts = [
        change["address"]
        for change in planned["resource_changes"]
        if change["type"] == "coder_script"
    ]
    assert sorted(scripts) == sorted(json.loads((case / "expected.json").read_bytes())["scripts"])


def test_init_installs_a_working_provider(repository, engine, filesystem_mirror_env, tmp_path):
    copy = shutil.copytree(repository / CASES / "count-instances/template", tmp_path / "template")
    for command in ("init", "validate"):
        subprocess.run([engine, command], cwd=copy, env=filesystem_mirror_env, check=True)
    assert "coder/coder" in (copy / ".terraform.lock.hcl").read_text(encoding="utf-8")
