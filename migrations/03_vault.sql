CREATE TABLE vault_entries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    kind text NOT NULL CHECK (kind IN ('text', 'login', 'aes', 'rsa')),
    -- A JWE under the master key.
    sealed_value text NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    updated_at timestamptz NOT NULL DEFAULT clock(),
    UNIQUE (workspace_id, name_key)
);
