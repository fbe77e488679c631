//! Turns the panic of a library that parses a file into an error about that file.

use std::sync::Once;
use std::thread;

use super::{LoadError, Result, broken};

const THREAD_NAME: &str = "pyrolith-import";
/// Parsers recurse as deeply as a file nests. Only the pages that they touch take memory.
const STACK_BYTES: usize = 256 << 20;

/// Runs `read` on a thread with a deep stack, where a panic is neither printed nor passed on.
/// `format` names the file's format in the error.
pub(crate) fn contained<T: Send>(
    format: &str,
    read: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            if thread::current().name() != Some(THREAD_NAME) {
                report(info);
            }
        }));
    });
    thread::scope(|scope| {
        let builder = thread::Builder::new().name(THREAD_NAME.into()).stack_size(STACK_BYTES);
        let reader = builder.spawn_scoped(scope, read).map_err(LoadError::read_failed)?;
        reader.join().unwrap_or_else(|payload| {
            let message = payload.downcast_ref::<String>().map(String::as_str);
            let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
            tracing::debug!("the reader of {format} gave up: {message}");
            Err(broken!("it is damaged, or is not valid {format}"))
        })
    })
}
