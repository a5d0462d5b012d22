//! A log in a local file, compacted as it is written.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition};
use schemawire_registry_core::{Error, Result};

use super::Record;

/// Offset to timestamp, key and value.
const RECORDS: TableDefinition<i64, (i64, &[u8], &[u8])> = TableDefinition::new("records");
/// Key to the offset of its only record.
const OFFSETS: TableDefinition<&[u8], i64> = TableDefinition::new("offsets");

/// The state is in memory and the file is read once, so a large cache would hold everything twice.
const CACHE_BYTES: usize = 4 << 20;

pub(crate) struct EmbeddedLog {
    path: PathBuf,
    /// `None` after a failure, since redb must then be opened anew.
    database: Option<Database>,
    /// redb has a lock of its own, but would give it up each time that it is closed.
    _lock: File,
}

impl EmbeddedLog {
    /// Takes the log at `path` for this process, and creates it if it is missing.
    pub fn lock(path: &Path) -> Result<Self> {
        let failed = |cause: io::Error| Error::config(format_args!("cannot use {path:?}: {cause}")).with_source(cause);
        fs::create_dir_all(folder_of(path)).map_err(failed)?;
        let lock = File::create(path.with_extension("lock")).map_err(failed)?;
        lock.try_lock().map_err(|refusal| match refusal {
            TryLockError::Error(cause) => failed(cause),
            TryLockError::WouldBlock => Error::config(format_args!(
                "another server is using {path:?}; stop it, or give this one its own --data-dir"
            )),
        })?;
        if !path.try_exists().map_err(failed)? {
            create(path).map_err(|cause| Error::config(format_args!("cannot create {path:?}: {cause}")))?;
        }
        Ok(Self { path: path.to_owned(), database: None, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the log must be replayed before the next append. An append that failed may have reached the disk.
    pub fn needs_replay(&self) -> bool {
        self.database.is_none()
    }

    /// Opens the file and visits its records in order, each with its offset.
    pub fn replay(&mut self, mut visit: impl FnMut(i64, &Record)) -> Result<(), redb::Error> {
        self.database = None;
        let database = Database::builder().set_cache_size(CACHE_BYTES).open(&self.path)?;
        match database.begin_read()?.open_table(RECORDS) {
            Err(redb::TableError::TableDoesNotExist(_)) => {}
            records => {
                for entry in records?.iter()? {
                    let (offset, fields) = entry?;
                    let (timestamp, key, value) = fields.value();
                    visit(offset.value(), &Record::copied(key, Some(value), timestamp));
                }
            }
        }
        self.database = Some(database);
        Ok(())
    }

    /// Adds all of the records or none, and returns once they are on disk.
    pub fn append(&mut self, records: &[Record]) -> Result<(), redb::Error> {
        let database = self.database.take().ok_or(redb::Error::DatabaseClosed)?;
        let transaction = database.begin_write()?;
        {
            let mut log = transaction.open_table(RECORDS)?;
            let mut offsets = transaction.open_table(OFFSETS)?;
            let end = log.last()?.map_or(0, |(offset, _)| offset.value() + 1);
            for (offset, record) in (end..).zip(records) {
                let key = &record.key[..];
                // No reader lags behind this log, so a tombstone can go at once with the record that it deletes.
                let superseded = match &record.value {
                    Some(value) => {
                        log.insert(offset, (record.timestamp, key, &value[..]))?;
                        offsets.insert(key, offset)?
                    }
                    None => offsets.remove(key)?,
                };
                if let Some(superseded) = superseded {
                    log.remove(superseded.value())?;
                }
            }
        }
        transaction.commit()?;
        self.database = Some(database);
        Ok(())
    }
}

/// The file gets its name only once it is whole. So a full disk or a kill leaves no half-made log behind, and an empty
/// or unreadable one is always damage, never a reason to start ids at 1.
fn create(path: &Path) -> Result<(), redb::Error> {
    let draft = path.with_extension("new");
    File::create(&draft)?;
    drop(Database::create(&draft)?);
    fs::rename(draft, path)?;
    // Syncing a file does not make its name durable.
    #[cfg(unix)]
    File::open(folder_of(path))?.sync_all()?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
