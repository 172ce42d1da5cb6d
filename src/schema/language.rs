//! The blocks and arguments that the engines themselves define.

use std::sync::LazyLock;

use super::{
    ArgumentSchema, BlockSchema,
    Others::{Constants, OfProvider},
    Usage, argument, block,
};
use crate::eval::Type;

pub(crate) fn configuration_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| {
        let address = |name| naming(Usage::Address, name);
        let conditions = |name| block(name, []);
        let settings = |name| block(name, []).and(Constants);
        let engine_keyword = |name| ArgumentSchema { is_constant: true, ..keyword(name) };
        let call = ["source", "version", "count", "for_each", "ignore_nested_deprecations"];
        let call =
            call.map(value).into_iter().chain([depends_on(), naming(Usage::Provider, "providers")]);
        block("", []).and(Constants).holding([
            resource("resource", [connection(), provisioner()]),
            resource("data", []),
            resource("ephemeral", []),
            block("action", [provider()]).labelled(2).and(OfProvider),
            block("module", call).labelled(1).holding([lifecycle(), escape()]),
            block("provider", [constant("alias"), constant("version"), value("for_each")])
                .labelled(1)
                .holding([escape()])
                .and(OfProvider),
            block("variable", [keyword("type")])
                .labelled(1)
                .holding([conditions("validation")])
                .and(Constants),
            block("output", [keyword("type"), constant("description"), depends_on()])
                .labelled(1)
                .holding([conditions("precondition")]),
            block("locals", []),
            block("check", []).labelled(1).holding([conditions("assert"), resource("data", [])]),
            block("moved", ["from", "to"].map(address)),
            block("removed", [address("from")]).holding([lifecycle(), connection(), provisioner()]),
            block("import", [address("to"), provider()]),
            block("terraform", ["experiments", "language"].map(engine_keyword))
                .and(Constants)
                .holding([
                    settings("backend").labelled(1),
                    settings("provider_meta").labelled(1),
                    settings("required_providers"),
                    settings("cloud"),
                ]),
        ])
    });
    &FILE
}

pub(crate) fn variables_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| block("", []).and(Constants));
    &FILE
}

pub(crate) fn test_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| {
        let address = |name| naming(Usage::Address, name);
        let overrides = ["override_resource", "override_data", "override_module"]
            .map(|name| block(name, [address("target")]));
        let plan_options = block("plan_options", ["target", "replace"].map(address));
        let in_run = ["variables", "assert", "module"].map(|name| block(name, []));
        let run = block("run", [address("expect_failures")])
            .holding(in_run.into_iter().chain([plan_options]).chain(overrides.clone()));
        let mock = block("mock_provider", []).holding(overrides.clone());
        let named =
            [run, mock, block("provider", []), block("variable", [])].map(|it| it.labelled(1));
        block("", []).holding(named.into_iter().chain([block("variables", [])]).chain(overrides))
    });
    &FILE
}

/// The language's part in a nested block that a provider defines.
pub(crate) fn provider_block() -> &'static BlockSchema {
    &dynamic().blocks[0]
}

pub(super) fn dynamic() -> &'static BlockSchema {
    static DYNAMIC: LazyLock<BlockSchema> = LazyLock::new(|| {
        let content = block("content", []).and(OfProvider);
        block("dynamic", [keyword("iterator")]).labelled(1).holding([content])
    });
    &DYNAMIC
}

fn resource(name: &'static str, blocks: impl IntoIterator<Item = BlockSchema>) -> BlockSchema {
    block(name, [value("count"), value("for_each"), provider(), depends_on()])
        .labelled(2)
        .holding([lifecycle(), escape()].into_iter().chain(blocks))
        .and(OfProvider)
}

fn lifecycle() -> BlockSchema {
    let triggers = naming(Usage::Dependency, "replace_triggered_by");
    block("lifecycle", [keyword("ignore_changes"), triggers]).holding([
        block("precondition", []),
        block("postcondition", []),
        block("action_trigger", ["events", "actions"].map(keyword)),
    ])
}

fn provisioner() -> BlockSchema {
    let keywords = ["when", "on_failure"].map(keyword);
    block("provisioner", keywords).labelled(1).holding([connection()]).and(OfProvider)
}

fn connection() -> BlockSchema {
    block("connection", [])
}

/// Holds what has the name of something that the language defines.
fn escape() -> BlockSchema {
    block("_", []).and(OfProvider)
}

fn provider() -> ArgumentSchema {
    naming(Usage::Provider, "provider")
}

fn depends_on() -> ArgumentSchema {
    naming(Usage::Dependency, "depends_on")
}

fn value(name: &'static str) -> ArgumentSchema {
    argument(name, Type::Dynamic)
}

fn naming(usage: Usage, name: &'static str) -> ArgumentSchema {
    ArgumentSchema { usage: Some(usage), ..value(name) }
}

fn keyword(name: &'static str) -> ArgumentSchema {
    ArgumentSchema { usage: None, ..value(name) }
}

fn constant(name: &'static str) -> ArgumentSchema {
    ArgumentSchema { is_constant: true, ..value(name) }
}
