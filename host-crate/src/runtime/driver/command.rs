//! Work for a stream, kept as data. Each command becomes one node of a CUDA graph.

use super::interface::{Dims, Direction, Driver, LoadedKernel};
use crate::error::Result;
use std::{arch::asm, ffi::c_void, fmt::Debug, ptr, sync::Arc};

const WORD: usize = size_of::<u64>();

#[derive(Clone)]
pub struct GpuCommand {
    pub action: GpuAction,
    /// The action's operands. Every address among them is one whole word.
    pub words: Vec<u64>,
}

#[derive(Clone)]
pub enum GpuAction {
    /// The words are the kernel's parameters, each of which starts a new word.
    Launch {
        function: Arc<dyn LoadedKernel>,
        dims: Dims,
        /// The index of each parameter's first word.
        starts: Vec<usize>,
        /// Set if the last parameter is a struct that may have padding.
        last_fields: Option<Fields>,
    },
    /// The words are the source and the destination, both in device memory.
    Copy { bytes: usize },
    /// The word is the address of the device memory to zero.
    Clear { bytes: usize },
}

/// An instantiated CUDA graph that runs a list of commands in order.
pub trait Executable: Send {
    /// Gives the node at `index` the words of `command`, whose action it has already.
    fn update(&mut self, index: usize, command: &GpuCommand) -> Result<()>;
    /// The memory that the commands use must stay valid, and free of other use, until `stream` has done the work.
    unsafe fn launch(&mut self, stream: usize) -> Result<()>;
    /// For a graph whose one node is a launch of `kernel`: does what [`LoadedKernel::launch`] does, through that node.
    unsafe fn launch_kernel(
        &mut self,
        stream: usize,
        kernel: &dyn LoadedKernel,
        dims: &Dims,
        parameters: &[*mut c_void],
    ) -> Result<()>;
}

/// A [`Driver`] with its calls on CUDA graphs.
pub trait GraphDriver: Driver {
    fn instantiate(self: Arc<Self>, commands: &[GpuCommand]) -> Result<Box<dyn Executable>>;
    /// Has the driver call `on_release` once `graph`, and every copy and launch of it, is gone. That happens on a thread
    /// of the driver's, where no CUDA function may be called.
    fn tie_to_graph(&self, graph: usize, on_release: Box<dyn FnOnce() + Send>) -> Result<()>;
}

/// Prints the fields of the struct at an address. The text tells two values apart and ignores their padding bytes, which
/// hold whatever was on the stack.
pub type Fields = unsafe fn(*const u64) -> String;

/// The [`Fields`] of `T`, whose `Debug` is derived.
///
/// # Safety
///
/// `value` points to the bytes of a `T`.
pub unsafe fn fields_of<T: Copy + Debug>(value: *const u64) -> String {
    // SAFETY: as the caller says.
    format!("{:?}", unsafe { value.cast::<T>().read_unaligned() })
}

impl GpuCommand {
    /// A launch, with a copy of its parameters.
    ///
    /// # Safety
    ///
    /// Each of `parameters` points to as many bytes as `sizes` gives for it. `last_fields` is for the type of the last.
    pub unsafe fn launch(
        function: &Arc<dyn LoadedKernel>,
        dims: Dims,
        parameters: &[*mut c_void],
        sizes: impl Iterator<Item = usize>,
        last_fields: Option<Fields>,
    ) -> Self {
        let (mut words, mut starts) = (Vec::new(), Vec::new());
        for (&parameter, size) in parameters.iter().zip(sizes) {
            let start = words.len();
            starts.push(start);
            words.resize(start + size.div_ceil(WORD), 0_u64);
            let to = words[start..].as_mut_ptr().cast::<u8>();
            // SAFETY: the caller vouches for the source, and the words have room. The copy brings uninitialised padding
            // with it. For all that the compiler knows the empty assembly overwrites that, so the words may be read.
            unsafe {
                ptr::copy_nonoverlapping(parameter.cast::<u8>(), to, size);
                asm!("/* {} */", in(reg) to, options(nostack, preserves_flags));
            }
        }
        Self { action: GpuAction::Launch { function: function.clone(), dims, starts, last_fields }, words }
    }

    /// A pointer to each parameter of a launch, which is how the driver takes them.
    pub fn parameters(&self) -> Vec<*mut c_void> {
        let GpuAction::Launch { starts, .. } = &self.action else { return Vec::new() };
        starts.iter().map(|&start| self.words[start..].as_ptr().cast_mut().cast()).collect()
    }

    pub fn function(&self) -> Option<&Arc<dyn LoadedKernel>> {
        if let GpuAction::Launch { function, .. } = &self.action { Some(function) } else { None }
    }

    /// # Safety
    ///
    /// The memory that the command uses stays valid, and free of other use, until `stream` has done the work.
    pub unsafe fn enqueue(&self, driver: &dyn Driver, stream: usize) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe {
            match self.action {
                GpuAction::Launch { ref function, dims, .. } => {
                    function.launch(stream, &dims, &self.parameters())
                }
                GpuAction::Copy { bytes } => {
                    driver.copy(stream, Direction::Within, self.words[0], self.words[1], bytes)
                }
                GpuAction::Clear { bytes } => driver.clear(stream, self.words[0], bytes),
            }
        }
    }

    /// Whether both have the same action, whatever their words are.
    pub fn has_action_of(&self, other: &Self) -> bool {
        match (&self.action, &other.action) {
            (
                GpuAction::Launch { function, dims, .. },
                GpuAction::Launch { function: other_function, dims: other_dims, .. },
            ) => Arc::ptr_eq(function, other_function) && dims == other_dims,
            (GpuAction::Copy { bytes }, GpuAction::Copy { bytes: other })
            | (GpuAction::Clear { bytes }, GpuAction::Clear { bytes: other }) => bytes == other,
            _ => false,
        }
    }

    /// Whether `words` are this command's own words, padding bytes aside.
    ///
    /// # Safety
    ///
    /// Each of `words` is the word at the same index of some command with this action.
    pub unsafe fn has_words(&self, words: &[u64]) -> bool {
        match &self.action {
            _ if self.words == words => true,
            GpuAction::Launch { starts, last_fields: Some(fields), .. } => {
                let last = starts[starts.len() - 1];
                // SAFETY: an enum or a `bool` lies within one word, so every field has a valid value.
                let [own, other] =
                    [&self.words[..], words].map(|all| unsafe { fields(all[last..].as_ptr()) });
                self.words[..last] == words[..last] && own == other
            }
            _ => false,
        }
    }
}
