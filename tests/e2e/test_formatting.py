"""Formatting gives what each engine's `fmt` gives, on the fixtures and on disorderings of them."""

import random
import re
import subprocess

import pytest
from lsp_client import Client

ENDINGS = (".tf", ".tfvars", ".tftest.hcl")
BLANKS = ["", "", " ", "  ", "\t", "     "]

# What the fixtures have little of.
ODDITIES = r"""
variable legacy {
  type    = "list"
  default = [for k, v in [-1, 2 - -3] : !v ? -k : provider::a::b(v...) if -k < 0]
  nested { type = "map" }
}
variable "b\u0061re" { type = set }
locals {
  größe = "${{ a = 1 }}" # wide
  b = "${~ var.a[0].b.*.c[*].0 ~}" // narrow
  c = "${
    var.a
    ? "${1}"
    : 2
  }"
  d = merge({ a : 1 }, {
    "👩‍👩‍👧" = <<-EOT
      ${ a }${ b } $${ c } %{ if -1 < 0 ~} # text %{~ endif }
      ${jsonencode({
        a = 1
      })}
    EOT
    (e) = { for k, v in {} : k => v... } /* one */ # two
  })
  /* several
     lines */ e = "${f(<<EOT
${a}
EOT
  )}"
}
"""


def disordered(text, seed):
    """Blanks change in strings too, and a few results do not parse. Both sides must agree anyway."""
    generator = random.Random(seed)

    def sometimes(pattern, chance, change):
        def replace(match):
            return change(match) if generator.random() < chance else match[0]

        return re.sub(pattern, replace, text, flags=re.MULTILINE)

    def blanks(_=None):
        return generator.choice(BLANKS)

    text = sometimes(r"(?<== )[a-z][\w.]*(\(.*\))?$", 0.3, lambda it: f'"${{{it[0]}}}"')
    text = sometimes(r'(?<= )"(\w+)"(?=( "\w+")? \{$)', 0.3, lambda it: it[1])
    text = sometimes(r"(?<=[(\[,]) ?(?=[a-z][^\"\n]*$)", 0.1, lambda _: "\n")
    text = sometimes(r'(?<=[]})"{,])$', 0.2, lambda _: generator.choice(["# c", "//", "/* c */"]))
    text = sometimes(r"^\n", 0.3, lambda _: "")
    text = sometimes(r"^ *| +(?=[=?:{}])|(?<=[=?:,{]) +", 0.6, blanks)
    text = sometimes(r"(?<=[(\[])|(?=[])])|(?<=[]})\",])$", 0.3, blanks)
    return text.replace("\n", "\r\n") if generator.random() < 0.2 else text


def differences(texts, engine, coder_ls, folder, env):
    """The names on which the two disagree, and how many texts the engine changed."""
    ours, theirs = folder / "ours", folder / "theirs"
    for side in (ours, theirs):
        for name, text in texts.items():
            (side / name).parent.mkdir(parents=True, exist_ok=True)
            (side / name).write_bytes(text.encode())
    # It fails if any file has a syntax error, but formats the others.
    command = [engine, "fmt", "-recursive", "-no-color"]
    run = subprocess.run(command, cwd=theirs, env=env, capture_output=True, check=False)
    (folder / "empty").mkdir()
    with Client(coder_ls, folder / "empty", env) as client:
        for name in texts:
            client.format(ours / name)
            client.close(ours / name)
    differing = [it for it in texts if (ours / it).read_bytes() != (theirs / it).read_bytes()]
    return differing, len(run.stdout.splitlines())


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_formatting_equals_fmt(seed, engine, coder_ls, repository, tmp_path, scratch_env):
    paths = sorted(it for top in ("fixtures", "examples") for it in (repository / top).rglob("*"))
    paths = [it for it in paths if it.name.endswith(ENDINGS) and it.is_file()]
    # The engines drop a byte order mark, which is the editor's to keep. An editor also
    # replaces the bytes that are not UTF-8 before a server sees them.
    samples = [(it.name, it.read_text("utf-8-sig", errors="replace")) for it in paths]
    samples += [("oddities.tf", ODDITIES)] * 20
    texts = {
        f"{index}/{name}": disordered(text, f"{seed} {index}") if seed else text
        for index, (name, text) in enumerate(samples)
    }
    differing, changed = differences(texts, engine, coder_ls, tmp_path, scratch_env)
    assert differing == []
    assert changed >= (len(texts) * 0.8 if seed else 20)
