//! The output of `providers schema -json`, and the packed form in which it is cached or bundled.
//!
//! A packed schema is a line of JSON that lists the types, and then each type compressed on its
//! own. So opening one reads only names, and a type costs nothing until a template uses it.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    io::{self, BufReader, Read, Write},
    sync::Arc,
};

use flate2::{Compression, bufread::DeflateDecoder, write::DeflateEncoder};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value as Json, value::RawValue};
use smol_str::{SmolStr, format_smolstr};

use super::{
    ArgumentSchema, BlockSchema, Heading, Need, Nesting, ProviderSchema, Secrecy, Supplier, builder,
};
use crate::{address::ResourceMode, eval::Type};

/// The modes in the order of a packed schema's lists, which is that of a [`ProviderSchema`]'s
/// types.
const MODES: [Option<ResourceMode>; 4] =
    [None, Some(ResourceMode::Managed), Some(ResourceMode::Data), Some(ResourceMode::Ephemeral)];

/// For each mode, the sorted names with their compressed sizes.
type Index = [Vec<(SmolStr, usize)>; MODES.len()];

/// The packed schemas in the engine's output, by the providers' sources. Each type is compressed
/// as it comes, so the whole is never in memory.
pub(crate) fn pack_schemas(output: impl Read) -> serde_json::Result<Vec<(SmolStr, Vec<u8>)>> {
    let exported: Exported = serde_json::from_reader(BufReader::new(output))?;
    if !exported.format_version.starts_with("1.") {
        return Err(serde::de::Error::custom(format!("it has format {}", exported.format_version)));
    }
    Ok(exported.provider_schemas.into_iter().map(|(source, it)| (source, it.packed())).collect())
}

impl ProviderSchema {
    /// `packed` is what [`pack_schemas`] gave.
    pub(crate) fn unpack(packed: impl Into<Cow<'static, [u8]>>) -> Option<ProviderSchema> {
        let packed = packed.into();
        let mut end = memchr::memchr(b'\n', &packed)? + 1;
        let index: Index = serde_json::from_slice(&packed[..end]).ok()?;
        let (mut types, mut places) = (Vec::new(), Vec::new());
        for (mode, listed) in MODES.into_iter().zip(index) {
            for (name, size) in listed {
                let start = end;
                end = end.checked_add(size)?;
                types.push((mode, name.clone()));
                places.push((name, start..end));
            }
        }
        let load = move |position: usize| {
            let (name, place) = &places[position];
            let json = io::read_to_string(DeflateDecoder::new(packed.get(place.clone())?)).ok()?;
            let ExportedType { block } = serde_json::from_str(&json).ok()?;
            read_block(block.get(), name.clone(), &mut FxHashMap::default())
        };
        Some(ProviderSchema::new(types, Box::new(load)))
    }
}

#[derive(Deserialize)]
struct Exported {
    format_version: String,
    #[serde(default)]
    provider_schemas: BTreeMap<SmolStr, ExportedProvider>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ExportedProvider {
    provider: Option<Compressed>,
    resource_schemas: BTreeMap<SmolStr, Compressed>,
    data_source_schemas: BTreeMap<SmolStr, Compressed>,
    ephemeral_resource_schemas: BTreeMap<SmolStr, Compressed>,
}

impl ExportedProvider {
    fn packed(self) -> Vec<u8> {
        let lists = [
            self.provider.into_iter().map(|it| (SmolStr::default(), it)).collect(),
            self.resource_schemas,
            self.data_source_schemas,
            self.ephemeral_resource_schemas,
        ];
        let index: Index = lists
            .each_ref()
            .map(|all| all.iter().map(|(name, it)| (name.clone(), it.0.len())).collect());
        let mut packed = serde_json::to_vec(&index).expect("it has no keys");
        packed.push(b'\n');
        lists.iter().flat_map(BTreeMap::values).for_each(|it| packed.extend(&it.0));
        packed
    }
}

/// A type's JSON, just as the engine wrote it.
#[derive(Deserialize)]
#[serde(from = "Box<RawValue>")]
struct Compressed(Vec<u8>);

impl From<Box<RawValue>> for Compressed {
    fn from(json: Box<RawValue>) -> Compressed {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        let written = encoder.write_all(json.get().as_bytes()).and_then(|()| encoder.finish());
        Compressed(written.expect("a vector takes any bytes"))
    }
}

#[derive(Deserialize)]
struct ExportedType<'a> {
    #[serde(borrow)]
    block: &'a RawValue,
}

#[derive(Deserialize)]
struct ExportedBlock<'a> {
    #[serde(default)]
    attributes: BTreeMap<SmolStr, ExportedAttribute>,
    #[serde(default, borrow)]
    block_types: BTreeMap<SmolStr, NestedBlock<'a>>,
    #[serde(default)]
    description: SmolStr,
    #[serde(default)]
    deprecated: bool,
    deprecation_message: Option<SmolStr>,
}

#[derive(Deserialize)]
struct NestedBlock<'a> {
    #[serde(borrow)]
    block: &'a RawValue,
    nesting_mode: NestingMode,
    #[serde(default)]
    min_items: usize,
    #[serde(default)]
    max_items: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ExportedAttribute {
    r#type: Json,
    nested_type: Option<NestedType>,
    description: SmolStr,
    deprecated: bool,
    deprecation_message: Option<SmolStr>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
}

#[derive(Deserialize)]
struct NestedType {
    #[serde(default)]
    attributes: BTreeMap<SmolStr, ExportedAttribute>,
    nesting_mode: NestingMode,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum NestingMode {
    #[serde(alias = "group")]
    Single,
    List,
    Set,
    Map,
}

impl From<NestingMode> for Nesting {
    fn from(mode: NestingMode) -> Nesting {
        match mode {
            NestingMode::Single => Nesting::Single,
            NestingMode::List => Nesting::List,
            NestingMode::Set => Nesting::Set,
            NestingMode::Map => Nesting::Map,
        }
    }
}

/// Some types repeat a few blocks tens of thousands of times, so `known` shares them.
fn read_block<'a>(
    json: &'a str,
    name: SmolStr,
    known: &mut FxHashMap<(&'a str, SmolStr), BlockSchema>,
) -> Option<BlockSchema> {
    let key = (json, name.clone());
    if let Some(block) = known.get(&key) {
        return Some(block.clone());
    }
    let it: ExportedBlock<'_> = serde_json::from_str(json).ok()?;
    let nested = |(name, it): (SmolStr, NestedBlock<'a>)| {
        Some(it.around(read_block(it.block.get(), name, known)?))
    };
    let block = BlockSchema {
        heading: heading(name, it.description, it.deprecated, it.deprecation_message),
        blocks: it.block_types.into_iter().map(nested).collect::<Option<_>>()?,
        ..builder::block("", "", it.attributes.into_iter().map(|(name, it)| it.named(name)))
    };
    known.insert(key, block.clone());
    Some(block)
}

fn heading(name: SmolStr, text: SmolStr, is_deprecated: bool, why: Option<SmolStr>) -> Heading {
    let description = match why {
        Some(why) if !text.is_empty() => format_smolstr!("{text}\n\n{why}"),
        why => why.unwrap_or(text),
    };
    Heading { name, description, is_deprecated, ..Heading::new("", "") }
}

impl NestedBlock<'_> {
    fn around(&self, block: BlockSchema) -> BlockSchema {
        let nesting = self.nesting_mode.into();
        let most = if nesting == Nesting::Single { 1 } else { self.max_items };
        BlockSchema {
            labels: if nesting == Nesting::Map { &["KEY"] } else { &[] },
            least: self.min_items,
            most: (most > 0).then_some(most),
            nesting,
            ..block
        }
    }
}

impl ExportedAttribute {
    fn named(self, name: SmolStr) -> ArgumentSchema {
        let ty = self.ty().unwrap_or(Type::Dynamic);
        ArgumentSchema {
            heading: heading(name, self.description, self.deprecated, self.deprecation_message),
            need: match (self.required, self.optional) {
                (true, _) => Need::Required,
                (false, true) => Need::Optional,
                (false, false) => Need::ReadOnly,
            },
            supplier: if self.computed { Supplier::Provider } else { Supplier::Author },
            secrecy: if self.sensitive { Secrecy::Sensitive } else { Secrecy::Public },
            ..builder::argument("", ty, "")
        }
    }

    /// Returns `None` if a value may leave attributes out, which a [`Type`] would refuse.
    fn ty(&self) -> Option<Type> {
        let Some(nested) = &self.nested_type else { return type_of(&self.r#type) };
        let is_written = self.required || self.optional;
        let attributes = nested.attributes.iter().map(|(name, it)| {
            Some((name.clone(), it.ty().filter(|_| it.required || !is_written)?))
        });
        let object = Type::Object(Arc::new(attributes.collect::<Option<_>>()?));
        Some(Nesting::from(nested.nesting_mode).of(object))
    }
}

/// Returns `None` for `dynamic` and for optional attributes, at any depth.
fn type_of(json: &Json) -> Option<Type> {
    let (kind, inner) = match json {
        Json::Array(parts) => parts.iter().collect_tuple()?,
        _ => (json, &Json::Null),
    };
    Some(match kind.as_str()? {
        "string" => Type::String,
        "number" => Type::Number,
        "bool" => Type::Bool,
        "list" => Type::list(type_of(inner)?),
        "set" => Type::set(type_of(inner)?),
        "map" => Type::map(type_of(inner)?),
        "tuple" => Type::Tuple(inner.as_array()?.iter().map(type_of).collect::<Option<_>>()?),
        "object" => {
            let typed = |(name, it): (&String, _)| Some((name.into(), type_of(it)?));
            Type::Object(Arc::new(inner.as_object()?.iter().map(typed).collect::<Option<_>>()?))
        }
        _ => return None,
    })
}
