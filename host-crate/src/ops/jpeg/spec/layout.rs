//! Where the 8x8 blocks of a grey or YCbCr picture are: in the file, and in the planes of samples.
//!
//! A file stores the picture in minimum coded units (MCUs), each of which has some blocks of every component. A block's
//! *ordinal* is its index in the file, and its *phase* is its index within its MCU. These are the ordinals in the first
//! two MCUs:
//!
//! ```text
//!  4:2:0    Y              Cb        Cr
//!         │ 0 1 │ 6 7 │   │ 4 │10│  │ 5 │11│
//!         │ 2 3 │ 8 9 │
//! ```

/// A picture's size and sampling. Each pair is `[horizontal, vertical]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct McuLayout {
    /// In pixels.
    pub size: [u32; 2],
    pub mcus: [u32; 2],
    /// The blocks of luma in an MCU, and of each chroma component. A grey picture has one of luma, and none of chroma.
    pub luma: [u32; 2],
    pub chroma: [u32; 2],
}

impl McuLayout {
    #[cfg(host)]
    pub fn new(size: [u32; 2], luma: [u32; 2], chroma: [u32; 2]) -> Self {
        Self { size, mcus: [size[0].div_ceil(8 * luma[0]), size[1].div_ceil(8 * luma[1])], luma, chroma }
    }

    #[inline(always)]
    pub fn components(&self) -> u32 {
        if self.chroma[0] == 0 { 1 } else { 3 }
    }

    /// The component's blocks in one MCU.
    #[inline(always)]
    pub fn sampling(&self, component: u32) -> [u32; 2] {
        if component == 0 { self.luma } else { self.chroma }
    }

    /// The component's subsampling factors, each 1 or 2.
    #[inline(always)]
    pub fn factors(&self, component: u32) -> [u32; 2] {
        let [across, down] = self.sampling(component);
        [1 + u32::from(across != self.luma[0]), 1 + u32::from(down != self.luma[1])]
    }

    /// The component's size in samples, without padding.
    #[inline(always)]
    pub fn samples(&self, component: u32) -> [u32; 2] {
        let [across, down] = self.factors(component);
        [(self.size[0] + across - 1) >> (across - 1), (self.size[1] + down - 1) >> (down - 1)]
    }

    /// The component's size in blocks, including the dummy blocks that fill the last MCUs.
    #[inline(always)]
    pub fn blocks(&self, component: u32) -> [u32; 2] {
        let [across, down] = self.sampling(component);
        [self.mcus[0] * across, self.mcus[1] * down]
    }

    /// The phase of the component's first block.
    #[inline(always)]
    pub fn first_phase(&self, component: u32) -> u32 {
        if component == 0 {
            0
        } else {
            self.luma[0] * self.luma[1] + (component - 1) * self.chroma[0] * self.chroma[1]
        }
    }

    /// The number of blocks in an MCU.
    #[inline(always)]
    pub fn phases(&self) -> u32 {
        self.first_phase(3)
    }

    #[inline(always)]
    pub fn component_at(&self, phase: u32) -> u32 {
        u32::from(phase >= self.first_phase(1)) + u32::from(phase >= self.first_phase(2))
    }

    #[inline(always)]
    pub fn all_blocks(&self) -> u32 {
        self.mcus[0] * self.mcus[1] * self.phases()
    }

    #[cfg(not(host))]
    #[inline(always)]
    pub fn ordinal(&self, component: u32, [x, y]: [u32; 2]) -> u32 {
        let [across, down] = self.sampling(component);
        let (mcu_x, mcu_y) = (x / across.max(1), y / down.max(1));
        let phase = self.first_phase(component) + (y - mcu_y * down) * across + (x - mcu_x * across);
        (mcu_y * self.mcus[0] + mcu_x) * self.phases() + phase
    }

    /// The ordinal of the component's previous block, which predicts this one's DC coefficient.
    #[cfg(not(host))]
    #[inline(always)]
    pub fn previous(&self, component: u32, ordinal: u32) -> Option<u32> {
        let is_first = ordinal % self.phases().max(1) == self.first_phase(component);
        let others = self.phases() - (self.first_phase(component + 1) - self.first_phase(component));
        ordinal.checked_sub(if is_first { 1 + others } else { 1 })
    }

    /// The block itself or, for a dummy block, the last real one before it, whose DC coefficient it repeats.
    #[cfg(not(host))]
    #[inline(always)]
    pub fn real_block(&self, component: u32, [x, y]: [u32; 2]) -> [u32; 2] {
        let [width, height] = self.samples(component);
        let last = [(width - 1) / 8, (height - 1) / 8];
        let x = if y > last[1] { x | (self.sampling(component)[0] - 1) } else { x };
        [x.min(last[0]), y.min(last[1])]
    }

    /// The row stride of the component's plane, in bytes.
    #[inline(always)]
    pub fn stride(&self, component: u32) -> usize {
        8 * self.blocks(component)[0] as usize
    }

    /// The offset of row `y` of the component's plane. The planes are consecutive.
    #[cfg(not(host))]
    #[inline(always)]
    pub fn row(&self, component: u32, y: u32) -> usize {
        let before = self.mcus[0] * self.mcus[1] * self.first_phase(component);
        64 * before as usize + y as usize * self.stride(component)
    }
}
