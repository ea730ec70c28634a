//! What the host and the kernel that copies between strides must agree on.

/// Threads in a block. Each copies one unit.
pub const THREADS: usize = 256;
/// The most axes of a tensor.
pub const AXES: usize = 8;

/// One axis of a copy. The strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Step {
    pub len: u64,
    pub from: i64,
    pub to: i64,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RepackArgs {
    /// The innermost first. Those that are not used have a length of 1.
    pub axes: [Step; AXES],
    /// The units that this launch copies, counted along the innermost axis first.
    pub first: u64,
    pub end: u64,
    /// The bytes of a unit: 1, 2, 4, 8 or 16. Both addresses and all strides are multiples of it.
    pub unit: u32,
}

impl RepackArgs {
    /// The offsets in bytes of the `index`th unit, in the source and in the destination.
    #[inline(always)]
    pub fn offsets(&self, mut index: u64) -> (i64, i64) {
        let (mut from, mut to) = (0, 0);
        for axis in &self.axes {
            if axis.len > 1 {
                let position = (index % axis.len) as i64;
                index /= axis.len;
                from += position * axis.from;
                to += position * axis.to;
            }
        }
        (from, to)
    }
}

kernel_table! {
    /// Copies units of `from` to `to`, each of which points to its first element.
    RepackCall(from, to; RepackArgs) {
        /// For any strides.
        REPACK: () = repack, for "sm_75", barriers 0 { repack() }
    }
}
