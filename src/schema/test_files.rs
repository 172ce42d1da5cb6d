//! The blocks of the files for `terraform test` and `tofu test`.

use std::sync::LazyLock;

use super::{
    ArgumentSchema, BlockSchema,
    Others::{OfProvider, Values},
    Restriction::OneOf,
    Usage,
    builder::*,
    language::{NAME, TYPE, address, condition, open, variable},
};
use crate::engine::Engine::{Terraform, Tofu};

#[rustfmt::skip]
pub(crate) fn test_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| block("", "", []).holding([
        run(),
        variables("Values for the variables of every run"),
        block("mock_provider", "Stands in for a provider, and makes up what it would compute", [
            text("alias", "Tells it from the provider's other configurations").literal(),
            text("source", "A file or folder of more mocks").literal(),
            value("for_each", "One instance for each `each.key`").of(Tofu),
            override_during(),
        ]).labelled(NAME).holding(mock_file().blocks.iter().cloned()),
        block("provider", "One configuration of a provider, in place of the module's own", [
            text("alias", "Tells it from the provider's other configurations").literal(),
            text("version", "Deprecated; give the version in `required_providers`").constant(),
            value("for_each", "One instance for each `each.key`").of(Tofu),
        ]).labelled(NAME).and(OfProvider),
        variable(),
        block("test", "Settings for every run", [parallel(), skip_cleanup()]).at_most(1).of(Terraform),
    ]).holding(overrides()).holding([override_module()]));
    &FILE
}

#[rustfmt::skip]
pub(crate) fn mock_file() -> &'static BlockSchema {
    static FILE: LazyLock<BlockSchema> = LazyLock::new(|| {
        let mock = |name, description| block(name, description, [
            value("defaults", "Values for what the provider would compute"),
            override_during(),
        ]).labelled(TYPE);
        block("", "", []).holding([
            mock("mock_resource", "Values for all resources of a type"),
            mock("mock_data", "Values for all data sources of a type"),
        ]).holding(overrides())
    });
    &FILE
}

#[rustfmt::skip]
fn run() -> BlockSchema {
    block("run", "One plan or apply, and what must hold after it", [
        value("command", "How far the engine goes; by default `apply`").keyword().only(OneOf(&["apply", "plan"])),
        value("expect_failures", "The variables, outputs, resources and checks whose conditions must fail").naming(Usage::Dependency),
        value("providers", "The provider configurations that the module gets").naming(Usage::Provider),
        text("state_key", "Which runs share a state").literal().of(Terraform),
        parallel().of(Terraform),
        skip_cleanup().of(Terraform),
    ]).labelled(NAME).holding([
        condition("assert", "One condition on the result"),
        variables("Values for the module's variables in this run"),
        block("module", "Another module to run", [
            text("source", "A folder that starts with `./` or `../`, or a registry address").literal().required(),
            text("version", "Which versions of a registry's module will do").literal(),
        ]).at_most(1),
        block("plan_options", "The flags of the plan", [
            value("mode", "The kind of plan").keyword().only(OneOf(&["normal", "refresh-only"])),
            flag("refresh", "Whether the state is refreshed first").literal(),
            value("replace", "The resources to replace").naming(Usage::Address),
            value("target", "What the plan is limited to").naming(Usage::Address),
        ]).at_most(1),
        open("backend", "Where the run's state is kept").labelled(TYPE).of(Terraform),
    ]).holding(overrides()).holding([override_module()])
}

fn variables(description: &'static str) -> BlockSchema {
    block("variables", description, []).and(Values).at_most(1)
}

fn overrides() -> [BlockSchema; 2] {
    let values = || value("values", "Values for what the provider would compute");
    [
        overriding("override_resource", "Keeps one resource from its provider", values()),
        overriding("override_data", "Keeps one data source from its provider", values()),
    ]
}

fn override_module() -> BlockSchema {
    let outputs = value("outputs", "The values of its outputs");
    overriding("override_module", "Keeps one module call from making anything", outputs)
}

fn overriding(name: &'static str, about: &'static str, values: ArgumentSchema) -> BlockSchema {
    block(
        name,
        about,
        [address("target", "What is replaced").required(), values, override_during()],
    )
}

fn override_during() -> ArgumentSchema {
    let argument = value("override_during", "From when the values are known; by default `apply`");
    argument.keyword().only(OneOf(&["apply", "plan"])).of(Terraform)
}

fn parallel() -> ArgumentSchema {
    flag("parallel", "Lets runs with different states go at the same time").literal()
}

fn skip_cleanup() -> ArgumentSchema {
    flag("skip_cleanup", "Leaves what was made in place").literal()
}
