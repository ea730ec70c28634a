//! Filters files, one on each core. Each worker holds one file, or one part of a large stack, which bounds the memory. One
//! file's kernels run while others are read and written.

use super::{
    chain::{FileContext, StepChain},
    chooser::{Backlog, Chooser},
    jobs::{self, FileJob},
    options::{FileOptions, InputOptions},
    stderr::tell,
    supply,
};
use crate::formats::{self, Document, Format, NoTable, Pictures, io};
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
    reading: &InputOptions,
    common: &FileOptions,
    tag: &str,
    chain: &StepChain,
) -> Result<()> {
    let jobs = jobs::plan(inputs, &reading.files_read.lock(), &common.writing, common.recursive, tag)?;
    // It draws only on a terminal.
    let bar = if jobs.len() > 1 { ProgressBar::new(jobs.len() as u64) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?);
    let workers = devices.threads().min(jobs.len());
    let next = AtomicUsize::new(0);
    let process = |job: &FileJob, notes: &mut Vec<String>| -> Result<()> {
        let files_left = jobs.len().saturating_sub(next.load(Relaxed).max(1));
        let files = Backlog { at_once: workers.min(1 + files_left), in_all: 1 + files_left };
        let announce = |pixels: u64| devices.expect(|| chain.guess_cost(pixels), files);
        let settings = formats::ReadSettings { announce: &announce, ..reading.settings() };
        filter_file(job, settings, notes, &|mut document, notes| {
            common.axes.iter().try_for_each(|axes| document.name_axes(axes))?;
            let writing = common.writing.settings(job.format.unwrap_or(document.format));
            let context = FileContext { devices, backlog: files, writing };
            if writing.format.is_written_by_frames() && supply::is_large(&document, reading.max_pixels) {
                return create_folder(job).and_then(|()| chain.stream(document, &job.output, context, notes));
            }
            document.load(settings, Some(devices.cpu()?))?;
            chain.apply(&mut document, context, notes)?;
            create_folder(job)?;
            formats::write(&job.output, document, writing, notes)
        })
    };
    let attempt = |job: &FileJob| {
        let mut notes: Vec<String> = Vec::new();
        let outcome = process(job, &mut notes).with_context(|| io::name(&job.input));
        notes
            .iter()
            .for_each(|note| bar.suspend(|| tell(format_args!("warning: {}: {note}", io::name(&job.input)))));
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
                bar.suspend(|| tell(format_args!("error: {error:#}")));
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

fn create_folder(job: &FileJob) -> Result<()> {
    let Some(folder) = &job.folder else { return Ok(()) };
    fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))
}

/// Gives `finish` the job's document, or each picture of a stream, to filter and write. It may add to the notes.
fn filter_file(
    job: &FileJob,
    reading: formats::ReadSettings,
    notes: &mut Vec<String>,
    finish: &dyn Fn(Document, &mut Vec<String>) -> Result<()>,
) -> Result<()> {
    let mut pictures = Pictures::open(&job.input, reading)?;
    let is_stream = pictures.streaming_format().is_some()
        && job.format.is_none_or(Format::streams)
        && io::is_standard(&job.output);
    if !is_stream {
        let may_be_notes = job.is_found && Format::of_extension(&job.input) == Some(Format::Txt);
        return match pictures.lazily(notes) {
            Err(why) if may_be_notes && why.is::<NoTable>() => {
                notes.push("skipped, since it is no table of numbers".to_owned());
                Ok(())
            }
            document => finish(document?, notes),
        };
    }
    // Each picture goes out before the next is awaited. A warning is given once, however many earn it.
    for count in 1_u64.. {
        let mut found: Vec<String> = Vec::new();
        let outcome = pictures.next(&mut found).and_then(|picture| finish(picture, &mut found));
        let goes_on = outcome.and_then(|()| Ok(!io::reader_has_left() && pictures.has_more(&mut found)?));
        found.retain(|note| !notes.contains(note));
        notes.append(&mut found);
        if !goes_on.map_err(|why| if count > 1 { why.context(format!("picture {count}")) } else { why })? {
            break;
        }
    }
    Ok(())
}
