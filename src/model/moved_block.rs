//! Writes `moved` blocks.

use itertools::Itertools;

use super::File;
use crate::{
    syntax::{
        Block,
        edit::{NewBlock, add_property, insert_after},
    },
    text::{Edit, TextRange, TextSize},
};

/// The comments above a move that spells out an implied one: to the first instance, and from it.
pub(crate) const IMPLIED_MOVE_COMMENTS: [&str; 2] = [
    "# In case a state is from when it had no `count`.",
    "# In case a state is from when it had a `count`.",
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Move {
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) comment: Option<&'static str>,
}

/// Writes `moved` blocks after `block` in a native file.
pub(crate) fn record_moves(file: &File, block: &Block, moves: &[Move]) -> Vec<Edit> {
    if moves.is_empty() {
        return Vec::new();
    }
    if !file.is_json() {
        let new = moves.iter().map(|Move { from, to, comment }| {
            NewBlock::new("moved").comment(*comment).argument("from", from).argument("to", to)
        });
        return insert_after(block, &new.collect_vec());
    }
    let json = |Move { from, to, .. }: &Move| {
        format!(r#"{{"from": {}, "to": {}}}"#, serde_json::json!(from), serde_json::json!(to))
    };
    let bodies = moves.iter().map(json).join(", ");
    let Some(last) = file.body().blocks_of("moved").last() else {
        let whole = file.source.span(TextRange::up_to(TextSize::of(file.source.text())));
        return add_property(&whole, "moved", &format!("[{bodies}]"));
    };
    let at = |offset, text| Edit { span: last.span.with_range(TextRange::empty(offset)), text };
    let (start, end) = (last.span.range.start(), last.span.range.end());
    match file.source.text()[..start.into()].trim_end().ends_with(':') {
        true => vec![at(start, "[".to_owned()), at(end, format!(", {bodies}]"))],
        false => vec![at(end, format!(", {bodies}"))],
    }
}
