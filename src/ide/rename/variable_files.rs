//! Refuses a rename where it is not certain whose a file of variables is. The engines only warn of
//! a name in one that they do not know, and take the variable's default.

use super::Rename;
use crate::{
    ide::{references::stray_inputs, side_effects::real_path},
    model::{FileKind, Name},
    text::Edit,
};

impl Rename<'_> {
    pub(super) fn refuse_shared_inputs(&self, edits: &[Edit]) -> Result<(), String> {
        let is_variable = matches!(self.old, Name::Variable(_));
        let is_concerned = |folder| self.modules.iter().any(|(root, _)| root.folder() == folder);
        for root in self.document.roots.iter().filter(|root| !is_concerned(root.folder())) {
            let is_read = |edit: &&Edit| {
                let path = real_path(self.document.root(), edit.span.path());
                root.variable_files().any(|it| real_path(root, it.path()) == path)
            };
            let inputs =
                edits.iter().filter(|it| FileKind::of(it.span.path()) == Some(FileKind::Variables));
            let declared = [&self.old, &self.new].into_iter().find_map(|it| root.module().get(it));
            if let Some((edit, other)) = { inputs }.find(is_read).zip(declared) {
                let (at, there) = (self.place(&edit.span), self.place(&other.name_span()));
                return Err(format!("{at} is also read for the `{}` at {there}", other.name));
            }
        }
        for (root, _) in self.owners().filter(|(_, node)| is_variable && node.caller.is_none()) {
            for file in stray_inputs(root) {
                // A file that the settings name for some root is known to belong to that root.
                let mut named = self.document.roots.iter().flat_map(|it| it.variable_files());
                if let Some(line) = file.entry(self.old.label())
                    && named.all(|it| it.path() != file.path())
                {
                    return Err(format!(
                        "{} may set `{}`; name the file in `var_files` to have it changed too",
                        self.place(&line.span),
                        self.old
                    ));
                }
            }
        }
        Ok(())
    }
}
