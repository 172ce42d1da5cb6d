//! From the parser's commands to ours.

use std::{collections::VecDeque, mem, ops::Range};

use brush_parser::{
    SourceSpan,
    ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, SourceLocation},
};

use super::{
    Command, CommandKind, Fragment, Oddity, Pipeline, Program, Redirect, Statement, Unparsed, Word,
    WordPart, contained, faults,
};

pub(super) struct Lowering<'a> {
    pub(super) script: &'a str,
    pub(super) fragment: Fragment,
    pub(super) oddities: Vec<(Range<usize>, Oddity)>,
    pub(super) words: Vec<Range<usize>>,
    pub(super) has_unread_word: bool,
    /// The fragment's `&` tokens that no statement has taken. The parser's tree lacks their places.
    ampersands: VecDeque<Range<usize>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(script: &'a str) -> Lowering<'a> {
        Lowering {
            script,
            fragment: Fragment::new("", 0..0),
            oddities: Vec::new(),
            words: Vec::new(),
            has_unread_word: false,
            ampersands: VecDeque::new(),
        }
    }

    pub(super) fn finish(mut self, statements: Vec<Statement>) -> Program {
        self.oddities.sort_by_key(|(range, _)| range.start);
        self.oddities.dedup();
        let Lowering { oddities, words, has_unread_word, .. } = self;
        Program { statements, oddities, words, has_unread_word }
    }

    /// The whole script, or the inside of a substitution.
    pub(super) fn script(&mut self, range: Range<usize>) -> Result<Vec<Statement>, Unparsed> {
        let (text, fragment) = (&self.script[range.clone()], Fragment::new(self.script, range));
        if !faults::is_affordable(text) {
            return Err(Unparsed::Beyond);
        }
        let tokens = (contained::tokenize(text).ok_or(Unparsed::Beyond)?)
            .map_err(|error| fragment.lexical_fault(self.script, &error))?;
        faults::open_blocks(&tokens).ok_or(Unparsed::Beyond)?;
        let program = (contained::parse(&tokens).ok_or(Unparsed::Beyond)?)
            .map_err(|error| fragment.grammar_fault(self.script, &tokens, &error))?;
        let outer = mem::replace(&mut self.fragment, fragment);
        let outer_ampersands = mem::take(&mut self.ampersands);
        for token in tokens.iter().filter(|it| matches!(it, brush_parser::Token::Operator(..))) {
            let name = match token.to_str() {
                "&" => {
                    self.ampersands.push_back(self.range(token.location()));
                    continue;
                }
                "&>" | "&>>" => "`&>`",
                "|&" => "`|&`",
                "<<<" => "`<<<`",
                ";&" | ";;&" => "falling through a `case`",
                _ => continue,
            };
            self.bash_only(self.range(token.location()), name);
        }
        let statements = program.complete_commands.iter().flat_map(|it| self.list(it)).collect();
        (self.fragment, self.ampersands) = (outer, outer_ampersands);
        Ok(statements)
    }

    pub(super) fn range(&self, place: &SourceSpan) -> Range<usize> {
        self.fragment.token(self.script, place)
    }

    /// Returns the range of the first token at a place.
    fn opener(&self, place: Option<&SourceSpan>) -> Range<usize> {
        let range = place.map_or(self.fragment.range.clone(), |it| self.range(it));
        let first = self.script[range.clone()].split_whitespace().next().unwrap_or_default();
        range.start..range.start + first.len()
    }

    pub(super) fn bash_only(&mut self, range: Range<usize>, name: &'static str) {
        self.oddities.push((range, Oddity::BashOnly(name)));
    }

    fn list(&mut self, list: &ast::CompoundList) -> Vec<Statement> {
        let statement = |ast::CompoundListItem(chain, separator): &ast::CompoundListItem| {
            let rest = chain.additional.iter().map(|it| match it {
                ast::AndOr::And(pipeline) => (Some(true), pipeline),
                ast::AndOr::Or(pipeline) => (Some(false), pipeline),
            });
            let pipelines = [(None, &chain.first)].into_iter().chain(rest);
            let pipelines = pipelines.map(|(needs_success, it)| Pipeline {
                needs_success,
                is_negated: it.bang,
                commands: it.seq.iter().map(|command| self.command(command)).collect(),
            });
            let pipelines: Vec<_> = pipelines.collect();
            pipelines.iter().for_each(|it| self.quoted_process_ids(&it.commands));
            let is_background = matches!(separator, ast::SeparatorOperator::Async);
            Statement { ampersand: is_background.then(|| self.ampersand(&pipelines)), pipelines }
        };
        list.0.iter().map(statement).collect()
    }

    /// Takes the `&` that ends a statement. One that is left before it belongs to arithmetic.
    fn ampersand(&mut self, pipelines: &[Pipeline]) -> Range<usize> {
        let last = pipelines.last().and_then(|it| it.commands.last());
        let last = last.map_or(0..0, |it| it.range.clone());
        let mut rest = std::iter::from_fn(|| self.ampersands.pop_front());
        rest.find(|it| it.start >= last.end).unwrap_or(last)
    }

    fn command(&mut self, command: &ast::Command) -> Command {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(compound, redirects) => self.compound(compound, redirects),
            ast::Command::Function(ast::FunctionDefinition { fname, body }) => {
                let range = self.opener(fname.loc.as_ref());
                let before = self.script[..range.start].trim_end_matches([' ', '\t']);
                if let Some(start) = before.strip_suffix("function") {
                    self.bash_only(start.len()..before.len(), "the word `function`");
                }
                let body = self.compound(&body.0, &body.1).into();
                Command {
                    kind: CommandKind::Function(fname.value.clone(), body),
                    redirects: Vec::new(),
                    range,
                }
            }
            ast::Command::ExtendedTest(test, redirects) => {
                let range = self.opener(Some(&test.loc));
                self.bash_only(range.clone(), "`[[`");
                let words = self.test(&test.expr, range.start);
                let kind = CommandKind::Simple { assignments: Vec::new(), words };
                Command { kind, redirects: self.redirects(redirects), range }
            }
        }
    }

    /// Returns the words of the equivalent `[` command, or else one unknown word.
    fn test(&mut self, test: &ast::ExtendedTestExpr, start: usize) -> Vec<Word> {
        use ast::ExtendedTestExpr as Test;

        let literal =
            |range: Range<usize>| Word { parts: vec![WordPart::Text(range.clone())], range };
        let between = |script: &str, from: usize, to: usize| {
            let gap = script.get(from..to).unwrap_or_default();
            let start = from + gap.len() - gap.trim_start().len();
            literal(start..start + gap.trim().len())
        };
        let bracket = literal(start..start + 1);
        match test {
            Test::UnaryTest(_, operand) => {
                let operand = self.word(operand);
                vec![bracket, between(self.script, start + 2, operand.range.start), operand]
            }
            Test::BinaryTest(_, left, right) => {
                let (left, right) = (self.word(left), self.word(right));
                let operator = between(self.script, left.range.end, right.range.start);
                vec![bracket, left, operator, right]
            }
            Test::And(left, right) | Test::Or(left, right) => {
                [left, right].iter().for_each(|it| drop(self.test(it, start)));
                vec![bracket]
            }
            Test::Not(inner) | Test::Parenthesized(inner) => {
                self.test(inner, start);
                vec![bracket]
            }
        }
    }

    fn compound(&mut self, command: &Compound, redirects: &Option<ast::RedirectList>) -> Command {
        let range = self.opener(command.location().as_ref());
        let kind = match command {
            Compound::BraceGroup(group) => CommandKind::Group(self.list(&group.list)),
            Compound::Subshell(subshell) => CommandKind::Subshell(self.list(&subshell.list)),
            Compound::IfClause(clause) => {
                let mut arms = vec![(self.list(&clause.condition), self.list(&clause.then))];
                for arm in clause.elses.iter().flatten() {
                    let condition = arm.condition.iter().flat_map(|it| self.list(it)).collect();
                    arms.push((condition, self.list(&arm.body)));
                }
                CommandKind::If(arms)
            }
            Compound::ForClause(clause) => CommandKind::For {
                variable: clause.variable_name.clone(),
                values: clause
                    .values
                    .as_ref()
                    .map(|all| all.iter().map(|it| self.word(it)).collect()),
                body: self.list(&clause.body.list),
            },
            Compound::CaseClause(clause) => {
                self.word(&clause.value);
                CommandKind::Maybe(
                    clause.cases.iter().flat_map(|it| &it.cmd).map(|it| self.list(it)).collect(),
                )
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                CommandKind::Maybe(vec![self.list(&clause.0), self.list(&clause.1.list)])
            }
            Compound::ArithmeticForClause(clause) => {
                self.bash_only(range.clone(), "`for ((`");
                CommandKind::Maybe(vec![self.list(&clause.body.list)])
            }
            Compound::Arithmetic(_) => {
                if self.script[range.start..].starts_with("((") {
                    self.bash_only(range.start..range.start + 2, "`((`");
                }
                CommandKind::Maybe(Vec::new())
            }
            Compound::Coprocess(_) => {
                self.bash_only(range.clone(), "`coproc`");
                CommandKind::Maybe(Vec::new())
            }
        };
        Command { kind, redirects: self.redirects(redirects), range }
    }

    fn simple(&mut self, command: &ast::SimpleCommand) -> Command {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let name = command.word_or_name.clone().map(Item::Word);
        let (prefix, suffix) = (
            command.prefix.iter().flat_map(|it| &it.0),
            command.suffix.iter().flat_map(|it| &it.0),
        );
        for item in prefix.chain(&name).chain(suffix) {
            match item {
                Item::Word(word) => words.push(self.word(word)),
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut redirects),
                Item::ProcessSubstitution(_, inside) => words.push(self.process(inside)),
                Item::AssignmentWord(assignment, whole) => {
                    let (name, value) = self.assignment(assignment, whole);
                    let declares = |first: &Word| {
                        matches!(
                            first.literal(self.script),
                            Some("export" | "local" | "readonly" | "declare")
                        )
                    };
                    match words.first().is_none_or(declares) {
                        true => assignments.push((name, value)),
                        false => words.push(self.word(whole)),
                    }
                }
            }
        }
        if let Some(first) = words.first() {
            match first.literal(self.script) {
                Some("source") => self.bash_only(first.range.clone(), "`source`"),
                Some("declare") => self.bash_only(first.range.clone(), "`declare`"),
                _ => {}
            }
        }
        let ranges = assignments.iter().map(|it| &it.1).chain(&words).map(|it| it.range.clone());
        let range = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let range = range.unwrap_or_else(|| self.opener(command.location().as_ref()));
        Command { kind: CommandKind::Simple { assignments, words }, redirects, range }
    }

    fn assignment(&mut self, assignment: &ast::Assignment, whole: &ast::Word) -> (String, Word) {
        use ast::{AssignmentName as Name, AssignmentValue as Value};

        let range = self.range(&assignment.loc);
        let start =
            self.script[range.clone()].find('=').map_or(range.end, |it| range.start + it + 1);
        let (Name::VariableName(name) | Name::ArrayElementName(name, _)) = &assignment.name;
        let opaque = || Word { range: start..range.end, parts: vec![WordPart::Other] };
        let value = match (&assignment.name, &assignment.value, assignment.append) {
            (Name::VariableName(_), Value::Scalar(_), false) => self.word_at(start..range.end),
            (Name::VariableName(_), Value::Scalar(_), true) => {
                self.bash_only(range.start..start, "`+=`");
                self.word(whole);
                opaque()
            }
            _ => {
                self.bash_only(range.start..start, "an array");
                opaque()
            }
        };
        (name.clone(), value)
    }

    fn process(&mut self, inside: &ast::SubshellCommand) -> Word {
        let range = self.range(&inside.loc);
        let start = self.script.floor_char_boundary(range.start.saturating_sub(1));
        self.bash_only(start..range.start + 1, "process substitution");
        let statements = self.list(&inside.list).into();
        Word { range, parts: vec![WordPart::Substitution(statements), WordPart::Other] }
    }

    fn redirects(&mut self, all: &Option<ast::RedirectList>) -> Vec<Redirect> {
        let mut redirects = Vec::new();
        all.iter().flat_map(|it| &it.0).for_each(|it| self.redirect(it, &mut redirects));
        redirects
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect, all: &mut Vec<Redirect>) {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};

        let both = |target| {
            [
                Redirect::Write { descriptor: 1, target: Some(target) },
                Redirect::Duplicate { descriptor: 2, source: Some(1) },
            ]
        };
        match redirect {
            IoRedirect::HereString(_, word) => all.push(Redirect::Input(self.word(word))),
            IoRedirect::HereDocument(_, heredoc) => {
                all.push(Redirect::Input(self.heredoc(heredoc)))
            }
            IoRedirect::OutputAndError(target, _) => all.extend(both(self.target(target))),
            IoRedirect::File(_, Kind::Read | Kind::DuplicateInput, target) => match target {
                Target::Filename(word) => drop(self.word(word)),
                Target::ProcessSubstitution(_, inside) => drop(self.process(inside)),
                Target::Fd(_) | Target::Duplicate(_) => {}
            },
            IoRedirect::File(descriptor, _, target) => {
                let descriptor = descriptor.unwrap_or(1);
                match target {
                    Target::Filename(word) => {
                        all.push(Redirect::Write { descriptor, target: Some(self.target(word)) })
                    }
                    Target::ProcessSubstitution(_, inside) => {
                        self.process(inside);
                        all.push(Redirect::Write { descriptor, target: None });
                    }
                    Target::Fd(source) => {
                        all.push(Redirect::Duplicate { descriptor, source: Some(*source) })
                    }
                    Target::Duplicate(word) => match word.value.parse() {
                        Err(_) if descriptor == 1 && word.value != "-" => {
                            all.extend(both(self.word(word)))
                        }
                        source => all.push(Redirect::Duplicate { descriptor, source: source.ok() }),
                    },
                }
            }
        }
    }

    fn target(&mut self, target: &ast::Word) -> Word {
        let word = self.word(target);
        let written = &self.script[..word.range.end];
        if let Some(typo) = ["2&>1", "2>1"].iter().find(|it| written.ends_with(**it)) {
            self.oddities
                .push((written.len() - typo.len()..written.len(), Oddity::RedirectToFileOne));
        }
        word
    }
}
