//! Calls of remote modules: those that are not downloaded, not published, not pinned or out of date.
//!
//! Every fix here can change what is downloaded, so none is certain.

#[cfg(test)]
mod tests;

use itertools::Itertools;
use semver::Version;

use super::{Code, Fault, Fix, Report, Severity};
use crate::{
    build::{Download, Node, RegistryCall},
    certainty::Reason,
    coder::registry,
    model::{Constraint, Declaration, Package},
    schema::CoderModule,
    syntax::{Attribute, edit},
    text::{Edit, Span, nearest_name},
};

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let tree = &report.root.tree;
    for node in tree.nodes().iter().filter(|it| !it.module.has_damaged_override()) {
        for call in node.module.calls().filter(|it| it.duplicate.is_none()) {
            let Some(source) = call.source_argument("source") else { continue };
            let version = call.source_argument("version");
            let is_refused = |it: &Attribute| it.is_damaged || report.has_error_in(&it.span);
            if !is_refused(source) && !version.is_some_and(|it| is_refused(it)) {
                Call { node, call, source, version: version.map(|it| &**it) }.check(report);
            }
        }
    }
}

struct Call<'a> {
    /// The module that holds the call.
    node: &'a Node,
    call: &'a Declaration,
    source: &'a Attribute,
    version: Option<&'a Attribute>,
}

impl Call<'_> {
    fn check(&self, report: &mut Report<'_>) {
        let (node, name) = (self.node.id, &self.call.name);
        let found = self.node.registry_calls.get(name);
        if let Some(found) = found.filter(|it| it.download == Download::Unpublished) {
            return report
                .add_for_any_call(node, self.unpublished(found).curable_by_release_of(node));
        }
        let callee = report.root.tree.callee(node, name);
        if callee.is_err_and(|it| *it.reason() == Reason::ModuleNotInstalled) {
            let problem = format!("`{name}` is not downloaded, so it is unchecked");
            let fault = Fault::at(Code::ModuleNotInstalled, &self.call.name_span(), problem);
            report
                .add_for_any_call(node, fault.remedy("run `coder-ls get`").at_most(Severity::Hint));
        }
        if self.node.is_downloaded {
            return;
        }
        let of_version = found.and_then(|it| match self.version {
            Some(version) => outdated(it, version),
            None => self.unpinned(it),
        });
        for fault in self.old_address().into_iter().chain(of_version) {
            report.add_for_any_call(node, fault);
        }
    }

    fn old_address(&self) -> Option<Fault> {
        let successor = registry::successor_of(&self.source.value.as_string()?.value)?;
        let problem = "this address is from before Coder's registry had namespaces";
        let fault = Fault::at(Code::OldModuleAddress, &self.source.value_span(), problem);
        let fault = fault.remedy(format!("the module is now `{successor}`"));
        Some(fault.fixed_by(rewrite(self.source, &successor.to_string())))
    }

    /// The hint waits until a version is known, so that it has a fix.
    fn unpinned(&self, found: &RegistryCall) -> Option<Fault> {
        // A syntax error may hide the argument.
        let block = self.call.block().filter(|it| !it.body.is_damaged)?;
        let newest = registry::newest_for(found)?;
        let constraint = format!("\"{}\"", registry::compatible_with(&newest));
        let edits = edit::set_argument(block, "version", &constraint);
        let fix = Fix::suggestion(format!("Add `version = {constraint}`"), edits);
        let problem = format!(
            "`{}` has no `version`, so each push takes the newest release, even a breaking one",
            self.call.name
        );
        Some(Fault::at(Code::UnpinnedModule, &self.source.value_span(), problem).fixed_by([fix]))
    }

    fn unpublished(&self, found: &RegistryCall) -> Fault {
        let RegistryCall { package, constraint, .. } = found;
        let fault =
            |span: Span, problem: String| Fault::at(Code::UnpublishedModule, &span, problem);
        let Some(latest) =
            found.listing.as_ref().and_then(|it| it.newest().or(it.versions.first()))
        else {
            let Package { host, namespace, name, system } = package;
            let problem = format!("{host} has no module `{namespace}/{name}/{system}`");
            let meant = near_package(package).map(|it| it.to_string());
            // The fix would drop a subfolder.
            let fixed = meant.as_ref().filter(|_| !found.source.contains("//"));
            return fault(self.source.value_span(), problem)
                .suggesting(meant.as_slice())
                .fixed_by(fixed.and_then(|it| rewrite(self.source, it)));
        };
        let problem = match self.version {
            Some(_) => format!("no version of `{package}` fits `{constraint}`"),
            None => format!("`{package}` has only pre-releases, which `version` must name"),
        };
        fault(self.version.unwrap_or(self.source).value_span(), problem)
            .remedy(format!("the newest is {latest}"))
            .fixed_by(self.version.and_then(|it| rewrite(it, &raised(constraint, latest))))
    }
}

fn outdated(found: &RegistryCall, version: &Attribute) -> Option<Fault> {
    let newest = registry::newest_for(found)?;
    let constraint = Constraint::parse(&found.constraint)?;
    let is_behind = constraint.stays_below(&Version::new(newest.major, 0, 0))
        && constraint.exact().is_none_or(|it| it.major < newest.major);
    is_behind.then(|| {
        let problem = format!("`{}` is a major version behind", found.constraint);
        Fault::at(Code::OutdatedModule, &version.value_span(), problem)
            .remedy(format!("the newest known is {newest}, whose inputs may differ"))
            .fixed_by(rewrite(version, &raised(&found.constraint, &newest)))
    })
}

/// Returns a constraint for `version`, which is exact if the written one is.
fn raised(written: &str, version: &Version) -> String {
    let is_exact = Constraint::parse(written).is_some_and(|it| it.exact().is_some());
    match is_exact || !version.pre.is_empty() {
        true => version.to_string(),
        false => registry::compatible_with(version),
    }
}

/// Returns the module of Coder's registry that an unknown address may have meant.
fn near_package(unknown: &Package) -> Option<Package> {
    let names = CoderModule::all().iter().map(|it| it.name).unique();
    let name = nearest_name(&unknown.name, names).filter(|_| unknown.host == registry::HOST)?;
    registry::module_named(name).map(registry::package_of).filter(|it| it != unknown)
}

/// A computed value has no fix, since the fix would discard the expression.
fn rewrite(argument: &Attribute, text: &str) -> Option<Fix> {
    let span = argument.span.with_range(argument.value.as_string()?.content);
    let is_quoted = argument.value_span().text().starts_with('"');
    let edits = vec![Edit { span, text: text.to_owned() }];
    is_quoted.then(|| Fix::suggestion(format!("Change to `{text}`"), edits))
}
