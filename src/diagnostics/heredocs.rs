//! A heredoc that is being typed ends at the marker of the next one, and swallows all between.
//!
//! That is often valid syntax, which may be meant. So the heredoc gets a syntax error only in place
//! of errors that go away when it is parsed as unclosed. Those errors show that the engines refuse
//! the module.

use std::sync::Arc;

use super::{Severity, Trait, check};
use crate::{
    build::{Configuration, EngineOptions, Overlay},
    coder::{Inputs, Role, Root},
    model::{File, Module},
};

/// Returns the user's files in which a heredoc is more likely unclosed than not, each parsed that
/// way.
pub(crate) fn with_unclosed_heredocs(configuration: &Configuration) -> Vec<Arc<File>> {
    let mut chosen = Vec::new();
    for node in configuration.tree.distinct_nodes().filter(|it| !it.is_downloaded) {
        for cut in node.module.files.iter().filter_map(|it| it.with_cut_heredocs()) {
            let errors = |files: &[Arc<File>]| count_errors(configuration, &node.module, files);
            let with_cut = [&chosen[..], &[Arc::clone(cut)]].concat();
            if errors(&with_cut).is_some_and(|count| Some(count) <= errors(&chosen)) {
                chosen = with_cut;
            }
        }
    }
    chosen
}

/// Counts the errors that a module has for any caller, with `files` in place of its own. Gives
/// `None` for a damaged reading, which would hide errors that have nothing to do with the heredoc.
fn count_errors(
    configuration: &Configuration,
    module: &Module,
    files: &[Arc<File>],
) -> Option<usize> {
    let options =
        EngineOptions { engine: configuration.options.engine, ..EngineOptions::default() };
    let overlay = Overlay::new(Arc::clone(&configuration.files), files.iter().cloned());
    let inputs = Inputs { options, ..Inputs::default() };
    let root = Root::load(&module.folder, Role::Alone, inputs, Arc::new(overlay)).ok()?;
    let errors = check(&root).into_iter().filter(|it| it.severity == Severity::Error);
    root.module()
        .damage
        .is_none()
        .then(|| errors.filter(|it| !it.code.is(Trait::NeedsSoundSyntax)).count())
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    #[test]
    fn the_heredoc_is_blamed_for_the_names_and_scripts_that_it_swallows() {
        for user in [
            "output \"id\" { value = [coder_script.a.id, local.b] }",
            "data \"coder_script_order\" \"boot\" {\n  rule {\n    run = [\"coder_script.a\"]\n    after = [\"coder_script.c\"]\n  }\n}",
        ] {
            let script = |name| {
                format!(
                    "resource \"coder_script\" \"{name}\" {{\n  agent_id = coder_agent.main.id\n  run_on_start = true\n}}\n"
                )
            };
            let (a, c) = (script("a"), script("c"));
            let text = format!(
                "locals {{\n  x = <<-EOT\n#     ^^^^^^ error: syntax-error: this heredoc's marker\n}}\n\
                {a}locals {{\n  b = <<-EOT\n    text\n  EOT\n}}\n{c}{user}\n"
            );
            Fixture::template(&text).check();
        }
    }

    #[test]
    fn a_heredoc_that_only_quotes_an_opener_is_not() {
        Fixture::template(
            r#"
            locals {
              example = <<-EOT
              script = <<-EOT
              EOT
              other = local.missing
              #       ^^^^^^^^^^^^^ error: undeclared-reference
            }
            "#,
        )
        .check();
    }
}
