//! Each case is a template with `§` wherever the cursor goes, and the hovers there in order.

mod blocks;
mod documentation;
mod module_sources;
mod plans;
mod selectors;
mod values;

use std::time::{Duration, SystemTime};

use expect_test::Expect;

use super::{Surroundings, hover};
use crate::{
    ide::{Document, tests::Cursors},
    text::{Span, TextSize},
};

/// Three days into the epoch.
const NOW: Duration = Duration::from_secs(3 * 86_400);

#[track_caller]
fn check(text: &str, expected: Expect) {
    expected.assert_eq(&Cursors::new(text).answers(answer));
}

/// A link's target is its line.
pub(in crate::ide) fn answer(document: &Document<'_>, offset: TextSize) -> String {
    let link = |span: &Span| (span.source.line_of(span.range.start()) + 1).to_string();
    let surroundings = Surroundings { link: &link, now: SystemTime::UNIX_EPOCH + NOW };
    match hover(document, offset, &surroundings) {
        Some(it) => format!("on {}\n{}", &document.file.source.text()[it.range], it.markdown),
        None => "nothing".to_owned(),
    }
}
