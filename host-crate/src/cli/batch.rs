//! Filters files, one on each core. Each worker holds one file at a time, which bounds the memory.

use super::{
    chooser::{Backlog, Chooser},
    jobs::{self, Job},
    options::{Reading, Writing},
    recipe::Recipe,
};
use crate::formats::{self, io};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::{
    fs,
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

pub fn run(
    devices: &Chooser,
    inputs: &[PathBuf],
    reading: &Reading,
    writing: &Writing,
    tag: &str,
    recipe: &Recipe,
) -> Result<()> {
    let (jobs, folder) = jobs::plan(inputs, writing, tag)?;
    // It draws only on a terminal.
    let bar = if jobs.len() > 1 { ProgressBar::new(jobs.len() as u64) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?);
    let workers = devices.threads().min(jobs.len());
    let next = AtomicUsize::new(0);
    let process = |job: &Job, notes: &mut Vec<String>| -> Result<()> {
        let files_left = jobs.len().saturating_sub(next.load(Relaxed).max(1));
        let files = Backlog { at_once: workers.min(1 + files_left), in_all: 1 + files_left };
        let announce = |pixels: u64| devices.expect(recipe.guess_cost(pixels), files);
        let mut document =
            formats::read(&job.input, formats::Reading { announce: &announce, ..reading.settings() }, notes)?;
        let pages = document.pages.len();
        for (done, page) in document.pages.iter_mut().enumerate() {
            let backlog = Backlog { in_all: files.in_all * pages - done, ..files };
            let has_alpha = document.format.is_image() && page.alpha == formats::Alpha::Straight;
            recipe.apply(devices, backlog, &mut page.array, has_alpha)?;
        }
        folder.iter().try_for_each(|folder| {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create the folder {}", folder.display()))
        })?;
        let format = job.format.unwrap_or(document.format);
        formats::write(&job.output, document, format, writing.quality, notes)
    };
    let attempt = |job: &Job| {
        let mut notes: Vec<String> = Vec::new();
        let outcome = process(job, &mut notes).with_context(|| io::name(&job.input));
        notes.iter().for_each(|note| {
            bar.suspend(|| io::tell(format_args!("warning: {}: {note}", io::name(&job.input))))
        });
        outcome
    };

    let failures = AtomicUsize::new(0);
    let work = || {
        while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)) {
            if let Err(error) = attempt(job) {
                if devices.check().is_err() {
                    return;
                }
                failures.fetch_add(1, Relaxed);
                bar.suspend(|| io::tell(format_args!("error: {error:#}")));
            }
            bar.inc(1);
        }
    };
    devices.prepare();
    thread::scope(|scope| {
        if let [only] = &jobs[..] {
            return attempt(only);
        }
        // Threads that cannot start leave more to the others.
        (1..workers).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
        Ok(())
    })?;
    bar.finish_and_clear();
    devices.check()?;
    let failures = failures.into_inner();
    ensure!(failures == 0, "{failures} of {} files failed", jobs.len());
    Ok(())
}
