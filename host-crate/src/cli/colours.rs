//! Lines up the inputs of a formula, and sets their alpha aside so that the formula computes colours.

use super::formula_input::FormulaInput;
use ironwarp::{Missing, Result, View};

pub struct ColourViews<'a> {
    /// For each input, what the formula sees, and what marks a missing sample in that.
    pub views: Vec<(View<'a>, Option<Missing>)>,
    /// The first input that has alpha, and its alpha, which broadcasts against the views.
    pub alpha: Option<(usize, View<'a>)>,
    /// Whether the last axis of the pictures' views counts channels.
    pub has_channel_axis: bool,
}

impl<'a> ColourViews<'a> {
    /// `samples` has some frames of each input. Alpha stays one more channel unless it `is_set_aside`, and also where an
    /// array has a value for each channel.
    pub fn of(inputs: &[FormulaInput], samples: &[View<'a>], is_set_aside: bool) -> Result<Self> {
        let arrays = || inputs.iter().filter(|input| input.channels.is_none());
        let covers_alpha = |picture: &FormulaInput| {
            picture.has_alpha() && arrays().any(|array| array.shape.last().copied() == picture.channels)
        };
        let is_set_aside = is_set_aside && !inputs.iter().any(covers_alpha);
        let colours =
            |input: &FormulaInput| Some(input.channels? - usize::from(is_set_aside && input.has_alpha()));
        let has_channel_axis = inputs.iter().any(|input| colours(input) > Some(1))
            || arrays().next().is_none() && inputs.iter().any(|input| input.channels > Some(1));

        let mut result = Self { views: Vec::new(), alpha: None, has_channel_axis };
        for (place, (input, &whole)) in inputs.iter().zip(samples).enumerate() {
            let mut view = whole;
            if input.channels == Some(1) && has_channel_axis {
                view = whole.reshape([whole.shape(), &[1]].concat())?;
            } else if let Some(colours) = colours(input).filter(|&colours| Some(colours) != input.channels) {
                let axis = whole.shape().len() - 1;
                let channels = |first: usize, end: usize| {
                    if has_channel_axis { whole.slice(axis, first..end) } else { whole.select(axis, first) }
                };
                view = channels(0, colours)?;
                result.alpha = result.alpha.or(Some((place, channels(colours, colours + 1)?)));
            }
            result.views.push((view, input.missing()));
        }
        Ok(result)
    }
}
