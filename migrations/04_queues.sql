CREATE TABLE queues (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    description text NOT NULL DEFAULT '',
    max_attempts integer NOT NULL DEFAULT 1 CHECK (max_attempts >= 1),
    retry_delay_ms bigint NOT NULL DEFAULT 0 CHECK (retry_delay_ms >= 0),
    on_lost_run text NOT NULL DEFAULT 'abandon' CHECK (on_lost_run IN ('abandon', 'retry')),
    unique_references boolean NOT NULL DEFAULT false,
    schema text,
    retention_ms bigint CHECK (retention_ms > 0),
    paused boolean NOT NULL DEFAULT false,
    key_id bigint REFERENCES vault_entries,
    -- Only the robots and service accounts in `grants` may use it.
    restricted boolean NOT NULL DEFAULT false,
    revision bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT clock(),
    UNIQUE (workspace_id, name_key)
);
