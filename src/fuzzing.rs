//! What the targets in `fuzz/` run. Each panics where something does not hold for its input.

use std::{path::PathBuf, sync::LazyLock};

use crate::{
    address::{InstanceAddress, Selector},
    ide::{self, Document, Schedule},
    text::{Source, TextSize},
    workspace::{STACK_SIZE, Settings, Workspace},
};

pub fn syntax(text: &str) {
    crate::syntax::invariants::check_invariants(text);
}

pub fn selector(text: &str) {
    if let Ok(selector) = Selector::parse(text) {
        assert_eq!(Selector::parse(&selector.to_string()), Ok(selector));
    }
    if let Ok(address) = InstanceAddress::parse(text) {
        assert_eq!(InstanceAddress::parse(&address.to_string()), Ok(address));
    }
    assert!(Selector::name_range(text).is_none_or(|name| text.get(name).is_some()));
}

pub fn plan(bytes: &[u8]) {
    assert!(crate::facts::json::read(bytes).err().is_none_or(|refusal| !refusal.is_empty()));
}

pub fn eval(text: &str) {
    with_full_stack(|| crate::eval::invariants::check_invariants(text));
}

/// The text as an open buffer: every check, then every request at each `§` and at its end.
pub fn template(marked: &str) {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| dunce::canonicalize(tempfile::tempdir().unwrap().keep()).unwrap());

    let text = marked.replace('§', "");
    let path = FOLDER.join(if text.starts_with('{') { "main.tf.json" } else { "main.tf" });
    let settings = Settings { ignores_cache: true, ..Settings::default() }.into();
    let workspace =
        Workspace { disk: Default::default(), folders: [FOLDER.clone()].into(), settings };
    workspace.disk.set_buffer(Source::new(&path, text));
    with_full_stack(|| {
        let analysis = workspace.analyse_folder(&FOLDER).unwrap();
        for diagnostic in analysis.all_diagnostics() {
            ide::invariants::check_span(&diagnostic.span);
            diagnostic.related.iter().for_each(|it| ide::invariants::check_span(&it.span));
            diagnostic.fixes.iter().for_each(|fix| ide::invariants::check_edits(&fix.edits));
        }
        let root = &analysis.root;
        Schedule::new(root).to_string();
        let document =
            Document { file: root.files.file(&path), roots: vec![root], general_features: true };
        ide::invariants::about_the_file(&document);
        let mut offset = TextSize::default();
        for part in marked.split('§').take(8) {
            offset += TextSize::of(part);
            // No position in an editor stands for these.
            if !part.ends_with('\r') && (offset > 0.into() || !marked.contains('\u{feff}')) {
                ide::invariants::at_the_cursor(&document, offset);
            }
        }
    });
}

fn with_full_stack(run: impl FnOnce() + Send) {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_SIZE).build().unwrap()
    });
    POOL.install(run);
}
