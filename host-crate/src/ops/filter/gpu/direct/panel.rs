//! Which filters the panel kernels serve, their weights, and their launches.

use crate::{
    ops::filter::{
        fit::Fitted,
        gpu::cards::Card,
        spec::{
            args::{FilterArgs, PANEL_TAPS, PanelArgs},
            kernels::{GRID, PANEL, PanelPass, SPARSE_PANEL},
            tuning::{self, GRID_THREADS, LEVEL_SCALES, PANEL_ROWS, PANEL_RUN, RUN},
            zeros,
        },
        weights::{Weights, columns},
    },
    runtime::{Dims, Kernel},
    spec::number::DType,
};

pub struct Panel {
    pub kernel: &'static Kernel<PanelPass>,
    threads: usize,
    shared_bytes: usize,
    /// The samples of a row that a block writes.
    pub span: usize,
    taps: [f32; PANEL_TAPS],
}

impl Panel {
    /// `None` unless a panel kernel can run this filter within the bound.
    pub fn new(fitted: &Fitted, card: &Card) -> Option<Self> {
        let (window, sample, channels) = (&fitted.window, fitted.shape.sample, fitted.shape.channels);
        let fill = fitted.fill().unwrap_or(0.0);
        let suits = window.y.taps + 1 >= PANEL_ROWS
            && !fitted.weighted
            && fitted.fill_is_a_sample()
            && fitted.ends_may_come_first();
        if !suits {
            return None;
        }
        let [first, second] = if sample == DType::F32 { [1.0; 2] } else { LEVEL_SCALES.map(f64::from) };
        let mut taps: Vec<f64> = Vec::new();
        let mut push_column = |column: &[f64]| {
            taps.extend(column.iter().map(|tap| tap * first));
            taps.push(fill * column.iter().sum::<f64>() / second);
        };
        let (family, threads, shared_bytes, span) = match &window.weights {
            Weights::Separable { x, y } => {
                push_column(y);
                taps.extend(x.iter().map(|tap| tap * second));
                let threads =
                    card.panel_threads((x.len() - 1) * channels).filter(|_| x.len() >= PANEL_RUN)?;
                let pixels = tuning::tile_span(tuning::panel_columns(threads) / channels, x.len());
                let family = if sample.is_float() && fitted.has_zeros { &SPARSE_PANEL } else { &PANEL };
                (family, threads, tuning::panel_bytes(threads), pixels * channels)
            }
            Weights::Dense(weights) => {
                columns(weights, window.x.taps).for_each(|column| push_column(&column));
                (&GRID, GRID_THREADS, 0, tuning::panel_columns(GRID_THREADS))
            }
        };
        let fits = taps.len() <= PANEL_TAPS && taps.iter().all(|&tap| (tap as f32).is_finite());
        fits.then(|| Self {
            kernel: family.get(sample),
            threads,
            shared_bytes,
            span,
            taps: std::array::from_fn(|i| taps.get(i).map_or(0.0, |&tap| zeros::rounded(tap))),
        })
    }

    pub fn launch(&self, args: FilterArgs, images: usize) -> (Dims, PanelArgs) {
        let grid = [
            ((args.x.len * args.channels) as usize).div_ceil(self.span),
            (args.rows as usize).div_ceil(RUN),
            images,
        ];
        let args = PanelArgs { taps: self.taps, filter: FilterArgs { span: self.span as i32, ..args } };
        (Dims::new(grid, self.threads).with_shared(self.shared_bytes), args)
    }
}
