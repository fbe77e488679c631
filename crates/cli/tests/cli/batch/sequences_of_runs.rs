//! Whatever runs, edits and kills came before, a folder ends as a clean run leaves it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use crate::support::*;

const SEEDS: u64 = 4;
const STEPS: usize = 14;
const BATCH: &str = "in --aov depth -o";

struct History {
    folder: Folder,
    random: fastrand::Rng,
    /// The names of the inputs. None is ever used again.
    inputs: Vec<String>,
    names_given: usize,
    foreign: BTreeMap<PathBuf, Vec<u8>>,
}

impl History {
    fn new(seed: u64) -> Self {
        let mut this = Self {
            folder: Folder::new(),
            random: fastrand::Rng::with_seed(seed),
            inputs: Vec::new(),
            names_given: 0,
            foreign: BTreeMap::new(),
        };
        this.edit_material();
        (0..4).for_each(|_| this.add_input());
        this
    }

    fn step(&mut self) {
        let index = self.random.usize(..self.inputs.len());
        let input = self.inputs[index].clone();
        let step = self.random.u8(..14);
        println!("step {step}, with {input}");
        match step {
            0 => self.add_input(),
            1 | 2 => self.edit(&input),
            3 => self.edit_material(),
            4 => {
                self.inputs[index] = self.new_name();
                self.folder.rename(&format!("in/{input}"), &format!("in/{}", self.inputs[index]));
            }
            5 => self.folder.write(&format!("in/{input}"), "f 1 2 3"),
            6 => _ = fs::remove_file(self.folder.path(&format!("out/{input}/000.depth.npy"))),
            7 => {
                let places = [".partial/draft".into(), "notes".into(), format!("{input}/001.png")];
                let (name, bytes) = (self.random.choice(places).unwrap(), [self.random.u8(1..)]);
                self.folder.write(&format!("out/{name}"), bytes);
                self.foreign.insert(name.into(), bytes.into());
            }
            _ => self.run(step.is_multiple_of(2)),
        }
    }

    fn new_name(&mut self) -> String {
        self.names_given += 1;
        format!("{}.obj", self.names_given)
    }

    fn add_input(&mut self) {
        let name = self.new_name();
        self.edit(&name);
        self.inputs.push(name);
    }

    /// This edit, like each edit of the material, keeps the file's length.
    fn edit(&mut self, input: &str) {
        let corner = format!("v {} 0 0", self.random.u8(1..10));
        self.folder.write(&format!("in/{input}"), TRIANGLE.replace("v 1 0 0", &corner));
    }

    fn edit_material(&mut self) {
        self.folder.write("in/m.mtl", format!("newmtl m\nKd 1 0.{} 0\n", self.random.u8(..10)));
    }

    fn run(&mut self, is_killed: bool) {
        let count = self.random.u8(..4);
        let shard = if count < 2 {
            String::new()
        } else {
            format!("--shard {}/{count}", self.random.u8(..count))
        };
        let mut command = self.folder.batch_command(&format!("{BATCH} out {shard}"));
        if !is_killed {
            let outcome = run(&mut command);
            return assert!(outcome.stdout.contains("were done earlier"), "{}", outcome.stderr);
        }
        // Most of a run is its start, so the kill waits for some changes in the folder.
        let mut running = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let (mut changes_left, mut seen) = (self.random.u8(1..16), Vec::new());
        while changes_left > 0 && running.try_wait().unwrap().is_none() {
            let now = listing(&self.folder.path("out"));
            changes_left -= u8::from(now != seen);
            seen = now;
            std::thread::sleep(Duration::from_micros(200));
        }
        running.kill().and_then(|()| running.wait()).unwrap();
    }

    fn assert_ends_clean(mut self) {
        // A broken input keeps its old outputs, which a clean run never had.
        for input in self.inputs.clone() {
            if !self.folder.text(&format!("in/{input}")).contains("mtllib") {
                self.edit(&input);
            }
        }
        for output in ["out", "clean"] {
            self.folder.batch(&format!("{BATCH} {output}")).exits(0, "");
        }
        self.foreign.append(&mut self.folder.tree("clean"));
        assert_same_files(&self.folder.tree("out"), &self.foreign);
    }
}

/// The paths below a folder that a run is changing.
fn listing(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| listing(&path).into_iter().chain([path])).collect()
}

#[test]
fn any_sequence_of_batches_edits_kills_and_shards_ends_as_a_clean_run() {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut history = History::new(seed);
        history.run(false);
        (0..STEPS).for_each(|_| history.step());
        history.assert_ends_clean();
    }
}
