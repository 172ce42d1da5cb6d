//! Bounds the parser's work on one word, which multiplies with each expansion that is open.

/// Costs are exponents, so they add up. This allows ten expansions, or three with subscripts.
const MAX_COST: usize = 20;
const BRACKET_COST: usize = 2;
/// The parser reads a subscript again for each operator that could follow it.
const SUBSCRIPT_COST: usize = 4;

/// A bracket that is quoted or of another kind closes nothing, as for the parser.
pub(super) fn is_bounded(word: &str) -> bool {
    // What would close each open part, with the cost up to there.
    let mut open = Vec::<(u8, usize)>::new();
    let mut bytes = word.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        let (closer, cost) = open.last().copied().unzip();
        let follows_dollar = word.as_bytes()[..at].ends_with(b"$");
        let (awaited, more) = match (byte, closer) {
            _ if closer == Some(byte) => {
                open.pop();
                continue;
            }
            (b'\\', _) if closer != Some(b'\'') => {
                bytes.next();
                continue;
            }
            (b'{', _) if follows_dollar => (b'}', BRACKET_COST),
            (b'(', _) if follows_dollar => (b')', BRACKET_COST),
            (b'[', _) if follows_dollar => (b']', BRACKET_COST),
            (b'[', Some(b'}')) if ends_with_parameter(&word[..at]) => (b']', SUBSCRIPT_COST),
            (b'[', Some(b']')) => (b']', BRACKET_COST),
            (b'(', Some(b')' | b']')) => (b')', BRACKET_COST),
            (b'"' | b'\'' | b'`', Some(b')' | b']' | b'}')) => (byte, 0),
            _ => continue,
        };
        let cost = cost.unwrap_or(0) + more;
        if cost > MAX_COST {
            return false;
        }
        open.push((awaited, cost));
    }
    true
}

fn ends_with_parameter(text: &str) -> bool {
    let before_name = text.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '_');
    before_name.trim_end_matches(['!', '#']).ends_with("${")
}
