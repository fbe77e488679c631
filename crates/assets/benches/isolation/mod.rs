//! Runs each load in a process of its own, so that its peak memory is its own. That needs Linux.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

const FLAG: &str = "--load";

/// The reader and the file, if this process was started by [`measure`].
pub fn task() -> Option<(String, String)> {
    let [flag, reader, path] = Vec::from_iter(env::args().skip(1)).try_into().ok()?;
    (flag == FLAG).then_some((reader, path))
}

/// The numbers that the fastest of some loads prints. The first is its time.
pub fn measure<const N: usize>(reader: &str, path: &Path, runs: usize) -> io::Result<[f64; N]> {
    let mut best = [f64::INFINITY; N];
    for _ in 0..runs {
        let mut child = Command::new(env::current_exe()?);
        let output = child.args([FLAG, reader]).arg(path).stderr(Stdio::inherit()).output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let numbers: Vec<f64> = text.split_whitespace().flat_map(str::parse).collect();
        let failure = |_| io::Error::other(format!("{reader} failed: {}", output.status));
        let figures: [f64; N] = numbers.try_into().map_err(failure)?;
        if figures[0] < best[0] {
            best = figures;
        }
    }
    Ok(best)
}

pub fn peak_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(1024.0 * kibibytes.parse::<f64>().ok()?)
}
