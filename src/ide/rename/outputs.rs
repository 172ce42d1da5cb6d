//! Refuses to rename an output of a call that is passed on as a whole, as in `jsonencode(module.ide)`.
//! Whatever gets it may read the output, and its value changes with the name.

use super::Rename;
use crate::{ide::references::whole_calls, model::Name};

impl Rename<'_> {
    pub(super) fn refuse_untraced_output(&self) -> Result<(), String> {
        let Name::Output(output) = &self.old else { return Ok(()) };
        let mut uses = self.modules.iter().flat_map(|(root, node)| whole_calls(root, node));
        let Some((_, whole)) = uses.find(|(callee, _)| self.is_owner(callee)) else {
            return Ok(());
        };
        Err(format!(
            "`{}` is used as a whole at {}, so the name `{output}` may be needed there; pass on \
             single outputs first",
            whole.text(),
            self.place(&whole)
        ))
    }
}
