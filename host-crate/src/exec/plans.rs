//! A least-recently-used cache of plans that are slow to make, with their constants in device memory. A repeated call
//! then allocates and uploads nothing.

use crate::{
    error::Result,
    runtime::{Access, Allocation, Launcher},
};
use std::{any::Any, sync::Arc};

/// How many plans a GPU keeps.
const MOST_PLANS: usize = 32;

/// A cached plan. The key `K` holds everything that the plan depends on.
pub struct Prepared<K, P> {
    key: K,
    pub plan: P,
    constants: Option<Allocation>,
}

impl<K, P> Prepared<K, P> {
    /// The address of the plan's constants, such as weights, for a launch on `gpu`. It is 0 if there are none.
    pub fn constants(&self, gpu: Launcher) -> Result<u64> {
        let claimed = |constants: &Allocation| {
            gpu.claim_allocation(constants, Access::Read).map(|()| constants.address())
        };
        self.constants.as_ref().map_or(Ok(0), claimed)
    }
}

/// The plan for `key`: from the cache, or else from `make`, which also gives the bytes of the plan's constants.
pub fn prepare<K, P>(
    gpu: Launcher,
    key: K,
    make: impl FnOnce() -> Result<(P, Vec<u8>)>,
) -> Result<Arc<Prepared<K, P>>>
where
    K: PartialEq + Send + Sync + 'static,
    P: Send + Sync + 'static,
{
    if let Some(prepared) = find(&mut gpu.gpu.plans.lock(), &key) {
        return Ok(prepared);
    }
    let (plan, bytes) = make()?;
    let constants = (!bytes.is_empty()).then(|| gpu.constants(&bytes)).transpose()?;
    let mut recent = gpu.gpu.plans.lock();
    // Another thread may have made it meanwhile. The two passes of a recording must find the same constants.
    if let Some(prepared) = find(&mut recent, &key) {
        return Ok(prepared);
    }
    let prepared = Arc::new(Prepared { key, plan, constants });
    while recent.len() >= MOST_PLANS && gpu.gpu.may_evict_plans() {
        recent.remove(0);
    }
    recent.push(prepared.clone());
    Ok(prepared)
}

/// The plan for `key`, which becomes the most recently used.
fn find<K, P>(recent: &mut [Arc<dyn Any + Send + Sync>], key: &K) -> Option<Arc<Prepared<K, P>>>
where
    K: PartialEq + Send + Sync + 'static,
    P: Send + Sync + 'static,
{
    let index = recent
        .iter()
        .rposition(|any| any.downcast_ref::<Prepared<K, P>>().is_some_and(|found| found.key == *key))?;
    recent[index..].rotate_left(1);
    recent.last()?.clone().downcast().ok()
}
