//! Basic users: a file of names, bcrypt hashes and roles.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemawire_registry_core::{Error, Result};
use tokio::sync::Semaphore;

use super::{Proof, unauthenticated};
use crate::error::ApiError;

/// bcrypt reads no further.
const MAX_PASSWORD_BYTES: usize = 72;
/// A check takes some 60 ms, and is made once for each password and not for each request.
const COST: u32 = 10;

/// Makes the hash for a line of `authentication.users.file`.
///
/// # Errors
/// A `Config` error if the password is empty or too long for bcrypt.
pub fn hash_password(password: &str) -> Result<String> {
    if !(1..MAX_PASSWORD_BYTES).contains(&password.len()) {
        return Err(Error::config(format_args!("a password must have from 1 to {} bytes", MAX_PASSWORD_BYTES - 1)));
    }
    bcrypt::hash(password, COST).map_err(Error::config)
}

pub(super) struct Users {
    by_name: HashMap<String, User>,
    /// Leaves processors for the callers who are known, however many passwords are being guessed.
    turns: Arc<Semaphore>,
}

struct User {
    hash: String,
    roles: Vec<String>,
}

impl Users {
    /// Reads lines of `name:hash[,role]…`. No error quotes a line, which might hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let mut by_name = HashMap::new();
        let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim).zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            let fault = |what| Error::config(format_args!("line {number} {what}"));
            let (name, rest) =
                line.split_once(':').ok_or_else(|| fault("must be NAME:HASH, then any roles after commas"))?;
            let mut fields = rest.split(',').map(str::trim).filter(|field| !field.is_empty()).map(str::to_owned);
            let is_bcrypt = |hash: &String| {
                hash.parse::<bcrypt::HashParts>().is_ok_and(|parts| (4..=31).contains(&parts.get_cost()))
            };
            let hash = fields.next().filter(is_bcrypt);
            let hash =
                hash.ok_or_else(|| fault("has no bcrypt hash; make one with registry-server --hash-password"))?;
            if by_name.insert(name.trim().to_owned(), User { hash, roles: fields.collect() }).is_some() {
                return Err(fault("repeats a name"));
            }
        }
        let turns = std::thread::available_parallelism().map_or(1, |processors| processors.get().div_ceil(2));
        Ok(Self { by_name, turns: Arc::new(Semaphore::new(turns)) })
    }

    pub async fn verify(&self, credentials: &str) -> Result<Proof, ApiError> {
        let wrong = || unauthenticated("The user name or the password is wrong");
        let decoded = BASE64_STANDARD.decode(credentials).map_err(|_| wrong())?;
        let colon = decoded.iter().position(|&byte| byte == b':').ok_or_else(wrong)?;
        let (name, password) = (String::from_utf8_lossy(&decoded[..colon]), decoded[colon + 1..].to_vec());
        let user = self.by_name.get(&*name);
        // An unknown name costs as much as a known one, so that timing does not tell which exist.
        let hash = user.or(self.by_name.values().next()).ok_or_else(wrong)?.hash.clone();
        let turn = self.turns.clone().acquire_owned().await;
        let verdict = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            password.len() <= MAX_PASSWORD_BYTES && bcrypt::verify(password, &hash).unwrap_or(false)
        });
        match (verdict.await, user) {
            (Ok(true), Some(user)) => {
                Ok(Proof { names: vec![format!("user:{name}")], roles: user.roles.clone(), expires: None })
            }
            _ => Err(wrong()),
        }
    }
}
