//! A provider as large as `hashicorp/aws` 6.46: 2,300 types and 19 MB, of which one type has 4 MB
//! of blocks that repeat.

use std::{
    fs, io,
    ops::Range,
    path::{Path, PathBuf},
};

use serde_json::{Map, Value, json};

use crate::generate;

pub const COMMON_TYPES: Range<usize> = 1..21;
pub const ALL_TYPES: Range<usize> = 0..21;

/// A program that answers `providers schema` with it, and does nothing else.
pub fn engine(folder: &Path) -> io::Result<PathBuf> {
    let ty = |n: usize| {
        let block = if n == 0 { block(n, 1, 5, 6) } else { block(n, 16, 3, 1) };
        (format!("cloud_type_{n}"), json!({"block": block}))
    };
    let provider = json!({"resource_schemas": (0..2300).map(ty).collect::<Map<_, _>>()});
    let providers = json!({"registry.terraform.io/hashicorp/cloud": provider});
    let output = json!({"format_version": "1.0", "provider_schemas": providers});
    fs::write(folder.join("engine.json"), output.to_string())?;
    let path = folder.join("engine");
    fs::write(&path, "#!/bin/sh\n[ \"$1\" != providers ] || cat \"$0.json\"\n")?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(path)
}

fn block(seed: usize, arguments: usize, breadth: usize, depth: usize) -> Value {
    let argument = |n: usize| {
        let description =
            if n % 4 == 1 { format!("Number {}", seed * 7919 + n) } else { "".into() };
        let schema = json!({
            "type": "string", "optional": true, "description": description, "description_kind": "plain",
        });
        (format!("argument_{n}"), schema)
    };
    let nested = |n: usize| {
        let block = block(seed + n, arguments, breadth, depth - 1);
        (format!("block_{n}"), json!({"nesting_mode": "list", "max_items": 1, "block": block}))
    };
    json!({
        "attributes": (0..arguments).map(argument).collect::<Map<_, _>>(),
        "block_types": (0..breadth).filter(|_| depth > 0).map(nested).collect::<Map<_, _>>(),
    })
}

/// With a resource of each type.
pub fn template(folder: PathBuf, types: Range<usize>) -> io::Result<PathBuf> {
    let resource = |n: usize| {
        format!(
            "resource \"cloud_type_{n}\" \"main\" {{\n  argument_0 = coder_agent.main.id\n  \
             block_0 {{ argument_0 = \"{n}\" }}\n}}\n"
        )
    };
    generate::template(folder, &types.map(resource).collect::<String>())
}
