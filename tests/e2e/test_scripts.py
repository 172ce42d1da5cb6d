"""Rendered scripts against real plans, syntax warnings against bash, and the real ShellCheck."""

import json
import os
import random
import subprocess

import pytest
from conftest import output_of

AGENT = """
terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
  %s
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
"""


def script(name, expression, more=""):
    return f"""
resource "coder_script" "{name}" {{
  agent_id     = coder_agent.main.id
  display_name = "Script"
  run_on_start = true
  {more}
  script = {expression}
}}
"""


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


def findings(coder_ls, folder, env, *flags):
    command = [coder_ls, "check", "--format=json", *flags]
    return json.loads(output_of(command, cwd=folder, env=env))["diagnostics"]


LAYOUTS = {
    "main.tf": AGENT % 'startup_script = templatefile("run.sh", { tools = ["é", 2], on = true })'
    + script("indented", '<<-EOT\n    a $${B} $$C %%{d}\n\n  \t e ${"f\\n  g"}\n    EOT')
    + script("stripped", "<<EOT\n a\n%{for it in [1, 2]~}\n  ${it ~} b\n%{~endfor}\nEOT")
    + script("joined", 'join("\\n", [chomp(file("crlf.sh")), trimspace(" a "), 1.50])')
    + script("encoded", '"echo ${base64encode("a ${base64encode(file("crlf.sh"))}")}"')
    + script("merged", '"e${"\\u0301"} \\u001b[1m ${each.key}"', 'for_each = toset(["a", "b c"])'),
    "run.sh": "\ufeff#!/bin/sh\n%{ for it in tools ~}\nget ${it}\n%{ endfor ~}\n%{ if on }a%{ endif }",
    "crlf.sh": "a\r\nb\r\n",
}


def planned_scripts(module):
    for resource in module.get("resources", []):
        address, values = resource["address"], resource.get("values", {})
        if resource["type"] == "coder_script" and "script" in values:
            yield address, values["script"]
        for slot in ("startup_script", "shutdown_script"):
            if resource["type"] == "coder_agent" and values.get(slot):
                yield f"{address}.{slot}", values[slot]
    for child in module.get("child_modules", []):
        yield from planned_scripts(child)


def compare_with_plan(template, plan_file, coder_ls, env):
    """Gives, for each planned script, whether it is fully known."""
    planned = json.loads(plan_file.read_text("utf-8"))["planned_values"]
    for address, text in planned_scripts(planned["root_module"]):
        command = [coder_ls, "render", address, template]
        ours = subprocess.run(command, env=env, capture_output=True, check=False)
        is_known = ours.returncode == 0 and "‹" not in ours.stdout.decode()
        assert not is_known or ours.stdout.decode() == text, f"{template} {address}"
        yield is_known


def test_render_equals_a_plan(engine, plan, coder_ls, repository, tmp_path, scratch_env):
    layouts, example = write(tmp_path, LAYOUTS), repository / "examples/ordered-workspace"
    assert sum(compare_with_plan(layouts, plan(engine, layouts), coder_ls, scratch_env)) == 7
    assert sum(compare_with_plan(example, plan(engine, example), coder_ls, scratch_env)) >= 4


def test_render_equals_the_fixtures_plans(coder_ls, repository, scratch_env):
    plans = sorted(repository.glob("fixtures/conformance/cases/*/plan.json"))
    compared = (
        compare_with_plan(it.parent / "template", it, coder_ls, scratch_env) for it in plans
    )
    assert sum(map(sum, compared)) >= 200


SHELL = r"""
set -euo pipefail
log() { printf '%s\n' "$*" >&2; }
function fetch {
  local url=$1 out="${2:-/tmp/out}"
  curl -fsSL "$url" -o "$out" || { log "no $url"; return 1; }
}
if [[ -n "${A:-}" && $B =~ ^(a|b)$ ]]; then
  for it in "${ALL[@]}" $(ls | grep -v '#'); do
    case "$it" in
      a | b) fetch "$it" ;;
      *) continue ;;
    esac
  done
elif ! (cd /tmp && make); then
  count=$((count + 1))
else
  while read -r line; do echo `basename "$line"`; done < <(find . -name "*.sh")
fi
cat <<END >/tmp/a
it's $HOME
END
trap 'log done' EXIT
"""


def damaged(generator):
    text = SHELL
    for _ in range(generator.randint(1, 2)):
        parts = text.split(separator := generator.choice([" ", "\n", '"', ")", ";"]))
        index = generator.randrange(len(parts) - 1)
        joined = generator.choice([parts[index], parts[index] + parts[index + 1]])
        text = separator.join([*parts[:index], joined, *parts[index + 2 :]])
    return "#!/bin/bash" + text


def test_no_syntax_warning_is_one_that_bash_accepts(coder_ls, tmp_path, scratch_env):
    generator = random.Random(1)
    files = {f"{index}.sh": damaged(generator) for index in range(500)}
    blocks = "".join(script(f"s{name[:-3]}", f'file("{name}")') for name in files)
    write(tmp_path, files | {"main.tf": AGENT % "" + blocks})
    checks = {
        it: subprocess.run(["bash", "-n", tmp_path / it], check=False, capture_output=True)
        for it in files
    }
    refused = {name for name, check in checks.items() if check.returncode or check.stderr}
    found = findings(coder_ls, tmp_path, scratch_env)
    of_syntax = [it for it in found if it["code"] in ("script-syntax", "unclosed-heredoc")]
    hints = [it for it in of_syntax if it["severity"] == "hint"]
    assert all(it["message"].startswith("the script is unchecked") for it in hints)
    warned = {it["file"] for it in of_syntax if it not in hints}
    assert [files[it] for it in sorted(warned - refused)] == []
    assert len(warned) >= 0.8 * len(refused) > 200


@pytest.fixture
def unquoted(tmp_path):
    heredoc = '<<-EOT\n    #!/bin/bash\n    echo "${data.coder_workspace.me.name}" é $${A}\n  EOT'
    main = AGENT % 'startup_script = templatefile("run.sh", { lines = "true\\ntrue" })'
    main += 'data "coder_workspace" "me" {}' + script("a", heredoc)
    return write(tmp_path / "template", {"main.tf": main, "run.sh": "${lines}\n\techo $1\n"})


@pytest.fixture
def shellcheck_env(tool, scratch_env):
    folders = [str(tool("shellcheck").parent), scratch_env["PATH"]]
    return scratch_env | {"PATH": os.pathsep.join(folders)}


def test_shellcheck_lands_on_the_source(unquoted, coder_ls, shellcheck_env):
    def marked(finding):
        start, end = finding["start"], finding["end"]
        line = (unquoted / finding["file"]).read_text("utf-8").split("\n")[start["line"] - 1]
        return (
            finding["file"],
            finding["message"][:6],
            line[start["column"] - 1 : end["column"] - 1],
        )

    write(unquoted, {".shellcheckrc": "disable=SC2086\n"})
    assert findings(coder_ls, unquoted, shellcheck_env) == []
    found = map(marked, findings(coder_ls, unquoted, shellcheck_env, "--shellcheck"))
    assert list(found) == [("main.tf", "SC2086", "$${A}"), ("run.sh", "SC2086", "$1")]
