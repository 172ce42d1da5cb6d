"""`diff` against what real engines plan, after a real apply of the old version."""

import json
import random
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
}
MODULES = {
    "plain/main.tf": 'resource "terraform_data" "it" {}\n',
    "counted/main.tf": 'resource "terraform_data" "it" { count = 1 }\n',
}
# Coder's provider would only tell the transition, so the engine is told by a variable.
FOR_ENGINE = 'variable "start" { default = 1 }\nlocals { start = var.start }\n'
FOR_US = AGENT % "" + (
    'data "coder_workspace" "me" {}\nlocals { start = data.coder_workspace.me.start_count }\n'
)


def block(name, repetition, source):
    if source:
        return f'module "{name}" {{\nsource = "./{source}"\n{repetition}\n}}\n'
    return f'resource "terraform_data" "{name}" {{\n{repetition}\n}}\n'


def address(name, source):
    return f"module.{name}" if source else f"terraform_data.{name}"


def change(generator, name):
    """One block, and what stands for it in the new version."""
    repetitions, sources = list(REPETITIONS), [None, None, "plain", "counted"]
    old = (name, generator.choice(repetitions), generator.choice(sources))
    if generator.random() < 0.15:
        destroy = generator.choice(["true", "false"])
        setting = generator.choice(["", f"lifecycle {{ destroy = {destroy} }}"])
        removed = f"removed {{\nfrom = {address(name, old[2])}\n{setting}\n}}\n"
        return block(*old), generator.choice(["", removed])
    new = tuple(
        generator.choice([was, was, other])
        for was, other in zip(
            old, [f"{name}_new", generator.choice(repetitions), generator.choice(sources)]
        )
    )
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


@pytest.mark.parametrize("seed", range(2))
def test_we_call_lost_what_the_plans_destroy(seed, engine, coder_ls, tmp_path, scratch_env):
    generator = random.Random(seed)
    old, new = map("".join, zip(*(change(generator, f"b{it}") for it in range(120)), strict=True))
    real = tmp_path / "real"

    def lay_out(folder, text, prelude):
        for name in MODULES:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return write(folder, MODULES | {"main.tf": prelude + text})

    def run(*arguments):
        return output_of([engine, *arguments], cwd=real, env=scratch_env)

    def destroyed(start):
        run("plan", f"-var=start={start}", "-out=plan")
        changes = json.loads(run("show", "-json", "plan"))["resource_changes"]
        deleted = (it for it in changes if it["change"]["actions"] == ["delete"])
        return {it.get("previous_address", it["address"]) for it in deleted}

    def told(text):
        folder = lay_out(tmp_path / "new", text, FOR_US)
        command = [coder_ls, "diff", "--against=../old", "--format=json", f"--engine={engine.name}"]
        done = subprocess.run(
            command, cwd=folder, env=scratch_env, capture_output=True, check=False
        )
        assert done.returncode == 1, done.stderr
        return json.loads(done.stdout)["changes"]

    lay_out(tmp_path / "old", old, FOR_US)
    lay_out(real, old, FOR_ENGINE)
    run("init")
    run("apply", "-auto-approve")
    running = destroyed(0)
    lay_out(real, new, FOR_ENGINE)
    run("init")
    at_start, at_stop = destroyed(1) - running, destroyed(0) - running

    changes = told(new)
    kinds = {it["address"]: it["kind"] for it in changes if it["severity"] == "error"}
    assert kinds == dict.fromkeys(at_stop, "lost-on-stop") | dict.fromkeys(at_start, "destroyed")
    assert len(at_start) >= 10
    assert len(at_stop) > len(at_start)
