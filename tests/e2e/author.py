"""A user of the command line."""

import json
import subprocess


class Author:
    """Someone with a folder of projects, a cache and a temporary folder of their own."""

    def __init__(self, program, top, env):
        self.program, self.projects, self.scratch = program, top / "projects", top / "tmp"
        self.template, self.cache = self.projects / "template", top / "cache"
        self.template.mkdir(parents=True)
        self.scratch.mkdir()
        self.env = env | {"XDG_CACHE_HOME": str(self.cache), "TMPDIR": str(self.scratch)}
        self.said = ""

    def write(self, name, text):
        path = self.template / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def start(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(
            [self.program, *arguments], cwd=self.template, env=self.env, **pipes
        )

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        output, errors = process.communicate(timeout=300)
        self.said += output + errors
        assert status in (None, process.returncode), output + errors
        return output, errors

    def diagnostics(self, *arguments):
        output, _ = self.run("check", "--format", "json", *arguments, status=None)
        return json.loads(output)["diagnostics"]

    def codes(self, *arguments):
        return [it["code"] for it in self.diagnostics(*arguments)]

    def scripts(self, *arguments):
        output, _ = self.run("order", "--format", "json", *arguments, status=None)
        return [it["address"] for it in json.loads(output)["scripts"]]

    def cache_files(self):
        return contents(self.cache / "coder-ls")

    def left_behind(self):
        return list(self.scratch.glob("coder-ls-*"))

    def publish(self, text, tag="v1"):
        """Makes a module's Git repository, and gives a call of it."""
        folder = self.projects / "tools"
        self.write("../tools/main.tf", text)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], [*identity, "commit", "-m", tag], ["tag", tag]):
            subprocess.run(
                ["git", *step], cwd=folder, env=self.env, check=True, capture_output=True
            )
        source = f"git::{folder.as_uri()}?ref={tag}"
        return f'module "tools" {{\n  source = "{source}"\n  agent_id = coder_agent.main.id\n}}\n'


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
