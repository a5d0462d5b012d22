//! Soft and hard deletion of versions, subjects and contexts.

use schemawire_registry_core::model::{ErrorCode, Version, VersionRef};

use super::{Registry, Result, context_scope, is_wide};
use crate::access::Permission;
use crate::error::ApiError;
use crate::record::{Key, Name};
use crate::state::{Batch, Entry};

impl Registry<'_> {
    pub fn delete_version(
        &self,
        subject: &str,
        version: VersionRef,
        permanent: bool,
        batch: &mut Batch,
    ) -> Result<Version> {
        let entry = self.own_version(subject, version, true)?;
        let key = &entry.key;
        // `latest` is always live, so all that can be done to it is the first step.
        let permanent = permanent && version != VersionRef::Latest;
        if !permanent && !entry.is_live() {
            let message = format!("The {key} is soft-deleted already; add permanent=true to delete it for good");
            return Err(ApiError::new(ErrorCode::VERSION_SOFT_DELETED, message));
        }
        self.check_writable(subject)?;
        self.check_unreferenced(entry, |referrer| permanent || referrer.is_live())?;
        if !permanent {
            batch.soft_delete(entry);
        } else if entry.is_live() {
            let message = format!("The {key} must be soft-deleted first; leave out permanent=true");
            return Err(ApiError::new(ErrorCode::VERSION_NOT_SOFT_DELETED, message));
        } else {
            batch.hard_delete(key);
        }
        self.retire(&key.subject, usize::from(!permanent), usize::from(permanent), batch);
        Ok(key.version)
    }

    pub fn delete_subject(&self, subject: &str, permanent: bool, batch: &mut Batch) -> Result<Vec<Version>> {
        let mut versions = self.versions(subject, true)?;
        versions.retain(|entry| permanent || entry.is_live());
        let Some(highest) = versions.last().map(|entry| &entry.key) else {
            let message =
                format!("Subject '{subject}' is soft-deleted already; add permanent=true to delete it for good");
            return Err(ApiError::new(ErrorCode::SUBJECT_SOFT_DELETED, message));
        };
        self.check_writable(subject)?;
        for entry in &versions {
            let blocks =
                |referrer: &Entry| referrer.key.subject != highest.subject && (permanent || referrer.is_live());
            self.check_unreferenced(entry, blocks)?;
            if permanent && entry.is_live() {
                let message = format!("Subject '{subject}' must be soft-deleted first; leave out permanent=true");
                return Err(ApiError::new(ErrorCode::SUBJECT_NOT_SOFT_DELETED, message));
            }
        }
        if permanent {
            versions.iter().rev().for_each(|entry| batch.hard_delete(&entry.key));
            self.retire(&highest.subject, 0, versions.len(), batch);
        } else {
            batch.soft_delete_subject(&highest.subject, highest.version);
            self.retire(&highest.subject, versions.len(), 0, batch);
        }
        Ok(versions.iter().map(|entry| entry.key.version).collect())
    }

    pub fn delete_context(&self, context: &str, batch: &mut Batch) -> Result<()> {
        self.caller.require(Permission::Admin, &context_scope(context))?;
        if self.state.context(context).is_some_and(|context| !context.is_empty()) {
            let message = format!("Context '{context}' still holds versions; delete its subjects permanently first");
            return Err(ApiError::new(ErrorCode::CONTEXT_NOT_EMPTY, message));
        }
        batch.unset(&Key::Context(context.into()));
        Ok(())
    }

    /// Removes what goes with a subject's last versions, as `ended` of them stop being live and `erased` go for good.
    pub(super) fn retire(&self, subject: &Name, ended: usize, erased: usize, batch: &mut Batch) {
        let Some(versions) = self.state.subject(subject) else { return };
        let is_gone = erased == versions.len();
        if is_gone {
            batch.unset(&Key::DeleteSubject(subject.clone()));
        }
        // A subject without a name shares its config and mode with its whole context.
        if is_wide(subject) {
            return;
        }
        if is_gone {
            batch.unset(&Key::Mode(subject.clone()));
        }
        if is_gone || (ended > 0 && ended == versions.live.len()) {
            batch.unset(&Key::Config(subject.clone()));
        }
    }

    fn check_unreferenced(&self, target: &Entry, blocks: impl Fn(&Entry) -> bool) -> Result<()> {
        let Some(referrer) = self.state.referrers(&target.key).find(|referrer| blocks(referrer)) else { return Ok(()) };
        let by = match (self.may_read(&referrer.key.subject), referrer.is_live()) {
            (false, _) => "a subject that you may not read".to_owned(),
            (true, true) => format!("{}; delete that first", referrer.key),
            (true, false) => format!("the soft-deleted {}; delete that permanently first", referrer.key),
        };
        Err(ApiError::new(ErrorCode::REFERENCE_EXISTS, format_args!("The {} is referenced by {by}", target.key)))
    }
}
