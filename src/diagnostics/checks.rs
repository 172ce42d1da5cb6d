//! Every check, in the order in which they run: from the text to the values.

use self::{Function::*, Repeat::*, Subject::*, Timing::*};
use super::{
    Pass, Report,
    coder::{self, form, pitfalls, push},
    language::{self, references},
    ratings,
    report::Modules,
    unused,
};
use crate::coder::{Build, Role, Root};

pub(super) struct Check {
    subject: Subject,
    timing: Timing,
    pub(super) repeat: Repeat,
    /// Whether the check skips places that have an error already, where its fault is likely a
    /// consequence.
    yields: bool,
    function: Function,
}

/// The roots that a check is about.
#[derive(Clone, Copy)]
enum Subject {
    Any,
    /// A test, a stack or its deployments.
    Companion,
    Module,
    /// A template, or a module that is written for one.
    ForCoder,
    Template,
}

/// Which pass runs a check. No pass does what the other has done.
#[derive(Clone, Copy)]
enum Timing {
    Quick,
    /// The quick pass takes the user's own modules, and the late pass the downloaded ones. Whether
    /// a check of the text finds anything must rest only on what [`super::unproven`] compares.
    Split,
    Late,
}

/// Whether a check runs again under other choices of parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeat {
    Once,
    /// The check compares blocks, so it runs over all of them whenever a parameter that such a
    /// check read is picked.
    Together,
    /// The check runs only for the declarations that rest on a picked parameter.
    Apart,
}

#[derive(Clone, Copy)]
enum Function {
    Text(fn(&mut Report<'_>)),
    Values(fn(&Build<'_>, &mut Report<'_>)),
    /// The check's faults fail the import, unless they name another stage.
    Push(fn(&mut push::Push<'_, '_>)),
}

const fn row(subject: Subject, timing: Timing, repeat: Repeat, function: Function) -> Check {
    Check { subject, timing, repeat, yields: false, function }
}

#[rustfmt::skip]
const CHECKS: &[Check] = &[
    row(Any,       Quick, Once,     Text(ratings::check_comments)),
    row(Any,       Split, Once,     Text(language::files::check)),
    row(Any,       Quick, Once,     Text(language::files::check_other_files)),
    row(Any,       Split, Once,     Text(language::schema::check)),
    row(Any,       Split, Once,     Text(language::providers::check)),
    row(Any,       Quick, Once,     Text(language::providers::check_versions)),
    row(Any,       Quick, Once,     Text(references::check_sources)),
    row(Any,       Split, Once,     Text(references::check_calls)),
    row(Any,       Split, Once,     Text(references::check_names)).yielding(),
    row(Any,       Quick, Once,     Text(references::check_cycles)),

    row(Companion, Quick, Once,     Text(language::components::check)),
    row(Companion, Quick, Once,     Values(language::evaluation::check_companion)).yielding(),
    row(Companion, Quick, Once,     Values(language::assertions::check)).yielding(),

    row(Module,    Quick, Once,     Text(coder::modules::check)),
    row(Module,    Quick, Once,     Text(coder::provider_version::check)),
    row(Module,    Quick, Once,     Text(coder::depends_on::check)),
    row(Module,    Quick, Once,     Values(coder::inputs::check)),
    row(Module,    Split, Together, Values(language::repetition::check)),
    row(Module,    Quick, Together, Values(language::moves::check)),
    row(Module,    Quick, Together, Values(coder::ordering::check)),

    row(ForCoder,  Quick, Together, Push(push::agent_ids::check)),
    row(ForCoder,  Quick, Together, Push(push::agents::check)),
    row(ForCoder,  Quick, Together, Push(push::apps::check_slugs)),
    row(ForCoder,  Split, Together, Push(push::apps::check)),
    row(ForCoder,  Quick, Together, Push(push::attachment::check)),
    row(ForCoder,  Split, Together, Push(push::columns::check)),
    row(ForCoder,  Quick, Together, Push(push::envs::check)),
    row(ForCoder,  Quick, Together, Push(push::parameters::check_names)),
    row(ForCoder,  Split, Together, Push(push::parameters::check)),
    row(ForCoder,  Split, Together, Push(push::provider_values::check)).yielding(),
    row(ForCoder,  Split, Together, Push(push::scripts::check)),
    row(ForCoder,  Quick, Once,     Push(push::presets::check)),
    row(ForCoder,  Split, Once,     Push(push::provider_values::check_idle)),
    row(Template,  Quick, Once,     Push(push::upload::check)),
    row(Template,  Quick, Once,     Push(push::variables::check)),
    row(Template,  Quick, Once,     Push(push::provisioner::check)).yielding(),

    row(Module,    Split, Apart,    Values(language::evaluation::check)).yielding(),
    row(Module,    Quick, Once,     Values(language::templates::check)),
    row(ForCoder,  Split, Apart,    Values(coder::scripts::check)).yielding(),
    row(Template,  Quick, Once,     Values(form::tags::check)).yielding(),
    row(Any,       Quick, Once,     Values(language::repetition::check_budget)),

    row(Template,  Late,  Once,     Push(push::upload::check_size)),
    row(ForCoder,  Late,  Apart,    Values(coder::sync::check)).yielding(),
    row(ForCoder,  Late,  Once,     Values(coder::scripts::races::check)).yielding(),
    row(ForCoder,  Late,  Once,     Values(coder::scripts::launch::check)).yielding(),
    row(ForCoder,  Late,  Once,     Push(push::envs::check_sizes)).yielding(),
    row(Template,  Late,  Once,     Push(push::envs::check_path)).yielding(),
    row(Module,    Late,  Once,     Values(coder::scripts::cloud_config::check)).yielding(),
    row(Template,  Late,  Apart,    Push(push::stop::check)).yielding(),

    row(Template,  Late,  Once,     Values(form::upload::check)).yielding(),
    row(Template,  Late,  Once,     Values(form::creation::check)).yielding(),
    row(Template,  Late,  Once,     Values(form::differences::check)).yielding(),
    row(Template,  Late,  Once,     Values(form::patterns::check)).yielding(),
    row(ForCoder,  Late,  Once,     Values(form::styling::check)).yielding(),

    row(Module,    Late,  Once,     Values(pitfalls::comparisons::check)).yielding(),
    row(ForCoder,  Late,  Once,     Values(pitfalls::icons::check)),
    row(ForCoder,  Late,  Once,     Text(pitfalls::unused_parameters::check)),
    row(Template,  Late,  Once,     Values(pitfalls::persistence::check)),
    row(Template,  Late,  Once,     Values(pitfalls::replacements::check)),
    row(Template,  Late,  Once,     Values(pitfalls::machines::check)),
    row(Template,  Late,  Once,     Values(pitfalls::kubernetes::check)).yielding(),
    row(ForCoder,  Late,  Once,     Text(pitfalls::module_paths::check)).yielding(),
    row(ForCoder,  Late,  Once,     Text(pitfalls::tasks::check)),
    row(Module,    Late,  Once,     Text(unused::check)),

    row(Any,       Late,  Apart,    Values(language::repetition::check_budget)),
];

/// Runs the checks that apply to the build's root and the report's pass, if `is_wanted` accepts them.
pub(super) fn run(build: &Build<'_>, report: &mut Report<'_>, is_wanted: impl Fn(&Check) -> bool) {
    let has_downloads = build.root.tree.nodes().iter().any(|it| it.is_downloaded);
    for check in CHECKS {
        report.checked = match (check.timing, report.pass) {
            (_, None) | (Quick, Some(Pass::Quick)) | (Late, Some(Pass::Late)) => Modules::All,
            (Split, Some(Pass::Quick)) => Modules::Own,
            (Split, Some(Pass::Late)) if matches!(check.function, Text(_)) => Modules::Unproven,
            (Split, Some(Pass::Late)) if has_downloads => Modules::Downloaded,
            _ => continue,
        };
        if !check.subject.includes(build.root) || !is_wanted(check) {
            continue;
        }
        report.yields = check.yields;
        match check.function {
            Text(check) => check(report),
            Values(check) => check(build, report),
            Push(check) => check(&mut push::Push::new(build, report)),
        }
    }
    (report.checked, report.yields) = (Modules::All, false);
}

impl Check {
    const fn yielding(self) -> Check {
        Check { yields: true, ..self }
    }
}

impl Subject {
    fn includes(self, root: &Root) -> bool {
        match self {
            Any => true,
            Companion => root.module().kind.is_companion(),
            Module => !root.module().kind.is_companion(),
            ForCoder => root.is_for_coder(),
            Template => root.role == Role::Template,
        }
    }
}
