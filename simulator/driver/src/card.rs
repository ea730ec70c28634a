//! The cards that the simulator poses as.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Card {
    pub sm: u32,
    pub memory: usize,
    pub quirk: Option<Quirk>,
}

/// A way in which a real card or driver can differ from the usual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// Its driver has no PTX compiler.
    NoCompiler,
    /// Its tensor cores take `f16` subnormals as zero.
    Flushes,
    /// It reports a clock of 1 kHz, so that small work looks long.
    Slow,
    /// It starts the last block of a grid first.
    Backwards,
}

impl Card {
    /// Reads a list such as `sm_90+slow,sm_75:16`: an architecture each, memory in MiB, and a quirk. `none` is no card.
    pub fn parse_all(list: &str) -> Result<Vec<Self>, String> {
        let refuse = |text: &str| {
            format!(
                "`{text}` is no card: write sm_90, or sm_90:16 for one of 16 MiB, and then any of +no-compiler, +flushes, +slow or +backwards"
            )
        };
        let cards = list.split(',').filter(|text| *text != "none");
        cards.map(|text| Self::parse(text).ok_or_else(|| refuse(text))).collect()
    }

    fn parse(text: &str) -> Option<Self> {
        let (text, quirk) = match text.split_once('+') {
            None => (text, None),
            Some((text, "no-compiler")) => (text, Some(Quirk::NoCompiler)),
            Some((text, "flushes")) => (text, Some(Quirk::Flushes)),
            Some((text, "slow")) => (text, Some(Quirk::Slow)),
            Some((text, "backwards")) => (text, Some(Quirk::Backwards)),
            Some(_) => return None,
        };
        let (arch, mebibytes) = text.split_once(':').unwrap_or((text, "2048"));
        Some(Self {
            sm: arch.strip_prefix("sm_")?.parse().ok()?,
            memory: mebibytes.parse::<usize>().ok()?.checked_mul(1 << 20)?,
            quirk,
        })
    }

    /// The most shared memory of a block.
    pub fn shared(&self) -> usize {
        1024 * match self.sm {
            ..75 => 48,
            75..80 => 64,
            80 => 163,
            90 | 100 => 227,
            _ => 99,
        }
    }

    /// The value of a `CUdevice_attribute`.
    pub fn attribute(&self, attribute: u32) -> Option<usize> {
        Some(match attribute {
            13 if self.quirk == Some(Quirk::Slow) => 1,
            13 => 1_500_000,
            // Few multiprocessors, so that small tests make blocks loop.
            16 => 2,
            // The memory's clock and bus, which are fast for so few.
            36 => 1_500_000,
            37 => 256,
            75 => self.sm as usize / 10,
            76 => self.sm as usize % 10,
            81 => self.shared() + if self.sm >= 80 { 1024 } else { 0 },
            97 => self.shared(),
            _ => return None,
        })
    }
}

#[test]
fn lists_are_read_or_refused() {
    assert_eq!(
        Card::parse_all("sm_90+slow,sm_75:16").unwrap(),
        [
            Card { sm: 90, memory: 2 << 30, quirk: Some(Quirk::Slow) },
            Card { sm: 75, memory: 16 << 20, quirk: None }
        ]
    );
    assert_eq!(Card::parse_all("none").unwrap(), []);
    assert!(Card::parse_all("h100").unwrap_err().contains("h100"));
}
