//! The one error type. Its text is written for the caller; causes go to the server's log.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Effect;
use crate::access::Actor;

pub type Result<T, E = Error> = std::result::Result<T, E>;

words! {
    /// The stable name of a kind of refusal.
    pub enum Code {
        Invalid,
        Unauthenticated,
        RunEnded,
        Forbidden,
        NotFound,
        DuplicateName,
        DuplicateReference,
        StaleAttempt,
        NotOwner,
        InUse,
        Conflict,
        TooLarge,
        Locked,
        Busy,
        Unavailable,
        Internal,
    }
}

impl Code {
    pub fn http_status(self) -> u16 {
        match self {
            Self::Invalid => 400,
            Self::Unauthenticated | Self::RunEnded => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::DuplicateName
            | Self::DuplicateReference
            | Self::StaleAttempt
            | Self::NotOwner
            | Self::InUse
            | Self::Conflict => 409,
            Self::TooLarge => 413,
            Self::Locked => 423,
            Self::Busy => 429,
            Self::Internal => 500,
            Self::Unavailable => 503,
        }
    }

    /// Whether the same request may well succeed a little later.
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Busy | Self::Unavailable)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Error {
    pub code: Code,
    /// What went wrong, and what to do about it.
    pub detail: String,
    /// The field at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The limit that was passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// Who holds the lock, or who made the change that an edit conflicts with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Box<Actor>>,
    /// The login of the person who made the change that an edit conflicts with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner_login: Option<String>,
    /// What the change would do now, when that is not what the console showed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(ignore)]
    pub effects: Option<Box<[Effect]>>,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self {
            code,
            detail: detail.into(),
            field: None,
            limit: None,
            owner: None,
            owner_login: None,
            effects: None,
        }
    }

    pub fn invalid(field: &str, detail: impl Into<String>) -> Self {
        Self::new(Code::Invalid, detail).in_field(field)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(Code::Forbidden, detail)
    }

    /// `what` completes "There is no …".
    pub fn not_found(what: impl Display) -> Self {
        Self::new(Code::NotFound, format!("There is no {what}."))
    }

    pub fn duplicate_name(kind: &str, name: &str) -> Self {
        let detail = format!("Another {kind} is already named “{name}”. Choose a different name.");
        Self::new(Code::DuplicateName, detail).in_field("name")
    }

    pub fn too_large(limit: usize, detail: impl Into<String>) -> Self {
        Self { limit: Some(limit as u64), ..Self::new(Code::TooLarge, detail) }
    }

    /// The request names something that its sender saw, and that is no longer so.
    pub fn outdated(detail: impl Into<String>) -> Self {
        Self::new(Code::Conflict, detail).in_field("seen")
    }

    pub fn is_outdated(&self) -> bool {
        self.code == Code::Conflict && self.field.as_deref() == Some("seen")
    }

    pub fn unconfirmed(effects: Vec<Effect>) -> Self {
        let detail = "Nothing was done, because this would have other effects than were shown.";
        Self { effects: Some(effects.into()), ..Self::new(Code::Conflict, detail) }
    }

    pub fn run_ended() -> Self {
        Self::new(Code::RunEnded, "This run has ended, so it holds nothing any more. Stop working.")
    }

    pub fn unavailable() -> Self {
        Self::new(Code::Unavailable, "The server cannot reach its database. Try again shortly.")
    }

    pub fn in_field(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    pub fn with_owner(self, owner: Actor) -> Self {
        Self { owner: Some(Box::new(owner)), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.detail)
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "orm")]
mod causes {
    use sea_orm::{DbErr, RuntimeErr, SqlxError};

    use super::{Code, Error};

    impl Error {
        /// Logs the cause, which the caller is not shown.
        pub fn internal(cause: impl std::fmt::Display) -> Self {
            tracing::error!(%cause, "A request failed unexpectedly");
            Self::new(Code::Internal, "Something went wrong on the server. Its log has the cause.")
        }

        fn overtaken() -> Self {
            Self::new(Code::Busy, "Another change was in the way. Try again.")
        }
    }

    impl From<DbErr> for Error {
        fn from(error: DbErr) -> Self {
            let cause = match &error {
                DbErr::Conn(_) | DbErr::ConnectionAcquire(_) => return Self::unavailable(),
                DbErr::RecordNotUpdated => return Self::overtaken(),
                DbErr::Exec(RuntimeErr::SqlxError(cause))
                | DbErr::Query(RuntimeErr::SqlxError(cause)) => cause,
                _ => return Self::internal(error),
            };
            let state = match &**cause {
                SqlxError::Database(refusal) => refusal.code().unwrap_or_default(),
                SqlxError::Io(_) | SqlxError::PoolClosed | SqlxError::PoolTimedOut => {
                    return Self::unavailable();
                }
                // The connection broke in mid-answer, so a commit may have happened all the same.
                SqlxError::Protocol(_) | SqlxError::Tls(_) | SqlxError::WorkerCrashed => {
                    tracing::warn!(cause = %error, "A connection to the database broke");
                    return Self::unavailable();
                }
                _ => return Self::internal(error),
            };
            // The codes are those of "PostgreSQL Error Codes", in its manual.
            match (&*state, state.get(..2)) {
                ("22021" | "22P05", _) => {
                    Self::new(Code::Invalid, "Text may not contain the NUL character.")
                }
                ("22003" | "22008", _) => {
                    Self::new(Code::Invalid, "A number or a time is out of range.")
                }
                ("23503" | "23505", _) => Self::new(
                    Code::Conflict,
                    "Someone changed this at the same moment. Look again, then retry.",
                ),
                ("53100", _) => {
                    tracing::error!(cause = %error, "The database's disk is full");
                    Self::new(
                        Code::Unavailable,
                        "The database's disk is full. Whoever operates the server must make room.",
                    )
                }
                // After 40003, and the classes 58 and XX, it is not known whether a commit happened.
                ("25006" | "25P03" | "40003", _) | (_, Some("08" | "53" | "57" | "58" | "XX")) => {
                    tracing::warn!(cause = %error, "The database refused a statement");
                    Self::unavailable()
                }
                ("55P03", _) | (_, Some("40")) => Self::overtaken(),
                _ => Self::internal(error),
            }
        }
    }
}
