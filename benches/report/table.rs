//! Markdown tables, and their places in the manual.

use anyhow::{Context, Result, bail};
use ironwarp::Device;
use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

pub struct Table {
    caption: String,
    rows: Vec<String>,
}

/// Microseconds, to three figures or the nearest whole one.
pub fn micros(time: f64) -> String {
    if time < 100.0 { format!("{time:.1}") } else { format!("{time:.0}") }
}

/// `text`, marked if its goal is not `met`.
pub fn verdict(text: String, met: bool) -> String {
    if met { text } else { format!("**{text}** (missed)") }
}

impl Table {
    /// `header` is the column titles, with ` | ` between them.
    pub fn new(caption: String, header: &str) -> Self {
        Self {
            caption,
            rows: vec![
                header.to_owned(),
                header.split('|').map(|_| "---").collect::<Vec<&str>>().join(" | "),
            ],
        }
    }

    pub fn on_gpu(gpu: &Device, what: &str, header: &str) -> Self {
        let card = gpu.gpu_info().map(|info| {
            format!("{}, CUDA {}.{} driver", info.name(), info.driver_version().0, info.driver_version().1)
        });
        Self::new(format!("{what}. {}.", card.unwrap_or_default()), header)
    }

    pub fn row(&mut self, cells: &[&dyn fmt::Display]) {
        self.rows.push(cells.iter().map(ToString::to_string).collect::<Vec<String>>().join(" | "));
    }

    /// Becomes the table of `section` in the manual, whose folder is `docs`.
    pub fn write(&self, docs: &Path, section: &str) -> Result<()> {
        let Place { page, before, table, after } = Place::find(docs, section)?;
        if table == self.to_string() {
            return Ok(());
        }
        fs::write(&page, format!("{before}{self}{after}"))
            .with_context(|| format!("cannot write {}", page.display()))
    }
}

/// What lies between `<!-- section -->` and `<!-- /section -->`, and the rest of its page.
pub struct Place {
    pub page: PathBuf,
    before: String,
    pub table: String,
    after: String,
}

impl Place {
    pub fn find(docs: &Path, section: &str) -> Result<Self> {
        let (folder, open, close) =
            (docs.join("performance"), format!("<!-- {section} -->\n"), format!("<!-- /{section} -->"));
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))? {
            let page = entry?.path();
            let text =
                fs::read_to_string(&page).with_context(|| format!("cannot read {}", page.display()))?;
            if let (Some(start), Some(end)) = (text.find(&open).map(|at| at + open.len()), text.find(&close))
            {
                let [before, table, after] =
                    [&text[..start], &text[start..end], &text[end..]].map(String::from);
                return Ok(Self { page, before, table, after });
            }
        }
        bail!("no page in {} has a place for `{section}`", folder.display())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.caption)?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {row} |"))
    }
}
