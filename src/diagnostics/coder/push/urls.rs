//! URLs as Go's `net/url` reads them, which corrects nothing that a browser would.

/// Why a text does not parse, as a clause about it. A relative reference does parse.
pub(super) fn flaw(url: &str) -> Option<&'static str> {
    parse(url).err()
}

/// Why a text is not a URL that leads to another site, as a clause about it.
pub(super) fn external_flaw(url: &str) -> Option<&'static str> {
    match parse(url) {
        Err(flaw) => Some(flaw),
        Ok(Url { has_scheme: false, .. }) => Some("has no scheme"),
        Ok(Url { host, .. }) => host.is_empty().then_some("has no host name"),
    }
}

struct Url<'a> {
    has_scheme: bool,
    host: &'a str,
}

fn parse(url: &str) -> Result<Url<'_>, &'static str> {
    let url = url.split('#').next().unwrap_or_default();
    if url.contains(|c: char| c.is_ascii_control()) {
        return Err("holds a line break or another control character");
    }
    let url = url.split('?').next().unwrap_or_default();
    let is_scheme = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (has_scheme, rest) = match url.split_once(':') {
        // What follows is opaque, as in `data:` and `mailto:`.
        Some((scheme, rest)) if is_scheme(scheme) && !rest.starts_with('/') => {
            return Ok(Url { has_scheme: true, host: "" });
        }
        Some((scheme, rest)) if is_scheme(scheme) => (true, rest),
        Some((start, _)) if !start.contains('/') => return Err("has no scheme before its `:`"),
        _ => (false, url),
    };
    let authority = rest.strip_prefix("//").and_then(|it| it.split('/').next());
    let host = authority.and_then(|it| it.rsplit('@').next()).unwrap_or_default();
    let (host, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if host.contains(' ') {
        Err("has a space in its host name")
    } else if !port.bytes().all(|byte| byte.is_ascii_digit()) {
        Err("has a port that is not a number")
    } else if !rest.split('%').skip(1).all(is_escape) {
        Err("has a `%` that starts no escape")
    } else {
        Ok(Url { has_scheme, host })
    }
}
