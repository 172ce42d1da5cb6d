//! How `diff` reads the earlier version from each kind of checkout.

use std::{fs, path::Path, process::Command};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::{SCRIPTS, run};

const CALL: &str = "module \"disk\" { source = \"../disk\" }\n";
const HOME: &str = "resource \"terraform_data\" \"home\" {}\n";
const LOSS: &str = "lose `module.disk.terraform_data.home";
/// Each byte of `key.txt`, and each line end of the heredoc, is part of an address.
const KEYED: &str = r#"resource "terraform_data" "home" {
  for_each = toset([filemd5("${path.module}/key.txt")])
}
locals {
  text = <<-END
    text
  END
}
resource "terraform_data" "cache" { for_each = toset([md5(local.text)]) }
"#;

pub(crate) fn git(folder: impl AsRef<Path>, commands: &str) {
    for arguments in commands.split("; ") {
        let settings =
            "user.name=a user.email=a@example.com commit.gpgsign=false protocol.file.allow=always";
        let mut git = Command::new("git");
        git.args(settings.split(' ').flat_map(|it| ["-c", it])).args(arguments.split(' '));
        let done = git.env_remove("GIT_NO_LAZY_FETCH").current_dir(&folder).output().unwrap();
        assert!(done.status.success(), "{arguments}: {}", String::from_utf8_lossy(&done.stderr));
    }
}

pub(crate) fn write(folder: impl AsRef<Path>, name: &str, content: impl AsRef<[u8]>) {
    let path = folder.as_ref().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub(crate) fn replace(folder: impl AsRef<Path>, name: &str, from: &str, to: &str) {
    let text = fs::read_to_string(folder.as_ref().join(name)).unwrap();
    assert!(text.contains(from), "{text}");
    write(folder, name, text.replace(from, to));
}

/// The template `shop`, which calls the module `disk`, with more files.
fn shop(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in [("shop/scripts.tf", SCRIPTS), ("shop/main.tf", CALL)].iter().chain(files) {
        write(&folder, name, text);
    }
    folder
}

pub(crate) fn committed(files: &[(&str, &str)]) -> TempDir {
    let folder = shop(files);
    git(&folder, "init -b main; add .; commit -m first");
    folder
}

fn check_out_again(folder: &TempDir) {
    fs::remove_dir_all(folder.path().join("disk")).unwrap();
    git(folder, "checkout .");
}

#[track_caller]
fn assert_says(folder: impl AsRef<Path>, against: &str, part: &str) {
    let outcome = run(folder, &format!("diff --against {against}"));
    let said = outcome.output + &outcome.log;
    assert!(said.contains(part), "{said}");
    assert_eq!(said.contains("nothing changes"), part == "nothing changes", "{said}");
}

#[test]
fn a_submodule_is_read_at_its_recorded_commit() {
    let (folder, library) = (shop(&[]), TempDir::new().unwrap());
    write(&library, "main.tf", HOME);
    git(&library, "init; add .; commit -m first");
    let add = format!("submodule add {} disk", library.path().display());
    git(&folder, &format!("init; {add}; add .; commit -m first"));
    assert_says(&folder, "HEAD", "nothing changes");
    replace(&folder, "disk/main.tf", "home", "data");
    assert_says(&folder, "HEAD", LOSS);
    git(&folder, "-C disk commit -am second; commit -am second");
    assert_says(&folder, "HEAD", "nothing changes");
    assert_says(&folder, "HEAD~1", LOSS);
    git(&folder, "rm disk");
    write(&folder, "disk/main.tf", "locals {}\n");
    assert_says(&folder, "HEAD~1", LOSS);

    let clone = TempDir::new().unwrap();
    git(&clone, &format!("clone {} .", folder.path().display()));
    write(&clone, "disk/main.tf", HOME);
    assert_says(&clone, "HEAD", "submodule `disk` is not checked out");
    git(&clone, "-C disk init");
    assert_says(&clone, "HEAD", "submodule `disk` lacks the commit");
}

#[test]
fn a_template_in_a_submodule_is_compared() {
    let (folder, library) = (TempDir::new().unwrap(), committed(&[("disk/main.tf", HOME)]));
    git(&folder, &format!("init; submodule add {} all; commit -m a", library.path().display()));
    assert_says(&folder, "HEAD", "nothing changes");
    replace(&folder, "all/disk/main.tf", "home", "data");
    assert_says(&folder, "HEAD", LOSS);
}

#[test]
fn what_git_does_not_track_is_unknown() {
    let folder = committed(&[("disk/main.tf", HOME), (".gitignore", "disk\n")]);
    assert_says(&folder, "HEAD", "Git does not track `disk`");

    let ignored = [(".gitignore", "made.tf\n*.hcl\n"), ("shop/.terraform.lock.hcl", "")];
    let folder = committed(&[("disk/main.tf", HOME), ignored[0], ignored[1]]);
    write(&folder, "disk/new.tf", "locals {}\n");
    assert_says(&folder, "HEAD", "nothing changes");
    write(&folder, "disk/made.tf", "locals {}\n");
    assert_says(&folder, "HEAD", "Git does not track `disk/made.tf`");
}

#[cfg(unix)]
#[test]
fn a_module_behind_an_ignored_link_is_unknown() {
    let folder = committed(&[("library/main.tf", HOME), (".gitignore", "disk\n")]);
    std::os::unix::fs::symlink("library", folder.path().join("disk")).unwrap();
    assert_says(&folder, "HEAD", "Git does not track `disk`");
    git(&folder, "add -f disk; commit -m link");
    replace(&folder, "library/main.tf", "home", "data");
    assert_says(&folder, "HEAD", LOSS);
}

#[test]
fn a_partial_clone_is_compared_once_it_has_the_objects() {
    let origin = committed(&[("disk/main.tf", HOME)]);
    replace(&origin, "disk/main.tf", "home", "data");
    git(&origin, "commit -am second; config uploadpack.allowFilter true");
    for filter in ["blob:none", "tree:0"] {
        let clone = TempDir::new().unwrap();
        git(&clone, &format!("clone --filter={filter} file://{} .", origin.path().display()));
        assert_says(&clone, "HEAD", "nothing changes");
        assert_says(&clone, "HEAD~1", "partial clone has not fetched it; run `git diff --stat");
        git(&clone, "diff --stat HEAD~1");
        assert_says(&clone, "HEAD~1", LOSS);
    }
}

#[test]
fn a_name_of_both_a_folder_and_a_revision_is_refused() {
    let folder = committed(&[("disk/main.tf", HOME)]);
    fs::create_dir(folder.path().join("main")).unwrap();
    assert_says(&folder, "main", "write `./main` for the folder, or `main~0` for the revision");
    assert_says(&folder, "main~0", "nothing changes");
    assert_says(&folder, "./main", "`./main` does not have this template");
}

#[test]
fn a_repository_with_sha_256_is_compared() {
    let folder = shop(&[("disk/main.tf", HOME)]);
    git(&folder, "init --object-format=sha256; add .; commit -m first");
    assert_says(&folder, "HEAD", "nothing changes");
    replace(&folder, "disk/main.tf", "home", "data");
    assert_says(&folder, "HEAD", LOSS);
}

#[test]
fn what_a_checkout_converts_is_no_change() {
    for (attributes, autocrlf) in [
        ("", true),
        ("* text eol=crlf", false),
        ("key.txt ident", false),
        ("key.txt working-tree-encoding=UTF-16LE", false),
    ] {
        let folder = committed(&[("disk/main.tf", KEYED), ("disk/key.txt", "$Id$\n")]);
        write(&folder, ".git/info/attributes", attributes);
        git(&folder, &format!("config core.autocrlf {autocrlf}"));
        check_out_again(&folder);
        assert_says(&folder, "HEAD", "nothing changes");

        // Git's note on a file no longer holds once it is written again.
        let key = fs::read(folder.path().join("disk/key.txt")).unwrap();
        assert_ne!(key, b"$Id$\n");
        write(&folder, "disk/key.txt", &key);
        replace(&folder, "disk/main.tf", "locals {", "locals  {");
        assert_says(&folder, "HEAD", "nothing changes");
        write(&folder, "disk/key.txt", key.repeat(2));
        assert_says(&folder, "HEAD", &format!("{LOSS}[\"{}\"]", hex(&md5::Md5::digest(&key))));
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|it| format!("{it:02x}")).collect()
}

#[test]
fn line_ends_count_only_where_git_would_store_them() {
    let folder = committed(&[("disk/main.tf", KEYED), ("disk/key.txt", "a\n")]);
    git(&folder, "config core.autocrlf true");
    replace(&folder, "disk/main.tf", "locals {", "locals  {");
    assert_says(&folder, "HEAD", "nothing changes");
    write(&folder, "disk/key.txt", "a\r\n");
    assert_says(&folder, "HEAD", "nothing changes");
    git(&folder, "config core.autocrlf false");
    assert_says(&folder, "HEAD", LOSS);
}

#[cfg(unix)]
#[test]
fn a_filtered_file_is_unchanged_or_unknown_and_no_filter_runs() {
    let folder = shop(&[("disk/main.tf", HOME), (".gitattributes", "disk/* filter=secret\n")]);
    git(&folder, "init; config filter.secret.clean rev; config filter.secret.smudge rev");
    git(&folder, "add .; commit -m first");
    check_out_again(&folder);
    git(&folder, "config filter.secret.clean >ran; config filter.secret.smudge >ran");
    assert_says(&folder, "HEAD", "nothing changes");
    replace(&folder, "disk/main.tf", "home", "other");
    assert_says(&folder, "HEAD", "the filter `secret`, which is never run");
    assert!(!folder.path().join("ran").exists());
}

#[test]
fn a_pointer_of_lfs_stands_for_the_content_with_its_hash() {
    let hash = hex(&Sha256::digest(HOME));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\n");
    let folder = committed(&[("disk/main.tf", &format!("{pointer}size {}\n", HOME.len()))]);
    write(&folder, "disk/main.tf", HOME);
    assert_says(&folder, "HEAD", "nothing changes");
    replace(&folder, "disk/main.tf", "home", "data");
    assert_says(&folder, "HEAD", "the filter `lfs`");
}
