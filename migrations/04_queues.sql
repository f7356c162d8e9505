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

-- Robots, people and service accounts that may use a restricted queue or a vault entry.
CREATE TABLE grants (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue_id bigint REFERENCES queues ON DELETE CASCADE,
    vault_entry_id bigint REFERENCES vault_entries ON DELETE CASCADE,
    user_id bigint REFERENCES users ON DELETE CASCADE,
    robot_id bigint REFERENCES robots ON DELETE CASCADE,
    CONSTRAINT a_grant_is_of_one_thing CHECK (num_nonnulls(queue_id, vault_entry_id) = 1),
    CONSTRAINT a_grant_is_to_one_grantee CHECK (num_nonnulls(user_id, robot_id) = 1)
);
CREATE INDEX ON grants (user_id);
CREATE INDEX ON grants (robot_id);

-- The tables below change only in a turn, which commits under the queue's lock. They have no foreign keys,
-- which would cost a lookup for each row and make every write share-lock the queue's row.

CREATE SEQUENCE item_ids;

-- Returns the first of `count` consecutive ids. While servers run, only this draws from the sequence.
CREATE FUNCTION new_item_ids(count integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    first bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(8, 0);
    first := setval('item_ids', nextval('item_ids') + count - 1) - count + 1;
    -- Rolling this block back frees the lock at once, and leaves the sequence as it is.
    RAISE SQLSTATE 'M0001';
EXCEPTION WHEN SQLSTATE 'M0001' THEN
    RETURN first;
END $$;

-- Written when an item is added, and again only if its data is edited.
CREATE TABLE item_bodies (
    id bigint PRIMARY KEY,
    queue_id bigint NOT NULL,
    added_by_run bigint,
    added_by_user bigint,
    -- The JSON as it was sent, or a JWE of it.
    data text NOT NULL
);

-- An item's state is one narrow row, which moves between shelves. A claim therefore scans only
-- ready items, and the busy shelves stay small however much history there is.
CREATE TABLE items (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    -- Within a queue no two items share either time, and `created_at` rises with `id`.
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    -- The year 10000 if there is none, so that one row comparison can start the claim's scan.
    deadline timestamptz NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    -- Bytes of data and output, before any encryption.
    size integer NOT NULL,
    shelf smallint NOT NULL,
    -- Ready, of normal priority, with no deadline or progress, and unchanged since it was added.
    -- Every order has such items by age, so one index serves them all.
    plain boolean NOT NULL,
    -- When it became ready; or, in progress and processed, when it was claimed.
    since timestamptz,
    -- The run that holds it, or that processed it.
    run_id bigint,
    run_name text,
    not_before timestamptz,
    -- When it next falls due or loses a lock.
    wake_at timestamptz,
    key_id bigint,
    reference text COLLATE "C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
) PARTITION BY LIST (shelf);

CREATE TABLE items_ready PARTITION OF items FOR VALUES IN (0);
CREATE TABLE items_locked PARTITION OF items FOR VALUES IN (1);
CREATE TABLE items_not_due PARTITION OF items FOR VALUES IN (2);
CREATE TABLE items_in_progress PARTITION OF items (
    CONSTRAINT an_item_in_progress_has_a_run CHECK (run_id IS NOT NULL AND since IS NOT NULL)
) FOR VALUES IN (3);
CREATE TABLE items_processed PARTITION OF items FOR VALUES IN (4);
CREATE TABLE items_failed PARTITION OF items FOR VALUES IN (5);
CREATE TABLE items_abandoned PARTITION OF items FOR VALUES IN (6);

-- Only the primary key holds `id`, and no two indexes give the same rows in the same order. So a plan
-- that was made when a shelf was empty has no wrong index to choose.
-- `~priority` reverses the order without overflow.
DO $$
DECLARE
    shelf text;
    -- The rest, which is most items, are in order of age in the default order's index, and cost these nothing.
    unusual text := $where$ priority <> 2 OR deadline < '10000-01-01 00:00Z' $where$;
BEGIN
    FOREACH shelf IN ARRAY '{ready,locked,not_due,in_progress,processed,failed,abandoned}'::text[] LOOP
        EXECUTE format('ALTER TABLE items_%s ADD PRIMARY KEY (id)', shelf);
        IF shelf = 'in_progress' THEN
            CREATE INDEX ON items_in_progress (queue_id, run_id);
        ELSE
            IF shelf = 'ready' THEN
                CREATE INDEX ON items_ready (queue_id, plain, (~priority), deadline, created_at);
                CREATE INDEX ON items_ready (queue_id, updated_at) WHERE NOT plain;
            ELSE
                EXECUTE format($index$
                    CREATE INDEX ON items_%1$s (queue_id, (~priority), deadline, created_at);
                    CREATE INDEX ON items_%1$s (queue_id, updated_at);
                $index$, shelf);
            END IF;
            EXECUTE format($index$
                CREATE INDEX ON items_%1$s (queue_id, priority, created_at) WHERE %2$s;
                CREATE INDEX ON items_%1$s (queue_id, (~priority), created_at) WHERE %2$s;
                CREATE INDEX ON items_%1$s (queue_id, created_at) WHERE %2$s;
                CREATE INDEX ON items_%1$s (reference, queue_id) WHERE reference IS NOT NULL;
                CREATE INDEX ON items_%1$s USING gin (tags) WITH (fastupdate = off) WHERE tags IS NOT NULL;
            $index$, shelf, unusual);
        END IF;
        IF shelf <> 'ready' THEN
            EXECUTE format($index$
                CREATE INDEX ON items_%1$s (queue_id, wake_at) WHERE wake_at IS NOT NULL;
                CREATE INDEX ON items_%1$s (queue_id) WHERE locks IS NOT NULL;
            $index$, shelf);
        END IF;
        IF shelf IN ('ready', 'locked', 'not_due', 'in_progress') THEN
            EXECUTE format($index$
                CREATE INDEX ON items_%s (queue_id, deadline) WHERE deadline < '10000-01-01 00:00Z'
            $index$, shelf);
        END IF;
        -- Giving back empty pages takes a lock that would stall every queue.
        EXECUTE format('ALTER TABLE items_%s SET (vacuum_truncate = false)', shelf);
    END LOOP;
END $$;

-- Each tag of each ready item, in the default order. So a claim by tag finds its first items at
-- once, however rare the tag is and however many others stand before them.
CREATE TABLE ready_tags (
    queue_id bigint NOT NULL,
    deadline timestamptz NOT NULL,
    created_at timestamptz NOT NULL,
    id bigint NOT NULL,
    -- `~priority`.
    rank integer NOT NULL,
    tag text COLLATE "C" NOT NULL
) WITH (vacuum_truncate = false);
CREATE INDEX ON ready_tags (queue_id, tag, rank, deadline, created_at);

-- History, except what the rows above already tell: that an item was added, its open attempt,
-- and a run's finishing it. So the usual life of an item writes nothing here.
CREATE TABLE item_events (
    item_id bigint,
    at timestamptz,
    kind text NOT NULL,
    actor jsonb NOT NULL,
    attempt integer,
    detail text,
    PRIMARY KEY (item_id, at)
);

CREATE TABLE item_files (
    item_id bigint,
    name text COLLATE "C",
    bytes bigint NOT NULL,
    attached_at timestamptz NOT NULL,
    -- The file, or a JWE of it.
    content bytea NOT NULL,
    PRIMARY KEY (item_id, name)
);

-- The references in use, for queues that want them unique. They outlast retention.
CREATE TABLE item_references (
    queue_id bigint,
    reference text COLLATE "C",
    PRIMARY KEY (queue_id, reference)
);

-- A queue's newest row holds its exact counts. Each turn appends a row rather than update one,
-- so reading the newest stays cheap while an old snapshot keeps the others from being vacuumed.
-- One row in ten seconds is kept, for the charts.
CREATE TABLE ledgers (
    queue_id bigint,
    at timestamptz,
    -- Items on each shelf.
    counts bigint[] NOT NULL CHECK (0 <= ALL (counts)),
    -- How many have ever been processed, and failed or abandoned.
    processed bigint NOT NULL,
    failed bigint NOT NULL,
    -- No item's `wake_at` is earlier.
    next_wake timestamptz,
    -- No ready item sorts before this, so a claim need not walk the dead entries of earlier ones.
    front_priority integer,
    front_deadline timestamptz,
    front_created_at timestamptz,
    PRIMARY KEY (queue_id, at)
) WITH (vacuum_truncate = false);
