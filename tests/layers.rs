//! A room imports only from those above it, as `docs/architecture.md` lists them.
use std::{fs, path::Path};

use regex::Regex;

const ROOMS: &[&str] = &[
    "text",
    "search",
    "engine",
    "certainty",
    "address",
    "syntax",
    "shell",
    "eval",
    "schema",
    "model",
    "build",
    "coder",
    "facts",
    "diagnostics",
    "ide",
    "diff",
    "workspace",
    "runner",
    "server",
    "cli",
];

/// What only the layers from the given one on may use.
const EDGES: &[(&str, &str)] = &[
    (r"\b(std::)?(fs|env)::\w|\bprocess::|(SystemTime|Instant)::now", "workspace"),
    (
        r"\bdunce::|\.(is_dir|is_symlink|exists|try_exists|metadata|read_dir|canonicalize|elapsed)\(\)",
        "workspace",
    ),
    (r"\b(tower_lsp|lsp_types|tokio)\b", "server"),
];

fn row_of(layer: &str) -> Option<usize> {
    ROOMS.iter().position(|room| *room == layer)
}

/// The first segment of each path under `crate::`, in a group or alone.
fn imported_layers(code: &str) -> Vec<String> {
    let innermost_group = Regex::new(r"(\w)::\{[^{}]*\}").unwrap();
    let mut code = code.replace("crate::{", "crate::@{");
    while innermost_group.is_match(&code) {
        code = innermost_group.replace_all(&code, "$1").into_owned();
    }
    let import = Regex::new(r"\bcrate::(?:@\{([^}]*)\}|(\w+))").unwrap();
    let paths = import.captures_iter(&code).flat_map(|it| {
        let paths = it.get(1).or(it.get(2)).unwrap().as_str().split(',');
        paths.map(|path| path.trim().split("::").next().unwrap().to_owned())
    });
    paths.filter(|layer| !layer.is_empty()).collect()
}

#[test]
fn layers_import_only_from_above() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let comment = Regex::new(r"(?m)^ *//.*$").unwrap();
    let test_code = Regex::new(r"(?ms)^#\[cfg\(test\)\]\n[^\n]*\{\n.*?^\}").unwrap();
    let edges: Vec<_> = EDGES.iter().map(|(it, layer)| (Regex::new(it).unwrap(), layer)).collect();
    let (mut faults, mut imports) = (Vec::new(), 0);
    let entries = ignore::Walk::new(&source).map(Result::unwrap);
    for entry in entries.filter(|it| it.path().extension().is_some_and(|it| it == "rs")) {
        let path = entry.path().strip_prefix(&source).unwrap().with_extension("");
        let layer = path.iter().next().unwrap().to_str().unwrap();
        let is_test = path.iter().any(|part| part == "tests" || part == "fixture");
        if is_test || matches!(layer, "lib" | "main" | "fuzzing") {
            continue;
        }
        let row = row_of(layer).unwrap_or_else(|| panic!("`{layer}` has no row"));
        let text = fs::read_to_string(entry.path()).unwrap();
        let code = comment.replace_all(&test_code.replace_all(&text, ""), "").into_owned();
        for imported in imported_layers(&code) {
            imports += 1;
            if row_of(&imported).is_none_or(|imported| imported > row) {
                faults.push(format!("{} imports {imported}", path.display()));
            }
        }
        for (pattern, first) in edges.iter().filter(|(_, first)| row < row_of(first).unwrap()) {
            let uses = pattern.find_iter(&code).map(|it| it.as_str());
            faults.extend(uses.map(|it| format!("{} uses `{it}` before {first}", path.display())));
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
    assert_eq!(faults, Vec::<String>::new());
}
