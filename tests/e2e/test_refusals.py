"""coder-ls has an error exactly where both real engines refuse a module."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
LINES = (REPOSITORY / "src/diagnostics/language/tests/refusals.txt").read_text("utf-8").splitlines()
CASES = [line.rsplit(" ==> ", 1) for line in LINES if " ==> " in line]
PROVIDER = 'terraform {\n  required_providers {\n    coder = { source = "coder/coder" }\n  }\n}\n'
FIXTURES = [
    "fixtures/references",
    "examples/ordered-workspace",
    "fixtures/conformance/cases/variables-and-locals/template",
    "fixtures/conformance/cases/module-outputs/template",
]
LANGUAGE_CODES = set(
    re.findall(
        r"^#+ `?([a-z]+(?:-[a-z]+)*)`?$",
        (REPOSITORY / "docs/language-diagnostics.md").read_text("utf-8"),
        re.MULTILINE,
    )
) | {"syntax-error", "undeclared-reference", "out-of-scope-reference", "invalid-module-call"}


def run(command, folder, env):
    return subprocess.run(
        command, cwd=folder, env=env, capture_output=True, encoding="utf-8", check=False
    )


def refusal(engine, folder, env):
    """What the first step that fails says, or the empty text. A plan validates first."""
    results = (run([engine, step, "-no-color"], folder, env) for step in ("get", "plan"))
    return next((it.stderr for it in results if it.returncode != 0), "")


@pytest.mark.parametrize(("case", "expected"), CASES)
def test_the_listed_cases(terraform, tofu, dev_overrides_env, tmp_path, case, expected):
    main, *others = re.split(r"^#- (\S+)\n", case.replace("; ", "\n") + "\n", flags=re.MULTILINE)
    files = {"main.tf": main} | dict(zip(others[::2], others[1::2], strict=True))
    if "coder_" in case and "required_providers" not in case:
        files["provider.tf"] = PROVIDER
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        said = [refusal(engine, tmp_path, dev_overrides_env) for engine in (terraform, tofu)]
    assert all(said) == (expected != "ok"), said


def typo(rng, word):
    at = rng.randrange(1, len(word) - 1)
    return rng.choice([word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:]])


# Each is a pattern, and what takes the place of its first group.
MISTAKES = {
    "block type": (r"^ *([a-z_]{5,})(?: \"[\w-]+\")* \{", typo),
    "argument": (r"^ +([a-z_]{5,}) += ", typo),
    "function": (r"\b([a-z]{5,})\(", typo),
    "attribute": (r"\.([a-z_]{4,})\b(?![.\w\"])", typo),
    "line left out": (r"^( +[a-z_]+ += [^{[(<\n]*\n)", lambda *_: ""),
    "index added": (r"\b(?:coder_\w+|terraform_data|module)\.\w+()\.\w", lambda *_: "[0]"),
    "attribute left out": (
        r"= (?:data\.)?(?:coder_\w+|terraform_data)\.\w+(\.\w+)$",
        lambda *_: "",
    ),
    "value in a list": (r"^ +[a-z_]+ += (\"[^\"\n]*\"|true|false)$", lambda _, it: f"[{it}]"),
    "sign added": (r"^ +[a-z_]+( )\{$", lambda *_: " = "),
}


def make_mistake(folder, rng, kind):
    pattern, change = MISTAKES[kind]
    places = [
        (file, match)
        for file in sorted(folder.glob("**/*.tf"))
        for match in re.finditer(pattern, file.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    file, match = rng.choice(places)
    text, (start, end) = match.string, match.span(1)
    new = change(rng, match[1])
    file.write_text(text[:start] + new + text[end:], encoding="utf-8")
    return f"{file.relative_to(folder)}:{text.count(chr(10), 0, start) + 1}: {match[0]!r}, {new!r}"


@pytest.mark.parametrize("kind", MISTAKES)
@pytest.mark.parametrize("seed", range(6))
def test_seeded_mistakes(coder_ls, terraform, tofu, dev_overrides_env, tmp_path, kind, seed):
    rng, env = random.Random(f"{kind} {seed}"), dev_overrides_env
    has_place = re.compile(MISTAKES[kind][0], re.MULTILINE).search
    fixtures = [
        it
        for it in FIXTURES
        if any(has_place(file.read_text("utf-8")) for file in (REPOSITORY / it).glob("**/*.tf"))
    ]
    folder = shutil.copytree(REPOSITORY / rng.choice(fixtures), tmp_path / "root")
    # One fixture's data source reads this state.
    (folder / "terraform.tfstate").write_text('{"version": 4}', encoding="utf-8")
    what = make_mistake(folder, rng, kind)

    found = json.loads(run([coder_ls, "check", "--format=json"], folder, env).stdout)["diagnostics"]
    errors = {it["code"] for it in found if it["severity"] == "error"}
    for engine in (terraform, tofu):
        said = refusal(engine, folder, env)
        # Coder refuses more than the engines do.
        assert errors if said else not errors & LANGUAGE_CODES, f"{what}\n{said}\n{found}"
