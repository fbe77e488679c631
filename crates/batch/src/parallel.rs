//! Spreads what one thread produces over all cores.

use std::sync::mpsc::sync_channel;

use parking_lot::Mutex;

/// Calls `consume` on other threads with each of the at most `count` items that `produce` sends. Sending
/// waits while they are all busy, which bounds memory, and fails once one of them has.
pub fn in_parallel<T: Send, E: Send>(
    count: usize,
    consume: impl Fn(T) -> Result<(), E> + Sync,
    produce: impl FnOnce(&mut dyn FnMut(T) -> Result<(), E>) -> Result<(), E>,
) -> Result<(), E> {
    if count <= 1 {
        return produce(&mut |item| consume(item));
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(count);
    let (sender, receiver) = sync_channel(threads);
    let failure = Mutex::new(None);
    std::thread::scope(|scope| {
        // The last thread to end takes the receiver with it, so not even panics leave a sender waiting.
        let receiver = std::sync::Arc::new(Mutex::new(receiver));
        for receiver in vec![receiver; threads] {
            let (consume, failure) = (&consume, &failure);
            scope.spawn(move || {
                for item in std::iter::from_fn(|| receiver.lock().recv().ok()) {
                    if let Err(error) = consume(item) {
                        failure.lock().get_or_insert(error);
                    }
                }
            });
        }
        let failure = &failure;
        produce(&mut move |item| {
            _ = sender.send(item);
            failure.lock().take().map_or(Ok(()), Err)
        })
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_consumed_once_and_a_failure_stops_the_producer() {
        let seen = Mutex::new(Vec::new());
        let note = |item| {
            seen.lock().push(item);
            if item == 1000 { Err("full") } else { Ok(()) }
        };
        assert_eq!(in_parallel(500, note, |send| (0..500).try_for_each(send)), Ok(()));
        seen.lock().sort();
        assert!(seen.lock().iter().copied().eq(0..500));
        assert_eq!(in_parallel(500, note, |send| (1000..).try_for_each(send)), Err("full"));
        assert_eq!(in_parallel(2, note, |send| (999..=1000).try_for_each(send)), Err("full"));
    }
}
