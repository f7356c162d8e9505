-- A claim deletes the ready row and inserts an attempt; the result updates no indexed column.
-- So no index tells finished items from held ones, or orders them by when they finished.
\set held_fill 45
\ir moved-rows.sql
CREATE INDEX ON held (queue_id, reference) WHERE reference IS NOT NULL;
CREATE INDEX ON held USING gin (tags) WHERE tags IS NOT NULL;

CREATE FUNCTION complete(ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE front bigint := open_turn();
BEGIN
    UPDATE held SET shelf = 6, updated_at = now()
    WHERE queue_id = 1 AND id = ANY (ids) AND shelf = 3 AND run_id = 1 AND attempt = 1;
    PERFORM close_turn(ids, front);
END $$;
