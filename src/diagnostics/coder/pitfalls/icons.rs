//! `unknown-icon`. A deployment may have icons that are not known here, so only a near miss counts.

use std::sync::LazyLock;

use super::{Code, Fault, Report};
use crate::{build::MAX_ALIKE, coder::Build, diagnostics::fault::quoted, schema::ICONS};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    for module in import.certain_modules() {
        let declarations = import.declarations(&module).declarations.iter();
        for block in declarations
            .filter(|it| it.name.is_coder_block())
            .flat_map(|it| import.blocks_of(&module, it))
        {
            block.walk(MAX_ALIKE, &mut |view, _| {
                let icon = view.block.body.attribute("icon").map(|it| view.frame.argument(it));
                let literal =
                    icon.as_ref().and_then(|it| it.evaluated.value.literal().zip(it.known_text()));
                if let Some((span, text)) = literal.filter(|it| import.root.tree.is_own(it.0))
                    && let Some(meant) = meant(&text)
                {
                    let fault = Fault::at(
                        Code::UnknownIcon,
                        span,
                        format!("Coder has no icon at {}", quoted(&text)),
                    );
                    report.add_in_own_text(fault.respelt(&[meant]));
                }
                true
            });
        }
    }
}

fn meant(path: &str) -> Option<String> {
    let (folder, name) = path.rsplit_once('/')?;
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| ICONS.split_whitespace().collect());
    let icons = || NAMES.iter().copied();
    let is_known = NAMES.contains(&name);
    if !matches!(folder.trim_start_matches(['.', '/']), "icon" | "icons")
        || is_known && folder == "/icon"
    {
        return None;
    }
    let stem = |it: &str| it.split('.').next().unwrap_or_default().to_lowercase();
    // Short names are one typo away from many that a later Coder may add.
    let is_typo = |it: &&str| it.len() > 9 && strsim::osa_distance(it, name) == 1;
    let name = is_known
        .then_some(name)
        .or_else(|| icons().find(|it| stem(it) == stem(name)))
        .or_else(|| icons().find(is_typo));
    name.or((folder != "/icon").then(|| path.rsplit('/').next()).flatten())
        .map(|it| format!("/icon/{it}"))
}
