"""`diff` against what real engines plan, after a real apply of the old version."""

import itertools
import json
import random
import re
import subprocess

import pytest
from conftest import output_of
from test_scripts import AGENT, write

REPETITIONS = {
    "": [""],
    "count = 1": ["[0]"],
    "count = 2": ["[0]", "[1]"],
    "count = local.start": ["[0]"],
    "count = 1 + local.start": ["[0]", "[1]"],
    'for_each = toset(["a", "b"])': ['["a"]', '["b"]'],
    'for_each = toset(["a"])': ['["a"]'],
    "count = local.extra ? 1 : 0": ["[0]"],
    "count = local.extra ? local.start : 1": ["[0]"],
    'count = local.extra && local.zone == "b" ? 0 : 1': ["[0]"],
    "count = var.big ? 2 : 1": ["[0]", "[1]"],
    "for_each = toset([local.zone])": ['["a"]', '["b"]'],
}
TRIGGERS = ["null", '"a"', "local.zone", 'var.big ? "b" : "a"', 'local.extra ? local.zone : "a"']
IGNORING = "lifecycle { ignore_changes = [triggers_replace] }"
# Every workspace that can exist.
CHOICES = [
    {"extra": extra, "zone": zone, "big": big}
    for extra, zone, big in itertools.product(["false", "true"], "ab", ["false", "true"])
]
MODULES = {
    "plain/main.tf": 'resource "terraform_data" "it" {}\n',
    "counted/main.tf": 'resource "terraform_data" "it" { count = 1 }\n',
}
# Coder's provider would only pass on the transition and the parameters, so a variable tells the
# engine. One state holds all workspaces, each as an instance of a module.
ALL_WORKSPACES = f"""
variable "start" {{ default = 1 }}
module "workspace" {{
  source   = "./template"
  for_each = {json.dumps(dict(enumerate(CHOICES)))}
  given    = merge(each.value, {{ start = var.start }})
  big      = each.value.big
}}
"""
FOR_ENGINE = """
variable "given" { type = object({ start = number, extra = bool, zone = string }) }
locals {
  start = var.given.start
  extra = var.given.extra
  zone  = var.given.zone
}
"""
FOR_US = (
    AGENT % ""
    + """
data "coder_workspace" "me" {}
data "coder_parameter" "extra" {
  name    = "extra"
  type    = "bool"
  default = false
}
data "coder_parameter" "zone" {
  name    = "zone"
  default = "a"
  dynamic "option" {
    for_each = ["a", "b"]
    content {
      name  = option.value
      value = option.value
    }
  }
}
locals {
  start = data.coder_workspace.me.start_count
  extra = data.coder_parameter.extra.value
  zone  = data.coder_parameter.zone.value
}
"""
)
VARIABLE = 'variable "big" {\ntype = bool\ndefault = %s\n}\n'


def block(name, repetition, source, trigger, lifecycle):
    if source:
        return f'module "{name}" {{\nsource = "./{source}"\n{repetition}\n}}\n'
    body = f"{repetition}\ntriggers_replace = {trigger}\n{lifecycle}"
    return f'resource "terraform_data" "{name}" {{\n{body}\n}}\n'


def address(name, source):
    return f"module.{name}" if source else f"terraform_data.{name}"


def change(generator, name):
    """One block, and what stands for it in the new version."""

    def draw(name):
        sources, lifecycles = [None, None, None, "plain", "counted"], ["", "", IGNORING]
        parts = [list(REPETITIONS), sources, TRIGGERS, lifecycles]
        return (name, *map(generator.choice, parts))

    old = draw(name)
    if old[4] and generator.random() < 0.3:
        old = (*old[:3], "timestamp()", IGNORING)
    if generator.random() < 0.15:
        destroy = generator.choice(["true", "false"])
        setting = generator.choice(["", f"lifecycle {{ destroy = {destroy} }}"])
        removed = f"removed {{\nfrom = {address(name, old[2])}\n{setting}\n}}\n"
        return block(*old), generator.choice(["", removed, removed])
    new = tuple(generator.choice([was, was, other]) for was, other in zip(old, draw(f"{name}_new")))
    start, end = address(old[0], old[2]), address(new[0], new[2])
    if bool(old[2]) != bool(new[2]):
        start += REPETITIONS[old[1]][0] + ".terraform_data.it" if old[2] else ""
        end += REPETITIONS[new[1]][0] + ".terraform_data.it" if new[2] else ""
    elif generator.random() < 0.5 and (
        start != end or REPETITIONS[old[1]][0] not in REPETITIONS[new[1]]
    ):
        start += REPETITIONS[old[1]][0]
        end += generator.choice(REPETITIONS[new[1]])
    # The engines refuse a move from a block that is still declared.
    can_move = start != end and (old[0], bool(old[2])) != (new[0], bool(new[2]))
    can_move |= start != end and bool(old[2]) == bool(new[2]) and old[1] != new[1]
    moved = f"moved {{\nfrom = {start}\nto = {end}\n}}\n"
    return block(*old), block(*new) + (moved if can_move and generator.random() < 0.6 else "")


def blocks_of(addresses):
    return {re.sub(r"\[.*?\]", "", it) for it in addresses}


@pytest.mark.parametrize("seed", range(2))
def test_we_call_lost_what_the_plans_destroy(seed, engine, coder_ls, tmp_path, scratch_env):
    generator = random.Random(seed)
    old, new = map("".join, zip(*(change(generator, f"b{it}") for it in range(50)), strict=True))
    old, new = VARIABLE % "false" + old, VARIABLE % "true" + new
    given_up = re.findall(r"from = (\S+)\nlifecycle { destroy = true }", new)
    real = tmp_path / "real"

    def lay_out(folder, text, prelude):
        for name in MODULES:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return write(folder, MODULES | {"main.tf": prelude + text})

    def run(*arguments):
        return output_of([engine, *arguments], cwd=real, env=scratch_env)

    def planned(start):
        """What each workspace loses, by its old address."""
        run("plan", f"-var=start={start}", "-refresh=false", "-out=plan")
        lost = [{} for _ in CHOICES]
        for it in json.loads(run("show", "-json", "plan"))["resource_changes"]:
            actions, full = it["change"]["actions"], it.get("previous_address", it["address"])
            index, inner = re.fullmatch(r'module.workspace\["(\d)"\]\.(.*)', full).groups()
            if "delete" in actions:
                lost[int(index)][inner] = "replaced" if "create" in actions else "destroyed"
        return lost

    def told(*inputs):
        command = [coder_ls, "diff", "--against=../old", "--format=json", f"--engine={engine.name}"]
        done = subprocess.run(
            [*command, *inputs], cwd=ours, env=scratch_env, capture_output=True, check=False
        )
        assert done.returncode == 1, done.stderr
        changes = [it for it in json.loads(done.stdout)["changes"] if it["kind"] != "variable"]
        return {it["address"]: (it["kind"], it["severity"]) for it in changes}

    def severity(lost):
        is_meant = any(re.match(rf"{re.escape(it)}\b", lost) for it in given_up)
        return "information" if is_meant else "error"

    lay_out(tmp_path / "old", old, FOR_US)
    ours = lay_out(tmp_path / "new", new, FOR_US)
    lay_out(real / "template", old, FOR_ENGINE)
    write(real, {"main.tf": ALL_WORKSPACES})
    run("init")
    run("apply", "-auto-approve")
    running = planned(0)
    lay_out(real / "template", new, FOR_ENGINE)
    run("init")

    anywhere = set()
    for choice, fleeting, at_start, at_stop in zip(CHOICES, running, planned(1), planned(0)):
        kinds = at_start | {
            it: "lost-on-stop"
            for it, kind in at_stop.items()
            if kind == "destroyed" and it not in at_start
        }
        lost = {it: (kind, severity(it)) for it, kind in kinds.items() if it not in fleeting}
        inputs = "--parameter=extra={extra} --parameter=zone={zone} --var=big={big}"
        assert told(*inputs.format(**choice).split()) == lost, choice
        anywhere |= lost.items()
    assert {"destroyed", "lost-on-stop", "replaced"} == {kind for _, (kind, _) in anywhere}

    # With no input given, the search stops at the first workspace that a block's change hits.
    found = told()
    assert found.items() <= anywhere
    assert blocks_of(found) == blocks_of(dict(anywhere))
