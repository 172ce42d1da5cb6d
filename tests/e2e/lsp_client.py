"""The least of an editor: it opens files, asks the real server, and writes its edits to disk."""

import itertools
import json
import subprocess
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlparse
from urllib.request import url2pathname

CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8"]},
    "workspace": {"workspaceEdit": {"documentChanges": True}},
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["refactor"]}}}
    },
}


class Refusal(Exception):
    """The server answered a request with an error."""


class Client:
    def __init__(self, program: Path, folder: Path, env: dict[str, str]) -> None:
        self.folder = folder
        self.ids = itertools.count(1)
        self.versions: dict[Path, int] = {}
        self.server = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
        )
        self.request("initialize", {"rootUri": folder.as_uri(), "capabilities": CAPABILITIES})
        self.send({"method": "initialized", "params": {}})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.kill()
        self.server.communicate()

    def rename(self, name: str, before_cursor: str, new_name: str) -> None:
        document, position = self.cursor(name, before_cursor)
        place = {"textDocument": document, "position": position}
        self.apply(self.request("textDocument/rename", place | {"newName": new_name}))

    def refactor(self, name: str, before_cursor: str, title: str) -> None:
        document, position = self.cursor(name, before_cursor)
        place = {"textDocument": document, "range": {"start": position, "end": position}}
        actions = self.request("textDocument/codeAction", place | {"context": {"diagnostics": []}})
        edits = {action["title"]: action.get("edit") for action in actions}
        assert title in edits
        self.apply(edits[title])

    def format(self, name: str) -> None:
        path = self.folder / name
        self.synchronize(path)
        document = {"uri": path.as_uri()}
        params = {"textDocument": document, "options": {"tabSize": 8, "insertSpaces": False}}
        self.edit(path, self.request("textDocument/formatting", params) or [])

    def close(self, name: str) -> None:
        path = self.folder / name
        del self.versions[path]
        params = {"textDocument": {"uri": path.as_uri()}}
        self.send({"method": "textDocument/didClose", "params": params})

    def hints(self, name: str) -> list[Any]:
        document, start = self.cursor(name, "\n")
        everything = {"start": start | {"line": 0}, "end": start | {"line": 1 << 20}}
        hints = self.request(
            "textDocument/inlayHint", {"textDocument": document, "range": everything}
        )
        return list(hints or [])

    def cursor(self, name: str, before_cursor: str) -> tuple[Any, Any]:
        """The document, and the position after the first `before_cursor` in it."""
        path = self.folder / name
        self.synchronize(path)
        head, found, _ = path.read_bytes().partition(before_cursor.encode())
        assert found, f"{name} has no {before_cursor}"
        lines = (head + found).split(b"\n")
        return {"uri": path.as_uri()}, {"line": len(lines) - 1, "character": len(lines[-1])}

    def apply(self, workspace_edit: Any) -> None:
        for change in workspace_edit["documentChanges"]:
            path = Path(url2pathname(urlparse(change["textDocument"]["uri"]).path))
            assert change["textDocument"]["version"] == self.versions.get(path)
            self.edit(path, change["edits"])

    def edit(self, path: Path, edits: list[Any]) -> None:
        text = path.read_bytes()
        starts = [0, *itertools.accumulate(len(line) + 1 for line in text.split(b"\n"))]
        for edit in reversed(edits):
            ends = (edit["range"]["start"], edit["range"]["end"])
            start, end = (starts[it["line"]] + it["character"] for it in ends)
            text = text[:start] + edit["newText"].encode() + text[end:]
        path.write_bytes(text)
        self.synchronize(path)

    def synchronize(self, path: Path, unsaved: str | None = None) -> None:
        """Opens the file, or gives the open buffer `unsaved` or else the text that is on disk."""
        text = path.read_bytes().decode() if unsaved is None else unsaved
        version = self.versions[path] = self.versions.get(path, 0) + 1
        document = {"uri": path.as_uri(), "version": version}
        params: Any
        if version == 1:
            params = {"textDocument": document | {"languageId": "terraform", "text": text}}
            self.send({"method": "textDocument/didOpen", "params": params})
        else:
            params = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send({"method": "textDocument/didChange", "params": params})

    def request(self, method: str, params: Any) -> Any:
        request_id = next(self.ids)
        self.send({"id": request_id, "method": method, "params": params})
        while "method" in (message := self.receive()) or message["id"] != request_id:
            pass
        if "error" in message:
            raise Refusal(message["error"]["message"])
        return message["result"]

    def send(self, message: dict[str, Any]) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        assert self.server.stdout
        headers = {}
        while line := self.server.stdout.readline().strip():
            name, _, value = line.partition(b": ")
            headers[name] = value
        assert headers, "the server has ended"
        return json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))
