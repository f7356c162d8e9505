CREATE TABLE lock_holders (
    fence bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text COLLATE "C" NOT NULL,
    seats integer NOT NULL CHECK (seats >= 1),
    owner text,
    taken_by jsonb NOT NULL,
    -- The run with which it ends. A lock under an owner string has none.
    run_id bigint,
    since timestamptz NOT NULL,
    until timestamptz,
    CONSTRAINT an_owner_string_outlives_the_run CHECK (owner IS NULL OR run_id IS NULL)
);
CREATE INDEX ON lock_holders (workspace_id, name);
CREATE INDEX ON lock_holders (run_id) WHERE run_id IS NOT NULL;

-- A row only keeps a place in line. The waiting request takes the lock itself, so one whose
-- connection or server has gone is granted nothing.
CREATE TABLE lock_waiters (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text COLLATE "C" NOT NULL,
    seats integer NOT NULL,
    owner text,
    asked_by jsonb NOT NULL,
    run_id bigint,
    since timestamptz NOT NULL,
    -- Its server renews this for as long as the request waits.
    alive_until timestamptz NOT NULL
);
CREATE INDEX ON lock_waiters (workspace_id, name);
