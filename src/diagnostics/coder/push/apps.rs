//! The slugs and the external URLs of apps.

use super::{Fault, Push, Stage, fixes, is_true, quoted, urls};
use crate::{
    build::BlockView,
    coder::ServerVersion,
    diagnostics::{Code, Severity},
    schema::{CoderType, Release},
};

const FIRST_TO_REFUSE: Release = Release(2, 20, 0);

pub(in crate::diagnostics) fn check_slugs(push: &mut Push<'_, '_>) {
    let apps = push.blocks(CoderType::App);
    push.require_distinct(Code::DuplicateAppSlug, &apps, "slug");
}

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    for app in &push.blocks_of_pass(CoderType::App) {
        check_url(push, app);
    }
}

fn check_url(push: &mut Push<'_, '_>, app: &BlockView<'_>) {
    let external = app.argument("external");
    if !is_true(&external) {
        return;
    }
    let url = app.argument("url");
    let Ok(text) = url.text() else { return };
    let text = text.unwrap_or_default();
    let Some(flaw) = urls::external_flaw(&text) else { return };
    let mut fault = if text.is_empty() {
        // The server skips an empty URL, and so do providers up to at least 2.17.
        Fault::of(
            Code::InvalidAppUrl,
            &url,
            "the external app has no URL, which provider 2.20 refuses",
        )
        .at_most(Severity::Warning)
    } else {
        let secure = format!("https://{text}");
        let starts_with_host = text.split('/').next().is_some_and(|it| it.contains('.'));
        let is_fixable = starts_with_host && urls::external_flaw(&secure).is_none();
        Fault::of(Code::InvalidAppUrl, &url, format!("the external URL {} {flaw}", quoted(&text)))
            .fixed_by(fixes::replace_text(&url, &secure).filter(|_| is_fixable))
    };
    let root = push.evaluation.root;
    let release = root.providers().coder().and_then(|it| it.release);
    let is_refused = release.is_none_or(|it| it >= FIRST_TO_REFUSE)
        || root.inputs.coder_version >= Some(ServerVersion::WITH_RULES);
    if !is_refused {
        fault.problem += ", so its link does not work, and a server after 2.35 may refuse the push";
        fault = fault.failing(Stage::Other).at_most(Severity::Warning);
    }
    let fault = fault.remedy("write one such as \"https://example.com/path\"");
    push.add(app, fault.assuming(external.basis()));
}
