//! Cron expressions as the provider reads them: `robfig/cron` 3.0, with a field for seconds.

struct Field {
    name: &'static str,
    min: u32,
    max: u32,
    /// The names of the values from `min` on.
    names: &'static [&'static str],
}

const MONTHS: &[&str] =
    &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const FIELDS: [Field; 6] = [
    Field { name: "second", min: 0, max: 59, names: &[] },
    Field { name: "minute", min: 0, max: 59, names: &[] },
    Field { name: "hour", min: 0, max: 23, names: &[] },
    Field { name: "day of the month", min: 1, max: 31, names: &[] },
    Field { name: "month", min: 1, max: 12, names: MONTHS },
    Field { name: "weekday", min: 0, max: 6, names: WEEKDAYS },
];
/// Each descriptor with the fields that it stands for.
const DESCRIPTORS: [(&str, &str); 7] = [
    ("@yearly", "0 0 0 1 1 *"),
    ("@annually", "0 0 0 1 1 *"),
    ("@monthly", "0 0 0 1 * *"),
    ("@weekly", "0 0 0 * * 0"),
    ("@daily", "0 0 0 * * *"),
    ("@midnight", "0 0 0 * * *"),
    ("@hourly", "0 0 * * * *"),
];

/// Why a script's `cron` is refused, as a clause about it.
pub(super) fn script_flaw(cron: &str) -> Option<String> {
    let cron = without_zone(cron);
    if let Some(duration) = cron.strip_prefix("@every ") {
        return (!is_duration(duration)).then(|| "needs a duration such as `1h30m`".to_owned());
    }
    if cron.starts_with('@') {
        return spelt_out(cron).is_none().then(|| "is no descriptor that Coder knows".to_owned());
    }
    match cron.split_whitespace().count() {
        5 | 6 => field_flaw(cron, &FIELDS),
        _ => Some("does not have six fields, from second to weekday".to_owned()),
    }
}

/// Why the `cron` of a prebuild schedule is refused, as a clause about it.
pub(super) fn schedule_flaw(cron: &str) -> Option<String> {
    match cron.split_whitespace().collect::<Vec<_>>()[..] {
        ["*", _, _, _, _] => field_flaw(cron, &FIELDS[1..]),
        _ => Some("is not five fields with `*` for the minute".to_owned()),
    }
}

/// Whether Unix's cron, which starts with the minute, would accept the expression.
pub(super) fn is_unix_style(cron: &str) -> bool {
    let cron = without_zone(cron);
    cron.split_whitespace().count() == 5 && field_flaw(cron, &FIELDS[1..]).is_none()
}

/// Whether the expression is a descriptor such as `@daily`, in place of fields.
pub(super) fn is_descriptor(cron: &str) -> bool {
    without_zone(cron).starts_with('@')
}

/// The same schedule with fields in place of its descriptor, where there is one.
pub(super) fn spelt_out(cron: &str) -> Option<String> {
    let (name, fields) = DESCRIPTORS.iter().find(|it| it.0 == without_zone(cron))?;
    Some(cron.replace(name, fields))
}

fn without_zone(cron: &str) -> &str {
    let has_zone = cron.starts_with("TZ=") || cron.starts_with("CRON_TZ=");
    cron.split_once(' ').filter(|_| has_zone).map_or(cron, |(_, rest)| rest.trim())
}

fn field_flaw(cron: &str, fields: &[Field]) -> Option<String> {
    let (_, Field { name, min, max, .. }) =
        cron.split_whitespace().zip(fields).find(|(text, field)| {
            !text.split(',').all(|range| range.is_empty() || field.takes(range))
        })?;
    Some(format!("has no valid {name}, which runs from {min} to {max}"))
}

impl Field {
    fn takes(&self, range: &str) -> bool {
        let (range, step) = range.split_once('/').unwrap_or((range, "1"));
        let (start, end) = range.split_once('-').unwrap_or((range, range));
        let is_ordered = || self.value(start).zip(self.value(end)).is_some_and(|(a, b)| a <= b);
        step.parse::<i64>().is_ok_and(|step| step > 0)
            && (matches!(start, "*" | "?") || is_ordered())
    }

    fn value(&self, text: &str) -> Option<u32> {
        let named = (self.min..).zip(self.names).find(|(_, name)| name.eq_ignore_ascii_case(text));
        let value = named.map(|(value, _)| value).or_else(|| text.parse().ok())?;
        (self.min..=self.max).contains(&value).then_some(value)
    }
}

/// Whether the text is a Go duration: numbers, each with a unit.
fn is_duration(text: &str) -> bool {
    const UNITS: &[&str] = &["ns", "us", "\u{b5}s", "\u{3bc}s", "ms", "s", "m", "h"];

    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut units = text.split(is_numeric).filter(|unit| !unit.is_empty());
    let is_framed = text.starts_with(is_numeric) && !text.ends_with(is_numeric);
    text == "0" || (is_framed && units.all(|unit| UNITS.contains(&unit)))
}
