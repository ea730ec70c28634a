use super::{
    block::block,
    map::{for_each, map},
    reduce::reduce,
    select::select,
    stencil::stencil,
};
use crate::function::{Kind, kernels};

#[test]
fn a_mistake_is_refused_at_its_tokens_with_its_remedy() {
    let cases: &[(Kind, &str, &str, &str, &str)] = &[
        (map, "", "fn f(a: u8) -> u8 {}", "f", "`pub`"),
        (map, "", "pub fn f<T>(a: T) -> T {}", "T", "`T = [f32, f64]`"),
        (map, "N = []", "pub fn f<const N: usize>(a: [u8; N]) -> u8 {}", "N", "`N = [3, 4]`"),
        (map, "T = f32", "pub fn f<T>(a: T) -> T {}", "f32", "write a list"),
        (map, "", "pub fn f<'a>(a: u8, b: &'a [u8]) -> u8 {}", "'a", "leave this lifetime out"),
        (map, "", "pub fn f(a: u8, b: &'static [u8]) -> u8 {}", "&'static [u8]", "leave the lifetime out"),
        (map, "", "pub unsafe fn f(a: u8) -> u8 {}", "unsafe", "plain `fn`"),
        (map, "", "pub fn f(a: u8) {}", "f", "#[for_each]"),
        (map, "", "pub fn f(a: u8) -> Option<u8> {}", "Option<u8>", "#[select]"),
        (map, "", "pub fn f(a: &u8) -> u8 {}", "&u8", "by value"),
        (map, "", "pub fn f(a: u8, b: &mut [u8]) -> u8 {}", "&mut [u8]", "`&[AtomicU32]`"),
        (map, "", "pub fn f(a: *const u8) -> u8 {}", "*const u8", "`&[T]`"),
        (map, "", "pub fn f(a: (u8, u8)) -> u8 {}", "(u8, u8)", "separate parameters"),
        (map, "", "pub fn f(a: impl Copy) -> u8 {}", "impl Copy", "name this type"),
        (map, "", "pub fn f(a: u8, b: &[bool]) -> u8 {}", "&[bool]", "`ironwarp_kernel::Bool`"),
        (map, "", "pub fn f(a: u8, b: Array<u8>) -> u8 {}", "Array<u8>", "`Array<f32, 2>`"),
        (map, "", "pub fn f(a: u8, #[uniform] b: &[u8]) -> u8 {}", "&[u8]", "needs no #[uniform]"),
        (map, "", "pub fn f(#[uniform] #[index] a: u32) -> u8 {}", "u32", "not both"),
        (map, "", "pub fn f(#[index] y: u32, #[index] x: u64) -> u8 {}", "u64", "one #[index]"),
        (map, "", "pub fn f(#[uniform] a: u8, b: &[u8]) -> u8 {}", "f", "`#[index] i: usize`"),
        (map, "3", "pub fn f(a: u8) -> u8 {}", "3", "no argument `3`"),
        (map, "U = [u8]", "pub fn f(a: u8) -> u8 {}", "U", "no argument `U`"),
        (for_each, "", "pub fn f(a: u8) {}", "f", "no effect"),
        (for_each, "", "pub fn f(a: u8, b: &[AtomicU8]) {}", "&[AtomicU8]", "32 or 64 bits"),
        (for_each, "", "pub fn f(a: u8, b: &[AtomicU32]) -> u16 {}", "u16", "#[map]"),
        (select, "", "pub fn f(a: u8) -> u16 {}", "-> u16", "`Option<u64>`"),
        (select, "", "pub fn f(a: u8, b: &[AtomicU32]) -> Option<u8> {}", "&[AtomicU32]", "no atomics"),
        (stencil, "", "pub fn f(a: [[u8; 3]; 3], b: u8) -> u8 {}", "f", "one window"),
        (stencil, "", "pub fn f(a: Window<u8, 3>) {}", "f", "must return"),
        (
            stencil,
            "",
            "pub fn f(a: Window<u8, 3, 3, 3, 3>) -> u8 {}",
            "Window<u8, 3, 3, 3, 3>",
            "1 to 3 sides",
        ),
        (
            stencil,
            "",
            "pub fn f(a: Window<u8, 3, 3>, b: Window<u8, 3>) -> u8 {}",
            "Window<u8, 3>",
            "as many sides",
        ),
        (stencil, "", "pub fn f(a: Window<bool, 3>) -> u8 {}", "Window<bool, 3>", "`ironwarp_kernel::Bool`"),
        (map, "", "pub fn f(a: Window<u8, 3>) -> u8 {}", "Window<u8, 3>", "another kind"),
        (reduce, "", "pub fn f(a: u8) -> u8 {}", "f", "two partial results"),
        (reduce, "|x| x", "pub fn f(a: u8, b: u8) -> u8 {}", "|x| x", "its type"),
        (block, "", "pub fn f(out: Tile<u8, 32>) {}", "f", "`block: Block<256>`"),
        (block, "", "pub fn f(a: Block<32>, b: Block<64>) {}", "Block<64>", "one block"),
        (block, "", "pub fn f(b: Block<32>) {}", "f", "no effect"),
        (block, "", "pub fn f(b: Block<32>) -> u8 {}", "u8", "returns nothing"),
        (block, "", "pub fn f(b: Block<32>, n: u8) {}", "u8", "#[uniform]"),
        (block, "", "pub fn f(b: Block<32>, t: &[AtomicU32]) {}", "&[AtomicU32]", "`Atomics<u32, 1>`"),
        (block, "", "pub fn f(b: Block<32>, o: Tile<u8>) {}", "Tile<u8>", "`Tile<f32, 256>`"),
        (block, "", "pub fn f(b: Block<32>, o: Tile<u8, 4, 8>, r: Row<u8>) {}", "Row<u8>", "two axes"),
        (block, "", "pub fn f(b: Block<32>, o: Tile<u8, 4>, r: Row<u8>) {}", "Row<u8>", "first output"),
        (block, "shape = c", "pub fn f(b: Block<32>, a: &[u8], o: Row<u8>) {}", "c", "whole arrays"),
        (block, "shape = [a[0]]", "pub fn f(b: Block<32>, a: &[u8], o: Row<u8>) {}", "[a[0]]", "b[1]]"),
    ];
    for &(kind, arguments, source, tokens, words) in cases {
        let function = syn::parse_str(source).unwrap();
        let error = kernels("kind", kind, arguments.parse().unwrap(), &function).unwrap_err();
        assert!(error.to_string().contains(words), "{source}: {error}");
        assert_eq!(error.span().source_text().as_deref(), Some(tokens), "{source}");
    }
}
