//! A heredoc that is being typed ends at the marker of the next one, and swallows all between.
//!
//! That is often valid syntax, which may be meant. So the heredoc gets a syntax error only in place
//! of errors that go away with the other reading, which shows that the engines refuse the module.

use std::sync::Arc;

use super::Snapshot;
use crate::{
    build::EngineOptions,
    coder::{Inputs, Role, Root},
    diagnostics::{self, Code, Severity},
    engine::Engine,
    model::Module,
};

impl Snapshot {
    pub(super) fn likelier_reading(
        &self,
        module: Arc<Module>,
        reads_tofu_files: bool,
    ) -> Arc<Module> {
        let errors = |module: &Arc<Module>| self.count_errors(module, reads_tofu_files);
        (0..module.files.len()).fold(module, |module, index| {
            match with_cut_heredocs(&module, index) {
                Some(cut) if errors(&cut) <= errors(&module) => cut,
                _ => module,
            }
        })
    }

    /// Those that the module has for any caller.
    fn count_errors(&self, module: &Arc<Module>, reads_tofu_files: bool) -> usize {
        let trial = Snapshot {
            state: Arc::clone(&self.state),
            on_trial: Some(Arc::clone(module)),
            ..Snapshot::new(Arc::clone(&self.disk), Vec::new())
        };
        let engine = (!reads_tofu_files).then_some(Engine::Terraform);
        let inputs = Inputs {
            options: EngineOptions { engine, ..EngineOptions::default() },
            ..Inputs::default()
        };
        let root = Root::load(&module.folder, Role::Alone, inputs, Arc::new(trial));
        let found = root.iter().flat_map(diagnostics::check);
        // A syntax error or a heredoc hides these, so they speak for neither reading.
        let silenced = [
            Code::MissingProvider,
            Code::MissingArgument,
            Code::UnknownArgument,
            Code::InvalidBlock,
        ];
        found.filter(|it| it.severity == Severity::Error && !silenced.contains(&it.code)).count()
    }
}

fn with_cut_heredocs(module: &Module, index: usize) -> Option<Arc<Module>> {
    let file = module.files[index].with_cut_heredocs()?;
    let mut files = module.files.clone();
    files[index] = Arc::clone(file);
    let cut = Module::new(&module.folder, files, module.hidden.clone());
    // Damage would hide errors that have nothing to do with the heredoc.
    cut.damage.is_none().then(|| Arc::new(cut))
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
