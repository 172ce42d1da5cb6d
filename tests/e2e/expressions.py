"""Seeded random expressions over every operator and every function that coder-ls evaluates.

In a form, `<kind>` stands for an expression that is usually of that kind. Now and then it is of
another, which tries the conversions and the errors.
"""

import random
import re


def forms(*groups: str) -> list[str]:
    return [form.strip() for group in groups for form in re.split(r" ; |\n", group) if form.strip()]


FILES = {
    "a.txt": "hello\r\n",
    "dir/b.sh": "${a}!",
    "dir/.hidden": "",
    "dir/deep/c.sh": "%{ for x in a ~}\n${x},\n%{ endfor ~}\n",
    "one.tftpl": "${a}",
    "outer.tftpl": '<${templatefile("one.tftpl", { a = a })}>',
    "untaken.tftpl": "%{ if false }${b}%{ endif }",
}

LEAVES = {
    "num": forms(
        """0 ; 1 ; 2 ; 3 ; 10 ; (-1) ; (-7) ; (-0) ; 0.5 ; 0.1 ; 2.5 ; 1e3 ; 1e21 ; 1e-7 ; 255
        123456789.125 ; 9007199254740993 ; 9223372036854775807 ; 1e160 ; 999.9995 ; length("abc")"""
    ),
    "small": forms("0 ; 1 ; 1 ; 2 ; 2 ; 3 ; 8 ; (-1) ; (-2)"),
    "bool": forms("true ; false"),
    "str": forms(
        r'''"" ; "a" ; "b" ; "ab" ; "a,b,,c" ; "Hello World" ; " x\t\n" ; "1" ; "007" ; "1.50"
        "-2e1" ; "true" ; "e\u0301ß" ; "日本 😀" ; "a\nb\r\n" ; "<a&b>\"\\" ; "/x/../y/z.tf" ; "a_b-c"'''
    ),
    "key": forms('"a" ; "b" ; "c" ; 1'),
    "list": forms('[] ; [1, 2, 3] ; ["b", "a", "b"] ; tolist([]) ; toset([]) ; toset(["a", "b"])'),
    "map": forms('{} ; { a = 1, b = 2 } ; { a = "x" } ; tomap({}) ; tomap({ b = "y", c = "z" })'),
    "any": forms("null ; null ; tostring(null) ; tolist(null) ; tomap(null) ; [][0]"),
    "regex": forms(
        r'''"a" ; "" ; "[a-z]+" ; "(\\w)(\\w)?" ; "\\d+" ; "^\\s*" ; "(?i)h.l" ; "b*" ; "\\b" ; "$"
        "(?P<x>.)(?P<y>,)?" ; "(?m)^.$" ; "[^\\W_]{2,3}?" ; "a|ab" ; "(?s).+" ; "\\pL" ; "[[:upper:]]"
        "(a)(?P<n>b)" ; "(a*)*" ; "(|a)+" ; "\\S\\D" ; "[\\w.-]+\\/" ; "(a{40}){40}|b"'''
    ),
    "verb": forms(
        """%s ; %v ; %#v ; %q ; %d ; %t ; %f ; %e ; %g ; %G ; %x ; %#X ; %b ; %#o ; %5s ; %-5v ; %05d
        %.2s ; %+.1f ; %.0f ; %08.3f ; %-8.2e ; %.3g ; %.12g ; % d ; %6.3d ; %[1]v ; %[2]v ; %% ; %z"""
    ),
    "time": forms(
        '''"2024-02-29T23:59:59Z" ; "1999-12-31T12:05:07.25-03:30" ; "0001-01-01T00:00:00+00:00"
        "2024-03-01T05:29:59+05:30" ; "2024-03-01"'''
    ),
    "duration": forms(
        '"1h" ; "-90m" ; "1.5h30s" ; "0" ; "750ms" ; "8760h" ; "1d" ; ".5s" ; "" ; "1"'
    ),
    "layout": forms(
        """"YYYY-MM-DD'T'hh:mm:ssZ" ; "EEE, D MMM YY H:m:s aa ZZZ" ; "EEEE MMMM M h HH AA" ; "YYY"
        "ZZZZ ZZZZZ" ; "'o''clock' ''é" """
    ),
    "cidr": forms(
        '"10.1.2.3/16" ; "192.168.0.0/30" ; "0.0.0.0/0" ; "fd00:1::/56" ; "1.2.3.4/33" ; "x"'
    ),
    "charset": forms('"UTF-8" ; "UTF-16LE" ; "utf-16be" ; "ISO-8859-1"'),
    "json": forms(
        r'''"{\"a\": [1.10, null, \"\\u00e9\"]}" ; "12345678901234567890123" ; "[1,]" ; " true " ; "-0"
        "{\"a\":1,\"a\":2}" ; "1 2" ; "01" ; "\"\\ud83d\\ude00\"" ; "[]]" ; "{'a':1}" ; "1E+2"'''
    ),
    "yaml": forms(
        r'''"a: [yes, No, ~, '1', 0x1F, 0o17, 010, 1_0, .5, 1e3, +1, 1.2.3, -]" ; "- &x {a: 1}\n- *x"
        "a: &b {x: 1}\nc:\n  x: 2\n  <<: *b" ; "a: |\n  x\n  y\nb: >-\n  p\n  q\n" ; "2001-1-2"
        "1: a\ntrue: b\n1.0: c" ; "a\n---\nb" ; "# none" ; "a: !!str 1" ; "~: 1" ; "a: *x" ; "a:"
        "a: |-\n  1\nb: |-\n  yes" ; "[a:b, http://x, {c:d}]" ; "a: \"\\/\"" ; "a: 1\na: 2" ; "12:30"'''
    ),
    "csv": forms(
        r'''"a,b\n1,2\n" ; "a\r\n\r\n\"x,\"\"y\"\"\"" ; "a,b" ; "a,a" ; "a,b\n1" ; "" ; "a, b\n ,\n"'''
    ),
    "type": forms("string ; string ; number ; bool ; any"),
    "path": [f'"{path}"' for path in [*FILES, "missing"]],
    "glob": forms(
        '"*.txt" ; "**/*.sh" ; "dir/*" ; "dir/**" ; "{a,one}.*" ; "?.[st]*" ; "./a.txt" ; "*/*.sh"'
    ),
}

FORMS = {
    "num": forms(
        """(<num> + <num>) ; (<num> - <num>) ; (<num> * <num>) ; (<num> / <num>) ; (<num> % <num>)
        (-<num>) ; abs(<num>) ; ceil(<num>) ; floor(<num>) ; signum(<num>) ; log(<num>, <small>)
        pow(<num>, <small>) ; pow(<num>, 0.5) ; max(<num>, <num>) ; min(<nums>...) ; sum(<nums>)
        parseint(<str>, 16) ; parseint(<str>, 62) ; length(<any>) ; index(<list>, <any>)
        tonumber(<any>) ; timecmp(<time>, <time>) ; pow(<num>, <num>)"""
    ),
    "bool": forms(
        """(<any> == <any>) ; (<list> != <list>) ; (<num> == <num>) ; (<num> < <num>) ; (!<bool>)
        (<num> >= <num>) ; (<num> <= <num>) ; (<num> > <num>) ; (<bool> && <bool>) ; can(<any>)
        (<bool> || <bool>) ; (<any> || <bool>) ; (<bool> && <any>) ; alltrue([<bool>, <bool>])
        anytrue(<list>) ; contains(<list>, <any>) ; startswith(<str>, <str>) ; tobool(<any>)
        endswith(<str>, <str>) ; strcontains(<str>, <str>) ; fileexists(<path>)
        [for v in [<list>] : v == tolist(v)][0] ; [for v in [<map>] : v == tomap(v)][0]"""
    ),
    "str": forms(
        r""""${<str>}-${<num>}" ; "%{ if <bool> }${<any>}%{ else } b %{~ endif }" ; tostring(<any>)
        "%{ for k, v in <list> }${k}=${v};%{ endfor }" ; chomp(<str>) ; indent(<small>, <str>)
        format("<verb>", <any>) ; format("<verb>", <num>) ; format("<verb>|<verb>", <num>, <str>)
        join(<str>, <strs>) ; join("-", <list>, <list>) ; lower(<str>) ; upper(<str>) ; title(<str>)
        replace(<str>, <str>, <str>) ; replace(<str>, "/${<regex>}/", "[$1$${x}$0a$$]")
        strrev(<str>) ; substr(<str>, <small>, <small>) ; trim(<str>, <str>) ; trimspace(<str>)
        trimprefix(<str>, <str>) ; trimsuffix(<str>, <str>) ; base64encode(<str>) ; md5(<str>)
        base64decode(base64encode(<str>)) ; base64decode(<str>) ; jsonencode(<any>) ; sha1(<str>)
        yamlencode(<any>) ; urlencode(<str>) ; textencodebase64(<str>, <charset>) ; sha256(<str>)
        textdecodebase64(base64encode(<str>), <charset>) ; sha512(<str>) ; base64sha256(<str>)
        base64sha512(<str>) ; uuidv5("url", <str>) ; basename(<str>) ; dirname(<str>) ; file(<path>)
        filebase64(<path>) ; filemd5(<path>) ; filesha1(<path>) ; filesha256(<path>)
        filesha512(<path>) ; filebase64sha256(<path>) ; filebase64sha512(<path>)
        formatdate(<layout>, <time>) ; timeadd(<time>, <duration>) ; cidrhost(<cidr>, <num>)
        cidrnetmask(<cidr>) ; cidrsubnet(<cidr>, <small>, <small>) ; core::upper(<str>)
        [for t in ["$${a}-$${upper(a)}"] : templatestring(t, <map>)][0]
        [for t in ["$${file(a)}", "$${fileset(a, a) == 1}"] : templatestring(t, { a = <path> })][0]"""
    ),
    "nums": forms(
        "[<num>, <num>] ; range(<small>) ; range(<small>, <num>) ; range(<num>, 3, <num>)"
    ),
    "strs": forms(
        """[<str>, <str>] ; split(<str>, <str>) ; keys(<map>) ; sort(<list>) ; compact(<list>)
        formatlist("<verb>:%v", <list>, <any>) ; cidrsubnets(<cidr>, <small>, <small>, <small>)
        fileset("dir", "**") ; fileset(".", <glob>)"""
    ),
    "list": forms(
        """<nums> ; <strs> ; [<any>] ; [<any>, <any>] ; [<list>, <list>] ; [<map>, <map>] ; <any>[*]
        [<num>, <str>, <bool>] ; <list>[*].a ; [for v in <list> : v if <bool>] ; tolist(<list>)
        [for k, v in <map> : [k, v]] ; toset(<list>) ; (<bool> ? <list> : <list>) ; values(<map>)
        chunklist(<list>, <small>) ; coalescelist(<list>, <list>) ; concat(<list>, <list>)
        concat(tolist(<list>), tolist(<list>)) ; distinct(<list>) ; flatten(<list>) ; csvdecode(<csv>)
        matchkeys(<strs>, <strs>, <list>) ; reverse(<list>) ; slice(<list>, <small>, <small>)
        setunion(<list>, <list>) ; setintersection(<list>, <list>) ; setsubtract(<list>, <list>)
        setproduct(<list>, <list>) ; regexall(<regex>, <str>) ; [for k, v in <list> : k]"""
    ),
    "map": forms(
        """{ a = <any> } ; { a = <any>, b = <any> } ; { (<key>) = <list>, (<str>) = <list> }
        { for k, v in <list> : k => v } ; { for v in <list> : v => <any>... } ; tomap(<map>)
        (<bool> ? <map> : <map>) ; merge(<map>, <map>) ; merge(<any>, <map>) ; zipmap(<strs>, <list>)
        transpose({ a = <strs>, b = <list> })"""
    ),
    "any": forms(
        """<num> ; <num> ; <str> ; <str> ; <bool> ; <list> ; <list> ; <map> ; <map> ; <map>.a
        <list>[<small>] ; <map>[<key>] ; (<bool> ? <any> : <any>) ; try(<any>, <any>) ; one(<list>)
        coalesce(<any>, <any>) ; element(<list>, <small>) ; lookup(<map>, <key>, <any>)
        lookup(<map>, <key>) ; jsondecode(<json>) ; jsondecode(jsonencode(<any>)) ; yamldecode(<yaml>)
        yamldecode(yamlencode(<any>)) ; regex(<regex>, <str>) ; templatefile(<path>, <map>)
        ephemeralasnull(<any>) ; nonsensitive(sensitive(<any>))"""
    ),
}

ONLY_IN_TOFU = forms(
    """urldecode(urlencode(<str>)) ; urldecode("%4${<key>}+") ; cidrcontains(<cidr>, <cidr>)
    cidrcontains(<cidr>, "10.1.0.9") ; base64gunzip("H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAA==")"""
)

ONLY_IN_TERRAFORM = forms(
    """convert(<any>, <type>) ; convert(<list>, list(<type>)) ; convert(<list>, set(<type>))
    convert(<map>, map(<type>)) ; convert([<any>, <any>], tuple([<type>, <type>]))
    convert(<map>, object({ a = <type> })) ; convert([<list>, <list>], list(set(<type>)))
    convert(<map>, object({ a = optional(<type>), b = optional(string, 1) }))
    convert([<map>, <map>], list(object({ a = optional(any, 1), c = optional(<type>) })))
    convert([<map>, <map>], set(object({ b = optional(<type>) })))
    convert({ k = <map>, l = <any> }, map(object({ a = optional(list(<type>), []) })))
    convert(<map>, object({ a = optional(object({ b = optional(number, 3) }), {}) }))"""
)

SLOT = re.compile("<(" + "|".join(LEAVES | FORMS) + ")>")
VALUE_KINDS = ("num", "str", "bool", "list", "map", "any")


def generate(seed: int, engine: str, rounds: int) -> list[str]:
    """Every form `rounds` times. One in five also asks whether a secret in it marks the result."""
    dice = random.Random(seed)

    def fill(form: str, depth: int, secrets: float) -> str:
        return SLOT.sub(lambda slot: pick(slot[1], depth, secrets), form)

    def pick(kind: str, depth: int, secrets: float) -> str:
        if kind in VALUE_KINDS and dice.random() < 0.05:
            kind = "any"
        if kind == "any" and depth <= 0:
            kind = dice.choice(VALUE_KINDS)
        if kind in FORMS and (kind not in LEAVES or (depth > 0 and dice.random() < 0.7)):
            return fill(dice.choice(FORMS[kind]), depth - 1, secrets)
        leaf = dice.choice(LEAVES[kind])
        if kind in VALUE_KINDS and dice.random() < secrets:
            return f"sensitive({leaf})"
        return leaf if kind in ("verb", "type") else f"({leaf})"

    every_form = [form for group in FORMS.values() for form in group]
    every_form += ONLY_IN_TOFU if engine == "tofu" else ONLY_IN_TERRAFORM
    return [
        f"issensitive({fill(form, dice.randrange(3), 0.3)})"
        if dice.random() < 0.2
        else fill(form, dice.randrange(4), 0)
        for form in every_form * rounds
    ]
