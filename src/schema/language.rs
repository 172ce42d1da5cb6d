//! The blocks and arguments that the engines themselves define, as of Terraform 1.17 and
//! OpenTofu 1.13.

use std::sync::LazyLock;

use super::{
    ArgumentSchema, BlockSchema,
    Others::{Constants, OfProvider, Values},
    Restriction::OneOf,
    Usage,
    builder::*,
};
use crate::engine::Engine::{Terraform, Tofu};
use crate::eval::Type;

pub(super) const NAME: &[&str] = &["NAME"];
pub(super) const TYPE: &[&str] = &["TYPE"];
pub(super) const TYPE_AND_NAME: &[&str] = &["TYPE", "NAME"];

#[rustfmt::skip]
pub(crate) fn configuration_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| block("", "", []).holding([
        resource("resource", "Something that a provider makes and keeps").holding([connection(), provisioner()]),
        data(),
        variable(),
        block("locals", "Named values for this module", []).and(Values),
        block("output", "A value that the module gives its caller", [
            value("value", "What the caller gets").required(),
            value("type", "The type that the value is converted to").keyword().of(Terraform),
            text("description", "What the value is for").literal(),
            flag("sensitive", "Keeps the value out of what the engine prints").literal(),
            flag("ephemeral", "Keeps the value out of plans and state").literal(),
            text("deprecated", "A warning for whoever reads the output").literal(),
            depends_on(),
        ]).labelled(NAME).holding([precondition()]),
        block("module", "A call of another module", [
            text("source", "A folder that starts with `./` or `../`, a registry address or a URL"),
            text("version", "Which versions of a registry's module will do"),
            count(),
            for_each(),
            depends_on(),
            value("providers", "The provider configurations that the module gets").naming(Usage::Provider),
            flag("ignore_nested_deprecations", "Hides the module's own deprecation warnings").of(Terraform),
        ]).labelled(NAME).and(Values).holding([
            block("lifecycle", "Whether the call exists", [enabled()]).at_most(1).of(Tofu),
            escape(),
        ]),
        settings(),
        block("provider", "One configuration of a provider", [
            text("alias", "Tells it from the provider's other configurations").literal(),
            text("version", "Deprecated; give the version in `required_providers`").constant(),
            for_each().of(Tofu),
        ]).labelled(NAME).holding([escape()]).and(OfProvider),
        block("moved", "Keeps an object whose address has changed", [
            address("from", "The address that it had").required(),
            address("to", "The address that it has now").required(),
        ]),
        block("removed", "Tells what becomes of an object whose block is gone", [
            address("from", "The address that it had").required(),
        ]).holding([
            block("lifecycle", "Whether the object is destroyed", [destroy()]).at_most(1),
            connection().of(Terraform),
            provisioner(),
        ]),
        block("import", "Takes an existing object into the state", [
            address("to", "The address that it gets").required(),
            value("id", "The provider's name for the object"),
            value("identity", "The attributes that identify the object").without(&["id"]),
            for_each(),
            provider(),
        ]),
        block("check", "Conditions that only warn", []).labelled(NAME)
            .holding([condition("assert", "One condition").required(), data().at_most(1)]),
        resource("ephemeral", "Something that lasts for one run, and is in no plan or state"),
        block("action", "Something that a provider does when it is triggered", [count(), for_each(), provider()])
            .labelled(TYPE_AND_NAME).and(OfProvider).of(Terraform),
        block("symbols", "Imports a library of types, functions and values", [
            text("source", "A folder that holds `.sym.hcl` files").constant(),
        ]).labelled(NAME).and(Constants).of(Tofu),
        block("language", "Which programs and editions the module is written for", [
            value("edition", "The edition of the language").keyword().constant(),
            value("experiments", "The experiments that the module uses").keyword().constant(),
        ]).holding([open("compatible_with", "A version constraint for each program")]).of(Tofu),
    ]));
    &FILE
}

pub(crate) fn variables_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| open("", ""));
    &FILE
}

/// The language's part in a nested block that a provider defines.
pub(crate) fn provider_block() -> &'static BlockSchema {
    &dynamic().blocks[0]
}

#[rustfmt::skip]
pub(super) fn dynamic() -> &'static BlockSchema {
    static DYNAMIC: LazyLock<BlockSchema> = LazyLock::new(|| {
        block("dynamic", "Makes one nested block for each element of a collection", [
            value("for_each", "The collection").required(),
            value("iterator", "The name for the current element; by default the label").keyword(),
            value("labels", "The labels of each block"),
        ]).labelled(TYPE).holding([
            block("content", "What each block holds", []).and(OfProvider).required().at_most(1),
        ])
    });
    &DYNAMIC
}

#[rustfmt::skip]
pub(super) fn variable() -> BlockSchema {
    block("variable", "An input of the module", [
        value("type", "The type that a value is converted to, such as `list(string)`").keyword(),
        value("default", "The value where none is given").literal(),
        text("description", "What the variable is for").literal(),
        flag("sensitive", "Keeps the value out of what the engine prints").literal(),
        flag("nullable", "Whether null counts as a value; if not, it stands for the default").literal().or("true"),
        flag("ephemeral", "Keeps the value out of plans and state").literal(),
        flag("const", "Makes the value known before a plan, as a `source` needs").literal(),
        text("deprecated", "A warning for whoever sets the variable").literal(),
    ]).labelled(NAME).holding([condition("validation", "A condition that every value must meet")])
}

#[rustfmt::skip]
fn settings() -> BlockSchema {
    block("terraform", "Settings for the engine itself", [
        text("required_version", "Which versions of the engine will do").literal(),
        value("experiments", "The experiments that the module uses").keyword().constant(),
        value("language", "The edition of the language").keyword().constant(),
    ]).holding([
        open("required_providers", "The source and versions of each provider"),
        open("backend", "Where the state is kept").labelled(TYPE).at_most(1),
        open("cloud", "Keeps the state in a hosted service").at_most(1),
        open("provider_meta", "What the module tells a provider about itself").labelled(NAME),
        open("state_store", "Keeps the state through a provider").labelled(TYPE).of(Terraform),
        open("encryption", "How state and plans are encrypted").of(Tofu),
    ])
}

fn data() -> BlockSchema {
    resource("data", "Something that a provider reads")
}

fn resource(name: &'static str, description: &'static str) -> BlockSchema {
    block(name, description, [count(), for_each(), depends_on(), provider()])
        .labelled(TYPE_AND_NAME)
        .holding([lifecycle(name == "resource"), escape()])
        .and(OfProvider)
}

#[rustfmt::skip]
fn lifecycle(is_managed: bool) -> BlockSchema {
    let mut lifecycle = block("lifecycle", "How the engine treats the block", [enabled()]).at_most(1)
        .holding([precondition(), condition("postcondition", "A condition on the result, `self`")]);
    if is_managed {
        lifecycle.arguments.extend([
            value("ignore_changes", "The arguments whose changes cause no update, or `all`").keyword(),
            flag("prevent_destroy", "Refuses every plan that would destroy the resource"),
            flag("create_before_destroy", "Makes the replacement before the old one goes").literal(),
            value("replace_triggered_by", "Resources whose change replaces this one").naming(Usage::Dependency),
            destroy(),
        ]);
        lifecycle = lifecycle.holding([block("action_trigger", "Runs actions when the resource changes", [
            value("events", "When they run").keyword().required(),
            value("actions", "The actions").keyword().required(),
            value("condition", "Whether they run"),
            value("on_failure", "What follows if one fails").keyword(),
        ]).of(Terraform)]);
    }
    lifecycle
}

#[rustfmt::skip]
fn provisioner() -> BlockSchema {
    block("provisioner", "Runs something when the resource is made or destroyed", [
        value("when", "When it runs").keyword().only(OneOf(&["create", "destroy"])),
        value("on_failure", "What follows if it fails").keyword().only(OneOf(&["continue", "fail"])),
    ]).labelled(TYPE).holding([connection(), escape()]).and(OfProvider)
}

#[rustfmt::skip]
fn connection() -> BlockSchema {
    let port = |name, description| argument(name, Type::Number, description);
    block("connection", "How provisioners reach the machine", [
        text("host", "The machine's address"),
        text("type", "`ssh` or `winrm`"),
        port("port", "The machine's port"),
        text("user", "Who logs in"),
        text("password", "That user's password"),
        text("timeout", "How long to keep trying, such as `5m`"),
        text("script_path", "Where scripts are put on the machine"),
        text("target_platform", "`unix` or `windows`"),
        text("private_key", "The text of an SSH key"),
        text("certificate", "The text of that key's certificate"),
        text("host_key", "The public key that the machine must have"),
        flag("agent", "Asks the SSH agent for keys"),
        text("agent_identity", "Which of the agent's keys to try first"),
        text("proxy_scheme", "The proxy's protocol"),
        text("proxy_host", "The address of a proxy to go through"),
        port("proxy_port", "The proxy's port"),
        text("proxy_user_name", "Who logs in to the proxy"),
        text("proxy_user_password", "The password for the proxy"),
        text("bastion_host", "The address of a jump host"),
        text("bastion_host_key", "The public key that the jump host must have"),
        port("bastion_port", "The jump host's port"),
        text("bastion_user", "Who logs in to the jump host"),
        text("bastion_password", "The password for the jump host"),
        text("bastion_private_key", "The text of an SSH key for the jump host"),
        text("bastion_certificate", "The text of that key's certificate"),
        flag("https", "Runs WinRM over TLS"),
        flag("insecure", "Takes any certificate for WinRM"),
        text("cacert", "The authority that WinRM's certificate must come from"),
        flag("use_ntlm", "Logs in to WinRM with NTLM"),
    ]).and(Values).at_most(1)
}

pub(super) fn precondition() -> BlockSchema {
    condition("precondition", "A condition that must hold before the block is evaluated")
}

pub(super) fn condition(name: &'static str, description: &'static str) -> BlockSchema {
    let condition = flag("condition", "What must be true").required();
    block(name, description, [condition, text("error_message", "What to say if not").required()])
}

fn escape() -> BlockSchema {
    let description = "Holds what has the name of something that the language defines";
    block("_", description, []).and(OfProvider)
}

pub(super) fn open(name: &'static str, description: &'static str) -> BlockSchema {
    block(name, description, []).and(Constants)
}

fn count() -> ArgumentSchema {
    value("count", "How many instances there are; each has a `count.index`")
}

pub(super) fn for_each() -> ArgumentSchema {
    value("for_each", "A map or a set of strings, with one instance for each `each.key`")
}

fn enabled() -> ArgumentSchema {
    value("enabled", "Whether the one instance exists").of(Tofu)
}

pub(super) fn destroy() -> ArgumentSchema {
    flag("destroy", "If false, the object is forgotten and not destroyed")
}

fn provider() -> ArgumentSchema {
    value("provider", "The provider configuration, as `NAME.ALIAS`").naming(Usage::Provider)
}

pub(super) fn depends_on() -> ArgumentSchema {
    value("depends_on", "What the engine must finish first").naming(Usage::Dependency)
}

pub(super) fn address(name: &'static str, description: &'static str) -> ArgumentSchema {
    value(name, description).naming(Usage::Address)
}
