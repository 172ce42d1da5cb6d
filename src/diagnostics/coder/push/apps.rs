//! The slugs and the external URLs of apps.

use super::{Fault, Push, fixes, is_true, quoted};
use crate::{
    build::BlockView,
    diagnostics::{Code, Severity},
    schema::CoderType,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let apps = push.blocks(CoderType::App);
    push.require_distinct(Code::DuplicateAppSlug, &apps, "slug");
    for app in &apps {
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
    let Some(flaw) = flaw_of(&text) else { return };
    let fault = if text.is_empty() {
        // The server skips an empty URL, and so do providers up to 2.17 at least.
        Fault::of(
            Code::InvalidAppUrl,
            &url,
            "the external app has no URL, which provider 2.20 refuses",
        )
        .at_most(Severity::Warning)
    } else {
        let secure = format!("https://{text}");
        let starts_with_host = text.split('/').next().is_some_and(|it| it.contains('.'));
        let is_fixable = starts_with_host && flaw_of(&secure).is_none();
        Fault::of(Code::InvalidAppUrl, &url, format!("the external URL {} {flaw}", quoted(&text)))
            .fixed_by(fixes::replace_text(&url, &secure).filter(|_| is_fixable))
    };
    let fault = fault.remedy("write one such as \"https://example.com/path\"");
    push.add(app, fault.assuming(external.basis()));
}

/// Go's `net/url` decides, which fixes nothing that a browser would.
fn flaw_of(url: &str) -> Option<&'static str> {
    let url = url.split('#').next().unwrap_or_default();
    if url.contains(|c: char| c.is_ascii_control()) {
        return Some("holds a line break or another control character");
    }
    let is_scheme = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let Some((_, rest)) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) else {
        return Some("has no scheme");
    };
    let authority = rest.strip_prefix("//").and_then(|it| it.split(['/', '?']).next());
    let host = authority.and_then(|it| it.rsplit('@').next()).unwrap_or_default();
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    if name.is_empty() {
        Some("has no host name")
    } else if name.contains(' ') {
        Some("has a space in its host name")
    } else if !port.bytes().all(|byte| byte.is_ascii_digit()) {
        Some("has a port that is not a number")
    } else {
        None
    }
}
