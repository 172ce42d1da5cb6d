//! The variables, locals and data sources that nothing reads.
//!
//! What has an effect by being declared is never unused.

mod removal;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::removal::Removals;
use super::{Code, Fault, Report};
use crate::{
    address::ResourceMode,
    build::Node,
    coder::input_files::{files_and_inputs_of, tests_of},
    model::{Declaration, File, Module, Name, Reference, references_in_block},
    schema::CoderType,
    syntax::edit::KEEP_UNUSED,
};

/// The data sources of these providers run a program, send a request, write a file or assert.
const ACTING_PROVIDERS: [&str; 9] = [
    "archive",
    "assert",
    "external",
    "http",
    "shell",
    "terracurl",
    "toolbox",
    "validation",
    "validatefx",
];
/// These do the same, in providers whose other data sources only look something up.
const ACTING_TYPES: [&str; 4] =
    ["aws_lambda_invocation", "azapi_resource_action", "local_command", "talos_cluster_health"];

pub(super) fn check(report: &mut Report<'_>) {
    let root = report.root;
    // A reference that names nothing may be a typo of what seems unused.
    let is_sound = |it: &Module| it.is_flawless() && !it.has_dangling_reference();
    for node in report.modules().filter(|it| !it.is_downloaded && is_sound(&it.module)) {
        let mut unused = unread_in(node);
        if unused.is_empty() {
            continue;
        }
        let tests = tests_of(root, node).into_iter().map(|(_, file)| file);
        let files = files_and_inputs_of(root, node).into_iter().chain(tests).collect_vec();
        if files.iter().any(|it| it.damage().is_some() || !it.parse.errors.is_empty()) {
            continue;
        }
        let read = read_in(&files);
        unused.retain(|it| !read.contains(&it.name) && !report.has_error_in(it.definition.span()));
        let removals = Removals::new(root, node, &files, &unused);
        for declaration in unused {
            let code = match declaration.name {
                Name::Variable(_) => Code::UnusedVariable,
                Name::Local(_) => Code::UnusedLocal,
                _ => Code::UnusedDataSource,
            };
            let problem = format!("nothing reads `{}`", declaration.name);
            let fault = Fault::at(code, &declaration.name_span(), problem);
            report.add_for_any_call(node.id, removals.with_fixes(declaration, fault));
        }
    }
}

/// Returns what the module's own code does not read.
fn unread_in(node: &Node) -> Vec<&Declaration> {
    let module = &node.module;
    let declared = module.declarations.iter().flat_map(|holder| {
        holder.references.iter().filter(|it| it.declared_name() != Some(&holder.name))
    });
    let references = declared.chain(module.statements.iter().flat_map(|it| &it.references));
    let (mut read, mut needs_owner) = (FxHashSet::default(), false);
    for reference in references {
        read.extend(reference.declared_name());
        needs_owner |= is_fixed_to_owner(reference);
    }
    let unread = module.declarations.iter().map(|it| &**it).filter(|it| !read.contains(&it.name));
    unread
        .filter(|it| it.duplicate.is_none() && !(needs_owner && it.name.is(CoderType::Owner)))
        .filter(|it| is_only_for_reading(it) && !is_kept(it))
        .collect()
}

/// Whether the reference's fix will read a `coder_workspace_owner`.
fn is_fixed_to_owner(reference: &Reference) -> bool {
    reference.declared_name().is_some_and(|it| it.is(CoderType::Workspace))
        && (reference.first_attribute())
            .is_some_and(|it| CoderType::Workspace.moved_to_owner(&it.text).is_some())
}

/// Returns what is read as the files are written, so also by tests, by code that an override
/// replaces, and by the files of the other engine.
fn read_in(files: &[Arc<File>]) -> FxHashSet<Name> {
    let mut read = FxHashSet::default();
    for block in files.iter().flat_map(|it| &it.body().blocks) {
        let (own, references) = (Name::of_block(block), references_in_block(block));
        let names = references.iter().filter_map(Reference::declared_name);
        read.extend(names.filter(|it| Some(*it) != own.as_ref()).cloned());
    }
    read
}

fn is_only_for_reading(declaration: &Declaration) -> bool {
    match &declaration.name {
        // A validation that reads anything else is a check of that too.
        Name::Variable(_) => {
            let mut names = declaration.references.iter().filter_map(Reference::declared_name);
            names.all(|it| *it == declaration.name)
        }
        Name::Local(_) => true,
        Name::Resource(address) if address.mode == ResourceMode::Data => {
            let ty = address.type_name.as_str();
            let has_conditions = declaration.block().is_some_and(|it| {
                it.body.blocks_of("lifecycle").any(|it| !it.body.blocks.is_empty())
            });
            let acts = match declaration.coder_type {
                Some(CoderType::Workspace | CoderType::Owner | CoderType::Provisioner) => false,
                _ => {
                    declaration.name.is_coder_block()
                        || ACTING_TYPES.contains(&ty)
                        || ty.split('_').next().is_some_and(|it| ACTING_PROVIDERS.contains(&it))
                }
            };
            !acts && !has_conditions && declaration.check.is_none()
        }
        _ => false,
    }
}

/// Whether the author has told tflint that the declaration is meant to stay.
fn is_kept(declaration: &Declaration) -> bool {
    let span = declaration.definition.span();
    span.source.text()[..span.range.start().into()].trim_end().ends_with(KEEP_UNUSED)
}
