"""Follows docs/tutorial.md as a reader does, and runs the recipes of docs/ci.md.

In the tutorial, a `tf` block is a file and a `diff` block an edit, of the file whose name ends the
prose above. A `console` block has commands with all that they print.
"""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from conftest import GIT_CLONE_VERSION, output_of
from pages import REPOSITORY, code_blocks


class Terminal:
    """A shell in which the only programs are coder-ls and Git, so no engine can help."""

    def __init__(self, coder_ls, folder, env):
        programs = folder / "bin"
        programs.mkdir()
        (programs / "coder-ls").symlink_to(coder_ls)
        (programs / "git").symlink_to(shutil.which("git"))
        self.folder = folder
        self.env = env | {"PATH": str(programs)}
        self.run("git config --global user.name Test")
        self.run("git config --global user.email test@example.com")

    def run(self, command):
        if command.startswith("cd "):
            self.folder /= command.removeprefix("cd ")
            return 0, ""
        done = subprocess.run(
            [shutil.which("bash"), "-ec", command],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        return done.returncode, done.stdout


def follow_tutorial(terminal):
    """Yields each command, the output that the page shows, and the real status and output."""
    for lead, language, text in code_blocks(REPOSITORY / "docs/tutorial.md"):
        if language == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = step.partition("\n")
                yield command, shown, *terminal.run(command)
            continue
        file = terminal.folder / re.search(r"`(\S+)`:\s*\Z", lead)[1]
        if language == "tf":
            file.write_text(text, "utf-8")
            continue
        assert language == "diff"
        lines = text.splitlines(keepends=True)
        old, new = ("".join(it[1:] for it in lines if it[0] != other) for other in "+-")
        before = file.read_text("utf-8")
        assert before.count(old) == 1, old
        file.write_text(before.replace(old, new), "utf-8")


def test_the_tutorial_shows_what_happens(coder_ls, tmp_path, scratch_env):
    statuses = []
    for command, shown, status, output in follow_tutorial(
        Terminal(coder_ls, tmp_path, scratch_env)
    ):
        assert output == shown, command
        fails = "error[" in shown or "--diff" in command
        assert status == int(fails), command
        statuses.append(status)
    assert 1 in statuses
    assert statuses[-3:] == [0, 0, 0]


def recipe(marker):
    [text] = [it.text for it in code_blocks(REPOSITORY / "docs/ci.md") if marker in it.text]
    return text


def github_script():
    steps = yaml.safe_load(recipe("runs-on:"))["jobs"]["check"]["steps"]
    return "\n".join(it["run"] for it in steps if it.get("run", "").startswith("coder-ls "))


def gitlab_script():
    job = yaml.safe_load(recipe("before_script:"))["templates"]
    return "\n".join(it for it in job["before_script"] + job["script"] if "cargo" not in it)


# It has an error from before the change, and a module that only `get` makes known.
OLD_TEMPLATE = f"""\
resource "coder_agent" "main" {{
  os   = "linux"
  arch = "amd64"
}}

resource "terraform_data" "home" {{
  input = coder_agent.main.init_script
}}

module "clone" {{
  source   = "registry.coder.com/coder/git-clone/coder"
  version  = "{GIT_CLONE_VERSION}"
  agent_id = coder_agent.main.id
  url      = var.old_fault
}}
"""


@pytest.mark.parametrize("script", [github_script, gitlab_script])
@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("amd64", "arm64", None),
        ("agent_id =", "agent_ix =", "invalid-module-call"),
        ('"home"', '"data"', "destroyed"),
        ("os   =", "os =", "-  os ="),
    ],
)
def test_a_recipe_fails_only_for_what_a_change_adds(
    coder_ls, tmp_path, editor_env, script, old, new, complaint
):
    summary = tmp_path / "summary.md"
    summary.touch()
    terminal = Terminal(coder_ls, tmp_path, editor_env | {"GITHUB_STEP_SUMMARY": str(summary)})
    terminal.run("git init --quiet origin")
    for text in ["", OLD_TEMPLATE, OLD_TEMPLATE.replace(old, new)]:
        (tmp_path / "origin/main.tf").write_text(text, "utf-8")
        assert terminal.run("git -C origin add . && git -C origin commit -qm Edit") == (0, "")
    terminal.run(f"git clone --quiet --depth 2 {(tmp_path / 'origin').as_uri()} checkout")
    terminal.run("cd checkout")

    status, output = terminal.run(script())
    assert status == (1 if complaint else 0), output
    if complaint:
        assert complaint in output + summary.read_text("utf-8")
    if script is gitlab_script:
        reports = yaml.safe_load(recipe("before_script:"))["templates"]["artifacts"]["reports"]
        issues = json.loads((terminal.folder / reports["codequality"]).read_bytes())
        assert "undeclared-reference" in [it["check_name"] for it in issues]
        failures = ElementTree.parse(terminal.folder / reports["junit"]).findall(".//failure")
        assert bool(failures) == (complaint == "invalid-module-call")


def test_the_github_recipe_passes_actionlint(tool, tmp_path):
    workflow = tmp_path / "templates.yml"
    workflow.write_text(recipe("runs-on:"), "utf-8")
    assert output_of([tool("actionlint"), "-shellcheck", tool("shellcheck"), workflow]) == ""


def test_the_pre_commit_recipe_names_every_hook():
    [repository] = yaml.safe_load(recipe("repos:"))["repos"]
    manifest = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_bytes())
    assert {it["id"] for it in repository["hooks"]} == {it["id"] for it in manifest}
