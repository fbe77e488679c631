//! Spreads the items that one thread produces over rayon's pool.
//!
//! Rayon's `par_bridge` does not fit. It would move the producer into the pool, and the producer must
//! stay on the calling thread, which collects its warnings and receives Python's signals.

use std::sync::mpsc::{Receiver, sync_channel};

use parking_lot::Mutex;

/// Calls `consume` in the pool with each of the at most `count` items that `produce` sends.
///
/// Sending waits while two items for each thread are unfinished, which bounds memory. It fails once
/// a call of `consume` has failed. The caller must not be a thread of the pool.
pub fn in_parallel<T: Send, E: Send>(
    count: usize,
    consume: impl Fn(T) -> Result<(), E> + Sync,
    produce: impl FnOnce(&mut dyn FnMut(T) -> Result<(), E>) -> Result<(), E>,
) -> Result<(), E> {
    if count <= 1 {
        return produce(&mut |item| consume(item));
    }
    // The channel is a semaphore, with one message for each unfinished item.
    let (acquire, unfinished) = sync_channel(2 * rayon::current_num_threads());
    let unfinished = Mutex::new(unfinished);
    let failure = Mutex::new(None);
    rayon::in_place_scope(|scope| {
        let (consume, failure) = (&consume, &failure);
        produce(&mut |item| {
            _ = acquire.send(());
            let permit = Permit(&unfinished);
            scope.spawn(move |_| {
                if let Err(error) = consume(item) {
                    failure.lock().get_or_insert(error);
                }
                drop(permit);
            });
            failure.lock().take().map_or(Ok(()), Err)
        })
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}

/// Releases the semaphore when it is dropped, so that even a panic leaves no sender waiting.
struct Permit<'a>(&'a Mutex<Receiver<()>>);

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        _ = self.0.lock().recv();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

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

    #[test]
    fn the_producer_waits_for_slow_consumers() {
        let (unfinished, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let consume = |_| {
            std::thread::sleep(std::time::Duration::from_millis(1));
            unfinished.fetch_sub(1, Ordering::SeqCst);
            Ok::<_, ()>(())
        };
        let bound = 2 * rayon::current_num_threads();
        let outcome = in_parallel(20 * bound, consume, |send| {
            for item in 0..20 * bound {
                most.fetch_max(unfinished.fetch_add(1, Ordering::SeqCst), Ordering::SeqCst);
                send(item)?;
            }
            Ok(())
        });
        assert!(outcome.is_ok() && most.into_inner() <= bound);
    }

    #[test]
    #[should_panic(expected = "a consumer failed")]
    fn a_panic_reaches_the_producer_and_does_not_hang_it() {
        let consume = |_| -> Result<(), ()> { panic!("a consumer failed") };
        _ = in_parallel(1000, consume, |send| (0..1000).try_for_each(send));
    }
}
