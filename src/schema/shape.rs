//! The two schemas that one block can have.

use super::{ArgumentSchema, BlockSchema, Others, provider_block};

/// What the language says of one block, and what its provider says.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub(crate) language: Option<&'a BlockSchema>,
    pub(crate) provider: Option<&'a BlockSchema>,
}

impl<'a> Shape<'a> {
    /// Returns the schemas whose names can be written directly in the block.
    pub(crate) fn both(self) -> impl Iterator<Item = &'a BlockSchema> + Clone {
        self.provider.filter(|_| self.takes_dynamic()).into_iter().chain(self.language)
    }

    pub(crate) fn takes_dynamic(self) -> bool {
        self.language.is_none_or(|it| it.others == Others::OfProvider)
    }

    /// The language's argument wins over a provider's of the same name.
    pub(crate) fn argument(self, name: &str) -> Option<&'a ArgumentSchema> {
        self.both().filter_map(|it| it.argument(name)).last()
    }

    /// Returns the shape of a nested block. A `dynamic` passes the shape of the blocks that it
    /// makes on to its `content`.
    pub(crate) fn inside(self, kind: &str, label: Option<&str>) -> Shape<'a> {
        let language = self.language.unwrap_or(provider_block()).block(kind);
        let nested = |name: &str| self.provider?.block(name);
        let provider = match (language, kind) {
            (None, _) => nested(kind),
            (_, "dynamic") => label.and_then(nested),
            (_, "content" | "_") => self.provider,
            _ => None,
        };
        Shape { language, provider }
    }
}
