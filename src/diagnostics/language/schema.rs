//! Blocks against their schemas: the language's own, and their providers'.
//!
//! The engines refuse these faults whether or not a block has instances.

mod forms;
pub(super) mod names;
pub(super) mod successors;

use std::sync::Arc;

pub(super) use forms::{constraint_fault, first_computed};
use itertools::Itertools;

use self::names::{Names, Part};
use crate::{
    build::{Node, Provider},
    coder::Root,
    diagnostics::{Code, Edit, Fault, Fix, Severity, report::Report},
    model::{Declaration, Name, is_json, is_override, schema_of},
    schema::{self, BlockSchema, Heading, Need, Others, Shape},
    syntax::{Attribute, Block, Body, ExprKind, is_identifier, parse_native},
    text::{Source, Span, TextRange, listed},
};

pub(in crate::diagnostics) fn check(report: &mut Report<'_>) {
    let root = report.root;
    for node in report.modules().filter(|it| !it.module.has_damaged_override()) {
        let mut checker = Checker { root, node, provider: None, caveat: None, faults: Vec::new() };
        // After a syntax error, anything may stand at the top.
        for file in node.module.files.iter().filter(|it| it.parse.errors.is_empty()) {
            let file_schema = Shape { language: Some(node.module.kind.schema()), provider: None };
            checker.names(file.body(), file_schema, "at the top of a file", &[]);
        }
        for blocks in node.module.files.iter().map(|it| &it.body().blocks) {
            (0..blocks.len()).for_each(|it| checker.top_level(&blocks[it], &blocks[..it]));
        }
        for declaration in node.module.declarations.iter().filter(|it| it.duplicate.is_none()) {
            checker.declaration(declaration);
        }
        let severity = super::references::severity_in(&node.module, root);
        for fault in checker.faults {
            report.add_for_any_call(node.id, fault.at_most(severity));
        }
    }
}

struct Checker<'a> {
    root: &'a Root,
    node: &'a Node,
    provider: Option<&'a Provider>,
    /// Why the engines may never look at the block.
    caveat: Option<String>,
    faults: Vec<Fault>,
}

fn is_open_to(shape: Shape<'_>, part: Part) -> bool {
    match shape.language.map(|it| it.others) {
        None | Some(Others::OfProvider) => shape.provider.is_none(),
        Some(Others::Values) => part == Part::Argument,
        Some(Others::Constants) => true,
        Some(Others::Nothing) => false,
    }
}

impl<'a> Checker<'a> {
    fn add(&mut self, fault: Fault) {
        let caveat = self.caveat.clone().filter(|_| fault.severity == Severity::Error);
        self.faults.push(caveat.into_iter().fold(fault, Fault::uncertain));
    }

    /// Blocks that declare the same name are checked in their merged form.
    fn top_level(&mut self, block: &'a Arc<Block>, earlier: &[Arc<Block>]) {
        let Some(language) = schema_of(block) else { return };
        self.count(block, language, earlier);
        if self.has_its_labels(block, language) && Name::of_block(block).is_none() {
            self.provider = None;
            self.body(block, Shape { language: Some(language), provider: None });
        }
    }

    fn declaration(&mut self, declaration: &'a Declaration) {
        let Some(block) = declaration.block() else { return };
        let is_provider = matches!(declaration.name, Name::Provider { .. });
        if is_override(block.span.path()) && !is_provider && self.node.module.damage.is_none() {
            let problem =
                format!("no other file declares the `{}` that this overrides", declaration.name);
            return self.add(Fault::at(Code::InvalidBlock, &block.name_span(), problem));
        }
        self.faults.extend(forms::label_fault(declaration, block));
        let (providers, module) = (self.root.providers(), &self.node.module);
        self.provider = providers.of(module, declaration);
        // Rules have checks of their own.
        let is_of_rules =
            block.labels.first().is_some_and(|it| it.text == schema::CoderType::ScriptOrder.name());
        let provider = providers.schema_of(module, declaration).filter(|_| !is_of_rules);
        if let Some((known, address)) =
            self.provider.zip(declaration.name.as_resource()).filter(|_| !is_of_rules)
        {
            self.faults.extend(names::type_fault(self.root, self.node, known, address, block));
        }
        if let Some(schema) = provider {
            let names = Names {
                headings: schema.headings().collect(),
                absent: schema.absent.iter().collect(),
                provider: self.provider,
            };
            self.faults.extend(forms::unknown_ignored(block, schema, &names));
        }
        let language = schema_of(block);
        let faults_before = self.faults.len();
        self.body(block, Shape { language, provider });
        if let Some((provider, schema)) = self.provider.zip(provider) {
            let site = successors::Site { module, declaration, block, provider, schema };
            let found = self.faults.split_off(faults_before);
            self.faults.extend(found.into_iter().map(|it| site.with_fix(it)));
        }
    }

    fn has_its_labels(&mut self, block: &Block, schema: &BlockSchema) -> bool {
        if block.labels.len() == schema.labels.len() || block.body.is_damaged {
            return block.labels.len() == schema.labels.len();
        }
        let labels = schema.labels.iter().map(|it| format!(" \"{it}\"")).join("");
        let count = ["no label", "one label", "two labels"][schema.labels.len().min(2)];
        let problem = format!("a `{}` block takes {count}", block.kind.text);
        let remedy = format!("write `{}{labels} {{`", block.kind.text);
        self.add(Fault::at(Code::InvalidBlock, &block.header_span(), problem).remedy(remedy));
        false
    }

    fn body(&mut self, block: &Block, shape: Shape<'a>) {
        // A brace out of place may have moved anything in or out.
        if block.body.is_damaged {
            return;
        }
        let title = shape.provider.map(|it| it.name.as_str()).filter(|it| !it.is_empty());
        let title = title.unwrap_or(&block.kind.text);
        self.names_and_omissions(block, shape, title);
        for (attribute, language) in block.body.attributes.iter().cartesian_product(shape.language)
        {
            if let Some(fault) = forms::argument_fault(block, attribute, language) {
                self.add(fault);
            }
        }
        for (index, nested) in block.body.blocks.iter().enumerate() {
            self.nested(nested, shape, &block.body.blocks[..index]);
        }
    }

    fn nested(&mut self, block: &Block, outer: Shape<'a>, earlier: &[Arc<Block>]) {
        let kind = block.kind.text.as_str();
        if kind == "dynamic" && outer.takes_dynamic() {
            return self.dynamic(block, outer);
        }
        let language = outer.language.and_then(|it| it.block(kind));
        let provider = outer.provider.filter(|_| language.is_none()).and_then(|it| it.block(kind));
        let Some(schema) = language.or(provider) else { return };
        self.count(block, schema, earlier);
        // The data source of a `check` is a declaration.
        if self.has_its_labels(block, schema) && kind != "data" {
            self.body(block, Shape { language, provider });
        }
    }

    fn count(&mut self, block: &Block, schema: &BlockSchema, earlier: &[Arc<Block>]) {
        let kind = &block.kind.text;
        let is_same = |it: &&Arc<Block>| it.kind.text == *kind;
        let problem = match schema.most {
            Some(most) if earlier.iter().filter(is_same).count() != most => return,
            Some(1) => format!("there can be only one `{kind}` block here"),
            Some(most) => format!("there can be only {most} `{kind}` blocks here"),
            None => return,
        };
        self.add(Fault::at(Code::InvalidBlock, &block.span.with_range(block.kind.range), problem));
    }

    /// The engines look at a `dynamic`'s content only in the blocks that it makes.
    fn dynamic(&mut self, block: &Block, outer: Shape<'a>) {
        let Some(language) = schema::provider_block().block("dynamic") else { return };
        if !self.has_its_labels(block, language) || block.body.is_damaged {
            return;
        }
        let own = Shape { language: Some(language), provider: None };
        self.names_and_omissions(block, own, "dynamic");
        if let Some(fault) =
            block.body.attribute("iterator").and_then(|it| forms::iterator_fault(it))
        {
            self.add(fault);
        }
        let provider = outer.provider.and_then(|it| it.block(&block.labels[0].text));
        let caveat = format!("an error once `dynamic \"{}\"` makes a block", block.labels[0].text);
        let may_be_empty = block.body.attribute("for_each").is_none_or(|it| match &it.value.kind {
            ExprKind::Tuple(all) => all.is_empty(),
            ExprKind::Object(all) => all.is_empty(),
            _ => true,
        });
        let outer_caveat = self.caveat.clone();
        self.caveat = outer_caveat.clone().or(may_be_empty.then_some(caveat));
        for content in block.body.blocks_of("content") {
            self.body(content, Shape { language: None, provider });
        }
        self.caveat = outer_caveat;
    }

    fn names_and_omissions(&mut self, block: &Block, shape: Shape<'a>, title: &str) {
        let (mut omitted, faults_before) = (omissions(block, shape), self.faults.len());
        self.names(&block.body, shape, &format!("in `{title}`"), &omitted);
        // A misspelt name is reported as a typo, and not as missing too.
        let typos = self.faults[faults_before..].iter().filter(|it| it.severity == Severity::Error);
        let meant = typos.flat_map(Fault::meant).collect_vec();
        omitted.retain(|it| !meant.contains(&it.name));
        if !omitted.is_empty() {
            let problem = format!("this `{title}` needs {}", Omission::list(&omitted));
            let unset = omitted.iter().filter_map(|it| shape.argument(it.name)).collect_vec();
            let fixes = super::missing::add_arguments(self.root, self.node, block, &unset);
            let fault =
                Fault::at(Code::MissingArgument, &block.name_span(), problem).fixed_by(fixes);
            // A release that adds another way to say a thing no longer requires the first.
            let is_new =
                |it: &Fault| it.code == Code::UnknownArgument && it.severity < Severity::Error;
            let may_be_replaced =
                shape.provider.and(self.provider).is_some_and(Provider::may_have_grown)
                    && self.faults[faults_before..].iter().any(is_new);
            self.add(match may_be_replaced {
                true => {
                    fault.uncertain("unless a newer provider takes the unknown name instead".into())
                }
                false => fault,
            });
        }
    }

    fn names(&mut self, body: &Body, shape: Shape<'a>, place: &str, omitted: &[Omission<'_>]) {
        for attribute in &body.attributes {
            let (name, span) = (&attribute.name.text, attribute.name_span());
            let is_block = shape.both().any(|it| it.blocks.iter().any(|it| it.name == *name));
            if let Some(argument) = shape.argument(name) {
                self.listed(argument, &span, Some(attribute));
            } else if is_block
                && !is_json(span.path())
                && shape.language.is_none_or(|it| it.name != "module")
            {
                self.add(argument_for_block(attribute));
            } else if !is_block && !is_open_to(shape, Part::Argument) {
                self.unlisted(Part::Argument, &span, body, shape, place, omitted);
            }
        }
        for block in &body.blocks {
            let is_dynamic = block.kind.text == "dynamic" && shape.takes_dynamic();
            let Some(kind) = (if is_dynamic { block.labels.first() } else { Some(&block.kind) })
            else {
                continue;
            };
            let (name, span) = (&kind.text, block.span.with_range(kind.range));
            let argument = shape.argument(name);
            if let Some(schema) = shape.both().filter_map(|it| it.block(name)).last() {
                self.listed(schema, &span, None);
            } else if argument.is_some_and(|it| it.may_be_blocks()) {
                continue;
            } else if argument.is_some()
                || shape.language.is_some_and(|it| it.others == Others::Values)
            {
                self.add(block_for_argument(block, &span));
            } else if !is_open_to(shape, Part::Block) {
                self.unlisted(Part::Block, &span, body, shape, place, omitted);
            }
        }
    }

    fn listed(&mut self, heading: &Heading, span: &Span, attribute: Option<&Attribute>) {
        if let Some(engine) = heading.engine.filter(|it| !self.root.dialect.allows(*it)) {
            let problem = format!("only {engine} knows `{}`", heading.name);
            self.add(Fault::at(Code::UnknownArgument, span, problem).at_most(Severity::Warning));
        }
        if heading.is_deprecated && !self.node.is_downloaded {
            self.faults.push(names::deprecated(heading, span, attribute));
        }
    }

    fn unlisted(
        &mut self,
        part: Part,
        span: &Span,
        body: &Body,
        shape: Shape<'a>,
        place: &str,
        omitted: &[Omission<'_>],
    ) {
        let provider = shape.provider.and(self.provider);
        let is_taken = |name: &str| body.attribute(name).is_some();
        let names = Names {
            headings: shape
                .both()
                .flat_map(BlockSchema::headings)
                .filter(|it| !is_taken(&it.name))
                .collect(),
            absent: shape.provider.iter().flat_map(|it| &it.absent).collect(),
            provider,
        };
        // No engine has ever allowed arguments at the top of a file.
        let is_certain = part == Part::Argument
            && shape.language.is_some_and(|it| it.name.is_empty() && it.lists("locals"))
            && !is_json(span.path());
        let problem = format!("no {part} `{}` {place}", span.text());
        let fault = match is_certain {
            true => Fault::at(Code::UnknownArgument, span, problem)
                .remedy("put it in a block, such as `locals`"),
            false => names.fault(Code::UnknownArgument, span, problem),
        };
        // A name that resembles no other is most likely meant for one of the missing ones.
        self.add(match omitted.is_empty() || fault.has_remedy() {
            true => fault,
            false => fault.remedy(format!("the block still needs {}", Omission::list(omitted))),
        });
    }
}

/// A required argument or block that is not written.
#[derive(Clone, Copy)]
struct Omission<'a> {
    part: Part,
    name: &'a str,
}

impl Omission<'_> {
    fn list(all: &[Omission<'_>]) -> String {
        let noun = |Omission { part, name }: &Omission<'_>| match part {
            Part::Argument => format!("`{name}`"),
            Part::Block => format!("a `{name}` block"),
        };
        listed(all.iter().map(noun), 8)
    }
}

fn omissions<'a>(block: &Block, shape: Shape<'a>) -> Vec<Omission<'a>> {
    let body = &block.body;
    // A provider's settings can come from its environment.
    let is_configuration = block.kind.text == "provider";
    let schemas = || shape.language.into_iter().chain(shape.provider.filter(|_| !is_configuration));
    let arguments = schemas().flat_map(|it| &it.arguments).filter(|it| it.need == Need::Required);
    let arguments = arguments.map(|it| Omission { part: Part::Argument, name: &it.name });
    let blocks = schemas().flat_map(|it| &*it.blocks).filter(|it| it.least > 0);
    let blocks = blocks.map(|it| Omission { part: Part::Block, name: &it.name });
    let needs_id = shape.language.is_some_and(|it| it.name == "import") && !body.has("identity");
    let id = needs_id.then_some(Omission { part: Part::Argument, name: "id" });
    arguments.chain(blocks).chain(id).filter(|it| !body.has(it.name)).collect()
}

fn argument_for_block(attribute: &Attribute) -> Fault {
    let (name, value) = (&attribute.name, &attribute.value);
    let between = attribute.span.with_range(TextRange::new(name.range.end(), value.range.start()));
    // An object may have commas, quoted keys and colons, and a block may not.
    let as_block = Source::new("", format!("a {}\n", attribute.value_span().text()));
    let is_fixable = matches!(value.kind, ExprKind::Object(_))
        && between.text().trim() == "="
        && parse_native(&as_block).errors.is_empty();
    let edits = || vec![Edit { span: between.clone(), text: " ".to_owned() }];
    let fix =
        is_fixable.then(|| Fix::suggestion("Remove `=`".to_owned(), edits()).certain_if(true));
    Fault::at(Code::InvalidBlock, &attribute.name_span(), format!("`{}` is a block", name.text))
        .remedy(format!("write `{} {{ … }}`, without `=`", name.text))
        .fixed_by(fix)
}

fn block_for_argument(block: &Block, name: &Span) -> Fault {
    let edit =
        Edit { span: name.with_range(TextRange::empty(name.range.end())), text: " =".to_owned() };
    let is_fixable =
        block.labels.is_empty() && block.body.blocks.is_empty() && is_identifier(name.text());
    let fix = is_fixable.then(|| Fix::suggestion("Add `=`".to_owned(), vec![edit]));
    Fault::at(Code::InvalidBlock, name, format!("`{}` cannot be a block here", name.text()))
        .remedy(format!("write `{} = …`", name.text()))
        .fixed_by(fix)
}
