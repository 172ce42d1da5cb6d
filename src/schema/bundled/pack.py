#!/usr/bin/env python3
"""Writes the schemas that are built into coder-ls, beside this script.

Each FILE is named as a provider's program is, `terraform-provider-TYPE_vVERSION`. It is that
program, which an engine then starts with no network (`unshare -n`), or it ends in `.json` and
holds the output of `providers schema -json`. Each replaces the file of its major version.
`../bundled.rs` lists the files, and `../exported.rs` describes their format.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import Any

SOURCES = {"docker": "kreuzwerker/docker", "kubernetes": "hashicorp/kubernetes"}
NAME = re.compile(rf"terraform-provider-({'|'.join(SOURCES)})_v((\d+)\.\d+\.\d+)(_x\d)?(\.json)?")
LISTS = ("resource_schemas", "data_source_schemas", "ephemeral_resource_schemas")
# Only facts are kept. Every sentence of the provider's authors is left out.
FACTS = {
    "computed",
    "deprecated",
    "max_items",
    "min_items",
    "nesting_mode",
    "optional",
    "required",
    "sensitive",
    "type",
}

Json = dict[str, Any]


def export(program: Path, source: str, version: str, engine: str) -> str:
    """The environment is bare, since a variable can make a required argument optional."""
    with tempfile.TemporaryDirectory() as scratch:
        mirror, name = Path(scratch, "mirror"), source.split("/")[1]
        address = f"registry.terraform.io/{source}"
        requirement = {"required_providers": {name: {"source": address}}}
        Path(scratch, "main.tf.json").write_text(json.dumps({"terraform": requirement}))

        def run(*arguments: str) -> str:
            return subprocess.check_output(
                ["unshare", "-n", engine, *arguments],
                cwd=scratch,
                env={"PATH": os.environ["PATH"], "HOME": scratch, "CHECKPOINT_DISABLE": "1"},
                text=True,
            )

        folder = mirror / address / version / json.loads(run("version", "-json"))["platform"]
        folder.mkdir(parents=True)
        (folder / program.name).symlink_to(program.resolve())
        run("init", f"-plugin-dir={mirror}")
        return run("providers", "schema", "-json")


def facts_of(part: Json) -> Json:
    """`part` is a type, a block or an attribute."""
    kept = {}
    for key, value in part.items():
        if key in ("attributes", "block_types"):
            kept[key] = {name: facts_of(it) for name, it in value.items()}
        elif key in ("block", "nested_type"):
            kept[key] = facts_of(value)
        elif key in FACTS:
            kept[key] = value
    return kept


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), sort_keys=True).encode()


def pack(provider: Json) -> bytes:
    lists = [{"": provider["provider"]}, *(provider.get(it, {}) for it in LISTS)]
    deflated = [
        {name: zlib.compress(compact(facts_of(it[name])), 9, wbits=-15) for name in sorted(it)}
        for it in lists
    ]
    index = [[(name, len(data)) for name, data in it.items()] for it in deflated]
    return compact(index) + b"\n" + b"".join(data for it in deflated for data in it.values())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument("--engine", default="terraform")
    args = parser.parse_args()
    folder = Path(__file__).parent
    for file in args.files:
        if not (named := NAME.fullmatch(file.name)):
            parser.error(f"{file.name} does not match {NAME.pattern}")
        name, version, major, _, is_json = named.groups()
        source = SOURCES[name]
        output = file.read_text() if is_json else export(file, source, version, args.engine)
        schemas = json.loads(output)["provider_schemas"]
        own = [it for address, it in schemas.items() if address.endswith(f"/{source}")]
        if not own:
            parser.error(f"{file} has no schema of {source}")
        packed = pack(own[0])
        for old in folder.glob(f"{name}-{major}.*.schema"):
            old.unlink()
        target = folder / f"{name}-{version}.schema"
        target.write_bytes(packed)
        print(f"{target.name}: {len(packed)} bytes")


if __name__ == "__main__":
    main()
