//! Operators, terms and the steps after them.

use smol_str::SmolStr;

use super::Parser;
use crate::syntax::{BinaryOperator, Expr, ExprKind, Ident, Step, UnaryOperator, lexer::Kind};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Expr {
        self.nested(|parser| {
            let start = parser.token.start;
            let first = parser.operation(0);
            if parser.at(Kind::Question) { parser.conditional(start, first) } else { first }
        })
    }

    pub(super) fn expr_from(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { range: self.range_from(start), kind }
    }

    /// Stands for an expression that is not there, on the blanks where it would be typed.
    pub(super) fn missing(&mut self) -> Expr {
        let start = self.previous.end;
        self.previous.end = self.cut_off_point().max(start);
        self.expr_from(start, ExprKind::Missing)
    }

    /// The expression after a token that must come first.
    pub(super) fn expression_if(&mut self, is_introduced: bool, expected: &str) -> Expr {
        if is_introduced {
            return self.expression();
        }
        self.expected(expected);
        self.missing()
    }

    fn conditional(&mut self, start: usize, condition: Expr) -> Expr {
        self.bump();
        let then = Box::new(self.expression());
        let has_colon = self.eat(Kind::Colon);
        let otherwise = self.expression_if(has_colon, "`:` and the value for a false condition");
        let (condition, otherwise) = (Box::new(condition), Box::new(otherwise));
        self.expr_from(start, ExprKind::Conditional { condition, then, otherwise })
    }

    /// Operands joined by operators of at least the given precedence.
    fn operation(&mut self, lowest: u8) -> Expr {
        let start = self.token.start;
        let mut first = self.operand();
        while let Some((_, level)) = binary_operator(self.token.kind)
            && level >= lowest
            && !matches!(first.kind, ExprKind::Missing)
        {
            let mut rest = Vec::new();
            while let Some((operator, _)) =
                binary_operator(self.token.kind).filter(|it| it.1 == level)
            {
                self.bump();
                rest.push((operator, self.operation(level + 1)));
            }
            first = self.expr_from(start, ExprKind::Binary { first: Box::new(first), rest });
        }
        first
    }

    fn operand(&mut self) -> Expr {
        let start = self.token.start;
        let kind = match self.token.kind {
            Kind::Name => self.named(),
            Kind::Quote => self.quoted(),
            Kind::Heredoc => self.heredoc(),
            Kind::Number => self.number(),
            Kind::OpenBracket => self.list(),
            Kind::OpenBrace => self.object(),
            Kind::OpenParen => self.parenthesized(),
            Kind::Minus => self.unary(UnaryOperator::Negate),
            Kind::Bang => self.unary(UnaryOperator::Not),
            _ => return self.absent_operand(),
        };
        let term = self.expr_from(start, kind);
        if self.at_step() { self.traversal(start, term) } else { term }
    }

    fn absent_operand(&mut self) -> Expr {
        self.expected("an expression");
        let expr = self.missing();
        // An operator here has no left side, so it is not for the caller to take.
        while self.at(Kind::Question) || binary_operator(self.token.kind).is_some() {
            self.bump();
        }
        expr
    }

    fn unary(&mut self, operator: UnaryOperator) -> ExprKind {
        self.bump();
        ExprKind::Unary { operator, operand: Box::new(self.nested(Self::operand)) }
    }

    fn number(&mut self) -> ExprKind {
        let text = self.token_text();
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let is_valid = mantissa.matches('.').count() <= 1 && exponent.parse::<i32>().is_ok();
        if !is_valid {
            self.error(self.token_range(), "this is not a valid number; text needs quotes");
        }
        self.bump();
        if is_valid { ExprKind::Number(text.into()) } else { ExprKind::Missing }
    }

    fn named(&mut self) -> ExprKind {
        let start = self.token.start;
        let root = self.name("a name");
        match (self.token.kind, root.text.as_str()) {
            (Kind::OpenParen, _) => self.call(root),
            (Kind::DoubleColon, _) => self.namespaced_call(start, &root),
            (_, "true") => ExprKind::Bool(true),
            (_, "false") => ExprKind::Bool(false),
            (_, "null") => ExprKind::Null,
            _ => ExprKind::Variable { root, steps: Vec::new() },
        }
    }

    fn namespaced_call(&mut self, start: usize, first: &Ident) -> ExprKind {
        let mut text = first.text.to_string();
        while self.eat(Kind::DoubleColon) {
            text += "::";
            text += &self.name("a function name after `::`").text;
        }
        self.call(Ident { text: SmolStr::new(text), range: self.range_from(start) })
    }

    /// Whether the token can only follow an operand.
    pub(super) fn at_continuation(&self) -> bool {
        matches!(self.token.kind, Kind::Question | Kind::Colon | Kind::Dot)
            || binary_operator(self.token.kind).is_some()
    }

    fn at_step(&self) -> bool {
        matches!(self.token.kind, Kind::Dot | Kind::OpenBracket)
    }

    fn traversal(&mut self, start: usize, base: Expr) -> Expr {
        let steps = self.steps();
        let kind = match base.kind {
            ExprKind::Variable { root, .. } => ExprKind::Variable { root, steps },
            _ => ExprKind::Traversal { base: Box::new(base), steps },
        };
        self.expr_from(start, kind)
    }

    fn steps(&mut self) -> Vec<Step> {
        let mut steps = Vec::with_capacity(usize::from(self.at_step()));
        while self.at_step() {
            let (start, is_dot) = (self.token.start, self.at(Kind::Dot));
            self.bump();
            steps.push(match (is_dot, self.eat(Kind::Star)) {
                (true, false) => self.step_after_dot(start),
                (true, true) => self.attribute_splat(start),
                (false, false) => self.index(start),
                (false, true) => self.full_splat(start),
            });
        }
        steps
    }

    fn step_after_dot(&mut self, start: usize) -> Step {
        if !self.at(Kind::Number) {
            return Step::Attribute(self.name("a name after `.`"));
        }
        if self.token_text().contains('.') {
            self.error(self.token_range(), "write indexes that follow each other as `[0][1]`");
        }
        let (key_start, kind) = (self.token.start, self.number());
        Step::Index { key: self.expr_from(key_start, kind), range: self.range_from(start) }
    }

    /// `.*` takes only the steps that start with a dot.
    fn attribute_splat(&mut self, start: usize) -> Step {
        let mut each = Vec::new();
        while self.eat(Kind::Dot) {
            if self.at(Kind::Star) {
                self.error(self.token_range(), "`.*` cannot follow another `.*`; use `[*]`");
            }
            each.push(self.step_after_dot(self.previous.start));
        }
        Step::Splat { each, range: self.range_from(start) }
    }

    fn full_splat(&mut self, start: usize) -> Step {
        if !self.eat(Kind::CloseBracket) {
            self.expected("`]` after `[*`");
        }
        let each = self.nested(Self::steps);
        Step::Splat { each, range: self.range_from(start) }
    }

    fn index(&mut self, start: usize) -> Step {
        let bracket = self.enter(start, Kind::CloseBracket, "index");
        let key = self.expression();
        self.close(bracket);
        Step::Index { key, range: self.range_from(start) }
    }
}

/// Returns the operator with its precedence; a higher one binds tighter.
fn binary_operator(kind: Kind) -> Option<(BinaryOperator, u8)> {
    Some(match kind {
        Kind::Or => (BinaryOperator::Or, 0),
        Kind::And => (BinaryOperator::And, 1),
        Kind::Equal => (BinaryOperator::Equal, 2),
        Kind::NotEqual => (BinaryOperator::NotEqual, 2),
        Kind::Less => (BinaryOperator::Less, 3),
        Kind::LessOrEqual => (BinaryOperator::LessOrEqual, 3),
        Kind::Greater => (BinaryOperator::Greater, 3),
        Kind::GreaterOrEqual => (BinaryOperator::GreaterOrEqual, 3),
        Kind::Plus => (BinaryOperator::Add, 4),
        Kind::Minus => (BinaryOperator::Subtract, 4),
        Kind::Star => (BinaryOperator::Multiply, 5),
        Kind::Slash => (BinaryOperator::Divide, 5),
        Kind::Percent => (BinaryOperator::Modulo, 5),
        _ => return None,
    })
}
