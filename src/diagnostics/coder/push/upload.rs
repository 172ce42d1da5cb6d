//! What `coder templates push` puts in its archive, and what it leaves out.

use rustc_hash::FxHashMap;

use super::{Fault, Push, Stage};
use crate::{
    build::{Argument, Frame, NodeId},
    coder::{Obstacle, Root},
    diagnostics::{Code, Severity},
    model::FileFunction,
    syntax::{Attribute, Expr},
    text::{Span, relative_path},
};

const REMEDY: &str = "copy it into the template's folder, under a plain name";

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let uploaded = check_modules(push);
    check_reads(push, &uploaded);
    let files = &push.evaluation.root.module().files;
    let is_for_terraform = |name: &str| name.trim_end_matches(".json").ends_with(".tf");
    let hides_one = !push.evaluation.root.module().hidden.is_empty();
    if let Some(file) =
        files.first().filter(|_| !hides_one && !files.iter().any(|it| is_for_terraform(it.name())))
    {
        let problem = "`coder templates push` takes only a folder with a `.tf` or `.tf.json` file";
        let fault = Fault::at(Code::NoTfFile, &file.source.first_line(), problem)
            .remedy("add one, which may be empty");
        push.add_in(NodeId::ROOT, fault.failing(Stage::Other));
    }
}

pub(in crate::diagnostics) fn check_size(push: &mut Push<'_, '_>) {
    if let Some(fault) = size_fault(push.evaluation.root) {
        push.add_in(NodeId::ROOT, fault);
    }
}

/// Gives the path in the archive of each module that is there.
fn check_modules(push: &mut Push<'_, '_>) -> FxHashMap<NodeId, String> {
    let root = push.evaluation.root;
    let mut uploaded = FxHashMap::from_iter([(NodeId::ROOT, String::new())]);
    for node in root.tree.nodes().iter().filter(|node| !node.is_downloaded) {
        if let Some((caller, call)) = &node.caller {
            let (Some(folder), Some(source)) = (uploaded.get(caller), call.argument("source"))
            else {
                continue;
            };
            let Some(literal) = source.value.as_string() else { continue };
            // A template inside the module that it calls is that module's example or test.
            if root.folder().starts_with(&node.module.folder) {
                continue;
            }
            let path = format!("{folder}/{}", literal.value.replace('\\', "/"));
            if let Some(obstacle) = root.obstacle(&path) {
                let at = |problem| Fault::at(Code::FileNotUploaded, &source.value_span(), problem);
                push.add_in(*caller, not_uploaded("the module", &obstacle, at));
                continue;
            }
            uploaded.insert(node.id, path);
        }
        for file in &node.module.files {
            if let Some(obstacle) = root.obstacle(&relative_path(file.path(), root.folder())) {
                let at = |it| Fault::at(Code::FileNotUploaded, &file.source.first_line(), it);
                let fault = not_uploaded(&format!("`{}`", file.name()), &obstacle, at);
                push.add_in(node.id, fault.failing(Stage::Other).at_most(Severity::Warning));
            }
        }
    }
    uploaded
}

fn check_reads(push: &mut Push<'_, '_>, uploaded: &FxHashMap<NodeId, String>) {
    let evaluation = push.evaluation;
    for module in push.modules.clone().iter().filter(|it| uploaded.contains_key(&it.node)) {
        for declaration in &evaluation.declarations(module).declarations {
            let needed = declaration.file_reads.iter().filter(|it| {
                !it.is_guarded
                    && matches!(it.function, FileFunction::Content | FileFunction::Template)
            });
            if needed.clone().next().is_none() {
                continue;
            }
            for visited in evaluation.walk(module, declaration) {
                let Attribute { span, value, is_damaged: false, .. } = &*visited.attribute else {
                    continue;
                };
                let paths =
                    needed.clone().filter(|it| span.contains(&it.path)).map(|it| it.path.range);
                let paths = paths.filter_map(|path| value.part_at(path));
                for fault in
                    paths.filter_map(|path| read_fault(evaluation.root, &visited.frame, span, path))
                {
                    push.add_in(module.node, fault.assuming(&visited.basis));
                }
            }
        }
    }
}

fn read_fault(root: &Root, frame: &Frame<'_>, place: &Span, path: &Expr) -> Option<Fault> {
    let evaluated = frame.evaluate_expr(path, &place.source, "path");
    let argument = Argument { attribute: None, span: place.with_range(path.range), evaluated };
    let text = argument.known_text()?;
    // These paths are on the provisioner, whatever was uploaded.
    if text.starts_with(['/', '~']) || text.starts_with(".terraform/") || text.contains([':', '\\'])
    {
        return None;
    }
    let obstacle = root.obstacle(&text)?;
    Some(not_uploaded("the file", &obstacle, |it| Fault::of(Code::FileNotUploaded, &argument, it)))
}

/// `subject` is what is not uploaded.
fn not_uploaded(subject: &str, obstacle: &Obstacle, at: impl FnOnce(String) -> Fault) -> Fault {
    match obstacle {
        Obstacle::Link(_) => {
            let problem = format!("`coder templates push` leaves out {subject}, as it {obstacle}");
            let remedy = "copy it into the template's folder, or push with `tar -ch . | coder templates push -d -`";
            at(problem).remedy(remedy).at_most(Severity::Warning)
        }
        _ => at(format!("{subject} is not uploaded, as it {obstacle}")).remedy(REMEDY),
    }
}

fn size_fault(root: &Root) -> Option<Fault> {
    let archive = Some(root.archive()).filter(|it| it.is_too_large())?;
    let problem = "the template's folder makes an archive of 1 MiB or more";
    let fault = Fault::at(Code::TemplateTooLarge, &place_of_folder(root)?, problem);
    let remedy = archive.files.iter().max_by_key(|(_, size)| *size).map(|(path, size)| {
        let (path, size) = (relative_path(path, root.folder()), size.div_ceil(1024));
        format!("move out what it does not need, such as `{path}` ({size} KiB)")
    });
    Some(remedy.into_iter().fold(fault.failing(Stage::Upload), Fault::remedy))
}

/// Where a fault of the whole folder is shown.
pub(in crate::diagnostics) fn place_of_folder(root: &Root) -> Option<Span> {
    let files = &root.module().files;
    Some(files.iter().find(|it| it.name() == "main.tf").or(files.first())?.source.first_line())
}
