//! Results go to standard output, and everything else to standard error.

use std::fmt;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};
use pyrolith_editor::Log;
use serde::Serialize;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::error::{Error, Result};

/// Starts logging to standard error. Returns a copy of the log, for the editor.
pub fn start_logging(verbose: bool) -> Log {
    let level = if verbose { Level::DEBUG } else { Level::INFO };
    let ours = Targets::new().with_target("pyrolith", level).with_target("vulkan", level);
    let log = Log::default();
    let copy = log.clone();
    let writer = io::stderr.and(move || copy.clone());
    let lines = tracing_subscriber::fmt::layer().event_format(PlainFormat).with_writer(writer);
    tracing_subscriber::registry().with(ours).with(lines.log_internal_errors(false)).init();
    log
}

/// A progress bar, which draws only on a terminal.
pub fn progress_bar(count: usize, figures: &str) -> ProgressBar {
    let template = format!("{{bar:40}} {figures}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    ProgressBar::new(count as u64).with_style(style)
}

/// Prints a report as text or as JSON.
pub fn print(report: &(impl Serialize + fmt::Display), json: bool) -> Result<()> {
    let mut out = io::stdout().lock();
    let written = if json {
        serde_json::to_writer_pretty(&mut out, report)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out))
    } else {
        write!(out, "{report}")
    };
    match written {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Other(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Formats each event as one line, with a prefix only for errors and warnings.
struct PlainFormat;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for PlainFormat
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        mut writer: Writer,
        event: &Event,
    ) -> fmt::Result {
        writer.write_str(match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        })?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}
