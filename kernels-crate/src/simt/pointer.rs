//! Typed pointers to global memory, shared memory and the parameter space. All loads and stores go through them.
//!
//! An access is of 1, 2, 4, 8 or 16 bytes, and must be aligned to its size: `[u32; 4]` moves as one vector.
//!
//! # Safety
//!
//! Each load or store needs an address that is so aligned and in bounds, and that no other thread writes without a
//! barrier between the two accesses. A load needs bytes that have been written, unless the kernel has called
//! [`reads_unwritten`](super::reads_unwritten).

use super::machine;
use core::marker::PhantomData;

/// A pointer to global memory.
#[derive(Clone, Copy)]
pub struct Global<T>(*mut T);

impl<T: Copy> Global<T> {
    #[inline(always)]
    pub fn new(pointer: *const T) -> Self {
        Self(pointer.cast_mut())
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// The raw pointer, for atomics and for types that are not aligned to their size.
    #[inline(always)]
    pub fn pointer(self) -> *mut T {
        self.0
    }

    #[inline(always)]
    pub fn cast<U>(self) -> Global<U> {
        Global(self.0.cast())
    }

    /// Advances by `count` elements.
    #[inline(always)]
    pub fn at(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count))
    }

    /// Advances by `bytes` bytes.
    #[inline(always)]
    pub fn skip(self, bytes: i64) -> Self {
        Self(self.0.wrapping_byte_offset(bytes as isize))
    }

    /// Advances by `count * stride` bytes, in one `mad.wide` instruction.
    #[inline(always)]
    pub fn stepped(self, count: u32, stride: u32) -> Self {
        self.skip((u64::from(count) * u64::from(stride)) as i64)
    }

    #[inline(always)]
    pub unsafe fn read(self) -> T {
        machine::load(self.0)
    }

    #[inline(always)]
    pub unsafe fn write(self, value: T) {
        machine::store(self.0, value)
    }

    /// Loads 2, 4, 8 or 16 bytes as words, in exactly one access. LLVM may split a plain load into one for each
    /// element.
    #[inline(always)]
    pub unsafe fn read_words(self) -> [u32; 4] {
        machine::load_words(self.0)
    }

    /// Loads 16 bytes with the evict-first cache policy, for data that is read only once.
    #[inline(always)]
    pub unsafe fn read_once(self) -> T {
        const { assert!(size_of::<T>() == 16) };
        core::mem::transmute_copy(&machine::load_once(self.0.cast::<[u32; 4]>()))
    }

    /// Prefetches the 32-byte sector at this address into L2.
    #[inline(always)]
    pub unsafe fn prefetch(self) {
        machine::prefetch(self.0)
    }
}

impl Global<u64> {
    /// Stores with the evict-first cache policy, for data that this kernel does not read.
    #[inline(always)]
    pub unsafe fn write_once(self, value: u64) {
        machine::store_once(self.0, value)
    }
}

/// A pointer into `LEN` floats at the start of the kernel's last parameter. Indexing the argument itself at run time
/// would make Rust copy it to local memory.
///
/// A value that the whole warp reads from here goes to a uniform register. A multiply-add then takes only two operands
/// from the register file, whose two banks deliver no more in one cycle.
#[derive(Clone, Copy)]
pub struct Constants<const LEN: usize> {
    start: usize,
    address: usize,
}

impl<const LEN: usize> Constants<LEN> {
    /// `start` is from [`super::argument_address`].
    #[inline(always)]
    pub fn new(start: usize) -> Self {
        Self { start, address: start }
    }

    /// Advances by `count` floats.
    #[inline(always)]
    pub fn at(self, count: i32) -> Self {
        Self { address: self.address.wrapping_add_signed(4 * count as isize), ..self }
    }

    #[inline(always)]
    pub unsafe fn read(self) -> f32 {
        debug_assert!(self.address.wrapping_sub(self.start) < 4 * LEN, "a read outside the constants");
        machine::load_argument(self.address)
    }
}

/// A pointer to a `T` in the kernel's parameter space. Unlike a reference, it can be indexed at run time with no copy
/// to local memory.
#[derive(Clone, Copy)]
pub struct ParamPtr<T> {
    address: usize,
    value: PhantomData<T>,
}

impl<T: Copy> ParamPtr<T> {
    /// `address` is from [`super::argument_address`].
    #[inline(always)]
    pub fn new(address: usize) -> Self {
        Self { address, value: PhantomData }
    }

    /// The field that starts `offset` bytes in.
    #[inline(always)]
    pub fn field<U: Copy>(self, offset: usize) -> ParamPtr<U> {
        ParamPtr::new(self.address + offset)
    }

    /// Advances by `count` elements.
    #[inline(always)]
    pub fn at(self, count: u32) -> Self {
        Self::new(self.address + count as usize * size_of::<T>())
    }

    /// `T` is one 32-bit word, or is made of 64-bit words. LLVM drops the loads of those that the caller does not use.
    #[inline(always)]
    pub unsafe fn read(self) -> T {
        const MOST_PAIRS: usize = 16;
        const { assert!(size_of::<T>() == 4 || align_of::<T>() == 8 && size_of::<T>() <= 8 * MOST_PAIRS) };
        if size_of::<T>() == 4 {
            return core::mem::transmute_copy(&machine::load_argument_word(self.address));
        }
        let mut pairs = [0_u64; MOST_PAIRS];
        for i in 0..size_of::<T>() / 8 {
            pairs[i] = machine::load_argument_pair(self.address + 8 * i);
        }
        core::mem::transmute_copy(&pairs)
    }
}

/// A pointer to shared memory. The offset is kept apart from the array's address, so that its arithmetic is 32-bit.
#[derive(Clone, Copy)]
pub struct Shared<T> {
    array: *mut u8,
    /// The array's address in the shared state space, which `cp.async` takes.
    base: u32,
    offset: i32,
    element: PhantomData<T>,
}

impl<T: Copy> Shared<T> {
    #[inline(always)]
    pub fn new(array: *mut T) -> Self {
        Self {
            array: array.cast(),
            base: machine::shared_address(array.cast()),
            offset: 0,
            element: PhantomData,
        }
    }

    /// Pins the base address in a register, by a shuffle. ptxas would otherwise rematerialise it from slow special
    /// registers before every copy. The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn anchored(self) -> Self {
        Self { base: machine::shuffle(self.base, 0), ..self }
    }

    /// The raw pointer, for atomics and collective primitives.
    #[inline(always)]
    pub fn pointer(self) -> *mut T {
        self.array.wrapping_offset(self.offset as isize).cast()
    }

    #[inline(always)]
    pub fn cast<U>(self) -> Shared<U> {
        Shared { array: self.array, base: self.base, offset: self.offset, element: PhantomData }
    }

    /// Advances by `count` elements.
    #[inline(always)]
    pub unsafe fn at(self, count: i32) -> Self {
        Self { offset: self.offset.unchecked_add(count.unchecked_mul(size_of::<T>() as i32)), ..self }
    }

    #[inline(always)]
    pub unsafe fn read(self) -> T {
        machine::load(self.pointer())
    }

    #[inline(always)]
    pub unsafe fn write(self, value: T) {
        machine::store(self.pointer(), value)
    }

    /// Starts a `cp.async` of 4 or 16 bytes to this address. They have arrived after [`super::wait_for_copies`].
    #[inline(always)]
    pub unsafe fn copy_from(self, source: Global<T>) {
        machine::copy_async(self.base, self.offset, source.0)
    }
}
