//! A scratch folder to run the binary in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_nonvac");

/// Settings under which a run on [`blobs`] takes a moment. They are dotted, so that other keys can follow.
pub const SMALL: &str = "data.source = 'blobs.csv'\ntrain.batch_size = 20\ncertify.passes = 2\n";

/// A CSV file of three well separated classes in six dimensions, with a header and the label last.
pub fn blobs(rows: usize) -> String {
    seeded_blobs(rows, 0)
}

/// Other rows from the same distribution.
pub fn fresh_blobs(rows: usize) -> String {
    seeded_blobs(rows, 1)
}

fn seeded_blobs(rows: usize, seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let mut text = "a,b,c,d,e,f,label\n".to_owned();
    for row in 0..rows {
        let class = row % 3;
        for feature in 0..6 {
            text += &format!("{:.4},", f64::from(feature % 3 == class) + random.random_range(-0.5..0.5));
        }
        text += ["red\n", "green\n", "blue\n"][class];
    }
    text
}

/// A CSV file of two classes without a header, in which no value is zero.
pub fn wide_table(rows: usize, features: usize) -> String {
    let cells = |row: usize| (0..features).map(move |column| ["1,", "2,"][usize::from(column % rows == row)]);
    (0..rows).flat_map(|row| cells(row).chain([["x\n", "y\n"][row % 2]])).collect()
}

pub struct Sandbox {
    folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    /// With `blobs.csv`, and `e.toml` made of [`SMALL`] and `settings`.
    pub fn with_experiment(settings: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("blobs.csv", blobs(300));
        sandbox.write("e.toml", format!("{SMALL}{settings}"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        nonvac_experiment::write_atomically(&self.path(name), content.as_ref()).unwrap();
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut json = serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap();
        edit(&mut json);
        self.write(name, json.to_string());
    }

    pub fn copy_folder(&self, from: &Path, to: impl AsRef<Path>) {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let target = to.as_ref().join(entry.file_name());
            if entry.path().is_dir() {
                self.copy_folder(&entry.path(), target);
            } else {
                self.write(target.to_str().unwrap(), fs::read(entry.path()).unwrap());
            }
        }
    }

    /// The binary with `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        self.command_under(&[], arguments)
    }

    /// The same, started by a program such as `sh -c`. Runs go to flex, even in a build that has other backends.
    pub fn command_under(&self, wrapper: &[&str], arguments: &str) -> Command {
        let mut words: Vec<&str> =
            wrapper.iter().copied().chain([PROGRAM]).chain(arguments.split_whitespace()).collect();
        if cfg!(feature = "flex") && arguments.starts_with("run") && !arguments.contains("--backend") {
            words.push("--backend=flex");
        }
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.folder.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn nonvac(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// The number of checkpoints in the folder `runs`, without the file that proves it writable.
    pub fn stages(&self) -> usize {
        let files = fs::read_dir(self.path("runs/.stages")).into_iter().flatten().flatten();
        files.filter(|file| !file.file_name().to_string_lossy().starts_with('.')).count()
    }

    /// Each finished run in the folder `out`, by id. Panics at a record that is half written or lacks its net.
    pub fn finished(&self, out: &str) -> BTreeMap<String, Finished> {
        let folders = fs::read_dir(self.path(out)).into_iter().flatten().map(|entry| entry.unwrap().path());
        let read = |folder: PathBuf| {
            let mut record: Value = serde_json::from_slice(&fs::read(folder.join("record.json")).unwrap()).unwrap();
            record["seconds"].take();
            let weights =
                ["net", "prior", "init"].map(|name| fs::read(folder.join(format!("{name}.safetensors"))).ok());
            assert!(weights[0].is_some(), "{} has a record but no net", folder.display());
            (record["id"].as_str().unwrap().to_owned(), Finished { record, weights })
        };
        folders.filter(|folder| folder.join("record.json").exists()).map(read).collect()
    }
}

/// All of a run that must repeat bit for bit: its record but for the times, and its net, prior and initialisation.
#[derive(Debug, PartialEq)]
pub struct Finished {
    pub record: Value,
    pub weights: [Option<Vec<u8>>; 3],
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, part: &str) -> Self {
        assert!(self.stdout.contains(part), "{part:?} is not in standard output:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn notes(self, part: &str) -> Self {
        assert!(self.stderr.contains(part), "{part:?} is not in standard error:\n{}", self.stderr);
        self
    }

    /// Standard output as one JSON value a line.
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
