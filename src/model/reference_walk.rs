//! Finds the references of a block, and passes over what only looks like one.

use smol_str::SmolStr;

use super::{
    Access, Definition, FileFunction, FileKind, FileRead, FunctionCall, Name, Reference, Target,
    is_json,
};
use crate::{
    schema::{BlockSchema, Usage},
    syntax::{
        Attribute, BinaryOperator, Bindings, Block, Expr, ExprKind, Ident, Step, StringLiteral,
        TemplatePart,
    },
    text::{TextRange, TextSize},
};

/// The references of a top-level block as written, `locals` included.
pub(crate) fn references_in_block(block: &Block) -> Vec<Reference> {
    uses_in_block(block).references
}

/// What the expressions of a block or a local value draw on.
#[derive(Default)]
pub(super) struct Uses {
    pub(super) references: Vec<Reference>,
    pub(super) file_reads: Vec<FileRead>,
    pub(super) calls: Vec<FunctionCall>,
}

pub(super) fn uses_in_block(block: &Block) -> Uses {
    let mut walk = ReferenceWalk::default();
    walk.declaration(block);
    walk.finish()
}

pub(super) fn uses_in(definition: &Definition) -> Uses {
    match definition {
        Definition::Block(block) => uses_in_block(block),
        Definition::Local(local) => {
            let language = FileKind::language_of(local.span.path());
            let mut walk = ReferenceWalk { language, ..ReferenceWalk::default() };
            walk.attribute(local, None, Meaningful::default());
            walk.finish()
        }
    }
}

/// What may be named at one place in an expression.
pub(crate) struct Nameable {
    pub(crate) bound: Vec<Ident>,
    pub(crate) meaningful: Meaningful,
    pub(crate) usage: Usage,
    /// The argument or nested block of the declaration that the place is in.
    pub(crate) argument: SmolStr,
}

/// Returns `None` outside the block's expressions, and in those that hold no references.
pub(super) fn scope_at(block: &Block, offset: TextSize) -> Option<Nameable> {
    let mut walk = ReferenceWalk { cursor: Some(offset), ..ReferenceWalk::default() };
    walk.declaration(block);
    walk.scope
}

#[derive(Default)]
struct ReferenceWalk {
    language: FileKind,
    found: Uses,
    bound: Vec<Ident>,
    argument: SmolStr,
    dynamic: Option<TextRange>,
    /// Whether the walk is inside a `dynamic` block whose `iterator` may be lost to a syntax error.
    may_lack_binding: bool,
    cursor: Option<TextSize>,
    /// The scope of the innermost expression around `cursor` that was seen so far.
    scope: Option<Nameable>,
}

/// Which of `each`, `count` and `self` mean something here.
#[derive(Clone, Copy, Default)]
pub(crate) struct Meaningful {
    pub(crate) each: bool,
    pub(crate) count: bool,
    pub(crate) own: bool,
}

#[derive(Clone, Copy)]
struct Inherited<'a> {
    attribute: &'a Attribute,
    meaningful: Meaningful,
    usage: Usage,
    is_guarded: bool,
}

impl Inherited<'_> {
    fn guarded(self) -> Self {
        Inherited { is_guarded: true, ..self }
    }
}

impl ReferenceWalk {
    /// The lists are shrunk, since they are kept for as long as the module.
    fn finish(mut self) -> Uses {
        self.found.references.shrink_to_fit();
        self.found.calls.shrink_to_fit();
        self.found
    }

    fn declaration(&mut self, block: &Block) {
        let (kind, body) = (block.kind.text.as_str(), &block.body);
        self.language = FileKind::language_of(block.span.path());
        let schema = self.language.schema().block(kind);
        let is_configuration = self.language == FileKind::Configuration;
        // A `removed` block's provisioner runs for instances whose repetition is gone.
        let is_gone = kind == "removed" && is_configuration;
        let has = |name| body.attribute(name).is_some() || body.is_damaged || is_gone;
        let repeats = !matches!(kind, "locals" | "variables");
        let meaningful = Meaningful {
            each: repeats && has("for_each"),
            count: repeats && has("count"),
            own: false,
        };
        for attribute in &body.attributes {
            self.argument = attribute.name.text.clone();
            let decides_repetition = matches!(self.argument.as_str(), "count" | "for_each");
            let meaningful = if decides_repetition { Meaningful::default() } else { meaningful };
            self.attribute(attribute, schema, meaningful);
        }
        for nested in &body.blocks {
            self.argument = nested.kind.text.clone();
            match (kind, nested.kind.text.as_str()) {
                ("check", "data") => self.declaration(nested),
                ("terraform", "required_providers") => {}
                (_, "lifecycle" | "provisioner" | "connection") => {
                    self.meta(nested, schema, meaningful)
                }
                (_, name)
                    if !is_configuration
                        && name != "config"
                        && schema.is_some_and(|it| it.lists(name)) =>
                {
                    self.meta(nested, schema, meaningful)
                }
                _ => self.nested(nested, meaningful),
            }
        }
        if kind == "required_providers" {
            self.found.references.clear();
        } else if kind == "terraform" {
            // OpenTofu's backend and encryption settings have names of their own beside these.
            self.found.references.retain(|reference| {
                matches!(reference.declared_name(), Some(Name::Variable(_) | Name::Local(_)))
            });
        }
    }

    /// Walks a nested block that the language defines, so its arguments may be keywords.
    fn meta(&mut self, block: &Block, outer: Option<&BlockSchema>, mut meaningful: Meaningful) {
        let kind = block.kind.text.as_str();
        let schema = outer.and_then(|it| it.block(kind));
        meaningful.own |= matches!(kind, "provisioner" | "connection" | "postcondition");
        for attribute in &block.body.attributes {
            self.attribute(attribute, schema, meaningful);
        }
        for nested in &block.body.blocks {
            match nested.kind.text.as_str() {
                "dynamic" => self.nested(nested, meaningful),
                _ => self.meta(nested, schema, meaningful),
            }
        }
    }

    /// Walks a nested block that a provider defines.
    fn nested(&mut self, block: &Block, meaningful: Meaningful) {
        let outer = (self.bound.len(), self.dynamic, self.may_lack_binding);
        let is_dynamic = block.kind.text == "dynamic";
        if is_dynamic {
            if let Some(for_each) = block.body.attribute("for_each") {
                self.attribute(for_each, None, meaningful);
            }
            self.bound.extend(dynamic_iterator(block));
            self.dynamic = Some(block.name_span().range);
            self.may_lack_binding |= block.body.is_damaged
                || block.body.attribute("iterator").is_some_and(|it| it.is_damaged);
        }
        for attribute in &block.body.attributes {
            if !(is_dynamic && matches!(attribute.name.text.as_str(), "for_each" | "iterator")) {
                self.attribute(attribute, None, meaningful);
            }
        }
        for nested in &block.body.blocks {
            self.nested(nested, meaningful);
        }
        self.bound.truncate(outer.0);
        (_, self.dynamic, self.may_lack_binding) = outer;
    }

    fn attribute(
        &mut self,
        attribute: &Attribute,
        block: Option<&BlockSchema>,
        meaningful: Meaningful,
    ) {
        let schema = block.and_then(|it| it.argument(&attribute.name.text));
        let Some(usage) = schema.map_or(Some(Usage::Value), |it| it.usage) else { return };
        self.expr(&attribute.value, Inherited { attribute, meaningful, usage, is_guarded: false });
    }

    fn expr(&mut self, expr: &Expr, cx: Inherited<'_>) {
        if self.cursor.is_some_and(|cursor| expr.range.contains_inclusive(cursor)) {
            let (bound, argument) = (self.bound.clone(), self.argument.clone());
            self.scope =
                Some(Nameable { bound, meaningful: cx.meaningful, usage: cx.usage, argument });
        }
        if let ExprKind::Call(call) = &expr.kind
            && !cx.attribute.is_damaged
        {
            let name = cx.attribute.span.with_range(call.name.range);
            self.found.calls.push(FunctionCall {
                name,
                argument_count: (!call.expands_last).then_some(call.arguments.len()),
                is_guarded: cx.is_guarded,
            });
        }
        match &expr.kind {
            ExprKind::String(text) if matches!(cx.usage, Usage::Dependency | Usage::Provider) => {
                self.quoted_reference(text, cx);
            }
            ExprKind::Variable { root, steps } => {
                self.reference(root, steps, cx);
                expr.for_each_child(&mut |key| {
                    self.expr(key, Inherited { usage: Usage::Value, ..cx })
                });
            }
            // The keys are the called module's names for the providers.
            ExprKind::Object(items) if cx.usage == Usage::Provider => {
                items.iter().for_each(|item| self.expr(&item.value, cx));
            }
            ExprKind::Object(items) if is_json(cx.attribute.span.path()) => {
                for item in items {
                    match item.key.as_string().map(|key| &*key.value) {
                        Some("//") => continue,
                        Some("dynamic") => self.json_dynamic(&item.value, cx),
                        _ => self.expr(&item.value, cx),
                    }
                    self.expr(&item.key, cx);
                }
            }
            ExprKind::For(it) => {
                self.expr(&it.collection, cx);
                self.binding(&it.bindings, |walk| {
                    let parts = it.key.iter().chain([&it.value]).chain(&it.condition);
                    parts.for_each(|part| walk.expr(part, cx.guarded()));
                });
            }
            // The second argument of `convert` is a type.
            ExprKind::Call(call) if call.function() == "convert" => {
                call.arguments.iter().take(1).for_each(|value| self.expr(value, cx));
            }
            ExprKind::Template(parts) => self.template(parts, cx),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.expr(condition, cx);
                self.expr(then, cx.guarded());
                self.expr(otherwise, cx.guarded());
            }
            _ => {
                if let ExprKind::Call(call) = &expr.kind
                    && let Some((function, path)) =
                        FileFunction::of(call).zip(call.arguments.first())
                {
                    let path = cx.attribute.span.with_range(path.range);
                    self.found.file_reads.push(FileRead {
                        function,
                        path,
                        is_guarded: cx.is_guarded,
                    });
                }
                let cx = if guards_its_operands(expr) { cx.guarded() } else { cx };
                expr.for_each_child(&mut |child| self.expr(child, cx));
            }
        }
    }

    fn template(&mut self, parts: &[TemplatePart], cx: Inherited<'_>) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(expr) => self.expr(expr, cx),
                TemplatePart::If { condition, then, otherwise } => {
                    self.expr(condition, cx);
                    self.template(then, cx.guarded());
                    self.template(otherwise, cx.guarded());
                }
                TemplatePart::For { bindings, collection, body } => {
                    self.expr(collection, cx);
                    self.binding(bindings, |walk| walk.template(body, cx.guarded()));
                }
            }
        }
    }

    fn binding(&mut self, bindings: &Bindings, inside: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound.extend(bindings.key.iter().chain([&bindings.value]).cloned());
        inside(self);
        self.bound.truncate(outer);
    }

    /// A `dynamic` inside a provider's nested block, which JSON shows as plain objects.
    fn json_dynamic(&mut self, labelled: &Expr, cx: Inherited<'_>) {
        let outer = self.bound.len();
        for (label, body) in json_properties(labelled) {
            let iterators =
                json_properties(body).into_iter().filter(|(name, _)| name.text == "iterator");
            self.bound.push(label);
            self.bound.extend(iterators.filter_map(|(_, name)| json_name(name)));
        }
        let outer_dynamic = self.dynamic.replace(labelled.range);
        self.expr(labelled, cx);
        self.dynamic = outer_dynamic;
        self.bound.truncate(outer);
    }

    /// The engines still take `provider = "aws.east"` and `depends_on = ["a.b"]`, with a warning.
    fn quoted_reference(&mut self, text: &StringLiteral, cx: Inherited<'_>) {
        let address = text.value.split('[').next().unwrap_or_default();
        let mut start = 0;
        let mut names = address.split('.').map(|name| {
            let range = text.source_range(cx.attribute.source(), start..start + name.len());
            start += name.len() + 1;
            Ident { text: name.into(), range }
        });
        if let Some(root) = names.next().filter(|root| !root.text.is_empty()) {
            self.reference(&root, &names.map(Step::Attribute).collect::<Vec<_>>(), cx);
        }
    }

    fn reference(&mut self, root: &Ident, steps: &[Step], cx: Inherited<'_>) {
        let (target, length) = match self.bound.iter().rfind(|bound| bound.text == root.text) {
            Some(bound) => (Target::Bound(bound.range), 0),
            None if cx.usage == Usage::Provider => provider_target(root, steps),
            None => Target::in_language(self.language, root, steps),
        };
        let name_range = steps[..length].last().map_or(root.range, Step::range);
        let is_in_scope = match target {
            Target::Each(_) => cx.meaningful.each,
            Target::Count(_) => cx.meaningful.count,
            Target::Own => cx.meaningful.own,
            _ => true,
        };
        let rest = if target == Target::Incomplete { &[] } else { &steps[length..] };
        self.found.references.push(Reference {
            target,
            usage: cx.usage,
            span: cx.attribute.span.with_range(TextRange::cover(root.range, name_range)),
            name_range,
            path: Access::path(rest),
            argument: self.argument.clone(),
            is_in_scope,
            is_guarded: cx.is_guarded,
            dynamic: self.dynamic,
            is_damaged: cx.attribute.is_damaged || self.may_lack_binding,
        });
    }
}

/// The name by which a `dynamic` block's content refers to the current element.
pub(crate) fn dynamic_iterator(block: &Block) -> Option<Ident> {
    match block.body.attribute("iterator").map(|iterator| &iterator.value.kind) {
        Some(ExprKind::Variable { root, .. }) => Some(root.clone()),
        // The quotes are the fault, and not the uses of the name.
        Some(ExprKind::String(it)) => Some(Ident { text: (*it.value).into(), range: it.content }),
        _ => block.labels.first().cloned(),
    }
}

fn provider_target(root: &Ident, steps: &[Step]) -> (Target, usize) {
    let alias = match steps.first() {
        Some(Step::Attribute(alias)) => Some(alias.text.clone()),
        _ => None,
    };
    let length = usize::from(alias.is_some());
    (Target::Declared(Name::Provider { name: root.text.clone(), alias }), length)
}

fn guards_its_operands(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(call) => {
            matches!(call.function(), "try" | "can")
        }
        ExprKind::Binary { rest, .. } => {
            matches!(rest.first(), Some((BinaryOperator::And | BinaryOperator::Or, _)))
        }
        _ => false,
    }
}

/// The properties of an object, or of each object in an array.
fn json_properties(expr: &Expr) -> Vec<(Ident, &Expr)> {
    match &expr.kind {
        ExprKind::Object(items) => {
            items.iter().filter_map(|item| Some((json_name(&item.key)?, &item.value))).collect()
        }
        ExprKind::Tuple(objects) => objects.iter().flat_map(json_properties).collect(),
        _ => Vec::new(),
    }
}

fn json_name(expr: &Expr) -> Option<Ident> {
    expr.as_string().map(|name| Ident { text: SmolStr::new(&name.value), range: name.content })
}
