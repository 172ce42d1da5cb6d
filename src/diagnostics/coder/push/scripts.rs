//! When a script runs.

use super::{Fault, Push, Stage, cron, fixes, is_false, is_null, is_true, quoted};
use crate::{
    build::{Argument, BlockView},
    diagnostics::Code,
    schema::CoderType,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    for script in push.blocks_of_pass(CoderType::Script) {
        let (start, cron) = (script.argument("run_on_start"), script.argument("cron"));
        if is_false(&start) {
            check_without_start(push, &script, &start, &cron);
        }
        if let Some(fault) = cron_fault(&cron) {
            push.add(&script, fault);
        } else if let Some(fault) = descriptor_fault(&cron) {
            push.add_if_stored(&script, fault);
        }
    }
}

/// The provider checks these arguments when it creates the script, which an import never does.
fn check_without_start(
    push: &mut Push<'_, '_>,
    script: &BlockView<'_>,
    start: &Argument,
    cron: &Argument,
) {
    let (stop, blocks_login) =
        (script.argument("run_on_stop"), script.argument("start_blocks_login"));
    let fault = if is_false(&stop) && is_null(cron) {
        Fault::at(Code::ScriptNeverRuns, &script.span, "nothing runs this script")
            .remedy("set `run_on_start`, `run_on_stop` or `cron`")
            .assuming(stop.basis())
            .assuming(cron.basis())
            .fixed_by(fixes::set(script, "run_on_start", "true"))
    } else if is_true(&blocks_login) {
        let problem = "only a script that runs on start can block the login";
        Fault::of(Code::BlocksLoginWithoutStart, &blocks_login, problem)
            .remedy("set `run_on_start`, or remove this")
            .fixed_by(fixes::remove(script, &blocks_login))
    } else {
        return;
    };
    push.add(script, fault.failing(Stage::FirstBuild).assuming(start.basis()));
}

fn cron_fault(argument: &Argument) -> Option<Fault> {
    let text = argument.known_text()?;
    let (flaw, is_unix_style) = (cron::script_flaw(&text), cron::is_unix_style(&text));
    let fault = match flaw {
        Some(flaw) => {
            Fault::of(Code::InvalidProviderValue, argument, format!("{} {flaw}", quoted(&text)))
        }
        None if is_unix_style => {
            let problem = "Coder reads the first of five fields as the second, not the minute";
            Fault::of(Code::FiveFieldCron, argument, problem).failing(Stage::Other)
        }
        None => return None,
    };
    let with_second = format!("0 {text}");
    if !is_unix_style || cron::script_flaw(&with_second).is_some() {
        return Some(fault);
    }
    let fault =
        fault.remedy(format!("write {} for what Unix's cron would do", quoted(&with_second)));
    Some(fault.fixed_by(fixes::replace_text(argument, &with_second)))
}

/// The provider's parser takes descriptors, and the agent's does not.
fn descriptor_fault(argument: &Argument) -> Option<Fault> {
    let text = argument.known_text().filter(|it| cron::is_descriptor(it))?;
    let problem = format!(
        "the push passes, but the agent refuses {} and then runs no script at all",
        quoted(&text)
    );
    let fault = Fault::of(Code::CronDescriptor, argument, problem).failing(Stage::Other);
    // Fields count from the clock, and an interval from the start.
    let is_exact = !text.contains("@every");
    Some(match cron::spelt_out(&text) {
        Some(fields) => fault
            .remedy(format!("write {}", quoted(&fields)))
            .fixed_by(fixes::replace_text(argument, &fields).map(|it| it.certain_if(is_exact))),
        None => fault.remedy("write six fields, from second to weekday"),
    })
}
