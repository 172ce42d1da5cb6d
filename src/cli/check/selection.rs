//! `--select` and `--ignore`.

use crate::{
    diagnostics::{Code, Diagnostic, Trait},
    workspace::{Settings, Workspace},
};

#[derive(Default, clap::Args)]
pub(super) struct Selection {
    /// Report and fix only these codes, even if the settings switch them off
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    select: Vec<Code>,
    /// Neither report nor fix these codes
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    ignore: Vec<Code>,
}

impl Selection {
    /// Makes the workspace find the selected codes, whatever a project's file says.
    pub(super) fn applied_to(&self, workspace: Workspace) -> Workspace {
        let mut settings = Settings::clone(&workspace.settings);
        settings.selected.clone_from(&self.select);
        Workspace { settings: settings.into(), ..workspace }
    }

    /// The fault of a flag is always included, since it ends the run.
    pub(super) fn includes(&self, Diagnostic { code, span, .. }: &Diagnostic) -> bool {
        let is_selected =
            self.select.is_empty() || self.names(*code) || code.is(Trait::HidesOthers);
        (is_selected && !self.ignore.contains(code)) || !span.source.is_file()
    }

    pub(super) fn names(&self, code: Code) -> bool {
        self.select.contains(&code)
    }
}
