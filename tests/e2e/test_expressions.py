"""coder-ls and the engines' consoles give the same values for the same expressions.

A wrong known value fails the test; an unknown one is a gap, and is printed (`-s`).
`EXPRESSION_SEEDS=100` tries more expressions.
"""

import base64
import json
import os
import re
import subprocess

import pytest
from expressions import FILES, generate

SEEDS = range(int(os.environ.get("EXPRESSION_SEEDS", "2")))
# Coder's engine gets no hidden file, and coder-ls answers as that engine would.
UPLOADED = {name: text for name, text in FILES.items() if "/." not in f"/{name}"}
AGENT = """
terraform {
  required_providers { coder = { source = "coder/coder" } }
}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
"""
UNKNOWN_BY_DESIGN = {
    *("abspath", "pathexpand", "bcrypt", "plantimestamp", "timestamp", "uuid"),
    *("base64gzip", "rsadecrypt"),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_expressions(coder_ls, engine, seed, tmp_path, scratch_env):
    expressions = generate(seed, engine.name, rounds=10)
    expected = ask_engine(engine, expressions, UPLOADED, tmp_path / "engine", scratch_env)
    actual = ask_coder_ls(coder_ls, engine.name, expressions, tmp_path / "ours", scratch_env)
    answers = list(zip(expressions, expected, actual, strict=True))

    gaps = [f"{text} ==> {theirs}" for text, theirs, ours in answers if ours is None]
    print(f"{len(gaps)} of {len(answers)} unknown:", *gaps, sep="\n")
    assert [answer for answer in answers if answer[2] not in (answer[1], None)] == []
    assert len(gaps) < len(answers) / 20


def test_recorded_answers_are_opentofus(repository, tofu, tmp_path, scratch_env):
    files = (repository / "src/eval/tests/cases").glob("*.txt")
    lines = [line for file in files for line in file.read_text(encoding="utf-8").split("\n")]
    cases = [tuple(line.rsplit(" ==> ", 1)) for line in lines if line and line[0] != "#"]
    expressions = [text for text, _ in cases]
    answers = ask_engine(tofu, expressions, FILES, tmp_path / "engine", scratch_env)
    assert cases and cases == list(zip(expressions, answers, strict=True))


def test_every_function_is_generated(engine, scratch_env):
    listing = run([engine, "metadata", "functions", "-json"], env=scratch_env)
    names = {name for name in json.loads(listing)["function_signatures"] if "::" not in name}
    forms = " ".join(generate(0, engine.name, rounds=1))
    assert names - set(re.findall(r"(\w+)\(", forms)) <= UNKNOWN_BY_DESIGN


def ask_engine(engine, expressions, files, folder, env):
    lines = "".join(f"{as_json(text)},\n" for text in expressions)
    write_template(folder, files, f"locals {{\n  answers = [\n{lines}]\n}}\n")
    question = "nonsensitive(sensitive(base64encode(jsonencode(local.answers))))"
    output = run([engine, "console", "-no-color"], input=question, cwd=folder, env=env)
    return json.loads(base64.b64decode(output.split()[-1].strip('"'), validate=True))


def ask_coder_ls(coder_ls, engine, expressions, folder, env):
    """Each answer becomes the key of a script, and an unknown one leaves the script out."""
    scripts = "".join(
        f'resource "coder_script" "s{number}" {{\n'
        f"  for_each     = toset([base64encode(nonsensitive({as_json(text)}))])\n"
        "  agent_id     = coder_agent.main.id\n"
        '  display_name = "Answer"\n'
        '  script       = "true"\n'
        "  run_on_start = true\n"
        "}\n"
        for number, text in enumerate(expressions)
    )
    write_template(folder, FILES, AGENT + scripts)
    output = run([coder_ls, "order", folder, "--format", "json", "--engine", engine], env=env)
    keys = dict(re.findall(r'"coder_script\.s(\d+)\[\\"([\w+/=]+)\\"\]"', output))
    answers = {int(number): base64.b64decode(key).decode() for number, key in keys.items()}
    return [answers.get(number) for number in range(len(expressions))]


def as_json(expression):
    return f'try(jsonencode({expression}), "error")'


def write_template(folder, files, text):
    for name, content in (files | {"main.tf": text}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())


def run(command, **options):
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=300, check=False, **options
    )
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    return result.stdout
