//! What every subject uses and none owns: connections, transactions, notices, paging and the like.

pub mod availability;
pub mod connecting;
pub mod database;
pub mod leased;
pub mod master_key;
pub mod migrations;
pub mod names;
pub mod notices;
pub mod paging;
pub mod request_keys;
pub mod transaction;
pub mod write;
pub mod zones;
