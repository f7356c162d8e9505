CREATE TABLE robots (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    UNIQUE (workspace_id, name_key)
);

CREATE TABLE host_groups (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    UNIQUE (workspace_id, name_key)
);
