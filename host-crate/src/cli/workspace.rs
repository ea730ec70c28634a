//! A device, with room for what lies between two steps.

use crate::formats::array::Array;
use anyhow::Result;
use ironwarp::{DType, Device, ErrorKind, Tensor, View, ViewMut};

pub struct Workspace<'a> {
    pub device: &'a Device,
    is_on_gpu: bool,
}

pub enum Room {
    OnGpu(Tensor),
    OnHost(Array),
}

impl Workspace<'_> {
    /// Runs `work` with its rooms on the device. If they do not fit there they are on the host, and each step streams.
    pub fn with<T>(device: &Device, mut work: impl FnMut(&Workspace) -> Result<T>) -> Result<T> {
        let is_on_gpu = device.gpu_info().is_some();
        let is_short = |why: &ironwarp::Error| is_on_gpu && why.kind() == ErrorKind::OutOfMemory;
        match work(&Workspace { device, is_on_gpu }) {
            Err(why) if why.downcast_ref().is_some_and(is_short) => {
                work(&Workspace { device, is_on_gpu: false })
            }
            outcome => outcome,
        }
    }

    pub fn room(&self, shape: &[usize], dtype: DType) -> Result<Room> {
        Ok(if self.is_on_gpu {
            Room::OnGpu(Tensor::zeros(self.device, shape, dtype)?)
        } else {
            Room::OnHost(Array::zeros(shape.into(), dtype)?)
        })
    }

    /// Each element of `from` as the nearest of `to`'s type.
    pub fn convert(&self, from: View, to: ViewMut) -> Result<()> {
        Ok(if from.dtype() == to.dtype() {
            self.device.copy_view(from, to)
        } else {
            self.device.expr(from).eval_into(to)
        }?)
    }

    pub fn converted(&self, from: View, dtype: DType) -> Result<Room> {
        let mut room = self.room(from.shape(), dtype)?;
        self.convert(from, room.view_mut()?).map(|()| room)
    }

    /// As [`converted`](Self::converted), with 0 in every channel of a pixel whose last channel is 0.
    pub fn without_invisible(&self, from: View, dtype: DType) -> Result<Room> {
        let (mut room, alpha) = (self.room(from.shape(), dtype)?, from.slice(3, from.shape()[3] - 1..)?);
        self.device.expr(alpha).choose(self.device.expr(from), 0.0).eval_into(room.view_mut()?)?;
        Ok(room)
    }
}

impl Room {
    pub fn view(&self) -> ironwarp::Result<View<'_>> {
        match self {
            Self::OnGpu(tensor) => Ok(tensor.view()),
            Self::OnHost(array) => array.view(),
        }
    }

    pub fn view_mut(&mut self) -> ironwarp::Result<ViewMut<'_>> {
        match self {
            Self::OnGpu(tensor) => tensor.view_mut(),
            Self::OnHost(array) => array.view_mut(),
        }
    }
}
