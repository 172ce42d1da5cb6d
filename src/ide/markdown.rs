//! Markdown in which users' text stays text.

use itertools::Itertools;

use crate::text::printable;

/// A longer list is cut short with a count.
pub(super) const MAX_LISTED: usize = 10;

/// The limit is in characters. Names, keys and the source text in a reason can have any length.
const MAX_CODE_LENGTH: usize = 600;

pub(crate) fn code(text: &str) -> String {
    let text = one_line(text);
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// `name = value`, highlighted. Only a line of nothing but backticks could end the block early.
pub(super) fn assignment(name: &str, value: &str) -> String {
    format!("```terraform\n{} = {}\n```", one_line(name), one_line(value))
}

pub(super) fn link(text: &str, uri: &str) -> String {
    format!("[{}]({})", code(text), uri.replace('(', "%28").replace(')', "%29"))
}

/// Converts one of our messages to Markdown. Messages quote names in backticks and escape nothing.
pub(crate) fn prose(message: &str) -> String {
    let mut markdown = String::new();
    for (index, part) in message.split('`').enumerate() {
        match index % 2 {
            0 => markdown += &escaped(part),
            // Two code spans that touch would read as one with a longer fence.
            _ if markdown.ends_with('`') => markdown += &format!(" {}", code(part)),
            _ => markdown += &code(part),
        }
    }
    markdown
}

/// Formats `items`, which are Markdown already, as a list. Only those that are shown are computed.
pub(super) fn list(items: impl Iterator<Item = String>, total: usize) -> String {
    cut_short(items, total).map(|item| format!("- {item}")).join("\n")
}

/// Formats the items as [`list`] does, but within a sentence.
pub(super) fn series(items: impl Iterator<Item = String>, total: usize) -> String {
    cut_short(items, total).join(", ")
}

fn cut_short(items: impl Iterator<Item = String>, total: usize) -> impl Iterator<Item = String> {
    let rest = (total > MAX_LISTED).then(|| format!("and {} more", total - MAX_LISTED));
    items.take(MAX_LISTED).chain(rest)
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        if r"\*_[]<>&~|$@".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    // Renderers make links of bare addresses.
    escaped.replace("://", r"\://").replace("www.", r"www\.")
}

fn one_line(text: &str) -> String {
    let end = text.char_indices().nth(MAX_CODE_LENGTH).map_or(text.len(), |(end, _)| end);
    printable(&text[..end]).replace('\n', r"\n") + if end < text.len() { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_cannot_become_markup() {
        for (message, expected) in [
            ("`a_b` is <b>*x*</b>", r"`a_b` is \<b\>\*x\*\</b\>"),
            ("preset `a`![i](http://x)`b`", r"preset `a`!\[i\](http\://x)`b`"),
            ("`a``b` and `open", "`a` `b` and `open`"),
            ("one\n\n# two\u{1b}", r"one\\n\\n# two\\u{1b}"),
        ] {
            assert_eq!(prose(message), expected);
        }
    }

    #[test]
    fn a_folder_with_brackets_stays_in_its_link() {
        assert_eq!(
            link("a", "file:///copy%20(2)/a.tf#L1"),
            "[`a`](file:///copy%20%282%29/a.tf#L1)"
        );
    }
}
