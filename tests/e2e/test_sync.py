"""Generated scripts run in real bash, with a stand-in for `coder exp sync`."""

import json
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from conftest import output_of
from test_scripts import AGENT, findings, script, write

# A wait that runs out ends its script without a trap, so all that is stuck stays stuck.
CODER = """#!/bin/bash
verb=$3 unit=$4
case $verb in
want) echo "${@:5}" >>"wants.$unit" ;;
complete) echo "completed $unit $SCRIPT" >>log && touch "done.$unit" ;;
start)
  for needed in $(cat "wants.$unit" 2>/dev/null); do
    until [ -e "done.$needed" ]; do
      ((SECONDS < 3)) || kill -KILL 0
      sleep 0.1
    done
    echo "passed $needed $SCRIPT" >>log
  done ;;
esac
"""
UNITS = ["red", "green", "blue", "white"]


def dressed(generator, commands):
    lines = "\n".join(f"coder exp sync {it}" for it in commands)
    name = f"f{generator.randrange(10**6)}"
    last = commands[-1].split()[-1]
    return generator.choice(
        [
            lines,
            lines,
            f"U={last}\n" + re.sub(rf"\b{last}\b", '"$U"', lines),
            f"{name}() {{\n{lines}\n}}\n{name}",
            f"if command -v coder >/dev/null; then\n{lines}\nfi",
            f"if [ -e {generator.choice(['absent', 'log'])} ]; then\n{lines}\nfi",
            f"if [ on = {generator.choice(['on', 'off'])} ]; then\n{lines}\nfi",
            f"echo ${{base64encode({json.dumps(lines)})}} | base64 -d >{name}\nbash {name} | cat",
            f"(\n{lines}\n) >/dev/null 2>&1 &",
        ]
    )


def generated(generator):
    parts = [[] for _ in range(generator.randint(2, 4))]
    for unit in UNITS:
        commands = [f"start {unit}", f"complete {unit}"]
        in_trap = f"coder exp sync start {unit}\ntrap 'coder exp sync complete {unit}' EXIT"
        text = in_trap if generator.random() < 0.25 else dressed(generator, commands)
        generator.choice(parts).append(text)
    for it in range(generator.randint(2, 4)):
        commands = [f"want w{it} {generator.choice(UNITS)}", f"start w{it}", f"complete w{it}"]
        generator.choice(parts).append(dressed(generator, commands))
    if generator.random() < 0.3:
        generator.choice(parts).append('[ -e log ] && echo "left - $SCRIPT" >>log && exit 0')
    texts = ["\n".join(["#!/bin/bash", *generator.sample(it, len(it)), "wait"]) for it in parts]
    blocks = [script(f"s{index}", f"<<EOT\n{it}\nEOT") for index, it in enumerate(texts)]
    if generator.random() < 0.5:
        run, after = generator.sample(range(len(parts)), 2)
        rule = f'rule {{\nrun = ["coder_script.s{run}"]\nafter = ["coder_script.s{after}"]\n}}'
        blocks.append(f'data "coder_script_order" "it" {{\n{rule}\n}}\n')
    return AGENT % "" + "".join(blocks)


def start_workspace(coder_ls, folder, env, order):
    """Gives the log, and the scripts that came to their end."""
    (folder / "log").touch()

    def run(address):
        before = [it["after"] for it in order["dependencies"] if it["run"] == address]
        if not all(runs[it].result() for it in before):
            return False
        text = output_of([coder_ls, "render", address], cwd=folder, env=env)
        own = {"PATH": f"{folder.parent}:{env['PATH']}", "SCRIPT": address}
        done = subprocess.run(
            ["bash", "-c", text], cwd=folder, env=env | own, start_new_session=True, check=False
        )
        return done.returncode >= 0

    waiting = {it["run"] for it in order["dependencies"]}
    runs = {}
    with ThreadPoolExecutor(8) as pool:
        for address in sorted((it["address"] for it in order["scripts"]), key=waiting.__contains__):
            runs[address] = pool.submit(run, address)
    log = [tuple(it.split()) for it in (folder / "log").read_text().splitlines()]
    return log, {address for address, it in runs.items() if it.result()}


def test_reported_waits_are_kept_and_endless_ones_do_not_end(coder_ls, tmp_path, scratch_env):
    write(tmp_path, {"coder": CODER})
    (tmp_path / "coder").chmod(0o755)

    def trial(seed):
        text = generated(random.Random(seed))
        folder = write(tmp_path / str(seed), {"main.tf": text})
        command = [coder_ls, "order", "--format=json"]
        order = json.loads(output_of(command, cwd=folder, env=scratch_env))
        found = findings(coder_ls, folder, scratch_env)
        log, ended = start_workspace(coder_ls, folder, scratch_env, order)
        kept = [it for it in order["waits"] if it["run"] in ended]
        kept = [it for it in kept if ("left", "-", it["run"]) not in log]
        for wait in kept:
            completed = log.index(("completed", wait["unit"], wait["after"]))
            assert ("passed", wait["unit"], wait["run"]) in log[completed:], text
        endless = [it["message"] for it in found if it["code"] == "endless-wait"]
        for message in endless:
            unit = re.search(r"unit `(\w+)` can never end", message)[1]
            assert all(it[:2] != ("completed", unit) for it in log), text
        return len(kept), len(endless)

    with ThreadPoolExecutor(8) as pool:
        kept, endless = map(sum, zip(*pool.map(trial, range(150)), strict=True))
    assert kept >= 20
    assert endless >= 20
