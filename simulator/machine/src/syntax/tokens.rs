//! Cuts PTX into words, strings and single marks. Of its comments, only ironwarp's notes are kept.

/// How a comment starts if it is meant for the simulator.
pub const NOTE: &str = "// ironwarp ";

pub struct Tokens<'a> {
    rest: &'a str,
    /// The token that [`Self::next`] will give, which is empty at the end.
    pub peek: &'a str,
    /// The line of that token.
    pub line: u32,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte)
}

/// The length of the word that opens `text`. A modifier such as `.L2::128B` is part of it.
fn word_len(text: &[u8]) -> usize {
    let mut len = 0;
    loop {
        match text[len..] {
            [b':', b':', ..] => len += 2,
            [byte, ..] if is_in_word(byte) => len += 1,
            _ => return len,
        }
    }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { rest: text, peek: "", line: 1 };
        tokens.next();
        tokens
    }

    pub fn next(&mut self) -> &'a str {
        let token = self.peek;
        self.peek = self.scan();
        token
    }

    fn scan(&mut self) -> &'a str {
        loop {
            let rest = self.rest;
            let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
            let (len, is_token) = match rest.as_bytes() {
                [] => return "",
                [b' ' | b'\t' | b'\r' | b'\n', ..] => (1, false),
                [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), rest.starts_with(NOTE)),
                [b'/', b'*', ..] => (through("*/"), false),
                [b'"', ..] => (through("\""), true),
                bytes @ [byte, ..] if is_in_word(*byte) => (word_len(bytes), true),
                _ => (rest.ceil_char_boundary(1), true),
            };
            let piece;
            (piece, self.rest) = rest.split_at(len);
            if is_token {
                return piece;
            }
            self.line += piece.bytes().filter(|&byte| byte == b'\n').count() as u32;
        }
    }

    /// Takes the next token if it is `token`.
    pub fn take(&mut self, token: &str) -> bool {
        let found = self.peek == token;
        if found {
            self.next();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> String {
        let found = if self.peek.is_empty() { "the end".to_owned() } else { format!("`{}`", self.peek) };
        format!("line {}: expected {wanted}, and found {found}", self.line)
    }

    /// Drops tokens up to and including `end`.
    pub fn skip_through(&mut self, end: &str) {
        while !self.peek.is_empty() && self.next() != end {}
    }

    /// Drops what is left of line number `line`.
    pub fn skip_line(&mut self, line: u32) {
        while !self.peek.is_empty() && self.line == line {
            self.next();
        }
    }
}
