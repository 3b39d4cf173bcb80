//! Finds the commit that is being built, for each record's provenance.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

/// A packaged crate carries its commit in a file, and may be unpacked inside someone else's repository.
fn packaged_commit() -> Option<String> {
    let text = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    text.split('"').skip_while(|part| *part != "sha1").nth(2).map(str::to_owned)
}

fn checked_out_commit() -> Option<String> {
    git(&["ls-files", "--error-unmatch", "build.rs"])?;
    let log = git(&["rev-parse", "--git-path", "logs/HEAD"])?;
    if std::path::Path::new(&log).exists() {
        println!("cargo::rerun-if-changed={log}");
    }
    git(&["rev-parse", "HEAD"])
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Setting the variable also spares a developer a rebuild after each commit.
    println!("cargo::rerun-if-env-changed=NONVAC_COMMIT");
    let commit = std::env::var("NONVAC_COMMIT")
        .ok()
        .or_else(packaged_commit)
        .or_else(checked_out_commit)
        .unwrap_or_else(|| "unknown".to_owned());
    println!("cargo::rustc-env=NONVAC_COMMIT={commit}");
}
