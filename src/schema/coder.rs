//! The resources and data sources of Coder's provider 2.20, as far as the checks need them.

use std::sync::LazyLock;

use super::{
    ArgumentSchema, BlockSchema,
    Restriction::{self, AtLeast, EnvName, MaxBytes, OneOf, Slug},
    Supplier, argument, block,
};
use crate::{
    address::ResourceMode,
    eval::{Type, Value},
};

macro_rules! coder_types {
    ($($variant:ident = $mode:ident $name:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum CoderType {
            $($variant),*
        }

        impl CoderType {
            pub(crate) const ALL: &[CoderType] = &[$(CoderType::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($name),*];
                NAMES[self as usize]
            }

            pub(crate) fn mode(self) -> ResourceMode {
                const MODES: &[ResourceMode] = &[$(ResourceMode::$mode),*];
                MODES[self as usize]
            }

            /// Whichever mode it is written with.
            pub(crate) fn named(name: &str) -> Option<CoderType> {
                match name {
                    $($name => Some(CoderType::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

coder_types! {
    Agent = Managed "coder_agent";
    AgentInstance = Managed "coder_agent_instance";
    App = Managed "coder_app";
    DevContainer = Managed "coder_devcontainer";
    Env = Managed "coder_env";
    ExternalAgent = Managed "coder_external_agent";
    Metadata = Managed "coder_metadata";
    Script = Managed "coder_script";
    ExternalAuth = Data "coder_external_auth";
    Owner = Data "coder_workspace_owner";
    Parameter = Data "coder_parameter";
    Preset = Data "coder_workspace_preset";
    Provisioner = Data "coder_provisioner";
    ScriptOrder = Data "coder_script_order";
    Tags = Data "coder_workspace_tags";
    Task = Data "coder_task";
    Workspace = Data "coder_workspace";
}

/// A `rule` of a `coder_script_order`.
pub(crate) fn order_rule() -> &'static BlockSchema {
    &CoderType::ScriptOrder.schema().blocks[0]
}

impl CoderType {
    /// Also true of the types that are not listed.
    pub(crate) fn is_of_provider(type_name: &str) -> bool {
        type_name.starts_with("coder_")
    }

    pub(crate) fn schema(self) -> &'static BlockSchema {
        static ALL: LazyLock<Vec<BlockSchema>> =
            LazyLock::new(|| CoderType::ALL.iter().map(|it| it.describe()).collect());
        &ALL[self as usize]
    }

    fn describe(self) -> BlockSchema {
        let empty = |name| block(name, []);
        let with = |groups: &[&[ArgumentSchema]]| block(self.name(), groups.concat());
        let from_workspace = |groups: &[&[ArgumentSchema]]| {
            block(self.name(), groups.concat().into_iter().map(|it| it.from(Supplier::Workspace)))
        };
        match self {
            CoderType::Agent => with(&[
                &[text("os").only(OneOf(&["linux", "darwin", "windows"]))],
                &[text("arch").only(OneOf(&["amd64", "armv7", "arm64"]))],
                &[text("startup_script_behavior")
                    .or("non-blocking")
                    .only(OneOf(&["blocking", "non-blocking"]))],
                &["dir", "startup_script", "shutdown_script"].map(text),
                &[
                    text("auth").or("token"),
                    integer("connection_timeout", 120),
                    number("order"),
                    map("env"),
                ],
                &[text("init_script").from(Supplier::Apply), secret("token").from(Supplier::Apply)],
            ])
            .holding([
                empty("metadata"),
                empty("display_apps"),
                empty("resources_monitoring").holding(["memory", "volume"].map(empty)),
            ]),
            CoderType::AgentInstance | CoderType::ExternalAgent => with(&[&[text("agent_id")]]),
            CoderType::App => with(&[
                &[text("slug").only(Slug), text("display_name").only(MaxBytes(64))],
                &[text("group").only(MaxBytes(64)), text("tooltip").only(MaxBytes(2048))],
                &[text("share").or("owner").only(OneOf(&["owner", "authenticated", "public"]))],
                &[text("open_in").or("slim-window").only(OneOf(&["tab", "slim-window"]))],
                &["agent_id", "url", "command", "icon"].map(text),
                &[off("external"), off("hidden"), flag("subdomain"), number("order")],
            ])
            .holding([empty("healthcheck")]),
            CoderType::DevContainer => with(&[
                &["agent_id", "workspace_folder", "config_path"].map(text),
                &[text("subagent_id").from(Supplier::Apply)],
            ]),
            CoderType::Env => with(&[
                &[text("agent_id"), text("name").only(EnvName), text("value")],
                &[text("merge_strategy")
                    .or("replace")
                    .only(OneOf(&["replace", "append", "prepend", "error"]))],
            ]),
            CoderType::Metadata => with(&[&[flag("hide"), text("icon"), number("daily_cost")]])
                .holding([empty("item")]),
            CoderType::Script => with(&[
                &["agent_id", "display_name", "icon", "script", "cron", "log_path"].map(text),
                &["run_on_start", "run_on_stop", "start_blocks_login"].map(off),
                &[integer("timeout", 0).only(AtLeast(1))],
            ]),
            CoderType::ExternalAuth => {
                with(&[&[text("id"), secret("access_token").from(Supplier::Workspace)]])
            }
            CoderType::Owner => from_workspace(&[
                &["id", "name", "full_name", "email", "login_type", "ssh_public_key"].map(text),
                &["oidc_access_token", "session_token", "ssh_private_key"].map(secret),
                &[list("groups")],
            ]),
            CoderType::Parameter => with(&[
                &["name", "display_name", "description", "icon", "default"].map(text),
                &[text("type").or("string").only(OneOf(&ParameterType::NAMES))],
                &[off("mutable"), off("ephemeral"), number("order")],
            ])
            .holding([
                block("option", ["description", "icon", "name", "value"].map(text)),
                empty("validation"),
            ]),
            CoderType::Preset => with(&[
                &["name", "description", "icon"].map(text),
                &[off("default"), map("parameters")],
            ])
            .holding([empty("prebuilds").holding([
                empty("expiration_policy"),
                empty("scheduling").holding([empty("schedule")]),
            ])]),
            CoderType::Provisioner => with(&[]),
            CoderType::ScriptOrder => with(&[&[text("id")]]).holding([block(
                "rule",
                [
                    list("run").about("The scripts that wait"),
                    list("after").about("The scripts that they wait for"),
                    text("requires").about("success (default) or completion"),
                    text("phase").about("start or stop; inferred when left out"),
                ],
            )]),
            CoderType::Tags => with(&[&[map("tags")]]),
            CoderType::Task => from_workspace(&[&[text("id"), text("prompt"), flag("enabled")]]),
            CoderType::Workspace => from_workspace(&[
                &["id", "name", "access_url", "template_id", "template_name", "template_version"]
                    .map(text),
                &["access_port", "prebuild_count"].map(number),
                &["is_prebuild", "is_prebuild_claim"].map(flag),
            ]),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ParameterType {
    String,
    Number,
    Bool,
    List,
}

impl ParameterType {
    const NAMES: [&str; 4] = ["string", "number", "bool", "list(string)"];

    pub(crate) fn named(name: &str) -> Option<ParameterType> {
        [Self::String, Self::Number, Self::Bool, Self::List]
            .into_iter()
            .find(|it| it.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl ArgumentSchema {
    fn or(self, default: &str) -> Self {
        ArgumentSchema { default: Some(Value::string(default)), ..self }
    }

    fn only(self, restriction: Restriction) -> Self {
        ArgumentSchema { restriction: Some(restriction), ..self }
    }

    fn from(self, supplier: Supplier) -> Self {
        ArgumentSchema { supplier, ..self }
    }

    fn about(self, description: &'static str) -> Self {
        ArgumentSchema { description, ..self }
    }
}

fn text(name: &'static str) -> ArgumentSchema {
    argument(name, Type::String)
}

fn secret(name: &'static str) -> ArgumentSchema {
    ArgumentSchema { is_sensitive: true, ..text(name) }
}

fn flag(name: &'static str) -> ArgumentSchema {
    argument(name, Type::Bool)
}

fn off(name: &'static str) -> ArgumentSchema {
    ArgumentSchema { default: Some(Value::bool(false)), ..flag(name) }
}

fn number(name: &'static str) -> ArgumentSchema {
    argument(name, Type::Number)
}

fn integer(name: &'static str, default: i64) -> ArgumentSchema {
    ArgumentSchema { default: Some(Value::integer(default)), ..number(name) }
}

fn list(name: &'static str) -> ArgumentSchema {
    argument(name, Type::List(Type::String.into()))
}

fn map(name: &'static str) -> ArgumentSchema {
    argument(name, Type::Map(Type::String.into()))
}
