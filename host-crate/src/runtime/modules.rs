//! The library's kernels on one GPU, each compiled on first use.

use super::{
    driver::{Driver, Facts, Function},
    kernel::Kernel,
};
use crate::error::{Result, error};
use parking_lot::{Mutex, RwLock};
use std::{
    collections::BTreeMap,
    ptr,
    sync::{Arc, OnceLock},
};

#[derive(Default)]
struct Slot {
    function: OnceLock<Arc<dyn Function>>,
    /// A compilation takes tens of milliseconds and holds this lock alone, so only the threads that want the same
    /// kernel wait for it.
    compiling: Mutex<()>,
}

/// By the address of the kernel's constant.
#[derive(Default)]
pub struct Modules(RwLock<BTreeMap<usize, Arc<Slot>>>);

impl Modules {
    pub fn function<C>(
        &self,
        kernel: &'static Kernel<C>,
        driver: &Arc<dyn Driver>,
        facts: &Facts,
    ) -> Result<Arc<dyn Function>> {
        let key = ptr::from_ref(kernel).addr();
        if let Some(function) = self.0.read().get(&key).and_then(|slot| slot.function.get()) {
            return Ok(function.clone());
        }
        let slot = self.0.write().entry(key).or_default().clone();
        let _turn = slot.compiling.lock();
        if let Some(function) = slot.function.get() {
            return Ok(function.clone());
        }
        let ptx = inflate(kernel.deflated_ptx)
            .ok_or_else(|| error!(InvalidPtx, "this build lacks the kernel {}", kernel.name))?;
        let function = driver.clone().load(&ptx)?.function(kernel.name, facts)?;
        Ok(slot.function.get_or_init(|| function).clone())
    }
}

fn inflate(deflated: &[u8]) -> Option<String> {
    String::from_utf8(miniz_oxide::inflate::decompress_to_vec(deflated).ok()?).ok()
}
