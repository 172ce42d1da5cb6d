"""`coder-ls get` against a registry on the loopback address, beside the real engines."""

import datetime
import ipaddress
import json
import os
import shutil
import ssl
import threading
from pathlib import Path

import pytest
from author import contents
from conftest import output_of
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from registry import Link, Registry, tar_gz, zipped
from test_plans import HEAD, MODULE, rule, script

HOST = "modules.test"
TOOLS = "team/tools/coder"
TOKEN = "TOKEN-7c2e"


def call(version=None, source=f"{HOST}/{TOOLS}", label="tools", agent="coder_agent.main.id"):
    version = f'version = "{version}"' if version else ""
    return f'module "{label}" {{\n  source = "{source}"\n  {version}\n  agent_id = {agent}\n}}\n'


def module(name="install", more=""):
    return {"main.tf": MODULE + script(name, agent="var.agent_id") + more}


@pytest.fixture
def user(author, registry, tmp_path):
    """An author with no engine on PATH, whose only registry is the test's."""
    author.configuration = tmp_path / "cli.tfrc"
    mirror = Path(author.env["TF_CLI_CONFIG_FILE"]).read_text(encoding="utf-8")
    author.configuration.write_text(mirror + registry.host_block(HOST), encoding="utf-8")
    author.env |= {"TF_CLI_CONFIG_FILE": str(author.configuration), "PATH": str(tmp_path)}
    registry.publish(TOOLS, "1.0.0", module())
    author.write("main.tf", HEAD + call("1.0.0"))
    return author


def releases(user):
    folder = user.cache / "coder-ls/registry-modules-1"
    return sorted(it for it in folder.glob("*") if it.is_dir())


def errors(user):
    return [it["code"] for it in user.diagnostics() if it["severity"] == "error"]


def run_engine(user, engine, *arguments):
    return output_of([engine, *arguments], cwd=user.template, env=user.env)


def test_one_download_serves_every_template(user, registry):
    nested = call("~> 2.0", f"{HOST}/team/base/coder", "base", "var.agent_id")
    registry.publish(TOOLS, "1.1.0", module(more=nested))
    registry.publish("team/base/coder", "2.3.0", module("prepare"))
    user.write("main.tf", HEAD + call("~> 1.0"))
    user.write("../other/main.tf", HEAD + call("1.1.0").replace("agent_id =", "agent ="))
    assert user.run("check", "--deny-unchecked", status=1) and not registry.requests

    before = contents(user.projects)
    user.run("get", "..")
    assert contents(user.projects) == before
    assert len(set(registry.requests)) == len(registry.requests) == 6
    assert sorted(user.scripts()) == [
        "module.tools.coder_script.install",
        "module.tools.module.base.coder_script.prepare",
    ]
    user.run("check", "--deny-unchecked", "--deny-warnings", "--no-cache")
    assert "has no variable `agent`" in user.run("check", "../other", status=1)[0]

    registry.requests.clear()
    user.run("get", "..")
    assert all(path.endswith("/versions") for path, _ in registry.requests)


def test_a_module_reads_its_own_files(user, registry):
    body = 'templatefile("${path.module}/run.sh", { word = "there" })'
    main = MODULE + script("install", body=body, agent="var.agent_id")
    registry.publish(TOOLS, "1.0.0", {"main.tf": main, "run.sh": "#!/bin/sh\necho ${word}\n"})
    user.run("get")
    assert user.codes() == []
    assert "echo there" in user.run("render", "module.tools.coder_script.install")[0]


def test_the_engines_pick_the_same_version_and_files(user, registry, engine):
    versions = ["0.9.0", "1.0.0", "1.0.9", "1.0.10", "1.2.0", "2.0.0-rc.1", "2.0.0", "3.0.0-beta"]
    forms = [
        (tar_gz, ".tar.gz", ""),
        (zipped, ".zip", ""),
        (tar_gz, "?archive=tgz", ""),
        (tar_gz, ".tar.gz//top", "top/"),
        (zipped, ".zip//a/b", "a/b/"),
    ]
    for index, version in enumerate(versions):
        pack, suffix, top = forms[index % len(forms)]
        files = module() | {"version": version, "sub/ü.txt": "text"}
        files |= {"link": Link("version")} if pack is tar_gz else {}
        registry.publish(TOOLS, version, {top + k: v for k, v in files.items()}, pack, suffix)
    constraints = [None, "2.0.0-rc.1", ">= 2.0.0-rc.1", "~> 1", "~> 1.0.0", "v1.2", "> 0.9, < 1.2"]
    constraints += ["= 1.0", "!= 2.0.0", "< 2.0", "<= 1.0.9", "~> 1.0", "< 1", "=3.0.0-beta"]
    calls = [call(it, label=f"m{index}") for index, it in enumerate(constraints)]
    user.write("main.tf", HEAD + "".join(calls))
    run_engine(user, engine, "get")
    manifest = json.loads((user.template / ".terraform/modules/modules.json").read_text())
    installed = shutil.move(user.template / ".terraform", user.projects / ".terraform")

    def files_in(folder):
        return {it.relative_to(folder): text for it, text in contents(folder).items()}

    for entry in filter(lambda it: it["Key"], manifest["Modules"]):
        constraint = constraints[int(entry["Key"][1:])]
        shutil.rmtree(user.cache, ignore_errors=True)
        user.write("main.tf", HEAD + call(constraint))
        user.run("get")
        [release] = releases(user)
        assert release.name.endswith("@" + entry["Version"]), constraint
        note = json.loads((release / "release.json").read_text())
        [theirs] = Path(installed).parent.glob(entry["Dir"])
        assert files_in(release / "files" / note["module"]) == files_in(theirs)


def test_an_installed_module_that_fits_wins(user, registry, terraform):
    user.write("main.tf", HEAD + call("~> 1.0"))
    run_engine(user, terraform, "get")
    registry.publish(TOOLS, "1.1.0", module("newer"))
    user.write("../other/main.tf", HEAD + call("~> 1.0"))
    user.run("get", "..")
    assert user.scripts() == ["module.tools.coder_script.install"]
    assert user.scripts("../other") == ["module.tools.coder_script.newer"]


def test_a_plan_takes_the_cached_module_without_the_registry(user, registry, engine):
    inner = 'module "inner" {\n  source = "./inner"\n  agent_id = var.agent_id\n}\n'
    owner = 'data "coder_workspace_owner" "me" {}\n'
    keyed = script(
        "home", "for_each = toset([data.coder_workspace_owner.me.name])", agent="var.agent_id"
    )
    registry.publish(TOOLS, "1.0.0", module(more=inner) | {"inner/main.tf": MODULE + owner + keyed})
    user.write(
        "main.tf",
        HEAD + call("1.0.0") + script("shell") + rule("coder_script.shell", "module.tools"),
    )
    user.run("get")
    registry.requests.clear()
    user.env["PATH"] = os.environ["PATH"]
    assert "has 3 scripts" in user.run("plan", "--engine-path", engine)[0]
    assert not registry.requests
    assert any("inner.coder_script.home[" in it for it in user.scripts())
    assert user.codes() == []


def test_other_sources_go_through_the_engine(user, registry, terraform):
    path = user.env["PATH"]
    user.env["PATH"] = os.environ["PATH"]
    source = user.publish(module("cloned")["main.tf"]).split('"')[3]
    registry.faults["/download"] = lambda it: it.answer(204, headers={"X-Terraform-Get": source})
    user.env["PATH"] = path
    _, said = user.run("get", status=2)
    assert "`module.tools` is not downloaded" in said and "cannot find `terraform`" in said
    user.env["PATH"] = os.environ["PATH"]
    user.run("get", "--engine-path", terraform)
    assert user.scripts() == ["module.tools.coder_script.cloned"]


def test_only_a_fresh_answer_makes_a_missing_version_an_error(user, registry):
    user.run("get")
    registry.publish(TOOLS, "2.0.0", module())
    user.write("main.tf", HEAD + call("2.0.0"))
    assert errors(user) == []

    user.write("main.tf", HEAD + call("99.0.0") + call(None, f"{HOST}/team/tols/coder", "typo"))
    _, said = user.run("get", status=2)
    assert "fits `99.0.0`; the newest is 2.0.0" in said and "has no module" in said
    assert errors(user) == ["unpublished-module"] * 2

    for path in user.cache.glob("coder-ls/registry-modules-1/*.json"):
        listing = json.loads(path.read_text())
        for time in listing["asked"].values():
            time["secs_since_epoch"] -= 2 * 60 * 60
        path.write_text(json.dumps(listing))
    assert errors(user) == []


def test_diff_compares_the_releases_of_a_bump(user, registry):
    def disk(name):
        return f'resource "terraform_data" "{name}" {{}}\n'

    old = disk("home") + 'variable "port" { default = 1 }\noutput "url" { value = "" }\n'
    new = disk("data") + 'variable "port" { default = 2 }\nvariable "theme" { default = "" }\n'
    registry.publish(TOOLS, "1.0.0", module(more=old))
    registry.publish(TOOLS, "2.0.0", module("setup", more=new))
    user.write("../old/main.tf", HEAD + call("1.0.0"))
    user.write("main.tf", HEAD + call("2.0.0"))

    def changes():
        output, _ = user.run("diff", "--against", "../old", "--format", "json", status=1)
        return {it["kind"]: it["message"] for it in json.loads(output)["changes"]}

    user.run("get")
    assert "get --against" in changes()["unknown"]
    user.run("get", "--against", "../old")
    found = changes()
    assert sorted(found) == ["destroyed", "module-interface", "order"]
    assert found["module-interface"] == (
        "`module.tools` goes from 1.0.0 to 2.0.0: changed input `port` (default); "
        "new input `theme`; removed output `url`"
    )


def cut_short(handler):
    whole = tar_gz(module())
    handler.answer(200, whole[:-20], {"Content-Length": len(whole)})


def serving(body):
    return lambda handler: handler.answer(200, body)


@pytest.mark.parametrize(
    ("end", "fault", "words"),
    [
        ("/versions", lambda it: it.answer(503), "503 Service Unavailable"),
        ("/versions", lambda it: it.answer(429), "429 Too Many Requests; try again later"),
        ("/versions", lambda it: it.connection.close(), "cannot reach"),
        ("/versions", serving(b"<html>Sign in</html>"), "does not follow the registry protocol"),
        ("/versions", serving(b'{"modules": []}'), "does not follow the registry protocol"),
        ("/versions", lambda it: it.answer(302, headers={"Location": it.path}), "redirects"),
        ("/download", lambda it: it.answer(204), "does not follow the registry protocol"),
        (".tar.gz", cut_short, "it was cut short"),
        (".tar.gz", serving(tar_gz(module())[:-4]), "cannot unpack"),
        (".tar.gz", serving(b"not an archive, but long enough"), "cannot unpack"),
        (".tar.gz", serving(tar_gz({})), "the archive is empty"),
        (".tar.gz", serving(tar_gz({"../../../outside": ""})), "lies outside the archive"),
        (".tar.gz", serving(tar_gz({"a": Link("../../.."), "a/outside": ""})), "cannot unpack"),
        (".tar.gz", lambda it: it.answer(200, tar_gz({"a": bytes(129 << 20)})), "over 128 MiB"),
        (".tar.gz", lambda it: it.answer(200, bytes(33 << 20)), "over 32 MiB"),
    ],
)
def test_a_fault_is_named_and_leaves_the_cache_whole(user, registry, end, fault, words):
    registry.faults[end] = fault
    assert words in user.run("get", status=2)[1]
    assert releases(user) == [] and not list(user.cache.rglob("outside"))
    assert errors(user) == []
    registry.faults.clear()
    user.run("get")
    assert user.scripts() == ["module.tools.coder_script.install"]


@pytest.mark.parametrize(
    ("arguments", "words"), [([], "it took too long"), (["--timeout", "1"], "time limit of 1 s")]
)
def test_a_silent_registry_is_given_up(user, registry, arguments, words):
    ended = threading.Event()
    registry.faults["/versions"] = lambda _: ended.wait()
    assert words in user.run("get", *arguments, status=2)[1]
    ended.set()


def test_a_registry_that_is_down_leaves_what_is_cached_in_use(user, registry):
    user.run("get")
    registry.close()
    assert "may be out of date: cannot reach" in user.run("get")[0]
    assert user.scripts() == ["module.tools.coder_script.install"]


def test_get_repairs_a_release_that_lost_files(user):
    user.run("get")
    (releases(user)[0] / "files/main.tf").unlink()
    assert errors(user) == []
    user.run("get")
    assert user.scripts() == ["module.tools.coder_script.install"]


def test_runs_at_once_share_the_cache(user, registry):
    for index in range(12):
        registry.publish(f"team/m{index}/coder", "1.0.0", module())
    calls = [call(None, f"{HOST}/team/m{index}/coder", f"m{index}") for index in range(12)]
    user.write("main.tf", HEAD + "".join(calls))
    for process in [user.start("get") for _ in range(4)]:
        assert process.communicate(timeout=300) and process.returncode == 0
    assert len(releases(user)) == len(user.scripts()) == 12


@pytest.mark.parametrize("place", ["variable", "block", "login"])
def test_a_token_goes_to_its_registry_alone(user, registry, tmp_path, place):
    elsewhere = Registry()
    elsewhere.releases, registry.token = registry.releases, TOKEN
    moved = {"Location": f"{elsewhere.url}/v1/{TOOLS}/1.0.0/download"}
    registry.faults["/download"] = lambda it: it.answer(302, headers=moved)
    user.env |= {"CODER_LS_LOG": "trace", "TF_TOKEN_other_test": "OTHER"}

    def give(token):
        if place == "variable":
            user.env["TF_TOKEN_modules_test"] = token
        elif place == "block":
            overrides = 'provider_installation {\n  dev_overrides {\n    "a/b" = "/c"\n  }\n}\n'
            block = f'credentials "{HOST}" {{\n  token = "{token}"\n}}\n'
            user.configuration.write_text(overrides + registry.host_block(HOST) + block)
        else:
            user.env.pop("TF_CLI_CONFIG_FILE", None)
            user.env["HOME"] = str(tmp_path)
            (tmp_path / ".terraformrc").write_text(registry.host_block(HOST))
            (tmp_path / ".terraform.d").mkdir(exist_ok=True)
            login = json.dumps({"credentials": {HOST: {"token": token}}})
            (tmp_path / ".terraform.d/credentials.tfrc.json").write_text(login)

    give(TOKEN + "-old")
    assert "401 Unauthorized; check the token" in user.run("get", status=2)[1]
    give(TOKEN)
    user.run("get")
    elsewhere.close()
    assert [token for _, token in elsewhere.requests] == [None, None]
    assert TOKEN not in user.said and TOKEN not in str(user.cache_files())


def test_a_broken_configuration_is_not_quoted(user, registry):
    user.configuration.write_text(f'credentials "{HOST}" {{\n  token = "{TOKEN}\n}}\n')
    assert "cannot read the CLI configuration" in user.run("get", status=2)[1]
    assert TOKEN not in user.said and not registry.requests


def test_the_proxy_of_the_environment_is_used(user, registry):
    tunnels = []

    def refuse(handler):
        tunnels.append(handler.path)
        handler.answer(403)

    registry.server.RequestHandlerClass = type(
        "Proxy", (registry.server.RequestHandlerClass,), {"do_CONNECT": refuse}
    )
    user.configuration.write_text("")
    user.env["HTTPS_PROXY"] = registry.url
    assert "cannot reach" in user.run("get", status=2)[1]
    assert tunnels == [f"{HOST}:443"]


def test_discovery_trusts_the_certificates_of_the_system(user, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    encoding = serialization.Encoding.PEM
    private = key.private_bytes(
        encoding, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "certificate.pem").write_bytes(certificate.public_bytes(encoding))
    (tmp_path / "key.pem").write_bytes(private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    secure = Registry(tls)
    secure.publish(TOOLS, "1.0.0", module())
    user.write("main.tf", HEAD + call("1.0.0", f"{secure.address}/{TOOLS}"))

    assert "certificate" in user.run("get", status=2)[1].lower()
    user.env["SSL_CERT_FILE"] = str(tmp_path / "certificate.pem")
    user.run("get")
    secure.close()
    assert secure.requests[0][0] == "/.well-known/terraform.json"
    assert user.scripts() == ["module.tools.coder_script.install"]
