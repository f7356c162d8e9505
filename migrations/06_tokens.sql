CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    hash bytea NOT NULL UNIQUE,
    name text NOT NULL,
    user_id bigint REFERENCES users ON DELETE CASCADE,
    run_id bigint REFERENCES runs ON DELETE CASCADE,
    -- Set for an agent key.
    host_group_id bigint REFERENCES host_groups ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT clock(),
    expires_at timestamptz,
    revoked_at timestamptz,
    CONSTRAINT a_token_has_one_bearer CHECK (num_nonnulls(user_id, run_id, host_group_id) = 1)
);
CREATE INDEX ON tokens (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX ON tokens (run_id) WHERE run_id IS NOT NULL;
