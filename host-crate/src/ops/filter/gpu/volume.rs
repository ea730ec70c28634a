//! A filter of volumes in two steps, with floats between them. The first filters each slice as an image. The second is a
//! vertical filter of the image whose rows are whole slices. A part's rows are slices.

use super::{
    candidate::{Candidate, build_cheapest},
    job::{ImageJob, LaunchContext},
    method::{BuiltMethod, FilterMethod, INTERMEDIATE_BYTES, NestedMethod, band_within},
    part::{DeviceImages, FilterPart, VerticalHalo},
};
use crate::{
    error::Result,
    exec::BandSize,
    ops::{
        filter::{fit::FittedFilter, volume::VolumeFilter},
        image::ImageShape,
    },
    runtime::Launcher,
};
use std::slice;

struct SlicesThenDepth {
    slices: NestedMethod,
    stack: NestedMethod,
    /// Of a slice of the source, and of one between the steps.
    source: ImageShape,
    between: ImageShape,
    halo: VerticalHalo,
    /// The most slices that the intermediate volume may have.
    most_slices: usize,
}

/// `candidates` lists those of each of the two steps, and each step takes its cheapest.
pub fn candidate(
    volume: &VolumeFilter,
    context: &LaunchContext,
    candidates: fn(&ImageJob) -> Vec<Candidate>,
) -> Candidate {
    let source = volume.slices.shape;
    let between = ImageShape { sample: volume.slices.target.dtype, ..source };
    let slice_bytes = between.row_bytes() * between.height;
    let plan =
        |fitted: &FittedFilter, context| build_cheapest(candidates(&ImageJob::new(fitted.clone(), context)));
    let of_slices = LaunchContext {
        images: context.images * volume.stack.shape.height,
        ..context.aligned(context.alignment.src | source.row_bytes(), between.row_bytes())
    };
    let (first_launches, slices) = plan(&volume.slices, of_slices);
    let (second_launches, stack) = plan(&volume.stack, context.aligned(slice_bytes, context.alignment.dst));

    let mut constants: Vec<u8> = Vec::new();
    let method = SlicesThenDepth {
        slices: slices.nest(&mut constants),
        stack: stack.nest(&mut constants),
        source,
        between,
        halo: VerticalHalo::of(slice::from_ref(&volume.stack)),
        // Each band filters its halo of slices again, and slices are much larger than rows, so bands get more memory than usual.
        most_slices: (4 * INTERMEDIATE_BYTES).min(context.memory / 16) / slice_bytes,
    };
    Candidate::new([first_launches, second_launches].concat(), move || {
        Some(BuiltMethod::new(method, constants))
    })
}

impl SlicesThenDepth {
    fn slice_bytes(&self) -> usize {
        self.between.row_bytes() * self.between.height
    }
}

impl FilterMethod for SlicesThenDepth {
    fn largest_launch(&self, rows: usize) -> BandSize {
        band_within(self.most_slices, (2 * self.halo.radius).max(1), rows)
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        let slices = size.images * (size.rows + 2 * self.halo.radius);
        let first = self.slices.temporary_bytes(BandSize { images: slices, rows: self.source.height });
        slices * self.slice_bytes() + first.max(self.stack.temporary_bytes(size))
    }

    unsafe fn launch(&self, gpu: Launcher, constants: u64, part: &FilterPart) -> Result<()> {
        let excerpt = self.halo.excerpt(part);
        let (depth, volumes) = (excerpt.height(), part.images.len());
        let buffer = gpu.temporary(volumes * depth * self.slice_bytes())?;
        let between = DeviceImages::stacked(buffer.address(), self.slice_bytes(), depth);

        let filter_slices = |src: DeviceImages, dst: DeviceImages, count: usize| {
            let as_batch = |slices: DeviceImages, shape: ImageShape| DeviceImages {
                address: slices.address,
                row_stride: shape.row_bytes(),
                image_stride: slices.row_stride,
            };
            let batch = FilterPart::whole(
                as_batch(src, self.source),
                as_batch(dst, self.between),
                self.source.height,
                0..count,
            );
            // SAFETY: the caller vouches for the source, and the buffer holds the excerpt of each volume.
            unsafe { self.slices.run(gpu, constants, &batch) }
        };
        if part.rows == part.height && part.src.image_stride == depth * part.src.row_stride {
            filter_slices(part.src, between, volumes * depth)?;
        } else {
            for volume in 0..volumes {
                for (place, run) in excerpt.runs() {
                    filter_slices(part.src.from(volume, run.start), between.from(volume, place), run.len())?;
                }
            }
        }
        // SAFETY: the excerpt gives the same output as the source would.
        unsafe {
            self.stack.run(
                gpu,
                constants,
                &FilterPart { src: between, height: depth, top: excerpt.top, ..part.clone() },
            )
        }
    }
}
