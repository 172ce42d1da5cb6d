//! The built-in functions: what each takes, and where its code is.
//!
//! A function is handed arguments that are counted and converted, and not null unless it allows
//! that. They may be unknown: the accessors of [`Value`] stop it when it needs one that is.

mod collections;
mod encoding;
mod files;
mod format;
mod json;
mod marks;
mod network;
mod numeric;
mod pattern;
mod sets;
mod signatures;
mod text;
mod time;
mod yaml;

use std::ops::Deref;

use md5::Md5;
pub(crate) use pattern::pattern_flaw;
use sha1::Sha1;
use sha2::{Sha256, Sha512};
pub(crate) use signatures::Signature;
pub(super) use text::chomp;
pub(crate) use yaml::yaml_flaw;

use super::{
    Attempt, Data, Error, ErrorKind, Marks, Stop, Type, Value, expression::Evaluator, fail,
};
use crate::{
    certainty::{Reason, Unknown},
    engine::{Dialect, Engine},
    text::TextRange,
};

/// Returns the function of that name, or why its result is unknown.
#[rustfmt::skip]
pub(super) fn find(name: &str, dialect: Dialect) -> Result<Function, Reason> {
    use Parameter::*;
    use encoding::{base64_digest, hex_digest};
    let is_tofu = dialect == Dialect::Only(Engine::Tofu);
    Ok(match name {
        "abs" => number(&[Number], numeric::abs),
        "ceil" => number(&[Number], |it| Ok(it[0].as_number()?.ceil()?.into())),
        "floor" => number(&[Number], |it| Ok(it[0].as_number()?.floor()?.into())),
        "log" => number(&[Number, Number], numeric::log),
        "max" => number(&[Number], numeric::max).then(Number),
        "min" => number(&[Number], numeric::min).then(Number),
        "parseint" => number(&[Any, Number], numeric::parseint),
        "pow" => number(&[Number, Number], numeric::pow),
        "range" => value(&[Number], numeric::range).then(Number).at_most(3),
        "signum" => number(&[Number], |it| Ok(Value::integer(it[0].as_i64()?.signum()))),
        "sum" => number(&[Any], numeric::sum),

        "chomp" => string(&[Text], |it| text::part(it, chomp)),
        "endswith" => bool(&[Text, Text], |it| text::test(it, |text, end| text.ends_with(end))),
        "format" => string(&[Text], format::format).then(Nullable),
        "formatlist" => strings(&[Text], format::formatlist).then(Nullable),
        "indent" => string(&[Number, Text], text::indent),
        "join" => string(&[Text, Texts], text::join).then(Texts),
        "lower" => string(&[Text], text::lower),
        "regex" => value(&[Text, Text], pattern::regex),
        "regexall" => value(&[Text, Text], pattern::regexall),
        "replace" => string(&[Text, Text, Text], text::replace),
        "split" => strings(&[Text, Text], text::split),
        "startswith" => bool(&[Text, Text], |it| text::test(it, |text, start| text.starts_with(start))),
        "strcontains" => bool(&[Text, Text], |it| text::test(it, |text, part| text.contains(part))),
        "strrev" => string(&[Text], text::strrev),
        "substr" => string(&[Text, Number, Number], text::substr),
        "title" => string(&[Text], text::title),
        "trim" => string(&[Text, Text], text::trim),
        "trimprefix" => string(&[Text, Text], text::trimprefix),
        "trimspace" => string(&[Text], |it| text::part(it, str::trim)),
        "trimsuffix" => string(&[Text, Text], text::trimsuffix),
        "upper" => string(&[Text], text::upper),

        "alltrue" => bool(&[Bools], collections::alltrue),
        "anytrue" => bool(&[Bools], collections::anytrue),
        "chunklist" => value(&[List, Number], collections::chunklist).rearranging(),
        "coalesce" => value(&[Nullable], collections::coalesce).then(Nullable),
        "coalescelist" => value(&[Nullable], collections::coalescelist).then(Nullable),
        "compact" => strings(&[Texts], collections::compact),
        "concat" => value(&[Any], collections::concat).then(Any).rearranging(),
        "contains" => bool(&[Any, Any], collections::contains),
        "distinct" => value(&[List], sets::distinct),
        "element" => value(&[Any, Number], collections::element).picking(),
        "flatten" => value(&[Any], collections::flatten).rearranging(),
        "index" => number(&[Any, Any], collections::index),
        "keys" => value(&[Any], collections::keys).rearranging(),
        "length" => number(&[Any], collections::length).picking(),
        "lookup" => value(&[Any, Text], collections::lookup).then(Nullable).at_most(3).picking(),
        "matchkeys" => value(&[List, List, List], collections::matchkeys),
        "merge" => value(&[], collections::merge).then(Nullable).rearranging(),
        "one" => value(&[Any], collections::one),
        "reverse" => value(&[Any], collections::reverse).rearranging(),
        "slice" => value(&[Any, Number, Number], collections::slice).rearranging(),
        "sort" => strings(&[Texts], collections::sort),
        "transpose" => value(&[TextsByKey], collections::transpose),
        "values" => value(&[Any], collections::values).rearranging(),
        "zipmap" => value(&[Texts, Any], collections::zipmap).rearranging(),

        "setintersection" => value(&[Set], sets::setintersection).then(Set),
        "setproduct" => value(&[Any, Any], sets::setproduct).then(Any).rearranging(),
        "setsubtract" => value(&[Set, Set], sets::setsubtract),
        "setunion" => value(&[Set], sets::setunion).then(Set),

        "tobool" => conversion(Type::Bool),
        "tolist" => conversion(Type::list(Type::Dynamic)),
        "tomap" => conversion(Type::map(Type::Dynamic)),
        "tonumber" => conversion(Type::Number),
        "toset" => conversion(Type::set(Type::Dynamic)),
        "tostring" => conversion(Type::String),
        "ephemeralasnull" => value(&[Nullable], marks::ephemeralasnull).marking(),
        "issensitive" => bool(&[Nullable], marks::issensitive).marking(),
        "nonsensitive" => value(&[Nullable], marks::nonsensitive).marking(),
        "sensitive" => value(&[Nullable], marks::sensitive).marking(),

        "base64decode" => string(&[Text], encoding::base64decode),
        "base64encode" => string(&[Text], |it| encoding::base64(text::bytes(it)?)),
        "base64gunzip" if is_tofu => string(&[Text], encoding::base64gunzip),
        "csvdecode" => value(&[Text], encoding::csvdecode),
        "jsondecode" => value(&[Text], json::jsondecode),
        "jsonencode" => string(&[Nullable], json::jsonencode),
        "textdecodebase64" => string(&[Text, Text], encoding::textdecodebase64),
        "textencodebase64" => string(&[Text, Text], encoding::textencodebase64),
        "urldecode" if is_tofu => string(&[Text], encoding::urldecode),
        "urlencode" => string(&[Text], encoding::urlencode),
        "yamldecode" => value(&[Text], yaml::yamldecode),
        "yamlencode" => string(&[Nullable], yaml::yamlencode),

        "base64sha256" => string(&[Text], |it| base64_digest::<Sha256>(text::bytes(it)?)),
        "base64sha512" => string(&[Text], |it| base64_digest::<Sha512>(text::bytes(it)?)),
        "md5" => string(&[Text], |it| hex_digest::<Md5>(text::bytes(it)?)),
        "sha1" => string(&[Text], |it| hex_digest::<Sha1>(text::bytes(it)?)),
        "sha256" => string(&[Text], |it| hex_digest::<Sha256>(text::bytes(it)?)),
        "sha512" => string(&[Text], |it| hex_digest::<Sha512>(text::bytes(it)?)),
        "uuidv5" => string(&[Text, Text], encoding::uuidv5),

        "basename" => string(&[Text], files::basename),
        "dirname" => string(&[Text], files::dirname),
        "file" => string(&[Text], |it| encoding::utf8(&files::read(it)?)),
        "filebase64" => string(&[Text], |it| encoding::base64(&files::read(it)?)),
        "filebase64sha256" => string(&[Text], |it| base64_digest::<Sha256>(&files::read(it)?)),
        "filebase64sha512" => string(&[Text], |it| base64_digest::<Sha512>(&files::read(it)?)),
        "fileexists" => bool(&[Text], files::fileexists),
        "filemd5" => string(&[Text], |it| hex_digest::<Md5>(&files::read(it)?)),
        "fileset" => value(&[Text, Text], files::fileset),
        "filesha1" => string(&[Text], |it| hex_digest::<Sha1>(&files::read(it)?)),
        "filesha256" => string(&[Text], |it| hex_digest::<Sha256>(&files::read(it)?)),
        "filesha512" => string(&[Text], |it| hex_digest::<Sha512>(&files::read(it)?)),
        "templatefile" => value(&[Text, Any], files::templatefile).rendering(),
        "templatestring" => string(&[Any, Any], files::templatestring).marking(),

        "formatdate" => string(&[Text, Text], time::formatdate),
        "timeadd" => string(&[Text, Text], time::timeadd),
        "timecmp" => number(&[Text, Text], time::timecmp),

        "cidrcontains" if is_tofu => bool(&[Text, Text], network::cidrcontains),
        "cidrhost" => string(&[Text, Number], network::cidrhost),
        "cidrnetmask" => string(&[Text], network::cidrnetmask),
        "cidrsubnet" => string(&[Text, Number, Number], network::cidrsubnet),
        "cidrsubnets" => strings(&[Text], network::cidrsubnets).then(Number),

        "bcrypt" => string(&[Text], |it| it.unknown(Reason::Impure)).then(Number).at_most(2),
        "plantimestamp" | "timestamp" | "uuid" => string(&[], |it| it.unknown(Reason::Impure)),
        "abspath" | "pathexpand" => string(&[Text], |it| it.unknown(Reason::DiffersBetweenProvisioners)),
        "base64gzip" => string(&[Text], |it| it.unknown(Reason::Unsupported)),
        "rsadecrypt" => string(&[Text, Text], |it| it.unknown(Reason::Unsupported)),
        _ if name.starts_with("provider::") => return Err(Reason::NeedsProvider),
        _ => return Err(Reason::Unsupported),
    })
}

/// Returns an error for a name so close to a known one that it must be a typo, and not a newer
/// function.
pub(super) fn misspelt(name: &str) -> Option<Error> {
    let is_misspelt = Signature::of(name).is_none()
        && !name.contains("::")
        && Signature::meant_by(name).is_some();
    is_misspelt
        .then(|| Error::of(ErrorKind::UnknownFunction, format!("there is no function `{name}`")))
}

pub(super) fn miscount(name: &str, count: usize) -> Error {
    let form = Signature::of(name).map(|it| format!("; write `{it}`")).unwrap_or_default();
    let plural = if count == 1 { "" } else { "s" };
    Error::new(format!("`{name}` does not take {count} argument{plural}{form}"))
}

/// What is wrong with a call whatever its arguments are.
pub(crate) fn call_fault(name: &str, count: Option<usize>, dialect: Dialect) -> Option<Error> {
    match find(name, dialect) {
        Ok(function) => {
            count.filter(|it| function.parameters_for(*it).is_err()).map(|it| miscount(name, it))
        }
        Err(_) => misspelt(name),
    }
}

pub(super) struct Function {
    required: &'static [Parameter],
    rest: Option<Parameter>,
    most: usize,
    /// What is known of the result when its value is not.
    pub(super) result: Type,
    pub(super) access: Handling,
    pub(super) run: Run,
}

type Run = fn(&mut Arguments) -> Attempt<Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parameter {
    Any,
    Nullable,
    Number,
    Text,
    List,
    Set,
    Bools,
    Texts,
    TextsByKey,
}

/// How far a function looks into its arguments, which decides its cost and the result's marks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Handling {
    /// A mark anywhere in an argument moves to the result.
    Computes,
    /// This is like `Computes`, but the function can still tell which parts of its text are secret.
    Renders,
    /// Elements keep their own marks.
    Rearranges,
    /// The function reads one element of its first argument, chosen by the second.
    Picks,
    /// The function sets the result's marks itself.
    Marks,
}

pub(super) struct Arguments<'a, 'e> {
    pub(super) name: &'a str,
    pub(super) values: &'a [Value],
    pub(super) evaluator: &'a mut Evaluator<'e>,
    pub(super) result: &'a Type,
    /// The whole call.
    pub(super) range: TextRange,
}

impl Arguments<'_, '_> {
    fn unknown(&self, reason: Reason) -> Attempt<Value> {
        let at = Some(self.evaluator.span(self.range));
        Err(Stop::Unknown(Unknown::new(reason, format!("{}()", self.name), at)))
    }
}

impl Deref for Arguments<'_, '_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.values
    }
}

fn value(required: &'static [Parameter], run: Run) -> Function {
    Function {
        required,
        rest: None,
        most: required.len(),
        result: Type::Dynamic,
        access: Handling::Computes,
        run,
    }
}

fn bool(required: &'static [Parameter], run: Run) -> Function {
    Function { result: Type::Bool, ..value(required, run) }
}

fn number(required: &'static [Parameter], run: Run) -> Function {
    Function { result: Type::Number, ..value(required, run) }
}

fn string(required: &'static [Parameter], run: Run) -> Function {
    Function { result: Type::String, ..value(required, run) }
}

fn strings(required: &'static [Parameter], run: Run) -> Function {
    Function { result: Type::list(Type::String), ..value(required, run) }
}

fn conversion(to: Type) -> Function {
    Function {
        result: to,
        ..value(&[Parameter::Nullable], |it| it[0].cast(it.result)).rearranging()
    }
}

impl Function {
    fn then(self, rest: Parameter) -> Function {
        Function { rest: Some(rest), most: usize::MAX, ..self }
    }

    fn at_most(self, most: usize) -> Function {
        Function { most, ..self }
    }

    fn rearranging(self) -> Function {
        Function { access: Handling::Rearranges, ..self }
    }

    fn rendering(self) -> Function {
        Function { access: Handling::Renders, ..self }
    }

    fn picking(self) -> Function {
        Function { access: Handling::Picks, ..self }
    }

    fn marking(self) -> Function {
        Function { access: Handling::Marks, ..self }
    }

    pub(super) fn parameters_for(&self, count: usize) -> Attempt<impl Iterator<Item = Parameter>> {
        if !(self.required.len()..=self.most).contains(&count) {
            return fail("the number of arguments is wrong");
        }
        Ok(self.required.iter().copied().chain(self.rest.into_iter().cycle()))
    }
}

impl Parameter {
    /// The type that an argument is converted to.
    pub(super) fn ty(self) -> Option<Type> {
        Some(match self {
            Parameter::Any | Parameter::Nullable => return None,
            Parameter::Number => Type::Number,
            Parameter::Text => Type::String,
            Parameter::List => Type::list(Type::Dynamic),
            Parameter::Set => Type::set(Type::Dynamic),
            Parameter::Bools => Type::list(Type::Bool),
            Parameter::Texts => Type::list(Type::String),
            Parameter::TextsByKey => Type::map(Type::list(Type::String)),
        })
    }
}

impl Handling {
    pub(super) fn result_marks(self, arguments: &[Value]) -> Marks {
        let arguments = arguments.iter();
        match self {
            Handling::Computes | Handling::Renders => arguments.map(Value::deep_marks).collect(),
            // `merge` skips a null together with its marks.
            Handling::Rearranges => arguments
                .map(|it| match it.data {
                    Data::Null(_) | Data::Unknown(_) => it.marks.as_taint(),
                    _ => it.marks,
                })
                .collect(),
            Handling::Picks => arguments.take(2).map(|it| it.marks).collect(),
            Handling::Marks => Marks::default(),
        }
    }
}

/// Encodes a value as `jsonencode` does, or returns `None` if it is not wholly known.
pub(crate) fn to_json(value: &Value) -> Option<String> {
    value.wholly_known().and_then(json::encode).ok()
}
