//! The form as plain text.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{ShownField, ShownForm};
use crate::{coder::parse_list, eval::Value};

fn shown(value: Option<&str>) -> String {
    value.map_or_else(|| "(unknown or hidden)".to_owned(), |it| Value::string(it).to_string())
}

impl Display for ShownForm {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "The form for `{}`, in `{}`", self.owner, self.groups.iter().join("`, `"))?;
        if self.parameters.is_empty() {
            writeln!(f, "\nNo parameters")?;
        }
        self.parameters.iter().try_for_each(|it| write!(f, "\n{it}"))?;

        let presets = self.presets.iter().map(|preset| {
            let values = preset.parameters.iter();
            let mut values = values.map(|(name, it)| format!("{name} = {}", shown(it.as_deref())));
            let mark = if self.preset.as_deref() == Some(&preset.name) { "(x)" } else { "( )" };
            let rank = if preset.default { " (Default)" } else { "" };
            format!("{mark} {}{rank}: {}", preset.name, values.join(", "))
        });
        let tags = self.tags.iter().map(|(key, it)| format!("{key} = {}", shown(it.as_deref())));
        for (title, lines) in [
            ("Presets", presets.collect_vec()),
            ("Tags", tags.collect()),
            ("Problems", self.problems.iter().map(|it| it.message.clone()).collect()),
            ("Unknown", self.unknown.iter().map(|it| it.message.clone()).collect()),
        ] {
            if !lines.is_empty() {
                writeln!(f, "\n{title}\n  {}", lines.join("\n  "))?;
            }
        }
        Ok(())
    }
}

impl Display for ShownField {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let badges = [
            (self.required, "required"),
            (!self.mutable, "immutable"),
            (self.ephemeral, "ephemeral"),
            (self.disabled, "disabled"),
            (self.origin == "preset", "from the preset"),
        ];
        let badges = badges.iter().filter(|it| it.0).map(|it| it.1);
        let traits = [self.ty, &self.form_type].into_iter().chain(badges).join(", ");
        match &self.display_name {
            Some(title) => writeln!(f, "{title} (`{}`): {traits}", self.name)?,
            None => writeln!(f, "{}: {traits}", self.name)?,
        }
        self.description.trim().lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        match &self.value {
            Some(value) => writeln!(f, "  = {}", shown(Some(value)))?,
            None if self.has_value => writeln!(f, "  = (masked)")?,
            None => {}
        }
        let limits = [("from", self.min), ("up to", self.max)].into_iter();
        let limits = limits.filter_map(|(word, it)| Some(format!("{word} {}", it?))).join(" ");
        if !limits.is_empty() {
            writeln!(f, "  {limits}")?;
        }
        let (picked, marks) = match (self.value.as_deref(), &*self.form_type) {
            (value, "multi-select") => (value.and_then(parse_list), ["[ ]", "[x]"]),
            (value, _) => (value.map(|it| vec![it.to_owned()]), ["( )", "(x)"]),
        };
        for option in &self.options {
            let value = option.value.as_deref();
            let is_picked = picked.iter().flatten().any(|it| Some(&**it) == value);
            writeln!(f, "  {} {}: {}", marks[usize::from(is_picked)], option.name, shown(value))?;
        }
        self.problems.iter().try_for_each(|it| writeln!(f, "  ! {it}"))?;
        self.unknown.iter().try_for_each(|it| writeln!(f, "  ? {it}"))
    }
}
