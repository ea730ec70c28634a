//! Takes a document through a command's steps.
//!
//! Each frame, or each volume, goes through all of them on one device. So it crosses the bus once each way, and does
//! that compressed where its file is a JPEG.
//!
//! ```text
//! samples ──────────────┐                       ┌──────────────> samples
//! JPEG file ──decode──> step ──> .. ──> step ───┴──encode──> JPEG file
//! ```

use super::{
    chooser::{Backlog, Chooser},
    cost::Cost,
    samples::Samples,
    step::{Origin, Pass, Step, Subject},
    workspace::{Room, Workspace},
};
use crate::formats::{
    Document, OnCollision, Series, Size, WriteSettings,
    array::{Array, Elements},
};
use anyhow::{Result, ensure};
use ironwarp::{DType, Jpeg, JpegOptions, Missing, View, ViewMut};

/// At least one step.
pub struct Chain {
    pub steps: Vec<Box<dyn Step>>,
    pub max_pixels: u64,
    pub samples: Samples,
}

impl Chain {
    /// The likely cost of a file of which only the number of pixels is known.
    pub fn guess_cost(&self, pixels: u64) -> Cost {
        self.steps.iter().map(|step| step.guess_cost(pixels)).sum::<Cost>()
            + Cost::of_transfer(2 * 3 * pixels as usize)
    }

    /// `backlog` counts files.
    pub fn apply(
        &self,
        document: &mut Document,
        writing: WriteSettings,
        devices: &Chooser,
        mut backlog: Backlog,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        // A step that takes a series whose axes are unknown takes it as one piece of work.
        backlog.in_all *=
            document.series.iter().map(|series| series.size().map_or(1, |size| size.frames)).sum::<usize>();
        self.samples.apply(document)?;
        let is_map = document.is_geotiff();
        for series in &mut document.series {
            // What only the CPU can decode would otherwise keep one of a GPU's few streams idle meanwhile.
            if series.jpeg.as_deref().map(Jpeg::new).transpose()?.is_some_and(|jpeg| !jpeg.suits_gpu())
                || series.metadata.declares_missing()
            {
                series.decode(devices.cpu()?, notes)?;
            }
            self.prepare(series, is_map)?;
            let (shape, dtype) = (series.array.shape.clone(), series.array.elements.dtype());
            let holes = series.take_missing()?;
            let mut subject = Subject {
                series,
                dtype,
                wanted: None,
                is_typed: false,
                is_image: document.format.is_image(),
                holds_any_type: writing.takes_any_type(),
                missing: holes.filter(|holes| holes.occur).map(|_| Missing::NAN),
                max_pixels: self.max_pixels,
                notes,
            };
            let mut stages: Vec<Stage> = Vec::new();
            for step in &self.steps {
                let pass = step.plan(&mut subject)?;
                if pass.is_difference && matches!(pass.gives, DType::U8 | DType::U16 | DType::U32) {
                    subject.notes.push(format!(
                        "the kernel sums to 0, and {} clips its negative results; tif or npy keeps them, without --type or with a signed one",
                        pass.gives
                    ));
                }
                subject.dtype = pass.gives;
                stages.push(Stage { pass, size: subject.series.size()? });
            }
            let (gives, has_difference) =
                (subject.dtype, stages.iter().any(|stage| stage.pass.is_difference));
            let is_typed = subject.is_typed;
            let encoding = writing.jpeg_options(subject.series, gives).filter(|_| holes.is_none());
            Plan { from: series.size_with_shape(&shape)?, stages, encoding }.run(
                series,
                devices,
                &mut backlog,
                notes,
            )?;
            if let Some(mut holes) = holes {
                holes.keeps_no_data |= is_typed && !gives.is_float() && !writing.format.is_image();
                let keeps_units = gives == dtype && !has_difference;
                let on_collision =
                    if keeps_units { OnCollision::MoveResult } else { OnCollision::ChangeNoData };
                let declaration = holes.declare(&mut series.array.elements, gives, on_collision)?;
                series.declare(declaration);
            }
        }
        Ok(())
    }

    /// Chooses between a palette's indices and its colours, and refuses samples that an exact step would round.
    fn prepare(&self, series: &mut Series, is_map: bool) -> Result<()> {
        let origin = self.steps.iter().map(|step| step.origin()).max().unwrap_or(Origin::Moved);
        ensure!(
            origin > Origin::Selected || series.array.elements.fits_f64(),
            "it holds whole numbers past 2^53, which this filter would round"
        );
        match origin {
            Origin::Moved => {}
            Origin::Selected if self.samples.indices || is_map => {}
            _ if self.samples.indices => series.metadata.palette = None,
            _ => series.apply_palette()?,
        }
        Ok(())
    }
}

struct Stage<'a> {
    pass: Pass<'a>,
    /// Of its result.
    size: Size,
}

/// The work on one series.
struct Plan<'a> {
    from: Size,
    stages: Vec<Stage<'a>>,
    /// If the result is encoded where it is made.
    encoding: Option<JpegOptions>,
}

impl Plan<'_> {
    /// `series` has the result's shape, and gets its samples. `backlog` counts frames.
    fn run(
        &self,
        series: &mut Series,
        devices: &Chooser,
        backlog: &mut Backlog,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let file = series.jpeg.take();
        let jpeg = file.as_deref().map(Jpeg::new).transpose()?;
        // The frames lie along `before` indices of other axes, then `depth` that make a piece, and then any others.
        let (shape, depth_axis) =
            (&series.array.shape, self.stages.iter().find_map(|stage| stage.pass.depth_axis));
        let [before, depth] = depth_axis.map_or([1, 1], |axis| [shape[..axis].iter().product(), shape[axis]]);
        let after = self.from.frames / (before * depth).max(1);
        let arranged = |size: Size| [before, depth, after, size.height, size.width, size.channels];

        let (last, source) = (&self.stages[self.stages.len() - 1], &series.array.elements);
        let len = if self.encoding.is_some() { 0 } else { last.size.len() };
        let mut result = Array {
            shape: arranged(last.size).into(),
            elements: Elements::zeros(last.pass.frame_type(), len)?,
        };
        let cost = self.cost(file.as_deref(), source.size()).times(depth as f64);
        let pieces = if self.from.len().max(last.size.len()) == 0 { 0 } else { before * after };
        for [outer, inner] in (0..pieces).map(|piece| [piece / after, piece % after]) {
            let mut piece = |space: &Workspace| {
                let from = match &jpeg {
                    Some(jpeg) => Held::Room(self.decode(space, jpeg)?),
                    None => Held::View(
                        source.view()?.reshape(arranged(self.from))?.select(0, outer)?.select(1, inner)?,
                    ),
                };
                match self.encoding {
                    Some(options) => {
                        let picture = through(&self.stages, space, from)?;
                        Ok(Some(space.device.encode_jpeg(picture.view()?.select(0, 0)?, options)?))
                    }
                    None => self
                        .fill(space, from, result.view_mut()?.select(0, outer)?.select(1, inner)?)
                        .map(|()| None),
                }
            };
            let in_pieces = Backlog { in_all: backlog.in_all.div_ceil(depth.max(1)), ..*backlog };
            series.jpeg = devices.run(cost, in_pieces, |device| Workspace::with(device, &mut piece))?;
            backlog.in_all = backlog.in_all.saturating_sub(depth).max(1);
        }
        notes.extend(jpeg.and_then(|jpeg| jpeg.warning()));
        series.array.elements = result.elements;
        Ok(())
    }

    /// Of a frame that comes from a JPEG file, or else has samples of so many bytes.
    fn cost(&self, jpeg: Option<&[u8]>, sample_bytes: usize) -> Cost {
        let last = &self.stages[self.stages.len() - 1];
        let arriving = match jpeg {
            Some(file) => Cost::of_decoding(self.from.len(), file.len()),
            None => Cost::of_transfer(self.from.frame_len() * sample_bytes),
        };
        let leaving = match self.encoding {
            Some(_) => Cost::of_encoding(last.size.len()),
            None => Cost::of_transfer(last.size.frame_len() * last.pass.gives.size()),
        };
        arriving + self.stages.iter().map(|stage| stage.pass.cost).sum() + leaving
    }

    fn decode(&self, space: &Workspace, jpeg: &Jpeg) -> Result<Room> {
        let mut room = space.room(&[1, self.from.height, self.from.width, self.from.channels], DType::U8)?;
        space.device.decode_jpeg_into(jpeg, (room.view_mut()?, jpeg.shape()))?;
        Ok(room)
    }

    /// The last stage writes `to` where that lies.
    fn fill(&self, space: &Workspace, from: Held, to: ViewMut) -> Result<()> {
        let (last, earlier) = self.stages.split_last().expect("a chain has a step");
        last.pass.run(space, through(earlier, space, from)?.view()?, to)
    }
}

/// Frames on their way.
enum Held<'a> {
    View(View<'a>),
    Room(Room),
}

impl Held<'_> {
    fn view(&self) -> ironwarp::Result<View<'_>> {
        match self {
            Self::View(view) => Ok(*view),
            Self::Room(room) => room.view(),
        }
    }
}

/// Each stage's input is dropped as soon as it is done with.
fn through<'a>(stages: &[Stage], space: &Workspace, from: Held<'a>) -> Result<Held<'a>> {
    stages.iter().try_fold(from, |held, Stage { pass, size }| {
        let from = held.view()?;
        let mut room =
            space.room(&[from.shape()[0], size.height, size.width, size.channels], pass.frame_type())?;
        pass.run(space, from, room.view_mut()?).map(|()| Held::Room(room))
    })
}
