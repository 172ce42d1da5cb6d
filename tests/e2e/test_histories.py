"""After a rename, a real engine destroys nothing in a state from any earlier version.

Many stories share one root, each with names of its own, so that few runs of the engine tell much.
Set HISTORY_SEED for other stories.
"""

import json
import os
import random
from dataclasses import dataclass

import pytest
from conftest import output_of
from lsp_client import Client, Refusal

STORIES = 24
VERSIONS = 3

START = """\
variable "size_@" {
  default = 1
}

resource "terraform_data" "home_@" {
  triggers_replace = var.size_@
}

module "store_@" {
  source = "./m@"
}
"""

MODULE = """\
resource "terraform_data" "disk_@" {
}

resource "terraform_data" "spare" {
}
"""


@dataclass
class Thing:
    """A declaration. Its file is the only place where its address is written, but for moves."""

    file: str
    header: str
    prefix: str
    names: list[str]
    may_repeat: bool = False
    repetition: str = ""
    is_moved: bool = False

    @property
    def opening(self):
        return f'{self.header} "{self.names[-1]}" {{\n'

    @property
    def address(self):
        return self.prefix + self.names[-1]


class Story:
    def __init__(self, folder, number, choices):
        self.folder, self.choices, self.log = folder, choices, []
        self.file, self.inner = f"s{number}.tf", f"m{number}/main.tf"
        (folder / self.inner).parent.mkdir()
        self.append(self.file, START.replace("@", str(number)))
        self.append(self.inner, MODULE.replace("@", str(number)))
        self.append("env/prod.tfvars", f"size_{number} = 2\n")
        data = ('resource "terraform_data"', "terraform_data.")
        self.home = Thing(self.file, *data, [f"home_{number}"], may_repeat=True)
        self.disk = Thing(self.inner, *data, [f"disk_{number}"], may_repeat=True)
        self.call = Thing(self.file, "module", "module.", [f"store_{number}"])
        self.size = Thing(self.file, "variable", "var.", [f"size_{number}"])
        self.has_spare = True

    def append(self, name, text):
        with (self.folder / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def replace(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    def move(self, file, old, new):
        self.append(file, f"\nmoved {{\n  from = {old}\n  to   = {new}\n}}\n")

    def change(self):
        """What an author does by hand, in a way that loses nothing."""
        thing = self.choices.choice([self.home, self.disk, self.call])
        kind = self.choices.choice(["count", "count", "for_each", "move", "spare"])
        is_free = thing.may_repeat and not thing.is_moved
        if thing is self.disk:
            is_free &= not self.call.is_moved
        if kind == "count" and is_free:
            old, thing.repetition = thing.repetition, "" if thing.repetition else "  count = 1\n"
            self.replace(thing.file, thing.opening + old, thing.opening + thing.repetition)
        elif kind == "for_each" and is_free and not thing.repetition:
            thing.repetition, thing.is_moved = '  for_each = toset(["k"])\n', True
            self.replace(thing.file, thing.opening, thing.opening + thing.repetition)
            self.move(thing.file, thing.address, f'{thing.address}["k"]')
        elif kind == "move" and not thing.is_moved:
            opening, address = thing.opening, thing.address
            thing.names.append(thing.names[0] + "-old")
            thing.is_moved = True
            self.replace(thing.file, opening, thing.opening)
            self.move(thing.file, address, thing.address)
        elif kind == "spare" and self.has_spare:
            self.has_spare, spare = False, 'resource "terraform_data" "spare" {\n}\n'
            self.replace(self.inner, spare, "")
            address = f"{self.call.address}.terraform_data.spare"
            if self.choices.random() < 0.5:
                keep = "  lifecycle {\n    destroy = false\n  }\n"
                self.append(self.file, f"\nremoved {{\n  from = {address}\n{keep}}}\n")
            else:
                self.append(self.file, spare.replace("spare", f"spare_{self.size.names[0]}"))
                self.move(self.file, address, f"terraform_data.spare_{self.size.names[0]}")
        else:
            return
        self.log.append(f"{kind} {thing.address}")

    def rename(self, client):
        """Gives whether it was to an earlier name, or None where that was refused."""
        thing = self.choices.choice([self.home, self.disk, self.call] * 2 + [self.size])
        earlier = [name for name in thing.names if name != thing.names[-1]]
        is_back = bool(earlier) and self.choices.random() < 0.6
        name = self.choices.choice(earlier) if is_back else f"{thing.names[0]}-{len(thing.names)}"
        try:
            client.rename(thing.file, thing.opening.removesuffix('" {\n'), name)
        except Refusal as refusal:
            if is_back and "is an earlier name" in str(refusal):
                return None
            raise
        self.log.append(f"rename {thing.address} to {name}")
        thing.names.append(name)
        thing.is_moved = True
        return is_back


@pytest.mark.parametrize("seed", [int(os.environ.get("HISTORY_SEED", "1"))])
def test_renames_destroy_nothing_in_any_state(engine, coder_ls, scratch_env, tmp_path, seed):
    folder = tmp_path / "template"
    (folder / "env").mkdir(parents=True)
    choices = random.Random(seed)
    stories = [Story(folder, number, choices) for number in range(STORIES)]
    states, outcomes = [], []

    def run(*arguments):
        return output_of([engine, *arguments], cwd=folder, env=scratch_env)

    def destroyed(state):
        """By the address in the state, which no rename changes."""
        lines = run("plan", "-json", "-var-file=env/prod.tfvars", f"-state={state}").splitlines()
        changes = [it["change"] for it in map(json.loads, lines) if it["type"] == "planned_change"]
        lost = [it for it in changes if it["action"] in ("delete", "replace")]
        return {it.get("previous_resource", it["resource"])["addr"] for it in lost}

    for version in range(VERSIONS):
        states.append(tmp_path / f"{version}.tfstate")
        run("get")
        run("apply", "-auto-approve", "-var-file=env/prod.tfvars", f"-state={states[-1]}")
        for story in stories:
            story.change()
        run("get")
        before = [destroyed(state) for state in states]
        with Client(coder_ls, folder, scratch_env) as client:
            outcomes += [story.rename(client) for story in stories]
        run("get")
        for state, known in zip(states, before, strict=True):
            stories_so_far = "\n".join(str(it.log) for it in stories)
            assert destroyed(state) <= known, f"{state.name}\n{stories_so_far}"

    assert outcomes.count(False) > STORIES
    assert outcomes.count(True) > outcomes.count(None)
