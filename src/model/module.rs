//! The declarations of one folder, or of one test file.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    Declaration, DeclarationId, Definition, File, FileKind, HiddenFile, Name, ProviderRequirement,
    Statement, Target, file_name::is_override, overrides, schema_of, surroundings::Soundness,
};
use crate::{
    certainty::{Reason, Unknown},
    eval::ExpressionMemo,
    schema::CoderType,
    syntax::{Attribute, Block},
    text::{Span, near_miss},
};

#[derive(Debug)]
pub(crate) struct Module {
    pub(crate) kind: FileKind,
    /// The module's folder. For a test file, it is the folder that the engine is run in.
    pub(crate) folder: PathBuf,
    /// The files that the engine reads, in the order of merging.
    pub(crate) files: Vec<Arc<File>>,
    pub(crate) hidden: Vec<HiddenFile>,
    /// The declarations, in the order of their files.
    pub(crate) declarations: Vec<Arc<Declaration>>,
    pub(crate) statements: Vec<Statement>,
    /// Each repeat of a name, with the declaration that came first.
    pub(crate) duplicates: Vec<(DeclarationId, Span)>,
    /// This is present when a broken file may declare more than `declarations` holds.
    pub(crate) damage: Option<Unknown>,
    /// What its costly expressions have come to.
    pub(crate) expressions: ExpressionMemo,
    pub(crate) soundness: Soundness,
    is_flawless: bool,
    has_dangling_reference: OnceLock<bool>,
    ids: FxHashMap<Name, DeclarationId>,
    /// The nested blocks of every `terraform` block.
    settings: Vec<Arc<Block>>,
}

impl Module {
    pub(crate) fn new(folder: &Path, files: Vec<Arc<File>>, hidden: Vec<HiddenFile>) -> Module {
        let kind = files.first().map(|it| FileKind::language_of(it.path())).unwrap_or_default();
        let mut ids = FxHashMap::default();
        let mut merged: Vec<(Name, Definition, _, Option<Span>)> = Vec::new();
        let mut duplicates = Vec::new();
        for file in &files {
            for (name, definition, check) in definitions(file) {
                let id = *ids.entry(name.clone()).or_insert(DeclarationId(merged.len()));
                match merged.get_mut(id.0) {
                    None => merged.push((name, definition, check, None)),
                    Some((_, first, ..)) if is_override(file.path()) => {
                        *first = overrides::merge(first, definition)
                    }
                    Some((.., duplicate)) => {
                        *duplicate = Some(definition.name_span());
                        duplicates.push((id, definition.name_span()));
                    }
                }
            }
        }
        let declarations =
            merged.into_iter().enumerate().map(|(id, (name, it, check, duplicate))| {
                Arc::new(Declaration {
                    check,
                    duplicate,
                    ..Declaration::new(DeclarationId(id), name, it)
                })
            });
        let declarations = declarations.collect();
        let blocks = files.iter().flat_map(|file| &file.body().blocks);
        let statements = blocks.filter_map(Statement::of).collect();
        let damage = files.iter().find_map(|file| damage(file));
        let is_flawless = damage.is_none() && files.iter().all(|it| it.parse.errors.is_empty());
        let blocks_of = |kind| files.iter().flat_map(move |file| file.body().blocks_of(kind));
        let settings = match kind {
            FileKind::Stack => blocks_of("required_providers").cloned().collect(),
            _ => blocks_of("terraform").flat_map(|block| block.body.blocks.clone()).collect(),
        };
        let folder = folder.to_owned();
        Module {
            kind,
            folder,
            files,
            hidden,
            declarations,
            statements,
            duplicates,
            damage,
            expressions: ExpressionMemo::default(),
            soundness: Soundness::default(),
            is_flawless,
            has_dangling_reference: OnceLock::new(),
            ids,
            settings,
        }
    }

    pub(crate) fn get(&self, name: &Name) -> Option<&Arc<Declaration>> {
        self.ids.get(name).map(|id| &self.declarations[id.0])
    }

    pub(crate) fn file(&self, path: &Path) -> Option<&Arc<File>> {
        self.files.iter().find(|file| file.path() == path)
    }

    /// Whether both are the same files, whichever analysis read them.
    pub(crate) fn is(&self, other: &Module) -> bool {
        let test = |it| Some(Module::first_path(it)).filter(|_| self.kind == FileKind::Test);
        self.kind == other.kind
            && self.folder.as_os_str() == other.folder.as_os_str()
            && test(self) == test(other)
    }

    fn first_path(&self) -> Option<&Path> {
        self.files.first().map(|it| it.path())
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &Arc<Declaration>> {
        self.declarations.iter().filter(|it| it.name.callee_kind().is_some())
    }

    /// For each provider's local name, the first declaration that uses it.
    pub(crate) fn provider_users(&self) -> impl Iterator<Item = &Arc<Declaration>> {
        let users = self.declarations.iter().filter(|it| it.provider_name().is_some());
        users.unique_by(|it| it.provider_name())
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &Arc<Declaration>> {
        self.declarations.iter().filter(|it| matches!(it.name, Name::Variable(_)))
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Arc<Declaration>> {
        self.declarations.iter().filter(|it| matches!(it.name, Name::Output(_)))
    }

    pub(crate) fn resources(&self, ty: CoderType) -> impl Iterator<Item = &Arc<Declaration>> {
        self.declarations.iter().filter(move |it| it.coder_type == Some(ty))
    }

    /// Returns how each agent's `id` is written, or else the variable that receives one. An agent
    /// with `count` or `for_each` has `None`.
    pub(crate) fn agent_ids(&self) -> Vec<Option<String>> {
        let agents = self.resources(CoderType::Agent);
        let own: Vec<_> =
            agents.map(|it| (!it.is_repeated()).then(|| format!("{}.id", it.name))).collect();
        match self.get(&Name::Variable("agent_id".into())) {
            Some(given) if own.is_empty() => vec![Some(given.name.to_string())],
            _ => own,
        }
    }

    pub(crate) fn blocks_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Arc<Block>> {
        self.files.iter().flat_map(move |file| file.body().blocks_of(kind))
    }

    pub(crate) fn settings_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Arc<Block>> {
        self.settings.iter().filter(move |block| block.kind.text == kind)
    }

    /// The provider's entry in `required_providers`, after overrides.
    pub(crate) fn provider_requirement(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.settings_of("required_providers").filter_map(|it| it.body.attribute(name)).last()
    }

    pub(crate) fn provider_requirements(&self) -> impl Iterator<Item = ProviderRequirement<'_>> {
        let entries = self.settings_of("required_providers").flat_map(|it| &it.body.attributes);
        let counts = |it: &&Arc<Attribute>| {
            self.provider_requirement(&it.name.text).is_some_and(|last| Arc::ptr_eq(it, last))
        };
        entries.filter(counts).map(|it| ProviderRequirement::of(it))
    }

    /// Whether a reference names nothing, so that what it was meant to depend on is not known.
    pub(crate) fn has_dangling_reference(&self) -> bool {
        *self.has_dangling_reference.get_or_init(|| {
            let mut references = self.declarations.iter().flat_map(|it| &it.references);
            references.any(|it| match &it.target {
                Target::Declared(Name::Provider { .. }) => false,
                Target::Declared(name) => self.get(name).is_none(),
                target => *target == Target::Incomplete,
            })
        })
    }

    /// Whether a broken override file may change any of the declarations.
    pub(crate) fn has_damaged_override(&self) -> bool {
        self.damage.is_some()
            && self.files.iter().any(|file| file.body().is_damaged && is_override(file.path()))
    }

    /// Whether every file was read and parsed without a fault.
    pub(crate) fn is_flawless(&self) -> bool {
        self.is_flawless
    }

    pub(crate) fn has_tofu_files(&self) -> bool {
        self.files.iter().any(|file| file.name().trim_end_matches(".json").ends_with(".tofu"))
    }
}

fn definitions(file: &File) -> Vec<(Name, Definition, Option<Arc<Block>>)> {
    let named = |block: &Arc<Block>, check: Option<&Arc<Block>>| {
        Some((
            Name::of_block(block)?,
            Definition::Block(overrides::unescaped(block)),
            check.cloned(),
        ))
    };
    let (mut found, body) = (Vec::new(), file.body());
    let is_typed = |name: &str| body.blocks_of("variable").any(|it| it.name_span().text() == name);
    for block in &body.blocks {
        match block.kind.text.as_str() {
            _ if schema_of(block).is_none() => {}
            "variables" => {
                let plain = block.body.attributes.iter().filter(|it| !is_typed(&it.name.text));
                found.extend(plain.map(|it| {
                    (Name::Variable(it.name.text.clone()), Definition::Local(Arc::clone(it)), None)
                }));
            }
            "locals" => found.extend(block.body.attributes.iter().map(|local| {
                (Name::Local(local.name.text.clone()), Definition::Local(Arc::clone(local)), None)
            })),
            "check" => {
                found.extend(block.body.blocks_of("data").filter_map(|it| named(it, Some(block))));
            }
            _ => found.extend(named(block, None)),
        }
    }
    found
}

fn damage(file: &File) -> Option<Unknown> {
    let kinds = FileKind::language_of(file.path()).schema();
    let hides_names = |block: &&Arc<Block>| match block.kind.text.as_str() {
        kind if !kinds.lists(kind) => {
            near_miss(kind, kinds.headings().map(|it| it.name.as_str())).is_some()
        }
        "locals" | "variables" | "check" => block.body.is_damaged,
        "provider" | "action" => false,
        // With a label too few or too many, the name is still being typed.
        kind => kinds
            .block(kind)
            .is_some_and(|it| !it.labels.is_empty() && it.labels.len() != block.labels.len()),
    };
    let span = file
        .damage()
        .or_else(|| file.body().blocks.iter().find(hides_names).map(|block| block.header_span()))?;
    let reason = match &file.read_error {
        Some(error) => Reason::Unreadable(error.to_string().into()),
        None => Reason::SyntaxError,
    };
    Some(Unknown::new(reason, file.name(), Some(span)))
}
