"""`coder-ls check` reports `invalid-repetition` exactly where an engine's `plan` refuses."""

import json
import subprocess

import pytest

BOTH, NEITHER = {"terraform", "tofu"}, set()
REFUSALS = (
    *("Invalid count argument", "Invalid for_each", "Invalid enabled argument"),
    *("Invalid combination", "Incorrect value type"),
)

INPUTS = """
variable "secret" {
  default   = "1"
  sensitive = true
}
variable "fleeting" {
  default   = "1"
  ephemeral = true
}
variable "names" {
  type    = list(string)
  default = ["a"]
}
variable "nothing" {
  type    = map(string)
  default = null
}
variable "no_numbers" {
  type    = set(number)
  default = []
}
resource "terraform_data" "later" { input = "1" }
locals { id = terraform_data.later.id }
"""

CODER = """
terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
data "coder_workspace" "me" {}
data "coder_workspace_owner" "me" {}
data "coder_parameter" "flag" {
  name    = "flag"
  type    = "bool"
  default = true
}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
"""

MODULES = {
    "empty": "",
    "relay": 'variable "given" {}\noutput "same" { value = var.given }',
    "counted": 'variable "given" {}\nresource "terraform_data" "it" { count = var.given }',
    "keyed": """
        variable "given" { type = set(string) }
        resource "terraform_data" "it" { for_each = var.given }
    """,
    "defaulted": """
        variable "given" {
          default  = 1
          nullable = false
        }
        resource "terraform_data" "it" { count = var.given }
    """,
    "negative": 'resource "terraform_data" "it" { count = -1 }',
    "listed": 'resource "terraform_data" "it" { for_each = ["a"] }',
    "undecided": 'resource "terraform_data" "it" {\n lifecycle { enabled = null }\n}',
    "torn": """
        resource "terraform_data" "it" {
          count    = 1
          for_each = {}
        }
    """,
}


def resource(*lines):
    return "\n".join(['resource "terraform_data" "it" {', *lines, "}"])


def call(module, *lines):
    return "\n".join([f'module "{module}" {{', f'source = "./{module}"', *lines, "}"])


def each(argument, *values):
    return [resource(f"{argument} = {value}") for value in values]


def enabled(value):
    return f"lifecycle {{ enabled = {value} }}"


REFUSED = [
    *each("count", "null", "tonumber(null)", "-1", "1.5", '"1.5"', '"two"', '""', "true", "[1]"),
    *each("count", "{}", "1e30", "1 / 0", "pow(10, 1e9)", "-var.secret", "var.names"),
    *each("count", "local.id", "terraform_data.later.output", "[local.id][0]"),
    *each("count", "data.coder_parameter.flag.value"),
    *each("for_each", "null", "var.nothing", "toset(null)", "[]", '["a"]', "var.names", '"a"'),
    *each("for_each", "1", "true", "keys({ a = 1 })", "toset([1])", "toset([true])"),
    *each("for_each", "toset([{ a = 1 }])", 'toset(["a", null])', "toset([null])", "local.id"),
    *each("for_each", "sensitive({ a = 1 })", "sensitive({})", "toset([var.secret])"),
    *each("for_each", "{ (var.secret) = 1 }", 'var.secret == "1" ? { a = 1 } : {}'),
    *each("for_each", "toset([var.fleeting])", "{ (var.fleeting) = 1 }"),
    *each("for_each", "toset([local.id])", 'toset(concat(["a"], [local.id]))'),
    *each("for_each", "terraform_data.later.output", 'split(",", local.id)'),
    *each("for_each", "toset([coder_agent.main.id])", "data.coder_workspace_owner.me.groups"),
    resource("count = 1", "for_each = {}"),
    call("empty", "count = -1"),
    call("empty", "for_each = var.names"),
    call("empty", "for_each = toset([var.secret])"),
    call("empty", "count = 1", "for_each = {}"),
    call("counted", "given = null"),
    call("counted", "given = local.id"),
    call("counted", "count = 2", "given = -count.index"),
    call("keyed", "given = [local.id]"),
    call("keyed", "given = [var.secret]"),
    call("relay", "given = local.id") + "\n" + resource("count = module.relay.same"),
    *(call(module, "count = 0") for module in ["negative", "listed", "torn"]),
    'data "coder_workspace" "it" { count = true }',
]

ACCEPTED = [
    *each("count", "0", "-0", "2.0", '"2"', '"1e0"', "0.5 * 2", "var.secret", "length([local.id])"),
    *each("count", "local.id != null ? 1 : 0", 'startswith("x-${local.id}", "x") ? 1 : 0'),
    *each("count", "false && local.id == 1 ? 1 : 0", "true ? 1 : null", "try([][0], 1)"),
    *each("count", "data.coder_workspace.me.start_count"),
    *each("for_each", "{}", "toset([])", "tomap({})", "toset(var.names)", 'toset(["a", 1])'),
    *each("for_each", '{ "" = null }', "{ a = var.secret }", "tomap({ a = var.secret })"),
    *each("for_each", "{ a = local.id }", "merge({ a = var.secret }, var.nothing)"),
    *each("for_each", "toset([nonsensitive(var.secret)])", "toset(keys({ a = var.secret }))"),
    *each("for_each", 'toset(compact(["a", null]))', "{ for k, v in [local.id] : k => v }"),
    *each("for_each", "false ? toset([local.id]) : []", "{ a = var.fleeting }"),
    *each("for_each", "true ? { a = 1 } : { a = var.secret }", "{ a = terraform_data.later }"),
    *each("for_each", "terraform_data.later", "toset(data.coder_workspace_owner.me.groups)"),
    call("empty", "count = var.secret"),
    call("empty", "for_each = { a = var.secret }"),
    call("counted", "count = 0", "given = -1"),
    call("counted", "for_each = { a = 1 }", "given = each.value"),
    call("defaulted", "given = null"),
    call("keyed", "given = [1, 2]"),
]

# The engines refine some such values and not others, so coder-ls says nothing.
COMPUTED_FROM_APPLY = [
    *each("count", "length(local.id)"),
    *each("for_each", 'toset(["x-${local.id}"])', "{ (local.id) = 1 }"),
]

REFUSED_BY_ONE = [
    (resource("count = var.fleeting"), {"terraform"}),
    (call("empty", "count = var.fleeting"), {"terraform"}),
    (resource("for_each = var.no_numbers"), {"tofu"}),
    (call("empty", "for_each = var.no_numbers"), {"tofu"}),
]

REFUSED_SWITCHES = [
    *(resource(enabled(it)) for it in ["null", "1", '"yes"', "[]", "terraform_data.later.output"]),
    *(resource(enabled(it)) for it in ['var.secret == "1"', 'var.fleeting == "1"']),
    resource("count = 1", enabled("true")),
    resource("for_each = {}", enabled("true")),
    call("empty", enabled("null")),
    call("empty", "count = 1", enabled("true")),
]

ACCEPTED_SWITCHES = [
    *(resource(enabled(it)) for it in ["true", "false", '"true"', '"0"', "local.id != null"]),
    resource(enabled('nonsensitive(var.secret == "1")')),
    call("counted", "given = -1", enabled("false")),
    call("undecided", "count = 0"),
]


def one_line(value):
    return " ".join(value.split()) if isinstance(value, str) else ""


@pytest.mark.parametrize(
    ("blocks", "refusers"),
    [*((it, BOTH) for it in REFUSED), *((it, NEITHER) for it in ACCEPTED), *REFUSED_BY_ONE],
    ids=one_line,
)
def test_count_and_for_each(refusal_by, is_reported, terraform, tofu, blocks, refusers):
    refusals = {engine.name: refusal_by(engine) for engine in (terraform, tofu)}
    assert {name for name in BOTH if refusals[name]} == refusers, refusals
    assert {name for name in BOTH if is_reported("--engine", name)} == refusers
    assert is_reported() == (refusers == BOTH)


@pytest.mark.parametrize("blocks", COMPUTED_FROM_APPLY, ids=one_line)
def test_only_a_plan_can_tell(refusal_by, is_reported, engine, blocks):
    assert refusal_by(engine)
    assert not is_reported("--engine", engine.name)


@pytest.mark.parametrize("blocks", REFUSED_SWITCHES + ACCEPTED_SWITCHES, ids=one_line)
def test_enabled(refusal_by, is_reported, tofu, blocks):
    refusal = refusal_by(tofu)
    assert bool(refusal) == (blocks in REFUSED_SWITCHES), refusal
    assert is_reported("--engine", "tofu") == is_reported() == bool(refusal)


@pytest.fixture
def template(blocks, tmp_path):
    """The variable file makes the folder a root. Only cases that need the provider start it."""
    files = {"main.tf": blocks, "inputs.tf": INPUTS, "terraform.tfvars": ""}
    files |= {"coder.tf": CODER} if "coder_" in blocks else {}
    files |= {f"{name}/main.tf": text for name, text in MODULES.items() if f"./{name}" in blocks}
    # `get` would record no module that it cannot load.
    records = [{"Key": name, "Source": f"./{name}", "Dir": name} for name in MODULES]
    files[".terraform/modules/modules.json"] = json.dumps({"Modules": records})
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n", encoding="utf-8")
    return tmp_path


@pytest.fixture
def refusal_by(template, dev_overrides_env):
    """The errors of an engine's plan, none of which may have another cause."""

    def plan(engine):
        output = run([engine, "plan", "-json"], template, dev_overrides_env)
        events = [json.loads(line) for line in output.splitlines()]
        errors = [event["diagnostic"] for event in events if event["@level"] == "error"]
        assert errors or any(event["type"] == "change_summary" for event in events), output
        assert all(it["summary"].startswith(REFUSALS) for it in errors), errors
        return [f"{it['summary']}: {it['detail']}" for it in errors]

    return plan


@pytest.fixture
def is_reported(coder_ls, template, scratch_env):
    def check(*flags):
        output = run([coder_ls, "check", "--format", "json", *flags], template, scratch_env)
        return any(it["code"] == "invalid-repetition" for it in json.loads(output)["diagnostics"])

    return check


def run(command, folder, env):
    return subprocess.run(
        command, cwd=folder, env=env, stdout=subprocess.PIPE, timeout=300, check=False
    ).stdout
