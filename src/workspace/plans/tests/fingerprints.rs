//! Which facts an edit drops.

use itertools::Itertools;

use crate::{facts::fingerprint, fixture::Fixture};

const TEMPLATE: &str = r#"
variable "team" {
  description = "The team"
  default     = "core"
}
variable "region" { default = "north" }
variable "unused" { default = "unused" }
locals {
  names = [var.team, "fixed"]
  spare = "spare"
}
provider "cloud" { region = var.region }
provider "cloud" {
  alias  = "other"
  region = "south"
}
data "cloud_zones" "all" { state = "up" }
data "coder_parameter" "size" {
  name    = "size"
  icon    = "ruler"
  default = "2"
}
resource "coder_script" "local" {
  for_each     = toset(true ? local.names : [data.coder_parameter.size.value])
  run_on_start = true
  script       = "echo local"
}
resource "coder_script" "zones" { for_each = data.cloud_zones.all.names }
resource "coder_script" "file" { count = length(file("${path.module}/list.txt")) }
resource "coder_script" "set" { for_each = fileset(".", "hooks/*") }
resource "coder_script" "output" { count = module.child["a"].size }
module "child" {
  source   = "./child"
  for_each = toset(["a"])
  copies   = 3
  label    = "label"
}
module "remote" {
  source   = "example.com/a/b/c"
  version  = "1.0.0"
  agent_id = coder_agent.main.id
}
data "coder_script_order" "boot" {
  depends_on = [coder_script.local]
  rule { run = ["coder_script.zones"] }
}
#- child/main.tf
variable "copies" {}
variable "label" {}
resource "coder_script" "inner" { count = var.copies }
output "size" { value = 4 }
output "other" { value = "other output" }
#- terraform.tfvars
unused = "set"
#- list.txt
first
#- hooks/a.sh
hook
"#;

const LOCAL: &str = "coder_script.local data.coder_script_order.boot:content";
const CHILD: &str = "coder_script.output module.child module.child.coder_script.inner";

/// The blocks whose keys go stale, and with `:content` those of which only the rest does.
fn dropped(before: &str, after: &str) -> String {
    let [before, after] = [before, after]
        .map(|text| fingerprint::take(&Fixture::template(text).analysis().root, "key"));
    assert!(before.values().all(|it| it.keys.is_some()));
    let changed = before.iter().filter_map(|(address, then)| match after.get(address) {
        Some(now) if now == then => None,
        Some(now) if now.keys == then.keys => Some(format!("{address}:content")),
        _ => Some(address.clone()),
    });
    changed.collect_vec().join(" ")
}

#[test]
fn an_edit_drops_exactly_the_facts_behind_it() {
    let cases = [
        ("locals {", "# A comment\nlocals {", ""),
        ("[var.team, ", "[\n  var.team, # A comment\n", ""),
        ("echo local", "echo ${local.spare}", ""),
        ("The team", "A team", ""),
        ("ruler", "scale", ""),
        (r#""spare""#, r#""other""#, ""),
        (r#""spare""#, r#""spare" +"#, ""),
        (r#"unused = "set""#, r#"unused = "other""#, ""),
        (r#"unused = "set""#, r#"team = "core""#, ""),
        ("south", "west", "module.remote:content"),
        (r#"= "label""#, r#"= "other""#, ""),
        ("other output", "changed", ""),
        ("hook\n", "changed\n", ""),
        ("fixed", "changed", LOCAL),
        (r#""fixed"]"#, r#""fixed" +]"#, LOCAL),
        (r#""fixed""#, "local.names[0]", LOCAL),
        ("core", "changed", LOCAL),
        (r#"unused = "set""#, r#"team = "changed""#, LOCAL),
        (r#"default = "2""#, r#"default = "3""#, LOCAL),
        ("#- list.txt", "#- override.tf\nlocals { names = [] }\n#- list.txt", LOCAL),
        ("run_on_start = true", "run_on_start = false", "coder_script.local:content"),
        ("rule { run", "rule { after", "data.coder_script_order.boot:content"),
        (r#""up""#, r#""down""#, "coder_script.zones"),
        (r#"state = "up""#, "provider = cloud.other", "coder_script.zones"),
        ("north", "east", "coder_script.zones module.remote:content"),
        ("first", "second", "coder_script.file"),
        ("#- list.txt", "#- moved.txt", "coder_script.file"),
        ("hooks/a.sh", "hooks/b.sh", "coder_script.set"),
        ("value = 4", "value = 5", "coder_script.output"),
        ("copies   = 3", "copies   = 4", "module.child.coder_script.inner"),
        (r#"toset(["a"])"#, r#"toset(["a", "b"])"#, CHILD),
        ("1.0.0", "1.1.0", "module.remote"),
        ("agent_id =", "folder =", "module.remote:content"),
    ];
    let differences = cases.iter().filter_map(|&(old, new, expected)| {
        assert!(TEMPLATE.contains(old), "{old}");
        let found = dropped(TEMPLATE, &TEMPLATE.replacen(old, new, 1));
        (found != expected).then(|| format!("`{old}` to `{new}` drops `{found}`"))
    });
    assert_eq!(differences.collect_vec(), [""; 0]);
}

#[test]
fn line_endings_drop_nothing() {
    let (configuration, _) = TEMPLATE.split_once("#- ").unwrap();
    let saved = format!("\u{feff}{}", configuration.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(dropped(configuration, &saved), "");
}

#[test]
fn a_path_that_only_the_plan_knows_may_be_any_file() {
    let template = r#"
data "coder_workspace_owner" "me" {}
resource "coder_script" "a" { count = file("users/${data.coder_workspace_owner.me.name}") }
#- users/default
1
"#;
    assert_eq!(dropped(template, &template.replace('1', "2")), "coder_script.a");
    assert_eq!(dropped(template, &template.replace("data \"", "# A comment\ndata \"")), "");
}

#[test]
fn the_hashes_depend_on_the_key() {
    let fixture = Fixture::template(TEMPLATE);
    let root = fixture.analysis().root;
    let [one, other] = ["one", "other"].map(|key| fingerprint::take(&root, key));
    assert!(one.values().zip(other.values()).all(|(one, other)| one.keys != other.keys));
}
