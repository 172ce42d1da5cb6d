"""An offline stand-in for the coder/coder Terraform provider.

It has the attribute names, defaults and plan-time unknowns that templates rely on, so that
Terraform and OpenTofu produce realistic plans. It never talks to a Coder deployment.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from typing import Any, ClassVar

from msgpack.ext import ExtType
from tf import iface, runner
from tf.gen import tfplugin_pb2 as pb
from tf.schema import Attribute, Block, NestedBlock, NestMode, Schema
from tf.types import Bool, List, Map, Number, String, TfType, Unknown
from tf.utils import Diagnostics

Config = dict[str, Any]
State = dict[str, Any]

STRING, NUMBER, BOOL = String(), Number(), Bool()


def is_known(value: Any) -> bool:
    """Tell values from unknowns, including the refined ones that `tf` leaves undecoded."""
    return value is not Unknown and not isinstance(value, ExtType)


def new_id() -> str:
    return str(uuid.uuid4())


def env(name: str, fallback: str) -> str:
    return os.environ.get(name) or fallback


def with_defaults(values: State, **defaults: Any) -> State:
    return values | {name: value for name, value in defaults.items() if values[name] is None}


def required(kind: TfType, names: str) -> list[Attribute]:
    return [Attribute(name, kind, required=True) for name in names.split()]


def optional(kind: TfType, names: str) -> list[Attribute]:
    return [Attribute(name, kind, optional=True) for name in names.split()]


def computed(kind: TfType, names: str, sensitive: bool = False) -> list[Attribute]:
    return [Attribute(name, kind, computed=True, sensitive=sensitive) for name in names.split()]


def defaulted(kind: TfType, **defaults: Any) -> list[Attribute]:
    """Declare resource attributes whose default is already visible in the plan."""
    return [
        Attribute(name, kind, optional=True, computed=True, default=value)
        for name, value in defaults.items()
    ]


class ListBlock(NestedBlock):
    """A repeatable block that keeps its order and its duplicates; `tf` only offers sets."""

    def __init__(self, name: str, attributes: list[Attribute], min_items: int = 0) -> None:
        super().__init__(name, NestMode.Set, Block(attributes), min_items=min_items)

    def to_pb(self) -> pb.Schema.NestedBlock:
        message = super().to_pb()
        message.nesting = pb.Schema.NestedBlock.NestingMode.LIST
        return message

    def encode(self, value: Any) -> Any:
        return value

    def decode(self, value: Any) -> Any:
        return value

    def semantically_equal(self, a_decoded: Any, b_decoded: Any) -> bool:
        return bool(a_decoded == b_decoded)


class Declared:
    """A resource or data source type described by class attributes."""

    name: ClassVar[str]
    attributes: ClassVar[list[Attribute]]
    blocks: ClassVar[list[NestedBlock]] = []
    version: ClassVar[int] = 1

    def __init__(self, provider: iface.Provider) -> None:
        self.provider = provider

    @classmethod
    def get_name(cls) -> str:
        return cls.name

    @classmethod
    def get_schema(cls) -> Schema:
        return Schema(computed(STRING, "id") + cls.attributes, cls.version, cls.blocks)


class InertResource(Declared, iface.Resource):
    """A resource that exists only in the state. Its unknowns become fresh identifiers."""

    def validate(self, diags: Diagnostics, type_name: str, config: Config) -> None:
        super().validate(diags, type_name, config)
        for it in self.attributes:
            if it.required and config[it.name] is None:
                diags.add_error(f"{it.name} is required", path=[it.name])

    def create(self, ctx: iface.CreateContext, planned: State) -> State | None:
        return {name: value if is_known(value) else new_id() for name, value in planned.items()}

    def read(self, ctx: iface.ReadContext, current: State) -> State:
        return current

    def update(self, ctx: iface.UpdateContext, current: State, planned: State) -> State:
        return planned

    def delete(self, ctx: iface.DeleteContext, current: State) -> None:
        return None


class Agent(InertResource):
    name = "agent"
    attributes: ClassVar = [
        *required(STRING, "arch os"),
        *optional(STRING, "dir motd_file shutdown_script startup_script troubleshooting_url"),
        *optional(NUMBER, "order"),
        *optional(Map(STRING), "env"),
        *defaulted(STRING, api_key_scope="all", auth="token"),
        *defaulted(STRING, startup_script_behavior="non-blocking"),
        *defaulted(NUMBER, connection_timeout=120),
        *computed(STRING, "init_script"),
        *computed(STRING, "token", sensitive=True),
    ]
    blocks: ClassVar = [
        ListBlock(
            "metadata",
            required(STRING, "key script")
            + required(NUMBER, "interval")
            + optional(STRING, "display_name")
            + optional(NUMBER, "order timeout"),
        )
    ]


class Script(InertResource):
    name = "script"
    attributes: ClassVar = [
        *required(STRING, "agent_id display_name script"),
        *optional(STRING, "cron icon log_path"),
        *defaulted(BOOL, run_on_start=False, run_on_stop=False, start_blocks_login=False),
        *defaulted(NUMBER, timeout=0),
    ]

    def create(self, ctx: iface.CreateContext, planned: State) -> State | None:
        # These fail the apply, not the plan.
        if not (planned["run_on_start"] or planned["run_on_stop"] or planned["cron"]):
            ctx.diagnostics.add_error("The script has no trigger and would never run")
        if planned["start_blocks_login"] and not planned["run_on_start"]:
            ctx.diagnostics.add_error("Only a start script can block login")
        return None if ctx.diagnostics.has_errors() else super().create(ctx, planned)


class Devcontainer(InertResource):
    name = "devcontainer"
    attributes: ClassVar = [
        *required(STRING, "agent_id workspace_folder"),
        *optional(STRING, "config_path"),
        *computed(STRING, "subagent_id"),
    ]


class App(InertResource):
    name = "app"
    attributes: ClassVar = [
        *required(STRING, "agent_id slug"),
        *optional(STRING, "command display_name group icon tooltip url"),
        *optional(BOOL, "subdomain"),
        *optional(NUMBER, "order"),
        *defaulted(STRING, open_in="slim-window", share="owner"),
        *defaulted(BOOL, external=False, hidden=False),
    ]
    blocks: ClassVar = [
        ListBlock("healthcheck", required(STRING, "url") + required(NUMBER, "interval threshold"))
    ]


class Env(InertResource):
    name = "env"
    attributes: ClassVar = [
        *required(STRING, "agent_id name"),
        *optional(STRING, "value"),
        *defaulted(STRING, merge_strategy="replace"),
    ]


class Workspace(Declared, iface.DataSource):
    name = "workspace"
    attributes: ClassVar = [
        *computed(STRING, "access_url name template_id template_name template_version transition"),
        *computed(NUMBER, "access_port prebuild_count start_count"),
        *computed(BOOL, "is_prebuild is_prebuild_claim"),
    ]

    def read(self, ctx: iface.ReadDataContext, config: Config) -> State:
        transition = env("CODER_WORKSPACE_TRANSITION", "start")
        return {
            "id": env("CODER_WORKSPACE_ID", new_id()),
            "name": env("CODER_WORKSPACE_NAME", "default"),
            "transition": transition,
            "start_count": int(transition == "start"),
            "access_url": "https://coder.example.com",
            "access_port": 443,
            "template_id": env("CODER_WORKSPACE_TEMPLATE_ID", ""),
            "template_name": env("CODER_WORKSPACE_TEMPLATE_NAME", ""),
            "template_version": env("CODER_WORKSPACE_TEMPLATE_VERSION", ""),
            "prebuild_count": 0,
            "is_prebuild": False,
            "is_prebuild_claim": False,
        }


class WorkspaceOwner(Declared, iface.DataSource):
    name = "workspace_owner"
    version = 0
    attributes = computed(STRING, "email full_name name") + computed(List(STRING), "groups")

    def read(self, ctx: iface.ReadDataContext, config: Config) -> State:
        return {
            "id": env("CODER_WORKSPACE_OWNER_ID", new_id()),
            "name": env("CODER_WORKSPACE_OWNER", "default"),
            "full_name": env("CODER_WORKSPACE_OWNER_NAME", "default"),
            "email": env("CODER_WORKSPACE_OWNER_EMAIL", "default@example.com"),
            "groups": json.loads(env("CODER_WORKSPACE_OWNER_GROUPS", "[]")),
        }


class Provisioner(Declared, iface.DataSource):
    name = "provisioner"
    attributes = computed(STRING, "arch os")

    def read(self, ctx: iface.ReadDataContext, config: Config) -> State:
        # Fixed, so that a plan is the same on every machine.
        return {"id": new_id(), "arch": "amd64", "os": "linux"}


class Parameter(Declared, iface.DataSource):
    name = "parameter"
    attributes: ClassVar = [
        *required(STRING, "name"),
        *optional(STRING, "default description display_name form_type icon styling type"),
        *optional(BOOL, "ephemeral mutable"),
        *optional(NUMBER, "order"),
        *computed(STRING, "value"),
        *computed(BOOL, "optional"),
    ]
    blocks: ClassVar = [
        ListBlock("option", required(STRING, "name value") + optional(STRING, "description icon")),
        ListBlock(
            "validation", optional(NUMBER, "max min") + optional(STRING, "error monotonic regex")
        ),
    ]

    def read(self, ctx: iface.ReadDataContext, config: Config) -> State:
        digest = hashlib.sha256(config["name"].encode()).hexdigest()
        value = os.environ.get(f"CODER_PARAMETER_{digest}", config["default"])
        choices = {option["value"] for option in config["option"]}
        if value is not None and choices:
            chosen = json.loads(value) if config["form_type"] == "multi-select" else [value]
            if not choices.issuperset(chosen):
                ctx.diagnostics.add_error(f"No option of {config['name']!r} offers {value!r}")
        state = with_defaults(config, type="string", styling="{}", ephemeral=False, mutable=False)
        return state | {
            "id": new_id(),
            "value": value or "",
            "optional": config["default"] is not None,
            "option": [with_defaults(item, description="", icon="") for item in config["option"]],
        }


class WorkspacePreset(Declared, iface.DataSource):
    name = "workspace_preset"
    attributes: ClassVar = [
        *required(STRING, "name"),
        *optional(STRING, "description icon"),
        *optional(BOOL, "default"),
        *optional(Map(STRING), "parameters"),
    ]
    blocks: ClassVar = [ListBlock("prebuilds", required(NUMBER, "instances"))]

    def read(self, ctx: iface.ReadDataContext, config: Config) -> State:
        return with_defaults(config, default=False) | {"id": config["name"]}


class ScriptOrder(Declared, iface.DataSource):
    """Checks the shape of each rule. Selectors stay opaque strings for Coder to resolve."""

    name = "script_order"
    version = 0
    attributes: ClassVar = []
    blocks: ClassVar = [
        ListBlock(
            "rule",
            required(List(STRING), "after run") + optional(STRING, "phase requires"),
            min_items=1,
        )
    ]
    choices: ClassVar = {"requires": ("success", "completion"), "phase": ("start", "stop")}

    def validate(self, diags: Diagnostics, type_name: str, config: Config) -> None:
        rules = config["rule"]
        if not is_known(rules):
            return
        if not rules:
            diags.add_error("The data source has no rule")
        for index, rule in enumerate(rules):
            for field, problem in self.problems(rule):
                diags.add_error(f"{field} {problem}", path=["rule", (index,), field])

    def problems(self, rule: Config) -> Iterator[tuple[str, str]]:
        if not is_known(rule):
            return
        for field in ("run", "after"):
            if not rule[field]:
                yield field, "lists no selector"
            elif is_known(rule[field]) and not all(rule[field]):
                yield field, "has a blank selector"
        for field, allowed in self.choices.items():
            if is_known(rule[field]) and rule[field] not in (None, *allowed):
                yield field, f"is neither {' nor '.join(allowed)}"

    def read(self, ctx: iface.ReadDataContext, config: Config) -> State:
        rules = [with_defaults(rule, requires="success", phase="") for rule in config["rule"]]
        return {"id": new_id(), "rule": rules}


class CoderProvider(iface.Provider):
    def full_name(self) -> str:
        return "registry.terraform.io/coder/coder"

    def get_model_prefix(self) -> str:
        return "coder_"

    def get_provider_schema(self, diags: Diagnostics) -> Schema:
        return Schema(optional(STRING, "url"))

    def validate_config(self, diags: Diagnostics, config: Config) -> None:
        return None

    def configure_provider(self, diags: Diagnostics, config: Config) -> None:
        return None

    def get_resources(self) -> list[type[iface.Resource]]:
        # `tf` detects importability by an override of its empty `import_`, so none has one.
        return [Agent, Script, Devcontainer, App, Env]  # type: ignore[type-abstract]

    def get_data_sources(self) -> list[type[iface.DataSource]]:
        return [Workspace, WorkspaceOwner, Provisioner, Parameter, WorkspacePreset, ScriptOrder]


def main() -> None:
    runner.run_provider(CoderProvider())


if __name__ == "__main__":
    main()
