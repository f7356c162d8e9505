//! Who was granted a restricted queue or a vault entry.

use muster_model::access::{Grantee, GranteeKind};
use muster_model::notices::Topic;
use muster_model::{Error, QueueId, Result, VaultEntryId, limits};
use sea_orm::ConnectionTrait;

use crate::database::sql;
use crate::names;
use crate::write::Write;

#[derive(Clone, Copy)]
pub(crate) enum Granted {
    Queue(QueueId),
    Entry(VaultEntryId),
}

impl Granted {
    fn column_and_id(self) -> (&'static str, i64) {
        match self {
            Self::Queue(id) => ("queue_id", id.0),
            Self::Entry(id) => ("vault_entry_id", id.0),
        }
    }
}

pub(crate) async fn list(db: &impl ConnectionTrait, granted: Granted) -> Result<Vec<Grantee>> {
    let (column, id) = granted.column_and_id();
    let select = format!(
        "SELECT DISTINCT CASE WHEN r.id IS NOT NULL THEN 'robot' WHEN u.service_of IS NULL THEN 'user' ELSE 'service_account' END,
                coalesce(r.name, u.login)
         FROM grants g LEFT JOIN robots r ON r.id = g.robot_id LEFT JOIN users u ON u.id = g.user_id
         WHERE g.{column} = $1 ORDER BY 1, 2"
    );
    let grantee = |(kind, name)| Grantee { kind, name };
    db.query_all_raw(sql(select, [id.into()]))
        .await?
        .iter()
        .map(|row| Ok(grantee(row.try_get_many_by_index()?)))
        .collect()
}

/// `field` is the one to blame if a grantee does not exist.
pub(crate) async fn replace(
    write: &mut Write,
    granted: Granted,
    field: &str,
    grantees: &[Grantee],
) -> Result<()> {
    if grantees.len() > limits::PAGE_ITEMS {
        let detail = format!("There may be at most {} grants.", limits::PAGE_ITEMS);
        return Err(Error::too_large(limits::PAGE_ITEMS, detail).in_field(field));
    }
    let (column, id) = granted.column_and_id();
    let removed = write
        .tx
        .execute_raw(sql(format!("DELETE FROM grants WHERE {column} = $1"), [id.into()]))
        .await?;
    for Grantee { kind, name } in grantees {
        const MEMBER: &str = "users JOIN members ON user_id = id WHERE workspace_id = $2 AND login_key = $3 AND service_of";
        let (to, from, noun) = match kind {
            GranteeKind::Robot => {
                ("robot_id", "robots WHERE workspace_id = $2 AND name_key = $3".to_owned(), "robot")
            }
            GranteeKind::User => ("user_id", format!("{MEMBER} IS NULL"), "member"),
            GranteeKind::ServiceAccount => {
                ("user_id", format!("{MEMBER} IS NOT NULL"), "service account")
            }
        };
        let insert = format!("INSERT INTO grants ({column}, {to}) SELECT $1, id FROM {from}");
        let inserted = write
            .tx
            .execute_raw(sql(insert, [id.into(), write.workspace.into(), names::key(name).into()]))
            .await?;
        if inserted.rows_affected() == 0 {
            return Err(Error::invalid(
                field,
                format!("This workspace has no {noun} named “{name}”."),
            ));
        }
    }
    if removed.rows_affected() > 0 || !grantees.is_empty() {
        write.notify(Topic::Access);
    }
    Ok(())
}
