-- The narrow row moves from a table of ready items, to one of held items, to one of finished items.
\set held_fill 100
\ir moved-rows.sql
CREATE TABLE finished (LIKE state, PRIMARY KEY (queue_id, id));
CALL index_for_search('finished', 'true', false);

CREATE FUNCTION complete(ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE front bigint := open_turn();
BEGIN
    WITH done AS (
        DELETE FROM held WHERE queue_id = 1 AND id = ANY (ids) AND run_id = 1 AND attempt = 1 RETURNING *)
    INSERT INTO finished SELECT id, queue_id, created_at, now(), ready_at, claimed_at, deadline, not_before, wake_at, run_id,
        priority, attempt, attempts_used, max_attempts, 6, reference, tags, progress, output, error, read_lock, write_lock
    FROM done;
    PERFORM close_turn(ids, front);
END $$;
