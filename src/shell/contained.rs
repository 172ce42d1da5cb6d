//! The calls of `brush-parser` that can panic or never return, made safe. A panic gives `None`.

use std::{
    cell::Cell,
    panic::{self, UnwindSafe},
    sync::Once,
};

use brush_parser::{ParseError, Token, TokenizerError, ast};

use super::{backtracking, options};

pub(super) fn tokenize(text: &str) -> Option<Result<Vec<Token>, TokenizerError>> {
    let run =
        |text: &str| brush_parser::uncached_tokenize_str(text, &options().tokenizer_options());
    quietly(|| {
        // The tokenizer fills the memory if the text ends between two tokens while a heredoc with an
        // empty marker is open. With a word at the end, it reports that heredoc instead.
        if text.contains("<<") {
            run(&format!("{text}\n:"))?;
        }
        run(text)
    })
}

/// Returns `None` too if a word would take too long to parse, here or when it is lowered.
pub(super) fn parse(tokens: &[Token]) -> Option<Result<ast::Program, ParseError>> {
    if !tokens.iter().all(|it| backtracking::is_bounded(it.to_str())) {
        return None;
    }
    quietly(|| brush_parser::parse_tokens(tokens, &options()))
}

/// Catches a panic and keeps its message from the user, to whom the script is named as unchecked.
fn quietly<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    static HOOK: Once = Once::new();
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |it| {
            if !IS_QUIET.get() {
                report(it);
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(work);
    IS_QUIET.set(false);
    outcome.ok()
}
