//! What words and redirections come to.

use std::sync::Arc;

use super::{Flow, Reach, Traced};
use crate::shell::{Command, Redirect, Word, WordPart};

impl Flow<'_> {
    pub(super) fn is_known(&self, value: &Traced) -> bool {
        !value.rests_on_shell() && !(self.survey.has_hole)(&value.text)
    }

    /// Expands words, and splits the unquoted parts at white space.
    pub(super) fn fields(&mut self, words: &[Word]) -> Vec<Traced> {
        let mut fields = Vec::new();
        for word in words {
            let mut open: Option<Traced> = None;
            for (index, part) in word.parts.iter().enumerate() {
                let value = self.part(word, index);
                let (values, keeps_empty) = match (part, &self.process.arguments) {
                    (WordPart::Variable { name, is_quoted: true }, Some(all)) if name == "@" => {
                        (all.clone(), true)
                    }
                    (WordPart::Variable { is_quoted: false, .. }, _) => {
                        (value.split().collect(), false)
                    }
                    _ => (vec![value], true),
                };
                for (index, value) in values.iter().enumerate() {
                    fields.extend(open.take_if(|_| index > 0));
                    if keeps_empty || !value.text.is_empty() {
                        open.get_or_insert_default().push(value);
                    }
                }
            }
            fields.extend(open);
        }
        fields
    }

    pub(super) fn value(&mut self, word: &Word) -> Traced {
        let mut value = Traced::default();
        (0..word.parts.len()).for_each(|index| value.push(&self.part(word, index)));
        value
    }

    fn part(&mut self, word: &Word, index: usize) -> Traced {
        let value = match &word.parts[index] {
            WordPart::Text(range) => Some(self.code.slice(range.clone())),
            WordPart::Variable { name, .. } => {
                Some(self.variable(name).unwrap_or_else(|| Traced::unknown(name)))
            }
            WordPart::Substitution(body) => {
                let body = Arc::clone(body);
                let output = self.in_child(|this| this.statements(&body));
                output.map(|it| it.slice(0..it.text.trim_end_matches('\n').len()))
            }
            WordPart::Other => None,
        };
        let value = value.filter(|it| self.spend(it.text.len()));
        value.unwrap_or_else(|| Traced::unknown((&self.code.text[word.range.clone()], index)))
    }

    fn variable(&self, name: &str) -> Option<Traced> {
        let arguments = self.process.arguments.as_ref();
        match name.parse::<usize>() {
            Ok(number) => Some(arguments?.get(number.checked_sub(1)?).cloned().unwrap_or_default()),
            Err(_) if name == "@" => Some(Traced::joined(arguments?)),
            Err(_) => self.process.variables.get(name).map(|it| Traced::clone(it)),
        }
    }

    pub(super) fn input_of(&mut self, command: &Command) -> Option<Traced> {
        command.redirects.iter().rev().find_map(|redirect| match redirect {
            Redirect::Input(word) => Some(self.value(word)),
            Redirect::Write { .. } | Redirect::Duplicate { .. } => None,
        })
    }

    /// Applies the redirections, and returns the output that still reaches a pipe.
    pub(super) fn redirect_output(
        &mut self,
        command: &Command,
        mut output: Option<Traced>,
    ) -> Option<Traced> {
        for redirect in &command.redirects {
            if let Redirect::Write { descriptor: 1, target: Some(path) } = redirect {
                let path = self.value(path);
                self.write_file(path, output.take());
            }
        }
        output
    }

    pub(super) fn write_file(&mut self, path: Traced, content: Option<Traced>) {
        let is_dead = self.reach() == Reach::Never;
        match content {
            // Dead code may create a file, but does not replace one.
            Some(content) if is_dead => drop(self.files.entry(path.text).or_insert(content)),
            Some(content) => drop(self.files.insert(path.text, content)),
            None if is_dead => {}
            None => drop(self.files.remove(&path.text)),
        }
    }
}
