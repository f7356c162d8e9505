-- Shared by the layouts in which the body is written once and a claim moves a narrow row.
CREATE TABLE ready (LIKE state, PRIMARY KEY (queue_id, id));
CREATE TABLE held (LIKE state, PRIMARY KEY (queue_id, id)) WITH (fillfactor = :held_fill);
CALL index_for_search('ready', 'true', true);

CREATE FUNCTION add_items(n int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE front bigint := open_turn(); ids bigint[];
BEGIN
    WITH added AS (INSERT INTO ready SELECT * FROM new_states(n) RETURNING id),
    stored AS (INSERT INTO bodies SELECT id, 1, 1, repeat('x', 200) FROM added)
    SELECT array_agg(id) INTO ids FROM added;
    PERFORM close_turn(ids, front);
END $$;

CREATE FUNCTION claim(n int, OUT ids bigint[], OUT data text) LANGUAGE plpgsql AS $$
DECLARE front bigint := open_turn();
BEGIN
    WITH taken AS (
        DELETE FROM ready WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM ready WHERE queue_id = 1
            AND (-priority, coalesce(deadline, 'infinity'), id) >= (-2, 'infinity', front)
            ORDER BY -priority, coalesce(deadline, 'infinity'), id LIMIT n))
        RETURNING *),
    started AS (
        INSERT INTO held SELECT id, queue_id, created_at, now(), ready_at, now(), deadline, not_before, wake_at, 1,
            priority, 1, 1, max_attempts, 3, reference, tags, progress, output, error, read_lock, write_lock
        FROM taken)
    SELECT array_agg(id), string_agg((SELECT b.data FROM bodies b WHERE b.id = taken.id), '') INTO ids, data FROM taken;
    PERFORM close_turn(ids, ids[n]);
END $$;
