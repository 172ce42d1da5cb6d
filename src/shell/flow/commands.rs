//! The simple commands that bear on what runs.

use std::{mem, rc::Rc};

use super::{Event, Flow, Leave, Reach, Traced};
use crate::shell::Word;

/// These programs run the command that follows them.
const WRAPPERS: [&str; 6] = ["command", "env", "exec", "nohup", "sudo", "time"];

impl Flow<'_> {
    /// Runs a simple command, and returns what it prints if that is known.
    pub(super) fn simple(
        &mut self,
        assignments: &[(String, Word)],
        words: &[Word],
        input: Option<Traced>,
    ) -> Option<Traced> {
        let before = self.status;
        let words = self.fields(words);
        let name = words.first().map(|it| &*it.text);
        let lasts = matches!(name, None | Some("export" | "readonly"));
        let mut outer = Vec::new();
        for (name, value) in assignments {
            let value = self.value(value).into();
            outer.push((name.clone(), self.process.variables.insert(name.clone(), value)));
        }
        self.status = before.filter(|_| matches!(name, Some("exit" | "return")));
        let output = self.run_words(&words, input);
        match name {
            Some("local" | "declare") => self.process.shadowed.append(&mut outer),
            _ if lasts => {}
            _ => self.restore(outer),
        }
        output
    }

    fn restore(&mut self, outer: Vec<(String, Option<Rc<Traced>>)>) {
        for (name, value) in outer.into_iter().rev() {
            self.process.variables.remove(&name);
            self.process.variables.extend(value.map(|it| (name, it)));
        }
    }

    fn run_words(&mut self, words: &[Traced], input: Option<Traced>) -> Option<Traced> {
        let (name, rest) = words.split_first()?;
        let texts: Vec<_> = rest.iter().map(|it| &*it.text).collect();
        let is_option = |it: &&Traced| it.text.starts_with('-') || it.text.contains('=');
        let operands = &rest[rest.iter().take_while(is_option).count()..];
        if (self.survey.is_sought)(words) {
            let (reach, is_background) = (self.reach(), self.is_background);
            self.events.push(Event::Sought { words: words.to_vec(), reach, is_background });
            self.status = (!(self.survey.has_hole)(&name.text)).then_some(true);
        }
        if let Some((code, body)) = self.process.functions.get(&name.text).cloned() {
            self.call(rest, |this| this.inside(code, |this| this.command(&body, input)));
            return None;
        } else if let Some(code) = self.files.get(&name.text).cloned() {
            self.run_script(code, rest);
            return None;
        }
        match (name.text.rsplit('/').next()?, &texts[..]) {
            ("command", ["-v", program]) | ("which" | "type" | "hash", [program]) => {
                self.status = (*program == self.survey.program).then_some(true)
            }
            (name, [_, ..]) if WRAPPERS.contains(&name) => {
                let output = self.run_words(operands, input);
                if name == "exec" {
                    self.replace_process();
                }
                return output;
            }
            ("true" | ":", _) => self.status = Some(true),
            ("false", _) => self.status = Some(false),
            ("[", [.., "]"]) => self.status = self.test(&rest[..rest.len() - 1]),
            ("[" | "test", _) => self.status = self.test(rest),
            ("echo", ["-n" | "-e", ..]) | ("printf", ["%s" | "%s\\n", _]) => {
                return Some(Traced::joined(&rest[1..]));
            }
            ("echo", _) => return Some(Traced::joined(rest)),
            ("cat", []) => return input,
            ("cat", [path]) => return self.files.get(*path).cloned(),
            ("tee", _) => {
                operands.iter().for_each(|it| self.write_file(it.clone(), input.clone()));
                return input;
            }
            ("base64", ["-d" | "-D" | "--decode"]) => return self.decoded(&input?),
            ("bash" | "sh" | "dash" | "zsh", _) => self.run_shell(rest, input),
            ("source" | ".", [path, ..]) => {
                let code = self.files.get(*path)?.clone();
                self.until_left(Leave::Function, |this| this.run_code(code));
            }
            ("eval", _) => self.run_code(Traced::joined(rest)),
            ("trap", _) => self.set_trap(&rest[usize::from(texts.first() == Some(&"--"))..]),
            ("exit", code) => self.exit(code.first().copied()),
            ("return", _) => self.leave(Leave::Function, texts.first().copied()),
            ("break" | "continue", _) => self.leave_loop(),
            ("shift", []) => {
                self.process.arguments.as_mut().filter(|it| !it.is_empty())?.remove(0);
            }
            ("shift", _) | ("set", ["--", ..]) => self.process.arguments = None,
            ("read" | "unset" | "getopts" | "mapfile" | "local" | "printf" | "let", names) => {
                names.iter().for_each(|it| drop(self.process.variables.remove(*it)))
            }
            _ => {}
        }
        None
    }

    fn call(&mut self, arguments: &[Traced], run: impl FnOnce(&mut Self)) {
        let outer = self.process.arguments.replace(arguments.to_vec());
        let shadowed = mem::take(&mut self.process.shadowed);
        self.until_left(Leave::Function, run);
        let locals = mem::replace(&mut self.process.shadowed, shadowed);
        self.restore(locals);
        self.process.arguments = outer;
    }

    fn run_script(&mut self, code: Traced, arguments: &[Traced]) {
        self.in_child(|this| {
            this.process.functions.clear();
            this.call(arguments, |this| this.run_code(code));
        });
    }

    fn run_shell(&mut self, words: &[Traced], input: Option<Traced>) {
        let (options, rest) =
            words.split_at(words.iter().take_while(|it| it.text.starts_with('-')).count());
        let has_command =
            options.iter().any(|it| !it.text.starts_with("--") && it.text.ends_with('c'));
        let (code, skipped) = match rest.first() {
            Some(code) if has_command => (Some(code.clone()), 2),
            Some(path) => (self.files.get(&path.text).cloned(), 1),
            None => (input, 0),
        };
        if let Some(code) = code {
            self.run_script(code, rest.get(skipped..).unwrap_or_default());
        }
    }

    fn decoded(&self, encoded: &Traced) -> Option<Traced> {
        let mut texts = self.survey.texts.iter().enumerate().skip(1);
        let (index, (text, _)) = texts.find(|(_, it)| it.1 == encoded.text.trim())?;
        Some(Traced::whole(index, text))
    }

    fn test(&self, words: &[Traced]) -> Option<bool> {
        // What is in Base64 matters only if there is something.
        let is_set = |it: &Traced| match self.is_known(it) {
            true => Some(!it.text.is_empty()),
            false => self.decoded(it).map(|_| true),
        };
        let is_plain = |it: &Traced| self.is_known(it) && !it.text.contains(['*', '?', '[']);
        match words {
            [only] => is_set(only),
            [operator, operand] if operator.text == "-n" => is_set(operand),
            [operator, operand] if operator.text == "-z" => is_set(operand).map(|it| !it),
            [not, rest @ ..] if not.text == "!" => self.test(rest).map(|it| !it),
            [left, operator, right] if is_plain(left) && is_plain(right) => match &*operator.text {
                "=" | "==" => Some(left.text == right.text),
                "!=" => Some(left.text != right.text),
                _ => None,
            },
            _ => None,
        }
    }

    fn set_trap(&mut self, words: &[Traced]) {
        let Some((code, signals)) = words.split_first() else { return };
        // The trap may be replaced before it runs, or wait for a signal, but it is still code to
        // check.
        self.branch(Some(false), |this| this.run_code(code.clone()));
        if signals.iter().any(|it| it.text == "0" || it.text.eq_ignore_ascii_case("exit")) {
            let reach = self.reach();
            let traps = &mut self.process.traps;
            match reach {
                Reach::Never => return,
                Reach::Maybe => traps.iter_mut().for_each(|it| it.1 = Reach::Maybe),
                Reach::Certain => traps.clear(),
            }
            traps.push((code.clone().into(), reach));
        }
    }

    fn exit(&mut self, code: Option<&str>) {
        let fails =
            code.map_or(self.status == Some(false), |it| it.parse().is_ok_and(|it: u8| it > 0));
        if fails {
            return self.leave(Leave::ProcessInFailure, code);
        }
        if self.reach() == Reach::Maybe {
            self.run_traps();
            self.events.extend((!self.process.is_child).then_some(Event::End));
        }
        self.leave(Leave::Process, code);
    }

    /// No trap runs after `exec`.
    fn replace_process(&mut self) {
        if self.reach() != Reach::Never {
            self.process.traps.clear();
            self.exit(Some("0"));
        }
    }

    fn leave(&mut self, scope: Leave, code: Option<&str>) {
        self.process.left.get_or_insert(scope);
        self.status = code.map_or(self.status, |it| it.parse().ok().map(|it: u8| it == 0));
    }

    /// Later iterations are not told apart from the rest of this one.
    fn leave_loop(&mut self) {
        self.process.may_have_left = self.process.may_have_left.max(Some(Leave::Loop));
    }
}
