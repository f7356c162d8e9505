CREATE TABLE robots (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    -- The ids of the users and service accounts that may publish it.
    publishers bigint[] NOT NULL DEFAULT '{}',
    revision bigint NOT NULL DEFAULT 1,
    UNIQUE (workspace_id, name_key)
);

-- Never changed. The latest is the one with the highest id.
CREATE TABLE robot_versions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    robot_id bigint NOT NULL REFERENCES robots ON DELETE CASCADE,
    version text NOT NULL,
    manifest jsonb NOT NULL,
    digest text NOT NULL,
    bytes bigint NOT NULL,
    published_by text NOT NULL,
    published_at timestamptz NOT NULL DEFAULT clock(),
    UNIQUE (robot_id, version)
);
CREATE INDEX ON robot_versions (robot_id, id);

CREATE TABLE robot_packages (
    version_id bigint PRIMARY KEY REFERENCES robot_versions ON DELETE CASCADE,
    zip bytea NOT NULL
);
-- A zip does not compress again.
ALTER TABLE robot_packages ALTER zip SET STORAGE EXTERNAL;

CREATE TABLE host_groups (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    -- The ids of the users and service accounts that may launch on it.
    grantees bigint[] NOT NULL DEFAULT '{}',
    revision bigint NOT NULL DEFAULT 1,
    UNIQUE (workspace_id, name_key)
);

CREATE TABLE accounts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    host_group_id bigint NOT NULL REFERENCES host_groups ON DELETE CASCADE,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    host text NOT NULL,
    slots integer NOT NULL CHECK (slots >= 1),
    gui boolean NOT NULL,
    agent_version text NOT NULL,
    -- Names the one agent process that serves it.
    session text NOT NULL,
    -- Counts its polls, so that the end of an old one cannot undo a newer one.
    polls bigint NOT NULL DEFAULT 0,
    online boolean NOT NULL DEFAULT false,
    draining boolean NOT NULL DEFAULT false,
    -- Its agent said goodbye, so being offline is no news.
    departed boolean NOT NULL DEFAULT false,
    offline_reported boolean NOT NULL DEFAULT false,
    -- Presence is a matter of real connections, so it does not follow clock().
    seen_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    UNIQUE (workspace_id, name_key)
);
CREATE INDEX ON accounts (host_group_id);
