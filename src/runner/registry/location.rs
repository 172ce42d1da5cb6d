//! Where a registry says that a release is: a URL in the engines' notation for sources.

use url::Url;

use super::archive::Format;

pub(super) struct Location {
    pub(super) url: Url,
    pub(super) format: Format,
    /// The module's place in the archive.
    pub(super) subfolder: String,
    /// Whether the registry asks for its token with the download.
    pub(super) takes_token: bool,
}

impl Location {
    /// Returns `None` for anything but an archive over HTTP, such as a Git repository.
    pub(super) fn parse(text: &str, base: &Url) -> Option<Location> {
        let text =
            ["http::", "https::"].iter().find_map(|it| text.strip_prefix(it)).unwrap_or(text);
        let is_relative = ["/", "./", "../"].iter().any(|it| text.starts_with(it));
        let mut url = if is_relative { base.join(text) } else { Url::parse(text) }.ok()?;
        let has_key = |pair: &str, key| pair.split('=').next() == Some(key);
        // A signature covers the exact spelling of the query, so the pairs are not decoded.
        let query = url.query().unwrap_or_default().to_owned();
        let (named, others): (Vec<_>, Vec<_>) =
            query.split('&').partition(|it| has_key(it, "archive"));
        if !matches!(url.scheme(), "http" | "https")
            || others.iter().any(|it| has_key(it, "checksum"))
        {
            return None;
        }
        let path = url.path().to_owned();
        let (path, subfolder) = path.split_once("//").unwrap_or((&path, ""));
        let format = Format::of(&named.first().map_or(path.to_owned(), |it| it.replace('=', ".")))?;
        url.set_path(path);
        url.set_query(Some(&*others.join("&")).filter(|it| !it.is_empty()));
        let subfolder = percent_encoding::percent_decode_str(subfolder).decode_utf8().ok()?.into();
        Some(Location { url, format, subfolder, takes_token: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_archive_over_http_is_a_location() {
        let base = Url::parse("https://example.com/v1/a/b/c/1.0.0/download").unwrap();
        let parse = |text| {
            Location::parse(text, &base)
                .map(|it| format!("{} {:?} {}", it.url, it.format, it.subfolder))
        };
        for (text, expected) in [
            ("/m.tar.gz", "https://example.com/m.tar.gz TarGz "),
            ("./m.zip//a/b", "https://example.com/v1/a/b/c/1.0.0/m.zip Zip a/b"),
            ("http://example.org/m//a?archive=tgz", "http://example.org/m TarGz a"),
            (
                "https::https://example.org/m.zip?s=a%2Fb+c&archive=tar.gz",
                "https://example.org/m.zip?s=a%2Fb+c TarGz ",
            ),
        ] {
            assert_eq!(parse(text).as_deref(), Some(expected));
        }
        for text in [
            "git::https://example.com/m.zip",
            "s3::https://example.com/m.zip",
            "file:///m.zip",
            "github.com/a/b",
            "/m",
            "/m.tar.xz",
            "/m.zip?archive=false",
            "/m.zip?checksum=md5:00",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
