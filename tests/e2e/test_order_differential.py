"""Generated templates give the same scripts, dependencies and errors from files as from a plan.

`--plan` lets the files win wherever they know better, which would compare them with themselves. So
the plan is read for a twin of the template, whose files know nothing but its agent and one call:
every instance, trigger and rule then comes from the engine. Each seed gives many cases, as the
calls of one module, since a plan takes seconds. `DIFFERENTIAL_SEEDS=100` tries more seeds.
"""

import json
import os
import random
import re
import subprocess
from collections import Counter

import pytest

SEEDS = range(int(os.environ.get("DIFFERENTIAL_SEEDS", "4")))
CASES_PER_SEED = 12

PROVIDER = 'terraform {\n  required_providers {\n    coder = { source = "coder/coder" }\n  }\n}\n'
MODULE_HEAD = (
    PROVIDER
    + 'variable "agent_id" {}\nvariable "size" { type = number }\n'
    + 'variable "names" { type = list(string) }\ndata "coder_workspace" "me" {}\n'
)
ROOT = (
    PROVIDER
    + """
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
module "case" {
  source   = "SOURCE"
  agent_id = coder_agent.main.id
  size     = 2
  names    = ["a", "b"]
}
"""
)

# Each with the keys that it may have, and what it gives a called module as its `size`.
REPETITIONS = [
    ("", [], "var.size"),
    ("", [], "1"),
    ("count = var.size", ["[0]", "[1]"], "count.index + 1"),
    ("count = var.size > 1 ? 1 : 0", ["[0]"], "count.index"),
    ("count = data.coder_workspace.me.start_count", ["[0]"], "2"),
    ("count = length(var.names)", ["[0]", "[1]"], "1"),
    ("for_each = toset(var.names)", ['["a"]', '["b"]'], "length(each.key)"),
    ("for_each = { for i, n in var.names : upper(n) => i }", ['["A"]'], "each.value"),
    ('for_each = toset(["é \\"q\\"", "$${x}"])', ['["é \\"q\\""]', '["$${x}"]'], "var.size"),
    ("lifecycle { enabled = var.size != 1 }", [], "var.size"),
]
NAMES = ["var.names", '["a"]', 'concat(["a"], ["b", "c"])', "slice(var.names, 0, 1)"]
TRIGGERS = {
    "run_on_start = true": 70,
    'run_on_start = contains(var.names, "a")': 5,
    "run_on_stop = true": 3,
    "run_on_start = var.size > 0\n  run_on_stop = var.size == 0": 3,
    "run_on_start = true\n  run_on_stop = true": 1,
}


def quoted(text):
    return json.dumps(text, ensure_ascii=False).replace("${", "$${")


def write_module(chance, folder, depth):
    """Writes a module and those below it."""
    blocks, targets = [MODULE_HEAD], []
    for index in range(chance.randint(2, 4) - (depth == 2)):
        repetition, keys, _ = chance.choice(REPETITIONS)
        [triggers] = chance.choices(list(TRIGGERS), list(TRIGGERS.values()))
        blocks.append(
            f'resource "coder_script" "s{index}" {{\n  {repetition}\n  {triggers}\n'
            '  agent_id = var.agent_id\n  display_name = "Script"\n  script = "true"\n}\n'
        )
        targets.append([f"coder_script.s{index}{key}" for key in ["", "", "", *keys]])
    for index in range(chance.randint(0, 2 - depth)):
        repetition, _, size = chance.choice(REPETITIONS)
        blocks.append(
            f'module "m{index}" {{\n  source = "./m{index}"\n  {repetition}\n  size = {size}\n'
            f"  names = {chance.choice(NAMES)}\n  agent_id = var.agent_id\n}}\n"
        )
        targets.append([f"module.m{index}"])
        write_module(chance, folder / f"m{index}", depth + 1)
    chance.shuffle(targets)
    if len(targets) > 1 and chance.random() < 0.8:
        rules = "".join(rule(chance, targets) for _ in range(chance.randint(1, 3)))
        repetition = chance.choice(["", "", "count = 2", "for_each = toset(var.names)"])
        blocks.append(f'data "coder_script_order" "order" {{\n  {repetition}\n{rules}}}\n')
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "main.tf").write_text("".join(blocks), encoding="utf-8")


def rule(chance, targets):
    """Most rules follow the order of `targets`, so that most cases have no cycle."""
    cut = chance.randint(1, len(targets) - 1)
    later, earlier = targets[cut:], targets[:cut]
    [sides] = chance.choices([(later, earlier), (earlier, later), (targets, targets)], [16, 3, 1])

    def side(candidates):
        picked = chance.sample(candidates, min(len(candidates), chance.randint(1, 2)))
        selectors = ", ".join(quoted(chance.choice(spellings)) for spellings in picked)
        return chance.choice(["[{}]", "flatten([[{}]])", "[for s in [{}] : s]"]).format(selectors)

    requires = chance.choice(["null"] * 6 + ['var.size > 1 ? "completion" : "success"'])
    phase = chance.choice(["null"] * 24 + ['"start"'] * 8 + ['"stop"'])
    content = f"run = {side(sides[0])}\nafter = {side(sides[1])}\n"
    content += f"requires = {requires}\nphase = {phase}\n"
    if chance.random() < 0.8:
        return f"rule {{\n{content}}}\n"
    return f'dynamic "rule" {{\nfor_each = var.names\ncontent {{\n{content}}}\n}}\n'


def write_root(folder, source):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "main.tf").write_text(ROOT.replace("SOURCE", source), encoding="utf-8")
    return folder


def only_case(whole, name):
    """The plan of a template that calls just this one of the modules, under the name `case`."""
    plan = json.loads(re.sub(rf"module\.{name}\b", "module.case", whole))
    for values in (plan["planned_values"], plan["prior_state"]["values"]):
        children = values["root_module"].get("child_modules", [])
        children[:] = [it for it in children if it["address"] == "module.case"]
    configuration = plan["configuration"]["root_module"]
    configuration["module_calls"] = {"case": configuration["module_calls"][name]}
    return json.dumps(plan)


@pytest.fixture
def verdict(coder_ls, scratch_env):
    def ask(command, *arguments):
        line = [coder_ls, command, "--engine", "tofu", "--format", "json", *arguments]
        result = subprocess.run(line, env=scratch_env, capture_output=True, check=False)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def of(*arguments):
        order, found = ask("order", *arguments), ask("check", *arguments)["diagnostics"]
        # A plan does not tell a script's agent, so the twin cannot know it.
        scripts = [(it["address"], it["phase"]) for it in order["scripts"]]
        errors = {it["code"] for it in found if it["severity"] == "error"} - {"script-never-runs"}
        assert "plan-out-of-date" not in [it["code"] for it in found]
        return {"scripts": scripts, "dependencies": order["dependencies"], "errors": errors}

    return of


@pytest.mark.parametrize("seed", SEEDS)
def test_files_and_plan_agree(seed, tmp_path, tofu, plan, verdict):
    chance, names = random.Random(seed), [f"case{index}" for index in range(CASES_PER_SEED)]
    start, _, call = ROOT.partition('module "case"')
    calls = [f'module "{name}"' + call.replace("SOURCE", f"./{name}") for name in names]
    for name in names:
        write_module(chance, tmp_path / "all" / name, depth=0)
    (tmp_path / "all/main.tf").write_text(start + "".join(calls), encoding="utf-8")
    whole = plan(tofu, tmp_path / "all").read_text(encoding="utf-8")
    twin = write_root(tmp_path / "twin", "example.com/not/downloaded/coder")

    seen = Counter()
    for name in names:
        planned = tmp_path / f"{name}.json"
        planned.write_text(only_case(whole, name), encoding="utf-8")
        template = tmp_path / name
        template.mkdir()
        (tmp_path / "all" / name).rename(template / "case")
        from_files = verdict(write_root(template, "./case"))
        assert from_files == verdict(twin, "--plan", planned), template
        assert from_files == verdict(template, "--plan", planned), template
        seen.update(from_files["errors"] or ["ordered"] * bool(from_files["dependencies"]))
    assert seen["ordered"] and len(seen) > 1, f"the cases are too much alike: {seen}"
