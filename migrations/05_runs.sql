CREATE TABLE runs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    -- The robot's name, or the one that an external run gave itself.
    name text NOT NULL,
    robot_id bigint REFERENCES robots,
    -- Who opened an external run.
    opened_by bigint REFERENCES users,
    log_level text NOT NULL DEFAULT 'business' CHECK (log_level IN ('errors', 'business', 'full')),
    stop_requested_at timestamptz,
    ended_at timestamptz
);
