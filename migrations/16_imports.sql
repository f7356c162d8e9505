-- A queue's latest imports, so that the console can ask before it takes the same file again.
CREATE TABLE imports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue_id bigint NOT NULL REFERENCES queues ON DELETE CASCADE,
    -- Of the file's rows. It is keyed with the master key, so it cannot confirm a guess at them.
    digest bytea NOT NULL,
    imported_at timestamptz NOT NULL DEFAULT clock(),
    imported_by text NOT NULL,
    added bigint NOT NULL
);
CREATE INDEX ON imports (queue_id, id);

-- Which columns set which fields, when a file was last imported in the console.
CREATE TABLE import_mappings (
    queue_id bigint PRIMARY KEY REFERENCES queues ON DELETE CASCADE,
    mapping jsonb NOT NULL
);
