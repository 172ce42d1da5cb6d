"""References and the graph agree with the real engines, on a fixture that is changed by seed."""

import json
import random
import re
import shutil
import subprocess

import pytest

FIXTURE = "fixtures/references"
CASES = "fixtures/conformance/cases"

REFERENCE = re.compile(
    r"""(?<![\w."])(?:
        (?:var|local|each|count|path|self)\.\w+
      | module\.\w+(?:\[[^]]+\])?(?:\.\w+)?
      | (?:data\.\w+|terraform_data|coder_\w+)\.\w+(?:\[0\])?(?:\.\w+)?
    )""",
    re.VERBOSE,
)
LABEL = re.compile(r'^(?:variable|output|resource "\w+"|data "\w+") "(\w+)"', re.MULTILINE)
ARGUMENT = re.compile(r"^  (region|owner|subnet|label) += .*$", re.MULTILINE)
DEPENDENCY = re.compile(r"depends_on|replace_triggered_by")
LEFT_TO_THE_PLAN = re.compile(
    r"replace_triggered_by|(region|owner|subnet|label) += .*(each|count)\."
)
SCOPED = ["each.key", "each.value", "count.index", "self.id"]

ENGINE_FAULTS = {
    "undeclared-reference": (
        r'Reference to undeclared|Unsupported attribute|Invalid "(each|count|path)" attribute'
    ),
    "out-of-scope-reference": (
        r'Reference to "(each|count)" in|Invalid "self" reference|each.value cannot be used'
    ),
    "reference-cycle": r"Cycle|Self-referencing local value",
    "invalid-module-call": r"Unsupported argument|Missing required argument",
}


def run(command, folder, env):
    return subprocess.run(
        command, cwd=folder, env=env, capture_output=True, encoding="utf-8", check=False
    )


def succeed(command, folder, env):
    result = run(command, folder, env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def env(dev_overrides_env):
    return dev_overrides_env


@pytest.fixture
def folder(repository, tofu, tmp_path, env):
    copy = shutil.copytree(repository / FIXTURE, tmp_path / "root")
    succeed([tofu, "get"], copy, env)
    return copy


def line_around(text, offset):
    return text[text.rfind("\n", 0, offset) + 1 : text.index("\n", offset)]


def enclosing_resource(text, match):
    header = re.findall(r"^\w.*", text[: match.start()], re.MULTILINE)
    return ".".join(re.findall(r'"(\w+)"', header[-1])) if header else ""


def misspell(rng, text):
    """A provider's attributes are not judged, so only the names before them are changed."""
    match = rng.choice(list(REFERENCE.finditer(text)))
    if match[0].startswith("self"):
        return match.span(), "count.indx"
    names = re.match(r"module\.\w+(\[.+\])?(\.\w+)?|(data\.)?\w+\.\w+", match[0])
    return (match.start(), match.start() + names.end()), names[0] + "x"


def swap(rng, text):
    """Gives a cycle, a name out of its scope, or a valid file with other edges."""
    matches = list(REFERENCE.finditer(text))
    # These two places take only certain references.
    lines = ((it, line_around(text, it.start()), text[it.start() :]) for it in matches)
    match = rng.choice(
        [
            it
            for it, line, rest in lines
            if "replace_triggered_by" not in line and not rest.startswith("var.region !=")
        ]
    )
    if DEPENDENCY.search(line_around(text, match.start())):
        names = (re.match(r"(module|terraform_data)\.\w+", it[0]) for it in matches)
        others = [name[0] for name in names if name]
    else:
        others = [it[0] for it in matches] + SCOPED
    # Only a plan refuses a resource that names itself.
    own = enclosing_resource(text, match)
    others = [it for it in others if "." not in own or own not in it]
    return match.span(), rng.choice(others)


def rename_declaration(rng, text):
    match = rng.choice(list(LABEL.finditer(text)) or [None])
    return (match.span(1), match[1] + "x") if match else misspell(rng, text)


def change_argument(rng, text):
    match = rng.choice(list(ARGUMENT.finditer(text)) or [None])
    if not match:
        return misspell(rng, text)
    return rng.choice([(match.span(), ""), (match.span(1), match[1] + "x")])


def change(folder, rng, how):
    files = sorted(folder.glob("**/main.tf*"))
    file = rng.choices(files, [it.stat().st_size for it in files])[0]
    text = file.read_text(encoding="utf-8")
    (start, end), new = how(rng, text)
    changed = text[:start] + new + text[end:]
    file.write_text(changed, encoding="utf-8")
    return f"{file.relative_to(folder)}: `{text[start:end]}` in `{line_around(changed, start)}`"


def our_faults(coder_ls, folder, env):
    output = run([coder_ls, "check", "--format=json", "--engine=tofu"], folder, env).stdout
    errors = [it for it in json.loads(output)["diagnostics"] if it["severity"] == "error"]
    return {place(it["code"], it["file"], it["start"]["line"]) for it in errors}


def engine_faults(tofu, folder, env):
    output = run([tofu, "validate", "-json"], folder, env).stdout
    return errors_among(json.loads(output)["diagnostics"])


def plan_faults(tofu, folder, env):
    # The fixture's data source reads this state.
    (folder / "terraform.tfstate").write_text('{"version": 4}', encoding="utf-8")
    lines = map(json.loads, run([tofu, "plan", "-json"], folder, env).stdout.splitlines())
    return errors_among(line["diagnostic"] for line in lines if "diagnostic" in line)


def errors_among(diagnostics):
    found = set()
    for fault in diagnostics:
        if fault["severity"] == "error":
            summary, at = fault["summary"], fault.get("range", {})
            codes = (code for code, start in ENGINE_FAULTS.items() if re.match(start, summary))
            code = next(codes, summary)
            found.add(place(code, at.get("filename"), at.get("start", {}).get("line")))
    return found


def place(code, file, line):
    """The engine gives no place for a cycle, and several for a call."""
    return (code,) if code in ("reference-cycle", "invalid-module-call") else (code, file, line)


def assert_same_verdict(ours, theirs, what):
    # The engine stops at a fault, so it may miss those behind it, and it may add its consequences.
    faults = {it for it in theirs if it[0] in ENGINE_FAULTS}
    assert faults <= ours, what
    assert bool(ours) == bool(theirs), f"{what}: {ours} against {theirs}"


def test_the_fixture_is_valid(coder_ls, tofu, folder, env):
    assert our_faults(coder_ls, folder, env) == engine_faults(tofu, folder, env) == set()


@pytest.mark.parametrize(
    ("how", "seed"),
    [
        (how, seed)
        for how, seeds in [
            (swap, 70),
            (misspell, 30),
            (rename_declaration, 14),
            (change_argument, 6),
        ]
        for seed in range(seeds)
    ],
)
def test_faults_are_those_of_tofu_validate(coder_ls, tofu, folder, env, how, seed):
    what = change(folder, random.Random(seed), how)
    ours, theirs = our_faults(coder_ls, folder, env), engine_faults(tofu, folder, env)
    # `validate` leaves two places to the plan, which must then refuse just the same.
    if ours and not theirs and LEFT_TO_THE_PLAN.search(what):
        theirs = plan_faults(tofu, folder, env)
        assert ours == theirs, what
    assert_same_verdict(ours, theirs, what)


@pytest.mark.parametrize("case", ["variables-and-locals", "module-outputs", "agent-id-indirect"])
@pytest.mark.parametrize("seed", range(2))
def test_typos_in_coder_templates(repository, coder_ls, tofu, tmp_path, env, case, seed):
    folder = shutil.copytree(repository / CASES / case / "template", tmp_path / "root")
    succeed([tofu, "get"], folder, env)
    what = change(folder, random.Random(seed), misspell)
    ours = {it for it in our_faults(coder_ls, folder, env) if it[0] in ENGINE_FAULTS}
    assert ours, what
    assert_same_verdict(ours, engine_faults(tofu, folder, env), what)


def test_a_plan_refuses_a_resource_that_names_itself(coder_ls, engine, tmp_path, env):
    (tmp_path / "main.tf").write_text(
        'resource "terraform_data" "a" { input = terraform_data.a.id }\n', encoding="utf-8"
    )
    assert our_faults(coder_ls, tmp_path, env) == {("reference-cycle",)}
    assert "Self-referential block" in run([engine, "plan"], tmp_path, env).stderr


def reachable(edges, blocks):
    """The pairs of `blocks` of which the first leads to the second."""
    pairs = set()
    for start in blocks:
        seen, pending = set(), [start]
        while pending:
            current = pending.pop()
            new = {to for origin, to in edges if origin == current} - seen
            seen |= new
            pending += new
        pairs |= {(start, end) for end in seen & blocks}
    return pairs


def graph_of(coder_ls, folder, env, *arguments):
    return json.loads(succeed([coder_ls, "graph", *arguments], folder, env))


@pytest.mark.parametrize("seed", range(15))
def test_reachability_is_that_of_terraform_graph(coder_ls, terraform, folder, env, seed):
    rng = random.Random(seed)
    for _ in range(2 * seed):
        before = {it: it.read_bytes() for it in folder.glob("**/main.tf*")}
        change(folder, rng, swap)
        if our_faults(coder_ls, folder, env):
            for file, content in before.items():
                file.write_bytes(content)

    ours = graph_of(coder_ls, folder, env)
    blocks = {it["address"] for it in ours["nodes"] if it["kind"] in ("resource", "data")}
    dot = succeed([terraform, "graph"], folder, env)
    assert blocks == set(re.findall(r'^ *"([^"]+)" \[label', dot, re.MULTILINE))
    theirs = reachable(re.findall(r'"([^"]+)" -> "([^"]+)"', dot), blocks)
    assert theirs
    assert reachable([(it["from"], it["to"]) for it in ours["edges"]], blocks) == theirs


BEFORE = """
resource "terraform_data" "kept" {}
resource "terraform_data" "renamed" { count = 2 }
resource "terraform_data" "split" { for_each = toset(["a", "b"]) }
resource "terraform_data" "dropped" { input = terraform_data.kept.id }
resource "terraform_data" "forgotten" {}
module "old" {
  source = "./network"
  region = 1
}
module "gone" {
  source = "./network"
  count  = 1
  region = 1
}
"""
AFTER = """
resource "terraform_data" "kept" {}
resource "terraform_data" "last" { count = 2 }
resource "terraform_data" "single" {}
module "new" {
  source = "./network"
  region = 1
}
removed {
  from = terraform_data.forgotten
  lifecycle { destroy = false }
}
"""
MOVES = {
    "terraform_data.between": "terraform_data.last",
    "terraform_data.renamed": "terraform_data.between",
    'terraform_data.split["a"]': "terraform_data.single",
    "module.old": "module.new",
}


def test_orphans_are_what_a_plan_destroys(coder_ls, engine, folder, env):
    (folder / "main.tf").write_text(BEFORE, encoding="utf-8")
    succeed([engine, "get"], folder, env)
    succeed([engine, "apply", "-auto-approve"], folder, env)
    # As PowerShell's `>` saves it.
    (folder / "shown.json").write_text(succeed([engine, "show", "-json"], folder, env), "utf-16")
    moves = "".join(f"moved {{\nfrom = {old}\nto = {new}\n}}\n" for old, new in MOVES.items())
    (folder / "main.tf").write_text(AFTER + moves, encoding="utf-8")
    succeed([engine, "get"], folder, env)
    succeed([engine, "plan", "-out=plan"], folder, env)
    changes = json.loads(succeed([engine, "show", "-json", "plan"], folder, env))
    destroyed = [
        it["address"] for it in changes["resource_changes"] if it["change"]["actions"] == ["delete"]
    ]
    assert len(destroyed) == 4

    for state in ("terraform.tfstate", "shown.json"):
        nodes = graph_of(coder_ls, folder, env, "--state", state)["nodes"]
        orphans = [name for it in nodes if it["kind"] == "orphan" for name in it["instances"]]
        assert sorted(orphans) == sorted(destroyed)


def test_a_state_of_another_version_is_refused(coder_ls, folder, env):
    (folder / "old.tfstate").write_text('{"version": 3}', encoding="utf-8")
    result = run([coder_ls, "graph", "--state=old.tfstate"], folder, env)
    assert (result.returncode, result.stdout) == (2, "")
    assert "`old.tfstate`: its version is 3" in result.stderr
