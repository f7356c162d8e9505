-- The body is written once; a narrow state row is updated in place.
CREATE TABLE items (LIKE state, PRIMARY KEY (queue_id, id));
CREATE INDEX ON items (queue_id, id) WHERE shelf = 3;
CALL index_for_search('items', 'shelf = 0', true);
CALL index_for_search('items', 'shelf = 6', false);

CREATE FUNCTION add_items(n int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE front bigint := open_turn(); ids bigint[];
BEGIN
    WITH added AS (INSERT INTO items SELECT * FROM new_states(n) RETURNING id),
    stored AS (INSERT INTO bodies SELECT id, 1, 1, repeat('x', 200) FROM added)
    SELECT array_agg(id) INTO ids FROM added;
    PERFORM close_turn(ids, front);
END $$;

CREATE FUNCTION claim(n int, OUT ids bigint[], OUT data text) LANGUAGE plpgsql AS $$
DECLARE front bigint := open_turn();
BEGIN
    WITH taken AS (
        UPDATE items SET shelf = 3, run_id = 1, attempt = 1, claimed_at = now(), updated_at = now()
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM items WHERE queue_id = 1 AND shelf = 0
            AND (-priority, coalesce(deadline, 'infinity'), id) >= (-2, 'infinity', front)
            ORDER BY -priority, coalesce(deadline, 'infinity'), id LIMIT n))
        RETURNING id, (SELECT b.data FROM bodies b WHERE b.id = items.id))
    SELECT array_agg(id), string_agg(taken.data, '') INTO ids, data FROM taken;
    PERFORM close_turn(ids, ids[n]);
END $$;

CREATE FUNCTION complete(ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE front bigint := open_turn();
BEGIN
    UPDATE items SET shelf = 6, updated_at = now()
    WHERE queue_id = 1 AND id = ANY (ids) AND shelf = 3 AND run_id = 1 AND attempt = 1;
    PERFORM close_turn(ids, front);
END $$;
