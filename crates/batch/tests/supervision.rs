//! The supervisor, against workers that misbehave on purpose.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pyrolith_batch::{Error, Input, Manifest, Outcome, Plan, Result, Supervisor};

/// A mock worker. Each input's name tells it how to misbehave.
const WORKER: &str = r#"
    reply() { echo "{\"outputs\": $1, \"warnings\": []}"; }
    [ -e "dead-$0" ] && exit 1
    echo a driver chatters; reply '{"Ok": ["a mock"]}'
    while read -r job; do
        case $job in
        *'"crash"'*) echo last words >&2; kill -SEGV $$ ;;
        *'"oom"'*) kill -KILL $$ ;;
        *'"hang"'*) exec sleep 600 ;;
        *'"lost"'*) reply '{"Err": {"Worker": "the device was lost"}}'; exec sleep 600 ;;
        *'"bystander"'*) mkdir hit 2>/dev/null && kill -KILL $$ ;;
        *'"full"'*) [ -e room ] || { reply '{"Err": {"Run": "no space left"}}'; continue; } ;;
        esac
        for job in out/.pyrolith-staging/*/; do echo picture > "$job/000.png"; done
        reply '{"Ok": ["000.png"]}'
    done
"#;

/// Runs a batch of the inputs `names`, and returns the outcome of each that got a line.
fn run(folder: &Path, workers: usize, names: &str) -> (Result<()>, BTreeMap<String, Outcome>) {
    let inputs: Vec<_> = names
        .split(' ')
        .map(|name| Input { name: name.into(), path: name.into(), searched: None })
        .collect();
    let mut manifest = Manifest::open(&folder.join("out"), None, &BTreeMap::new()).unwrap();
    let command = |number: usize| {
        let mut command = Command::new("sh");
        command.args(["-c", WORKER, &number.to_string()]).current_dir(folder);
        command
    };
    let timeout = Duration::from_secs(if names.contains("hang") { 3 } else { 600 });
    let Plan { inputs, pending } = manifest.plan(inputs, &Default::default(), false).unwrap();
    let result = Supervisor { workers, command: &command, timeout, report: &|_| () }
        .run(pending, &mut manifest);
    let entries = inputs.iter().filter_map(|input| manifest.entry(input));
    (result, entries.map(|entry| (entry.input.clone(), entry.outcome.clone())).collect())
}

#[test]
fn whatever_ends_a_worker_fails_its_own_input_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (result, outcomes) = run(folder.path(), 2, "a crash b oom hang c lost bystander d");
    assert!(result.is_ok() && outcomes.len() == 9);
    for (name, saying) in [
        ("crash", "SIGSEGV"),
        ("crash", "last words"),
        ("oom", "memory"),
        ("hang", "--timeout"),
        ("lost", "was lost"),
    ] {
        assert!(
            matches!(&outcomes[name], Outcome::Error { error, .. } if error.contains(saying)),
            "{outcomes:?}"
        );
        assert!(!folder.path().join("out").join(name).exists());
    }
    for name in ["a", "b", "c", "d", "bystander"] {
        assert_eq!(outcomes[name], Outcome::Ok { outputs: vec![format!("{name}/000.png")] });
        assert!(folder.path().join("out").join(name).join("000.png").is_file());
    }
}

#[test]
fn a_worker_that_cannot_start_leaves_its_work_to_the_others() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("dead-0"), "").unwrap();
    let (result, outcomes) = run(folder.path(), 2, "a b c");
    let rendered = outcomes.values().filter(|outcome| matches!(outcome, Outcome::Ok { .. }));
    assert!(result.is_ok() && rendered.count() == 3);
    assert!(matches!(run(folder.path(), 1, "d").0, Err(Error::Worker(_))));
}

#[test]
fn a_full_disk_stops_the_run_and_blames_no_input() {
    let folder = tempfile::tempdir().unwrap();
    let (result, outcomes) = run(folder.path(), 1, "a full g");
    assert!(matches!(result, Err(Error::Worker(cause)) if cause == "no space left"));
    assert!(outcomes.keys().eq(["a"]));
    std::fs::write(folder.path().join("room"), "").unwrap();
    let (result, outcomes) = run(folder.path(), 1, "a full g");
    assert!(
        result.is_ok()
            && outcomes.values().filter(|o| matches!(o, Outcome::Ok { .. })).count() == 3
    );
}

#[test]
fn a_second_run_in_the_same_folder_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let open = |shard: Option<&str>| {
        Manifest::open(folder.path(), shard.map(|s| s.parse().unwrap()), &BTreeMap::new())
    };
    let first = open(None).unwrap();
    assert!(
        [None, Some("0/2")].iter().all(|&shard| matches!(open(shard), Err(Error::Conflict(_))))
    );
    drop(first);
    let _shard = open(Some("0/2")).unwrap();
    assert!(open(Some("1/2")).is_ok() && open(Some("1/3")).is_err());
}
