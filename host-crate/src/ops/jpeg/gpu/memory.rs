//! Lays out several arrays in one allocation.

/// The bytes that have been given out so far.
#[derive(Default)]
pub struct Places(usize);

impl Places {
    /// The offset of `len` more `T`s. It suits any vector.
    pub fn take<T>(&mut self, len: usize) -> u64 {
        let offset = self.0;
        self.0 = (offset + len * size_of::<T>()).next_multiple_of(16);
        offset as u64
    }

    pub fn bytes(&self) -> usize {
        self.0
    }
}

/// What to ask the pool for. No two files have one length, and it reuses only memory of about the size that is wanted.
pub fn roomy(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 4).clamp(64 << 10, 64 << 20))
}
