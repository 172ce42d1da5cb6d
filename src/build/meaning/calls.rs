//! Rewrites calls with unknown arguments to a normal form, so that equivalent spellings are equal.

use itertools::Itertools;

use super::{
    Meanings,
    notation::{self, LOWERED, converted, is_unknown, parts, unlowered},
};

impl Meanings<'_> {
    /// Returns `None` if the call has no simpler form.
    pub(super) fn simplified(&self, function: &str, arguments: &[String]) -> Option<String> {
        match (function, arguments) {
            ("format", [pattern, values @ ..]) => interpolated(pattern, values),
            ("join", [separator, list]) if !list.starts_with("⟪set⟫") => {
                Some(converted(&notation::elements(list)?.join(separator)))
            }
            ("lower", [text]) => Some(parts(&converted(text)).map(|it| self.lowered(it)).collect()),
            ("merge", objects) => {
                let entries: Vec<_> =
                    objects.iter().map(|it| notation::entries(it)).collect::<Option<_>>()?;
                let entries = entries.into_iter().flatten();
                Some(notation::object(entries.map(|(key, it)| (key.to_owned(), it.to_owned()))))
            }
            ("substr", [text, offset, length]) if converted(offset) == "0" => {
                let text = converted(text);
                (self.max_length(&text)? <= converted(length).parse().ok()?).then_some(text)
            }
            ("tostring", [text]) if self.symbols.contains_key(text) || parts(text).count() > 1 => {
                Some(text.clone())
            }
            _ => None,
        }
    }

    fn lowered(&self, part: &str) -> String {
        if !is_unknown(part) {
            part.to_lowercase()
        } else if self.symbols.get(part).is_some_and(|it| it.is_lower_case) {
            part.to_owned()
        } else {
            format!("{LOWERED}{}⟧", unlowered(part))
        }
    }

    fn max_length(&self, text: &str) -> Option<usize> {
        let length = |part| match is_unknown(part) {
            true => self.symbols.get(unlowered(part))?.max_length,
            false => Some(part.chars().count()),
        };
        parts(text).map(length).sum()
    }
}

/// Turns a `format` whose only verb is `%s` into the equivalent interpolation.
fn interpolated(pattern: &str, values: &[String]) -> Option<String> {
    let texts = pattern.split("%s").collect_vec();
    let is_plain =
        texts.len() == values.len() + 1 && !texts.iter().any(|it| it.contains(['%', '⟦']));
    is_plain
        .then(|| converted(&texts.into_iter().interleave(values.iter().map(|it| &**it)).join("")))
}
