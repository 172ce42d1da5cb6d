"""The verdicts on assertions and expected failures, against `terraform test` and `tofu test`."""

import json
import random
import subprocess

import pytest
from lsp_client import Client

MODULE = """
terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
variable "name" { default = "a" }
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 9
    error_message = "Too large."
  }
}
variable "tags" {
  type     = set(string)
  default  = ["x"]
  nullable = false
}
variable "note" {
  type    = string
  default = null
}
locals { twice = var.size * 2 }
data "coder_workspace" "me" {}
resource "coder_script" "each" {
  for_each     = var.tags
  agent_id     = "agent"
  display_name = var.name
  icon         = var.note
  script       = "echo ${each.key}"
  run_on_start = true
}
resource "terraform_data" "kept" {
  input = var.name
  lifecycle {
    ignore_changes = [input]
    precondition {
      condition     = var.size != 7
      error_message = "Unlucky."
    }
  }
}
module "inner" {
  source = "./inner"
  text   = var.name
}
output "label" { value = "${var.name}-${var.size}" }
output "note" { value = var.note }
output "tags" { value = var.tags }
"""
INNER = 'variable "text" {}\noutput "loud" { value = upper(var.text) }\n'

VALUES = {
    "name": ['"a"', '"b"'],
    "size": ["1", '"2"', "3"],
    "tags": ['["x"]', '["y", "x", "y"]', "null"],
    "note": ["null", '"n"'],
}
CONDITIONS = [
    'var.name == "a"',
    'var.name == "b"',
    "var.size == 2",
    "local.twice > 2",
    'var.tags == toset(["x"])',
    'output.tags == ["x"]',
    'output.label == "a-1"',
    "output.note == null",
    "length(coder_script.each) == 2",
    'coder_script.each["x"].display_name == "b"',
    'coder_script.each["x"].icon == null',
    'coder_script.each["x"].run_on_stop == false',
    'terraform_data.kept.input == "a"',
    'module.inner.loud == "A"',
    "data.coder_workspace.me.start_count == 1",
    'data.coder_workspace.me.name == "w"',
]
OVERRIDES = [
    'override_data {\ntarget = data.coder_workspace.me\nvalues = { name = "w", start_count = 0 }\n}',
    'override_data {\ntarget = data.coder_workspace.me\nvalues = { name = "v" }\n}',
    'override_module {\ntarget = module.inner\noutputs = { loud = "Z" }\n}',
]
MOCKS = [
    'mock_provider "coder" {}',
    'mock_provider "coder" {\nmock_data "coder_workspace" {\ndefaults = { name = "w" }\n}\n}',
]


def assignments(generator, share):
    chosen = (name for name in VALUES if generator.random() < share)
    return "".join(f"{name} = {generator.choice(VALUES[name])}\n" for name in chosen)


def some(generator, options, share):
    return generator.choice(options) + "\n" if generator.random() < share else ""


def run_block(generator, index, is_last):
    """A false assertion ends no file, but a missing failure does."""
    variables, conditions = assignments(generator, 0.4), list(CONDITIONS)
    if is_last and generator.random() < 0.5:
        size, target = generator.choice([1, 7, 9]), ["var.size", "terraform_data.kept"]
        expected = target[size == 7] if size != 1 else generator.choice(target)
        body = f"command = plan\nvariables {{\nsize = {size}\n}}\nexpect_failures = [{expected}]\n"
        return f'run "r{index}" {{\n{body}}}\n'
    if index and "name" not in variables and generator.random() < 0.5:
        variables += f'name = try(substr(run.r{index - 1}.label, 0, 1), "b")\n'
    body = some(generator, ["command = plan"], 0.6) + f"variables {{\n{variables}}}\n"
    body += some(generator, OVERRIDES, 0.3)
    for condition in conditions:
        body += f'assert {{\ncondition = {condition}\nerror_message = "No."\n}}\n'
    return f'run "r{index}" {{\n{body}}}\n'


def generated_test(generator):
    text = f"variables {{\n{assignments(generator, 0.3)}}}\n"
    text += some(generator, MOCKS, 0.4) + some(generator, OVERRIDES, 0.3)
    return text + "".join(run_block(generator, index, index == 2) for index in range(3))


def real_results(engine, folder, env):
    """The lines that the engine faults, and the runs that it came to the assertions of."""
    subprocess.run([engine, "get"], cwd=folder, env=env, capture_output=True, check=True)
    command = [engine, "test", "-json"]
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    faults, judged = {}, set()
    for message in map(json.loads, result.stdout.splitlines()):
        if (it := message.get("diagnostic")) and it["severity"] == "error" and "range" in it:
            faults[it["range"]["filename"], it["range"]["start"]["line"]] = it["summary"]
        if (it := message.get("test_run")) and it.get("status") in ("pass", "fail"):
            judged.add((it["path"], it["run"]))
    return faults, judged


def run_around(text, line):
    starts = [it for it in text.splitlines()[:line] if it.startswith("run ")]
    return starts[-1].split('"')[1]


@pytest.mark.parametrize("seed", range(3))
def test_certain_verdicts_are_the_engines(seed, engine, coder_ls, tmp_path, dev_overrides_env):
    generator = random.Random(seed)
    files = {f"tests/t{index}.tftest.hcl": generated_test(generator) for index in range(6)}
    others = {"main.tf": MODULE, "inner/main.tf": INNER}
    others[".coder-ls.toml"] = f'engine = "{engine.name}"\n'
    others[["a.auto.tfvars", "tests/terraform.tfvars", "unread.tfvars"][seed % 3]] = 'name = "b"\n'
    for name, text in (files | others).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")

    command = [coder_ls, "check", "--format=json"]
    output = subprocess.run(
        command, cwd=tmp_path, env=dev_overrides_env, capture_output=True, check=True
    )
    ours = {
        (it["file"], it["start"]["line"]): it["code"]
        for it in json.loads(output.stdout)["diagnostics"]
    }
    with Client(coder_ls, tmp_path, dev_overrides_env) as client:
        for name in files:
            ours |= {(name, it["position"]["line"] + 2): "holds" for it in client.hints(name)}
    faults, judged = real_results(engine, tmp_path, dev_overrides_env)

    compared, wrong = 0, []
    for (name, line), verdict in ours.items():
        if name not in files:
            continue
        is_judged = (name, run_around(files[name], line)) in judged
        real = faults.get((name, line), "holds" if is_judged else None)
        expected = {
            "holds": "holds",
            "failed-assertion": "Test assertion failed",
            "missing-failure": "Missing expected failure",
        }[verdict]
        compared += real is not None
        if real not in (expected, None):
            wrong.append(f"{name}:{line} {files[name].splitlines()[line - 1]}: {verdict}, {real}")
    assert wrong == []
    assert compared > 100
