//! Workspaces to measure on. Each gets a folder of its own under `folder`.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Map, json};

pub const FIRST_TEMPLATE: &str = "templates/0000/main.tf";
pub const SHARED_MODULE: &str = "modules/service/main.tf";

const TEMPLATE: &str = include_str!("template.tf");
const MODULE: &str = include_str!("module.tf");
const AGENT: &str = r#"
terraform {
  required_providers { coder = { source = "coder/coder" } }
}
resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
}
resource "terraform_data" "machine" {
  input = coder_agent.main.init_script
}
"#;

fn write(path: PathBuf, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

pub fn template(folder: PathBuf, text: &str) -> io::Result<PathBuf> {
    write(folder.join("main.tf"), &[AGENT, text].concat())?;
    Ok(folder)
}

fn script(name: &str, repetition: &str) -> String {
    format!(
        "resource \"coder_script\" \"{name}\" {{\n  {repetition}\n  agent_id = coder_agent.main.id\n  \
         display_name = \"{name}\"\n  script = \"./{name}.sh\"\n  run_on_start = true\n}}\n"
    )
}

fn order(name: &str, repetition: &str, run: &str, after: &str) -> String {
    format!(
        "data \"coder_script_order\" \"{name}\" {{\n  {repetition}\n  rule {{\n    \
         run = [\"{run}\"]\n    after = [\"{after}\"]\n  }}\n}}\n"
    )
}

/// Templates that all call one local module.
pub fn repository(folder: &Path, templates: usize) -> io::Result<PathBuf> {
    let folder = folder.join(format!("repository-{templates}"));
    write(folder.join(SHARED_MODULE), MODULE)?;
    for number in (0..templates).map(|number| format!("{number:04}")) {
        let path = folder.join("templates").join(&number).join("main.tf");
        write(path, &TEMPLATE.replace("NUMBER", &number))?;
    }
    Ok(folder)
}

pub fn large_template(folder: &Path, size: usize) -> io::Result<PathBuf> {
    let step = |n: usize| {
        let call = format!(
            "module \"m{n}\" {{\n  source = \"./modules/service\"\n  agent_id = coder_agent.main.id\n  \
             name = \"service-{n}\"\n  port = {n}\n}}\n"
        );
        let rule =
            order(&format!("o{n}"), "", &format!("module.m{n}"), &format!("coder_script.s{n}"));
        [script(&format!("s{n}"), ""), call, rule].concat()
    };
    let folder = folder.join(format!("large-{size}"));
    write(folder.join(SHARED_MODULE), MODULE)?;
    template(folder, &(0..size).map(step).collect::<String>())
}

pub fn product(folder: &Path, run: usize, after: usize) -> io::Result<PathBuf> {
    let text = [
        script("run", &format!("count = {run}")),
        script("after", &format!("count = {after}")),
        order("all", "", "coder_script.run", "coder_script.after"),
    ];
    template(folder.join(format!("product-{run}")), &text.concat())
}

pub fn chain(folder: &Path, length: usize) -> io::Result<PathBuf> {
    let (run, after) =
        ("coder_script.step[${count.index + 1}]", "coder_script.step[${count.index}]");
    let text = [
        script("step", &format!("count = {length}")),
        order("chain", &format!("count = {length} - 1"), run, after),
    ];
    template(folder.join("chain"), &text.concat())
}

pub fn references(folder: &Path, blocks: usize) -> io::Result<PathBuf> {
    let block = |n: usize| {
        let earlier = [n - 1, n / 2, n / 3].map(|it| format!("terraform_data.d{it}.id")).join(", ");
        format!("resource \"terraform_data\" \"d{n}\" {{\n  input = [{earlier}]\n}}\n")
    };
    let first = "resource \"terraform_data\" \"d0\" {}\n".to_owned();
    let text: String = [first].into_iter().chain((1..blocks).map(block)).collect();
    template(folder.join(format!("references-{blocks}")), &text)
}

/// A template with one script, and a plan that other resources make large.
pub fn planned(folder: &Path, megabytes: usize) -> io::Result<PathBuf> {
    let count = megabytes * 1000;
    let text = script("start", "")
        + "data \"coder_workspace_owner\" \"me\" {}\n"
        + "resource \"terraform_data\" \"bulk\" { count = length(data.coder_workspace_owner.me.groups) }\n";
    let folder = folder.join(format!("plan-{megabytes}"));
    let template = template(folder.join("template"), &text)?;

    let block = |kind: &str, name: &str| json!({"address": format!("{kind}.{name}"), "mode": "managed", "type": kind, "name": name});
    let blocks = [
        block("coder_script", "start"),
        block("terraform_data", "bulk"),
        block("terraform_data", "machine"),
        block("coder_agent", "main"),
    ];
    let [mut script, mut bulk, machine, agent] = blocks.clone();
    script["values"] = json!({"run_on_start": true, "run_on_stop": false});
    bulk["values"] = json!({"input": vec!["a value of some length"; 35]});

    let mut plan = BufWriter::new(File::create(folder.join("plan.json"))?);
    let configuration = json!({"root_module": {"resources": blocks}});
    write!(plan, r#"{{"format_version":"1.2","terraform_version":"1.15.0","#)?;
    write!(plan, r#""planned_values":{{"root_module":{{"resources":[{script},{machine},{agent}"#)?;
    for index in 0..count {
        bulk["address"] = format!("terraform_data.bulk[{index}]").into();
        bulk["index"] = index.into();
        write!(plan, ",{bulk}")?;
    }
    write!(plan, r#"]}}}},"configuration":{configuration}}}"#)?;
    plan.flush()?;
    Ok(template)
}

/// One parameter whose options come from a YAML file, and an app that reads it.
pub fn yaml_options(folder: &Path, entries: usize) -> io::Result<PathBuf> {
    let folder = folder.join(format!("yaml-{entries}"));
    let entry = |n| format!("- name: Image {n}\n  value: image-{n}\n");
    write(folder.join("images.yaml"), &(0..entries).map(entry).collect::<String>())?;
    let images = r#"yamldecode(file("${path.module}/images.yaml"))"#;
    template(folder, &(parameter(images) + &apps(1)))
}

/// Every app rests on the choice.
pub fn choices(folder: &Path, app_count: usize, options: usize) -> io::Result<PathBuf> {
    let all = format!(
        r#"[for n in range({options}) : {{ name = "Image ${{n}}", value = "image-${{n}}" }}]"#
    );
    template(folder.join("choices"), &(parameter(&all) + &apps(app_count)))
}

fn parameter(options: &str) -> String {
    format!(
        "data \"coder_parameter\" \"image\" {{\n  name = \"image\"\n  default = \"image-0\"\n  \
         dynamic \"option\" {{\n    for_each = {options}\n    content {{\n      \
         name = option.value.name\n      value = option.value.value\n    }}\n  }}\n}}\n"
    )
}

fn apps(count: usize) -> String {
    format!(
        "resource \"coder_app\" \"web\" {{\n  count = {count}\n  agent_id = coder_agent.main.id\n  \
         slug = \"${{data.coder_parameter.image.value}}-${{count.index}}\"\n}}\n"
    )
}

pub fn misspelt_selectors(folder: &Path, count: usize) -> io::Result<PathBuf> {
    let step = |n| {
        script(&format!("install_{n}"), "")
            + &order(&format!("o{n}"), "", "coder_script.last", &format!("coder_script.instal_{n}"))
    };
    let text = script("last", "") + &(0..count).map(step).collect::<String>();
    template(folder.join(format!("misspelt-{count}")), &text)
}

pub fn errors_in_one_line(folder: &Path, count: usize) -> io::Result<PathBuf> {
    let folder = template(folder.join(format!("one-line-{count}")), "")?;
    let locals = (0..count).map(|n| (format!("l{n}"), json!(format!("${{var.missing_{n}}}"))));
    write(folder.join("locals.tf.json"), &json!({"locals": Map::from_iter(locals)}).to_string())?;
    Ok(folder)
}

pub fn variable_entries(folder: &Path, count: usize) -> io::Result<PathBuf> {
    let each = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let declared = each(|n| format!("variable \"v{n}\" {{ type = number }}\n"));
    let folder = template(folder.join(format!("tfvars-{count}")), &declared)?;
    write(folder.join("terraform.tfvars"), &each(|n| format!("v{n} = {n}\n")))?;
    Ok(folder)
}

pub fn ignore_comments(folder: &Path, count: usize) -> io::Result<PathBuf> {
    let local = |n| format!("  l{n} = var.missing_{n} # coder-ls-ignore: undeclared-reference\n");
    let text = format!("locals {{\n{}}}\n", (0..count).map(local).collect::<String>());
    template(folder.join(format!("ignores-{count}")), &text)
}

pub fn test_files(folder: &Path, count: usize) -> io::Result<PathBuf> {
    let folder = folder.join(format!("tests-{count}"));
    let module = "variable \"name\" { type = string }\noutput \"name\" { value = var.name }\n";
    write(folder.join("main.tf"), module)?;
    for n in 0..count {
        let run = format!(
            "run \"r{n}\" {{\n  variables {{ name = \"n{n}\" }}\n  assert {{\n    \
             condition = output.name == \"n{n}\"\n    error_message = \"It differs.\"\n  }}\n}}\n"
        );
        write(folder.join(format!("case_{n}.tftest.hcl")), &run)?;
    }
    Ok(folder)
}

/// Each unit wants the one before it.
pub fn sync_units(folder: &Path, count: usize) -> io::Result<PathBuf> {
    let unit = |n| {
        let want = format!("coder exp sync want u{} u{n}\n", n + 1);
        format!("{want}coder exp sync start u{n}\ncoder exp sync complete u{n}\n")
    };
    long_script(folder.join(format!("sync-{count}")), (0..count).map(unit))
}

pub fn faulty_lines(folder: &Path, pairs: usize) -> io::Result<PathBuf> {
    let pair = |n| format!("echo $$HOME_{n}\nstep_{n} 2>1\n");
    long_script(folder.join(format!("faulty-{pairs}")), (0..pairs).map(pair))
}

fn long_script(folder: PathBuf, lines: impl Iterator<Item = String>) -> io::Result<PathBuf> {
    let heredoc = format!("<<EOT\n#!/bin/bash\n{}EOT", lines.collect::<String>());
    template(folder, &script("long", "").replace("\"./long.sh\"", &heredoc))
}

/// Each fix renames an argument, and so has to line up its block.
pub fn fixable_findings(folder: &Path, count: usize) -> io::Result<PathBuf> {
    let block = |n| {
        format!(
            "resource \"coder_env\" \"e{n}\" {{\n  agent_id = coder_agent.main.id\n  \
             name     = \"E{n}\"\n  valu     = \"x\"\n}}\n"
        )
    };
    template(folder.join(format!("fixable-{count}")), &(0..count).map(block).collect::<String>())
}

/// A template with a tfvars file, in a Git repository. The other files are not checked out.
pub fn in_monorepo(folder: &Path, other_files: usize) -> io::Result<PathBuf> {
    let top = folder.join(format!("monorepo-{other_files}"));
    let template = template(top.join("template"), "variable \"size\" { type = number }\n")?;
    write(template.join("terraform.tfvars"), "size = 1\n")?;
    let git = |arguments: &str, input: Stdio| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=bench", "-c", "user.email=bench@example.com"]);
        let output = command.args(arguments.split(' ')).current_dir(&top).stdin(input).output()?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
            false => Err(io::Error::other(format!("`git {arguments}` failed"))),
        }
    };
    git("init", Stdio::null())?;
    let blob = git("hash-object -w --stdin", Stdio::null())?;
    let list = top.join(".git/other-files");
    let mut entries = BufWriter::new(File::create(&list)?);
    for n in 0..other_files {
        writeln!(entries, "100644 {blob}\tsrc/package_{:04}/file_{n:06}.go", n / 100)?;
    }
    entries.flush()?;
    git("update-index --index-info", File::open(list)?.into())?;
    git("add template", Stdio::null())?;
    git("commit --allow-empty --no-gpg-sign --no-verify -m Start", Stdio::null())?;
    Ok(template)
}

/// One variable's list, with more elements than a value may have.
pub fn huge_variable(folder: &Path, name: &str, mebibytes: usize) -> io::Result<PathBuf> {
    let declaration = "variable \"all\" { type = list(number) }\n";
    let folder = template(folder.join(format!("huge-{name}")), declaration)?;
    let (start, end) = if name.ends_with(".json") { (r#"{"all":"#, "}") } else { ("all = ", "\n") };
    // In pieces, since a child's peak memory starts from that of this process.
    let mut file = File::create(folder.join(name))?;
    write!(file, "{start}[")?;
    (0..mebibytes << 4).try_for_each(|_| file.write_all("1,".repeat(1 << 15).as_bytes()))?;
    write!(file, "1]{end}")?;
    Ok(folder)
}
