//! Follows a script without running it, to tell which commands it comes to, and in which order.
//!
//! It knows plain variables, functions, `EXIT` traps, tests of known text, and scripts that are
//! written to a file and then run. It takes the way on which nothing fails. Code that is not reached
//! is walked too, so a caller can tell it from text that was never taken for code.

mod commands;
mod expansion;
mod traced;

use std::{
    mem,
    rc::Rc,
    sync::{Arc, LazyLock},
};

use rustc_hash::FxHashMap;

pub(crate) use self::traced::{Provenance, Traced};
use super::{Command, CommandKind, Pipeline, Shebang, Statement, Word, memo::TextMemo, parse};

/// The limit on the bytes that are copied or parsed. Functions can call each other without end.
const MAX_WORK: usize = 32 << 20;
const WORK_PER_COMMAND: usize = 256;
const MAX_DEPTH: usize = 32;

pub(crate) struct Survey<'a> {
    /// The script, and then each text that it holds in Base64, with what stands for it there.
    pub(crate) texts: &'a [(&'a str, &'a str)],
    /// A program that is known to be installed.
    pub(crate) program: &'a str,
    pub(crate) is_sought: fn(&[Traced]) -> bool,
    /// Whether a text has a part that the caller does not know.
    pub(crate) has_hole: fn(&str) -> bool,
}

pub(crate) enum Event {
    Sought {
        words: Vec<Traced>,
        reach: Reach,
        is_background: bool,
    },
    /// The script ends here, or may.
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Never,
    Maybe,
    Certain,
}

pub(crate) fn follow(survey: &Survey<'_>) -> Arc<[Event]> {
    /// All of a survey, with its functions by their addresses.
    type Key = (Vec<String>, [usize; 2]);
    static FOLLOWED: LazyLock<TextMemo<Key, Arc<[Event]>>> = LazyLock::new(TextMemo::default);
    let Survey { texts, program, is_sought, has_hole } = *survey;
    let texts = texts.iter().flat_map(|&(text, encoded)| [text, encoded]).chain([program]);
    let key: Key = (texts.map(str::to_owned).collect(), [is_sought as usize, has_hole as usize]);
    let bytes = key.0.iter().map(String::len).sum();
    FOLLOWED.get(&key, bytes, || follow_anew(survey).into())
}

fn follow_anew(survey: &Survey<'_>) -> Vec<Event> {
    let mut flow = Flow {
        survey,
        events: Vec::new(),
        files: FxHashMap::default(),
        process: Process::default(),
        code: Rc::default(),
        branch: Reach::Certain,
        status: None,
        is_background: false,
        depth: 0,
        work: 0,
    };
    flow.run_code(Traced::whole(0, survey.texts[0].0));
    flow.run_traps();
    flow.events.push(Event::End);
    flow.events
}

struct Flow<'a> {
    survey: &'a Survey<'a>,
    events: Vec<Event>,
    /// What the script has written, by path.
    files: FxHashMap<String, Traced>,
    process: Process,
    /// The text that the ranges of the current statements refer to.
    code: Rc<Traced>,
    /// Whether the conditions around the current statement let it run.
    branch: Reach,
    /// Whether the last command succeeded.
    status: Option<bool>,
    is_background: bool,
    depth: usize,
    work: usize,
}

#[derive(Clone, Default)]
struct Process {
    variables: FxHashMap<String, Rc<Traced>>,
    functions: FxHashMap<String, (Rc<Traced>, Arc<Command>)>,
    arguments: Option<Vec<Traced>>,
    /// The names that the current function has made local, with their outer values.
    shadowed: Vec<(String, Option<Rc<Traced>>)>,
    /// There is more than one trap if a condition decides which is set.
    traps: Vec<(Rc<Traced>, Reach)>,
    left: Option<Leave>,
    may_have_left: Option<Leave>,
    is_child: bool,
}

/// The construct that control is leaving, with the innermost kind first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leave {
    Loop,
    Function,
    Process,
    ProcessInFailure,
}

impl Flow<'_> {
    fn reach(&self) -> Reach {
        match (self.process.left, self.process.may_have_left) {
            (Some(_), _) => Reach::Never,
            (None, Some(_)) => self.branch.min(Reach::Maybe),
            (None, None) => self.branch,
        }
    }

    /// Charges for work, and tells whether the limit allows it.
    fn spend(&mut self, work: usize) -> bool {
        self.work += work;
        self.work <= MAX_WORK
    }

    fn run_code(&mut self, code: Traced) {
        let is_shell = Shebang::of(&code.text).is_none_or(|it| it.program.ends_with("sh"));
        self.status = None;
        if is_shell
            && self.spend(8 * code.text.len())
            && let Ok(program) = parse(&code.text)
        {
            self.inside(code.into(), |this| this.statements(&program.statements));
        }
    }

    fn inside<T>(&mut self, code: Rc<Traced>, run: impl FnOnce(&mut Self) -> T) {
        if self.depth < MAX_DEPTH {
            let outer = mem::replace(&mut self.code, code);
            self.depth += 1;
            run(self);
            self.depth -= 1;
            self.code = outer;
        }
    }

    /// Runs statements, and returns what they print if that is known.
    fn statements(&mut self, all: &[Statement]) -> Option<Traced> {
        let last = all.iter().map(|it| self.statement(it)).last();
        last.flatten().filter(|_| all.len() == 1)
    }

    fn statement(&mut self, statement: &Statement) -> Option<Traced> {
        if statement.ampersand.is_none() {
            return self.chain(&statement.pipelines);
        }
        let outer = mem::replace(&mut self.is_background, true);
        self.in_child(|this| this.chain(&statement.pipelines));
        (self.is_background, self.status) = (outer, Some(true));
        None
    }

    fn chain(&mut self, pipelines: &[Pipeline]) -> Option<Traced> {
        let mut output = None;
        for pipeline in pipelines {
            let Some(needed) = pipeline.needs_success else {
                output = self.pipeline(pipeline);
                continue;
            };
            let (before, is_taken) = (self.status, self.status.map(|it| it == needed));
            self.branch(is_taken, |this| {
                this.status = Some(needed);
                this.pipeline(pipeline);
            });
            output = None;
            self.status = match is_taken {
                Some(true) => self.status,
                Some(false) => before,
                None => self.status.filter(|it| *it != needed),
            };
        }
        output
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Option<Traced> {
        let output = match &pipeline.commands[..] {
            [only] => self.command(only, None),
            all => all.iter().fold(None, |input, it| self.in_child(|this| this.command(it, input))),
        };
        self.status = self.status.map(|it| it != pipeline.is_negated);
        output
    }

    fn command(&mut self, command: &Command, input: Option<Traced>) -> Option<Traced> {
        if !self.spend(WORK_PER_COMMAND) {
            return None;
        }
        let input = self.input_of(command).or(input);
        let mut output = None;
        match &command.kind {
            CommandKind::Simple { assignments, words } => {
                output = self.simple(assignments, words, input)
            }
            CommandKind::Group(body) => output = self.statements(body),
            CommandKind::Subshell(body) => output = self.in_child(|this| this.statements(body)),
            CommandKind::If(arms) => self.choose(arms),
            CommandKind::For { variable, values, body } => {
                self.until_left(Leave::Loop, |this| this.repeat(variable, values.as_deref(), body))
            }
            CommandKind::Maybe(bodies) => self.until_left(Leave::Loop, |this| {
                bodies.iter().for_each(|body| this.branch(None, |it| drop(it.statements(body))));
                this.status = None;
            }),
            CommandKind::Function(name, body) => {
                let function = (Rc::clone(&self.code), Arc::clone(body));
                self.process.functions.insert(name.clone(), function);
            }
        }
        self.redirect_output(command, output)
    }

    fn choose(&mut self, arms: &[(Vec<Statement>, Vec<Statement>)]) {
        let Some(((condition, body), rest)) = arms.split_first() else { return };
        self.status = Some(true);
        self.statements(condition);
        let holds = self.status;
        self.branch(holds, |this| drop(this.statements(body)));
        self.branch(holds.map(|it| !it), |this| this.choose(rest));
        self.status = None;
    }

    fn repeat(&mut self, variable: &str, values: Option<&[Word]>, body: &[Statement]) {
        let values = match values {
            Some(words) => Some(self.fields(words)),
            None => self.process.arguments.clone(),
        };
        let values = values.filter(|all| all.iter().all(|it| self.is_known(it)));
        if values.as_ref().is_none_or(Vec::is_empty) {
            self.process.variables.remove(variable);
            self.branch(values.as_ref().map(|_| false), |this| drop(this.statements(body)));
        }
        for value in values.into_iter().flatten() {
            self.process.variables.insert(variable.to_owned(), value.into());
            self.statements(body);
        }
        self.status = None;
    }

    /// `is_taken` is `None` where only a running shell can tell.
    fn branch(&mut self, is_taken: Option<bool>, run: impl FnOnce(&mut Self)) {
        if is_taken == Some(true) {
            return run(self);
        }
        let reach = if is_taken.is_none() { Reach::Maybe } else { Reach::Never };
        let (before, outer) = (self.copy_of_process(), self.branch);
        self.branch = outer.min(reach);
        let is_dead = self.reach() == Reach::Never;
        run(self);
        self.branch = outer;
        let after = mem::replace(&mut self.process, before);
        if is_dead {
            return;
        }
        // The main process has already reported its end with an event.
        let goes_unnoticed = |it: &Leave| match it {
            Leave::Loop | Leave::Function => true,
            Leave::Process => after.is_child,
            Leave::ProcessInFailure => false,
        };
        self.process.may_have_left = after.may_have_left.max(after.left.filter(goes_unnoticed));
        if after.left < Some(Leave::Process) {
            let is_kept = |name: &String, value: &mut Rc<Traced>| {
                after.variables.get(name).is_some_and(|it| it.text == value.text)
            };
            self.process.variables.retain(is_kept);
            let count = after.arguments.map(|it| it.len());
            self.process.arguments.take_if(|it| Some(it.len()) != count);
            (self.process.traps, self.process.functions) = (after.traps, after.functions);
        }
    }

    fn copy_of_process(&mut self) -> Process {
        self.spend(32 * (self.process.variables.len() + self.process.functions.len()));
        self.process.clone()
    }

    fn until_left(&mut self, scope: Leave, run: impl FnOnce(&mut Self)) {
        let before = [self.process.left, self.process.may_have_left];
        run(self);
        if self.process.may_have_left != before[1] {
            self.status = None;
        }
        let Process { left, may_have_left, .. } = &mut self.process;
        for (now, before) in [left, may_have_left].into_iter().zip(before) {
            *now = now.filter(|it| *it > scope).or(before);
        }
    }

    fn in_child<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, parent) = (self.branch, self.copy_of_process());
        self.branch = self.reach();
        let Process { left, may_have_left, traps, is_child, .. } = &mut self.process;
        (*left, *may_have_left, *traps, *is_child) = (None, None, Vec::new(), true);
        let result = run(self);
        let status = self.status.filter(|_| self.process.may_have_left.is_none());
        self.run_traps();
        (self.branch, self.process, self.status) = (outer, parent, status);
        result
    }

    fn run_traps(&mut self) {
        let before = self.copy_of_process();
        (self.process.left, self.process.may_have_left) = (None, None);
        for (code, reach) in mem::take(&mut self.process.traps) {
            let is_set = (reach == Reach::Certain).then_some(true);
            self.branch(is_set, |this| this.run_code(Traced::clone(&code)));
        }
        self.process = before;
    }
}
