//! The library's kernels on one GPU, each compiled on first use.

use super::{
    driver::{Driver, Facts, Function},
    kernel::Kernel,
};
use crate::error::{Result, error};
use parking_lot::{Mutex, RwLock};
use std::{collections::HashMap, sync::Arc};

/// Empty until the kernel is compiled. A compilation takes tens of milliseconds and holds this lock alone, so only
/// the threads that want the same kernel wait for it.
type Slot = Arc<Mutex<Option<Arc<dyn Function>>>>;

#[derive(Default)]
pub struct Modules(RwLock<HashMap<&'static str, Slot>>);

impl Modules {
    pub fn function<C>(
        &self,
        kernel: &Kernel<C>,
        driver: &Arc<dyn Driver>,
        facts: &Facts,
    ) -> Result<Arc<dyn Function>> {
        let slot = self.slot(kernel.name);
        let mut slot = slot.lock();
        if let Some(function) = &*slot {
            return Ok(function.clone());
        }
        let ptx = inflate(kernel.deflated_ptx)
            .ok_or_else(|| error!(InvalidPtx, "this build lacks the kernel {}", kernel.name))?;
        let function = driver.clone().load(&ptx)?.function(kernel.name, facts)?;
        Ok(slot.insert(function).clone())
    }

    fn slot(&self, name: &'static str) -> Slot {
        let known = self.0.read().get(name).cloned();
        known.unwrap_or_else(|| self.0.write().entry(name).or_default().clone())
    }
}

fn inflate(deflated: &[u8]) -> Option<String> {
    String::from_utf8(miniz_oxide::inflate::decompress_to_vec(deflated).ok()?).ok()
}
