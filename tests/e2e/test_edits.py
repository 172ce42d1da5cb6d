"""Real OpenTofu plans what renames, refactorings and fixes write, and finds it formatted."""

import json
import shutil

import pytest
from conftest import output_of
from lsp_client import Client, Refusal

EXTRAS = """\
variable "size" {
  type = number
}

locals {
  a    = var.size # In GiB.
  name = "home"   # Of the volume.
}

resource "terraform_data" "volume" {
  count = 1
  input = "${local.name}-${local.a}"
}

moved {
  from = terraform_data.volume
  to   = terraform_data.volume[0]
}

module "disk" {
  source = "./disk"
  gib    = local.a
}

output "disk" {
  value = module.disk.id
}
"""

DISK = """\
variable "gib" {}

resource "terraform_data" "this" {
  input = var.gib
}

output "id" {
  value = terraform_data.this.id
}
"""

TESTS = """\
variables {
  size = 3
}

run "alone" {
  module {
    source = "./disk"
  }
  variables {
    gib = 2
  }
  assert {
    condition     = output.id != "" && terraform_data.this.input == var.gib
    error_message = "No disk."
  }
}

run "whole" {
  variables {
    size = run.alone.id == "" ? 0 : 3
  }
  override_module {
    target  = module.disk
    outputs = { id = "fixed" }
  }
  assert {
    condition     = output.disk == "fixed" && terraform_data.volume[0].input == "home-3"
    error_message = "No volume."
  }
}
"""

OLD_HABITS = """\
resource "coder_agent" "side" {
  for_each                = toset(["a"])
  os                      = "linux" # As the image.
  arch                    = "amd64" # As the host.
  startup_script_behavior = "blocking"
  startup_script          = <<-EOT
    echo ${each.key} # Not a comment of the template.
  EOT
}

resource "terraform_data" "side" {
  input = coder_agent.side["a"].init_script
}

resource "coder_script" "warm" {
  agent_id     = coder_agent.side["a"].id
  display_name = "Warm"
  run_on_start = true
  script       = "make warm"
}

resource "coder_script" "lint" {
  depends_on = [
    coder_script.install, # Needs the linter.
    terraform_data.machine,
  ]
  agent_id     = coder_agent.main.id
  display_name = "Lint"
  run_on_start = true
  script       = "make lint"
}
"""

FAULTS = """\
resource "coder_script_order" "late" {
  rule {
    run      = "coder_script.report"     # The last.
    after    = [coder_script.install.id] # The first.
    requires = "completion"
  }
}
"""


@pytest.fixture(params=["\n", "\r\n"], ids=["lf", "crlf"])
def newline(request):
    return request.param


@pytest.fixture
def template(repository, tmp_path):
    return shutil.copytree(repository / "examples/ordered-workspace", tmp_path / "template")


@pytest.fixture
def run(template, dev_overrides_env):
    return lambda *command: output_of(command, cwd=template, env=dev_overrides_env)


@pytest.fixture
def accepted(template, tofu, coder_ls, plan, run):
    """Checks the format and the diagnostics, and gives the plan."""

    def check():
        run(tofu, "fmt", "-check", "-diff", "-recursive")
        planned = plan(tofu, template)
        run(coder_ls, "check", "--plan", planned, ".")
        return json.loads(planned.read_text(encoding="utf-8"))

    return check


def write(template, files, newline="\n"):
    for name, text in files.items():
        (template / name).parent.mkdir(exist_ok=True)
        (template / name).write_text(text, encoding="utf-8", newline=newline)


def rules(plan):
    resources = plan["prior_state"]["values"]["root_module"]["resources"]
    orders = [it["values"] for it in resources if it["type"] == "coder_script_order"]
    return [(rule["run"], rule["after"]) for order in orders for rule in order["rule"]]


def test_renames_destroy_nothing(template, coder_ls, tofu, run, accepted, scratch_env, newline):
    files = {"extras.tf": EXTRAS, "disk/main.tf": DISK, "terraform.tfvars": "size = 10\n"}
    write(template, files, newline)
    run(tofu, "get")
    run(tofu, "apply", "-auto-approve", "-target=module.disk", "-target=terraform_data.volume")

    with Client(coder_ls, template, scratch_env) as client:
        client.rename("scripts.tf", '"coder_script.ins', "dependencies")
        client.rename("scripts.tf", '"module.check', "clone")
        client.rename("main.tf", '"coder_agent" "ma', "dev")
        client.rename("main.tf", "data.coder_workspace.m", "this")
        client.rename("terraform.tfvars", "si", "disk_size")
        client.rename("extras.tf", "local.a", "size_in_gib")
        client.rename("extras.tf", "  gi", "capacity")
        client.rename("extras.tf", "module.disk.i", "handle")
        client.rename("disk/main.tf", "terraform_data.th", "block")
        client.rename("extras.tf", 'module "di', "storage")
        client.rename("extras.tf", '"terraform_data" "vol', "home")
        client.rename("extras.tf", '"terraform_data" "ho', "user_home")
        with pytest.raises(Refusal, match=r"`local\.name` is already declared at extras\.tf:7"):
            client.rename("extras.tf", "local.size", "name")

    run(tofu, "get")
    plan = accepted()
    assert (["coder_script.dependencies"], ["module.clone"]) in rules(plan)
    kept = {
        it["previous_address"]: it["address"]
        for it in plan["resource_changes"]
        if it["change"]["actions"] == ["no-op"]
    }
    assert kept == {
        "terraform_data.volume[0]": "terraform_data.user_home[0]",
        "module.disk.terraform_data.this": "module.storage.terraform_data.block",
    }
    for name in files:
        text = (template / name).read_bytes()
        assert text.count(newline.encode()) == text.count(b"\n")


def test_renaming_an_agent_replaces_nothing(template, coder_ls, tofu, run, accepted, scratch_env):
    disk = 'resource "terraform_data" "disk" {\n  triggers_replace = coder_agent.main.id\n}\n'
    write(template, {"disk.tf": disk})
    run(tofu, "get")
    run(tofu, "apply", "-auto-approve")
    with Client(coder_ls, template, scratch_env) as client:
        client.rename("main.tf", '"coder_agent" "ma', "dev")
        client.rename("scripts.tf", '"coder_script.ins', "dependencies")
    assert all(it["change"]["actions"] == ["no-op"] for it in accepted()["resource_changes"])


def test_tests_still_pass_after_renames(engine, coder_ls, scratch_env, tmp_path):
    files = {"main.tf": EXTRAS, "disk/main.tf": DISK, "tests/all.tftest.hcl": TESTS}
    write(tmp_path, files)

    def passes():
        output_of([engine, "init"], cwd=tmp_path, env=scratch_env)
        return "2 passed" in output_of([engine, "test", "-no-color"], cwd=tmp_path, env=scratch_env)

    assert passes()
    with Client(coder_ls, tmp_path, scratch_env) as client:
        client.rename("main.tf", 'variable "si', "disk_size")
        client.rename("main.tf", 'output "di', "handle")
        client.rename("main.tf", '"terraform_data" "vol', "home")
        client.rename("main.tf", 'module "di', "storage")
        client.rename("disk/main.tf", 'variable "gi', "capacity")
        client.rename("disk/main.tf", 'output "i', "key")
    assert passes()


def test_refactorings(template, coder_ls, accepted, scratch_env, newline):
    write(template, {"old.tf": OLD_HABITS}, newline)
    with Client(coder_ls, template, scratch_env) as client:
        client.refactor("old.tf", '"side"', "Turn `startup_script` into `coder_script.startup`")
        client.refactor("old.tf", '"warm"', "Run after `coder_script.startup`")
        client.refactor("old.tf", "depends_on", "Turn `depends_on` into a rule")
        client.refactor("old.tf", '"lint"', "Run after `module.checkout`")

    plan = accepted()
    assert rules(plan)[3:] == [
        (["coder_script.warm"], ["coder_script.startup"]),
        (["coder_script.lint"], ["coder_script.install", "module.checkout"]),
    ]
    after = {it["address"]: it["change"]["after"] for it in plan["resource_changes"]}
    script = after['coder_script.startup["a"]']
    assert script["script"] == f"echo a # Not a comment of the template.{newline}"
    assert script["start_blocks_login"]
    assert after['coder_agent.side["a"]']["startup_script"] is None
    assert "# Needs the linter." in (template / "old.tf").read_text(encoding="utf-8")


def test_check_fix(template, coder_ls, tofu, run, accepted, newline):
    write(template, {"faults.tf": FAULTS}, newline)
    run(tofu, "fmt", "-check", "-diff")
    run(coder_ls, "check", "--fix", ".")
    assert (["coder_script.report"], ["coder_script.install"]) in rules(accepted())
