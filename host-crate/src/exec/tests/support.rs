//! Arrays in every kind of memory and with every kind of strides.

use crate::{
    error::Result,
    runtime::{Device, Direction, Launcher},
    tensor::{Buffer, Element, IntoView, IntoViewMut, Pinned, View, ViewMut},
};
use parking_lot::{Mutex, MutexGuard};
use std::ptr;

/// What a new array holds, in its padding too. No test's data has this value.
pub const UNWRITTEN: u8 = 255;

pub fn large_gpu() -> Device {
    Device::gpu(0).unwrap()
}

/// The card of 8 MiB, for one test at a time.
pub fn small_gpu() -> (MutexGuard<'static, ()>, Device) {
    static TURN: Mutex<()> = Mutex::new(());
    (TURN.lock(), Device::gpu(1).unwrap())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryKind {
    Pageable,
    Pinned,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StrideKind {
    Contiguous,
    PaddedRows,
    EveryOtherElement,
}

pub type Placement = (MemoryKind, StrideKind);

pub const PLAIN: Placement = (MemoryKind::Pageable, StrideKind::Contiguous);
pub const RESIDENT: Placement = (MemoryKind::Device, StrideKind::Contiguous);

pub fn placements() -> Vec<Placement> {
    let strides = [StrideKind::Contiguous, StrideKind::PaddedRows, StrideKind::EveryOtherElement];
    [MemoryKind::Pageable, MemoryKind::Pinned, MemoryKind::Device]
        .into_iter()
        .flat_map(|memory| strides.map(|strides| (memory, strides)))
        .collect()
}

enum TestMemory<T> {
    Pageable(Vec<T>),
    Pinned(Pinned<T>),
    Device(Buffer<T>),
}

pub struct TestArray<T> {
    device: Device,
    memory: TestMemory<T>,
    /// With the padding, which is all along the last axis.
    padded_shape: Vec<usize>,
    width: usize,
    step: usize,
}

impl<T: Element + From<u8>> TestArray<T> {
    pub fn unwritten(device: &Device, (memory, strides): Placement, shape: &[usize]) -> Self {
        let (&width, outer) = shape.split_last().unwrap();
        let (padded_width, step) = match strides {
            StrideKind::Contiguous => (width, 1),
            StrideKind::PaddedRows => (width + 3, 1),
            StrideKind::EveryOtherElement => (2 * width, 2),
        };
        let padded_shape = [outer, &[padded_width]].concat();
        let elements = vec![T::from(UNWRITTEN); padded_shape.iter().product()];
        let memory = match memory {
            MemoryKind::Pageable => TestMemory::Pageable(elements),
            MemoryKind::Device => TestMemory::Device(device.upload(&elements).unwrap()),
            MemoryKind::Pinned => {
                let mut pinned = device.pinned(elements.len()).unwrap();
                pinned.write().unwrap().copy_from_slice(&elements);
                TestMemory::Pinned(pinned)
            }
        };
        Self { device: device.clone(), memory, padded_shape, width, step }
    }

    pub fn holding(device: &Device, placement: Placement, shape: &[usize], values: &[T]) -> Self {
        let mut array = Self::unwritten(device, placement, shape);
        device.copy_view((values, shape), array.view_mut()).unwrap();
        array
    }

    fn padded(&self) -> View<'_> {
        let flat = match &self.memory {
            TestMemory::Pageable(elements) => elements.into_view(),
            TestMemory::Pinned(elements) => elements.into_view(),
            TestMemory::Device(elements) => elements.into_view(),
        };
        flat.unwrap().reshape(&self.padded_shape).unwrap()
    }

    pub fn view(&self) -> View<'_> {
        let last = self.padded_shape.len() - 1;
        self.padded().slice(last, ..self.width * self.step).unwrap().step_by(last, self.step).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let geometry = self.view().geometry;
        let flat = match &mut self.memory {
            TestMemory::Pageable(elements) => elements.into_view_mut(),
            TestMemory::Pinned(elements) => elements.into_view_mut(),
            TestMemory::Device(elements) => elements.into_view_mut(),
        };
        ViewMut { geometry, ..flat.unwrap() }
    }

    /// Its elements. It checks that the padding has not been written.
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let padded = self.padded();
        let mut all = vec![T::from(0); padded.len()];
        self.device.copy_view(padded, (&mut all, padded.shape())).unwrap();
        let padded_width = self.padded_shape[self.padded_shape.len() - 1];
        let mut elements = Vec::new();
        for (index, element) in all.into_iter().enumerate() {
            let column = index % padded_width;
            if column.is_multiple_of(self.step) && column < self.width * self.step {
                elements.push(element);
            } else {
                assert!(element == T::from(UNWRITTEN), "padding element {index} has been written");
            }
        }
        elements
    }
}

/// Numbers below [`UNWRITTEN`].
pub fn noise<T: From<u8>>(seed: u64, len: usize) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| T::from(rng.u8(..UNWRITTEN))).collect()
}

/// Copies within a GPU's memory or, without a `gpu`, within the host's.
///
/// # Safety
///
/// Both are that many bytes of such memory, which the caller may use.
pub unsafe fn copy_bytes(gpu: Option<Launcher>, from: *mut u8, to: *mut u8, bytes: usize) -> Result<()> {
    // SAFETY: as the caller says.
    unsafe {
        match gpu {
            Some(gpu) => gpu.copy(Direction::Within, from as u64, to as u64, bytes)?,
            None => ptr::copy_nonoverlapping(from, to, bytes),
        }
    }
    Ok(())
}
