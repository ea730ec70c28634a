//! A CUDA graph whose inputs and outputs are given at each launch.

use super::{
    geometry::Geometry,
    view::{View, ViewMut},
};
use crate::{
    error::{Result, error},
    runtime::{Access, Binding, Device, Graph, Region},
    spec::number::DType,
};

/// Like a [`Graph`], but each launch names its inputs and outputs. From [`Device::capture_rebindable`].
///
/// It does not keep those operands alive. A launch updates only the nodes whose addresses have changed.
#[derive(Debug)]
pub struct RebindableGraph {
    graph: Graph,
    inputs: Vec<ViewLayout>,
    outputs: Vec<ViewLayout>,
}

/// All that a view says but its address: the element type, the shape and the strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct ViewLayout {
    dtype: DType,
    /// With the element that lies lowest at 0.
    geometry: Geometry,
}

impl ViewLayout {
    fn of(view: &View) -> Self {
        let mut geometry = view.geometry;
        geometry.offset -= geometry.span().start;
        Self { dtype: view.dtype, geometry }
    }

    /// The view whose span is `region`.
    fn at<'a>(&self, region: Region<'a>) -> View<'a> {
        View { region, dtype: self.dtype, geometry: self.geometry }
    }
}

/// # CUDA graphs
impl Device {
    /// As [`capture`](Self::capture), for a graph that can run on any operands that [fit](RebindableGraph::fits).
    ///
    /// `inputs` and `outputs` are examples, and are neither read nor written. `work` gets stand-ins for them, which only
    /// recorded calls can use. It is called twice, and must make the same calls both times.
    ///
    /// ```
    /// # use ironwarp::{DType, Filter, Tensor};
    /// # let Ok(device) = ironwarp::Device::gpu(0) else { return Ok(()) };
    /// let (blur, zeros) = (Filter::gaussian(0.5)?, || Tensor::zeros(&device, [1, 3], DType::U8));
    /// let (example, mut out) = (zeros()?, zeros()?);
    /// let graph = device.capture_rebindable(&[example.view()], &[out.view_mut()?], |device, inputs, outputs| {
    ///     device.filter_view(inputs[0], &mut outputs[0], &blur)
    /// })?;
    /// let frame = device.tensor((&[0_u8, 100, 0], [1, 3]))?;
    /// graph.launch(&device, &[frame.view()], &mut [out.view_mut()?])?;
    /// assert_eq!(out.to_vec::<u8>()?, [11, 79, 11]);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `capture`. It also fails with [`Unsupported`](crate::ErrorKind::Unsupported) if a call uses an operand's
    /// address as more than a kernel's parameter, as a batch of resizes does with its sources.
    pub fn capture_rebindable(
        &self,
        inputs: &[View],
        outputs: &[ViewMut],
        mut work: impl FnMut(&Device, &[View], &mut [ViewMut]) -> Result<()>,
    ) -> Result<RebindableGraph> {
        let views: Vec<View> = inputs.iter().copied().chain(outputs.iter().map(ViewMut::alias)).collect();
        let spans: Vec<Region> = views.iter().map(View::span).collect();
        let mut layouts: Vec<ViewLayout> = views.iter().map(ViewLayout::of).collect();
        let graph = self.capture_relocatable(&spans, |placeholders| {
            let mut views = layouts.iter().zip(placeholders).map(|(view, &region)| view.at(region));
            let inputs: Vec<View> = views.by_ref().take(inputs.len()).collect();
            // SAFETY: each placeholder has addresses of its own, and stands for an exclusive borrow.
            let outputs: Result<Vec<ViewMut>> =
                views.map(|view| unsafe { view.assume_exclusive() }).collect();
            work(self, &inputs, &mut outputs?)
        })?;
        let outputs = layouts.split_off(inputs.len());
        Ok(RebindableGraph { graph, inputs: layouts, outputs })
    }
}

impl RebindableGraph {
    /// Whether the graph can run on these operands. Each must be on the graph's GPU, and have the type, shape and strides
    /// of its example, and the same address modulo 256. An output must overlap no other memory that the graph uses.
    pub fn fits(&self, inputs: &[View], outputs: &[ViewMut]) -> bool {
        self.obstacle(inputs, outputs).is_none()
    }

    /// As [`Graph::launch`], on these operands. Unless they [fit](Self::fits), it fails with
    /// [`Mismatch`](crate::ErrorKind::Mismatch).
    pub fn launch(&self, device: &Device, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        match self.obstacle(inputs, outputs) {
            Some(obstacle) => Err(error!(Mismatch, "the graph cannot run on these operands: {obstacle}")),
            None => self.graph.launch_on(device, &|index| binding(inputs, outputs, index)),
        }
    }

    pub(crate) fn is_single(&self) -> bool {
        self.graph.is_single()
    }

    fn obstacle(&self, inputs: &[View], outputs: &[ViewMut]) -> Option<&'static str> {
        if (inputs.len(), outputs.len()) != (self.inputs.len(), self.outputs.len()) {
            return Some("it was recorded with another number of inputs or outputs");
        }
        let views = inputs.iter().copied().chain(outputs.iter().map(ViewMut::alias));
        if views.zip(self.inputs.iter().chain(&self.outputs)).any(|(view, own)| ViewLayout::of(&view) != *own)
        {
            return Some("an operand has another type, shape or strides than it was recorded with");
        }
        self.graph.obstacle(&|index| binding(inputs, outputs, index))
    }
}

/// Operand number `index`, counting the inputs first.
fn binding<'a>(inputs: &[View<'a>], outputs: &[ViewMut<'a>], index: usize) -> Binding<'a> {
    match inputs.get(index) {
        Some(input) => (input.span(), Access::Read),
        None => (outputs[index - inputs.len()].alias().span(), Access::Write),
    }
}
