//! How each built-in function is written and what it gives, for people.

use derive_more::Display;

use crate::{
    engine::{Dialect, Engine},
    text::nearest_name,
};

#[derive(Display)]
#[display("{name}({parameters})")]
pub(crate) struct Signature {
    pub(crate) name: &'static str,
    /// `?` follows an optional parameter, and `...` one that may be repeated.
    pub(crate) parameters: &'static str,
    pub(crate) description: &'static str,
}

impl Signature {
    /// Finds a signature in either engine.
    pub(crate) fn of(name: &str) -> Option<&'static Signature> {
        ALL.binary_search_by_key(&name, |it| it.name).ok().map(|at| &ALL[at])
    }

    pub(crate) fn all(dialect: Dialect) -> impl Iterator<Item = &'static Signature> {
        ALL.iter().filter(move |it| it.engine().is_none_or(|only| dialect.allows(only)))
    }

    /// Finds the function that an unknown name was probably meant to be.
    pub(crate) fn meant_by(name: &str) -> Option<&'static Signature> {
        let names = Signature::names;
        let shortened = || names().filter(|it| it.starts_with(name)).min_by_key(|it| it.len());
        Signature::of(nearest_name(name, names()).or_else(shortened)?)
    }

    pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
        ALL.iter().map(|it| it.name)
    }

    pub(crate) fn parameter_names(&self) -> impl Iterator<Item = &'static str> {
        self.parameters.split_terminator(", ")
    }

    /// Returns the engine that has the function, if only one does.
    pub(crate) fn engine(&self) -> Option<Engine> {
        match self.name {
            "convert" => Some(Engine::Terraform),
            "base64gunzip" | "cidrcontains" | "urldecode" => Some(Engine::Tofu),
            _ => None,
        }
    }
}

const fn function(
    name: &'static str,
    parameters: &'static str,
    description: &'static str,
) -> Signature {
    Signature { name, parameters, description }
}

/// The signatures, sorted by name.
#[rustfmt::skip]
const ALL: &[Signature] = &[
    function("abs", "number", "The number without its sign"),
    function("abspath", "path", "The path from the root of the provisioner's disk"),
    function("alltrue", "list", "Whether every element is true"),
    function("anytrue", "list", "Whether some element is true"),
    function("base64decode", "text", "The UTF-8 text that Base64 stands for"),
    function("base64encode", "text", "The text as Base64"),
    function("base64gunzip", "text", "Decodes Base64 and unpacks gzip"),
    function("base64gzip", "text", "Packs with gzip and encodes as Base64"),
    function("base64sha256", "text", "The SHA-256 digest, as Base64"),
    function("base64sha512", "text", "The SHA-512 digest, as Base64"),
    function("basename", "path", "The last name in the path"),
    function("bcrypt", "text, cost?", "A password hash, with a new salt each time"),
    function("can", "expression", "Whether the expression gives a value and no error"),
    function("ceil", "number", "Rounds up"),
    function("chomp", "text", "The text without the line ends at its end"),
    function("chunklist", "list, size", "Cuts a list into lists of at most `size` elements"),
    function("cidrcontains", "range, address", "Whether an address or range lies in the range"),
    function("cidrhost", "range, number", "The address of one host in the range"),
    function("cidrnetmask", "range", "The netmask of an IPv4 range"),
    function("cidrsubnet", "range, bits, number", "One subnet, whose prefix is `bits` longer"),
    function("cidrsubnets", "range, bits...", "Subnets that follow each other, one for each `bits`"),
    function("coalesce", "values...", "The first value that is neither null nor empty text"),
    function("coalescelist", "lists...", "The first list that is not empty"),
    function("compact", "list", "The strings that are neither null nor empty"),
    function("concat", "lists...", "The lists as one"),
    function("contains", "list, value", "Whether the list or set holds the value"),
    function("convert", "value, type", "The value as another type"),
    function("csvdecode", "text", "A list with an object for each line after the header"),
    function("dirname", "path", "The path without its last name"),
    function("distinct", "list", "The list without repeats"),
    function("element", "list, index", "One element; past the end, the index wraps round"),
    function("endswith", "text, suffix", "Whether the text ends so"),
    function("ephemeralasnull", "value", "The value with null for each ephemeral part"),
    function("file", "path", "The text of a file, which must be UTF-8"),
    function("filebase64", "path", "The bytes of a file, as Base64"),
    function("filebase64sha256", "path", "The SHA-256 digest of a file, as Base64"),
    function("filebase64sha512", "path", "The SHA-512 digest of a file, as Base64"),
    function("fileexists", "path", "Whether there is a file at the path"),
    function("filemd5", "path", "The MD5 digest of a file, in hexadecimal"),
    function("fileset", "folder, pattern", "The paths below a folder that match a glob pattern"),
    function("filesha1", "path", "The SHA-1 digest of a file, in hexadecimal"),
    function("filesha256", "path", "The SHA-256 digest of a file, in hexadecimal"),
    function("filesha512", "path", "The SHA-512 digest of a file, in hexadecimal"),
    function("flatten", "list", "The elements of nested lists, in one list"),
    function("floor", "number", "Rounds down"),
    function("format", "format, values...", "Fills in `%s`, `%d` and their like"),
    function("formatdate", "format, timestamp", "Writes a time by a pattern such as `YYYY-MM-DD`"),
    function("formatlist", "format, values...", "As `format`, once for each element of the lists among the values"),
    function("indent", "spaces, text", "Indents every line but the first"),
    function("index", "list, value", "The position of the first element that equals the value"),
    function("issensitive", "value", "Whether the value is marked as sensitive"),
    function("join", "separator, lists...", "The strings as one, with the separator between them"),
    function("jsondecode", "text", "The value that JSON stands for"),
    function("jsonencode", "value", "The value as JSON"),
    function("keys", "map", "The keys, sorted"),
    function("length", "value", "The number of elements, or of characters"),
    function("log", "number, base", "The logarithm"),
    function("lookup", "map, key, default?", "The value for a key, or else the default"),
    function("lower", "text", "The text in lower case"),
    function("matchkeys", "values, keys, wanted", "The values whose key, at the same position, is wanted"),
    function("max", "numbers...", "The greatest"),
    function("md5", "text", "The MD5 digest, in hexadecimal"),
    function("merge", "maps...", "The maps as one; of two values for a key, the later counts"),
    function("min", "numbers...", "The least"),
    function("nonsensitive", "value", "The value without its mark as sensitive"),
    function("one", "list", "The only element, or null for an empty list"),
    function("parseint", "text, base", "The whole number that the text spells in a base"),
    function("pathexpand", "path", "Puts the provisioner's home folder in place of a leading `~`"),
    function("plantimestamp", "", "The time of the plan"),
    function("pow", "number, power", "Raises the number to a power"),
    function("range", "start?, limit, step?", "The numbers up to the limit, which is left out"),
    function("regex", "pattern, text", "The first match, or its groups; an error if nothing matches"),
    function("regexall", "pattern, text", "A list of all matches"),
    function("replace", "text, old, new", "Replaces each `old`, which is a pattern if it stands between slashes"),
    function("reverse", "list", "The list from its end"),
    function("rsadecrypt", "ciphertext, key", "Decrypts Base64 with a private RSA key"),
    function("sensitive", "value", "The value, marked so that the engine does not print it"),
    function("setintersection", "sets...", "The members that all sets have"),
    function("setproduct", "sets...", "Every combination of one element from each"),
    function("setsubtract", "set, other", "The members that the other set lacks"),
    function("setunion", "sets...", "The members of any of the sets"),
    function("sha1", "text", "The SHA-1 digest, in hexadecimal"),
    function("sha256", "text", "The SHA-256 digest, in hexadecimal"),
    function("sha512", "text", "The SHA-512 digest, in hexadecimal"),
    function("signum", "number", "-1, 0 or 1, by the sign"),
    function("slice", "list, start, end", "The elements from `start` up to `end`, which is left out"),
    function("sort", "list", "The strings in order"),
    function("split", "separator, text", "The parts between the separators"),
    function("startswith", "text, prefix", "Whether the text starts so"),
    function("strcontains", "text, part", "Whether the text holds the part"),
    function("strrev", "text", "The characters from the end"),
    function("substr", "text, offset, length", "A part of the text; a length of -1 takes all the rest"),
    function("sum", "list", "The sum of the numbers"),
    function("templatefile", "path, variables", "Renders a file as a template that sees only these variables"),
    function("templatestring", "template, variables", "Renders a string as a template that sees only these variables"),
    function("textdecodebase64", "text, encoding", "Decodes Base64 of text in another encoding than UTF-8"),
    function("textencodebase64", "text, encoding", "The text in an encoding, as Base64"),
    function("timeadd", "timestamp, duration", "The time after a duration such as `1h30m`"),
    function("timecmp", "timestamp, other", "-1, 0 or 1, as the first time is earlier, the same or later"),
    function("timestamp", "", "The time of the apply"),
    function("title", "text", "Starts each word with a capital"),
    function("tobool", "value", "The value as a bool"),
    function("tolist", "value", "The value as a list"),
    function("tomap", "value", "The value as a map"),
    function("tonumber", "value", "The value as a number"),
    function("toset", "value", "The value as a set, without order or repeats"),
    function("tostring", "value", "The value as a string"),
    function("transpose", "map", "Swaps the keys of a map of lists with their elements"),
    function("trim", "text, characters", "Drops these characters from both ends"),
    function("trimprefix", "text, prefix", "Drops the prefix, once"),
    function("trimspace", "text", "Drops white space from both ends"),
    function("trimsuffix", "text, suffix", "Drops the suffix, once"),
    function("try", "expressions...", "The first expression that gives a value and no error"),
    function("upper", "text", "The text in upper case"),
    function("urldecode", "text", "Undoes `urlencode`"),
    function("urlencode", "text", "Escapes the text for a URL's query"),
    function("uuid", "", "A random identifier, new each time"),
    function("uuidv5", "namespace, name", "The identifier that a name has in a namespace"),
    function("values", "map", "The values, in the order of their keys"),
    function("yamldecode", "text", "The value that YAML stands for"),
    function("yamlencode", "value", "The value as YAML"),
    function("zipmap", "keys, values", "A map from two lists of one length"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_signature_has_the_parameters_of_its_function() {
        assert!(ALL.is_sorted_by_key(|it| it.name));
        for signature in ALL.iter().filter(|it| !["can", "convert", "try"].contains(&it.name)) {
            let function = super::super::find(signature.name, Dialect::Only(Engine::Tofu));
            let function = function.unwrap_or_else(|_| panic!("no {signature}"));
            let parameters = signature.parameters.split(", ").filter(|it| !it.is_empty());
            let count = parameters.count();
            let takes = |count| function.parameters_for(count).is_ok();
            let is_open = signature.parameters.ends_with("...");
            assert!(takes(count + usize::from(is_open)), "{signature}");
            assert_eq!(takes(count + 1), is_open, "{signature}");
        }
    }
}
