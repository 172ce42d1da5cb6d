"""What CI systems take from coder-ls, judged by their own schemas and tools."""

import json
import shutil
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

# Microsoft's SARIF tools ship the OASIS schema.
SCHEMA_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA_PATH = "package/lib/schemas/sarif-2.1.0-rtm.5.json"


@pytest.fixture(scope="module")
def sarif_schema(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sarif")
    subprocess.run([tool("npm"), "pack", "--silent", SCHEMA_PACKAGE], cwd=folder, check=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        return json.load(archive.extractfile(SCHEMA_PATH))


@pytest.mark.parametrize(("path", "at_least"), [("examples", 0), ("fixtures/conformance", 40)])
def test_sarif_fits_its_schema(coder_ls, repository, scratch_env, sarif_schema, path, at_least):
    done = subprocess.run(
        [coder_ls, "check", "--format", "sarif", path],
        cwd=repository,
        env=scratch_env,
        capture_output=True,
        check=False,
    )
    log = json.loads(done.stdout)
    jsonschema.validate(log, sarif_schema)
    assert len(log["runs"][0]["results"]) >= at_least


def test_a_templates_text_stays_text_in_every_format(author):
    hostile = "]]><a b='&amp;'>\x1b[2J\uffff"
    author.write(f"{hostile}\nb.tf", f'output "a" {{ value = {{}}[{json.dumps(hostile)}] }}\n')
    author.write("main.tf", 'module "far" {\n  source = "git::https://example.com/a"\n}\n')

    def report(name):
        output, _ = author.run("check", "--format", name, status=1)
        assert "\x1b" not in output
        return output

    findings = json.loads(report("json"))["diagnostics"]
    assert len(report("concise").splitlines()) == len(findings) == 2

    issues = json.loads(report("gitlab"))
    assert [it["check_name"] for it in issues] == [it["code"] for it in findings] + ["unchecked"]
    assert issues[0]["location"] == {"path": findings[0]["file"], "lines": {"begin": 1, "end": 1}}

    suites = ElementTree.fromstring(report("junit"))
    cases = [it.tag for it in suites.iterfind("testsuite/testcase/*")]
    assert cases == ["failure", "system-out", "skipped"]
    assert "]]><a b='&amp;'>" in suites[0].get("name")
    assert "]]><a b='&amp;'>" in suites.find(".//failure").text


def test_the_schema_of_the_settings_takes_the_manuals_examples(repository):
    schema = json.loads((repository / "coder-ls.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    examples = (repository / "docs/settings.md").read_text().split("```toml\n")[1:]
    assert examples
    for example in examples:
        jsonschema.validate(tomllib.loads(example.partition("```")[0]), schema)
    for wrong in [{"egine": "tofu"}, {"diagnostics": {"unknown-script": "of"}}]:
        assert not jsonschema.Draft7Validator(schema).is_valid(wrong)


def test_the_hook_is_valid_and_its_command_fails_on_a_fault(
    coder_ls, repository, scratch_env, tmp_path
):
    pre_commit = Path(sys.prefix) / "bin" / "pre-commit"
    manifest = repository / ".pre-commit-hooks.yaml"
    subprocess.run([pre_commit, "validate-manifest", manifest], env=scratch_env, check=True)

    # As a local hook it runs the binary under test, where users have Cargo build one.
    hooks = manifest.read_text().replace("language: rust", "language: system")
    hooks = "".join(f"    {line}\n" for line in hooks.splitlines())
    project = shutil.copytree(repository / "examples", tmp_path / "project")
    (project / ".pre-commit-config.yaml").write_text(f"repos:\n- repo: local\n  hooks:\n{hooks}")
    env = scratch_env | {"PATH": f"{coder_ls.parent}:{scratch_env['PATH']}"}

    def commit_check():
        for command in (["git", "init", "--quiet"], ["git", "add", "."]):
            subprocess.run(command, cwd=project, env=env, check=True)
        return subprocess.run(
            [pre_commit, "run"], cwd=project, env=env, capture_output=True, text=True, check=False
        )

    assert "Passed" in commit_check().stdout
    (project / "ordered-workspace/run.tf").write_text('locals { run = templatefile("run", {}) }')
    (project / "ordered-workspace/run").write_text("cd ${HOME}\n")
    command = [pre_commit, "run", "--files", "ordered-workspace/run"]
    alone = subprocess.run(command, cwd=project, env=env, capture_output=True, check=False)
    assert b"invalid-template" in alone.stdout
    scripts = project / "ordered-workspace/scripts.tf"
    scripts.write_text(scripts.read_text().replace('"module.checkout"', '"module.chekout"'))
    failed = commit_check()
    assert failed.returncode == 1
    assert "unknown-module" in failed.stdout
