//! A name that a schema lacks, or has deprecated, and what would work in its place.

use derive_more::Display;
use itertools::Itertools;

use super::successors;
use crate::{
    address::{ResourceAddress, ResourceMode},
    build::{Node, Provider},
    coder::Root,
    diagnostics::{Code, Fault, Severity},
    schema::{Heading, Release, Successor},
    syntax::{Attribute, Block},
    text::{Span, near_miss},
};

#[derive(Clone, Copy, PartialEq, Eq, Display)]
#[display(rename_all = "lowercase")]
pub(super) enum Part {
    Argument,
    Block,
}

/// The names that could stand at one place.
pub(in crate::diagnostics::language) struct Names<'a> {
    pub(in crate::diagnostics::language) headings: Vec<&'a Heading>,
    /// The names that only other releases have.
    pub(in crate::diagnostics::language) absent: Vec<&'a Heading>,
    /// The provider, or `None` if all the names are the language's.
    pub(in crate::diagnostics::language) provider: Option<&'a Provider>,
}

impl Names<'_> {
    /// `span` is a name that is not among these names.
    pub(in crate::diagnostics::language) fn fault(
        &self,
        code: Code,
        span: &Span,
        problem: String,
    ) -> Fault {
        let names = self.headings.iter().map(|it| it.name.as_str()).collect_vec();
        unlisted(code, span, problem, &names, &self.absent, self.provider)
    }
}

fn unlisted(
    code: Code,
    span: &Span,
    problem: String,
    names: &[&str],
    absent: &[&Heading],
    provider: Option<&Provider>,
) -> Fault {
    let name = span.text();
    let namesakes = || absent.iter().filter(|it| it.name == name);
    let is_overridden = provider.is_some_and(|it| it.is_overridden);
    let problem = problem + if is_overridden { " in the build under `dev_overrides`" } else { "" };
    let released = provider.filter(|_| !is_overridden);
    if let Some((provider, release)) = released.and_then(|it| Some((it, it.release?))) {
        if let Some(later) =
            namesakes().map(|it| it.releases.start).filter(|it| *it > release).min()
        {
            let problem =
                format!("{problem} before provider {later}, and {release} would be installed");
            return Fault::at(code, span, problem).remedy("allow a newer one");
        }
        if let Some(gone) = namesakes().max_by_key(|it| it.releases.end) {
            let problem = format!("{problem} since provider {}", gone.releases.end);
            let fault = succeeded(Fault::at(code, span, problem), gone, span);
            let is_allowed = || {
                Release::published()
                    .any(|it| gone.releases.contains(&it) && provider.allows(&it.version()))
            };
            return match provider.may_be_older && is_allowed() {
                true => fault.uncertain(
                    "unless a module that is not downloaded holds it to an older one".into(),
                ),
                false => fault,
            };
        }
    }
    let names = || names.iter().copied();
    let fault = Fault::at(code, span, problem).corrected(names());
    if near_miss(name, names()).is_some() { fault } else { unless_added(fault, provider) }
}

/// Makes a warning of the fault where a later release may have added the name.
pub(in crate::diagnostics::language) fn unless_added(
    fault: Fault,
    provider: Option<&Provider>,
) -> Fault {
    match provider {
        Some(provider) if !provider.may_know_more => fault,
        Some(provider) if provider.is_overridden => {
            fault.uncertain("unless that override is no longer in use".into())
        }
        Some(provider) if provider.is_cached => {
            fault.uncertain("unless a provider newer than the cached one has it".into())
        }
        Some(_) => fault.uncertain("unless a provider newer than coder-ls has it".into()),
        None => fault.uncertain("unless an engine newer than coder-ls has it".into()),
    }
}

fn succeeded(fault: Fault, old: &Heading, span: &Span) -> Fault {
    let fault = match old.successor {
        Some(Successor::Renamed(name)) => fault.replaced_by(span, name),
        _ => fault,
    };
    old.successor.map(Successor::advice).into_iter().fold(fault, Fault::remedy)
}

pub(in crate::diagnostics::language) fn deprecated(
    heading: &Heading,
    span: &Span,
    attribute: Option<&Attribute>,
) -> Fault {
    let fault = Fault::at(Code::Deprecated, span, format!("`{}` is deprecated", heading.name));
    let is_harmless = attribute.is_some_and(successors::is_home_folder);
    succeeded(fault, heading, span).at_most(if is_harmless {
        Severity::Hint
    } else {
        Severity::Warning
    })
}

pub(super) fn type_fault(
    root: &Root,
    node: &Node,
    provider: &Provider,
    address: &ResourceAddress,
    block: &Block,
) -> Option<Fault> {
    let (schema, ResourceAddress { mode, type_name, .. }) = (provider.schema.as_ref()?, address);
    let span = block.span.with_range(block.labels[0].range);
    // The references to the block would be left behind by a new type.
    let is_referred_to = || {
        let mut references = node.module.declarations.iter().flat_map(|it| &it.references);
        references.any(|it| it.declared_name().and_then(|it| it.as_resource()) == Some(address))
    };
    let without_lone_fix =
        |fault: Fault| if is_referred_to() { fault.without_fixes() } else { fault };
    let with_successor =
        |fault: Fault| match successors::of_type(root, node, provider, address, &span) {
            Some(fix) => fault.without_fixes().fixed_by([fix]),
            None => without_lone_fix(fault),
        };
    if schema.has(*mode, type_name) {
        let found = schema.resource(*mode, type_name).filter(|it| it.is_deprecated)?;
        return Some(with_successor(deprecated(found, &span, None)));
    }
    // An engine that has no ephemeral resources leaves them out of a schema.
    if provider.is_cached && *mode == ResourceMode::Ephemeral {
        schema.type_names(*mode).next()?;
    }
    if let Some(other) = ResourceMode::ALL.into_iter().find(|it| schema.has(*it, type_name)) {
        let problem = format!("`{type_name}` is no {}", mode.noun());
        let kind = block.span.with_range(block.kind.range);
        let fault =
            Fault::at(Code::UnknownType, &span, problem).replaced_by(&kind, other.keyword());
        let fault = fault.remedy(format!("write `{}` for `{}`", other.keyword(), mode.keyword()));
        // Minor releases often give a resource a data source of the same name.
        let fault =
            if provider.may_have_grown() { unless_added(fault, Some(provider)) } else { fault };
        return Some(without_lone_fix(fault));
    }
    let problem = format!(
        "`{}` has no {} `{type_name}`",
        provider.name().replace("hashicorp/coder", "coder/coder"),
        mode.noun()
    );
    let absent = schema.absent.iter().filter(|it| it.0 == *mode).map(|it| &it.1).collect_vec();
    let names = schema.type_names(*mode).collect_vec();
    Some(with_successor(unlisted(
        Code::UnknownType,
        &span,
        problem,
        &names,
        &absent,
        Some(provider),
    )))
}
