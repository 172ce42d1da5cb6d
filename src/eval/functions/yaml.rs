//! YAML, through a port of the same library that the engines have a port of.

use std::ops::Range;

use libyaml_safer::{
    Emitter, Encoding, ErrorKind, Event, EventData, MappingStyle, Parser, ScalarStyle,
    SequenceStyle,
};
use rustc_hash::FxHashMap;

use super::Arguments;
use crate::eval::{
    Attempt, Budget, Data, Entries, Number, Stop, Type, Value,
    budget::{Limit, MAX_VALUE_DEPTH},
    fail,
};

pub(super) fn yamldecode(arguments: &mut Arguments) -> Attempt<Value> {
    let (text, budget) = (arguments[0].as_text()?, arguments.evaluator.budget);
    budget.spend(text.len())?;
    // The parser knows an escape that the engines do not.
    if may_panic(text) || text.contains("\\/") {
        return Err(Stop::Unsupported);
    }
    let unended = text.rsplit(['\r', '\n']).next().filter(|line| !line.is_empty());
    let input = [text, if unended.is_some() { "\n" } else { "" }].concat();
    let mut parser = Parser::new();
    parser.set_input(input.as_bytes());
    let unended = unended.map(|line| (line, input.len() as u64));
    let mut reader = Reader { parser, budget, unended, anchors: FxHashMap::default() };
    let (EventData::StreamStart { .. }, EventData::DocumentStart { .. }) =
        (reader.event()?, reader.event()?)
    else {
        return fail("the text holds no YAML document");
    };
    let value = reader.value(0)?;
    match (reader.event()?, reader.event()?) {
        (EventData::DocumentEnd { .. }, EventData::StreamEnd) => Ok(value),
        _ => fail("the text holds more than one YAML document"),
    }
}

/// The parser panics on a tag that touches a comma. It also does on some last lines that have no
/// end, so callers add one.
fn may_panic(text: &str) -> bool {
    let touches_comma = |word: &str| word.split_once('!').is_some_and(|(_, tag)| tag.contains(','));
    text.split_whitespace().any(touches_comma)
}

/// Why a text is not YAML, and the offsets from where the broken construct starts to where the
/// parser gives up.
pub(crate) fn yaml_flaw(text: &str) -> Option<(&'static str, Range<usize>)> {
    let input = (!may_panic(text)).then(|| format!("{text}\n"))?;
    let mut parser = Parser::new();
    parser.set_input(input.as_bytes());
    let error = loop {
        match parser.parse() {
            Ok(Event { data: EventData::StreamEnd, .. }) => return None,
            Ok(_) => {}
            Err(error) => break error,
        }
    };
    let end = error.problem_mark()?;
    // The context of the grammar's errors is a whole collection, which says little.
    let start = error.context_mark().filter(|_| error.kind() == ErrorKind::Scanner).unwrap_or(end);
    let [start, end] = [start, end].map(|it| text.floor_char_boundary(it.index as usize));
    Some((error.problem(), start.min(end)..end))
}

struct Reader<'a> {
    parser: Parser<&'a [u8]>,
    budget: &'a Budget,
    /// The last line, if a line end was added to it, and the offset after that.
    unended: Option<(&'a str, u64)>,
    anchors: FxHashMap<String, Value>,
}

impl Reader<'_> {
    /// The engines use a port of another version of libyaml, so they may accept what this one
    /// refuses.
    fn event(&mut self) -> Attempt<EventData> {
        self.budget.spend(8)?;
        let mut event = self.parser.parse().map_err(|_| Stop::Unsupported)?;
        if let EventData::Scalar {
            value, style: ScalarStyle::Literal | ScalarStyle::Folded, ..
        } = &mut event.data
            && let Some((line, end)) = self.unended
            && event.end_mark.index == end
        {
            if line.trim().is_empty() {
                return Err(Stop::Unsupported);
            }
            value.truncate(value.strip_suffix('\n').unwrap_or(value).len());
        }
        Ok(event.data)
    }

    fn value(&mut self, depth: usize) -> Attempt<Value> {
        let event = self.event()?;
        self.value_from(event, depth)
    }

    fn value_from(&mut self, event: EventData, depth: usize) -> Attempt<Value> {
        Limit::ValueDepth.check(depth <= MAX_VALUE_DEPTH)?;
        if let EventData::SequenceStart { anchor: Some(name), .. }
        | EventData::MappingStart { anchor: Some(name), .. } = &event
        {
            self.anchors.remove(name);
        }
        let (anchor, value) = match event {
            EventData::Alias { anchor } => {
                let value = self.anchors.get(&anchor).cloned();
                return value.map_or_else(|| fail("a YAML alias has no finished anchor"), Ok);
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                (anchor, scalar(&value, tag.as_deref(), style)?)
            }
            EventData::SequenceStart { anchor, tag: None, .. } => {
                (anchor, self.sequence(depth + 1)?)
            }
            EventData::MappingStart { anchor, tag: None, .. } => (anchor, self.mapping(depth + 1)?),
            _ => return Err(Stop::Unsupported),
        };
        value.check_size()?;
        self.budget.walk(value.own_bytes())?;
        self.anchors.extend(anchor.map(|name| (name, value.clone())));
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Attempt<Value> {
        let mut elements = Vec::new();
        loop {
            match self.event()? {
                EventData::SequenceEnd => return Ok(Value::tuple(elements)),
                event => elements.push(self.value_from(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Attempt<Value> {
        let mut entries = Entries::new();
        loop {
            match self.event()? {
                EventData::MappingEnd => return Ok(Data::Object(entries.into()).into()),
                EventData::Scalar { value, tag: None, .. } if value == "<<" => {
                    let merged = self.value(depth)?;
                    self.budget.walk(merged.own_bytes())?;
                    entries.extend(merged.as_entries()?.clone());
                }
                EventData::Scalar { value, tag, style, .. } => {
                    let key = scalar(&value, tag.as_deref(), style)?.cast(&Type::String)?;
                    entries.insert(key.as_text()?.into(), self.value(depth)?);
                }
                _ => return fail("a YAML key is not a string"),
            }
        }
    }
}

fn scalar(text: &str, tag: Option<&str>, style: ScalarStyle) -> Attempt<Value> {
    let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
    match tag {
        Some("tag:yaml.org,2002:str") => return Ok(Value::string(text)),
        Some(_) => return Err(Stop::Unsupported),
        None if is_quoted => return Ok(Value::string(text)),
        // A block is read like a plain scalar, and only then made a string.
        None if style != ScalarStyle::Plain => {
            return scalar(text, None, ScalarStyle::Plain)?.cast(&Type::String);
        }
        None => {}
    }
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Value::bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Value::bool(false)
        }
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => numeral(text)?,
        _ => Value::string(text),
    })
}

/// A plain scalar that starts like a number or a date.
fn numeral(text: &str) -> Attempt<Value> {
    let unsigned = text.trim_start_matches(['+', '-']);
    if [".inf", ".nan"].iter().any(|word| unsigned.eq_ignore_ascii_case(word)) {
        return Err(Stop::Unsupported);
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix)
            && !digits.is_empty()
            && digits.chars().all(|c| c.is_digit(radix))
        {
            return i64::from_str_radix(digits, radix)
                .map(Value::integer)
                .map_err(|_| Stop::Unsupported);
        }
    }
    if let Some((year, rest)) = text.split_once('-')
        && year.len() == 4
        && year.bytes().all(|byte| byte.is_ascii_digit())
        && rest.contains('-')
    {
        // Dates become timestamps.
        let date = chrono::NaiveDate::parse_from_str(text, "%Y-%m-%d").ok();
        let date = date.filter(|_| !text.contains(char::is_whitespace)).ok_or(Stop::Unsupported)?;
        return Ok(Value::string(&format!("{date}T00:00:00Z")));
    }
    match Number::parse(text) {
        Ok(number) if text.starts_with('.') || !text.contains(['p', 'P', 'f']) => Ok(number.into()),
        Err(stop @ Stop::Over(_)) => Err(stop),
        _ => Ok(Value::string(text)),
    }
}

pub(super) fn yamlencode(arguments: &mut Arguments) -> Attempt<Value> {
    let value = arguments[0].wholly_known()?;
    arguments.evaluator.budget.spend(value.bytes() / 2)?;
    let mut output = Vec::new();
    let mut emitter = Emitter::new();
    emitter.set_output(&mut output);
    emitter.set_unicode(true);
    let mut emit = |event| emitter.emit(event).map_err(|_| Stop::Unsupported);
    emit(Event::stream_start(Encoding::Utf8))?;
    emit(Event::document_start(None, &[], true))?;
    write_value(value, &mut emit)?;
    emit(Event::document_end(true))?;
    emit(Event::stream_end())?;
    drop(emitter);

    // The engines' older emitter escapes what lies beyond the Basic Multilingual Plane, and all that
    // follows a byte order mark. It marks the end after a bare plain scalar, and nowhere else.
    let text = String::from_utf8_lossy(&output);
    if text.contains(|c| matches!(c, '\u{2028}' | '\u{2029}' | '\u{10000}'..))
        || text.contains("\"\\uFEFF")
    {
        return Err(Stop::Unsupported);
    }
    let text =
        text.strip_suffix("\n...\n").map_or_else(|| text.to_string(), |it| format!("{it}\n"));
    let is_plain = matches!(value.data, Data::Null(_) | Data::Bool(_) | Data::Number(_));
    Ok(Value::string(&(text + if is_plain { "...\n" } else { "" })))
}

fn write_value(value: &Value, emit: &mut dyn FnMut(Event) -> Attempt<()>) -> Attempt<()> {
    let scalar = |text: &str, style| Event::scalar(None, None, text, true, true, style);
    let string = |text: &str| {
        scalar(
            text,
            if text.contains('\n') { ScalarStyle::Literal } else { ScalarStyle::DoubleQuoted },
        )
    };
    match &value.data {
        Data::String(text) => emit(string(text)),
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
            emit(Event::sequence_start(None, None, true, SequenceStyle::Block))?;
            all.iter().try_for_each(|element| write_value(element, emit))?;
            emit(Event::sequence_end())
        }
        Data::Object(all) | Data::Map(_, all) => {
            emit(Event::mapping_start(None, None, true, MappingStyle::Block))?;
            for (key, member) in all.iter() {
                emit(string(key))?;
                write_value(member, emit)?;
            }
            emit(Event::mapping_end())
        }
        Data::Number(number) => emit(scalar(&number.finite()?.to_string(), ScalarStyle::Plain)),
        _ => emit(scalar(&super::json::encode(value)?, ScalarStyle::Plain)),
    }
}
