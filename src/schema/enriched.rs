//! A cached schema of Coder's provider, with what only the table knows.
//!
//! The provider decides names, types and what is required. Its schema tells nothing of defaults,
//! limits, conflicts, successors or where a value comes from, so those stay the table's.

use std::sync::{Arc, PoisonError};

use super::{ArgumentSchema, BlockSchema, Heading, Need, ProviderSchema, Supplier};

impl ProviderSchema {
    pub(crate) fn enriched(self: Arc<Self>, table: Arc<ProviderSchema>) -> Arc<ProviderSchema> {
        let mut last = self.last_enriched.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last.1.upgrade().filter(|_| last.0.as_ptr() == Arc::as_ptr(&table));
        let schema =
            known.unwrap_or_else(|| Arc::new(Arc::clone(&self).merged_with(Arc::clone(&table))));
        *last = (Arc::downgrade(&table), Arc::downgrade(&schema));
        schema
    }

    fn merged_with(self: Arc<Self>, table: Arc<ProviderSchema>) -> ProviderSchema {
        let absent = table.absent.iter().filter(|(mode, it)| !self.has(*mode, &it.name));
        let (absent, types) = (absent.cloned().collect(), self.types.clone());
        let load = move |position: usize| {
            let (mode, name) = &self.types[position];
            let known = table.position(*mode, name).and_then(|it| table.at(it));
            Some(self.at(position)?.enriched(known))
        };
        let mut schema = ProviderSchema::new(types, Box::new(load));
        schema.absent = absent;
        schema
    }
}

impl BlockSchema {
    fn enriched(&self, known: Option<&BlockSchema>) -> BlockSchema {
        let arguments =
            self.arguments.iter().map(|it| it.enriched(known.and_then(|of| of.argument(&it.name))));
        let blocks =
            self.blocks.iter().map(|it| it.enriched(known.and_then(|of| of.block(&it.name))));
        let absent = known.into_iter().flat_map(|it| &it.absent).filter(|it| !self.lists(&it.name));
        BlockSchema {
            heading: known.map_or_else(|| self.heading.clone(), |it| self.heading.enriched(it)),
            arguments: arguments.collect(),
            blocks: blocks.collect(),
            absent: absent.cloned().collect(),
            ..*self
        }
    }
}

impl ArgumentSchema {
    fn enriched(&self, known: Option<&ArgumentSchema>) -> ArgumentSchema {
        // The argument may have a default, so leaving it out does not make it null.
        let Some(known) = known.filter(|it| it.ty == self.ty) else {
            return ArgumentSchema { supplier: Supplier::Provider, ..self.clone() };
        };
        // The provider's SDK lists `id` as optional, and then refuses it.
        let need = if self.name == "id" { known.need } else { self.need };
        let is_now_computed = need == Need::ReadOnly && known.supplier == Supplier::Author;
        ArgumentSchema {
            heading: self.heading.enriched(known),
            need,
            supplier: if is_now_computed { Supplier::Provider } else { known.supplier },
            secrecy: known.secrecy.max(self.secrecy),
            ..known.clone()
        }
    }
}

impl Heading {
    fn enriched(&self, known: &Heading) -> Heading {
        Heading { is_deprecated: self.is_deprecated || known.is_deprecated, ..known.clone() }
    }
}
