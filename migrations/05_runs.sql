CREATE TABLE launch_conditions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    queue_id bigint NOT NULL REFERENCES queues ON DELETE CASCADE,
    robot_id bigint NOT NULL REFERENCES robots,
    -- Null is the latest.
    version_id bigint REFERENCES robot_versions,
    inputs jsonb NOT NULL,
    log_level text NOT NULL,
    host_group_id bigint NOT NULL REFERENCES host_groups,
    first_launch integer NOT NULL CHECK (first_launch >= 1),
    max_instances integer NOT NULL CHECK (max_instances >= 1 OR max_instances = -1),
    additional_launch integer NOT NULL,
    item_type text NOT NULL,
    tags text[] NOT NULL,
    longest_wait_ms bigint CHECK (longest_wait_ms >= 1),
    enabled boolean NOT NULL,
    author text NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    updated_at timestamptz NOT NULL DEFAULT clock(),
    -- What its runs have been doing. None of this moves the revision.
    failures integer NOT NULL DEFAULT 0,
    fruitless_runs integer NOT NULL DEFAULT 0,
    back_off_until timestamptz,
    suspended boolean NOT NULL DEFAULT false,
    UNIQUE (workspace_id, name_key),
    CONSTRAINT only_a_single_instance_has_no_step
        CHECK (additional_launch >= 0 AND (additional_launch = 0) = (max_instances = 1))
);
CREATE INDEX ON launch_conditions (queue_id);

CREATE TABLE schedules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    cron text NOT NULL,
    time_zone text NOT NULL,
    robot_id bigint NOT NULL REFERENCES robots,
    -- Null is the latest.
    version_id bigint REFERENCES robot_versions,
    inputs jsonb NOT NULL,
    log_level text NOT NULL,
    host_group_id bigint NOT NULL REFERENCES host_groups,
    queue_id bigint REFERENCES queues ON DELETE SET NULL,
    on_missed text NOT NULL CHECK (on_missed IN ('run_once', 'skip')),
    on_overlap text NOT NULL CHECK (on_overlap IN ('run_once', 'skip')),
    enabled boolean NOT NULL,
    next_at timestamptz,
    author text NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    updated_at timestamptz NOT NULL DEFAULT clock(),
    UNIQUE (workspace_id, name_key),
    CONSTRAINT a_disabled_schedule_is_never_due CHECK (enabled OR next_at IS NULL)
);
CREATE INDEX ON schedules (next_at);

-- A run keeps the names that it started under, so its history outlives what they named.
CREATE TABLE runs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    -- The robot's name, or the one that an external run gave itself.
    name text NOT NULL,
    state text NOT NULL CHECK (
        state IN ('pending', 'running', 'succeeded', 'failed', 'stopped', 'timed_out', 'lost')),
    cause jsonb NOT NULL,
    -- No foreign keys: a deletion would lock these rows in the opposite order to a run's end.
    condition_id bigint,
    schedule_id bigint,
    -- Who opened an external run.
    opened_by bigint REFERENCES users,
    -- The hash of the token that opened it. The run can do nothing once that token cannot.
    opened_with bytea,
    robot_id bigint REFERENCES robots ON DELETE SET NULL,
    version_id bigint,
    version text,
    needs_gui boolean NOT NULL DEFAULT false,
    host_group_id bigint REFERENCES host_groups ON DELETE SET NULL,
    host_group text,
    account_id bigint REFERENCES accounts ON DELETE SET NULL,
    account text,
    -- The agent process that was given it.
    session text,
    queue text,
    inputs jsonb NOT NULL DEFAULT '{}',
    log_level text NOT NULL DEFAULT 'business' CHECK (log_level IN ('errors', 'business', 'full')),
    printed_lines bigint NOT NULL DEFAULT 0,
    printed_bytes bigint NOT NULL DEFAULT 0,
    lease_ms bigint NOT NULL,
    -- In no index, so that a renewal rewrites none.
    lease_until timestamptz,
    -- Its lease began afresh after the servers' outage, and has not been renewed since.
    in_outage boolean NOT NULL DEFAULT false,
    stop_grace_ms bigint NOT NULL,
    stop_requested_at timestamptz,
    stop_reason text,
    kill_at timestamptz,
    exit_code integer,
    reason text,
    created_at timestamptz NOT NULL DEFAULT clock(),
    started_at timestamptz,
    ended_at timestamptz,
    CONSTRAINT a_finished_run_has_an_end
        CHECK ((ended_at IS NULL) = (state IN ('pending', 'running'))),
    CONSTRAINT a_running_run_has_a_lease CHECK (state <> 'running' OR lease_until IS NOT NULL)
);
CREATE UNIQUE INDEX one_run_of_a_condition_on_an_account
    ON runs (condition_id, account_id) WHERE ended_at IS NULL;
CREATE INDEX active_runs ON runs (account_id, host_group_id) WHERE ended_at IS NULL;
CREATE INDEX ON runs (workspace_id, id);
CREATE INDEX ON runs (condition_id, id) WHERE condition_id IS NOT NULL;
CREATE INDEX ON runs (schedule_id, id) WHERE schedule_id IS NOT NULL;
CREATE INDEX ON runs (account_id, id) WHERE account_id IS NOT NULL;
CREATE INDEX ON runs (robot_id, ended_at) WHERE robot_id IS NOT NULL;
CREATE INDEX ON runs (ended_at) WHERE ended_at IS NOT NULL;

-- The vault values that a run has read, still sealed. Its log masks them even after the grant or
-- the value has changed.
CREATE TABLE secrets_read (
    run_id bigint REFERENCES runs ON DELETE CASCADE,
    vault_entry_id bigint,
    revision bigint,
    kind text NOT NULL,
    sealed_value text NOT NULL,
    PRIMARY KEY (run_id, vault_entry_id, revision)
);

-- No foreign key, which would lock the run's row for each line. The pruner deletes both.
CREATE TABLE log_lines (
    run_id bigint NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL DEFAULT clock(),
    source text NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (run_id, id)
);

CREATE TABLE firings (
    schedule_id bigint NOT NULL REFERENCES schedules ON DELETE CASCADE,
    due_at timestamptz NOT NULL,
    run_id bigint UNIQUE REFERENCES runs ON DELETE CASCADE,
    skipped text,
    PRIMARY KEY (schedule_id, due_at),
    CONSTRAINT a_firing_runs_or_says_why_not CHECK (num_nonnulls(run_id, skipped) = 1)
);

-- When a server last committed. A gap here is an outage. It is real time, not clock().
CREATE TABLE pulse (at timestamptz NOT NULL);
INSERT INTO pulse VALUES (clock_timestamp());

CREATE TABLE alerts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    kind text NOT NULL,
    subject text NOT NULL,
    -- Events that share this are alike. Null once the alert takes no more of them.
    likeness text,
    message text NOT NULL,
    count bigint NOT NULL,
    first_at timestamptz NOT NULL DEFAULT clock(),
    last_at timestamptz NOT NULL DEFAULT clock(),
    -- Null once it has been handed to the webhooks.
    send_at timestamptz,
    UNIQUE (workspace_id, likeness)
);
CREATE INDEX ON alerts (workspace_id, id);
CREATE INDEX ON alerts (send_at) WHERE send_at IS NOT NULL;

CREATE TABLE webhooks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    url text NOT NULL,
    -- Its signing secret is derived from this and the master key.
    seed bytea NOT NULL,
    kinds text[] NOT NULL,
    enabled boolean NOT NULL,
    revision bigint NOT NULL DEFAULT 1
);

CREATE TABLE deliveries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    webhook_id bigint NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    alert_id bigint NOT NULL REFERENCES alerts ON DELETE CASCADE,
    state text NOT NULL DEFAULT 'pending',
    tries jsonb NOT NULL DEFAULT '[]',
    next_try_at timestamptz DEFAULT clock(),
    UNIQUE (alert_id, webhook_id),
    CONSTRAINT only_a_pending_delivery_is_tried CHECK ((state = 'pending') = (next_try_at IS NOT NULL))
);
CREATE INDEX ON deliveries (webhook_id, id);
CREATE INDEX ON deliveries (next_try_at) WHERE next_try_at IS NOT NULL;

-- Up to when a queue's items have been alerted about, for each kind of alert.
CREATE TABLE item_alert_marks (
    queue_id bigint REFERENCES queues ON DELETE CASCADE,
    kind text,
    until timestamptz NOT NULL,
    PRIMARY KEY (queue_id, kind)
);
