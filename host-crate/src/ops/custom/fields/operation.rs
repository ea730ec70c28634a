//! The checks of a call, and the copies of operands that a kernel cannot take where they lie.

use super::{
    slabs,
    sweep::{Field, Sweep},
};
use crate::{
    error::{Result, ensure, error},
    exec::{Temporary, copy},
    ops::{
        border::Border,
        custom::{
            bound::Bound,
            call::{Call, Kind, check_index, forms_of},
            description::Role,
            instance::{Instance, Parameter},
            map::broadcast_dependences,
            settings::{Setting, Settings},
            traversal::RESIDENT_BYTES,
        },
        declare::{Dependence, Halo},
    },
    runtime::Device,
    tensor::{Form, Layout, Shape, View, ViewMut},
};

pub struct Fields;

impl Fields {
    /// Whether the stencil takes `Window`s, whose sides its description lists, and not one array of pixels.
    pub fn takes(instance: &Instance) -> bool {
        instance.with_role(Role::Window).all(|window| !window.entry.numbers.is_empty())
    }
}

impl Kind for Fields {
    fn results(&self, call: &Call, inputs: &[Form]) -> Result<Vec<Form>> {
        call.results_at(&Domain::new(call.instance, call.settings, inputs)?.places)
    }

    fn settings(&self, _: &Instance) -> Vec<Setting> {
        vec![Setting::Border]
    }

    /// Every input gets the widest window's halo, so that their tiles still broadcast.
    fn dependences(&self, call: &Call, inputs: &[Form]) -> Result<Option<Vec<Vec<Dependence>>>> {
        let Domain { places, axes, border, .. } = Domain::new(call.instance, call.settings, inputs)?;
        let halo = |axis: usize| {
            let windows = call.instance.with_role(Role::Window);
            let sides = windows
                .filter_map(|window| window.entry.numbers.get((axis + axes).checked_sub(places.len())?));
            Halo::new(sides.max().map_or(0, |side| side / 2), border)
        };
        broadcast_dependences(call, inputs, &places, halo).map(Some)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    unsafe fn run(&self, kernel: &Bound, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        let (device, instance) = (kernel.device, kernel.instance);
        let domain = Domain::new(instance, kernel.settings, &forms_of(inputs))?;
        if domain.places.elements() == 0 {
            return Ok(());
        }
        let read =
            instance.inputs().zip(inputs.iter().copied()).filter(|(own, _)| own.entry.role != Role::Array);
        let written = instance.with_role(Role::Result).zip(outputs.iter().map(ViewMut::alias));
        let operands: Vec<(&Parameter, View)> = read.chain(written).collect();
        let copies = operands.iter().map(|&(parameter, view)| domain.copy_of(device, parameter, view));
        let mut copies = copies.collect::<Result<Vec<Option<Temporary>>>>()?;

        let fields = operands.iter().zip(&mut copies).map(|(&(parameter, view), copy)| {
            let view = copy.as_mut().map_or(view, |copy| copy.view_mut().alias());
            Ok(Field { parameter, view: domain.arranged(parameter, view)?, first: [0; 4] })
        });
        let fields = fields.collect::<Result<Vec<Field>>>()?;
        let sweep = Sweep::new(kernel, domain.border, (domain.axes, domain.extent), fields);
        match device.gpu_side() {
            None => sweep.on_cpu()?,
            Some(_) if sweep.fields.iter().all(|field| field.view.region.is_on_gpu()) => sweep.on_gpu()?,
            Some(_) => slabs::stream(&sweep)?,
        }

        let copies_of_outputs = &copies[copies.len() - outputs.len()..];
        outputs.iter_mut().zip(copies_of_outputs).try_for_each(|(output, packed)| {
            packed.as_ref().map_or(Ok(()), |packed| copy(device, packed.view(), output.reborrow()))
        })
    }
}

/// The positions of a call, and what lies beyond them.
struct Domain {
    /// The shape to which the windows' fields and the element-wise operands broadcast.
    places: Shape,
    /// Of each window.
    axes: usize,
    /// `places` as the batch, z, y and x.
    extent: [usize; 4],
    border: Border,
}

impl Domain {
    fn new(instance: &Instance, settings: &Settings, inputs: &[Form]) -> Result<Self> {
        let name = &instance.description().name;
        let border =
            settings.border.ok_or_else(|| error!(InvalidArgument, "the stencil `{name}` needs a border"))?;
        border.check_finite()?;
        let (mut places, mut axes) = (Shape::SCALAR, 0);
        for (parameter, &form) in
            instance.inputs().zip(inputs).filter(|(own, _)| own.entry.role != Role::Array)
        {
            let (own, Parameter { entry, item, label }) = (parameter.places(form)?, parameter);
            if entry.role == Role::Window {
                axes = entry.numbers.len();
                ensure!(
                    own.len() >= axes,
                    Mismatch,
                    "{label} needs {axes} axes of items or more, not {own:?}"
                );
                ensure!(
                    !item.is_struct || border.fill().is_none_or(|fill| fill == 0.0),
                    InvalidArgument,
                    "{label} holds structs, so a constant border must be 0"
                );
            }
            places = places.broadcast(&own)?;
        }
        let (batch, inner) = places.split_at(places.len() - axes);
        // Coordinates are those along the window's axes, and a single index counts through the batch too.
        let has_coordinates = instance.with_role(Role::Index).any(|index| !index.item.axes.is_empty());
        check_index(instance, &Shape::new(if has_coordinates { inner } else { &places })?)?;

        let mut extent = [batch.iter().copied().fold(1, usize::saturating_mul), 1, 1, 1];
        extent[4 - axes..].copy_from_slice(inner);
        ensure!(
            places.elements() == 0 || extent.iter().all(|&len| len <= Layout::MAX_EXTENT),
            TooLarge,
            "the shape {places:?} is past a stencil's limit of 2^30 along an axis, or in the batch"
        );
        Ok(Self { places, axes, extent, border })
    }

    /// `view`, with an item at each of the places.
    fn broadcast<'a>(&self, parameter: &Parameter, view: View<'a>) -> Result<View<'a>> {
        let own = view.shape();
        view.broadcast([&self.places, &own[own.len() - parameter.item.axes.len()..]].concat())
    }

    /// `view`, with the four axes and then the elements of an item. It fails if the batch's axes do not merge.
    fn arranged<'a>(&self, parameter: &Parameter, view: View<'a>) -> Result<View<'a>> {
        let elements = parameter.item.bytes() / view.dtype.size();
        self.broadcast(parameter, view)?.reshape([&self.extent[..], &[elements]].concat())
    }

    /// The contiguous array that stands in for `view`, if a kernel cannot take that. An input's items are copied to it.
    fn copy_of(&self, device: &Device, parameter: &Parameter, view: View) -> Result<Option<Temporary>> {
        let (item, full, is_on_gpu) =
            (parameter.item, self.broadcast(parameter, view)?, view.region.is_on_gpu());
        let merges = |view: View| self.arranged(parameter, view).is_ok();
        let is_small_broadcast = view.len() < full.len() && view.form().bytes() <= RESIDENT_BYTES;
        let (source, mut packed) = if device.gpu_side().is_some()
            && !is_on_gpu
            && is_small_broadcast
            && merges(View::placeholder(view.form(), 0))
        {
            (view, Temporary::on_gpu(device, view.form())?)
        } else if !merges(view) || !item.is_whole_in(&view) || is_on_gpu && !item.is_aligned_in(&view) {
            (full, Temporary::beside(device, &full)?)
        } else {
            return Ok(None);
        };
        if parameter.entry.role != Role::Result {
            copy(device, source, packed.view_mut())?;
        }
        Ok(Some(packed))
    }
}
