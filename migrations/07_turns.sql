-- The queues in which a run may hold something. Ending the run takes a turn at each.
CREATE TABLE run_queues (
    run_id bigint REFERENCES runs ON DELETE CASCADE,
    queue_id bigint REFERENCES queues ON DELETE CASCADE,
    -- It has claimed or collected an item.
    took boolean NOT NULL DEFAULT false,
    -- It has completed or failed one.
    reported boolean NOT NULL DEFAULT false,
    PRIMARY KEY (run_id, queue_id)
);
CREATE INDEX ON run_queues (queue_id);

-- Takes the queue's lock, then reads what a turn starts from. One statement could not do both,
-- because its snapshot would be from before the wait for the lock.
CREATE FUNCTION open_turn(
    queue bigint, run_ids bigint[], keys text[], ids_wanted integer,
    OUT now timestamptz, OUT queue_revision bigint, OUT ledger ledgers, OUT first_id bigint,
    OUT alive bigint[], OUT stopping bigint[], OUT took bigint[], OUT reported bigint[],
    OUT remembered json
) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    -- A turn's statements are planned once, each onto the index that was made for it.
    PERFORM set_config('plan_cache_mode', 'force_generic_plan', true),
            set_config('enable_seqscan', 'off', true),
            set_config('enable_bitmapscan', 'off', true),
            set_config('enable_sort', 'off', true),
            pg_advisory_xact_lock(2, queue::bit(32)::integer);
    now := clock();
    SELECT * INTO ledger FROM ledgers WHERE queue_id = queue ORDER BY at DESC LIMIT 1;
    SELECT revision INTO queue_revision FROM queues WHERE id = queue;
    IF ids_wanted > 0 THEN
        first_id := new_item_ids(ids_wanted);
    END IF;
    IF cardinality(run_ids) > 0 THEN
        SELECT array_agg(r.id), array_agg(r.id) FILTER (WHERE r.stop_requested_at IS NOT NULL),
               array_agg(r.id) FILTER (WHERE q.took), array_agg(r.id) FILTER (WHERE q.reported)
        INTO alive, stopping, took, reported
        FROM unnest(run_ids) wanted
        -- LIMIT keeps each of these a lookup by primary key.
        CROSS JOIN LATERAL (SELECT * FROM runs WHERE id = wanted LIMIT 1) r
        LEFT JOIN LATERAL (SELECT * FROM run_queues WHERE run_id = wanted AND queue_id = queue LIMIT 1) q ON true
        WHERE r.ended_at IS NULL;
    END IF;
    IF cardinality(keys) > 0 THEN
        SELECT json_object_agg(key, json_build_object('fingerprint', fingerprint, 'answer', answer))
        INTO remembered FROM request_keys WHERE key = ANY (keys);
    END IF;
END $$;

-- For a turn that started from what the one before it left. Takes the queue's lock and returns the
-- time, if all is as that turn assumed, and otherwise null. It does not wait for the lock, because
-- whoever has it is changing the queue.
CREATE FUNCTION resume_turn(
    queue bigint, queue_revision bigint, ledger_at timestamptz, earliest timestamptz,
    latest timestamptz, working_runs bigint[], new_keys text[]
) RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    now timestamptz := clock();
BEGIN
    IF now < earliest OR now >= latest OR NOT pg_try_advisory_xact_lock(2, queue::bit(32)::integer) THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT now FROM queues WHERE id = queue AND revision = queue_revision
        AND (SELECT at FROM ledgers WHERE queue_id = queue ORDER BY at DESC LIMIT 1) = ledger_at
        AND NOT EXISTS (SELECT FROM request_keys WHERE key = ANY (new_keys))
        -- A filter on the count, and not on the rows, keeps this a lookup by primary key.
        AND (SELECT count(*) FILTER (WHERE ended_at IS NULL AND stop_requested_at IS NULL)
             FROM runs WHERE id = ANY (working_runs)) = cardinality(working_runs));
END $$;
