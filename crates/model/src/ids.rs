//! One type for each kind of id, so that two cannot be swapped.

macro_rules! ids {
    ($($name:ident,)*) => {$(
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, utoipa::ToSchema,
        )]
        #[cfg_attr(feature = "orm", derive(sea_orm::DeriveValueType))]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )*};
}

ids! {
    AccountId,
    AlertId,
    ConditionId,
    HostGroupId,
    ItemId,
    QueueId,
    RobotId,
    RobotVersionId,
    RunId,
    ScheduleId,
    TokenId,
    UserId,
    VaultEntryId,
    WebhookId,
    WorkspaceId,
}
