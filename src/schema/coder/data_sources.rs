//! The data sources of Coder's provider.

use super::ParameterType;
use crate::{
    eval::Type,
    schema::{
        ArgumentSchema, BlockSchema,
        Restriction::*,
        Secrecy::{Sensitive, Unmarked},
        Successor::{self, OfOwner, Renamed},
        Supplier::{Provider, Workspace},
        builder::*,
    },
};

const ICON: &str = "A URL, or a path on the deployment such as `/icon/code.svg`";
const FORM_TYPES: &[&str] = &[
    "radio",
    "dropdown",
    "input",
    "textarea",
    "slider",
    "checkbox",
    "switch",
    "tag-select",
    "multi-select",
    "error",
];

fn id() -> ArgumentSchema {
    text("id", "Made anew by each build").from(Provider)
}

/// The provider marks these as sensitive from 2.9 on.
fn token(name: &'static str, description: &'static str) -> [ArgumentSchema; 2] {
    let token = || text(name, description).from(Workspace);
    [token().secret(Unmarked).before(2, 9, 0), token().secret(Sensitive).since(2, 9, 0)]
}

#[rustfmt::skip]
pub(super) fn external_auth() -> BlockSchema {
    block("coder_external_auth", "Makes the owner log in to another service, such as GitHub", [
        text("id", "The service's name in the deployment's settings").required().only(NotEmpty),
        flag("optional", "Lets the owner go on without logging in").since(0, 16, 0),
    ].into_iter().chain(token("access_token", "The owner's token for the service"))).since(0, 12, 2)
}

#[rustfmt::skip]
pub(super) fn git_auth() -> [BlockSchema; 2] {
    let git_auth = || block("coder_git_auth", "Makes the owner log in to a Git host", [
        text("id", "The host's name in the deployment's settings").required(),
        text("access_token", "The owner's token for the host").from(Workspace).secret(Unmarked),
    ]);
    [
        git_auth().since(0, 6, 13).before(0, 12, 2),
        git_auth().deprecated(Renamed("coder_external_auth")).since(0, 12, 2).before(2, 0, 0),
    ]
}

#[rustfmt::skip]
pub(super) fn owner() -> BlockSchema {
    let role = Type::Object(std::sync::Arc::new(["name", "org_id"].map(|it| (it.into(), Type::String)).into()));
    block("coder_workspace_owner", "The user whose workspace is built", [
        text("id", "The user's identifier, which never changes").from(Workspace),
        text("name", "The user name, which can change").from(Workspace),
        text("full_name", "The user's real name; may be empty").from(Workspace),
        text("email", "The user's address").from(Workspace),
        list("groups", "The names of the user's groups").from(Workspace),
        text("login_type", "How the user logs in").from(Workspace).since(2, 0, 0),
        argument("rbac_roles", Type::list(role), "The user's roles").from(Workspace).since(2, 3, 0),
        text("ssh_public_key", "The public half of the key that Coder keeps for Git").from(Workspace),
        text("ssh_private_key", "The private half of that key").from(Workspace).secret(Sensitive),
    ].into_iter()
        .chain(token("session_token", "A token for Coder's API, new with each start"))
        .chain(token("oidc_access_token", "The token from the user's OpenID Connect login")),
    ).since(0, 23, 0)
}

#[rustfmt::skip]
pub(super) fn parameter() -> BlockSchema {
    let option = || block("option", "One value that the form offers", [
        text("name", "Its label").required(),
        text("value", "What the parameter then is").required(),
        text("description", "More about it"),
        text("icon", ICON).only(Url),
    ]);
    let legacy = |name| text(name, "A variable that the parameter takes the place of");
    block("coder_parameter", "A question in the form for a new workspace", [
        text("name", "What identifies it, also in presets; a new name makes a new parameter").required(),
        text("display_name", "Its label in the form").since(0, 6, 22),
        text("description", "Markdown under the label"),
        text("type", "How the form checks the value, which is a string all the same").or("string").only(OneOf(&ParameterType::NAMES)),
        text("default", "The value until the user picks one; without it the user must"),
        flag("mutable", "Lets the value change after the workspace is made").or("false"),
        flag("ephemeral", "Goes back to the default with each build").or("false").since(0, 10, 0),
        text("form_type", "The control that the form shows").or_computed().only(OneOf(FORM_TYPES)).since(2, 4, 0),
        text("styling", "JSON for the control, such as `placeholder` or `mask_input`").or("{}").since(2, 4, 0),
        text("icon", ICON).only(Url),
        integer("order", "Its place in the form; the lowest comes first").since(0, 9, 0),
        legacy("legacy_variable").since(0, 6, 16).before(0, 9, 0),
        legacy("legacy_variable").deprecated(Successor::Default).since(0, 9, 0).before(0, 11, 0),
        legacy("legacy_variable_name").since(0, 6, 17).before(0, 9, 0),
        legacy("legacy_variable_name").deprecated(Successor::Default).since(0, 9, 0).before(0, 11, 0),
        text("value", "What the user chose, as a string").from(Provider),
        flag("optional", "Whether it has a default").from(Provider).since(0, 6, 15),
        id(),
    ]).holding([
        option().at_most(64).without(&["validation"]).before(0, 19, 0),
        option().at_most(64).since(0, 19, 0).before(2, 2, 0),
        option().since(2, 2, 0),
        block("validation", "Which values the form takes", [
            integer("min", "The least number"),
            integer("max", "The greatest number"),
            text("monotonic", "`increasing` or `decreasing`: the one way in which a number may change").since(0, 6, 11),
            text("regex", "A pattern that a string must match"),
            text("error", "What the form says of a value that it refuses"),
            flag("min_disabled", "Whether `min` is left out").from(Provider).since(0, 8, 2),
            flag("max_disabled", "Whether `max` is left out").from(Provider).since(0, 8, 2),
        ]).at_most(1),
    ])
}

#[rustfmt::skip]
pub(super) fn preset() -> BlockSchema {
    let parameters = || map("parameters", "Values, by each parameter's `name`");
    block("coder_workspace_preset", "A set of parameter values that the form offers by name", [
        text("name", "Its label, unique in the template").required().only(NotEmpty),
        parameters().required().before(2, 4, 0),
        parameters().since(2, 4, 0),
        flag("default", "Makes it the one that the form starts with").or("false").since(2, 8, 0),
        text("description", "More about it").only(MaxBytes(128)).since(2, 9, 0),
        text("icon", ICON).only(MaxBytes(256)).since(2, 9, 0),
        text("id", "Its `name`").from(Provider),
    ]).holding([
        block("prebuilds", "Keeps workspaces with this preset ready to be claimed", [
            integer("instances", "How many").required().only(AtLeast(0)),
        ]).holding([
            block("expiration_policy", "Replaces those that nobody claims", [
                integer("ttl", "Their lifetime in seconds; 0 for no end").required().only(ZeroOrBetween(3600, 31_536_000)),
            ]).unordered().at_most(1).since(2, 5, 0),
            block("scheduling", "Other numbers at certain times", [
                text("timezone", "A zone such as `Europe/Berlin`").required().only(TimeZone),
            ]).holding([
                block("schedule", "One span of time", [
                    text("cron", "Five fields, with `*` for the minute").required(),
                    integer("instances", "How many are kept then").required(),
                ]).required(),
            ]).at_most(1).since(2, 6, 0),
        ]).unordered().at_most(1).since(2, 4, 0),
    ]).since(2, 1, 3)
}

#[rustfmt::skip]
pub(super) fn provisioner() -> BlockSchema {
    block("coder_provisioner", "The machine that runs the engine", [
        text("os", "Its operating system").from(Provider),
        text("arch", "Its processor").from(Provider),
        id(),
    ])
}

#[rustfmt::skip]
pub(super) fn script_order() -> BlockSchema {
    block("coder_script_order", "Makes scripts of one agent wait for others", [id()]).holding([
        block("rule", "Make scripts wait for others", [
            list("run", "The scripts that wait").required(),
            list("after", "The scripts that they wait for").required(),
            text("requires", "success (default) or completion").or("success").only(OneOf(&["success", "completion"])),
            text("phase", "start or stop; inferred when left out").only(OneOf(&["start", "stop"])),
        ]).required(),
    ]).since(2, 20, 0)
}

#[rustfmt::skip]
pub(super) fn secret() -> BlockSchema {
    block("coder_secret", "A secret that the owner must have stored in Coder", [
        text("help_message", "What the owner is told if it is missing").required(),
        text("env", "The environment variable that it is for"),
        text("file", "The file that it is for"),
        text("value", "The secret").from(Workspace).secret(Sensitive),
        id(),
    ]).since(2, 16, 0).before(2, 18, 0)
}

#[rustfmt::skip]
pub(super) fn tags() -> BlockSchema {
    block("coder_workspace_tags", "Chooses the provisioners that may build the workspace", [
        map("tags", "The tags that a provisioner must have"),
        id(),
    ]).since(0, 22, 0)
}

#[rustfmt::skip]
pub(super) fn task() -> BlockSchema {
    block("coder_task", "The task that the workspace is built for", [
        text("id", "The task's identifier").from(Workspace),
        text("prompt", "What the user asked for").from(Workspace),
        flag("enabled", "Whether this build is for a task").from(Workspace),
    ]).since(2, 13, 0)
}

#[rustfmt::skip]
pub(super) fn workspace() -> BlockSchema {
    let of_owner = |old: ArgumentSchema, new| {
        let old = old.from(Workspace);
        [old.clone().before(0, 23, 0), old.deprecated(OfOwner(new)).since(0, 23, 0).before(2, 0, 0)]
    };
    block("coder_workspace", "The workspace that is built", [
        integer("start_count", "1 while it starts and 0 while it stops, for `count`").from(Workspace),
        text("transition", "`start` or `stop`").from(Workspace),
        text("id", "Its identifier, which never changes").from(Workspace),
        text("name", "Its name, which can change").from(Workspace),
        text("access_url", "The deployment's address").from(Workspace),
        integer("access_port", "The port of that address").from(Workspace),
        text("template_id", "The template's identifier").from(Workspace).since(0, 12, 0),
        text("template_name", "The template's name, which can change").from(Workspace).since(0, 12, 0),
        text("template_version", "The name of the template's version").from(Workspace).since(0, 12, 3),
        flag("is_prebuild", "Whether it is a prebuilt one that nobody has claimed").from(Workspace).since(2, 4, 0),
        flag("is_prebuild_claim", "Whether this build hands a prebuilt one to its owner").from(Workspace).since(2, 4, 1),
        integer("prebuild_count", "1 for a prebuilt one that nobody has claimed, and else 0").from(Workspace).since(2, 4, 0),
    ].into_iter().chain([
        of_owner(text("owner", "The owner's user name"), "name"),
        of_owner(text("owner_id", "The owner's identifier"), "id"),
        of_owner(text("owner_email", "The owner's address"), "email"),
        of_owner(text("owner_name", "The owner's real name").since(0, 13, 0), "full_name"),
        of_owner(list("owner_groups", "The owner's groups").since(0, 20, 0), "groups"),
        of_owner(text("owner_session_token", "A token for Coder's API").secret(Unmarked).since(0, 8, 0), "session_token"),
        of_owner(text("owner_oidc_access_token", "The owner's OpenID Connect token").secret(Unmarked).since(0, 6, 21), "oidc_access_token"),
    ].into_iter().flatten()))
}
