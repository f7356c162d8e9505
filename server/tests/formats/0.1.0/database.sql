--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: clock(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.clock() RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$SELECT clock_timestamp()$$;


--
-- Name: find_bearer(bytea); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.find_bearer(token_hash bytea) RETURNS TABLE(id bigint, workspace_id bigint, name text, host_group_id bigint, run_id bigint, run_name text, robot_id bigint, log_level text, run_ended boolean, user_id bigint, full_name text, is_service boolean, role text, queues bigint[], entries bigint[])
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'on'
    AS $$
BEGIN
    RETURN QUERY
    SELECT t.id, t.workspace_id, t.name, t.host_group_id, t.run_id,
           r.name, r.robot_id, r.log_level, r.ended_at IS NOT NULL,
           u.id, u.full_name, u.service_of IS NOT NULL, m.role, g.queues, g.entries
    FROM tokens t
    LEFT JOIN runs r ON r.id = t.run_id
    LEFT JOIN users u ON u.id = coalesce(t.user_id, r.opened_by) AND NOT u.disabled
    LEFT JOIN members m ON m.workspace_id = t.workspace_id AND m.user_id = u.id
    JOIN tokens origin ON origin.hash = coalesce(r.opened_with, t.hash)
    CROSS JOIN grants_to(u.id, r.robot_id) g
    WHERE t.hash = token_hash AND t.revoked_at IS NULL AND origin.revoked_at IS NULL
      AND coalesce(least(t.expires_at, origin.expires_at) > clock(), true);
END $$;


--
-- Name: grants_to(bigint, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.grants_to(person bigint, robot bigint) RETURNS TABLE(queues bigint[], entries bigint[])
    LANGUAGE sql STABLE
    AS $$
    SELECT array_remove(coalesce(array_agg(queue_id), '{}'), NULL),
           array_remove(coalesce(array_agg(vault_entry_id), '{}'), NULL)
    FROM grants WHERE user_id = person OR robot_id = robot
$$;


--
-- Name: new_item_ids(integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.new_item_ids(count integer) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    first bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(8, 0);
    first := setval('item_ids', nextval('item_ids') + count - 1) - count + 1;
    -- Rolling this block back frees the lock at once, and leaves the sequence as it is.
    RAISE SQLSTATE 'M0001';
EXCEPTION WHEN SQLSTATE 'M0001' THEN
    RETURN first;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: ledgers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.ledgers (
    queue_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    counts bigint[] NOT NULL,
    processed bigint NOT NULL,
    failed bigint NOT NULL,
    next_wake timestamp with time zone,
    front_priority integer,
    front_deadline timestamp with time zone,
    front_created_at timestamp with time zone,
    CONSTRAINT ledgers_counts_check CHECK ((0 <= ALL (counts)))
)
WITH (vacuum_truncate='false');


--
-- Name: open_turn(bigint, bigint[], text[], integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.open_turn(queue bigint, run_ids bigint[], keys text[], ids_wanted integer, OUT now timestamp with time zone, OUT queue_revision bigint, OUT ledger public.ledgers, OUT first_id bigint, OUT alive bigint[], OUT stopping bigint[], OUT took bigint[], OUT reported bigint[], OUT remembered json) RETURNS record
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: resume_turn(bigint, bigint, timestamp with time zone, timestamp with time zone, timestamp with time zone, bigint[], text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.resume_turn(queue bigint, queue_revision bigint, ledger_at timestamp with time zone, earliest timestamp with time zone, latest timestamp with time zone, working_runs bigint[], new_keys text[]) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: accounts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.accounts (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    host_group_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    host text NOT NULL,
    slots integer NOT NULL,
    gui boolean NOT NULL,
    agent_version text NOT NULL,
    session text NOT NULL,
    polls bigint DEFAULT 0 NOT NULL,
    online boolean DEFAULT false NOT NULL,
    draining boolean DEFAULT false NOT NULL,
    departed boolean DEFAULT false NOT NULL,
    offline_reported boolean DEFAULT false NOT NULL,
    seen_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT accounts_slots_check CHECK ((slots >= 1))
);


--
-- Name: accounts_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.accounts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: alerts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alerts (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    likeness text,
    message text NOT NULL,
    count bigint NOT NULL,
    first_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    last_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    send_at timestamp with time zone
);


--
-- Name: alerts_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.alerts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: audit_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.audit_entries (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    at timestamp with time zone DEFAULT public.clock() NOT NULL,
    actor jsonb NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    before json,
    after json,
    reason text
);


--
-- Name: audit_entries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.audit_entries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: deliveries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.deliveries (
    id bigint NOT NULL,
    webhook_id bigint NOT NULL,
    alert_id bigint NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    tries jsonb DEFAULT '[]'::jsonb NOT NULL,
    next_try_at timestamp with time zone DEFAULT public.clock(),
    CONSTRAINT only_a_pending_delivery_is_tried CHECK (((state = 'pending'::text) = (next_try_at IS NOT NULL)))
);


--
-- Name: deliveries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: firings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.firings (
    schedule_id bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    run_id bigint,
    skipped text,
    CONSTRAINT a_firing_runs_or_says_why_not CHECK ((num_nonnulls(run_id, skipped) = 1))
);


--
-- Name: grants; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.grants (
    id bigint NOT NULL,
    queue_id bigint,
    vault_entry_id bigint,
    user_id bigint,
    robot_id bigint,
    CONSTRAINT a_grant_is_of_one_thing CHECK ((num_nonnulls(queue_id, vault_entry_id) = 1)),
    CONSTRAINT a_grant_is_to_one_grantee CHECK ((num_nonnulls(user_id, robot_id) = 1))
);


--
-- Name: grants_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.grants ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.grants_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: host_groups; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.host_groups (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    grantees bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    revision bigint DEFAULT 1 NOT NULL
);


--
-- Name: host_groups_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.host_groups ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.host_groups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: installation; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.installation (
    one boolean DEFAULT true NOT NULL,
    key_check bytea NOT NULL,
    restored_from timestamp with time zone,
    CONSTRAINT installation_one_check CHECK (one)
);


--
-- Name: item_alert_marks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.item_alert_marks (
    queue_id bigint NOT NULL,
    kind text NOT NULL,
    until timestamp with time zone NOT NULL
);


--
-- Name: item_bodies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.item_bodies (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    added_by_run bigint,
    added_by_user bigint,
    data text NOT NULL
);


--
-- Name: item_events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.item_events (
    item_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    kind text NOT NULL,
    actor jsonb NOT NULL,
    attempt integer,
    detail text
);


--
-- Name: item_files; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.item_files (
    item_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    bytes bigint NOT NULL,
    attached_at timestamp with time zone NOT NULL,
    content bytea NOT NULL
);


--
-- Name: item_ids; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.item_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: item_references; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.item_references (
    queue_id bigint NOT NULL,
    reference text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: items; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
)
PARTITION BY LIST (shelf);


--
-- Name: items_abandoned; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items_abandoned (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
)
WITH (vacuum_truncate='false');


--
-- Name: items_failed; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items_failed (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
)
WITH (vacuum_truncate='false');


--
-- Name: items_in_progress; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items_in_progress (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text,
    CONSTRAINT an_item_in_progress_has_a_run CHECK (((run_id IS NOT NULL) AND (since IS NOT NULL)))
)
WITH (vacuum_truncate='false');


--
-- Name: items_locked; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items_locked (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
)
WITH (vacuum_truncate='false');


--
-- Name: items_not_due; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items_not_due (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
)
WITH (vacuum_truncate='false');


--
-- Name: items_processed; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items_processed (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
)
WITH (vacuum_truncate='false');


--
-- Name: items_ready; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items_ready (
    id bigint NOT NULL,
    queue_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    priority integer NOT NULL,
    attempt integer NOT NULL,
    attempts_used integer NOT NULL,
    max_attempts integer NOT NULL,
    revision integer NOT NULL,
    size integer NOT NULL,
    shelf smallint NOT NULL,
    plain boolean NOT NULL,
    since timestamp with time zone,
    run_id bigint,
    run_name text,
    not_before timestamp with time zone,
    wake_at timestamp with time zone,
    key_id bigint,
    reference text COLLATE pg_catalog."C",
    tags text[],
    progress text,
    error jsonb,
    locks jsonb,
    output text
)
WITH (vacuum_truncate='false');


--
-- Name: launch_conditions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.launch_conditions (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    queue_id bigint NOT NULL,
    robot_id bigint NOT NULL,
    version_id bigint,
    inputs jsonb NOT NULL,
    log_level text NOT NULL,
    host_group_id bigint NOT NULL,
    first_launch integer NOT NULL,
    max_instances integer NOT NULL,
    additional_launch integer NOT NULL,
    item_type text NOT NULL,
    tags text[] NOT NULL,
    longest_wait_ms bigint,
    enabled boolean NOT NULL,
    author text NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    updated_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    fruitless_runs integer DEFAULT 0 NOT NULL,
    back_off_until timestamp with time zone,
    suspended boolean DEFAULT false NOT NULL,
    CONSTRAINT launch_conditions_first_launch_check CHECK ((first_launch >= 1)),
    CONSTRAINT launch_conditions_longest_wait_ms_check CHECK ((longest_wait_ms >= 1)),
    CONSTRAINT launch_conditions_max_instances_check CHECK (((max_instances >= 1) OR (max_instances = '-1'::integer))),
    CONSTRAINT only_a_single_instance_has_no_step CHECK (((additional_launch >= 0) AND ((additional_launch = 0) = (max_instances = 1))))
);


--
-- Name: launch_conditions_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.launch_conditions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.launch_conditions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: lock_holders; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.lock_holders (
    fence bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    seats integer NOT NULL,
    owner text,
    taken_by jsonb NOT NULL,
    run_id bigint,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone,
    CONSTRAINT an_owner_string_outlives_the_run CHECK (((owner IS NULL) OR (run_id IS NULL))),
    CONSTRAINT lock_holders_seats_check CHECK ((seats >= 1))
);


--
-- Name: lock_holders_fence_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.lock_holders ALTER COLUMN fence ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.lock_holders_fence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: lock_waiters; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.lock_waiters (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    seats integer NOT NULL,
    owner text,
    asked_by jsonb NOT NULL,
    run_id bigint,
    since timestamp with time zone NOT NULL,
    alive_until timestamp with time zone NOT NULL
);


--
-- Name: lock_waiters_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.lock_waiters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.lock_waiters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: log_lines; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.log_lines (
    run_id bigint NOT NULL,
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT public.clock() NOT NULL,
    source text NOT NULL,
    text text NOT NULL
);


--
-- Name: log_lines_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.log_lines ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.log_lines_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: members; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.members (
    workspace_id bigint NOT NULL,
    user_id bigint NOT NULL,
    role text NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text, 'developer'::text, 'admin'::text])))
);


--
-- Name: pulse; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pulse (
    at timestamp with time zone NOT NULL
);


--
-- Name: queues; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.queues (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    description text DEFAULT ''::text NOT NULL,
    max_attempts integer DEFAULT 1 NOT NULL,
    retry_delay_ms bigint DEFAULT 0 NOT NULL,
    on_lost_run text DEFAULT 'abandon'::text NOT NULL,
    unique_references boolean DEFAULT false NOT NULL,
    schema text,
    retention_ms bigint,
    paused boolean DEFAULT false NOT NULL,
    key_id bigint,
    restricted boolean DEFAULT false NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    CONSTRAINT queues_max_attempts_check CHECK ((max_attempts >= 1)),
    CONSTRAINT queues_on_lost_run_check CHECK ((on_lost_run = ANY (ARRAY['abandon'::text, 'retry'::text]))),
    CONSTRAINT queues_retention_ms_check CHECK ((retention_ms > 0)),
    CONSTRAINT queues_retry_delay_ms_check CHECK ((retry_delay_ms >= 0))
);


--
-- Name: queues_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.queues ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.queues_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: ready_tags; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.ready_tags (
    queue_id bigint NOT NULL,
    deadline timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL,
    id bigint NOT NULL,
    rank integer NOT NULL,
    tag text NOT NULL COLLATE pg_catalog."C"
)
WITH (vacuum_truncate='false');


--
-- Name: request_keys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.request_keys (
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint bigint NOT NULL,
    answer text NOT NULL,
    at timestamp with time zone DEFAULT public.clock() NOT NULL
);


--
-- Name: robot_packages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.robot_packages (
    version_id bigint NOT NULL,
    zip bytea NOT NULL
);
ALTER TABLE ONLY public.robot_packages ALTER COLUMN zip SET STORAGE EXTERNAL;


--
-- Name: robot_versions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.robot_versions (
    id bigint NOT NULL,
    robot_id bigint NOT NULL,
    version text NOT NULL,
    manifest jsonb NOT NULL,
    digest text NOT NULL,
    bytes bigint NOT NULL,
    published_by text NOT NULL,
    published_at timestamp with time zone DEFAULT public.clock() NOT NULL
);


--
-- Name: robot_versions_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.robot_versions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.robot_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: robots; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.robots (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    publishers bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    revision bigint DEFAULT 1 NOT NULL
);


--
-- Name: robots_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.robots ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.robots_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: run_queues; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.run_queues (
    run_id bigint NOT NULL,
    queue_id bigint NOT NULL,
    took boolean DEFAULT false NOT NULL,
    reported boolean DEFAULT false NOT NULL
);


--
-- Name: runs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.runs (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    cause jsonb NOT NULL,
    condition_id bigint,
    schedule_id bigint,
    opened_by bigint,
    opened_with bytea,
    robot_id bigint,
    version_id bigint,
    version text,
    needs_gui boolean DEFAULT false NOT NULL,
    host_group_id bigint,
    host_group text,
    account_id bigint,
    account text,
    session text,
    queue text,
    inputs jsonb DEFAULT '{}'::jsonb NOT NULL,
    log_level text DEFAULT 'business'::text NOT NULL,
    printed_lines bigint DEFAULT 0 NOT NULL,
    printed_bytes bigint DEFAULT 0 NOT NULL,
    lease_ms bigint NOT NULL,
    lease_until timestamp with time zone,
    in_outage boolean DEFAULT false NOT NULL,
    stop_grace_ms bigint NOT NULL,
    stop_requested_at timestamp with time zone,
    stop_reason text,
    kill_at timestamp with time zone,
    exit_code integer,
    reason text,
    created_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    CONSTRAINT a_finished_run_has_an_end CHECK (((ended_at IS NULL) = (state = ANY (ARRAY['pending'::text, 'running'::text])))),
    CONSTRAINT a_running_run_has_a_lease CHECK (((state <> 'running'::text) OR (lease_until IS NOT NULL))),
    CONSTRAINT runs_log_level_check CHECK ((log_level = ANY (ARRAY['errors'::text, 'business'::text, 'full'::text]))),
    CONSTRAINT runs_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'running'::text, 'succeeded'::text, 'failed'::text, 'stopped'::text, 'timed_out'::text, 'lost'::text])))
);


--
-- Name: runs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: schedules; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.schedules (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    cron text NOT NULL,
    time_zone text NOT NULL,
    robot_id bigint NOT NULL,
    version_id bigint,
    inputs jsonb NOT NULL,
    log_level text NOT NULL,
    host_group_id bigint NOT NULL,
    queue_id bigint,
    on_missed text NOT NULL,
    on_overlap text NOT NULL,
    enabled boolean NOT NULL,
    next_at timestamp with time zone,
    author text NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    updated_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    CONSTRAINT a_disabled_schedule_is_never_due CHECK ((enabled OR (next_at IS NULL))),
    CONSTRAINT schedules_on_missed_check CHECK ((on_missed = ANY (ARRAY['run_once'::text, 'skip'::text]))),
    CONSTRAINT schedules_on_overlap_check CHECK ((on_overlap = ANY (ARRAY['run_once'::text, 'skip'::text])))
);


--
-- Name: schedules_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.schedules ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: seaql_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.seaql_migrations (
    version character varying NOT NULL,
    applied_at bigint NOT NULL
);


--
-- Name: secrets_read; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.secrets_read (
    run_id bigint NOT NULL,
    vault_entry_id bigint NOT NULL,
    revision bigint NOT NULL,
    kind text NOT NULL,
    sealed_value text NOT NULL
);


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    hash bytea NOT NULL,
    data jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    used_at timestamp with time zone DEFAULT public.clock() NOT NULL
);


--
-- Name: sign_in_links; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sign_in_links (
    hash bytea NOT NULL,
    user_id bigint,
    expires_at timestamp with time zone DEFAULT (public.clock() + '24:00:00'::interval) NOT NULL
);


--
-- Name: sign_in_tries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sign_in_tries (
    hash bytea NOT NULL,
    tries integer DEFAULT 1 NOT NULL,
    at timestamp with time zone DEFAULT public.clock() NOT NULL
);


--
-- Name: tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tokens (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    hash bytea NOT NULL,
    name text NOT NULL,
    user_id bigint,
    run_id bigint,
    host_group_id bigint,
    created_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    CONSTRAINT a_token_has_one_bearer CHECK ((num_nonnulls(user_id, run_id, host_group_id) = 1))
);


--
-- Name: tokens_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: users; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.users (
    id bigint NOT NULL,
    service_of bigint,
    login text NOT NULL,
    login_key text NOT NULL COLLATE pg_catalog."C",
    full_name text NOT NULL,
    password_hash text,
    session_epoch bigint DEFAULT 1 NOT NULL,
    server_admin boolean DEFAULT false NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    CONSTRAINT service_accounts_do_not_sign_in CHECK (((service_of IS NULL) OR ((password_hash IS NULL) AND (NOT server_admin))))
);


--
-- Name: users_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: vault_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.vault_entries (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    sealed_value text NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    updated_at timestamp with time zone DEFAULT public.clock() NOT NULL,
    CONSTRAINT vault_entries_kind_check CHECK ((kind = ANY (ARRAY['text'::text, 'login'::text, 'aes'::text, 'rsa'::text])))
);


--
-- Name: vault_entries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.vault_entries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.vault_entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: webhooks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.webhooks (
    id bigint NOT NULL,
    workspace_id bigint NOT NULL,
    url text NOT NULL,
    seed bytea NOT NULL,
    kinds text[] NOT NULL,
    enabled boolean NOT NULL,
    revision bigint DEFAULT 1 NOT NULL
);


--
-- Name: webhooks_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.webhooks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhooks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: workspaces; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.workspaces (
    id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    time_zone text DEFAULT 'UTC'::text NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT public.clock() NOT NULL
);


--
-- Name: workspaces_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.workspaces ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.workspaces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: items_abandoned; Type: TABLE ATTACH; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items ATTACH PARTITION public.items_abandoned FOR VALUES IN ('6');


--
-- Name: items_failed; Type: TABLE ATTACH; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items ATTACH PARTITION public.items_failed FOR VALUES IN ('5');


--
-- Name: items_in_progress; Type: TABLE ATTACH; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items ATTACH PARTITION public.items_in_progress FOR VALUES IN ('3');


--
-- Name: items_locked; Type: TABLE ATTACH; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items ATTACH PARTITION public.items_locked FOR VALUES IN ('1');


--
-- Name: items_not_due; Type: TABLE ATTACH; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items ATTACH PARTITION public.items_not_due FOR VALUES IN ('2');


--
-- Name: items_processed; Type: TABLE ATTACH; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items ATTACH PARTITION public.items_processed FOR VALUES IN ('4');


--
-- Name: items_ready; Type: TABLE ATTACH; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items ATTACH PARTITION public.items_ready FOR VALUES IN ('0');


--
-- Data for Name: accounts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES (1, 1, 1, 'a', 'a', 'h', 1, false, '0', 'a', 2, false, false, true, false, '2027-01-02 12:01:19.614784+00');


--
-- Data for Name: alerts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.alerts OVERRIDING SYSTEM VALUE VALUES (1, 1, 'run_failed', 'lost', 'run_failed lost', 'Run 1 of lost: It exited with code 1.', 1, '2027-01-02 12:01:18.364713+00', '2027-01-02 12:01:18.364713+00', '2027-01-02 12:01:20.364713+00');
INSERT INTO public.alerts OVERRIDING SYSTEM VALUE VALUES (2, 1, 'run_failed', 'bot', 'run_failed bot', 'Run 3 of bot on a: It exited with code 3.', 1, '2027-01-02 12:01:19.623629+00', '2027-01-02 12:01:19.623629+00', '2027-01-02 12:01:21.623629+00');


--
-- Data for Name: audit_entries; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-02 12:01:17.591905+00', '{"id": 0, "kind": "system", "name": "The server''s command line"}', 'user.added', 'admin', NULL, '{"id": 1, "login": "admin", "disabled": false, "revision": 1, "full_name": "admin", "created_at": "2027-01-02T12:01:17.586222Z", "server_admin": true}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (2, 1, '2027-01-02 12:01:17.592067+00', '{"id": 0, "kind": "system", "name": "The server''s command line"}', 'member.added', 'admin', NULL, '{"role": "admin"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (3, 1, '2027-01-02 12:01:17.60244+00', '{"id": 0, "kind": "system", "name": "The server''s command line"}', 'token.created', 'admin', NULL, NULL, NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (4, 1, '2027-01-02 12:01:17.615254+00', '{"id": 1, "kind": "user", "name": "admin"}', 'queue.created', 'work', NULL, '{"name": "work", "paused": false, "schema": null, "allowed": null, "description": "", "on_lost_run": "abandon", "max_attempts": 1, "retention_ms": null, "encryption_key": null, "retry_delay_ms": 0, "unique_references": false}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (5, 1, '2027-01-02 12:01:17.619538+00', '{"id": 1, "kind": "user", "name": "admin"}', 'host_group.created', 'hosts', NULL, '{"id": 1, "name": "hosts", "grants": [], "granted": true, "accounts": 0, "revision": 1, "accounts_online": 0}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (6, 1, '2027-01-02 12:01:17.625242+00', '{"id": 1, "kind": "user", "name": "admin"}', 'robot.published', 'bot', NULL, '{"id": 1, "bytes": 163, "robot": "bot", "digest": "aa21dbbaa78d2f190b398ddeafa5cebfab84ea7c8659882c9585685509c509b6", "version": "1", "manifest": {"gui": false, "name": "bot", "compat": null, "inputs": {}, "command": ["true"], "secrets": [], "version": "1", "timeout_ms": null, "description": "", "stop_grace_ms": null}, "published_at": "2027-01-02T12:01:17.624135Z", "published_by": "admin"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (7, 1, '2027-01-02 12:01:17.628165+00', '{"id": 1, "kind": "user", "name": "admin"}', 'agent_key.created', 'hosts', NULL, '{"name": null, "expires_at": null}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (8, 3, '2027-01-02 12:01:17.637763+00', '{"id": 0, "kind": "system", "name": "The server''s command line"}', 'user.added', 'stranger', NULL, '{"id": 2, "login": "stranger", "disabled": false, "revision": 1, "full_name": "stranger", "created_at": "2027-01-02T12:01:17.637056Z", "server_admin": false}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (9, 3, '2027-01-02 12:01:17.637772+00', '{"id": 0, "kind": "system", "name": "The server''s command line"}', 'member.added', 'stranger', NULL, '{"role": "admin"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (10, 3, '2027-01-02 12:01:17.640413+00', '{"id": 0, "kind": "system", "name": "The server''s command line"}', 'token.created', 'stranger', NULL, NULL, NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (11, 1, '2027-01-02 12:01:17.666407+00', '{"id": 1, "kind": "user", "name": "admin"}', 'user.added', 'sample', NULL, '{"id": 3, "login": "sample", "disabled": false, "revision": 1, "full_name": "sample", "created_at": "2027-01-02T12:01:17.665136Z", "server_admin": false}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (12, 1, '2027-01-02 12:01:17.666419+00', '{"id": 1, "kind": "user", "name": "admin"}', 'member.added', 'sample', NULL, '{"role": "viewer"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (13, 1, '2027-01-02 12:01:17.67016+00', '{"id": 1, "kind": "user", "name": "admin"}', 'service_account.created', 'feeder', NULL, '{"id": 4, "name": "feeder", "role": "operator", "disabled": false, "revision": 1}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (14, 1, '2027-01-02 12:01:17.880984+00', '{"id": 1, "kind": "user", "name": "admin"}', 'token.created', 'feed', NULL, '{"owner": "feeder", "expires_at": "2999-01-01T00:00:00Z"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (15, 1, '2027-01-02 12:01:18.086704+00', '{"id": 1, "kind": "user", "name": "admin"}', 'webhook.created', 'https://alerts.example', NULL, '{"id": 1, "url": "https://alerts.example", "kinds": [], "enabled": false, "revision": 1}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (16, 1, '2027-01-02 12:01:18.092045+00', '{"id": 1, "kind": "user", "name": "admin"}', 'lock.acquired', 'portal', NULL, '{"fence": 1, "owner": "month end", "ttl_ms": null}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (17, 1, '2027-01-02 12:01:18.106608+00', '{"id": 1, "kind": "user", "name": "admin"}', 'queue.changed', 'work', '{"name": "work", "paused": false, "schema": null, "allowed": null, "description": "", "on_lost_run": "abandon", "max_attempts": 1, "retention_ms": null, "encryption_key": null, "retry_delay_ms": 0, "unique_references": false}', '{"name": "work", "paused": false, "schema": {"type": "object"}, "allowed": [{"kind": "robot", "name": "bot"}], "description": "", "on_lost_run": "abandon", "max_attempts": 2, "retention_ms": null, "encryption_key": null, "retry_delay_ms": 1000, "unique_references": true}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (18, 1, '2027-01-02 12:01:18.380041+00', '{"id": 1, "kind": "user", "name": "admin"}', 'item.locked', 'Item 5 of work', '{"tags": ["eu"], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 1, "read_lock": null, "reference": "005", "not_before": null, "write_lock": null, "max_attempts": 2}', '{"tags": ["eu"], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 1, "read_lock": null, "reference": "005", "not_before": null, "write_lock": {"owner": {"id": 1, "kind": "user", "name": "admin"}, "since": "2027-01-02T12:01:18.376284Z", "until": null}, "max_attempts": 2}', 'disputed');
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (19, 1, '2027-01-02 12:01:18.384329+00', '{"id": 1, "kind": "user", "name": "admin"}', 'vault_entry.created', 'aes', NULL, '{"id": 1, "kind": "aes", "name": "aes", "grants": [{"kind": "user", "name": "admin"}], "revision": 1, "updated_at": "2027-01-02T12:01:18.382461Z"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (20, 1, '2027-01-02 12:01:18.594261+00', '{"id": 1, "kind": "user", "name": "admin"}', 'queue.created', 'aes', NULL, '{"name": "aes", "paused": false, "schema": null, "allowed": null, "description": "", "on_lost_run": "abandon", "max_attempts": 1, "retention_ms": null, "encryption_key": "aes", "retry_delay_ms": 0, "unique_references": false}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (21, 1, '2027-01-02 12:01:18.602076+00', '{"id": 1, "kind": "user", "name": "admin"}', 'item.file_changed', 'Item 8 of aes', '{"tags": [], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 1, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', '{"tags": [], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 2, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (22, 1, '2027-01-02 12:01:18.605196+00', '{"id": 1, "kind": "user", "name": "admin"}', 'item.reported', 'Item 8 of aes', '{"tags": [], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 2, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', '{"tags": [], "status": "processed", "deadline": null, "priority": 2, "progress": null, "revision": 3, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (23, 1, '2027-01-02 12:01:18.938443+00', '{"id": 1, "kind": "user", "name": "admin"}', 'vault_entry.created', 'rsa', NULL, '{"id": 2, "kind": "rsa", "name": "rsa", "grants": [{"kind": "user", "name": "admin"}], "revision": 1, "updated_at": "2027-01-02T12:01:18.936084Z"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (24, 1, '2027-01-02 12:01:19.148232+00', '{"id": 1, "kind": "user", "name": "admin"}', 'queue.created', 'rsa', NULL, '{"name": "rsa", "paused": false, "schema": null, "allowed": null, "description": "", "on_lost_run": "abandon", "max_attempts": 1, "retention_ms": null, "encryption_key": "rsa", "retry_delay_ms": 0, "unique_references": false}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (27, 1, '2027-01-02 12:01:19.167827+00', '{"id": 1, "kind": "user", "name": "admin"}', 'vault_entry.created', 'text', NULL, '{"id": 3, "kind": "text", "name": "text", "grants": [{"kind": "user", "name": "admin"}], "revision": 1, "updated_at": "2027-01-02T12:01:19.165973Z"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (25, 1, '2027-01-02 12:01:19.15934+00', '{"id": 1, "kind": "user", "name": "admin"}', 'item.file_changed', 'Item 9 of rsa', '{"tags": [], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 1, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', '{"tags": [], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 2, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (26, 1, '2027-01-02 12:01:19.16415+00', '{"id": 1, "kind": "user", "name": "admin"}', 'item.reported', 'Item 9 of rsa', '{"tags": [], "status": "new", "deadline": null, "priority": 2, "progress": null, "revision": 2, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', '{"tags": [], "status": "processed", "deadline": null, "priority": 2, "progress": null, "revision": 3, "read_lock": null, "reference": null, "not_before": null, "write_lock": null, "max_attempts": 1}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (28, 1, '2027-01-02 12:01:19.375077+00', '{"id": 1, "kind": "user", "name": "admin"}', 'vault_entry.created', 'login', NULL, '{"id": 4, "kind": "login", "name": "login", "grants": [{"kind": "user", "name": "admin"}], "revision": 1, "updated_at": "2027-01-02T12:01:19.373107Z"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (29, 1, '2027-01-02 12:01:19.583508+00', '{"id": 1, "kind": "user", "name": "admin"}', 'condition.created', 'rule', NULL, '{"name": "rule", "tags": ["eu"], "queue": "work", "robot": "bot", "inputs": {}, "enabled": true, "version": null, "item_type": "all", "log_level": "business", "host_group": "hosts", "first_launch": 100, "max_instances": 1, "longest_wait_ms": null, "additional_launch": 0}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (30, 1, '2027-01-02 12:01:19.596272+00', '{"id": 1, "kind": "user", "name": "admin"}', 'schedule.created', 'leap', NULL, '{"cron": "0 6 29 2 *", "name": "leap", "queue": null, "robot": "bot", "inputs": {}, "enabled": true, "version": null, "log_level": "business", "on_missed": "run_once", "time_zone": "Europe/Berlin", "host_group": "hosts", "on_overlap": "skip"}', NULL);
INSERT INTO public.audit_entries OVERRIDING SYSTEM VALUE VALUES (31, 1, '2027-01-02 12:01:19.611707+00', '{"id": 1, "kind": "user", "name": "admin"}', 'run.started', 'run 3 (bot)', NULL, '{"queue": null, "robot": "bot", "inputs": {}, "version": null, "log_level": "business", "host_group": "hosts"}', NULL);


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: firings; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: grants; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.grants OVERRIDING SYSTEM VALUE VALUES (1, 1, NULL, NULL, 1);
INSERT INTO public.grants OVERRIDING SYSTEM VALUE VALUES (2, NULL, 1, 1, NULL);
INSERT INTO public.grants OVERRIDING SYSTEM VALUE VALUES (3, NULL, 2, 1, NULL);
INSERT INTO public.grants OVERRIDING SYSTEM VALUE VALUES (4, NULL, 3, 1, NULL);
INSERT INTO public.grants OVERRIDING SYSTEM VALUE VALUES (5, NULL, 4, 1, NULL);


--
-- Data for Name: host_groups; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.host_groups OVERRIDING SYSTEM VALUE VALUES (1, 1, 'hosts', 'hosts', '{}', 1);


--
-- Data for Name: installation; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.installation VALUES (true, '\x29e7de99f234f87874008c24777e029a919fd2f0c5e7e3a7ae51bfce712000af', NULL);


--
-- Data for Name: item_alert_marks; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: item_bodies; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.item_bodies VALUES (1, 1, NULL, 1, '{"n":1,"text":"Müller\t\\N\n"}');
INSERT INTO public.item_bodies VALUES (2, 1, NULL, 1, '{"n":2,"text":"Müller\t\\N\n"}');
INSERT INTO public.item_bodies VALUES (3, 1, NULL, 1, '{"n":3,"text":"Müller\t\\N\n"}');
INSERT INTO public.item_bodies VALUES (4, 1, NULL, 1, '{"n":4,"text":"Müller\t\\N\n"}');
INSERT INTO public.item_bodies VALUES (5, 1, NULL, 1, '{"n":5,"text":"Müller\t\\N\n"}');
INSERT INTO public.item_bodies VALUES (6, 1, NULL, 1, '{"n":6,"text":"Müller\t\\N\n"}');
INSERT INTO public.item_bodies VALUES (7, 1, NULL, 1, '{"n":7,"text":"Müller\t\\N\n"}');
INSERT INTO public.item_bodies VALUES (8, 2, NULL, 1, 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoiMSJ9..9b_equpzh9SYpY9J.HWMhXmgTGSftcGPzGJSfQCo.oTDNyr0Zo_msRchtymmhxg');
INSERT INTO public.item_bodies VALUES (9, 3, NULL, 1, 'eyJhbGciOiJSU0EtT0FFUC0yNTYiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoiMiJ9.oQwX1nL-s5skbNgPEaiDzCN6bNf0-x_7wo3AdAxPcIcC1E4pI43Sg9HgppHyEqH8xEeBiDxsJ3q0oWDvykvy_q5lk8QpSmxWAOUKkdzsfmMQky62H3y11x_7xldwH8rp0IzH7wuX7BHSTQv9v1DU0cPpObbX5oc7lMfsrcn20AkF5WEdv-l3rCELWq37JClnp9VEmDDZ24BO-OTbtpW6f4gEEJjuzMeo5wewmquFOAS9O_mddVgV4jBCRdQmyqpTygvw_2aQldQPQQN1s6oBV6iquZZxVp5Nc_3LftSrXohZtz-g1nvA3gSBtkAiZE4Q_axgAG-KRYOexqjw-65mulTP6toC3L_oE99j9bCDmO0ahZ7X07wSdTGz7Y6B1ESySxJQrpcVi6UnQ2o6nxzxZ5pQTJuWe7wW8Nlih5lDcf0HnqxIv2vQdA-VDUrGQBEVaLfDxe07iTqmLua5DbXAOfq1PKhCVccthzX4JJHHWaqzMBAj-thgAc2PZgjwWOYv.bpm6CA5FfBvXAJXh.n7khF5A72W6wJz3pw4ctdsw.E5AgmuYVcZav7l92Ejw6kA');


--
-- Data for Name: item_events; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.item_events VALUES (1, '2027-01-02 12:01:18.34238+00', 'file_attached', '{"id": 1, "kind": "run", "name": "lost"}', NULL, 'scan.txt');
INSERT INTO public.item_events VALUES (2, '2027-01-02 12:01:18.33625+00', 'claimed', '{"id": 1, "kind": "run", "name": "lost"}', 1, NULL);
INSERT INTO public.item_events VALUES (2, '2027-01-02 12:01:18.3497+00', 'failed', '{"id": 1, "kind": "run", "name": "lost"}', 1, 'Business error: No order');
INSERT INTO public.item_events VALUES (3, '2027-01-02 12:01:18.336251+00', 'claimed', '{"id": 1, "kind": "run", "name": "lost"}', 1, NULL);
INSERT INTO public.item_events VALUES (3, '2027-01-02 12:01:18.356691+00', 'abandoned', '{"id": 1, "kind": "run", "name": "lost"}', 1, 'Its run ended without reporting a result.');
INSERT INTO public.item_events VALUES (5, '2027-01-02 12:01:18.376284+00', 'locked', '{"id": 1, "kind": "user", "name": "admin"}', NULL, 'The write lock: disputed');
INSERT INTO public.item_events VALUES (8, '2027-01-02 12:01:18.599765+00', 'file_attached', '{"id": 1, "kind": "user", "name": "admin"}', NULL, 'scan.txt');
INSERT INTO public.item_events VALUES (8, '2027-01-02 12:01:18.603415+00', 'completed', '{"id": 1, "kind": "user", "name": "admin"}', NULL, NULL);
INSERT INTO public.item_events VALUES (9, '2027-01-02 12:01:19.156557+00', 'file_attached', '{"id": 1, "kind": "user", "name": "admin"}', NULL, 'scan.txt');
INSERT INTO public.item_events VALUES (9, '2027-01-02 12:01:19.16135+00', 'completed', '{"id": 1, "kind": "user", "name": "admin"}', NULL, NULL);


--
-- Data for Name: item_files; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.item_files VALUES (1, 'scan.txt', 13, '2027-01-02 12:01:18.342379+00', '\x612073616d706c65207363616e');
INSERT INTO public.item_files VALUES (8, 'scan.txt', 13, '2027-01-02 12:01:18.599764+00', '\x65794a68624763694f694a6b615849694c434a6c626d4d694f694a424d6a553252304e4e4969776961326c6b496a6f694d534a392e2e58386d4d5a67697a73736d68772d35422e785f306d577747737976456674587a612d672e6d614a3033322d576863706f657559736f39414f4d41');
INSERT INTO public.item_files VALUES (9, 'scan.txt', 13, '2027-01-02 12:01:19.156556+00', '\x65794a68624763694f694a535530457454304646554330794e5459694c434a6c626d4d694f694a424d6a553252304e4e4969776961326c6b496a6f694d694a392e4b346c62642d7878646b442d6d6a783765704f4d733262616c6c5155775145796b4a5a2d626a50635734776457424e725453355062794e37457750507457562d736730535956594c727161525059627436484f574d6f4a63416d6a415156375350626271346949426c77387634626245706e427442506a68525a744132394c4f514d6646426f355a6c32414c634471415f6550357a4f4647785a69536b50573169306369766d774b3439436a694241304657316e532d5255564673376d673467784945484d443367414f744e51444c4141376750536f326654515f386f45424e4243787a6765753978524c47377969435954347a6962337673726f464579735036434b5a4b66424a34486b31425a414a3154515761354d5579306a3855714b5f386e316c7079316561577831367234764972676d4b7166773744722d5f755f3574445451514165482d6b5276336934623853566f7861306377387a54454833506141475a506d453452396e4748584f335f35362d47377762366549324c706378316643656b524e516853354c534568776835496e66715a69425f6b547845445a4d6e6a6f6f364274436c434e39647a776f394373484b6e76486d445a567775354a324b4d3734693859336e614a462d4f776d56725a51694f6134594e422d6b6e6e6a596137756f444c474c734f7574424849724e6642724d386c3737534650572e6c6d71436c68573955584e4972624d6d2e4430544355685246774f6f7752586b5165412e51546975434f466a7a382d67515973674d794c597841');


--
-- Data for Name: item_references; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.item_references VALUES (1, '001');
INSERT INTO public.item_references VALUES (1, '002');
INSERT INTO public.item_references VALUES (1, '003');
INSERT INTO public.item_references VALUES (1, '004');
INSERT INTO public.item_references VALUES (1, '005');
INSERT INTO public.item_references VALUES (1, '006');
INSERT INTO public.item_references VALUES (1, '007');


--
-- Data for Name: items_abandoned; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.items_abandoned VALUES (3, 1, '2027-01-02 12:01:18.317156+00', '2027-01-02 12:01:18.35669+00', '10000-01-01 00:00:00+00', 2, 1, 1, 2, 3, 31, 6, false, NULL, NULL, NULL, NULL, NULL, NULL, '003', '{eu}', NULL, '{"kind": "lost", "message": "Its run ended without reporting a result."}', NULL, NULL);


--
-- Data for Name: items_failed; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.items_failed VALUES (2, 1, '2027-01-02 12:01:18.317155+00', '2027-01-02 12:01:18.349699+00', '10000-01-01 00:00:00+00', 2, 1, 1, 2, 3, 31, 5, false, NULL, NULL, NULL, NULL, NULL, NULL, '002', '{eu}', NULL, '{"kind": "business", "message": "No order"}', NULL, NULL);


--
-- Data for Name: items_in_progress; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.items_in_progress VALUES (4, 1, '2027-01-02 12:01:18.317157+00', '2027-01-02 12:01:18.373476+00', '10000-01-01 00:00:00+00', 2, 1, 1, 2, 3, 31, 3, false, '2027-01-02 12:01:18.370809+00', 2, 'holder', NULL, NULL, NULL, '004', '{eu}', 'half', NULL, NULL, NULL);


--
-- Data for Name: items_locked; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.items_locked VALUES (5, 1, '2027-01-02 12:01:18.317158+00', '2027-01-02 12:01:18.317158+00', '10000-01-01 00:00:00+00', 2, 0, 0, 2, 1, 31, 1, false, '2027-01-02 12:01:18.317158+00', NULL, NULL, NULL, NULL, NULL, '005', '{eu}', NULL, NULL, '{"write": {"holds": false, "owner": {"id": 1, "kind": "user", "name": "admin"}, "since": "2027-01-02T12:01:18.376284Z", "until": null}}', NULL);


--
-- Data for Name: items_not_due; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.items_not_due VALUES (6, 1, '2027-01-02 12:01:18.317159+00', '2027-01-02 12:01:18.317159+00', '10000-01-01 00:00:00+00', 2, 0, 0, 2, 1, 31, 2, false, NULL, NULL, NULL, '2999-01-01 00:00:00+00', '2999-01-01 00:00:00+00', NULL, '006', '{eu}', NULL, NULL, NULL, NULL);


--
-- Data for Name: items_processed; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.items_processed VALUES (1, 1, '2027-01-02 12:01:18.317154+00', '2027-01-02 12:01:18.347385+00', '10000-01-01 00:00:00+00', 2, 1, 1, 2, 4, 43, 4, false, '2027-01-02 12:01:18.336249+00', 1, 'lost', NULL, NULL, NULL, '001', '{eu}', NULL, NULL, NULL, '{"paid":1.5}');
INSERT INTO public.items_processed VALUES (8, 2, '2027-01-02 12:01:18.596564+00', '2027-01-02 12:01:18.603414+00', '10000-01-01 00:00:00+00', 2, 0, 0, 1, 3, 34, 4, false, NULL, NULL, NULL, NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoiMSJ9..xvCeDG-Im87BAcSB.ZbfTFplNT84Ckr5pntuN350.ypbW9MT2bZoZEJdpDp8qKQ');
INSERT INTO public.items_processed VALUES (9, 3, '2027-01-02 12:01:19.150971+00', '2027-01-02 12:01:19.161349+00', '10000-01-01 00:00:00+00', 2, 0, 0, 1, 3, 34, 4, false, NULL, NULL, NULL, NULL, NULL, 2, NULL, NULL, NULL, NULL, NULL, 'eyJhbGciOiJSU0EtT0FFUC0yNTYiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoiMiJ9.RPciZkeKSr7kKL4p8tuL48mcb3DrsLQSP-N48KHXuwWaQ4Xjk1b0yAQ0BBtGVxmoqCIjLhrLYNU147tOykYQIDePZWWKsNQSUpBfGirZqBLoIZ2Yg8BceyCikHhtTxbbrigL7NIfh--8OPWsYr3yUgLpubu83huw8DdvGyHiaFA0GOGUTyzKS8tyvgvV3lcHWHMETms1n4lgqVBiqbeJTbygUDGJ8kK6H0m_U0a6Ls8vt5JHqeK9o5J4A9Z7shKiAXJ5bghof5xALmhqfWptYaFDJF34mdjpmluJcf9xxpg3eNNeVFDe_YBCHleVuZ3C5dPnb-iKCGJYbkSAIcW90UQBJsh-dDDlmyEo3SJtxoU6IM6CbKKgG9MYupMUqOTL89BP97yM4KnQ-wCbwGIBrzbgGF9iR58Z60YI3uHC6KH3E-PuV2czCqRLELnmKFtE5k3V1E1_DgPJZCNm64jttUhzJ3sIdwCacOcZqy4Cf3if63HbsRQkiUXuYA3nrIKZ.D9eK3zu2J5Dgpb47.8gcBHAw-U3hO-DZ4VXmH8h4.cM9SRqxuU11nTeMwHrOmBg');


--
-- Data for Name: items_ready; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.items_ready VALUES (7, 1, '2027-01-02 12:01:18.31716+00', '2027-01-02 12:01:18.31716+00', '2999-01-01 00:00:00+00', 1, 0, 0, 2, 1, 31, 0, false, '2027-01-02 12:01:18.31716+00', NULL, NULL, NULL, NULL, NULL, '007', '{eu}', NULL, NULL, NULL, NULL);


--
-- Data for Name: launch_conditions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.launch_conditions OVERRIDING SYSTEM VALUE VALUES (1, 1, 'rule', 'rule', 1, 1, NULL, '{}', 'business', 1, 100, 1, 0, 'all', '{eu}', NULL, true, 'admin', 1, '2027-01-02 12:01:19.582208+00', 0, 0, NULL, false);


--
-- Data for Name: ledgers; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.ledgers VALUES (1, '2027-01-02 12:01:18.376285+00', '{1,1,1,1,1,1,1}', 1, 2, '2999-01-01 00:00:00+00', 2, '10000-01-01 00:00:00+00', '2027-01-02 12:01:18.317157+00');
INSERT INTO public.ledgers VALUES (2, '2027-01-02 12:01:18.603416+00', '{0,0,0,0,1,0,0}', 1, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.ledgers VALUES (3, '2027-01-02 12:01:19.161351+00', '{0,0,0,0,1,0,0}', 1, 0, NULL, NULL, NULL, NULL);


--
-- Data for Name: lock_holders; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.lock_holders OVERRIDING SYSTEM VALUE VALUES (1, 1, 'portal', 2, 'month end', '{"id": 1, "kind": "user", "name": "admin"}', NULL, '2027-01-02 12:01:18.091378+00', NULL);


--
-- Data for Name: lock_waiters; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: log_lines; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.log_lines OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-02 12:01:18.363977+00', 'muster', 'It exited with code 1.');
INSERT INTO public.log_lines OVERRIDING SYSTEM VALUE VALUES (3, 2, '2027-01-02 12:01:19.623007+00', 'muster', 'It exited with code 3.');


--
-- Data for Name: members; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.members VALUES (1, 1, 'admin');
INSERT INTO public.members VALUES (3, 2, 'admin');
INSERT INTO public.members VALUES (1, 3, 'viewer');
INSERT INTO public.members VALUES (1, 4, 'operator');


--
-- Data for Name: pulse; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pulse VALUES ('2027-01-02 12:01:19.602868+00');


--
-- Data for Name: queues; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.queues OVERRIDING SYSTEM VALUE VALUES (1, 1, 'work', 'work', '', 2, 1000, 'abandon', true, '{"type":"object"}', NULL, false, NULL, true, 2, '2027-01-02 12:01:17.611405+00');
INSERT INTO public.queues OVERRIDING SYSTEM VALUE VALUES (2, 1, 'aes', 'aes', '', 1, 0, 'abandon', false, NULL, NULL, false, 1, false, 1, '2027-01-02 12:01:18.590176+00');
INSERT INTO public.queues OVERRIDING SYSTEM VALUE VALUES (3, 1, 'rsa', 'rsa', '', 1, 0, 'abandon', false, NULL, NULL, false, 2, false, 1, '2027-01-02 12:01:19.144395+00');


--
-- Data for Name: ready_tags; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.ready_tags VALUES (1, '2999-01-01 00:00:00+00', '2027-01-02 12:01:18.31716+00', 7, -2, 'eu');


--
-- Data for Name: request_keys; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: robot_packages; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.robot_packages VALUES (1, '\x504b03041400000008000000210034038be72d0000002e0000000a000000726f626f742e746f6d6ccb4bcc4d55b055504fca2f51e72a4b2d2acecccf03f10dd5b992f3737313f352146c15a2d54b8a4a53d563b900504b010214031400000008000000210034038be72d0000002e0000000a0000000000000000000000a48100000000726f626f742e746f6d6c504b0506000000000100010038000000550000000000');


--
-- Data for Name: robot_versions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.robot_versions OVERRIDING SYSTEM VALUE VALUES (1, 1, '1', '{"gui": false, "name": "bot", "compat": null, "inputs": {}, "command": ["true"], "secrets": [], "version": "1", "timeout_ms": null, "description": "", "stop_grace_ms": null}', 'aa21dbbaa78d2f190b398ddeafa5cebfab84ea7c8659882c9585685509c509b6', 163, 'admin', '2027-01-02 12:01:17.624135+00');


--
-- Data for Name: robots; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.robots OVERRIDING SYSTEM VALUE VALUES (1, 1, 'bot', 'bot', '{}', 1);


--
-- Data for Name: run_queues; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.run_queues VALUES (1, 1, true, true);
INSERT INTO public.run_queues VALUES (2, 1, true, false);


--
-- Data for Name: runs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.runs OVERRIDING SYSTEM VALUE VALUES (2, 1, 'holder', 'running', '{"by": {"id": 1, "kind": "user", "name": "admin"}, "kind": "external"}', NULL, NULL, 1, '\x8f712446a8218d7e072bbc6b43255d737d8c57cca3044351906be7fadf45e8c4', NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, '{}', 'business', 0, 0, 600000, '2027-01-02 12:11:18.332359+00', false, 30000, NULL, NULL, NULL, NULL, NULL, '2027-01-02 12:01:18.332359+00', '2027-01-02 12:01:18.332359+00', NULL);
INSERT INTO public.runs OVERRIDING SYSTEM VALUE VALUES (1, 1, 'lost', 'failed', '{"by": {"id": 1, "kind": "user", "name": "admin"}, "kind": "external"}', NULL, NULL, 1, '\x8f712446a8218d7e072bbc6b43255d737d8c57cca3044351906be7fadf45e8c4', NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, '{}', 'business', 0, 0, 600000, '2027-01-02 12:11:18.326793+00', false, 30000, NULL, NULL, NULL, 1, 'It exited with code 1.', '2027-01-02 12:01:18.326793+00', '2027-01-02 12:01:18.326793+00', '2027-01-02 12:01:18.354884+00');
INSERT INTO public.runs OVERRIDING SYSTEM VALUE VALUES (3, 1, 'bot', 'failed', '{"by": {"id": 1, "kind": "user", "name": "admin"}, "kind": "manual"}', NULL, NULL, NULL, NULL, 1, 1, '1', false, 1, 'hosts', 1, 'a', 'a', NULL, '{}', 'business', 0, 0, 90000, '2027-01-02 12:02:49.616845+00', false, 30000, NULL, NULL, NULL, 3, 'It exited with code 3.', '2027-01-02 12:01:19.608899+00', '2027-01-02 12:01:19.616846+00', '2027-01-02 12:01:19.621564+00');


--
-- Data for Name: schedules; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.schedules OVERRIDING SYSTEM VALUE VALUES (1, 1, 'leap', 'leap', '0 6 29 2 *', 'Europe/Berlin', 1, NULL, '{}', 'business', 1, NULL, 'run_once', 'skip', true, '2028-02-29 05:00:00+00', 'admin', 1, '2027-01-02 12:01:19.594846+00');


--
-- Data for Name: seaql_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.seaql_migrations VALUES ('01_people', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('02_robots', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('03_vault', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('04_queues', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('05_runs', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('06_tokens', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('07_turns', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('08_locks', 1798891277);
INSERT INTO public.seaql_migrations VALUES ('09_bearers', 1798891277);


--
-- Data for Name: secrets_read; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: sign_in_links; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: sign_in_tries; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: tokens; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, 1, '\x8f712446a8218d7e072bbc6b43255d737d8c57cca3044351906be7fadf45e8c4', 'Command line', 1, NULL, NULL, '2027-01-02 12:01:17.601025+00', NULL, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, 1, '\xb49e6e8b6e76d9b043a41d34d72fda0861938dad10c3f3bafd55e7db7998355b', 'Agent key', NULL, NULL, 1, '2027-01-02 12:01:17.627313+00', NULL, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, 3, '\xaa8b10594672447315bd52165e6c865351949481a2f2dd1e3cac6828ec57ccda', 'Command line', 2, NULL, NULL, '2027-01-02 12:01:17.639716+00', NULL, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (4, 1, '\xcba07e25a3e9513e17ede53d1fe42f95149a483ffca3287dcc530570acd843be', 'feed', 4, NULL, NULL, '2027-01-02 12:01:17.88053+00', '2999-01-01 00:00:00+00', NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (5, 1, '\x736e64dc96b8dc6522f0e33481fb8d77406cda202457d6d529c0f22e7b49e0f6', 'lost', NULL, 1, NULL, '2027-01-02 12:01:18.328735+00', NULL, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (6, 1, '\xe91f33482c6860017192b36cc0a2c2cd4dbf81de3d4b46a45ac598bc04007a17', 'holder', NULL, 2, NULL, '2027-01-02 12:01:18.333615+00', NULL, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (7, 1, '\xe9e6aa1146b28925cec62913c2ddd7d1cb2cbd645f905a4b3ad349a516e71edd', 'bot', NULL, 3, NULL, '2027-01-02 12:01:19.617258+00', NULL, NULL);


--
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, NULL, 'admin', 'admin', 'admin', NULL, 1, true, false, 1, '2027-01-02 12:01:17.586222+00');
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (2, NULL, 'stranger', 'stranger', 'stranger', NULL, 1, false, false, 1, '2027-01-02 12:01:17.637056+00');
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (3, NULL, 'sample', 'sample', 'sample', '$argon2id$v=19$m=19456,t=2,p=1$Zswf1Xrq9lQSO1ITl4d9eQ$Uc5NIF1ePBGqHhaVMtIIZEb6UXnHZBjjBxh84Kfb8eQ', 1, false, false, 1, '2027-01-02 12:01:17.665136+00');
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (4, 1, 'feeder', 'feeder', 'feeder', NULL, 1, false, false, 1, '2027-01-02 12:01:17.669043+00');


--
-- Data for Name: vault_entries; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.vault_entries OVERRIDING SYSTEM VALUE VALUES (1, 1, 'aes', 'aes', 'aes', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoibWFzdGVyIn0..vM1iwwsos26xyUIg.itUcOFqJ3CbYOn4yhkY6k931OdHxpvdd9WdDZm4T_htBkKO1DnRsQ1y6HbA.GlEGjs6QSlmgmCnGoFgkxQ', 1, '2027-01-02 12:01:18.382461+00');
INSERT INTO public.vault_entries OVERRIDING SYSTEM VALUE VALUES (2, 1, 'rsa', 'rsa', 'rsa', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoibWFzdGVyIn0..hxP9nI1WJjr9OKiR.KQrg8BkgzQEZOOrJ9O8FFNM1a3bLKB9UKPpRU0qLAyciiby7JUEKhk4P375SI7ZsJ3Xvli7fg6tPrwUEKCHmDmvxBgmECGH6hZYbJeztW544lXxDOi0r4V1NtS7s3oo3zSTKY-gD_yaXWZHE2HGQxNbnu9d2pFYfeZ29UDeDXh4JSNhtrQKIispknLlrhkXY9v68pLGgo3MAIlp_LS2WwNqhOxlArnwR9G-qJqo3pI6tOpHH0g5m9siGXFz8bKySnWAM6T5xQVIfuji7MKY5dwcASpxuVrsE8VXkxpYQpBPn1layhjGyFZVV389FfX3vlH104g9oDNs9u36_L2oWilmIwKh3dNXolaXPGzrzZJl5XQfMImJvTvoy-zGR_iPOR52-B53JKLV5_YpomQlglWs3wFxbiSsV0aMsLQtwefphflKhTovHM1IcLVcf_N-k6wYj4VTjtXANKG6mg3a3gDqC35LApNYIJFqA3YbjPnXy6DDf1GnFUieiph7GkKIoI4FrhNfJDvWjbEAZDwIvhmcIKFeF6T9NkSO8S3RJvN8jG6_6itaixKnDIBIKsXBo7gxyteqCY86dv9MIHuz6LtjPrheXUp4DAvxc9Ay0KkUUDM_tIGxZ1JiZVnJpLmz8BLVPPT1HxjpuBj6_35F6gaeFpxIAM34T8gUBa1Cf5dd6wMtmguqVZOz7mBOLTyIpKUR3KCHxmBcUSTCn1PcYZL2oWzC2qwoLvy5jIAhOvg-FbPf__tw0bxeHcjf443mudfYtheFqZLdqiIjSXKOLIDfz23IKiqDkn3h3tVZiiq3QPmMhENitYXPDZIWu7tODNmepHOJbgjf680xPA3w7blb0JbZfHLzQb2S0pmfBGfBxsK1rpZYktj0XPEeraaAQj4i_1nVR1KVuSWc3eft4XFzoDEeBbYz2D0CaS59A5ftTFAMfn1R5vlWXOSc3dl_r9WgAfk9dz0zYnP-C6-4w1MM004BvpdysfBtRjXcPQ67sbpKgXQY-O9dzH2kcoJHLwDLMI4izuRsojI3-xJ9hP44NmeJ5aAOATtaUzZywsO-ueXbegr_FZnz59wMPED6KvUY5b2f5E_Vx0Ib8i9p_FyjbAXuC-zsfJAP5O1pkX4Z173FNDYsD7UOOic5utQ_2IhIHhHIc0QGLIfQk8qUzGjqegvnIl2LRk0M4WTOFb9OluK1sz9NSMNhdWiZBj9w-dQ-ObKFjV3duMgUGHyFMsu0-jEyOAwAGgWN0HdZNbRS7TY0GiRek-amtUEpGT_0l2sIJZzj-5lqQ61fWrnvjIMS1fZcpNoTG815pEt2COD0Qpv-7rjc3cKu37jIlqX7OwkPy9pOndfCi_XnE98ReeGD9ZDFQEy1cTV0nW07ctHoH5WkHE2XAbnFhDcMHQy6UeuL-FKwS6WrNATgCOrNZb4rQb0eIbLKQ9NVTZCO5a4cH1733WLaY4pUz0cjMGfeboeOBnd1maGKye9xo4BigcONf9udFiTwkJwL0LcChZdTfkM_CKAufq_BU0CWQeTIsH401xo9_lnk8lK2QzmnXnSQGvN5XioWmY4u1yNucqRV_x05ColtIhOaTDURMnWQ4EXNt-suoRMvA3sRUO3ucbPbkimuMGdaeZNQ9DawsnxHRnpt9LFiA0G2Vr9wtNfSoyyuMOmRJe3ZkWI9YIeNJvTqL8RC9IGctojcT8UwkM43XxtdYrzLBGsi2DVuKEmGYbVTWfts_q2-7pxCp3q4T_ZycI_EonZgnPreg3CLbbAmWbleWSyACXTmzizN8juBFdyZDpJc74-sQHrjxG33pFIaOa-w_WwfGg71dnqpehQBNiGqHH6PzBT0U_xZJlzP4zsAy7fzMx14ay2DxSIiGUjkVlH8OeXfMhoECFFC-dX2bR1Ce5oyL2jjubQP7VrYMQSxBwj54LQcFxfniiqelgJ3-QFYqtT5cEB3Fx1PUuKt96VHeNLPU_GLlv_59eLXrx-Lfuo68mv40XmFlRZW1r1xCCmItlNFmfFXGlAu7bAA4mnZFy7qxiiWU3vePvVOJA462hlzflR8b23W5kHasNDQBGX-0f8JjdDZxQzbPlTBpFzpWNeqVp4VEQKqt87jCSB_4mjTXdU7Kdg1VBjCb0EnS21K7x7uwVomj4JfasOB_5HaBZV0Uwc5dz12zdAxxXxLMC13_JP-XDfHxAA_YbCky7OWdRMNg4RGYOr6-PGPm0ulMTmfEtErHO6kEa1qZAMkhHmy8Lu-eayQPaT79pT7mhENYa5ZoXQDzaV1n441aVpaB4tHxuXwYhyYY2UrD6jF00tegv0mBXG6xZCqLQmdACOy3RM4L9pnPWJ5lgZ0XmwdpYGGEr8FmGLdv0nv6UTi6EhFHjVwSzTTxZNiL4oQ397jxjTBa8NRTRSGnMiQMWjJ6mQT6g5xX9MiBRqr3XhnPkXdQfv53kHeDK7OGd5Yo9FFLCvGTKYHSmpB_v9uS3sAkeVrqOZHiNqCsyWSKz8PJ13-TtGfjGL5IDgm5CpTyDmxDA_3AeDHzPFgGfBHoSTlxO41uIAfiqF4TyfyRxL9rZIJGTGlcQtP4Pgm5Lc6qd-XXe0w7yUDi6cZupmIwGe3SBXnVVkEsmWWb6MFQXxVgDhRUKTQCuLcdIsKq2MYIcpgTqrnezzfT7-TA1VcmyVv8QTZlsENJz4_MkTMLKoAfGxIe7UQ5dyaGDZM48v31npZ2iFtapM6zq5S10k5U-hCEDS01HcQpYvka8opRlsKTn0aCuGmKc-yQzrZiD2wMyt6B38G7mQE7SgUGQPONQHDfdKBXkzWpS5XXZpH1YPSTfCj0sdOXLXh1ijKo1oZSr3zAoJR757eWVryEJWKSQWST1ualtMaPWPxXedoPv9ndVvqtP5e_u68wz5GtofuzSGNzgYEzrFhK3GT-JBr-TuEGgBCl6NWpdxeJy0M3Pieyu94wSRZhTQMP9J83CZdRyYknSamJofnRSpgfZJKWj2IBFuil6rnq3mUcBn4G7_gcRUaIVKpjiZGeEGAIxl0PSvGDyxUIjt6cbbrvJhLdlY0MRTF_e5GUhV6o99J4WjEvKR5WQLWrc8swqmsC25vWscYu69rGV8mP7y7r4oNinCsm4luPI5frY4po_uIiuXXJa9SXw7t44sxBnqBhFVwhtAobMFjfAeMXgPVB2XTuW_zC_wVTug.IRYDhWqWBcJfy1FvRn9Ihg', 1, '2027-01-02 12:01:18.936084+00');
INSERT INTO public.vault_entries OVERRIDING SYSTEM VALUE VALUES (3, 1, 'text', 'text', 'text', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoibWFzdGVyIn0..h4jYQ0iRAPs1gB4x.IIi17MosKeN2OnommQ.mha4Pf6eJDJXM8QBdrGIAQ', 1, '2027-01-02 12:01:19.165973+00');
INSERT INTO public.vault_entries OVERRIDING SYSTEM VALUE VALUES (4, 1, 'login', 'login', 'login', 'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoibWFzdGVyIn0..YxAhGc6uT6kMnG9f.2oj2o7mT07eR0xkx_nV7BixKf1hGK0qIAur6RyAamR5npcDgDuJkup1fN46nheUzBg.vWiFCyipWjaT4plkKjNgsw', 1, '2027-01-02 12:01:19.373107+00');


--
-- Data for Name: webhooks; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.webhooks OVERRIDING SYSTEM VALUE VALUES (1, 1, 'https://alerts.example/hook', '\xaaba19198bf6c628a2301d875c6584bb', '{}', false, 1);


--
-- Data for Name: workspaces; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.workspaces OVERRIDING SYSTEM VALUE VALUES (1, 'default', 'default', 'UTC', 1, '2027-01-02 12:01:17.481464+00');
INSERT INTO public.workspaces OVERRIDING SYSTEM VALUE VALUES (3, 'other', 'other', 'UTC', 1, '2027-01-02 12:01:17.63355+00');


--
-- Name: accounts_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.accounts_id_seq', 1, true);


--
-- Name: alerts_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.alerts_id_seq', 2, true);


--
-- Name: audit_entries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.audit_entries_id_seq', 31, true);


--
-- Name: deliveries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.deliveries_id_seq', 1, false);


--
-- Name: grants_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.grants_id_seq', 5, true);


--
-- Name: host_groups_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.host_groups_id_seq', 1, true);


--
-- Name: item_ids; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.item_ids', 9, true);


--
-- Name: launch_conditions_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.launch_conditions_id_seq', 1, true);


--
-- Name: lock_holders_fence_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.lock_holders_fence_seq', 1, true);


--
-- Name: lock_waiters_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.lock_waiters_id_seq', 1, false);


--
-- Name: log_lines_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.log_lines_id_seq', 2, true);


--
-- Name: queues_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.queues_id_seq', 3, true);


--
-- Name: robot_versions_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.robot_versions_id_seq', 1, true);


--
-- Name: robots_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.robots_id_seq', 1, true);


--
-- Name: runs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.runs_id_seq', 3, true);


--
-- Name: schedules_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.schedules_id_seq', 1, true);


--
-- Name: tokens_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.tokens_id_seq', 7, true);


--
-- Name: users_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.users_id_seq', 4, true);


--
-- Name: vault_entries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.vault_entries_id_seq', 4, true);


--
-- Name: webhooks_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.webhooks_id_seq', 1, true);


--
-- Name: workspaces_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.workspaces_id_seq', 3, true);


--
-- Name: accounts accounts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);


--
-- Name: accounts accounts_workspace_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_workspace_id_name_key_key UNIQUE (workspace_id, name_key);


--
-- Name: alerts alerts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);


--
-- Name: alerts alerts_workspace_id_likeness_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_workspace_id_likeness_key UNIQUE (workspace_id, likeness);


--
-- Name: audit_entries audit_entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT audit_entries_pkey PRIMARY KEY (id);


--
-- Name: deliveries deliveries_alert_id_webhook_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_alert_id_webhook_id_key UNIQUE (alert_id, webhook_id);


--
-- Name: deliveries deliveries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);


--
-- Name: firings firings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_pkey PRIMARY KEY (schedule_id, due_at);


--
-- Name: firings firings_run_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_run_id_key UNIQUE (run_id);


--
-- Name: grants grants_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);


--
-- Name: host_groups host_groups_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.host_groups
    ADD CONSTRAINT host_groups_pkey PRIMARY KEY (id);


--
-- Name: host_groups host_groups_workspace_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.host_groups
    ADD CONSTRAINT host_groups_workspace_id_name_key_key UNIQUE (workspace_id, name_key);


--
-- Name: installation installation_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (one);


--
-- Name: item_alert_marks item_alert_marks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.item_alert_marks
    ADD CONSTRAINT item_alert_marks_pkey PRIMARY KEY (queue_id, kind);


--
-- Name: item_bodies item_bodies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.item_bodies
    ADD CONSTRAINT item_bodies_pkey PRIMARY KEY (id);


--
-- Name: item_events item_events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.item_events
    ADD CONSTRAINT item_events_pkey PRIMARY KEY (item_id, at);


--
-- Name: item_files item_files_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.item_files
    ADD CONSTRAINT item_files_pkey PRIMARY KEY (item_id, name);


--
-- Name: item_references item_references_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.item_references
    ADD CONSTRAINT item_references_pkey PRIMARY KEY (queue_id, reference);


--
-- Name: items_abandoned items_abandoned_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items_abandoned
    ADD CONSTRAINT items_abandoned_pkey PRIMARY KEY (id);


--
-- Name: items_failed items_failed_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items_failed
    ADD CONSTRAINT items_failed_pkey PRIMARY KEY (id);


--
-- Name: items_in_progress items_in_progress_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items_in_progress
    ADD CONSTRAINT items_in_progress_pkey PRIMARY KEY (id);


--
-- Name: items_locked items_locked_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items_locked
    ADD CONSTRAINT items_locked_pkey PRIMARY KEY (id);


--
-- Name: items_not_due items_not_due_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items_not_due
    ADD CONSTRAINT items_not_due_pkey PRIMARY KEY (id);


--
-- Name: items_processed items_processed_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items_processed
    ADD CONSTRAINT items_processed_pkey PRIMARY KEY (id);


--
-- Name: items_ready items_ready_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items_ready
    ADD CONSTRAINT items_ready_pkey PRIMARY KEY (id);


--
-- Name: launch_conditions launch_conditions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.launch_conditions
    ADD CONSTRAINT launch_conditions_pkey PRIMARY KEY (id);


--
-- Name: launch_conditions launch_conditions_workspace_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.launch_conditions
    ADD CONSTRAINT launch_conditions_workspace_id_name_key_key UNIQUE (workspace_id, name_key);


--
-- Name: ledgers ledgers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.ledgers
    ADD CONSTRAINT ledgers_pkey PRIMARY KEY (queue_id, at);


--
-- Name: lock_holders lock_holders_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lock_holders
    ADD CONSTRAINT lock_holders_pkey PRIMARY KEY (fence);


--
-- Name: lock_waiters lock_waiters_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lock_waiters
    ADD CONSTRAINT lock_waiters_pkey PRIMARY KEY (id);


--
-- Name: log_lines log_lines_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.log_lines
    ADD CONSTRAINT log_lines_pkey PRIMARY KEY (run_id, id);


--
-- Name: users logins_are_unique; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT logins_are_unique UNIQUE NULLS NOT DISTINCT (login_key, service_of);


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (workspace_id, user_id);


--
-- Name: queues queues_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (id);


--
-- Name: queues queues_workspace_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_workspace_id_name_key_key UNIQUE (workspace_id, name_key);


--
-- Name: request_keys request_keys_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.request_keys
    ADD CONSTRAINT request_keys_pkey PRIMARY KEY (key);


--
-- Name: robot_packages robot_packages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robot_packages
    ADD CONSTRAINT robot_packages_pkey PRIMARY KEY (version_id);


--
-- Name: robot_versions robot_versions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robot_versions
    ADD CONSTRAINT robot_versions_pkey PRIMARY KEY (id);


--
-- Name: robot_versions robot_versions_robot_id_version_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robot_versions
    ADD CONSTRAINT robot_versions_robot_id_version_key UNIQUE (robot_id, version);


--
-- Name: robots robots_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robots
    ADD CONSTRAINT robots_pkey PRIMARY KEY (id);


--
-- Name: robots robots_workspace_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robots
    ADD CONSTRAINT robots_workspace_id_name_key_key UNIQUE (workspace_id, name_key);


--
-- Name: run_queues run_queues_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.run_queues
    ADD CONSTRAINT run_queues_pkey PRIMARY KEY (run_id, queue_id);


--
-- Name: runs runs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


--
-- Name: schedules schedules_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);


--
-- Name: schedules schedules_workspace_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_workspace_id_name_key_key UNIQUE (workspace_id, name_key);


--
-- Name: seaql_migrations seaql_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.seaql_migrations
    ADD CONSTRAINT seaql_migrations_pkey PRIMARY KEY (version);


--
-- Name: secrets_read secrets_read_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.secrets_read
    ADD CONSTRAINT secrets_read_pkey PRIMARY KEY (run_id, vault_entry_id, revision);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);


--
-- Name: sign_in_links sign_in_links_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sign_in_links
    ADD CONSTRAINT sign_in_links_pkey PRIMARY KEY (hash);


--
-- Name: sign_in_tries sign_in_tries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sign_in_tries
    ADD CONSTRAINT sign_in_tries_pkey PRIMARY KEY (hash);


--
-- Name: tokens tokens_hash_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);


--
-- Name: vault_entries vault_entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vault_entries
    ADD CONSTRAINT vault_entries_pkey PRIMARY KEY (id);


--
-- Name: vault_entries vault_entries_workspace_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vault_entries
    ADD CONSTRAINT vault_entries_workspace_id_name_key_key UNIQUE (workspace_id, name_key);


--
-- Name: webhooks webhooks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);


--
-- Name: workspaces workspaces_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_name_key_key UNIQUE (name_key);


--
-- Name: workspaces workspaces_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_pkey PRIMARY KEY (id);


--
-- Name: accounts_host_group_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX accounts_host_group_id_idx ON public.accounts USING btree (host_group_id);


--
-- Name: active_runs; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX active_runs ON public.runs USING btree (account_id, host_group_id) WHERE (ended_at IS NULL);


--
-- Name: alerts_send_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX alerts_send_at_idx ON public.alerts USING btree (send_at) WHERE (send_at IS NOT NULL);


--
-- Name: alerts_workspace_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX alerts_workspace_id_id_idx ON public.alerts USING btree (workspace_id, id);


--
-- Name: audit_entries_workspace_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX audit_entries_workspace_id_id_idx ON public.audit_entries USING btree (workspace_id, id);


--
-- Name: deliveries_next_try_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX deliveries_next_try_at_idx ON public.deliveries USING btree (next_try_at) WHERE (next_try_at IS NOT NULL);


--
-- Name: deliveries_webhook_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX deliveries_webhook_id_id_idx ON public.deliveries USING btree (webhook_id, id);


--
-- Name: grants_robot_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX grants_robot_id_idx ON public.grants USING btree (robot_id);


--
-- Name: grants_user_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX grants_user_id_idx ON public.grants USING btree (user_id);


--
-- Name: items_abandoned_queue_id_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_queue_id_created_at_idx ON public.items_abandoned USING btree (queue_id, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_abandoned_queue_id_expr_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_queue_id_expr_created_at_idx ON public.items_abandoned USING btree (queue_id, ((~ priority)), created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_abandoned_queue_id_expr_deadline_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_queue_id_expr_deadline_created_at_idx ON public.items_abandoned USING btree (queue_id, ((~ priority)), deadline, created_at);


--
-- Name: items_abandoned_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_queue_id_idx ON public.items_abandoned USING btree (queue_id) WHERE (locks IS NOT NULL);


--
-- Name: items_abandoned_queue_id_priority_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_queue_id_priority_created_at_idx ON public.items_abandoned USING btree (queue_id, priority, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_abandoned_queue_id_updated_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_queue_id_updated_at_idx ON public.items_abandoned USING btree (queue_id, updated_at);


--
-- Name: items_abandoned_queue_id_wake_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_queue_id_wake_at_idx ON public.items_abandoned USING btree (queue_id, wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: items_abandoned_reference_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_reference_queue_id_idx ON public.items_abandoned USING btree (reference, queue_id) WHERE (reference IS NOT NULL);


--
-- Name: items_abandoned_tags_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_abandoned_tags_idx ON public.items_abandoned USING gin (tags) WITH (fastupdate=off) WHERE (tags IS NOT NULL);


--
-- Name: items_failed_queue_id_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_queue_id_created_at_idx ON public.items_failed USING btree (queue_id, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_failed_queue_id_expr_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_queue_id_expr_created_at_idx ON public.items_failed USING btree (queue_id, ((~ priority)), created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_failed_queue_id_expr_deadline_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_queue_id_expr_deadline_created_at_idx ON public.items_failed USING btree (queue_id, ((~ priority)), deadline, created_at);


--
-- Name: items_failed_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_queue_id_idx ON public.items_failed USING btree (queue_id) WHERE (locks IS NOT NULL);


--
-- Name: items_failed_queue_id_priority_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_queue_id_priority_created_at_idx ON public.items_failed USING btree (queue_id, priority, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_failed_queue_id_updated_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_queue_id_updated_at_idx ON public.items_failed USING btree (queue_id, updated_at);


--
-- Name: items_failed_queue_id_wake_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_queue_id_wake_at_idx ON public.items_failed USING btree (queue_id, wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: items_failed_reference_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_reference_queue_id_idx ON public.items_failed USING btree (reference, queue_id) WHERE (reference IS NOT NULL);


--
-- Name: items_failed_tags_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_failed_tags_idx ON public.items_failed USING gin (tags) WITH (fastupdate=off) WHERE (tags IS NOT NULL);


--
-- Name: items_in_progress_queue_id_deadline_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_in_progress_queue_id_deadline_idx ON public.items_in_progress USING btree (queue_id, deadline) WHERE (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone);


--
-- Name: items_in_progress_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_in_progress_queue_id_idx ON public.items_in_progress USING btree (queue_id) WHERE (locks IS NOT NULL);


--
-- Name: items_in_progress_queue_id_run_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_in_progress_queue_id_run_id_idx ON public.items_in_progress USING btree (queue_id, run_id);


--
-- Name: items_in_progress_queue_id_wake_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_in_progress_queue_id_wake_at_idx ON public.items_in_progress USING btree (queue_id, wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: items_locked_queue_id_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_created_at_idx ON public.items_locked USING btree (queue_id, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_locked_queue_id_deadline_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_deadline_idx ON public.items_locked USING btree (queue_id, deadline) WHERE (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone);


--
-- Name: items_locked_queue_id_expr_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_expr_created_at_idx ON public.items_locked USING btree (queue_id, ((~ priority)), created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_locked_queue_id_expr_deadline_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_expr_deadline_created_at_idx ON public.items_locked USING btree (queue_id, ((~ priority)), deadline, created_at);


--
-- Name: items_locked_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_idx ON public.items_locked USING btree (queue_id) WHERE (locks IS NOT NULL);


--
-- Name: items_locked_queue_id_priority_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_priority_created_at_idx ON public.items_locked USING btree (queue_id, priority, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_locked_queue_id_updated_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_updated_at_idx ON public.items_locked USING btree (queue_id, updated_at);


--
-- Name: items_locked_queue_id_wake_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_queue_id_wake_at_idx ON public.items_locked USING btree (queue_id, wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: items_locked_reference_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_reference_queue_id_idx ON public.items_locked USING btree (reference, queue_id) WHERE (reference IS NOT NULL);


--
-- Name: items_locked_tags_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_locked_tags_idx ON public.items_locked USING gin (tags) WITH (fastupdate=off) WHERE (tags IS NOT NULL);


--
-- Name: items_not_due_queue_id_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_created_at_idx ON public.items_not_due USING btree (queue_id, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_not_due_queue_id_deadline_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_deadline_idx ON public.items_not_due USING btree (queue_id, deadline) WHERE (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone);


--
-- Name: items_not_due_queue_id_expr_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_expr_created_at_idx ON public.items_not_due USING btree (queue_id, ((~ priority)), created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_not_due_queue_id_expr_deadline_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_expr_deadline_created_at_idx ON public.items_not_due USING btree (queue_id, ((~ priority)), deadline, created_at);


--
-- Name: items_not_due_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_idx ON public.items_not_due USING btree (queue_id) WHERE (locks IS NOT NULL);


--
-- Name: items_not_due_queue_id_priority_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_priority_created_at_idx ON public.items_not_due USING btree (queue_id, priority, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_not_due_queue_id_updated_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_updated_at_idx ON public.items_not_due USING btree (queue_id, updated_at);


--
-- Name: items_not_due_queue_id_wake_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_queue_id_wake_at_idx ON public.items_not_due USING btree (queue_id, wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: items_not_due_reference_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_reference_queue_id_idx ON public.items_not_due USING btree (reference, queue_id) WHERE (reference IS NOT NULL);


--
-- Name: items_not_due_tags_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_not_due_tags_idx ON public.items_not_due USING gin (tags) WITH (fastupdate=off) WHERE (tags IS NOT NULL);


--
-- Name: items_processed_queue_id_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_queue_id_created_at_idx ON public.items_processed USING btree (queue_id, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_processed_queue_id_expr_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_queue_id_expr_created_at_idx ON public.items_processed USING btree (queue_id, ((~ priority)), created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_processed_queue_id_expr_deadline_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_queue_id_expr_deadline_created_at_idx ON public.items_processed USING btree (queue_id, ((~ priority)), deadline, created_at);


--
-- Name: items_processed_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_queue_id_idx ON public.items_processed USING btree (queue_id) WHERE (locks IS NOT NULL);


--
-- Name: items_processed_queue_id_priority_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_queue_id_priority_created_at_idx ON public.items_processed USING btree (queue_id, priority, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_processed_queue_id_updated_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_queue_id_updated_at_idx ON public.items_processed USING btree (queue_id, updated_at);


--
-- Name: items_processed_queue_id_wake_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_queue_id_wake_at_idx ON public.items_processed USING btree (queue_id, wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: items_processed_reference_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_reference_queue_id_idx ON public.items_processed USING btree (reference, queue_id) WHERE (reference IS NOT NULL);


--
-- Name: items_processed_tags_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_processed_tags_idx ON public.items_processed USING gin (tags) WITH (fastupdate=off) WHERE (tags IS NOT NULL);


--
-- Name: items_ready_queue_id_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_queue_id_created_at_idx ON public.items_ready USING btree (queue_id, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_ready_queue_id_deadline_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_queue_id_deadline_idx ON public.items_ready USING btree (queue_id, deadline) WHERE (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone);


--
-- Name: items_ready_queue_id_expr_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_queue_id_expr_created_at_idx ON public.items_ready USING btree (queue_id, ((~ priority)), created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_ready_queue_id_plain_expr_deadline_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_queue_id_plain_expr_deadline_created_at_idx ON public.items_ready USING btree (queue_id, plain, ((~ priority)), deadline, created_at);


--
-- Name: items_ready_queue_id_priority_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_queue_id_priority_created_at_idx ON public.items_ready USING btree (queue_id, priority, created_at) WHERE ((priority <> 2) OR (deadline < '10000-01-01 00:00:00+00'::timestamp with time zone));


--
-- Name: items_ready_queue_id_updated_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_queue_id_updated_at_idx ON public.items_ready USING btree (queue_id, updated_at) WHERE (NOT plain);


--
-- Name: items_ready_reference_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_reference_queue_id_idx ON public.items_ready USING btree (reference, queue_id) WHERE (reference IS NOT NULL);


--
-- Name: items_ready_tags_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_ready_tags_idx ON public.items_ready USING gin (tags) WITH (fastupdate=off) WHERE (tags IS NOT NULL);


--
-- Name: launch_conditions_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX launch_conditions_queue_id_idx ON public.launch_conditions USING btree (queue_id);


--
-- Name: lock_holders_run_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX lock_holders_run_id_idx ON public.lock_holders USING btree (run_id) WHERE (run_id IS NOT NULL);


--
-- Name: lock_holders_workspace_id_name_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX lock_holders_workspace_id_name_idx ON public.lock_holders USING btree (workspace_id, name);


--
-- Name: lock_waiters_workspace_id_name_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX lock_waiters_workspace_id_name_idx ON public.lock_waiters USING btree (workspace_id, name);


--
-- Name: one_run_of_a_condition_on_an_account; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX one_run_of_a_condition_on_an_account ON public.runs USING btree (condition_id, account_id) WHERE (ended_at IS NULL);


--
-- Name: ready_tags_queue_id_tag_rank_deadline_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ready_tags_queue_id_tag_rank_deadline_created_at_idx ON public.ready_tags USING btree (queue_id, tag, rank, deadline, created_at);


--
-- Name: request_keys_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX request_keys_at_idx ON public.request_keys USING btree (at);


--
-- Name: robot_versions_robot_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX robot_versions_robot_id_id_idx ON public.robot_versions USING btree (robot_id, id);


--
-- Name: run_queues_queue_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX run_queues_queue_id_idx ON public.run_queues USING btree (queue_id);


--
-- Name: runs_account_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_account_id_id_idx ON public.runs USING btree (account_id, id) WHERE (account_id IS NOT NULL);


--
-- Name: runs_condition_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_condition_id_id_idx ON public.runs USING btree (condition_id, id) WHERE (condition_id IS NOT NULL);


--
-- Name: runs_ended_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_ended_at_idx ON public.runs USING btree (ended_at) WHERE (ended_at IS NOT NULL);


--
-- Name: runs_robot_id_ended_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_robot_id_ended_at_idx ON public.runs USING btree (robot_id, ended_at) WHERE (robot_id IS NOT NULL);


--
-- Name: runs_schedule_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_schedule_id_id_idx ON public.runs USING btree (schedule_id, id) WHERE (schedule_id IS NOT NULL);


--
-- Name: runs_workspace_id_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_workspace_id_id_idx ON public.runs USING btree (workspace_id, id);


--
-- Name: schedules_next_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX schedules_next_at_idx ON public.schedules USING btree (next_at);


--
-- Name: tokens_run_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tokens_run_id_idx ON public.tokens USING btree (run_id) WHERE (run_id IS NOT NULL);


--
-- Name: tokens_user_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tokens_user_id_idx ON public.tokens USING btree (user_id) WHERE (user_id IS NOT NULL);


--
-- Name: accounts accounts_host_group_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_host_group_id_fkey FOREIGN KEY (host_group_id) REFERENCES public.host_groups(id) ON DELETE CASCADE;


--
-- Name: accounts accounts_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: alerts alerts_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: audit_entries audit_entries_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT audit_entries_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: deliveries deliveries_alert_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_alert_id_fkey FOREIGN KEY (alert_id) REFERENCES public.alerts(id) ON DELETE CASCADE;


--
-- Name: deliveries deliveries_webhook_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhooks(id) ON DELETE CASCADE;


--
-- Name: firings firings_run_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- Name: firings firings_schedule_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.schedules(id) ON DELETE CASCADE;


--
-- Name: grants grants_queue_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_queue_id_fkey FOREIGN KEY (queue_id) REFERENCES public.queues(id) ON DELETE CASCADE;


--
-- Name: grants grants_robot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_robot_id_fkey FOREIGN KEY (robot_id) REFERENCES public.robots(id) ON DELETE CASCADE;


--
-- Name: grants grants_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;


--
-- Name: grants grants_vault_entry_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_vault_entry_id_fkey FOREIGN KEY (vault_entry_id) REFERENCES public.vault_entries(id) ON DELETE CASCADE;


--
-- Name: host_groups host_groups_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.host_groups
    ADD CONSTRAINT host_groups_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: item_alert_marks item_alert_marks_queue_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.item_alert_marks
    ADD CONSTRAINT item_alert_marks_queue_id_fkey FOREIGN KEY (queue_id) REFERENCES public.queues(id) ON DELETE CASCADE;


--
-- Name: launch_conditions launch_conditions_host_group_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.launch_conditions
    ADD CONSTRAINT launch_conditions_host_group_id_fkey FOREIGN KEY (host_group_id) REFERENCES public.host_groups(id);


--
-- Name: launch_conditions launch_conditions_queue_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.launch_conditions
    ADD CONSTRAINT launch_conditions_queue_id_fkey FOREIGN KEY (queue_id) REFERENCES public.queues(id) ON DELETE CASCADE;


--
-- Name: launch_conditions launch_conditions_robot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.launch_conditions
    ADD CONSTRAINT launch_conditions_robot_id_fkey FOREIGN KEY (robot_id) REFERENCES public.robots(id);


--
-- Name: launch_conditions launch_conditions_version_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.launch_conditions
    ADD CONSTRAINT launch_conditions_version_id_fkey FOREIGN KEY (version_id) REFERENCES public.robot_versions(id);


--
-- Name: launch_conditions launch_conditions_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.launch_conditions
    ADD CONSTRAINT launch_conditions_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: lock_holders lock_holders_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lock_holders
    ADD CONSTRAINT lock_holders_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: lock_waiters lock_waiters_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lock_waiters
    ADD CONSTRAINT lock_waiters_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: members members_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;


--
-- Name: members members_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: queues queues_key_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.vault_entries(id);


--
-- Name: queues queues_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.queues
    ADD CONSTRAINT queues_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: robot_packages robot_packages_version_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robot_packages
    ADD CONSTRAINT robot_packages_version_id_fkey FOREIGN KEY (version_id) REFERENCES public.robot_versions(id) ON DELETE CASCADE;


--
-- Name: robot_versions robot_versions_robot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robot_versions
    ADD CONSTRAINT robot_versions_robot_id_fkey FOREIGN KEY (robot_id) REFERENCES public.robots(id) ON DELETE CASCADE;


--
-- Name: robots robots_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robots
    ADD CONSTRAINT robots_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: run_queues run_queues_queue_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.run_queues
    ADD CONSTRAINT run_queues_queue_id_fkey FOREIGN KEY (queue_id) REFERENCES public.queues(id) ON DELETE CASCADE;


--
-- Name: run_queues run_queues_run_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.run_queues
    ADD CONSTRAINT run_queues_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- Name: runs runs_account_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE SET NULL;


--
-- Name: runs runs_host_group_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_host_group_id_fkey FOREIGN KEY (host_group_id) REFERENCES public.host_groups(id) ON DELETE SET NULL;


--
-- Name: runs runs_opened_by_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_opened_by_fkey FOREIGN KEY (opened_by) REFERENCES public.users(id);


--
-- Name: runs runs_robot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_robot_id_fkey FOREIGN KEY (robot_id) REFERENCES public.robots(id) ON DELETE SET NULL;


--
-- Name: runs runs_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: schedules schedules_host_group_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_host_group_id_fkey FOREIGN KEY (host_group_id) REFERENCES public.host_groups(id);


--
-- Name: schedules schedules_queue_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_queue_id_fkey FOREIGN KEY (queue_id) REFERENCES public.queues(id) ON DELETE SET NULL;


--
-- Name: schedules schedules_robot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_robot_id_fkey FOREIGN KEY (robot_id) REFERENCES public.robots(id);


--
-- Name: schedules schedules_version_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_version_id_fkey FOREIGN KEY (version_id) REFERENCES public.robot_versions(id);


--
-- Name: schedules schedules_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: secrets_read secrets_read_run_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.secrets_read
    ADD CONSTRAINT secrets_read_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- Name: sign_in_links sign_in_links_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sign_in_links
    ADD CONSTRAINT sign_in_links_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;


--
-- Name: tokens tokens_host_group_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_host_group_id_fkey FOREIGN KEY (host_group_id) REFERENCES public.host_groups(id) ON DELETE CASCADE;


--
-- Name: tokens tokens_run_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- Name: tokens tokens_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;


--
-- Name: tokens tokens_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: users users_service_of_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_service_of_fkey FOREIGN KEY (service_of) REFERENCES public.workspaces(id);


--
-- Name: vault_entries vault_entries_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vault_entries
    ADD CONSTRAINT vault_entries_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- Name: webhooks webhooks_workspace_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_workspace_id_fkey FOREIGN KEY (workspace_id) REFERENCES public.workspaces(id);


--
-- PostgreSQL database dump complete
--


