//! Terraform Stacks.

use crate::{coder::Role, fixture::Fixture};

const MODULES: &str = r#"
#- app/main.tf
terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}
variable "name" { type = string }
variable "size" {
  type    = number
  default = 1
}
resource "random_pet" "name" {}
output "url" { value = var.name }
#- inner/main.tfcomponent.hcl
variable "region" { type = string }
output "zone" {
  type  = string
  value = "${var.region}a"
}
#- providers.tfstack.hcl
required_providers {
  random = { source = "hashicorp/random" }
  other  = { source = "acme/other" }
}
provider "random" "main" {}
provider "other" "main" {}
provider "terraform" "main" {}
"#;

fn with_modules(text: &str) -> Fixture {
    let fixture = Fixture::new(text).unabridged();
    fixture.add(MODULES);
    fixture
}

#[test]
fn a_sound_stack_has_no_fault() {
    with_modules(
        r#"
        #- main.tfcomponent.hcl
        variable "regions" { type = set(string) }
        locals { first = one(var.regions) }
        provider "random" "each" {
          for_each = var.regions
          config { seed = each.value }
        }
        component "app" {
          for_each   = var.regions
          source     = "./app"
          inputs     = { name = "${each.key}-${stack.inner.zone}" }
          providers  = { random = provider.random.each[each.key] }
          depends_on = [stack.inner]
        }
        component "remote" {
          source  = "acme/app/aws"
          version = "1.0.0"
          inputs  = { any = [for it in component.app : it.url] }
        }
        stack "inner" {
          source = "./inner"
          inputs = { region = local.first }
        }
        removed {
          for_each  = toset(["old"])
          from      = component.gone[each.key]
          source    = "./app"
          providers = { random = provider.random.main }
        }
        output "any" {
          type  = string
          value = component.remote.any
        }
        #- main.tfdeploy.hcl
        identity_token "aws" { audience = ["aws"] }
        store "varset" "all" { id = "1" }
        deployment_auto_approve "safe" {
          check { condition = context.plan.changes.remove == 0 }
        }
        deployment "eu" {
          inputs = { regions = [store.varset.all.region, identity_token.aws.jwt] }
        }
        "#,
    )
    .check();
}

#[test]
fn names_are_declared_and_in_scope() {
    with_modules(
        r#"
        #- main.tfcomponent.hcl
        variable "name" {}
        #         ^^^^ error: missing-argument: `type`
        locals {
          a = [var.nme, local.b, component.ap, stack.iner, provider.random.man]
        #      ^^^^^^^ error: undeclared-reference: no variable `var.nme` in this stack; did you mean `var.name`
        #               ^^^^^^^ error: undeclared-reference
        #                        ^^^^^^^^^^^^ error: undeclared-reference: did you mean `component.app`
        #                                      ^^^^^^^^^^ error: undeclared-reference: no embedded stack
        #                                                  ^^^^^^^^^^^^^^^^^^^ error: undeclared-reference: `provider.random.main`
          c = [each.key, count.index, self, component.app.ur, stack.inner.zon]
        #      ^^^^^^^^ error: out-of-scope-reference
        #                ^^^^^^^^^^^ error: out-of-scope-reference: only in a module
        #                             ^^^^ error: out-of-scope-reference
        #                                                 ^^ error: undeclared-reference: did you mean `url`
        #                                                                 ^^^ error: undeclared-reference: did you mean `zone`
        }
        provider "randm" "a" {}
        #         ^^^^^ error: missing-provider: did you mean `random`
        component "app" {
          source    = "./app"
          inputs    = { name = "a" }
          providers = { random = provider.random.main }
        }
        stack "inner" {
        #      ^^^^^ error: invalid-module-call: must set `region`
          source = "./inner"
        }
        stack "none" { source = "./app" }
        #                       ^^^^^^^ error: invalid-module-call: holds no stack
        "#,
    )
    .check();
}

#[test]
fn calls_fit_what_they_call() {
    with_modules(
        r#"
        #- main.tfcomponent.hcl
        variable "count" { type = number }
        component "a" {
        #          ^ error: invalid-module-call: must set `name`
          source    = "./app"
          inputs    = { nam = "a", size = "large" }
        #               ^^^ warning: invalid-module-call: did you mean `name`
        #                                 ^^^^^^^ error: invalid-variable-value
          providers = { random = provider.random.main }
        }
        component "b" {
        #          ^ error: invalid-module-call: must give its module `hashicorp/random`
          source = "./app"
          inputs = merge({ name = "b" })
        }
        component "c" {
          source    = "./app"
          inputs    = { name = "c" }
          providers = { random = provider.other.main }
        #                        ^^^^^^^^^^^^^^^^^^^ error: invalid-module-call: this configures `acme/other`
        }
        #- main.tfdeploy.hcl
        deployment "a" {
        #           ^ warning: invalid-module-call: must set `count`
        }
        deployment "b" {
          inputs = { count = "many" }
        #                    ^^^^^^ warning: invalid-variable-value
        }
        "#,
    )
    .check();
}

#[test]
fn a_component_is_no_template() {
    let fixture = Fixture::template(
        r#"
        resource "coder_app" "a" { slug = "same" }
        resource "coder_app" "b" { slug = "same" }
        #- stack/main.tfcomponent.hcl
        component "a" {
          source    = "../"
          providers = local.providers
        }
        locals { providers = {} }
        "#,
    );
    fixture.check();
    assert_eq!(fixture.analyses()[0].root.role, Role::Component);
}
