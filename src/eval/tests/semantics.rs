//! What a console cannot show: unknowns, handles, marks, origins, constraints and expansion.

use itertools::Itertools;

use super::*;

fn shown(result: Result<Value>) -> String {
    result.map_or_else(|_| "error".to_owned(), |value| value.to_string())
}

fn run(text: &str) -> Result<Value> {
    World::new(Dialect::Either).evaluate(text)
}

#[test]
fn what_stays_known_beside_an_unknown() {
    check(
        r#"
        length([unknown, 1]) ==> 2
        keys({ a = unknown }) ==> ["a"]
        merge({ a = unknown }, { b = 1 }) ==> { a = (unknown), b = 1 }
        length(toset([text, "a"])) ==> (unknown)
        contains(toset([text, "a"]), "a") ==> true
        contains([text], "a") ==> (unknown)
        [unknown] == [] ==> false
        false && unknown ==> false
        true && unknown ==> (unknown)
        true ? "a" : unknown ==> "a"
        true ? 1 : unknown ==> (unknown)
        true ? 1 : length(unknown) ==> 1
        true ? 1 : (unknown ? 1 : 0) ==> 1
        true ? { a = unknown, b = "x" } : {} ==> { a = (unknown), b = "x" }
        false ? [unknown] : [] ==> []
        false ? [none[0].id] : [] ==> []
        false ? [for x in [1] : upper(text)] : [] ==> []
        false ? toset(unknown) : toset([]) ==> toset([])
        false ? toset(unknown) : [] ==> toset([])
        true ? ["a"] : unknown ==> (unknown)
        unknown ? none[0] : 1 ==> (unknown)
        [for x in [1] : none[0] if unknown] ==> (unknown)
        formatlist("%s!", ["a", text]) ==> ["a!", (unknown)]
        flatten([[text], "a"]) ==> [(unknown), "a"]
        flatten([unknown, "a"]) ==> (unknown)
        coalesce("a", unknown) ==> "a"
        "${text}${none[0]}" ==> error
        try(unknown, 1) ==> (unknown)
        try(none[0], unknown.a, 1) ==> (unknown)
        try([unknown, none[0]], 1) ==> 1
        can(length([tonumber(text)])) ==> (unknown)
        can(no_such_function()) ==> (unknown)
        agent.id != null ==> true
        agent == null ==> false
        text == null ==> (unknown)
        lookup(agent, "os", "") ==> "linux"
        agent[*]["os"] ==> ["linux"]
        "#,
        |text| shown(run(text)),
    );
}

#[test]
fn handles_and_reasons() {
    check(
        r#"
        agent.id ==> handle 1
        "${agent.id}" ==> handle 1
        false ? none[0].id : [agent][0].id ==> handle 1
        true ? agent.id : null ==> handle 1
        (true ? [agent] : [])[0].id ==> handle 1
        one([agent][*].id) ==> handle 1
        element(concat(none[*].id, agent[*].id), 0) ==> handle 1
        lookup(merge({ a = agent.id }, {}), "a", "") ==> handle 1
        values({ for k, a in { x = agent } : k => a })[0] ==> handle 0
        flatten([[agent]])[0] ==> handle 0
        tostring(agent.id) ==> handle 1
        coalesce(one(none), agent.id) ==> handle 1
        try(none[0].id, one([agent][*].id), "") ==> handle 1
        tolist([token])[0] ==> AfterApply
        "x${agent.id}" ==> ComputedFromApply
        upper(token) ==> ComputedFromApply
        token != null ==> ComputedFromApply
        unknown ? agent.id : agent.id ==> NeedsProvider
        true ? 1 : unknown ==> NeedsProvider
        uuid() ==> Impure
        abspath(".") ==> DiffersBetweenProvisioners
        provider::aws::arn_parse("") ==> NeedsProvider
        1 / 0 + 1 ==> Unsupported
        setunion([0, -0], ["a"]) ==> Unsupported
        distinct([[0], [-0]]) ==> Unsupported
        cidrhost("fd00:1::/56", pow(2, 106)) ==> Unsupported
        regex("(a{40}){40}|b", "b") ==> Unsupported
        yamlencode("\ufeffa") ==> Unsupported
        yamlencode({ a = "\n\u2028" }) ==> Unsupported
        regex("(?x) a", "a") ==> Unsupported
        "#,
        |text| match run(text).map(|value| value.data) {
            Ok(Data::Unknown(Placeholder { handle: Some(Handle(n)), .. })) => format!("handle {n}"),
            Ok(Data::Unknown(unknown)) => format!("{:?}", unknown.cause.reason()),
            other => format!("{other:?}"),
        },
    );
}

#[test]
fn secrets_are_never_shown() {
    check(
        r#"
        [secret, 1] ==> [(sensitive), 1]
        "x${fleeting}" ==> (sensitive)
        length(secret) ==> (sensitive)
        secret == "1" ? "a" : "b" ==> (sensitive)
        { a = 1, 1 = 2 }[secret] ==> (sensitive)
        { (secret) = 1 } ==> (sensitive)
        [for x in ["1", "2"] : x if x == secret] ==> (sensitive)
        toset([secret]) ==> (sensitive)
        split("", secret)[0] ==> (sensitive)
        can(tonumber(secret)) ==> (sensitive)
        try([][secret], "fallback") ==> (sensitive)
        templatefile("dir/b.sh", { name = secret }) ==> (sensitive)
        nonsensitive(upper(secret)) ==> "1"
        nonsensitive(fleeting) ==> (sensitive)
        ephemeralasnull({ a = fleeting }) ==> { a = null }
        "#,
        |text| shown(run(text)),
    );
}

#[test]
fn display() {
    check(
        r#"
        { a = [1.5, null], "b c" = toset(["$${x}\n\u001b"]), d = {} } ==> { a = [1.5, null], "b c" = toset(["$${x}\n\u001b"]), d = {} }
        "#,
        |text| shown(run(text)),
    );
    assert!(shown(run("range(1000)")).ends_with("101, …]"));
    assert!(shown(run(r#"format("%9999s", "")"#)).ends_with(" …\""));
}

#[test]
fn a_literal_keeps_its_place() {
    check(
        r#"
        one(toset(distinct(flatten(concat([["a"]], []))))) ==> 37..38
        true ? { k = "a" }.k : 1 ==> 14..15
        lower("a") ==> none
        templatefile("dir/b.sh", { name = "a" }) ==> none
        "#,
        |text| {
            run(text).unwrap().literal().map_or("none".into(), |span| format!("{:?}", span.range))
        },
    );
}

#[test]
fn errors_have_a_kind_and_a_place() {
    check(
        r#"
        upper(none[0].id) ==> EmptyCollection none[0]
        {}["k"].id ==> EmptyCollection {}["k"]
        [1][1] ==> OutOfRange { length: 1 } [1][1]
        [upper(1, 2)] ==> Other upper
        [templatefile("dir/b.sh", { name = [] })] ==> WrongType templatefile("dir/b.sh", { name = [] })
        "#,
        |text| {
            run(text).map_or_else(
                |it| format!("{:?} {}", it.kind, it.span.unwrap().text()),
                |it| it.to_string(),
            )
        },
    );
}

/// Terraform's answer, OpenTofu's, and the one for either; or a single answer if they agree.
fn by_dialect(answer: impl Fn(Dialect) -> String) -> String {
    let answers = [TERRAFORM, TOFU, Dialect::Either].map(answer);
    if answers.iter().all_equal() { answers[0].clone() } else { answers.join(" | ") }
}

#[test]
fn files_and_dialects() {
    check(
        r#"
        file("a.txt") ==> "hello\n"
        file("missing") ==> error
        [fileexists("a.txt"), fileexists("missing")] ==> [true,false]
        filemd5("a.txt") ==> "b1946ac92492d2347c6235b4d2611184"
        fileset("dir", "*.sh") ==> ["b.sh"]
        fileset(".", "**/*.{sh,txt}") ==> ["a.txt","dir/b.sh","dir/deep/c.sh"]
        templatefile("dir/deep/c.sh", { list = [1, 2] }) ==> "1,2,"
        templatefile("dir/b.sh", {}) ==> error
        [for name in [1] : templatefile("dir/b.sh", {})] ==> error
        templatefile("outer.tftpl", {}) ==> error | "\u003c1!\u003e" | unknown
        [for t in ["$${a}!"] : templatestring(t, { a = 1 })] ==> ["1!"]
        templatestring("a", {}) ==> unknown | "a" | unknown
        [for t in ["$${file(p)}"] : templatestring(t, { p = "a.txt" })][0] ==> error | "hello\n" | unknown
        templatefile("bare.tftpl", { a = null }) ==> error | null | unknown
        convert({}, object({ a = optional(string, 1) })) ==> {"a":"1"} | unknown | unknown
        convert({}, object({ a = optional(string, upper("x")) })) ==> unknown
        convert({ a = tostring(null) }, object({ a = optional(any, 1) })) ==> unknown
        urldecode("a+b") ==> unknown | "a b" | unknown
        "#,
        |text| by_dialect(|dialect| encoded(text, dialect)),
    );
}

#[test]
fn constraints() {
    check(
        r#"
        string <- 1 ==> "1"
        number <- "x" ==> error
        set(string) <- ["b", 1, "b"] ==> toset(["1", "b"])
        list <- [1, "a"] ==> ["1", "a"]
        map(any) <- { a = 1, b = [] } ==> error
        tuple([string, bool]) <- [1, "true"] ==> ["1", true]
        object({ a = string }) <- { a = 1, b = 2 } ==> { a = "1" }
        object({ a = string }) <- {} ==> error
        object({ a = optional(string), b = optional(number, "2") }) <- { b = null } ==> { a = null, b = 2 }
        object({ a = optional(object({ b = optional(bool, true) }), {}) }) <- {} ==> { a = { b = true } }
        object({ a = optional(object({ b = optional(bool, true) })) }) <- {} ==> { a = null }
        list(object({ a = optional(any, 1) })) <- [{}, { a = "x" }] ==> [{ a = "1" }, { a = "x" }]
        map(object({ a = optional(number, 1) })) <- { k = {}, u = unknown } ==> { k = { a = 1 }, u = (unknown) }
        object({ a = optional(string, "x") }) <- { a = secret } ==> { a = (sensitive) }
        object({ a = optional(string, "x") }) <- null ==> null
        object({ a = optional(string) }) <- tostring(null) ==> error
        list(string) <- text ==> error
        optional(string) <- 1 ==> error
        "string" <- 1 ==> error
        "#,
        |case| {
            let (constraint, value) = case.split_once(" <- ").unwrap();
            let (world, (expr, source)) = (World::new(Dialect::Either), parse(constraint));
            shown(
                TypeConstraint::parse(&expr, &source, &world)
                    .and_then(|it| it.apply(world.evaluate(value)?)),
            )
        },
    );
}

/// What is refused here was refused by `plan` in Terraform 1.15 and OpenTofu 1.11.
#[test]
fn expansion() {
    check(
        r#"
        count = "2" ==> Count(2)
        count = 3 ==> TooMany
        for_each = toset(["a", "b", "c"]) ==> TooMany
        count = secret ==> Count(1)
        count = fleeting ==> refused | Count(1) | Unsupported
        count = null ==> refused
        count = -1 ==> refused
        count = 1.5 ==> refused
        count = 1e30 ==> refused
        count = true ==> refused
        count = [] ==> refused
        count = token ==> refused
        count = length(token) ==> ComputedFromApply
        count = unknown ==> NeedsProvider
        for_each = toset(["b", "a"]) ==> a: "a", b: "b"
        for_each = { a = secret, b = fleeting } ==> a: (sensitive), b: (sensitive)
        for_each = { c = token } ==> c: (unknown)
        for_each = toset([]) ==> no keys
        for_each = setsubtract([1], [1]) ==> no keys | refused | Unsupported
        for_each = null ==> refused
        for_each = toset(null) ==> refused
        for_each = [] ==> refused
        for_each = tolist([]) ==> refused
        for_each = "a" ==> refused
        for_each = toset([1]) ==> refused
        for_each = toset(["a", null]) ==> refused
        for_each = toset([secret]) ==> refused
        for_each = toset([fleeting]) ==> refused
        for_each = { (fleeting) = 1 } ==> refused
        for_each = secret == "1" ? { a = 1 } : {} ==> refused
        for_each = can(tonumber(secret)) ? { a = 1 } : {} ==> Sensitive
        for_each = toset([token]) ==> refused
        for_each = toset([agent.id]) ==> refused
        for_each = toset(["x${token}"]) ==> ComputedFromApply
        for_each = toset([text]) ==> DiffersBetweenWorkspaces
        for_each = agent ==> ComputedFromApply
        enabled = "true" ==> Enabled(true)
        enabled = null ==> refused
        enabled = 1 ==> refused
        enabled = secret == "1" ==> refused
        enabled = fleeting == "1" ==> refused
        enabled = token ==> refused
        "#,
        |case| {
            let (repetition, text) = match case.split_once(" = ").unwrap() {
                ("count", text) => (Repetition::Count, text),
                ("for_each", text) => (Repetition::ForEach, text),
                (_, text) => (Repetition::Enabled, text),
            };
            let (value, at) = (run(text).unwrap(), parse(text).1.first_line());
            by_dialect(|dialect| match expand(repetition, &value, &at, dialect, 2) {
                Expansion::Refused(_) => "refused".into(),
                Expansion::Unknown(cause) => format!("{:?}", cause.reason()),
                Expansion::Keys(keys) if keys.is_empty() => "no keys".into(),
                Expansion::Keys(keys) => (keys.iter())
                    .map(|(key, value)| {
                        format!("{}: {value}", key.to_string().trim_matches(['[', '"', ']']))
                    })
                    .join(", "),
                other => format!("{other:?}"),
            })
        },
    );
}

#[test]
fn dynamic_blocks() {
    check(
        r#"
        ["a", unknown] ==> 0: "a", 1: (unknown)
        toset([2, 1]) ==> 1: 1, 2: 2
        { k = secret } ==> "k": (sensitive)
        toset([secret]) ==> is sensitive
        toset([text, "a"]) ==> differs between workspaces
        null ==> cannot be evaluated: a collection is required, not null
        "#,
        |text| match expand_dynamic(&run(text).unwrap(), &parse(text).1.first_line()) {
            Ok(pairs) => pairs.iter().map(|(key, value)| format!("{key}: {value}")).join(", "),
            Err(cause) => cause.reason().to_string(),
        },
    );
}
