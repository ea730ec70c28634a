//! The simulator's instructions give what a real GPU's do.
//!
//! Where there is no GPU, its answers stand in as digests, in `answers.txt`. To record them again, run this on a card
//! of sm_90 or later with `IRONWARP_RECORD=FILE`.

mod forms;
mod kernel;
mod operands;
mod refusals;

use forms::{Family, Tolerance};
use ironwarp::{Args, Device, Grid};
use kernel::{BLOCK, THREADS};
use ptx_machine::{Launch, Memory, Program};
use std::{env, fs, io::Write};

fn launch(blocks: usize, threads: usize, addresses: &[u64]) -> Launch {
    Launch {
        grid: [blocks as u32, 1, 1],
        block: [threads as u32, 1, 1],
        dynamic_shared: 0,
        arguments: addresses.iter().map(|address| address.to_le_bytes().to_vec()).collect(),
        shared_limit: 48 << 10,
        ..Launch::default()
    }
}

/// Each form's result in each thread.
fn simulated(family: &Family, operands: &[u64]) -> Vec<u64> {
    let (mut memory, bytes) = (Memory::default(), 8 * THREADS * family.forms.len());
    let program = Program::load(&kernel::ptx(family), 90, &mut memory)
        .unwrap_or_else(|why| panic!("{}: {why}", family.name));
    let [from, to] = [8 * operands.len(), bytes].map(|bytes| memory.allocate(bytes, false));
    memory.write(from, bytemuck::cast_slice(operands)).unwrap();
    ptx_machine::run(&program, 0, &launch(THREADS / BLOCK, BLOCK, &[from, to]), &mut memory).unwrap();
    family.settled(bytemuck::pod_collect_to_vec(memory.read(to, bytes).unwrap()))
}

fn real(gpu: &Device, family: &Family, operands: &[u64]) -> Vec<u64> {
    let kernel = gpu.load_ptx(&kernel::ptx(family)).unwrap().kernel("probe").unwrap();
    let (from, mut to) = (gpu.upload(operands).unwrap(), gpu.zeros(THREADS * family.forms.len()).unwrap());
    unsafe {
        gpu.launch(&kernel, Grid::covering(THREADS, BLOCK), Args::new().pointer(&from).pointer_mut(&mut to))
    }
    .unwrap();
    family.settled(to.to_vec().unwrap())
}

fn digest(family: &Family, results: &[u64]) -> String {
    let digest = results
        .iter()
        .fold(0_u64, |digest, &word| (digest.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    format!("{digest:016x} {} ({})", family.name, family.forms.len())
}

#[test]
fn each_instruction_gives_what_a_real_gpu_does() {
    let is_real = |gpu: &Device| {
        gpu.gpu_info()
            .is_some_and(|info| !info.name().contains("Simulated") && info.compute_capability().0 >= 9)
    };
    let Some(gpu) = Device::gpu(0).ok().filter(is_real) else {
        assert!(
            env::var_os("IRONWARP_REQUIRE_GPU").is_none(),
            "IRONWARP_REQUIRE_GPU is set, but there is no real sm_90 GPU"
        );
        return writeln!(std::io::stderr(), "skipped: comparing instructions needs a real sm_90 GPU")
            .unwrap();
    };
    let (mut record, mut differences) = (format!("# {}\n", gpu.gpu_info().unwrap().name()), Vec::new());
    for family in forms::all() {
        let operands = operands::all(family.tolerance);
        let (real, simulated) = (real(&gpu, &family, &operands), simulated(&family, &operands));
        for (index, form) in family.forms.iter().enumerate() {
            let pair = |thread: usize| (real[index * THREADS + thread], simulated[index * THREADS + thread]);
            let differing: Vec<usize> =
                (0..THREADS).filter(|&thread| !family.tolerance.allows(pair(thread))).collect();
            if let Some(&thread) = differing.get(differing.len() / 2) {
                let (count, given) = (differing.len(), operands::describe(&operands, thread, form));
                differences.push(format!(
                    "{form} differs in {count} threads, as (GPU, simulator) = {:x?} of {given}",
                    pair(thread)
                ));
            }
        }
        if family.tolerance.is_exact() {
            record += &(digest(&family, &real) + "\n");
        }
    }
    env::var_os("IRONWARP_RECORD").into_iter().for_each(|file| fs::write(file, &record).unwrap());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn each_exact_instruction_gives_what_a_real_gpu_once_did() {
    let operands = operands::all(Tolerance::Exact);
    let exact = forms::all().into_iter().filter(|family| family.tolerance.is_exact());
    let digests: Vec<String> = exact.map(|family| digest(&family, &simulated(&family, &operands))).collect();
    let recorded: Vec<&str> = include_str!("answers.txt").lines().skip(1).collect();
    assert_eq!(
        digests.iter().filter(|digest| !recorded.contains(&digest.as_str())).collect::<Vec<_>>(),
        [""; 0]
    );
    assert_eq!(digests.len(), recorded.len());
}
