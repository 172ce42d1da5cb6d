"""`coder-ls get` and `coder-ls plan` with the real engines, and what the cache then tells."""

import hashlib
import json
import os
import select
import shutil
import signal
import stat
import subprocess
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest
from author import Author, contents
from conftest import PROVIDER, PROVIDER_VERSION, engine_env
from lsp_client import Client

MARKER = "MARKER-5e1f"

HEAD = """
terraform {
  required_providers {
    coder = { source = "coder/coder" }
  }
}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" { input = coder_agent.main.init_script }
data "coder_workspace_owner" "me" {}
output "owner" { value = data.coder_workspace_owner.me.name }
"""


def script(name, repetition="", body='"true"', agent="coder_agent.main.id"):
    return f"""
resource "coder_script" "{name}" {{
  {repetition}
  agent_id     = {agent}
  display_name = "Script"
  run_on_start = true
  script       = {body}
}}
"""


def rule(run, after):
    return f"""
data "coder_script_order" "boot" {{
  rule {{
    run   = [{json.dumps(run)}]
    after = [{json.dumps(after)}]
  }}
}}
"""


def keyed_by_owner(*more_keys):
    keys = ", ".join(["data.coder_workspace_owner.me.name", *more_keys])
    return script("home", f"for_each = toset([{keys}])")


WRONG_KEY = script("shell") + rule("coder_script.shell", 'coder_script.home["root"]')
MODULE = HEAD.partition("resource")[0] + 'variable "agent_id" {}\n'


@pytest.fixture
def developer(coder_ls, tmp_path, dev_overrides_env):
    return Author(coder_ls, tmp_path, dev_overrides_env)


def test_a_plan_finds_a_wrong_key_and_touches_nothing(author, engine):
    author.write("../shared/main.tf", MODULE + script("base", agent="var.agent_id"))
    author.write("../keys.txt", "beside")
    secret = f'variable "token" {{\n  sensitive = true\n  default = "{MARKER}-variable"\n}}\n'
    main = author.write(
        "main.tf",
        HEAD
        + keyed_by_owner("local.extra")
        + WRONG_KEY
        + secret
        + script("login", body=f'"echo {MARKER}-body ${{var.token}}"')
        + script("notes", body='file("../keys.txt")')
        + script("leaky", "for_each = toset([nonsensitive(var.token), local.owner])")
        + 'module "shared" {\n  source = "../shared"\n  agent_id = coder_agent.main.id\n}\n'
        + 'locals {\n  extra = "shared"\n  owner = data.coder_workspace_owner.me.name\n}\n'
        + 'terraform {\n  backend "local" { path = "../real.tfstate" }\n}\n',
    )
    # Either state would fail a plan that read it.
    author.write("../real.tfstate", "not a state")
    author.write("terraform.tfstate", "not a state")
    author.env |= {"CODER_WORKSPACE_OWNER": "root", "TF_CLI_ARGS_plan": "-destroy"}
    author.env |= {"TF_LOG": "trace", "TF_LOG_PATH": str(author.projects / "engine.log")}
    author.env |= {"TF_WORKSPACE": "other", "CODER_LS_LOG": "trace"}
    assert "unknown-instance" not in author.codes()

    before = contents(author.projects)
    output, progress = author.run("plan", "--engine-path", engine)
    assert "is cached" in output
    assert f"Running `{engine.name} plan`" in progress
    assert contents(author.projects) == before
    assert author.left_behind() == []

    [fault] = [it for it in author.diagnostics() if it["code"] == "unknown-instance"]
    assert fault["severity"] == "error"
    assert "default" in fault["message"] and "plan" in fault["message"]
    assert "module.shared.coder_script.base" in author.scripts()
    assert "unknown-instance" not in author.codes("--no-cache")

    files = {path: content for path, content in author.cache_files().items() if path.is_file()}
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert not any(MARKER.encode() in content for content in files.values())
    assert MARKER not in author.said

    text = main.read_text(encoding="utf-8")
    main.write_text("# A comment.\n" + text.replace('"true"', '"false"'), encoding="utf-8")
    assert "unknown-instance" in author.codes()
    main.write_text(text.replace('extra = "shared"', 'extra = "root"'), encoding="utf-8")
    assert "unknown-instance" not in author.codes()
    main.write_text(text, encoding="utf-8")
    assert "unknown-instance" in author.codes()

    author.run("plan", "--clear")
    assert "unknown-instance" not in author.codes()


def test_a_plan_takes_the_chosen_inputs_and_no_inherited_ones(developer, engine):
    parameters = "".join(
        f'data "coder_parameter" "{name}" {{\n  name = "{name}"\n  default = "{name}"\n}}\n'
        for name in ("chosen", "preset", "inherited")
    )
    keys = [f"data.coder_parameter.{name}.value" for name in ("chosen", "preset", "inherited")]
    keys += ["var.text", "var.list[0]", "var.filed", "var.plain", "var.untyped"]
    developer.write(
        "main.tf",
        HEAD
        + keyed_by_owner(*keys, "data.coder_workspace_owner.me.groups[0]")
        + parameters
        + 'data "coder_workspace_preset" "big" {\n  name = "Big"\n'
        + '  parameters = { preset = "by preset", chosen = "overruled" }\n}\n'
        + 'variable "text" {}\nvariable "list" { type = list(string) }\nvariable "filed" {}\n'
        + 'variable "plain" { default = "plain" }\nvariable "untyped" { default = [1] }\n',
    )
    developer.write("terraform.tfvars", 'text = "overruled"\n')
    values = developer.write("../values.tfvars", 'filed = "by file"\n')
    inherited = "by environment"
    developer.env |= {"TF_VAR_plain": inherited, parameter_variable("inherited"): inherited}
    inputs = ["--preset", "Big", "--parameter", "chosen=by flag", "--var-file", values]
    inputs += ["--var", "text=é ${as} is", "--var", 'list=["listed"]']

    developer.run("plan", "--engine-path", engine, *inputs)
    expected = ["Everyone", "[1]", "by file", "by flag", "by preset", "default", "inherited"]
    expected += ["listed", "plain", "é $${as} is"]
    assert developer.scripts(*inputs) == [f'coder_script.home["{key}"]' for key in expected]
    assert developer.scripts(*inputs, "--parameter", "chosen=other") == []


def parameter_variable(name):
    return "CODER_PARAMETER_" + hashlib.sha256(name.encode()).hexdigest()


@pytest.mark.parametrize("data_folder", [None, "../data"])
def test_get_downloads_a_module(author, engine, data_folder):
    call = author.publish(MODULE + script("clone", agent="var.agent_id"))
    author.write(
        "main.tf", HEAD + call + script("shell") + rule("coder_script.shell", "module.tools")
    )
    author.env |= {"TF_DATA_DIR": data_folder} if data_folder else {}
    assert author.codes() == ["module-not-installed"] * 2

    author.run("get", "--engine-path", engine)
    assert author.codes() == []
    assert "module.tools.coder_script.clone" in author.scripts()
    assert (author.template / (data_folder or ".terraform") / "modules/modules.json").exists()
    assert (author.template / ".terraform").exists() == (data_folder is None)


def test_get_takes_a_folder_of_templates(author, engine):
    call = author.publish(MODULE + script("clone", agent="var.agent_id"))
    for name, text in {"a": call.replace("ref=v1", "ref=v2"), "b": call, "c": ""}.items():
        (author.template / name).mkdir()
        author.write(f"{name}/main.tf", HEAD + text)
    _, reason = author.run("get", "--engine-path", engine, status=2)
    assert "1 of 2 folders failed" in reason
    assert (author.template / "b/.terraform/modules/tools").exists()
    assert not (author.template / "c/.terraform").exists()


def test_a_plan_sees_only_the_files_that_a_push_uploads(author, engine):
    author.write("main.tf", HEAD + script("each", 'for_each = fileset(path.module, "*rc")'))
    author.write(".vimrc", "")
    author.write("zshrc", "")
    author.run("plan", "--engine-path", engine)
    assert author.scripts() == ['coder_script.each["zshrc"]']


def test_a_plan_sees_into_a_module_that_is_not_downloaded(author, engine):
    call = author.publish(MODULE + script("clone", agent="var.agent_id"))
    author.write("main.tf", HEAD + call)
    author.run("plan", "--engine-path", engine)
    assert author.scripts() == ["module.tools.coder_script.clone"]
    assert [path.name for path in author.template.iterdir()] == ["main.tf"]

    author.write("main.tf", HEAD + call.replace("ref=v1", "ref=v2"))
    assert author.scripts() == []
    _, reason = author.run("get", "--engine-path", engine, status=2)
    assert "main.tf:14: Failed to download module" in reason and "v2" in reason


def test_a_plan_uses_what_init_has_installed(author, engine, tmp_path):
    owner = 'data "coder_workspace_owner" "me" {}\n'
    home = keyed_by_owner().replace("coder_agent.main.id", "var.agent_id")
    author.write("main.tf", HEAD + author.publish(MODULE + owner + home))
    author.env |= {"TF_DATA_DIR": str(author.projects / "data")}
    subprocess.run([engine, "init"], cwd=author.template, env=author.env, check=True)
    lock_file = author.template / ".terraform.lock.hcl"
    locked = lock_file.rename(tmp_path / "lock")
    author.run("plan", "--engine-path", engine)
    assert not lock_file.exists()
    locked.rename(lock_file)
    author.run("plan", "--clear")

    # Now neither the module nor the provider can be had again.
    shutil.rmtree(author.projects / "tools")
    config = tmp_path / "empty.tfrc"
    config.write_text(
        f'provider_installation {{\n filesystem_mirror {{ path = "{author.scratch}" }}\n}}\n'
    )
    author.env |= {"TF_CLI_CONFIG_FILE": str(config)}

    before = contents(author.projects)
    author.run("plan", "--engine-path", engine)
    assert author.scripts() == ['module.tools.coder_script.home["default"]']
    assert contents(author.projects) == before

    shutil.rmtree(author.projects / "data/providers")
    _, reason = author.run("plan", "--engine-path", engine, status=2)
    assert f"`{engine.name} init` failed" in reason and "coder/coder" in reason


def test_two_plans_at_once_leave_a_whole_cache_which_a_failed_plan_keeps(developer, engine):
    variables = (
        f'variable "key" {{}}\nvariable "token" {{\n sensitive = true\n default = "{MARKER}"\n}}\n'
    )
    developer.write("main.tf", HEAD + keyed_by_owner("var.key") + variables)
    runs = [developer.start("plan", "--engine-path", engine, "--var", f"key={it}") for it in "ab"]
    assert [(run.communicate(timeout=300), run.returncode)[1] for run in runs] == [0, 0]
    for key in "ab":
        assert f'coder_script.home["{key}"]' in developer.scripts("--var", f"key={key}")

    good = developer.cache_files()
    option = '  option {\n    name = "a"\n    value = "a"\n  }\n'
    developer.write(
        "bad.tf",
        f'data "coder_parameter" "p" {{\n  name = "p"\n  default = var.token\n{option}}}\n',
    )
    _, reason = developer.run("plan", "--engine-path", engine, "--var", "key=a", status=2)
    assert "bad.tf:1: No option of 'p' offers '(sensitive)'" in reason
    assert MARKER not in developer.said
    assert developer.cache_files() == good
    assert developer.left_behind() == []


def test_a_failed_plan_shows_no_secret_however_the_engine_spells_it(developer, engine):
    texts = [f'{MARKER}"a', f"{MARKER}\nb\n", f"{MARKER}  c", f"{MARKER}\\d\t<é>"]
    uses = [f"var.tokens[{index}]" for index in range(len(texts))]
    uses += ["base64encode(var.tokens[0])", "upper(var.tokens[0])"]
    uses += ["data.coder_parameter.masked.value"]
    calls = ", ".join(f"parseint({use}, 10)" for use in uses)
    developer.write(
        "main.tf",
        HEAD
        + f'variable "tokens" {{\n  type = any\n  sensitive = true\n  default = {json.dumps(texts)}\n}}\n'
        + 'data "coder_parameter" "masked" {\n  name = "masked"\n'
        + "  styling = jsonencode({ mask_input = true })\n}\n"
        + f"locals {{ numbers = [{calls}] }}\n",
    )
    choice = f'masked={MARKER}"f'
    _, reason = developer.run("plan", "--engine-path", engine, "--parameter", choice, status=2)
    assert reason.count('cannot parse "(sensitive)" as a base 10 integer') == len(uses), reason

    # The engine finds this one while it validates, and goes no further.
    developer.write("main.tf", f'locals {{ number = parseint(sensitive("{MARKER}"), 10) }}\n')
    _, reason = developer.run("plan", "--engine-path", engine, status=2)
    assert 'cannot parse "(sensitive)"' in reason
    assert "MARKER" not in developer.said


def test_a_plan_with_a_deposed_object_is_read(developer, engine):
    developer.write("main.tf", HEAD + keyed_by_owner())
    options = {"cwd": developer.template, "env": developer.env, "capture_output": True}
    subprocess.run([engine, "apply", "-auto-approve"], check=True, **options)
    state = json.loads((developer.template / "terraform.tfstate").read_text(encoding="utf-8"))
    [instances] = [it["instances"] for it in state["resources"] if it["type"] == "coder_script"]
    instances.append(instances[0] | {"deposed": "00000001"})
    developer.write("terraform.tfstate", json.dumps(state))
    subprocess.run([engine, "plan", "-out=plan.bin"], check=True, **options)
    shown = subprocess.run([engine, "show", "-json", "plan.bin"], check=True, **options).stdout
    assert b"deposed_key" in shown
    saved = developer.write("../plan.json", shown.decode())
    assert developer.scripts("--plan", saved) == ['coder_script.home["default"]']


def test_a_plan_from_elsewhere_is_imported_without_its_values(author, engine, plan):
    variable = 'variable "n" { default = 1 }\nvariable "token" { default = "" }\n'
    author.write(
        "main.tf", HEAD + keyed_by_owner() + WRONG_KEY + variable + script("many", "count = var.n")
    )
    made = plan(engine, author.template, "-var=n=2", f"-var=token={MARKER}")
    # As PowerShell saves it.
    saved = author.projects / "plan.json"
    saved.write_text(made.read_text(encoding="utf-8"), encoding="utf-16")
    named = author.scripts("--plan", saved)
    assert "coder_script.many[1]" in named

    author.run("plan", "--from", saved)
    saved.unlink()
    assert author.scripts() == named
    assert author.codes() == ["unknown-instance", "unused-variable"]
    assert "coder_script.many[2]" in author.scripts("--var", "n=3")
    assert not any(MARKER.encode() in (it or b"") for it in author.cache_files().values())

    [cache] = [path for path in author.cache_files() if path.suffix == ".jsonl"]
    whole = cache.read_bytes()
    for damaged, cause in [
        (whole[:-40], "cut short"),
        (whole.replace(b"default", b"defaulx"), "corrupt"),
        (whole.replace(b'"format":1', b'"format":2'), "newer coder-ls"),
    ]:
        cache.write_bytes(damaged)
        output, log = author.run("check")
        assert "unknown-instance" not in output
        assert "ignoring the plan cache" in log and cause in log


def test_other_outputs_of_the_engine_are_refused(developer, engine, repository):
    # Without a provider to start, each step is quick.
    developer.write(
        "main.tf", 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n'
    )

    def output(name, *arguments):
        options = {"cwd": developer.template, "env": developer.env, "stdout": subprocess.PIPE}
        path = developer.projects / name
        path.write_bytes(subprocess.run([engine, *arguments], check=True, **options).stdout)
        return path

    def shown(name, *flags):
        output("log", "plan", f"-out={name}.bin", *flags)
        return output(f"{name}.json", "show", "-json", f"{name}.bin")

    refused = {
        output("stream.json", "plan", "-json", "-out=plan.bin"): "stream of messages",
        developer.template / "plan.bin": "binary plan",
        shown("targeted", "-target=terraform_data.a"): "-target",
        shown("nothing-to-destroy", "-destroy"): "destroy plan",
        output("log", "apply", "plan.bin"): "not JSON",
        developer.template / "terraform.tfstate": "a state",
        output("state.json", "show", "-json"): "a state",
        repository / "fixtures/conformance/cases/count-instances/plan.json": "another template",
        shown("destroy", "-destroy"): "destroy plan",
    }
    for path, cause in refused.items():
        for command in (["plan", "--from"], ["check", "--plan"]):
            _, reason = developer.run(*command, path, status=2)
            assert cause in reason and path.name in reason
    assert developer.cache_files() == {}


def test_no_file_of_the_repository_is_taken_for_the_engine(author):
    author.write("main.tf", HEAD + author.publish(MODULE))
    for name in ("terraform", "tofu"):
        author.write(name, "#!/bin/sh\n: > ran\n").chmod(0o755)
    author.env |= {"PATH": f".::{author.scratch}"}
    author.run("check")
    for command in ("get", "plan"):
        _, reason = author.run(command, status=2)
        assert "cannot find `terraform` or `tofu` on PATH" in reason
    author.write(".coder-ls.toml", f'engine_path = "{author.template / "tofu"}"\n')
    _, reason = author.run("plan", status=2)
    assert "unknown field `engine_path`" in reason
    assert not (author.template / "ran").exists()


@pytest.mark.parametrize("end", ["interrupt", "kill", "time limit"])
def test_a_long_run_leaves_nothing_behind(author, engine, tmp_path, end):
    """The provider never answers, and holds a pipe open for as long as it lives."""
    pipe = tmp_path / "alive"
    os.mkfifo(pipe)
    provider = author.write(
        "../bin/terraform-provider-coder", f"#!/bin/sh\nexec sleep 600 3> '{pipe}'\n"
    )
    provider.chmod(0o755)
    config = tmp_path / "stuck.tfrc"
    overrides = f'dev_overrides {{ "coder/coder" = "{provider.parent}" }}'
    config.write_text(f"provider_installation {{\n  {overrides}\n}}\n", encoding="utf-8")
    author.env |= {"TF_CLI_CONFIG_FILE": str(config)}
    author.write("main.tf", HEAD)

    limit = ["--timeout", "8"] if end == "time limit" else []
    run = author.start("plan", "--engine-path", engine, *limit)
    with ThreadPoolExecutor() as pool:
        alive = pool.submit(pipe.open, "rb")
        ended = pool.submit(run.communicate)
        wait([alive, ended], return_when=FIRST_COMPLETED)
        if not alive.done():
            pipe.open("wb").close()
            pytest.fail(f"the provider never started: {ended.result()}")
        [scratch] = author.left_behind()
        if end != "time limit":
            run.send_signal(signal.SIGINT if end == "interrupt" else signal.SIGKILL)
        _, reason = ended.result(timeout=30)
        assert select.select([alive.result()], [], [], 30)[0], "the provider is still running"
        alive.result().close()

    if end == "kill":
        # No event tells of the guard's end, since it is not this process's child.
        deadline = time.monotonic() + 30
        while scratch.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
    else:
        assert run.returncode == 2
        assert ("cancelled" if end == "interrupt" else "time limit of 8 s") in reason
    assert not scratch.exists()
    assert author.cache_files() == {}


# The built-in schema has it, and the stand-in provider does not.
UNKNOWN_TO_STAND_IN = 'output "login" { value = data.coder_workspace_owner.me.login_type }\n'


@pytest.mark.parametrize("command", [["get", "--providers"], ["plan"]])
def test_a_cached_schema_serves_all_templates(author, command, engine):
    author.write("main.tf", HEAD)
    author.write("../other/main.tf", HEAD + UNKNOWN_TO_STAND_IN)
    before = contents(author.projects)
    assert author.codes("../other") == []

    author.run(*command, "--engine-path", engine)
    assert contents(author.projects) == before
    assert author.codes("../other") == ["unknown-attribute"]
    assert author.codes("../other", "--no-cache") == []

    lock = 'provider "registry.terraform.io/coder/coder" { version = "2.17.0" }'
    author.write("../other/.terraform.lock.hcl", lock)
    assert author.codes("../other") == []


@pytest.mark.parametrize("suffix", ["", f"_v{PROVIDER_VERSION}"])
def test_an_overrides_schema_serves_its_template_until_a_release_is_fetched(author, engine, suffix):
    build = author.write(f"../build/{PROVIDER.name}{suffix}", "")
    shutil.copy(PROVIDER, build)
    home = author.projects / "home"
    home.mkdir()
    overrides = engine_env(home, f'dev_overrides {{ "coder/coder" = "{build.parent}" }}')
    released = author.env
    author.write("main.tf", HEAD)
    author.write("../other/main.tf", HEAD + UNKNOWN_TO_STAND_IN)

    author.env = released | {"TF_CLI_CONFIG_FILE": overrides["TF_CLI_CONFIG_FILE"]}
    author.run("plan", "--engine-path", engine)
    assert author.codes("../other") == []
    author.write("login.tf", UNKNOWN_TO_STAND_IN)
    [fault] = author.diagnostics()
    assert "in the build under `dev_overrides`" in fault["message"]

    author.env = released
    author.run("get", "--providers", "--engine-path", engine)
    [fault] = author.diagnostics()
    assert "dev_overrides" not in fault["message"]


def test_an_override_is_not_taken_for_the_locked_release(author, dev_overrides_env, engine):
    author.write("main.tf", HEAD)
    subprocess.run([engine, "init"], cwd=author.template, env=author.env, check=True)
    output, _ = author.run("get", "--providers", "--engine-path", engine)
    assert "`coder/coder` 2.20.0" in output

    author.env["TF_CLI_CONFIG_FILE"] = dev_overrides_env["TF_CLI_CONFIG_FILE"]
    output, _ = author.run("get", "--providers", "--engine-path", engine)
    assert "`coder/coder` (overridden, so for this template alone)" in output


@pytest.mark.parametrize("where", ["source", "nowhere", "download"])
def test_every_step_gets_a_variable_that_is_read_before_the_plan(author, engine, where):
    const = "const = true" if engine.name == "terraform" else ""
    variable = f'variable "part" {{\n  type = string\n  {const}\n}}\n'
    call = 'module "part" { source = "./${var.part}" }\n'
    if where == "download":
        author.write("../tools/inner/main.tf", "")
        call = author.publish(variable + call).replace(
            "agent_id = coder_agent.main.id", "part = var.part"
        )
    author.write("inner/main.tf", "")
    author.write(
        "main.tf", HEAD + keyed_by_owner() + variable + ("" if where == "nowhere" else call)
    )
    for command in (["plan"], ["get", "--providers"]):
        author.run(*command, "--engine-path", engine, "--var", "part=inner")
    assert author.scripts("--var", "part=inner") == ['coder_script.home["default"]']


def test_a_plan_is_encrypted_with_a_chosen_variable(author, tofu):
    encryption = """
variable "passphrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "own" { passphrase = var.passphrase }
    method "aes_gcm" "own" { keys = key_provider.pbkdf2.own }
    state { method = method.aes_gcm.own }
    plan { method = method.aes_gcm.own }
  }
}
"""
    author.write("main.tf", HEAD + keyed_by_owner() + encryption)
    choice = ["--var", f"passphrase={MARKER}-of-some-length"]
    for command in (["get", "--providers"], ["plan"]):
        author.run(*command, "--engine-path", tofu, *choice)
    assert author.scripts(*choice) == ['coder_script.home["default"]']
    assert MARKER not in author.said


@pytest.mark.parametrize("start", [".", "nested"])
def test_relative_paths_in_the_environment_outlast_the_copy(author, engine, start):
    """They start at the current folder, or else at the template."""
    author.write("nested/main.tf", HEAD)
    folder = author.template / start
    shutil.copy(author.env["TF_CLI_CONFIG_FILE"], folder / ".cli.tfrc")
    (folder / ".plugins").mkdir()
    author.env |= {"TF_CLI_CONFIG_FILE": ".cli.tfrc", "TF_PLUGIN_CACHE_DIR": ".plugins"}
    author.run("plan", "nested", "--engine-path", engine)
    assert list(folder.glob(".plugins/*/coder/coder"))


def test_get_follows_an_unsaved_call_and_an_unsaved_ref(author, engine):
    call = author.publish(MODULE + script("first", agent="var.agent_id"))
    author.publish(MODULE + script("second", agent="var.agent_id"), tag="v2")
    main = author.write("main.tf", HEAD)
    folder = author.template / ".terraform/modules"
    for tag, name in [("v1", "first"), ("v2", "second")]:
        text = HEAD + call.replace("ref=v1", f"ref={tag}")
        with Client(author.program, author.template, author.env) as editor:
            editor.synchronize(main, unsaved=text)
            settings = {"coder-ls": {"enginePath": str(engine)}}
            editor.send(
                {"method": "workspace/didChangeConfiguration", "params": {"settings": settings}}
            )
            command = {"command": "coder-ls.get", "arguments": [main.as_uri()]}
            assert "are downloaded" in editor.request("workspace/executeCommand", command)
        assert name in (folder / "tools/main.tf").read_text(encoding="utf-8")
        assert main.read_text(encoding="utf-8") == HEAD

    manifest = json.loads((folder / "modules.json").read_text(encoding="utf-8"))
    assert {it["Dir"] for it in manifest["Modules"]} == {".", ".terraform/modules/tools"}
    author.write("main.tf", text)
    assert author.scripts() == ["module.tools.coder_script.second"]
