//! Lines up the inputs of a formula, and sets their alpha aside so that the formula computes colours.

use super::operand::Operand;
use ironwarp::{Result, View};

pub struct Colours<'a> {
    /// For each input, what the formula sees.
    pub views: Vec<View<'a>>,
    /// The first input that has alpha, and its alpha, which broadcasts against the views.
    pub alpha: Option<(usize, View<'a>)>,
    /// Whether the last axis of the pictures' views counts channels.
    pub has_channel_axis: bool,
}

impl<'a> Colours<'a> {
    /// Alpha stays one more channel unless it `is_set_aside`, and also where an array has a value for each channel.
    pub fn of(operands: &'a [Operand], is_set_aside: bool) -> Result<Self> {
        let arrays = || operands.iter().filter(|operand| operand.channels().is_none());
        let covers_alpha = |picture: &Operand| {
            picture.has_alpha()
                && arrays().any(|array| array.values.shape.last().copied() == picture.channels())
        };
        let is_set_aside = is_set_aside && !operands.iter().any(covers_alpha);
        let colours =
            |operand: &Operand| Some(operand.channels()? - usize::from(is_set_aside && operand.has_alpha()));
        let has_channel_axis = operands.iter().any(|operand| colours(operand) > Some(1))
            || arrays().next().is_none() && operands.iter().any(|operand| operand.channels() > Some(1));

        let mut result = Self { views: Vec::new(), alpha: None, has_channel_axis };
        for (input, operand) in operands.iter().enumerate() {
            let mut view = operand.values.view()?;
            if operand.channels() == Some(1) && has_channel_axis {
                view = view.reshape([view.shape(), &[1]].concat())?;
            } else if let Some(colours) =
                colours(operand).filter(|&colours| Some(colours) != operand.channels())
            {
                let (whole, axis) = (view, view.shape().len() - 1);
                let channels = |first: usize, end: usize| {
                    if has_channel_axis { whole.slice(axis, first..end) } else { whole.select(axis, first) }
                };
                view = channels(0, colours)?;
                result.alpha = result.alpha.or(Some((input, channels(colours, colours + 1)?)));
            }
            result.views.push(view);
        }
        Ok(result)
    }
}
