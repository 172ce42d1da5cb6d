//! Every check, in the order in which they run: from the text to the values.

use self::{Function::*, Repeat::*, Subject::*};
use super::{
    Pass::{self, Quick, Whole},
    Report,
    coder::{self, form, pitfalls, push},
    language::{self, references},
    ratings, unused,
};
use crate::coder::{Build, Role, Root};

pub(super) struct Check {
    subject: Subject,
    /// The first pass that runs the check.
    pub(super) pass: Pass,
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

const fn row(subject: Subject, pass: Pass, repeat: Repeat, function: Function) -> Check {
    Check { subject, pass, repeat, yields: false, function }
}

#[rustfmt::skip]
const CHECKS: &[Check] = &[
    row(Any,       Quick, Once,     Text(ratings::check_comments)),
    row(Any,       Quick, Once,     Text(language::files::check)),
    row(Any,       Quick, Once,     Text(language::schema::check)),
    row(Any,       Quick, Once,     Text(language::providers::check)),
    row(Any,       Quick, Once,     Text(references::check_calls)),
    row(Any,       Quick, Once,     Text(references::check_names)).yielding(),
    row(Any,       Quick, Once,     Text(references::check_cycles)),

    row(Companion, Quick, Once,     Text(language::components::check)),
    row(Companion, Quick, Once,     Values(language::evaluation::check_companion)).yielding(),
    row(Companion, Quick, Once,     Values(language::assertions::check)).yielding(),

    row(Module,    Quick, Once,     Text(coder::modules::check)),
    row(Module,    Quick, Once,     Text(coder::provider_version::check)),
    row(Module,    Quick, Once,     Text(coder::depends_on::check)),
    row(Module,    Quick, Once,     Values(coder::inputs::check)),
    row(Module,    Quick, Together, Values(language::repetition::check)),
    row(Module,    Quick, Together, Values(language::moves::check)),
    row(Module,    Quick, Together, Values(coder::ordering::check)),

    row(ForCoder,  Quick, Together, Push(push::agent_ids::check)),
    row(ForCoder,  Quick, Together, Push(push::agents::check)),
    row(ForCoder,  Quick, Together, Push(push::apps::check)),
    row(ForCoder,  Quick, Together, Push(push::attachment::check)),
    row(ForCoder,  Quick, Together, Push(push::columns::check)),
    row(ForCoder,  Quick, Together, Push(push::envs::check)),
    row(ForCoder,  Quick, Together, Push(push::parameters::check)),
    row(ForCoder,  Quick, Together, Push(push::provider_values::check)).yielding(),
    row(ForCoder,  Quick, Together, Push(push::scripts::check)),
    row(ForCoder,  Quick, Once,     Push(push::presets::check)),
    row(ForCoder,  Quick, Once,     Push(push::provider_values::check_idle)),
    row(Template,  Whole, Once,     Push(push::upload::check)),
    row(Template,  Quick, Once,     Push(push::variables::check)),
    row(Template,  Quick, Once,     Push(push::provisioner::check)).yielding(),

    row(Module,    Quick, Apart,    Values(language::evaluation::check)).yielding(),
    row(Module,    Quick, Once,     Values(language::templates::check)),
    row(ForCoder,  Quick, Apart,    Values(coder::scripts::check)).yielding(),
    row(ForCoder,  Whole, Apart,    Values(coder::sync::check)).yielding(),
    row(ForCoder,  Whole, Once,     Values(coder::scripts::races::check)).yielding(),
    row(ForCoder,  Whole, Once,     Values(coder::scripts::launch::check)).yielding(),
    row(ForCoder,  Whole, Once,     Push(push::envs::check_sizes)).yielding(),
    row(Template,  Whole, Once,     Push(push::envs::check_path)).yielding(),
    row(Module,    Whole, Once,     Values(coder::scripts::cloud_config::check)).yielding(),
    row(Template,  Whole, Apart,    Push(push::stop::check)).yielding(),

    row(Template,  Quick, Once,     Values(form::tags::check)).yielding(),
    row(Template,  Whole, Once,     Values(form::upload::check)).yielding(),
    row(Template,  Whole, Once,     Values(form::creation::check)).yielding(),
    row(Template,  Whole, Once,     Values(form::differences::check)).yielding(),
    row(Template,  Whole, Once,     Values(form::patterns::check)).yielding(),
    row(ForCoder,  Whole, Once,     Values(form::styling::check)).yielding(),

    row(Module,    Whole, Once,     Values(pitfalls::comparisons::check)).yielding(),
    row(ForCoder,  Whole, Once,     Values(pitfalls::icons::check)),
    row(ForCoder,  Whole, Once,     Text(pitfalls::unused_parameters::check)),
    row(Template,  Whole, Once,     Values(pitfalls::persistence::check)),
    row(Template,  Whole, Once,     Values(pitfalls::replacements::check)),
    row(Template,  Whole, Once,     Values(pitfalls::machines::check)),
    row(Template,  Whole, Once,     Values(pitfalls::kubernetes::check)).yielding(),
    row(ForCoder,  Whole, Once,     Text(pitfalls::module_paths::check)).yielding(),
    row(ForCoder,  Whole, Once,     Text(pitfalls::tasks::check)),
    row(Module,    Whole, Once,     Text(unused::check)),

    row(Any,       Quick, Apart,    Values(language::repetition::check_budget)),
];

/// Runs the checks that apply to the build's root and that `is_wanted` accepts.
pub(super) fn run(build: &Build<'_>, report: &mut Report<'_>, is_wanted: impl Fn(&Check) -> bool) {
    for check in CHECKS.iter().filter(|it| it.subject.includes(build.root) && is_wanted(it)) {
        report.yields = check.yields;
        match check.function {
            Text(check) => check(report),
            Values(check) => check(build, report),
            Push(check) => check(&mut push::Push::new(build, report)),
        }
    }
    report.yields = false;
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
