//! Times kernels and copies by the GPU's own clock, through NVIDIA's profiling library.
//!
//! This leaves out the gaps between launches, and treats ironwarp, NPP and torch alike.

use anyhow::{Result, anyhow, ensure};
use libloading::Library;
use std::{
    env,
    ffi::c_void,
    ptr,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// The kinds of activity record for copies, fills and kernels. All have their start and end 16 bytes in.
const KINDS: [u32; 3] = [1, 2, 10];
const BUFFER_WORDS: usize = 1 << 17;

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);
static CUPTI: LazyLock<Result<Library, String>> = LazyLock::new(|| attach().map_err(|why| why.to_string()));

/// Opens a library of the CUDA toolkit, from the library path or from `CUDA_HOME`.
pub fn toolkit_library(stem: &str) -> Result<Library> {
    let home = env::var("CUDA_HOME").unwrap_or_else(|_| "/usr/local/cuda".to_owned());
    let folders = [String::new(), format!("{home}/lib64/"), format!("{home}/extras/CUPTI/lib64/")];
    let mut paths =
        folders.iter().flat_map(|folder| [13, 12].map(|version| format!("{folder}lib{stem}.so.{version}")));
    // SAFETY: NVIDIA's libraries have no preconditions for loading.
    paths
        .find_map(|path| unsafe { Library::new(path) }.ok())
        .ok_or_else(|| anyhow!("cannot open lib{stem}: set CUDA_HOME or LD_LIBRARY_PATH"))
}

unsafe extern "C" fn lend(buffer: *mut *mut u64, bytes: *mut usize, most_records: *mut usize) {
    // SAFETY: CUPTI passes three places to fill.
    unsafe {
        (*buffer, *bytes, *most_records) =
            (vec![0_u64; BUFFER_WORDS].leak().as_mut_ptr(), 8 * BUFFER_WORDS, 0)
    }
}

unsafe extern "C" fn collect(
    _context: *mut c_void,
    _stream: u32,
    buffer: *mut u64,
    _bytes: usize,
    valid: usize,
) {
    type Next = unsafe extern "C" fn(*mut u64, usize, *mut *const u64) -> u32;
    // SAFETY: the buffer is one from `lend`, and holds `valid` bytes of records.
    unsafe {
        if let Some(next) =
            CUPTI.as_ref().ok().and_then(|cupti| cupti.get::<Next>("cuptiActivityGetNextRecord").ok())
        {
            let mut record: *const u64 = ptr::null();
            while next(buffer, valid, &mut record) == 0 {
                if KINDS.contains(&*record.cast::<u32>()) {
                    NANOSECONDS.fetch_add(*record.add(3) - *record.add(2), Relaxed);
                }
            }
        }
        drop(Vec::from_raw_parts(buffer, BUFFER_WORDS, BUFFER_WORDS));
    }
}

fn attach() -> Result<Library> {
    type Register = unsafe extern "C" fn(*const (), *const ()) -> u32;
    let cupti = toolkit_library("cupti")?;
    // SAFETY: these are the functions' signatures, and the callbacks have theirs.
    unsafe {
        let status = cupti.get::<Register>("cuptiActivityRegisterCallbacks")?(lend as _, collect as _);
        let enable = cupti.get::<unsafe extern "C" fn(u32) -> u32>("cuptiActivityEnable")?;
        ensure!(status == 0 && KINDS.iter().all(|kind| enable(*kind) == 0), "CUPTI refuses to record");
    }
    Ok(cupti)
}

/// The microseconds that the GPU is busy with what `work` does and waits for.
pub fn busy_time(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let cupti = CUPTI.as_ref().map_err(|why| anyhow!("{why}"))?;
    let take = || -> Result<u64> {
        // SAFETY: this is the function's signature.
        ensure!(
            unsafe { cupti.get::<unsafe extern "C" fn(u32) -> u32>("cuptiActivityFlushAll")?(1) } == 0,
            "CUPTI cannot flush"
        );
        Ok(NANOSECONDS.swap(0, Relaxed))
    };
    take()?;
    work()?;
    let nanoseconds = take()?;
    ensure!(nanoseconds > 0, "CUPTI recorded no work");
    Ok(nanoseconds as f64 / 1e3)
}

/// The GPU time of one `call`, which gets a rising count to pick its buffers by: the median of five
/// rounds of sixteen calls. A call of more than two milliseconds gets three rounds of one.
pub fn kernel_time(wait: impl Fn() -> Result<()>, call: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    median_of_rounds(wait, call, |first| if first > 2000.0 { (3, 1) } else { (5, 16) })
}

/// `plan` gives the number of rounds, and of calls in each, from the time of a first call.
pub fn median_of_rounds(
    wait: impl Fn() -> Result<()>,
    mut call: impl FnMut(usize) -> Result<()>,
    plan: impl Fn(f64) -> (usize, usize),
) -> Result<f64> {
    let mut count = 0;
    let mut round = |calls: usize| {
        count += calls;
        wait()?;
        Ok(busy_time(|| (count - calls..count).try_for_each(&mut call).and_then(|()| wait()))? / calls as f64)
    };
    let (rounds, calls) = plan(round(1)?);
    Ok(crate::median((0..rounds).map(|_| round(calls)).collect::<Result<_>>()?))
}
