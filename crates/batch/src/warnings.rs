//! Turns the warnings that are logged into values.

use std::fmt::Debug;
use std::sync::Arc;

use parking_lot::Mutex;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Runs `work`, and returns with its result each warning that this thread logged meanwhile, once.
pub fn collect_warnings<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    let warnings = Arc::default();
    let subscriber = tracing_subscriber::registry().with(Collector(Arc::clone(&warnings)));
    let result = tracing::subscriber::with_default(subscriber, work);
    (result, std::mem::take(&mut *warnings.lock()))
}

struct Collector(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber> Layer<S> for Collector {
    fn on_event(&self, event: &Event, _: Context<S>) {
        if *event.metadata().level() > Level::WARN {
            return;
        }
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let text = format!("{value:?}");
            let mut known = self.0.lock();
            if field.name() == "message" && !known.contains(&text) {
                known.push(text);
            }
        });
    }
}
