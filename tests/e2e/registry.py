"""A registry of modules on the loopback address."""

import io
import json
import re
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def tar_gz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, Link):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, str(content), b""
            content = content.encode() if isinstance(content, str) else content
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


class Link(str):
    """The target of a symbolic link in an archive."""


class Registry:
    """Serves `releases`. A function in `faults` answers in its place the paths that end so."""

    def __init__(self, tls=None):
        self.releases, self.faults, self.requests, self.token = {}, {}, [], None
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.registry = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def publish(self, module, version, files, pack=tar_gz, suffix=".tar.gz"):
        """`module` is NAMESPACE/NAME/SYSTEM, and `suffix` ends the archive's location."""
        self.releases.setdefault(module, {})[version] = (pack(files), suffix)

    def host_block(self, host):
        """The CLI configuration with which this server stands for a host."""
        return f'host "{host}" {{\n  services = {{ "modules.v1" = "{self.url}/v1/" }}\n}}\n'

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, path = self.server.registry, self.path.partition("?")[0]
        registry.requests.append((path, self.headers["Authorization"]))
        fault = next((it for end, it in registry.faults.items() if path.endswith(end)), None)
        found = re.fullmatch(r"/(v1|files)/(\S+?/\S+?/\S+?)/([^/]+)(/download|/module\S*)?", path)
        releases = registry.releases.get(found[2], {}) if found else {}
        needs_token = registry.token and path.startswith("/v1/")
        if fault:
            fault(self)
        elif path == "/.well-known/terraform.json":
            self.answer_json({"modules.v1": "/v1/"})
        elif needs_token and self.headers["Authorization"] != f"Bearer {registry.token}":
            self.answer(401)
        elif releases and found[3] == "versions":
            self.answer_json({"modules": [{"versions": [{"version": it} for it in releases]}]})
        elif not releases or found[3] not in releases:
            self.answer(404)
        elif found[1] == "v1":
            location = f"/files/{found[2]}/{found[3]}/module{releases[found[3]][1]}"
            self.answer(204, headers={"X-Terraform-Get": location})
        else:
            self.answer(200, releases[found[3]][0])

    do_HEAD = do_GET

    def answer_json(self, value):
        self.answer(200, json.dumps(value).encode(), {"Content-Type": "application/json"})

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
