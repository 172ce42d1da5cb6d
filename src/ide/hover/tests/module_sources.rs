use expect_test::expect;

use super::answer;
use crate::ide::tests::Cursors;

#[test]
fn a_source_shows_its_versions_and_its_page() {
    let cursors = Cursors::new(
        r#"
        module "a" {
          source  = "registry.coder.com/§coder/zed/coder"
          version = "~> 6.0"
        }
        module "b" { §source = "registry.coder.com/modules/nodejs/coder" }
        module "c" { source = "§one/two/aws" }
        module "d" { source = "§example.com/one/two/aws" }
        "#,
    );
    let versions = ["6.1.0", "7.2.3"];
    cursors.fixture.download(
        "registry.coder.com/coder/zed/coder",
        "~> 6.0",
        &versions,
        "locals {}",
    );
    expect![[r#"
        --- on source  = "registry.coder.com/coder/zed/coder"
        [`registry.coder.com/coder/zed/coder`](https://registry.coder.com/modules/coder/zed)

        Version 6.1.0 is in use. The newest known is 7.2.3.
        --- on source = "registry.coder.com/modules/nodejs/coder"
        [`registry.coder.com/modules/nodejs/coder`](https://registry.coder.com/modules/thezoker/nodejs)

        It is not downloaded.
        --- on source = "one/two/aws"
        [`registry.terraform.io/one/two/aws`](https://registry.terraform.io/modules/one/two/aws)

        It is not downloaded.
        --- on source = "example.com/one/two/aws"
        `example.com/one/two/aws`

        It is not downloaded.
    "#]].assert_eq(&cursors.answers(answer));
}
