use std::time::SystemTime;

use expect_test::expect;
use itertools::Itertools;

use crate::{
    diagnostics::Code,
    fixture::Fixture,
    ide::{
        self, CompletionKind, Document, Surroundings, place,
        tests::{
            Cursors,
            edits::{apply, document},
        },
    },
    text::{Edit, Span, apply_edits},
};

fn places(document: &Document<'_>, spans: impl IntoIterator<Item = Span>) -> String {
    spans.into_iter().map(|it| format!("{} `{}`", place(document, &it), it.text())).join(", ")
}

#[test]
fn each_fault_is_marked_and_its_escape_keeps_the_text() {
    let fixture = Fixture::template(
        r#"
        locals { a = templatefile("run.sh", { port = 80, host = "a" }) }
        #- run.sh
        cd ${HOME} ${port} $${KEPT} ${host}
        #    ^^^^ error: invalid-template: `$${`
        cd ${DIR:-/tmp}
        #       ^ error: invalid-template
        curl -w '%{http_code}'
        #          ^^^^^^^^^ error: invalid-template
        #- other.sh
        cd ${HOME}
        "#,
    );
    fixture.check();
    let faults = fixture.diagnostics();
    let edits = faults.iter().flat_map(|it| it.fixes.last().unwrap().edits()).collect_vec();
    let edits = edits.iter().collect_vec();
    let fixed = apply_edits(faults[0].span.source.text(), edits);
    assert_eq!(
        fixed,
        "cd $${HOME} ${port} $${KEPT} ${host}\ncd $${DIR:-/tmp}\ncurl -w '%%{http_code}'\n"
    );
}

#[test]
fn a_file_is_checked_against_each_call_and_instance_that_reads_it() {
    Fixture::template(
        r#"
        locals {
          a = templatefile("run.sh", { port = 80, spare = 1 })
          #                                       ^^^^^ hint: unused-template-variable
          b = templatefile("run.sh", {})
        }
        resource "terraform_data" "each" {
          for_each = { "one.sh" = { one = 1 }, "two.sh" = { two = 2 } }
          input    = templatefile(each.key, each.value)
        }
        #- run.sh
        serve ${port}
        #       ^^^^ error: invalid-template: pass it in this call too
        #- one.sh
        ${one}
        #- two.sh
        ${two}
        "#,
    )
    .check_only(|it| it != Code::MissingArgument);
}

#[test]
fn a_variable_leads_between_the_call_and_the_file() {
    let cursors = Cursors::new(
        r#"
        locals {
          a = templatefile("${path.module}/r§un.sh", { po§rt = 80, db = { host = "a" } })
        }
        #- run.sh
        serve ${p§ort} ${db.§host} po§rt
        %{ for port in [port] }${po§rt}%{ endfor }"#,
    );
    let answers = cursors.answers(|document, offset| {
        let surroundings = Surroundings { link: &|_| "L".into(), now: SystemTime::UNIX_EPOCH };
        let offers = ide::completions(document, offset).into_iter();
        format!(
            "to: {}\nmentions: {}\noffers: {}\n{}",
            places(
                document,
                ide::definition(document, offset).into_iter().flat_map(|it| it.targets)
            ),
            places(document, ide::references(document, offset).into_iter().map(|it| it.span)),
            offers.filter(|it| it.kind != CompletionKind::Function).map(|it| it.label).join(" "),
            ide::hover(document, offset, &surroundings).map(|it| it.markdown).unwrap_or_default(),
        )
    });
    expect![[r#"
        --- to: run.sh:1 ``
        mentions: 
        offers: run.sh
        --- to: run.sh:1 `port`, run.sh:2 `port`
        mentions: main.tf:2 `port`, run.sh:1 `port`, run.sh:2 `port`
        offers: 
        ```terraform
        port = 80
        ```

        From [`main.tf:2`](L).
        --- to: main.tf:2 `port`
        mentions: main.tf:2 `port`, run.sh:1 `port`, run.sh:2 `port`
        offers: port db
        ```terraform
        port = 80
        ```

        From [`main.tf:2`](L).
        --- to: 
        mentions: 
        offers: host
        --- to: 
        mentions: 
        offers:
        --- to: 
        mentions: 
        offers: port db
    "#]]
    .assert_eq(&answers);
}

fn renamed(text: &str, name: &str) -> (Fixture, Result<Vec<Edit>, String>) {
    let fixture = Fixture::template(text);
    let (analyses, (path, offset)) = (fixture.analyses(), fixture.cursor.clone().unwrap());
    let edits = ide::rename(&document(&path, &analyses), offset, name);
    (fixture, edits)
}

#[test]
fn a_rename_reaches_every_call_and_leaves_the_shells_names() {
    let text = r#"
        locals {
          a = templatefile("run.sh", {
            port = 80
            host = "a"
          })
          b = templatefile("run.sh", merge({ host = "b" }, { "port" : 81 }))
          c = templatefile("other.sh", { port = 82 })
        }
        #- run.sh
        port=${po$0rt} $port $${port} ${host} %{ for port in [port] }${port}%{ endfor }
        #- other.sh
        ${port}
        "#;
    let (fixture, edits) = renamed(text, "listen_on");
    expect![[r##"
        #- main.tf
        -    port = 80
        -    host = "a"
        +    listen_on = 80
        +    host      = "a"
        -  b = templatefile("run.sh", merge({ host = "b" }, { "port" : 81 }))
        +  b = templatefile("run.sh", merge({ host = "b" }, { "listen_on" : 81 }))
        #- run.sh
        -port=${port} $port $${port} ${host} %{ for port in [port] }${port}%{ endfor }
        +port=${listen_on} $port $${port} ${host} %{ for port in [listen_on] }${port}%{ endfor }
    "##]]
    .assert_eq(&apply(&fixture, &edits.unwrap()));
}

#[test]
fn a_rename_that_might_miss_a_place_is_refused() {
    for (other, name, reason) in [
        ("1", "host", "passes `host` already"),
        (r#"templatefile("run.sh", local.all)"#, "new", "does not write out `port` itself"),
        (r#"templatefile(uuid(), { port = 1 })"#, "new", "is computed"),
    ] {
        let text = format!(
            "locals {{\n all = {{ port = 1, host = 2 }}\n b = {other}\n a = templatefile(\"run.sh\", {{ po$0rt = 1, host = 2 }})\n}}\n#- run.sh\n${{port}}${{host}}"
        );
        let refusal = renamed(&text, name).1.unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn a_rename_leaves_a_file_alone_whose_hash_a_resource_holds() {
    let renamed = |value: &str| {
        let fixture = Fixture::template(&format!(
            "locals {{ text = templatefile(\"run.sh\", {{ id = coder_agent.main.id }}) }}\n\
             resource \"terraform_data\" \"t\" {{ triggers_replace = {value} }}\n\
             #- run.sh\necho ${{i$0d}}\n"
        ));
        let ((path, offset), analyses) = (fixture.cursor.as_ref().unwrap(), fixture.analyses());
        ide::rename(&document(path, &analyses), *offset, "agent").map(|it| it.len())
    };
    assert_eq!(renamed("sha1(local.text)"), Ok(2));
    for hash in ["filesha1(\"run.sh\")", "[for it in fileset(\".\", \"*.sh\") : filemd5(it)]"] {
        assert!(renamed(hash).is_err_and(|it| it.contains("`terraform_data.t`")), "{hash}");
    }
}
