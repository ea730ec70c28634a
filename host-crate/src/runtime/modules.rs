//! What one GPU has compiled: the library's kernels and those that are embedded in a program, each on first use.

use super::{
    driver::{Driver, Facts, Function},
    kernel::BuiltinKernel,
};
use crate::error::{Result, error};
use parking_lot::{Mutex, RwLock};
use std::{
    any::Any,
    collections::BTreeMap,
    ptr,
    sync::{Arc, OnceLock},
};

#[derive(Default)]
struct Slot {
    compiled: OnceLock<Box<dyn Any + Send + Sync>>,
    /// A compilation takes tens of milliseconds and holds this lock alone, so only the threads that want the same
    /// kernel wait for it.
    compiling: Mutex<()>,
}

impl Slot {
    fn get<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        Some(self.compiled.get()?.downcast_ref::<Arc<T>>().expect("a static has one type").clone())
    }
}

/// By the address of the static that describes each.
#[derive(Default)]
pub struct Modules(RwLock<BTreeMap<usize, Arc<Slot>>>);

impl Modules {
    pub fn function<C>(
        &self,
        kernel: &'static BuiltinKernel<C>,
        driver: &Arc<dyn Driver>,
        facts: &Facts,
    ) -> Result<Arc<dyn Function>> {
        self.kept(ptr::from_ref(kernel).addr(), || {
            let ptx = inflate(kernel.deflated_ptx)
                .ok_or_else(|| error!(InvalidPtx, "this build lacks the kernel {}", kernel.name))?;
            driver.clone().load(&ptx)?.function(kernel.name, facts)
        })
    }

    /// What `compile` has made, or now makes, for the static at `address`.
    pub fn kept<T: ?Sized + Send + Sync + 'static>(
        &self,
        address: usize,
        compile: impl FnOnce() -> Result<Arc<T>>,
    ) -> Result<Arc<T>> {
        if let Some(compiled) = self.0.read().get(&address).and_then(|slot| slot.get()) {
            return Ok(compiled);
        }
        let slot = self.0.write().entry(address).or_default().clone();
        let _turn = slot.compiling.lock();
        if let Some(compiled) = slot.get() {
            return Ok(compiled);
        }
        let compiled = compile()?;
        slot.compiled.get_or_init(|| Box::new(compiled.clone()));
        Ok(compiled)
    }
}

fn inflate(deflated: &[u8]) -> Option<String> {
    String::from_utf8(miniz_oxide::inflate::decompress_to_vec(deflated).ok()?).ok()
}
