-- Every statement takes its time from here, so a test can move the clock by replacing it.
CREATE FUNCTION clock() RETURNS timestamptz LANGUAGE sql VOLATILE AS 'SELECT clock_timestamp()';

-- At most one row.
CREATE TABLE installation (
    one boolean PRIMARY KEY DEFAULT true CHECK (one),
    -- Derived from the master key, so that a server with another key is refused.
    key_check bytea NOT NULL,
    -- When the backup was taken, from its being loaded until the restore is finished.
    restored_from timestamptz
);

-- A `name_key` is the name with its letter case folded. The engine computes it, because what
-- lower() does depends on the database's locale.
CREATE TABLE workspaces (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL UNIQUE,
    time_zone text NOT NULL DEFAULT 'UTC',
    revision bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT clock()
);
INSERT INTO workspaces (name, name_key) VALUES ('default', 'default');

-- People, and service accounts, which belong to one workspace and cannot sign in.
CREATE TABLE users (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    service_of bigint REFERENCES workspaces,
    login text NOT NULL,
    login_key text COLLATE "C" NOT NULL,
    full_name text NOT NULL,
    password_hash text,
    -- A session is good while this is what it was at sign-in, so raising it ends them all.
    session_epoch bigint NOT NULL DEFAULT 1,
    server_admin boolean NOT NULL DEFAULT false,
    disabled boolean NOT NULL DEFAULT false,
    revision bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT clock(),
    CONSTRAINT logins_are_unique UNIQUE NULLS NOT DISTINCT (login_key, service_of),
    CONSTRAINT service_accounts_do_not_sign_in
        CHECK (service_of IS NULL OR (password_hash IS NULL AND NOT server_admin))
);

CREATE TABLE members (
    workspace_id bigint NOT NULL REFERENCES workspaces,
    user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    role text NOT NULL CHECK (role IN ('viewer', 'operator', 'developer', 'admin')),
    PRIMARY KEY (workspace_id, user_id)
);

-- Sessions and links are found by the hash of their secret, so a copy of the database opens none.
CREATE TABLE sessions (
    hash bytea PRIMARY KEY,
    data jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock(),
    used_at timestamptz NOT NULL DEFAULT clock()
);

CREATE TABLE sign_in_links (
    hash bytea PRIMARY KEY,
    -- Null for a link that creates the first server admin.
    user_id bigint REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL DEFAULT clock() + interval '24 hours'
);

-- Tries since the last success, for logins that exist and those that do not alike. The login is
-- hashed under the master key, because people type passwords into the wrong field.
CREATE TABLE sign_in_tries (
    hash bytea PRIMARY KEY,
    tries integer NOT NULL DEFAULT 1,
    at timestamptz NOT NULL DEFAULT clock()
);

CREATE TABLE audit_entries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    at timestamptz NOT NULL DEFAULT clock(),
    actor jsonb NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    before json,
    after json,
    reason text
);
CREATE INDEX ON audit_entries (workspace_id, id);

-- One row for each write that carried an Idempotency-Key. The answer holds ids, never content.
CREATE TABLE request_keys (
    key text COLLATE "C" PRIMARY KEY,
    fingerprint bigint NOT NULL,
    answer text NOT NULL,
    at timestamptz NOT NULL DEFAULT clock()
);
CREATE INDEX ON request_keys (at);
