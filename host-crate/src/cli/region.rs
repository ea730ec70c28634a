//! `--region`: a step that changes only one rectangle.

use super::{
    cost::Cost,
    step::{Origin, Pass, Step, Subject},
    workspace::Workspace,
};
use anyhow::{Result, ensure};
use clap::Args;
use ironwarp::{IntoViewMut, View, ViewMut};
use std::{ops::Range, str::FromStr};

#[derive(Args)]
pub struct Region {
    /// Filter only this rectangle, from its real neighbours, and keep the rest. X and Y count from the top left
    #[arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true)]
    region: Option<Rectangle>,
}

impl Region {
    pub fn is_given(&self) -> bool {
        self.region.is_some()
    }

    pub fn confine(&self, step: impl Step + 'static) -> Box<dyn Step> {
        match self.region.clone() {
            Some(rectangle) => Box::new(Confined { step, rectangle }),
            None => Box::new(step),
        }
    }
}

/// Its columns and its rows.
#[derive(Clone)]
struct Rectangle([Range<usize>; 2]);

impl FromStr for Rectangle {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |part: &str| part.trim().parse::<u32>().ok().map(|number| number as usize);
        match text.split(',').map(number).collect::<Option<Vec<usize>>>().as_deref() {
            Some(&[x, y, width @ 1..=usize::MAX, height @ 1..=usize::MAX]) => {
                Ok(Self([x..x + width, y..y + height]))
            }
            _ => Err(
                "give four whole numbers with commas between: the left, the top, and a width and height of at least 1",
            ),
        }
    }
}

struct Confined<S> {
    step: S,
    rectangle: Rectangle,
}

impl<S: Step> Step for Confined<S> {
    fn guess_cost(&self, pixels: u64) -> Cost {
        let [columns, rows] = &self.rectangle.0;
        self.step.guess_cost(pixels.min(columns.len() as u64 * rows.len() as u64))
    }

    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>> {
        let (pass, size) = (self.step.plan(subject)?, subject.series.size()?);
        let (inner, sides) = (&self.rectangle.0, [size.width, size.height]);
        ensure!(
            inner[0].end <= size.width && inner[1].end <= size.height,
            "--region reaches to {},{}, but the image is {}x{}",
            inner[0].end,
            inner[1].end,
            size.width,
            size.height
        );
        // Where the neighbours cross an edge, the border may lead anywhere along that axis.
        let outer = [0, 1].map(|axis| {
            let (start, end) = (
                inner[axis].start.checked_sub(pass.reach[axis]),
                inner[axis].end.saturating_add(pass.reach[axis]),
            );
            start.filter(|_| end <= sides[axis]).map_or(0..sides[axis], |start| start..end)
        });
        let share = (outer[0].len() * outer[1].len()) as f64 / (size.width * size.height) as f64;
        let cost = pass.cost.times(share);
        let Pass { gives, is_difference, depth_axis, .. } = pass;

        let work = move |space: &Workspace, from: View, mut to: ViewMut| {
            let window = from.slice(2, outer[0].clone())?.slice(1, outer[1].clone())?;
            let mut filtered = space.room(window.shape(), pass.frame_type())?;
            pass.run(space, window, filtered.view_mut()?)?;
            space.convert(from, (&mut to).into_view_mut()?)?;
            let [columns, rows] =
                [0, 1].map(|axis| inner[axis].start - outer[axis].start..inner[axis].end - outer[axis].start);
            space.convert(
                filtered.view()?.slice(2, columns)?.slice(1, rows)?,
                to.slice(2, inner[0].clone())?.slice(1, inner[1].clone())?,
            )
        };
        let pass = Pass::new(subject, cost, work);
        Ok(Pass { takes: subject.dtype, writes: gives, gives, is_difference, depth_axis, ..pass })
    }

    fn origin(&self) -> Origin {
        self.step.origin()
    }
}
