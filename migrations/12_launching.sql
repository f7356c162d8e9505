-- An expression that is already stored keeps the meaning that it had, even with a ? or a year.
ALTER TABLE schedules
    ADD COLUMN dialect text NOT NULL DEFAULT 'unix' CHECK (dialect IN ('unix', 'quartz')),
    ADD COLUMN author_id bigint REFERENCES users ON DELETE SET NULL,
    -- `next_at` was the first firing after this time. A zone's new rules may put another before it.
    ADD COLUMN next_after timestamptz;
UPDATE schedules own
SET next_after = greatest(updated_at, (SELECT max(due_at) FROM firings WHERE schedule_id = own.id));
ALTER TABLE schedules ALTER COLUMN next_after SET NOT NULL;

ALTER TABLE launch_conditions
    ADD COLUMN author_id bigint REFERENCES users ON DELETE SET NULL,
    ADD COLUMN disabled_with_all boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT only_a_disabled_condition_was_disabled_with_all
        CHECK (NOT (enabled AND disabled_with_all));

-- Only an author's full name was stored, and enabling overwrote it. The audit log knows who made
-- the last edit. Where that entry is no longer kept, a member who alone has the name is the author.
CREATE TEMPORARY TABLE last_edits ON COMMIT DROP AS
SELECT DISTINCT ON (1, 2, 3) e.workspace_id, split_part(e.action, '.', 1) AS kind, e.subject, u.id
FROM audit_entries e JOIN users u ON u.id::text = e.actor ->> 'id'
WHERE e.action IN ('condition.created', 'condition.changed', 'schedule.created', 'schedule.changed')
  AND e.actor ->> 'kind' IN ('user', 'service_account')
  AND regexp_replace(e.before::text, '"enabled":\w+', '', 'g')
      IS DISTINCT FROM regexp_replace(e.after::text, '"enabled":\w+', '', 'g')
ORDER BY 1, 2, 3, e.id DESC;

CREATE TEMPORARY TABLE sole_names ON COMMIT DROP AS
SELECT m.workspace_id, u.full_name, min(u.id) AS id
FROM members m JOIN users u ON u.id = m.user_id GROUP BY 1, 2 HAVING count(*) = 1;

UPDATE launch_conditions own SET author_id = coalesce(
    (SELECT id FROM last_edits
     WHERE (workspace_id, kind, subject) = (own.workspace_id, 'condition', own.name)),
    (SELECT id FROM sole_names WHERE (workspace_id, full_name) = (own.workspace_id, own.author)));

UPDATE schedules own SET author_id = coalesce(
    (SELECT id FROM last_edits
     WHERE (workspace_id, kind, subject) = (own.workspace_id, 'schedule', own.name)),
    (SELECT id FROM sole_names WHERE (workspace_id, full_name) = (own.workspace_id, own.author)));
