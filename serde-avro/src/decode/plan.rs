//! The plan for reading: the writer's schema with the reader's already applied.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use schemawire_registry_core::{Error, ErrorKind};

use super::memo::Memo;
use super::variant::Choice;
use crate::label::{Form, Label};
use crate::schema::LogicalType;

/// How to read one value. The usual cases need only the op.
#[derive(Debug)]
pub(crate) struct Node {
    pub(super) op: Op,
    pub(crate) about: Box<About>,
}

#[derive(Debug)]
pub(crate) struct About {
    /// The reader's type.
    pub(crate) label: Arc<Label>,
    /// The meaning of the value on the wire, which under [`Op::Rescaled`] is not the reader's.
    pub(crate) logical: Option<LogicalType>,
    /// Whether that meaning has a unit or scale that neither the writer nor the program chose.
    pub(super) is_unit_unknown: bool,
    /// The place of the type in the reader's union.
    pub(crate) branch: Option<u32>,
    /// Whether that union has more to choose from than `null` and one type.
    pub(crate) has_rivals: bool,
    /// The variant for this type, in each Rust enum that has been read here.
    pub(super) variants: Memo<EnumKey, Choice>,
}

impl About {
    /// Whether a Rust type that cannot hold this type may still hold other values from the same place.
    pub(super) fn is_one_of_several(&self) -> bool {
        self.has_rivals || self.label.form == Form::Null
    }

    /// The error for a Rust type that cannot hold this type.
    #[cold]
    pub(super) fn unfit(&self, message: impl std::fmt::Display) -> Error {
        Error::new(if self.is_one_of_several() { ErrorKind::Data } else { ErrorKind::Schema }, message)
    }
}

#[derive(Debug)]
#[repr(u8)]
pub(super) enum Op {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
    /// For each of the writer's symbols.
    Enum(Arc<[Symbol]>),
    Array(Box<Node>),
    Map(Box<Node>),
    /// A place among the plan's records, which may be recursive.
    Record(usize),
    /// A writer's union of `null` and one other type: the byte that selects `null`, then those two in that order.
    Nullable(u8, Box<[Node; 2]>),
    /// For each branch of the writer's union.
    Union(Box<[Node]>),
    /// Something to do first.
    Prepared(Box<Prepared>),
    /// An integer or a `float`, wanted as a wider floating-point number.
    Promoted(Box<Op>),
    /// A time or a decimal, wanted in another unit or scale.
    Rescaled(Box<Op>),
    /// Top-level `bytes` in a frame, which have no length.
    Remainder,
    /// A type that the reader cannot read, which is an error only once a value of it occurs.
    Mismatch(Box<Mismatch>),
}

impl Op {
    /// The op for a Rust type that takes any unit or scale.
    #[inline]
    pub(super) fn as_written(&self) -> &Self {
        if let Self::Rescaled(op) = self { op } else { self }
    }
}

#[derive(Debug)]
pub(crate) struct Symbol {
    pub(crate) written: Box<str>,
    /// The reader's position and symbol: the same one, or else the default.
    pub(crate) read: Option<(u32, Box<str>)>,
    /// Whether the reader has the symbol itself.
    pub(super) is_known: bool,
}

#[derive(Debug)]
pub(super) struct Prepared {
    pub(super) actions: Box<[Action]>,
    pub(super) then: Node,
}

#[derive(Debug)]
pub(super) enum Action {
    /// Passes over a field that only the writer has.
    Skip(Field),
    /// Reads from a default in place of the payload.
    Substitute(&'static [u8]),
    /// Goes back to the payload.
    Resume,
    /// Counts a value that takes no bytes against the limit.
    CountEmpty,
}

#[derive(Debug)]
pub(super) struct Mismatch {
    pub(super) error: Error,
    /// The writer's type, by which `#[serde(other)]` can pass over the value.
    pub(super) written: Option<Node>,
}

#[derive(Debug)]
pub(crate) struct Record {
    /// The reader's fields: in its order, or else in the writer's if the two disagree.
    pub(crate) fields: Box<[Field]>,
    /// What to do after the last of them.
    pub(super) trailer: Box<[Action]>,
    /// For each list of a struct's fields, whether it can take the values by position.
    pub(super) positional: Memo<Names, AtomicBool>,
    /// Whether `fields` are out of the reader's order.
    pub(crate) is_reordered: bool,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) node: Node,
    pub(crate) name: Box<str>,
    /// Its place in the reader's record.
    pub(crate) position: usize,
}

/// The identity of one of serde's static lists of names.
///
/// Equal identities mean equal names. The reverse does not hold, which costs only a second entry in a [`Memo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Names {
    address: usize,
    length: usize,
}

impl Names {
    #[inline]
    pub(super) fn of(names: &'static [&'static str]) -> Self {
        Self { address: names.as_ptr().addr(), length: names.len() }
    }
}

/// The identity of a Rust enum. Two enums may share a list of names, and one type-erased visitor may serve many.
pub(super) type EnumKey = (Names, TypeId);
