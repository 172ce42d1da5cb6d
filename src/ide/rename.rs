//! Rename. A refusal gives the reason and the place.

use super::Document;
use crate::{
    diagnostics::Edit,
    text::{TextRange, TextSize},
};

pub(crate) fn prepare_rename(_: &Document<'_>, _offset: TextSize) -> Result<TextRange, String> {
    todo!()
}

pub(crate) fn rename(
    _: &Document<'_>,
    _offset: TextSize,
    _name: &str,
) -> Result<Vec<Edit>, String> {
    todo!()
}
