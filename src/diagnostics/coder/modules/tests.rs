use expect_test::expect;

use crate::{diagnostics::Severity, fixture::Fixture, text::apply_edits};

const ZED: &str = "registry.coder.com/coder/zed/coder";
const VERSIONS: [&str; 4] = ["6.0.0", "6.1.0", "7.2.3", "8.0.0-rc1"];

fn call(source: &str, version: &str) -> String {
    let version =
        if version.is_empty() { String::new() } else { format!("  version = {version}\n") };
    format!("module \"a\" {{\n  source = \"{source}\"\n{version}}}\n")
}

/// Lists each finding, with the lines that its fixes write.
fn findings(fixture: &Fixture) -> String {
    let mut listing = String::new();
    for it in fixture.diagnostics() {
        listing += &format!("{} {} at {}: {}\n", it.severity, it.code, it.span.text(), it.message);
        for fix in &it.fixes {
            let old = fix.edits()[0].span.source.text().to_owned();
            let fixed = apply_edits(&old, &fix.edits());
            let written = fixed.lines().filter(|line| !old.lines().any(|it| it == *line));
            let mark = if fix.is_certain { '!' } else { '>' };
            listing.extend(written.map(|line| format!("  {mark} {}\n", line.trim())));
        }
    }
    listing
}

#[test]
fn hints_with_nothing_cached() {
    let cases = [
        call("git::https://example.com/a.git", ""),
        call("example.com/a/b/c", ""),
        call("registry.coder.com/modules/nodejs/coder", "\"1.0.10\""),
        call("https://registry.coder.com/modules/zed", ""),
        call("not a source", ""),
    ];
    expect![[r#"
        hint module-not-installed at a: `module.a` is not downloaded, so it is unchecked; run `coder-ls get`
        ---
        hint module-not-installed at a: `module.a` is not downloaded, so it is unchecked; run `coder-ls get`
        ---
        hint module-not-installed at a: `module.a` is not downloaded, so it is unchecked; run `coder-ls get`
        hint old-module-address at "registry.coder.com/modules/nodejs/coder": this address is from before Coder's registry had namespaces; the module is now `registry.coder.com/thezoker/nodejs/coder`
          > source = "registry.coder.com/thezoker/nodejs/coder"
        ---
        hint module-not-installed at a: `module.a` is not downloaded, so it is unchecked; run `coder-ls get`
        hint old-module-address at "https://registry.coder.com/modules/zed": this address is from before Coder's registry had namespaces; the module is now `registry.coder.com/coder/zed/coder`
          > source = "registry.coder.com/coder/zed/coder"
        ---
        error invalid-module-call at "not a source": "not a source" is not a module's source; start a folder with `./`, and write a registry's address as [HOST/]NAMESPACE/NAME/SYSTEM
    "#]].assert_eq(&cases.map(|it| findings(&Fixture::template(&it))).join("---\n"));
}

#[test]
fn versions_after_a_fresh_answer() {
    let cases =
        ["", "6.0.0", "~> 6.0", ">= 6.0", "7.2.3", "8.0.0-rc1", "99.0.0", "~> 99.0"].map(|it| {
            let written = if it.is_empty() { String::new() } else { format!("\"{it}\"") };
            let fixture = Fixture::template(&call(ZED, &written));
            fixture.download(ZED, it, &VERSIONS, "locals {}");
            findings(&fixture)
        });
    expect![[r#"
        hint unpinned-module at "registry.coder.com/coder/zed/coder": `module.a` has no `version`, so each push takes the newest release, even a breaking one
          > source  = "registry.coder.com/coder/zed/coder"
          > version = "~> 7.2"
        ---
        hint outdated-module at "6.0.0": `6.0.0` is a major version behind; the newest known is 7.2.3, whose inputs may differ
          > version = "7.2.3"
        ---
        hint outdated-module at "~> 6.0": `~> 6.0` is a major version behind; the newest known is 7.2.3, whose inputs may differ
          > version = "~> 7.2"
        ---
        ---
        ---
        ---
        error unpublished-module at "99.0.0": no version of `registry.coder.com/coder/zed/coder` fits `99.0.0`; the newest is 7.2.3
          > version = "7.2.3"
        ---
        error unpublished-module at "~> 99.0": no version of `registry.coder.com/coder/zed/coder` fits `~> 99.0`; the newest is 7.2.3
          > version = "~> 7.2"
    "#]].assert_eq(&cases.join("---\n"));
}

#[test]
fn an_unknown_module_is_an_error_only_after_a_fresh_answer() {
    let cases = [("coder/code-sever", "1.0.0"), ("coder/codex", "1.0.0"), ("coder/qqq", "2.0.0")];
    let cases = cases.map(|(name, asked)| {
        let source = format!("registry.coder.com/{name}/coder");
        let fixture = Fixture::template(&call(&source, "\"1.0.0\""));
        fixture.download(&source, asked, &[], "");
        findings(&fixture)
    });
    expect![[r#"
        error unpublished-module at "registry.coder.com/coder/code-sever/coder": registry.coder.com has no module `coder/code-sever/coder`; did you mean `registry.coder.com/coder/code-server/coder`?
          > source = "registry.coder.com/coder/code-server/coder"
        ---
        error unpublished-module at "registry.coder.com/coder/codex/coder": registry.coder.com has no module `coder/codex/coder`; did you mean `registry.coder.com/coder-labs/codex/coder`?
          > source = "registry.coder.com/coder-labs/codex/coder"
        ---
        hint module-not-installed at a: `module.a` is not downloaded, so it is unchecked; run `coder-ls get`
    "#]].assert_eq(&cases.join("---\n"));
}

#[test]
fn a_downloaded_module_shows_only_what_is_missing_below_it() {
    let fixture = Fixture::template(&call(ZED, "\"7.2.3\""));
    fixture.download(ZED, "7.2.3", &VERSIONS, &call("registry.coder.com/modules/mux/coder", ""));
    expect![[r#"
        hint module-not-installed at a: in `module.a`: `module.a` is not downloaded, so it is unchecked; run `coder-ls get`
    "#]].assert_eq(&findings(&fixture));
}

#[test]
fn what_a_newer_release_could_cure_is_a_warning() {
    let listing = |written: &str, asked: &str| {
        let fixture = Fixture::template(&format!(
            r#"
            module "a" {{
              source  = "{ZED}"
              version = "{written}"
              other   = 1
            }}
            output "b" {{ value = module.a.url }}
            data "coder_workspace_preset" "c" {{
              name       = "c"
              parameters = {{ size = "1" }}
            }}
            data "coder_script_order" "d" {{
              rule {{
                run   = ["module.a"]
                after = ["coder_script.e"]
              }}
            }}
            resource "coder_script" "e" {{
              agent_id     = coder_agent.main.id
              run_on_start = true
            }}
            "#
        ));
        fixture.download(ZED, asked, &VERSIONS, "variable \"folder\" {}");
        let errors =
            fixture.diagnostics().iter().filter(|it| it.severity == Severity::Error).count();
        (errors, findings(&fixture))
    };
    assert_eq!(listing("~> 7.0", "~> 7.0").0, 3);
    assert_eq!(listing("7.2.3", "~> 7.0").0, 3);
    let (errors, found) = listing("~> 7.0", "7.2.3");
    assert_eq!(errors, 0);
    expect![[r#"
        warning invalid-module-call at a: `module.a` must set `folder`, which has no default (with version 7.2.3 of `module.a`, which may no longer be the newest that fits; run `coder-ls get`)
          > folder  = "a"
        warning invalid-module-call at other: `module.a` has no variable `other` (with version 7.2.3 of `module.a`, which may no longer be the newest that fits; run `coder-ls get`)
        warning undeclared-reference at url: `module.a` has no output `url` (with version 7.2.3 of `module.a`, which may no longer be the newest that fits; run `coder-ls get`)
        warning unknown-preset-parameter at size: no parameter has the `name` "size", so Coder ignores it (with version 7.2.3 of `module.a`, which may no longer be the newest that fits; run `coder-ls get`)
        warning rule-orders-nothing at module.a: `module.a` never matches a script, so it orders nothing (with version 7.2.3 of `module.a`, which may no longer be the newest that fits; run `coder-ls get`)
    "#]].assert_eq(&found);
}
