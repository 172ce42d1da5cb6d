"""Runaway expressions end with `input-limit` under a memory cap, and spoil no other value."""

import json
import resource
import subprocess

import pytest

MEMORY_CAP = 1 << 30

STEPS = "20,000,000 evaluation steps"
VALUE = "384 MiB for one value"
STRING = "32 MiB for one string"
NUMBER = "4096 bits for one number"
DEPTH = "512 levels of nesting in a value"
INSTANCES = "500000 instances"

FILES = {
    "terraform.tfvars": "",
    "aliases.yaml": "a0: &a0 x\n"
    + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)),
    "brackets.txt": "[" * 100_000 + "]" * 100_000,
    "megabyte.txt": "A" * (1 << 20),
    "self.tftpl": '${templatefile("self.tftpl", {})}${templatefile("self.tftpl", {})}',
}

PRELUDE = """
locals {
  thousand = range(1000)
  megabyte = file("megabyte.txt")
}
"""

# It is checked last, and found only if its value is computed.
BYSTANDER = """
locals { names = [for number in range(100) : format("name-%d", number)] }
resource "terraform_data" "z_bystander" { count = 99 - length(distinct(local.names)) }
"""

DYNAMIC_RULES = """
terraform {
  required_providers { coder = { source = "coder/coder" } }
}
locals { all = setproduct(range(501), local.thousand) }
data "coder_script_order" "it" {
  count = 1000
  dynamic "rule" {
    for_each = local.all
    content {
      run   = [uuid()]
      after = [uuid()]
    }
  }
}
"""


def counted(count):
    return f'resource "terraform_data" "it" {{ count = {count} }}\n'


def using(expression):
    return counted(f"({expression}) == null ? 0 : 1")


def chain(first, following, length=40):
    """Locals in which `V` stands for the one before."""
    lines = [f"v{n + 1} = {following.replace('V', f'local.v{n}')}" for n in range(length)]
    return "\n".join(["locals {", f"v0 = {first}", *lines, "}", using(f"local.v{length}")])


OVER_A_LIMIT = {
    "huge count": (counted("1e9"), INSTANCES),
    "huge module count": ('module "it" {\nsource = "./inner"\ncount = 1e9\n}', INSTANCES),
    "dynamic blocks": (DYNAMIC_RULES, "500000 dynamic blocks"),
    "doubling strings": (chain('"ab"', '"${V}${V}"'), STRING),
    "doubling tuples": (chain("1", "[V, V]"), VALUE),
    "doubling objects": (chain("1", "{ a = V, b = V }"), VALUE),
    "doubling concat": (chain("[1]", "concat(V, V)"), STEPS),
    "doubling escapes": (chain('"a"', "jsonencode(V)"), STRING),
    "doubling types": (chain("tolist([])", "setproduct(V, V)"), STEPS),
    "squaring": (chain("3", "V * V"), NUMBER),
    "deep value": (chain("1", "[V]", 600), DEPTH),
    "long chain": (chain("1", "try(abs(V), 0)", 6000), "5000 levels"),
    "setproduct": (using("setproduct(local.thousand, local.thousand, local.thousand)"), VALUE),
    "nested loops": (
        using("[for a in local.thousand : [for b in local.thousand : sum(local.thousand)]]"),
        STEPS,
    ),
    "yaml aliases": (using('yamldecode(file("aliases.yaml"))'), VALUE),
    "yaml nesting": (using('yamldecode(file("brackets.txt"))'), DEPTH),
    "json nesting": (using('jsondecode(file("brackets.txt"))'), DEPTH),
    "self-inclusion": (using('templatefile("self.tftpl", {})'), "64 nested template files"),
    "format width": (using('format("%999999999999s", "")'), STRING),
    "format precision": (using('format("%.999999999f", 1)'), STRING),
    "formatlist width": (using('formatlist("%30000000s", local.thousand)'), STEPS),
    "indent": (using('indent(1e12, "\\n")'), STRING),
    "join": (using("join(local.megabyte, local.thousand)"), STRING),
    "split": (using('split("", "${local.megabyte}${local.megabyte}")'), VALUE),
    "replace": (using('replace(local.megabyte, "", local.megabyte)'), STRING),
    "regex replace": (using('replace(local.megabyte, "/A/", local.megabyte)'), STRING),
    "regex with many states": (using('regex("A*[AB]{1000}C", local.megabyte)'), STEPS),
    "regex that rescans": (using('regexall(".*B|A", local.megabyte)'), STEPS),
    "exponent": (using("1e999999999"), NUMBER),
    "inside try": (counted('try(length(format("%999999999s", "")), 0)'), STRING),
    "typed variable": (
        'variable "it" {\ntype = number\ndefault = "1e999999999"\n}\n' + counted("var.it"),
        NUMBER,
    ),
}


@pytest.mark.parametrize(("blocks", "limit"), OVER_A_LIMIT.values(), ids=OVER_A_LIMIT)
def test_over_a_limit(check, blocks, limit):
    [(code, message)] = check(blocks)
    assert code == "input-limit"
    assert limit in message


@pytest.mark.parametrize(
    ("blocks", "flags"),
    [
        (counted("can(range(1e9)) ? 1 : -1"), []),
        (counted("can(range(0, 1, 1e-300)) ? 1 : -1"), []),
        (counted("pow(10, 1e9)"), []),
        (counted('can(templatefile("self.tftpl", {})) ? 1 : -1'), ["--engine", "terraform"]),
    ],
)
def test_the_engines_refuse_it_themselves(check, blocks, flags):
    assert [code for code, _ in check(blocks, *flags)] == ["invalid-repetition"]


def test_many_calls_of_a_module_with_many_keys(check, tmp_path):
    (tmp_path / "inner/keys.tf").write_text(
        'variable "keys" {}\nresource "terraform_data" "it" { for_each = var.keys }\n'
    )
    blocks = """
    locals { keys = { for pair in setproduct(range(30), local.thousand) : join("-", pair) => 1 } }
    module "it" {
      source = "./inner"
      count  = 30000
      keys   = local.keys
    }
    """
    [(code, message)] = check(blocks)
    assert (code, INSTANCES in message) == ("input-limit", True)


@pytest.fixture
def check(coder_ls, tmp_path, scratch_env):
    """The codes and messages for some blocks, less the bystander's, which must be there."""
    for name, text in (FILES | {"inner/main.tf": "", "z.tf": BYSTANDER}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")

    def run(blocks, *flags):
        (tmp_path / "main.tf").write_text(PRELUDE + blocks + "\n", encoding="utf-8")
        result = subprocess.run(
            [coder_ls, "check", "--format", "json", *flags],
            cwd=tmp_path,
            # The threads' stacks count towards the cap.
            env=scratch_env | {"RAYON_NUM_THREADS": "2"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
            capture_output=True,
            timeout=300,
            check=False,
        )
        assert (result.returncode, result.stderr) == (1, b"")
        found = json.loads(result.stdout)["diagnostics"]
        errors = [it for it in found if it["severity"] == "error"]
        assert [it["code"] for it in errors if it["file"] == "z.tf"] == ["invalid-repetition"]
        return [(it["code"], it["message"]) for it in errors if it["file"] != "z.tf"]

    return run
