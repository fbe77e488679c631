//! The query pool behind every kind of query. It is filled in order, and reset by the CPU.

use std::sync::Arc;

use ash::vk;
use smallvec::{SmallVec, smallvec};

use super::context::Context;
use super::convert::During;
use crate::deletion_queue::Ticket;
use crate::error::require;
use crate::{CommandList, Result};

/// The results of a pool's queries. One or two results need no heap allocation.
type Values<const N: usize> = SmallVec<[[u64; N]; 2]>;

pub(super) struct QueryPool {
    pub context: Arc<Context>,
    pub raw: vk::QueryPool,
    ty: vk::QueryType,
    statistics: vk::QueryPipelineStatisticFlags,
    pub capacity: u32,
    used: u32,
    /// The lists that have recorded to the pool since it was reset.
    users: Vec<Ticket>,
}

impl QueryPool {
    pub fn new(
        context: &Arc<Context>,
        ty: vk::QueryType,
        statistics: vk::QueryPipelineStatisticFlags,
        capacity: u32,
    ) -> Result<Self> {
        require!(capacity > 0, "a series of queries needs room for one");
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(ty)
            .pipeline_statistics(statistics)
            .query_count(capacity);
        // SAFETY: the count is positive, and the caller has checked the features.
        let raw = unsafe { context.raw.create_query_pool(&info, None) }.during("create queries")?;
        context.name(raw, &format!("{ty:?} queries"));
        // SAFETY: nothing uses the pool yet.
        unsafe { context.raw.reset_query_pool(raw, 0, capacity) };
        Ok(Self {
            context: Arc::clone(context),
            raw,
            ty,
            statistics,
            capacity,
            used: 0,
            users: Vec::new(),
        })
    }

    /// Resets the pool without waiting. A pool that is still in use is dropped and replaced.
    pub fn reset(&mut self) -> Result<()> {
        if self.is_in_use()? {
            *self = Self::new(&self.context, self.ty, self.statistics, self.capacity)?;
        } else if self.used > 0 {
            // SAFETY: all work that used the pool has finished.
            unsafe { self.context.raw.reset_query_pool(self.raw, 0, self.used) };
        }
        self.used = 0;
        self.users.clear();
        Ok(())
    }

    /// The index of the next query, which `commands` is about to record.
    pub fn next_index(&mut self, commands: &CommandList) -> Result<u32> {
        commands.check_owner(&self.context)?;
        require!(self.used < self.capacity, "all {} queries are used. Reset them", self.capacity);
        if !self.users.contains(&commands.ticket) {
            self.users.push(commands.ticket);
        }
        self.used += 1;
        Ok(self.used - 1)
    }

    /// `N` values for each query, or `None` until all have run.
    pub fn read<const N: usize>(&self) -> Result<Option<Values<N>>> {
        let mut values: Values<N> = smallvec![[0; N]; self.used as usize];
        if values.is_empty() {
            return Ok(Some(values));
        }
        // Some drivers wait in the call below while work is pending, whatever its flags say.
        if self.is_in_use()? {
            return Ok(None);
        }
        let wide = vk::QueryResultFlags::TYPE_64;
        // SAFETY: the pool has this many queries, each of `N` values.
        match unsafe { self.context.raw.get_query_pool_results(self.raw, 0, &mut values, wide) } {
            Err(vk::Result::NOT_READY) => Ok(None),
            result => result.during("read queries").map(|()| Some(values)),
        }
    }

    fn is_in_use(&self) -> Result<bool> {
        let is_unfinished = || {
            let deletion_queue = self.context.deletion_queue.lock();
            self.users.iter().any(|&ticket| deletion_queue.is_unfinished(ticket))
        };
        if !is_unfinished() {
            return Ok(false);
        }
        // The deletion queue learns of finished lists only when it collects.
        self.context.collect()?;
        Ok(is_unfinished())
    }
}

impl Drop for QueryPool {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: deferred until no work uses it.
        self.context.defer(move |context| unsafe { context.raw.destroy_query_pool(raw, None) });
    }
}
