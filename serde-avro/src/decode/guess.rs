//! Guesses for values that serde buffers without saying what type wants them.
//!
//! `flatten` and `untagged` read each value with `deserialize_any` and convert it later, but a timestamp has to be text
//! for chrono and a number for `i64`. So a failed pass is repeated with the other forms of whatever it had to guess.

/// A form that a buffered value can take in place of its usual one.
#[derive(Clone, Copy)]
pub(super) enum Guess {
    /// A logical type as its underlying value, not as text.
    Underlying = 1,
    /// Bytes as a sequence, which `Vec<u8>` needs.
    ByteSequence = 2,
    /// A union as a map from the branch's name to its value, which an enum needs.
    TaggedUnion = 4,
    /// A time as the `time` crate's tuple.
    Parts = 8,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Guesses {
    made: u8,
    /// Those that any pass so far has had to decide.
    open: u8,
}

impl Guesses {
    pub(super) fn make(&mut self, guess: Guess) -> bool {
        self.open |= guess as u8;
        self.made & guess as u8 != 0
    }

    pub(super) fn are_first(self) -> bool {
        self.made == 0
    }

    /// The next combination of the open guesses.
    pub(super) fn next(self) -> Option<Self> {
        let made = (self.made + 1..=self.open).find(|made| made & !self.open == 0)?;
        Some(Self { made, ..self })
    }
}
