-- What every layout must pay for: the state of an item with all its filter, order and lock
-- columns, a turn under the queue's lock, request keys, and a ledger row with exact counts.
CREATE SEQUENCE item_ids;
CREATE TABLE state (
    id bigint, queue_id bigint, created_at timestamptz, updated_at timestamptz,
    ready_at timestamptz, claimed_at timestamptz, deadline timestamptz, not_before timestamptz,
    wake_at timestamptz, run_id bigint, priority int, attempt int, attempts_used int,
    max_attempts int, shelf smallint, reference text COLLATE "C", tags jsonb, progress text,
    output text, error jsonb, read_lock jsonb, write_lock jsonb
);
CREATE TABLE bodies (id bigint PRIMARY KEY, queue_id bigint, added_by bigint, data text);
CREATE TABLE request_keys (caller bigint, key text COLLATE "C", answer bigint[], PRIMARY KEY (caller, key));
CREATE TABLE ledger (queue_id bigint, turn bigint, front bigint, counts bigint[], PRIMARY KEY (queue_id, turn));
INSERT INTO ledger VALUES (1, 0, 0, '{0,0,0,0,0,0,0}');

CREATE FUNCTION open_turn() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1);
    RETURN (SELECT front FROM ledger WHERE queue_id = 1 ORDER BY turn DESC LIMIT 1);
END $$;

-- Up to 16 items stand for as many merged requests; more stand for one bulk request.
CREATE FUNCTION close_turn(ids bigint[], new_front bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO request_keys
    SELECT 1, clock_timestamp()::text || gen_random_uuid(), CASE WHEN cardinality(ids) > 16 THEN ids ELSE ids[n:n] END
    FROM generate_series(1, CASE WHEN cardinality(ids) > 16 THEN 1 ELSE cardinality(ids) END) n;
    INSERT INTO ledger SELECT 1, turn + 1, new_front, counts FROM ledger WHERE queue_id = 1 ORDER BY turn DESC LIMIT 1;
END $$;

CREATE FUNCTION new_states(n int) RETURNS SETOF state LANGUAGE sql AS $$
    SELECT nextval('item_ids'), 1::bigint, now(), now(), now(), NULL::timestamptz, NULL::timestamptz,
           NULL::timestamptz, NULL::timestamptz, NULL::bigint, 2, 0, 0, 1, 0::smallint, NULL::text,
           NULL::jsonb, NULL::text, NULL::text, NULL::jsonb, NULL::jsonb, NULL::jsonb
    FROM generate_series(1, n)
$$;

-- The indexes that filters and orders need, on the rows that `rows` selects.
CREATE PROCEDURE index_for_search(tab text, rows text, claimable bool) LANGUAGE plpgsql AS $$
BEGIN
    IF claimable THEN
        EXECUTE format('CREATE INDEX ON %s (queue_id, (-priority), coalesce(deadline, ''infinity''), id) WHERE %s', tab, rows);
    END IF;
    EXECUTE format('CREATE INDEX ON %s (queue_id, updated_at, id) WHERE %s', tab, rows);
    EXECUTE format('CREATE INDEX ON %s (queue_id, reference) WHERE reference IS NOT NULL AND %s', tab, rows);
    EXECUTE format('CREATE INDEX ON %s USING gin (tags) WHERE tags IS NOT NULL AND %s', tab, rows);
END $$;
