//! Background jobs that hold the script's output open.
//!
//! The agent waits 10 s for both pipes to close once a script has ended, and then fails it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Text, may_hide_code};
use crate::{
    diagnostics::{Code, Fault},
    eval::Rendering,
    shell::{Command, CommandKind, Program, Redirect, Statement},
};

pub(super) fn faults(text: &Text<'_>, program: &Program) -> Vec<Fault> {
    // Whoever decodes a text decides where its output goes, and an unknown part may `wait`.
    if text.is_encoded() || may_hide_code(text.rendering) {
        return Vec::new();
    }
    let mut search = Search { script: &text.rendering.text, ..Search::default() };
    search.list(&program.statements, &mut Held { output: true, errors: true });
    let problem = "this background job keeps the script's output open, so Coder reports the script as failed if the job outlives it by 10 s";
    let faults = search.jobs.iter().filter_map(|job| text.fault(Code::BackgroundJob, job, problem));
    faults.map(|it| it.remedy("end it with `>/tmp/NAME.log 2>&1 &`")).collect()
}

/// Which of a process's streams lead to the agent.
#[derive(Clone, Copy)]
struct Held {
    output: bool,
    errors: bool,
}

impl Held {
    fn after(mut self, redirects: &[Redirect], script: &str) -> Held {
        for redirect in redirects {
            let (descriptor, source) = match redirect {
                Redirect::Write { descriptor, target } => {
                    match target.as_ref().and_then(|it| it.literal(script)) {
                        Some("/dev/stdout") => (descriptor, Some(1)),
                        Some("/dev/stderr") => (descriptor, Some(2)),
                        _ => (descriptor, None),
                    }
                }
                Redirect::Duplicate { descriptor, source } => (descriptor, *source),
                Redirect::Input(_) => continue,
            };
            let is_held = source == Some(1) && self.output || source == Some(2) && self.errors;
            match descriptor {
                1 => self.output = is_held,
                2 => self.errors = is_held,
                _ => {}
            }
        }
        self
    }
}

#[derive(Default)]
struct Search<'a> {
    script: &'a str,
    /// A function is removed from the map during its call, which ends recursion.
    functions: FxHashMap<&'a str, &'a Command>,
    calls: usize,
    /// The `&` of each job that holds the output open.
    jobs: Vec<&'a Range<usize>>,
}

/// Without a limit, functions that each call the next twice would take exponential time.
const MAX_CALLS: usize = 1000;

impl<'a> Search<'a> {
    fn list(&mut self, statements: &'a [Statement], held: &mut Held) {
        for statement in statements {
            if let Some(ampersand) = &statement.ampersand {
                let last = statement.pipelines.last().map_or(&[][..], |it| &it.commands);
                self.jobs.extend(self.holds(last, *held).then_some(ampersand));
                continue;
            }
            for pipeline in &statement.pipelines {
                if let [command] = &pipeline.commands[..] {
                    self.command(command, held);
                }
            }
        }
    }

    fn command(&mut self, command: &'a Command, held: &mut Held) {
        let mut inside = held.after(&command.redirects, self.script);
        match (&command.kind, self.name_of(command)) {
            (CommandKind::Function(name, body), _) => _ = self.functions.insert(name, body),
            (_, Some("exec")) if command.words().len() == 1 => *held = inside,
            // The script takes care of its jobs, or never ends.
            (_, Some("wait" | "kill" | "exec")) => self.jobs.clear(),
            (_, Some(name))
                if self.calls < MAX_CALLS
                    && let Some(body) = self.functions.remove(name) =>
            {
                self.calls += 1;
                self.command(body, &mut inside);
                self.functions.insert(name, body);
            }
            _ => command.bodies().into_iter().for_each(|body| self.list(body, &mut inside)),
        }
        if command.redirects.is_empty() && !matches!(command.kind, CommandKind::Subshell(_)) {
            *held = inside;
        }
    }

    fn name_of(&self, command: &Command) -> Option<&'a str> {
        command.words().first()?.literal(self.script)
    }

    /// Only the last command counts: one before it, such as a `curl`, soon ends.
    fn holds(&self, pipeline: &[Command], held: Held) -> bool {
        pipeline.last().is_some_and(|command| {
            let held = held.after(&command.redirects, self.script);
            (held.output || held.errors) && !self.may_redirect_itself(command)
        })
    }

    /// Whether a command may redirect its own output, as `(exec >log 2>&1; serve)` and
    /// `sh -c 'serve >log 2>&1'` do. A command with an unknown end may too.
    fn may_redirect_itself(&self, command: &Command) -> bool {
        let starts_with_exec = |command: &Command| {
            let first = command
                .bodies()
                .first()
                .and_then(|it| it.first()?.pipelines.first()?.commands.first());
            first.is_some_and(|it| self.name_of(it) == Some("exec"))
        };
        let mut words = command.words().iter().map(|it| &self.script[it.range.clone()]);
        let function = self.name_of(command).and_then(|it| self.functions.get(it));
        starts_with_exec(function.copied().unwrap_or(command))
            || words.clone().any(|it| it.contains('>'))
            || words.next_back().is_some_and(|it| {
                Rendering::has_hole(it) && !it.contains(['"', '\'', '/', '=', ':'])
            })
    }
}
