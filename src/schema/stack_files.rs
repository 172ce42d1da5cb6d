//! The blocks of Terraform Stacks. Those of deployments are as HashiCorp's manual has them, since
//! the program that reads them is closed.

use std::sync::LazyLock;

use super::{
    ArgumentSchema, BlockSchema,
    Others::{OfProvider, Values},
    builder::*,
    language::{
        NAME, TYPE_AND_NAME, address, condition, depends_on, destroy, for_each, open, precondition,
    },
};

#[rustfmt::skip]
pub(crate) fn stack_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| block("", "", [
        value("language", "The edition of the language").keyword().constant(),
    ]).holding([
        block("component", "A module that is planned and applied by itself", [
            source(), version(), for_each(), inputs(), providers(), depends_on(),
        ]).labelled(NAME),
        block("variable", "An input of the stack", [
            ty(),
            value("default", "The value where none is given").literal(),
        ].into_iter().chain(marks())).labelled(NAME)
            .holding([condition("validation", "A condition that every value must meet")]),
        locals(),
        block("output", "A value that the stack gives its caller", [
            ty(),
            value("value", "What the caller gets"),
        ].into_iter().chain(marks())).labelled(NAME).holding([precondition()]),
        block("provider", "One configuration of a provider", [for_each()]).labelled(TYPE_AND_NAME)
            .holding([block("config", "The provider's settings", []).and(OfProvider).at_most(1)]),
        open("required_providers", "The source and versions of each provider").at_most(1),
        block("stack", "A call of another stack", [source(), version(), for_each(), inputs(), depends_on()])
            .labelled(NAME),
        block("removed", "Tells what becomes of a component or stack whose block is gone", [
            address("from", "The address that it had").required(),
            source(), version(), for_each(), inputs(), providers(),
        ]).holding([block("lifecycle", "Whether its objects are destroyed", [destroy()]).at_most(1)]),
    ]));
    &FILE
}

#[rustfmt::skip]
pub(crate) fn deployments_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| block("", "", []).holding([
        block("deployment", "One instance of the stack, with a state of its own", [
            value("inputs", "Values for the stack's variables"),
            value("deployment_group", "The group whose rules approve its plans"),
            flag("destroy", "Destroys all that it has made"),
            flag("import", "Takes its state from a migration"),
        ]).labelled(NAME),
        locals(),
        block("identity_token", "A token by which a provider signs in", [
            list("audience", "Who the token is for").required(),
        ]).labelled(NAME),
        block("store", "Values that are kept outside the files", [
            text("id", "The variable set's identifier"),
            text("name", "The variable set's name"),
            text("category", "Which of its variables are read: `terraform` or `env`"),
        ]).labelled(TYPE_AND_NAME),
        block("deployment_group", "Deployments that share rules", [
            value("auto_approve_checks", "The `deployment_auto_approve` blocks that apply"),
        ]).labelled(NAME),
        block("deployment_auto_approve", "When a plan needs no approval", []).labelled(NAME).holding([check()]),
        block("orchestrate", "When a plan is approved or made again", []).labelled(TYPE_AND_NAME).holding([check()]),
        block("publish_output", "A value that other stacks can read", [
            value("value", "What they get").required(),
            text("description", "What the value is for"),
        ]).labelled(NAME),
        block("upstream_input", "The published outputs of another stack", [
            text("type", "What it is read from: `stack`").required(),
            text("source", "The other stack's address").required(),
        ]).labelled(NAME),
    ]));
    &FILE
}

fn check() -> BlockSchema {
    let condition = flag("condition", "What must be true").required();
    block(
        "check",
        "One condition on the plan, `context`",
        [condition, text("reason", "What to say if not")],
    )
}

fn locals() -> BlockSchema {
    block("locals", "Named values for the files of this kind in the folder", []).and(Values)
}

fn ty() -> ArgumentSchema {
    value("type", "The type that a value is converted to, such as `list(string)`")
        .keyword()
        .required()
}

fn marks() -> [ArgumentSchema; 3] {
    [
        text("description", "What the value is for").literal(),
        flag("sensitive", "Keeps the value out of what the engine prints").literal(),
        flag("ephemeral", "Keeps the value out of plans and state").literal(),
    ]
}

fn source() -> ArgumentSchema {
    text("source", "A folder that starts with `./` or `../`, a registry address or a URL")
        .literal()
        .required()
}

fn version() -> ArgumentSchema {
    text("version", "Which versions from a registry will do").literal()
}

fn inputs() -> ArgumentSchema {
    value("inputs", "Values for its variables, as an object")
}

fn providers() -> ArgumentSchema {
    value("providers", "For each provider that the module uses, a `provider.TYPE.NAME`")
}
