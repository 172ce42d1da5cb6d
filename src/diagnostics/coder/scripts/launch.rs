//! What keeps the agent from starting a script at all.

use crate::{
    build::{MAX_ALIKE, Node},
    coder::{Build, ScriptSlot, ScriptView},
    diagnostics::{Code, Fault, Report, Severity},
    shell::folders::{AccessKind, is_within, normal},
};

/// Linux refuses an argument or a variable of this many bytes, where a page has 4 KiB.
pub(in crate::diagnostics) const ARGUMENT_LIMIT: usize = 128 << 10;

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    let mut scripts = build.scripts(&|_, _| true);
    scripts.truncate(MAX_ALIKE);
    let systems = build.agent_systems();
    for script in scripts.iter().filter(|it| it.block.existence.is_certain()) {
        let is_on_linux = script.agent().is_ok_and(|it| systems.is_linux(&it));
        let size = is_on_linux.then(|| size(script)).flatten();
        let can_be_judged =
            script.slot == ScriptSlot::Resource && systems.is_windows(script) != Some(true);
        let log = can_be_judged.then(|| log_folder(build, script, &scripts)).flatten();
        for fault in size.into_iter().chain(log) {
            report.add(script.block.node(), fault.assuming(&script.block.basis));
        }
    }
}

fn size(script: &ScriptView<'_>) -> Option<Fault> {
    let text = script.text()?;
    let length = Some(text.rendering.known_length()).filter(|it| *it >= ARGUMENT_LIMIT)?;
    let problem = format!(
        "the agent passes this script of {length} bytes as one argument, and Linux starts no program with one of 128 KiB"
    );
    let fault = Fault::at(Code::TooLargeToStart, &script.span(), problem);
    Some(fault.remedy("put the data in the image, or download it").assuming(text.argument.basis()))
}

fn log_folder(build: &Build<'_>, script: &ScriptView<'_>, all: &[ScriptView<'_>]) -> Option<Fault> {
    let argument = script.block.argument("log_path");
    let path = argument.known_text()?;
    let (written, _) = path.rsplit_once('/')?;
    // The agent's logs are in `/tmp`, unless it is told otherwise.
    let is_relative = !path.starts_with(['/', '~', '$']);
    let folder = normal(&if is_relative { format!("/tmp/{written}") } else { written.to_owned() })?;
    let name = ["/tmp", "~"].iter().find(|it| is_within(&folder, it)).map(|it| &folder[it.len()..]);
    let name = name.filter(|it| !it.is_empty())?;

    let in_script = |it: &ScriptView<'_>| {
        let texts = it.text().filter(|_| it.address() != script.address());
        texts
            .is_some_and(|it| it.rendering.with_encoded().iter().any(|it| it.0.text.contains(name)))
    };
    // A mount or an entry point can create the folder too.
    let in_resource = |node: &Node| {
        let others = node.module.declarations.iter();
        let mut others = others.filter(|it| it.name.is_managed() && it.coder_type.is_none());
        others.any(|it| it.definition.span().text().contains(name))
    };
    if all.iter().any(in_script) || build.root.tree.distinct_nodes().any(in_resource) {
        return None;
    }
    let mut accesses = script.text().into_iter().flat_map(|it| it.accesses());
    let makes_it =
        accesses.any(|it| it.kind == AccessKind::Creates && is_within(&it.path, &folder));
    let why = match makes_it {
        true => format!("the agent opens the log before the script can make `{written}`"),
        false => format!("nothing here makes the folder `{written}`, nor does the agent"),
    };
    let problem = format!("{why}, so the script does not run unless the image has that folder");
    let fault = Fault::of(Code::MissingLogFolder, &argument, problem)
        .remedy("give a file name alone, or a folder that exists");
    // Images often have folders in a home, and seldom in `/tmp`.
    Some(if makes_it || is_within(&folder, "/tmp") { fault } else { fault.at_most(Severity::Hint) })
}
