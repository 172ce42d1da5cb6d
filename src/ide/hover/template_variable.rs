//! Hover on a template file's variable: what each call passes.

use super::{Answer, Context, markdown};
use crate::{
    eval::Data,
    ide::{place, template_files::with_variable},
};

impl Context<'_> {
    pub(super) fn on_template_variable(&self) -> Option<Answer> {
        with_variable(self.document, self.cursor.offset, |variable, _| {
            let mut paragraphs = Vec::new();
            for call in variable.calls.iter().take(markdown::MAX_LISTED) {
                let Some(given) = call.variables() else { continue };
                let key = variable.keys_of(call).pop().unwrap_or_else(|| call.name_span());
                let link = self.link(&place(self.document, &key), &key);
                let value = match &given.value.data {
                    Data::Object(all) | Data::Map(_, all) => all.get(&variable.name),
                    _ => Some(&given.value),
                };
                let Some(value) = value.map(|it| it.clone().marked(given.value.marks)) else {
                    paragraphs.push(format!("The call at {link} does not pass it."));
                    continue;
                };
                match value.first_unknown().filter(|_| !value.is_secret()) {
                    Some(cause) if matches!(value.data, Data::Unknown(_)) => {
                        paragraphs.push(format!(
                            "The value from {link} is unknown, {}.",
                            self.because(cause)
                        ));
                    }
                    _ => {
                        paragraphs.push(markdown::assignment(&variable.name, &value.to_string()));
                        let assumed =
                            self.assumptions(&given.basis).map(|it| format!(", with {it}"));
                        paragraphs.push(format!("From {link}{}.", assumed.unwrap_or_default()));
                    }
                }
            }
            (variable.range, paragraphs)
        })
    }
}
