-- Fails the statement that saves a turn if it did not find exactly the rows that the turn had read.
CREATE FUNCTION expect_rows(changed bigint, expected integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF changed <> expected THEN
        RAISE EXCEPTION 'a turn changed % rows, and expected %', changed, expected;
    END IF;
    RETURN true;
END $$;

-- Version 0.1.0 lost the ready time of an item that was failed and tried again without a claim.
UPDATE items_ready SET since = updated_at WHERE since IS NULL;
