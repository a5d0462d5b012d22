//! Writing for a caller that walks the schema itself, and so knows each field and branch by its position.

use schemawire_registry_core::Result;

use super::{MapWriter, RecordWriter, SequenceWriter, ToAvro, ValueWriter};

impl ValueWriter<'_, '_> {
    /// Writes the index of a union's branch, and gives the writer of its value.
    #[inline]
    pub fn branch(self, position: usize) -> Result<Self> {
        let branch = self.op.as_union().and_then(|union| union.branches.get(position));
        let branch = branch.ok_or_else(|| self.out.mismatch(self.op, format_args!("the branch {position}")))?;
        Ok(Self { op: self.out.select(branch), out: self.out })
    }

    /// Writes a record from the values of its fields, in order.
    pub fn record(self, values: impl Iterator<Item: ToAvro>) -> Result<()> {
        let mut record = RecordWriter::open(self)?;
        values.enumerate().try_for_each(|(position, value)| record.field_at(position, &value))?;
        record.finish()
    }

    /// Writes an array.
    pub fn array(self, items: impl ExactSizeIterator<Item: ToAvro>) -> Result<()> {
        SequenceWriter::write_all(self, items)
    }

    /// Writes a map, or a record from its fields by name, up to the first error among its entries.
    pub fn map<'k, V: ToAvro>(self, entries: impl ExactSizeIterator<Item = Result<(&'k str, V)>>) -> Result<()> {
        let mut map = MapWriter::open(self, Some(entries.len()))?;
        for entry in entries {
            let (key, value) = entry?;
            map.entry(key, &value)?;
        }
        map.finish()
    }
}
