//! Base64, character sets, URLs, CSV and digests.

use std::{io::Read, sync::Arc};

use base64::{
    Engine,
    engine::{GeneralPurpose, general_purpose},
};
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use sha2::Digest;
use uuid::Uuid;

use super::Arguments;
use crate::eval::{
    Attempt, Stop, Type, Value,
    budget::{MAX_STRING_BYTES, check_string_size},
    fail, normal_key,
};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    general_purpose::PAD.with_decode_allow_trailing_bits(true),
);

pub(super) fn base64(bytes: &[u8]) -> Attempt<Value> {
    Ok(Value::string(&BASE64.encode(bytes)))
}

pub(super) fn utf8(bytes: &[u8]) -> Attempt<Value> {
    str::from_utf8(bytes)
        .map_or_else(|_| fail("the bytes are not UTF-8"), |text| Ok(Value::string(text)))
}

fn from_base64(text: &Value) -> Attempt<Vec<u8>> {
    let text = text.as_text()?.replace(['\r', '\n'], "");
    BASE64.decode(text).or_else(|_| fail("the text is not Base64"))
}

pub(super) fn base64decode(arguments: &mut Arguments) -> Attempt<Value> {
    utf8(&from_base64(&arguments[0])?)
}

pub(super) fn base64gunzip(arguments: &mut Arguments) -> Attempt<Value> {
    let (packed, mut bytes) = (from_base64(&arguments[0])?, Vec::new());
    let mut unpacked =
        flate2::read::MultiGzDecoder::new(&packed[..]).take(MAX_STRING_BYTES as u64 + 1);
    let outcome = unpacked.read_to_end(&mut bytes);
    arguments.evaluator.budget.walk(bytes.len())?;
    check_string_size(bytes.len())?;
    outcome.ok().and_then(|_| utf8(&bytes).ok()).ok_or(Stop::Unsupported)
}

pub(super) fn textencodebase64(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[0].as_text()?;
    let bytes: Vec<u8> = match &*arguments[1].as_text()?.to_ascii_uppercase() {
        "UTF-8" => text.into(),
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "ISO-8859-1" => {
            text.chars().map(u8::try_from).try_collect().map_err(|_| Stop::Unsupported)?
        }
        _ => return Err(Stop::Unsupported),
    };
    base64(&bytes)
}

pub(super) fn textdecodebase64(arguments: &mut Arguments) -> Attempt<Value> {
    let bytes = from_base64(&arguments[0])?;
    let utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => String::from_utf16(&pairs.iter().copied().map(unit).collect_vec()).ok(),
        _ => None,
    };
    let text = match &*arguments[1].as_text()?.to_ascii_uppercase() {
        "UTF-8" => String::from_utf8(bytes).ok(),
        "UTF-16LE" => utf16(u16::from_le_bytes),
        "UTF-16BE" => utf16(u16::from_be_bytes),
        "ISO-8859-1" => Some(bytes.into_iter().map(char::from).collect()),
        _ => None,
    };
    let text = text.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
    text.map(|text| Value::string(&text)).ok_or(Stop::Unsupported)
}

pub(super) fn urlencode(arguments: &mut Arguments) -> Attempt<Value> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    let escaped = percent_encoding::utf8_percent_encode(arguments[0].as_text()?, ESCAPED);
    Ok(Value::string(&escaped.to_string().replace(' ', "+")))
}

pub(super) fn urldecode(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[0].as_text()?.replace('+', " ");
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return fail("a `%` is not followed by two hexadecimal digits");
    }
    let decoded = percent_encoding::percent_decode_str(&text).decode_utf8();
    decoded.map(|text| Value::string(&text)).map_err(|_| Stop::Unsupported)
}

pub(super) fn csvdecode(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[0].as_text()?.replace("\r\n", "\n");
    // The `csv` crate accepts, or reads differently, some text that the engines refuse or keep as
    // it is.
    if text.contains('\r') || text.starts_with('\u{feff}') || !has_strict_quotes(&text) {
        return Err(Stop::Unsupported);
    }
    let mut records =
        csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
    let Some(Ok(header)) = records.next() else { return fail("the header line is missing") };
    let names = header.iter().map(normal_key).collect_vec();
    if !names.iter().all_unique() {
        return fail("two columns have the same name");
    }
    let rows = records.map(|record| {
        let Ok(record) = record else { return fail("the lines differ in their number of fields") };
        let row = Value::object(names.iter().cloned().zip(record.iter().map(Value::string)));
        arguments.evaluator.budget.walk(row.bytes()).map(|()| row)
    });
    let rows: Vec<Value> = rows.try_collect()?;
    let columns = names.into_iter().map(|name| (name, Type::String));
    Ok(Value::list(Type::Object(Arc::new(columns.collect())), rows))
}

/// Whether every quote opens a field, closes one or is doubled inside one.
fn has_strict_quotes(text: &str) -> bool {
    let pieces = text.split('"').collect_vec();
    let is_apart = |(at, outside): (usize, &&str)| {
        outside.is_empty()
            || (at == 0 || outside.starts_with([',', '\n']))
                && (at == pieces.len() - 1 || outside.ends_with([',', '\n']))
    };
    pieces.len() % 2 == 1 && pieces.iter().enumerate().step_by(2).all(is_apart)
}

pub(super) fn hex_digest<D: Digest>(bytes: &[u8]) -> Attempt<Value> {
    Ok(Value::string(&format!("{:02x}", D::digest(bytes).iter().format(""))))
}

pub(super) fn base64_digest<D: Digest>(bytes: &[u8]) -> Attempt<Value> {
    base64(&D::digest(bytes))
}

pub(super) fn uuidv5(arguments: &mut Arguments) -> Attempt<Value> {
    let namespace = match arguments[0].as_text()? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        text => Uuid::try_parse(text).map_err(|_| Stop::Unsupported)?,
    };
    Ok(Value::string(&Uuid::new_v5(&namespace, arguments[1].as_text()?.as_bytes()).to_string()))
}
