"""Fixtures for the tests that drive other programs. Start them with `tests/e2e/run`."""

import functools
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from author import Author
from registry import Registry

HERE = Path(__file__).resolve().parent
PROVIDER = Path(sys.prefix) / "bin" / "terraform-provider-coder"
PROVIDER_VERSION = "2.20.0"
# Completion writes a constraint on the version in src/schema/coder/modules.txt.
GIT_CLONE_VERSION = "2.0.3"


@pytest.fixture(scope="session")
def repository():
    return HERE.parent.parent


@pytest.fixture(scope="session")
def coder_ls():
    if "CODER_LS" not in os.environ:
        pytest.fail("CODER_LS is not set; start the tests with tests/e2e/run", pytrace=False)
    return Path(os.environ["CODER_LS"])


@pytest.fixture(scope="session")
def tool():
    """`tool(name)` gives a program's path, and installs the program if it is missing."""

    @functools.cache
    def find(name):
        return Path(output_of([HERE / "tool", name], timeout=1800).strip())

    return find


@pytest.fixture(scope="session")
def terraform(tool):
    return tool("terraform")


@pytest.fixture(scope="session")
def tofu(tool):
    return tool("tofu")


@pytest.fixture(scope="session")
def nvim(tool):
    return tool("nvim")


@pytest.fixture(scope="session", params=["terraform", "tofu"])
def engine(request, tool):
    """The path of each engine in turn; `engine.name` tells which."""
    return tool(request.param)


@pytest.fixture
def scratch_env(tmp_path_factory):
    """An environment with a new home and none of the user's settings."""
    return isolated_env(tmp_path_factory.mktemp("home"))


@pytest.fixture
def registry():
    """An empty registry of modules on the loopback address."""
    server = Registry()
    yield server
    server.close()


@pytest.fixture(scope="session")
def dev_overrides_env(tmp_path_factory):
    """An environment in which the engines use the stand-in provider without `init`."""
    home = tmp_path_factory.mktemp("dev-overrides")
    return engine_env(home, f'dev_overrides {{ "coder/coder" = "{PROVIDER.parent}" }}')


@pytest.fixture(scope="session")
def filesystem_mirror_env(tmp_path_factory):
    """An environment in which `init` installs the stand-in provider from a local folder."""
    home = tmp_path_factory.mktemp("filesystem-mirror")
    mirror = home / "mirror"
    machine = platform.machine()
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    for host in ("registry.terraform.io", "registry.opentofu.org"):
        folder = mirror / host / "coder/coder" / PROVIDER_VERSION / f"{sys.platform}_{architecture}"
        folder.mkdir(parents=True)
        shutil.copy(PROVIDER, folder / f"{PROVIDER.name}_v{PROVIDER_VERSION}")
    return engine_env(home, f'filesystem_mirror {{ path = "{mirror}" }}')


@pytest.fixture
def author(coder_ls, tmp_path, filesystem_mirror_env):
    return Author(coder_ls, tmp_path, filesystem_mirror_env)


@pytest.fixture
def editor_env(scratch_env, filesystem_mirror_env, terraform, registry):
    """A new home, in which an editor's server can plan with Terraform and the stand-in provider.

    The registry on the loopback address stands for Coder's, and has one module.
    """
    module = (HERE / "git-clone/main.tf").read_text("utf-8")
    registry.publish("coder/git-clone/coder", GIT_CLONE_VERSION, {"main.tf": module})
    config = Path(scratch_env["HOME"]) / "cli.tfrc"
    providers = Path(filesystem_mirror_env["TF_CLI_CONFIG_FILE"]).read_text("utf-8")
    config.write_text(providers + registry.host_block("registry.coder.com"), encoding="utf-8")
    path = os.pathsep.join([str(terraform.parent), scratch_env["PATH"]])
    return filesystem_mirror_env | scratch_env | {"PATH": path, "TF_CLI_CONFIG_FILE": str(config)}


@pytest.fixture(scope="session")
def plan(tmp_path_factory, dev_overrides_env):
    """`plan(engine, template)` plans a copy of the template and gives the plan JSON's path.

    Further arguments go to the `plan` command, and `env` adds variables for the provider.
    """

    def plan_copy(engine, template, *arguments, env=None):
        folder = tmp_path_factory.mktemp("plan")
        copy = shutil.copytree(template, folder / "template")
        run = functools.partial(output_of, cwd=copy, env=dev_overrides_env | (env or {}))
        # `get` would try to download again the modules that a template brings with it.
        if not (copy / ".terraform/modules/modules.json").exists():
            run([engine, "get", "-no-color"])
        run([engine, "plan", "-no-color", f"-out={folder / 'plan.bin'}", *arguments])
        path = folder / "plan.json"
        path.write_text(run([engine, "show", "-json", folder / "plan.bin"]), encoding="utf-8")
        return path

    return plan_copy


def engine_env(home, installation_method):
    # With no `direct` method listed, the engines ask no registry for a provider.
    config = home / "cli.tfrc"
    config.write_text(f"provider_installation {{\n  {installation_method}\n}}\n", encoding="utf-8")
    return isolated_env(home) | {"TF_CLI_CONFIG_FILE": str(config), "TF_INPUT": "0"}


def isolated_env(home):
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "CHECKPOINT_DISABLE": "1",
        # OpenTofu 1.11 can crash when it plans an orphan while it expands a module call.
        "TF_CLI_ARGS_plan": "-parallelism=1",
        "TF_CLI_ARGS_apply": "-parallelism=1",
    }
    for kind in ("cache", "config", "data", "state"):
        (home / kind).mkdir()
        env[f"XDG_{kind.upper()}_HOME"] = str(home / kind)
    return env


def output_of(command, timeout=300, **options):
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=timeout, check=False, **options
    )
    if result.returncode != 0:
        shown = " ".join(map(str, command))
        pytest.fail(f"{shown} failed:\n{result.stdout}{result.stderr}", pytrace=False)
    return result.stdout
