//! Caches the last plan, since a frame's graph usually has the same shape as the one before.

use pyrolith_gpu::Queue;

use crate::plan::{Plan, Resource, Schedule, Uses};
use crate::{Graph, Result};

/// A plan, with the inputs that it was made from.
pub(crate) struct CachedPlan {
    resources: Vec<Resource>,
    passes: Vec<(Queue, Uses)>,
    schedule: Schedule,
    plan: Plan,
}

/// Returns the plan in `last` if it fits `graph`, and otherwise makes and stores a new one. Unless
/// `may_use_both_queues`, every pass runs on the graphics queue.
pub(crate) fn plan<'a>(
    last: &'a mut Option<CachedPlan>,
    graph: &Graph,
    schedule: Schedule,
    may_use_both_queues: bool,
) -> Result<&'a Plan> {
    let queue_of =
        |pass: usize| if may_use_both_queues { graph.passes[pass].queue } else { Queue::Graphics };
    let passes =
        || graph.passes.iter().enumerate().map(|(index, pass)| (queue_of(index), &pass.uses));
    let fits = |known: &CachedPlan| {
        (known.schedule, &known.resources) == (schedule, &graph.resources)
            && known.passes.len() == graph.passes.len()
            && known.passes.iter().zip(passes()).all(|(a, b)| (a.0, &a.1) == b)
    };
    let cached_plan = match last.take().filter(fits) {
        Some(known) => known,
        None => {
            let declared: Vec<_> =
                graph.passes.iter().map(|pass| (pass.name, &pass.uses[..])).collect();
            CachedPlan {
                plan: Plan::new(&graph.resources, &declared, queue_of, schedule)?,
                resources: graph.resources.clone(),
                passes: passes().map(|(queue, uses)| (queue, uses.clone())).collect(),
                schedule,
            }
        }
    };
    Ok(&last.insert(cached_plan).plan)
}
