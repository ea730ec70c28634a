//! What the simulator says of PTX that it cannot run, and of faults that only inline PTX can have.

use crate::launch;
use ptx_machine::{Launch, Memory, Program};

fn module(target: u32, body: &str) -> String {
    format!(
        ".version 7.0\n.target sm_{target}\n.address_size 64\n.shared .align 16 .b8 cells[256];
        .visible .entry broken(.param .u64 words) .maxntid 64 {{ .reg .b32 t<4>; .reg .b64 address; .reg .pred p;
        ld.param.u64 address, [words]; mov.u32 t0, %tid.x;
        {body}; }}"
    )
}

fn run(ptx: &str, change: impl FnOnce(Launch) -> Launch) -> Result<(), String> {
    let mut memory = Memory::default();
    let program = Program::load(ptx, 80, &mut memory)?;
    let words = memory.allocate(256, false);
    memory.write(words, &[0; 256])?;
    let kernel = program.find_kernel("broken").ok_or("there is no kernel")?;
    ptx_machine::run(&program, kernel, &change(launch(1, 32, &[words])), &mut memory)
        .map_err(|fault| fault.message)
}

#[track_caller]
fn assert_refused(outcome: Result<(), String>, words: &str) {
    assert!(outcome.as_ref().is_err_and(|message| message.contains(words)), "{outcome:?} lacks `{words}`");
}

#[test]
fn what_it_lacks_is_named_with_its_line() {
    for (target, body, words) in [
        (
            80,
            "tex.1d.v4.u32.s32 {t0, t1, t2, t3}, [address], {t0}",
            "line 7: the simulator lacks the instruction `tex.1d.v4.u32.s32`",
        ),
        (80, "prmt.b32.f4e t0, t0, t0, t0", "lacks the instruction `prmt.b32.f4e`"),
        (80, "bar.sync 1, 32", "lacks the instruction `bar.sync`"),
        (80, "add.u32 t0, t0", "lacks the instruction `add.u32`"),
        (80, "mov.u32 t0, %clusterid.x", "`%clusterid.x` is not defined"),
        (80, "mov.u32 t4, 1", "line 7: `t4` is not defined"),
        (80, "mov.u32 t0 1", "line 7: expected `,` or `;`, and found `1`"),
        (75, "cp.async.commit_group", "sm_75 has no `cp.async.commit_group`"),
        (90, "ret", "the PTX is for sm_90, and this card is sm_80"),
    ] {
        assert_refused(run(&module(target, body), |launch| launch), words);
    }
}

#[test]
fn faults_of_copies_and_warps_are_found() {
    let copy = "mov.u32 t1, cells; mad.lo.u32 t1, t0, 4, t1; cp.async.ca.shared.global [t1], [address], 4; cp.async.commit_group";
    let product = "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {t0,t1,t2,t3}, {t0,t0,t0,t0}, {t0,t0}, {t0,t0,t0,t0}";
    let matrix = "mov.u32 t1, cells; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {t2}";
    let fill = "mov.u32 t1, cells; mad.lo.u32 t1, t0, 4, t1; st.shared.b32 [t1], t0";
    let apart = "setp.lt.u32 p, t0, 9; @p bra other; shfl.sync.idx.b32 t1, t0, 9, 31, -1; ret; other:";
    for (body, words) in [
        (format!("{copy}; cp.async.wait_group 1; ld.shared.b32 t2, [t1]"), "has been awaited"),
        (format!("setp.eq.u32 p, t0, 5; @p ret; {product}"), "`mma` needs a whole warp"),
        (format!("setp.eq.u32 p, t0, 5; @p ret; {matrix}, [t1]"), "`ldmatrix` needs a whole warp"),
        (format!("{matrix}, [t1+8]"), "misaligned"),
        (format!("{matrix}, [t1+256]"), "out of bounds"),
        (format!("{matrix}, [t1]"), "never written"),
        (format!("{fill}; {matrix}, [t1]"), "race"),
        (format!("{copy}; bar.sync 0; {matrix}, [t1]"), "has been awaited"),
        (format!("{apart} shfl.sync.idx.b32 t1, t0, 0, 31, -1"), "not all threads arrive"),
        (format!("{apart} bar.sync 0"), "waits at the barrier"),
        (
            "setp.lt.u32 p, t0, 9; @p bra other; bar.sync 0; ret; other: bar.sync 0".to_owned(),
            "not all threads arrive",
        ),
        (
            "vote.sync.ballot.b32 t1, p, 0xffff".to_owned(),
            "thread 16, at line 7 of the PTX: it is not in its own mask",
        ),
        ("ld.param.u64 address, [words+8]".to_owned(), "out of bounds"),
        ("call address, ()".to_owned(), "to no function"),
    ] {
        assert_refused(run(&module(80, &body), |launch| launch), words);
    }
    for body in [
        format!("{copy}; cp.async.wait_group 0; ld.shared.b32 t2, [t1]"),
        format!("{fill}; bar.sync 0; {matrix}, [t1]"),
        "setp.lt.u32 p, t0, 9; @p bra other; bar.warp.sync -1; ret; other: bar.warp.sync -1".to_owned(),
        "\n// ironwarp reads_unwritten\nld.shared.b32 t1, [cells]".to_owned(),
    ] {
        assert_eq!(run(&module(80, &body), |launch| launch), Ok(()), "{body}");
    }
}

#[test]
fn a_launch_past_a_limit_is_refused() {
    let ptx = module(80, "ld.shared.b32 t1, [cells]");
    assert_refused(run(&ptx, |own| Launch { block: [1025, 1, 1], ..own }), "past the device's limits");
    assert_refused(run(&ptx, |own| Launch { grid: [1, 65536, 1], ..own }), "past the device's limits");
    assert_refused(run(&ptx, |own| Launch { dynamic_shared: 48 << 10, ..own }), "past the device's limits");
    assert_refused(run(&ptx, |own| Launch { block: [65, 1, 1], ..own }), "the kernel's limit of 64");
    assert_refused(run(&ptx, |own| Launch { arguments: vec![vec![0; 4]], ..own }), "sizes of its parameters");
}

#[test]
fn damaged_text_is_loaded_or_refused_with_a_line() {
    let ptx = include_str!("../../../../host-crate/examples/kernels.ptx");
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut damaged = ptx.to_owned();
        let start = rng.usize(..ptx.len() - 40);
        damaged.replace_range(
            start..start + rng.usize(..40),
            rng.choice(["", "{", "}", "é", "[", ";", "0x", "/*"]).unwrap(),
        );
        if let Err(why) = Program::load(&damaged, 80, &mut Memory::default()) {
            assert!(
                why.starts_with("line ") || why.contains("is not defined") || why.contains(".target"),
                "{why}"
            );
            refused += 1;
        }
    }
    assert!(refused > 150, "{refused}");
}
