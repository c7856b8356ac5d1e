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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.statedeck_alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.statedeck_audit (
    id bigint NOT NULL,
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    record text NOT NULL,
    action text COLLATE pg_catalog."C",
    actor text COLLATE pg_catalog."C",
    workflow_name text COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.statedeck_audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statedeck_audit_id_seq OWNED BY public.statedeck_audit.id;
CREATE TABLE public.statedeck_batch_items (
    batch_id bigint NOT NULL,
    "position" bigint NOT NULL,
    uuid text NOT NULL COLLATE pg_catalog."C",
    business_key text COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    forecast text NOT NULL COLLATE pg_catalog."C",
    result text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL
);
CREATE TABLE public.statedeck_batches (
    id bigint NOT NULL,
    idempotency_key text COLLATE pg_catalog."C",
    needs_worker boolean NOT NULL,
    record text NOT NULL
);
CREATE SEQUENCE public.statedeck_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statedeck_batches_id_seq OWNED BY public.statedeck_batches.id;
CREATE TABLE public.statedeck_census (
    stale_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.statedeck_checkpoints (
    id bigint NOT NULL,
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    execution_uuid text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL
);
CREATE SEQUENCE public.statedeck_checkpoints_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statedeck_checkpoints_id_seq OWNED BY public.statedeck_checkpoints.id;
CREATE TABLE public.statedeck_creations (
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL
);
CREATE TABLE public.statedeck_definitions (
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.statedeck_draft_steps (
    draft_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    label text NOT NULL,
    is_drawable boolean NOT NULL,
    created_at bigint NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.statedeck_drafts (
    id text NOT NULL COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    updated_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.statedeck_executions (
    id bigint NOT NULL,
    uuid text NOT NULL COLLATE pg_catalog."C",
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    workflow_name text NOT NULL COLLATE pg_catalog."C",
    definition_version bigint NOT NULL,
    from_state text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    holds text COLLATE pg_catalog."C",
    available_at bigint,
    lease_until bigint,
    progress text NOT NULL,
    record text NOT NULL
);
CREATE SEQUENCE public.statedeck_executions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statedeck_executions_id_seq OWNED BY public.statedeck_executions.id;
CREATE TABLE public.statedeck_failed_attempts (
    id bigint NOT NULL,
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    record text NOT NULL
);
CREATE SEQUENCE public.statedeck_failed_attempts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statedeck_failed_attempts_id_seq OWNED BY public.statedeck_failed_attempts.id;
CREATE TABLE public.statedeck_followers (
    name text NOT NULL COLLATE pg_catalog."C",
    table_name text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    gaps text NOT NULL
);
CREATE TABLE public.statedeck_guesses (
    name_hash text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    failures bigint NOT NULL,
    last_at bigint NOT NULL
);
CREATE TABLE public.statedeck_history (
    id bigint NOT NULL,
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    record text NOT NULL
);
CREATE SEQUENCE public.statedeck_history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statedeck_history_id_seq OWNED BY public.statedeck_history.id;
CREATE TABLE public.statedeck_instances (
    id bigint NOT NULL,
    uuid text NOT NULL COLLATE pg_catalog."C",
    business_key text COLLATE pg_catalog."C",
    workflow_name text NOT NULL COLLATE pg_catalog."C",
    current_state text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    definition_version bigint NOT NULL,
    expires_at bigint,
    due_at bigint,
    parked_at bigint,
    last_transition_at bigint NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    timeout_retry text,
    metadata text NOT NULL,
    context text NOT NULL,
    cause text COLLATE pg_catalog."C",
    cause_at bigint,
    troubles text,
    parent_uuid text COLLATE pg_catalog."C",
    parent_round bigint,
    has_ended bigint,
    ties text
)
WITH (fillfactor='85');
CREATE SEQUENCE public.statedeck_instances_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statedeck_instances_id_seq OWNED BY public.statedeck_instances.id;
CREATE TABLE public.statedeck_metadata_index (
    entry bigint NOT NULL,
    instance_id bigint NOT NULL,
    instance_uuid text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.statedeck_receipts (
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL
);
CREATE TABLE public.statedeck_rollups (
    workflow_name text NOT NULL COLLATE pg_catalog."C",
    seconds bigint NOT NULL,
    start bigint NOT NULL,
    events bigint NOT NULL,
    failures bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.statedeck_scenarios (
    shelf text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    saved_at bigint NOT NULL,
    scenario text NOT NULL
);
CREATE TABLE public.statedeck_schedules (
    workflow_name text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL
);
CREATE TABLE public.statedeck_sessions (
    secret_hash text NOT NULL COLLATE pg_catalog."C",
    folded_name text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE TABLE public.statedeck_settings (
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE public.statedeck_start_spans (
    span bigint NOT NULL,
    earliest bigint NOT NULL,
    latest bigint NOT NULL
);
CREATE TABLE public.statedeck_tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    token_hash text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    created_at bigint NOT NULL,
    owner text COLLATE pg_catalog."C",
    created_by text
);
CREATE TABLE public.statedeck_users (
    folded_name text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    role text NOT NULL,
    password_hash text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.statedeck_wakeups (
    uuid text NOT NULL COLLATE pg_catalog."C",
    instance_uuid text NOT NULL COLLATE pg_catalog."C",
    due_at bigint NOT NULL
);
CREATE TABLE public.statedeck_workers (
    name text NOT NULL COLLATE pg_catalog."C",
    seen_at bigint NOT NULL,
    stopped boolean NOT NULL
);
ALTER TABLE ONLY public.statedeck_audit ALTER COLUMN id SET DEFAULT nextval('public.statedeck_audit_id_seq'::regclass);
ALTER TABLE ONLY public.statedeck_batches ALTER COLUMN id SET DEFAULT nextval('public.statedeck_batches_id_seq'::regclass);
ALTER TABLE ONLY public.statedeck_checkpoints ALTER COLUMN id SET DEFAULT nextval('public.statedeck_checkpoints_id_seq'::regclass);
ALTER TABLE ONLY public.statedeck_executions ALTER COLUMN id SET DEFAULT nextval('public.statedeck_executions_id_seq'::regclass);
ALTER TABLE ONLY public.statedeck_failed_attempts ALTER COLUMN id SET DEFAULT nextval('public.statedeck_failed_attempts_id_seq'::regclass);
ALTER TABLE ONLY public.statedeck_history ALTER COLUMN id SET DEFAULT nextval('public.statedeck_history_id_seq'::regclass);
ALTER TABLE ONLY public.statedeck_instances ALTER COLUMN id SET DEFAULT nextval('public.statedeck_instances_id_seq'::regclass);
INSERT INTO public.statedeck_alembic_version VALUES ('0001');
INSERT INTO public.statedeck_audit VALUES (1, '', 1893456000000000, '{"workflowInstanceUuid":"","action":"publish","detail":{"version":1},"createdAt":"2030-01-01T00:00:00Z","actor":"code","workflowName":"order"}', 'publish', 'code', 'order');
INSERT INTO public.statedeck_audit VALUES (2, '', 1893456000000000, '{"workflowInstanceUuid":"","action":"publish","detail":{"version":1},"createdAt":"2030-01-01T00:00:00Z","actor":"code","workflowName":"parcel"}', 'publish', 'code', 'parcel');
INSERT INTO public.statedeck_audit VALUES (3, '', 1893456000000000, '{"workflowInstanceUuid":"","action":"publish","detail":{"version":1},"createdAt":"2030-01-01T00:00:00Z","actor":"code","workflowName":"report"}', 'publish', 'code', 'report');
INSERT INTO public.statedeck_audit VALUES (4, '01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f', 1893715200000000, '{"workflowInstanceUuid":"01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f","action":"postpone","detail":{"from":"2030-01-05T00:00:00+00:00","to":"2031-01-04T00:00:00+00:00"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"waiting"}', 'postpone', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (5, '01a2e14d-ca05-7846-ae6d-f6cff98b781b', 1893715200000000, '{"workflowInstanceUuid":"01a2e14d-ca05-7846-ae6d-f6cff98b781b","action":"cancel","detail":{"execution":"ea7d95c8-a701-48e2-9dc0-6fa34515e64b","event":"Pay"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"cancelled"}', 'cancel', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (6, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"publish","detail":{"version":2},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"The second","workflowName":"order"}', 'publish', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (7, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"batch-create","detail":{"action":"send","event":"Note","queue":false},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","batchId":"1"}', 'batch-create', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (8, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"batch-try","detail":{"left":12,"count":2,"rate":null,"stopAfter":20},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","batchId":"1"}', 'batch-try', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (9, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"pause_schedule","detail":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"report"}', 'pause_schedule', 'ada', 'report');
INSERT INTO public.statedeck_audit VALUES (10, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"add_user","detail":{"name":"ada","role":"admin"},"createdAt":"2030-01-04T00:00:00Z"}', 'add_user', NULL, NULL);
INSERT INTO public.statedeck_audit VALUES (11, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"sign_in","detail":{"address":"127.0.0.1"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}', 'sign_in', 'ada', NULL);
INSERT INTO public.statedeck_audit VALUES (12, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"create_token","detail":{"name":"fixture","role":"admin","owner":"ada"},"createdAt":"2030-01-04T00:00:00Z"}', 'create_token', NULL, NULL);
INSERT INTO public.statedeck_batch_items VALUES (1, 1, '01a2e14d-ca1a-7682-b7d5-c6a80bb837b1', 'pending', 'new', 0, 'skipped', 'pending', 'It is busy with a queued event.');
INSERT INTO public.statedeck_batch_items VALUES (1, 2, '01a2e14d-ca16-7b63-9110-fd7bc3f7ba92', 'leased', 'new', 0, 'skipped', 'pending', 'It is busy with a queued event.');
INSERT INTO public.statedeck_batch_items VALUES (1, 3, '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 'woken', 'shipping', 1, 'cannot', 'pending', 'State "shipping" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 4, '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', 'half shipped', 'shipping', 1, 'cannot', 'pending', 'State "shipping" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 7, '01a2e14d-ca02-7976-b32f-c894787f1f97', 'barred', 'new', 0, 'applies', 'pending', '');
INSERT INTO public.statedeck_batch_items VALUES (1, 8, '01a2e14d-ca01-7c09-99cd-0ae56423fb42', 'declined', 'declined', 2, 'cannot', 'pending', 'State "declined" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 9, '01a2e14d-c9ff-7d59-b7e7-02a60b7530f3', 'paid', 'paid', 1, 'cannot', 'pending', 'State "paid" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 10, '01a2e14d-c9d3-70d6-ae66-2b72210efac5', 'parked join', 'shipping', 1, 'cannot', 'pending', 'State "shipping" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 11, '01a2e14d-c9d0-7496-bb68-d07b2619c084', 'parked execution', 'new', 0, 'skipped', 'pending', 'It is busy with a queued event.');
INSERT INTO public.statedeck_batch_items VALUES (1, 12, '01a2e14d-c9ce-755b-9914-b4bdf18831c1', 'parked timeout', 'new', 0, 'applies', 'pending', '');
INSERT INTO public.statedeck_batch_items VALUES (1, 5, '01a2e14d-ca05-7846-ae6d-f6cff98b781b', 'cancelled', 'new', 0, 'applies', 'success', 'Stayed in "new".');
INSERT INTO public.statedeck_batch_items VALUES (1, 6, '01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f', 'waiting', 'new', 1, 'applies', 'success', 'Stayed in "new".');
INSERT INTO public.statedeck_batches VALUES (1, NULL, false, '{"id":1,"plan":{"action":"send","event":"Note","subject":{"text":"In a batch"},"queue":false},"selection":{"search":{"workflow":"order"}},"reason":"For the record","log":[{"action":"create","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"action":"send","event":"Note","queue":false}},{"action":"try","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"left":12,"count":2,"rate":null,"stopAfter":20}}],"status":"tried","total":12,"forecasts":{"applies":4,"due":0,"unknown":0,"rejected":0,"cannot":5,"skipped":3,"pending":0},"results":{"success":2,"queued":0,"rejected":0,"error-route":0,"crashed":0,"skipped":0,"pending":10},"places":[["order",1,"shipping"],["order",1,"new"],["order",2,"declined"],["order",1,"paid"]],"freezeCursor":null,"previewedTo":0,"withheld":{},"searchedUpTo":12,"runner":"ada","rate":null,"stopAfter":20,"trialLeft":0,"recent":[false,false],"isSending":false,"missingHandlers":[],"retriedAs":null}');
INSERT INTO public.statedeck_census VALUES (1799076303759158, '{"counted_at":"2030-01-04T00:00:00Z","workflows":{"report":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"done",false,3,"2030-01-02T00:00:00Z",0]],"shares":[]},"parcel":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"home",false,5,"2030-01-01T00:00:00Z",0],[1,"sent",true,1,"2030-01-04T00:00:00Z",0]],"shares":[]},"order":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[2,"declined",true,1,"2030-01-04T00:00:00Z",0],[1,"paid",false,1,"2030-01-04T00:00:00Z",0],[1,"new",true,7,"2030-01-01T00:00:00Z",0],[1,"shipping",true,3,"2030-01-01T00:00:00Z",0]],"shares":[[["failed","order",null,null,"charge","GATEWAY"],2,"declined",1,"2030-01-04T00:00:00Z","GATEWAY"],[["parked","order","new","Expire","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."],[["parked_execution","order","new","Pay","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."],[["parked_join","order","shipping","Shipped","charge","ConnectionError"],1,"shipping",1,"2030-01-03T00:00:00Z","The gateway is down."]]}}}');
INSERT INTO public.statedeck_checkpoints VALUES (1, '01a2e14d-c9d5-73fd-80bd-9fba9656c917', '51c91c9e-bfae-4ad6-8c1f-9d294e7c2190', '{"executionUuid":"51c91c9e-bfae-4ad6-8c1f-9d294e7c2190","workflowInstanceUuid":"01a2e14d-c9d5-73fd-80bd-9fba9656c917","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (2, '01a2e14d-c9d5-7a82-9995-72a6b1da29c3', '592dca6a-2328-4456-bfed-a5daf1bb0e83', '{"executionUuid":"592dca6a-2328-4456-bfed-a5daf1bb0e83","workflowInstanceUuid":"01a2e14d-c9d5-7a82-9995-72a6b1da29c3","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (3, '01a2e14d-c9d0-7496-bb68-d07b2619c084', '94624172-fb5f-4575-8c1a-e18303b07e1e', '{"executionUuid":"94624172-fb5f-4575-8c1a-e18303b07e1e","workflowInstanceUuid":"01a2e14d-c9d0-7496-bb68-d07b2619c084","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (4, '01a2e14d-ca09-772f-8044-b2e67746e393', '372c5840-0a71-4db1-b36f-e14d81729b52', '{"executionUuid":"372c5840-0a71-4db1-b36f-e14d81729b52","workflowInstanceUuid":"01a2e14d-ca09-772f-8044-b2e67746e393","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (5, '01a2e14d-ca09-7959-bb01-9c44d5e7d456', '960fd0ba-c754-4ac3-b371-0f4e9fc49c96', '{"executionUuid":"960fd0ba-c754-4ac3-b371-0f4e9fc49c96","workflowInstanceUuid":"01a2e14d-ca09-7959-bb01-9c44d5e7d456","name":"reserve","result":{"ok":true},"durationMs":0.002,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (6, '01a2e14d-ca10-76be-9dab-1bdc9e5fac84', '93c20ce2-35a7-46ed-b775-cf6f7d259e56', '{"executionUuid":"93c20ce2-35a7-46ed-b775-cf6f7d259e56","workflowInstanceUuid":"01a2e14d-ca10-76be-9dab-1bdc9e5fac84","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (7, '01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3', 'aed5892c-1abc-4fa5-ae01-d0ce584028ef', '{"executionUuid":"aed5892c-1abc-4fa5-ae01-d0ce584028ef","workflowInstanceUuid":"01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (8, '01a2e14d-ca16-7b63-9110-fd7bc3f7ba92', '88361afe-b2d2-4586-99d5-3c2b9d9bc5a2', '{"executionUuid":"88361afe-b2d2-4586-99d5-3c2b9d9bc5a2","workflowInstanceUuid":"01a2e14d-ca16-7b63-9110-fd7bc3f7ba92","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9ce-755b-9914-b4bdf18831c1', '{"workflowInstanceUuid":"01a2e14d-c9ce-755b-9914-b4bdf18831c1","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9d0-7496-bb68-d07b2619c084', '{"workflowInstanceUuid":"01a2e14d-c9d0-7496-bb68-d07b2619c084","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9d3-70d6-ae66-2b72210efac5', '{"workflowInstanceUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9d5-7a82-9995-72a6b1da29c3', '{"workflowInstanceUuid":"01a2e14d-c9d5-7a82-9995-72a6b1da29c3","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9d5-73fd-80bd-9fba9656c917', '{"workflowInstanceUuid":"01a2e14d-c9d5-73fd-80bd-9fba9656c917","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9ec-7959-9d37-6eb30a633cf9', '{"workflowInstanceUuid":"01a2e14d-c9ec-7959-9d37-6eb30a633cf9","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-02T00:00:00Z","actor":"schedule"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9f9-71f1-84e8-35b56b33c7c9', '{"workflowInstanceUuid":"01a2e14d-c9f9-71f1-84e8-35b56b33c7c9","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-03T00:00:00Z","actor":"schedule"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9fd-7304-80df-150dab2895d0', '{"workflowInstanceUuid":"01a2e14d-c9fd-7304-80df-150dab2895d0","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-04T00:00:00Z","actor":"schedule"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-c9ff-7d59-b7e7-02a60b7530f3', '{"workflowInstanceUuid":"01a2e14d-c9ff-7d59-b7e7-02a60b7530f3","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca01-7c09-99cd-0ae56423fb42', '{"workflowInstanceUuid":"01a2e14d-ca01-7c09-99cd-0ae56423fb42","definitionVersion":1,"state":"new","context":{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca02-7976-b32f-c894787f1f97', '{"workflowInstanceUuid":"01a2e14d-ca02-7976-b32f-c894787f1f97","definitionVersion":1,"state":"new","context":{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f', '{"workflowInstanceUuid":"01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca05-7846-ae6d-f6cff98b781b', '{"workflowInstanceUuid":"01a2e14d-ca05-7846-ae6d-f6cff98b781b","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', '{"workflowInstanceUuid":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca09-7959-bb01-9c44d5e7d456', '{"workflowInstanceUuid":"01a2e14d-ca09-7959-bb01-9c44d5e7d456","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca09-772f-8044-b2e67746e393', '{"workflowInstanceUuid":"01a2e14d-ca09-772f-8044-b2e67746e393","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca0e-7878-b79c-5a0b86cdf452', '{"workflowInstanceUuid":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3', '{"workflowInstanceUuid":"01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca10-76be-9dab-1bdc9e5fac84', '{"workflowInstanceUuid":"01a2e14d-ca10-76be-9dab-1bdc9e5fac84","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca16-7b63-9110-fd7bc3f7ba92', '{"workflowInstanceUuid":"01a2e14d-ca16-7b63-9110-fd7bc3f7ba92","definitionVersion":1,"state":"new","context":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e14d-ca1a-7682-b7d5-c6a80bb837b1', '{"workflowInstanceUuid":"01a2e14d-ca1a-7682-b7d5-c6a80bb837b1","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_definitions VALUES ('order', 1, '{"name":"order","version":1,"contentHash":"sha256:57066a9cf636fe4da8a7105b0c5840612100d50be76978398e6fcbcaf1bd4b75","source":"{\"name\":\"order\",\"initialState\":\"new\",\"states\":{\"new\":{\"events\":{\"Pay\":{\"guard\":{\"name\":\"allowed\"},\"commands\":[{\"name\":\"reserve\"},{\"name\":\"charge\"}],\"targetState\":\"paid\",\"errorState\":\"declined\"},\"Note\":{\"commands\":[{\"name\":\"note\",\"set\":{\"note\":\"subject.text\"}}],\"description\":\"Version 1\"},\"Expire\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"expired\",\"timeout\":{\"afterHours\":24}},\"Split\":{\"commands\":[{\"name\":\"spawn\",\"start\":{\"workflow\":\"parcel\",\"context\":{\"n\":\"item\"},\"forEach\":\"context.items\"}}],\"targetState\":\"shipping\"}}},\"declined\":{\"events\":{\"Again\":{\"targetState\":\"new\"}}},\"shipping\":{\"events\":{\"Shipped\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"paid\",\"join\":\"all\"}}},\"paid\":{},\"expired\":{}},\"version\":1}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO public.statedeck_definitions VALUES ('parcel', 1, '{"name":"parcel","version":1,"contentHash":"sha256:3f56854ab2046f240315ebc45fd6cb63d73665882b45de2c2424b46d6f2c852b","source":"{\"name\":\"parcel\",\"initialState\":\"packing\",\"states\":{\"packing\":{\"onEnter\":{\"commands\":[{\"name\":\"reserve\"}],\"targetState\":\"sent\"}},\"sent\":{\"events\":{\"Arrive\":{\"targetState\":\"home\"}}},\"home\":{}}}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO public.statedeck_definitions VALUES ('report', 1, '{"name":"report","version":1,"contentHash":"sha256:9333dd34e43d28ebda0f6641d9a39b2a8d1d75d92b49d27dd17232d4af1a8316","source":"{\"name\":\"report\",\"initialState\":\"done\",\"states\":{\"done\":{}},\"schedule\":{\"cron\":\"0 9 * * *\",\"timezone\":\"Europe/Paris\"}}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO public.statedeck_definitions VALUES ('order', 2, '{"name":"order","version":2,"contentHash":"sha256:549a5e1427fb1531a1d46dd1d8f026e2b8b206570719015c9114ec32ce70dec2","source":"{\"name\":\"order\",\"initialState\":\"new\",\"states\":{\"new\":{\"events\":{\"Pay\":{\"guard\":{\"name\":\"allowed\"},\"commands\":[{\"name\":\"reserve\"},{\"name\":\"charge\"}],\"targetState\":\"paid\",\"errorState\":\"declined\"},\"Note\":{\"commands\":[{\"name\":\"note\",\"set\":{\"note\":\"subject.text\"}}],\"description\":\"Version 2\"},\"Expire\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"expired\",\"timeout\":{\"afterHours\":24}},\"Split\":{\"commands\":[{\"name\":\"spawn\",\"start\":{\"workflow\":\"parcel\",\"context\":{\"n\":\"item\"},\"forEach\":\"context.items\"}}],\"targetState\":\"shipping\"}}},\"declined\":{\"events\":{\"Again\":{\"targetState\":\"new\"}}},\"shipping\":{\"events\":{\"Shipped\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"paid\",\"join\":\"all\"}}},\"paid\":{},\"expired\":{}},\"version\":2}","registeredAt":"2030-01-04T00:00:00Z","registeredBy":"ada","note":"The second"}');
INSERT INTO public.statedeck_draft_steps VALUES ('166abcacaf616b9b', 0, 'import', true, 1893715200000000, '"{\n  \"name\": \"order\",\n  \"initialState\": \"new\",\n  \"states\": {\n    \"new\": {\n      \"events\": {\n        \"Pay\": {\n          \"guard\": {\n            \"name\": \"allowed\"\n          },\n          \"commands\": [\n            {\n              \"name\": \"reserve\"\n            },\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"errorState\": \"declined\"\n        },\n        \"Note\": {\n          \"commands\": [\n            {\n              \"name\": \"note\",\n              \"set\": {\n                \"note\": \"subject.text\"\n              }\n            }\n          ],\n          \"description\": \"Version 3\"\n        },\n        \"Expire\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"expired\",\n          \"timeout\": {\n            \"afterHours\": 24\n          }\n        },\n        \"Split\": {\n          \"commands\": [\n            {\n              \"name\": \"spawn\",\n              \"start\": {\n                \"workflow\": \"parcel\",\n                \"context\": {\n                  \"n\": \"item\"\n                },\n                \"forEach\": \"context.items\"\n              }\n            }\n          ],\n          \"targetState\": \"shipping\"\n        }\n      }\n    },\n    \"declined\": {\n      \"events\": {\n        \"Again\": {\n          \"targetState\": \"new\"\n        }\n      }\n    },\n    \"shipping\": {\n      \"events\": {\n        \"Shipped\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"join\": \"all\"\n        }\n      }\n    },\n    \"paid\": {},\n    \"expired\": {}\n  },\n  \"version\": 3\n}\n"');
INSERT INTO public.statedeck_drafts VALUES ('166abcacaf616b9b', 'order', 1893715200000000, '{"id":"166abcacaf616b9b","revision":"ebe3a30281c2b0a9","name":"order","updatedAt":"2030-01-04T00:00:00Z","updatedBy":"ada"}');
INSERT INTO public.statedeck_executions VALUES (3, '51c91c9e-bfae-4ad6-8c1f-9d294e7c2190', '01a2e14d-c9d5-73fd-80bd-9fba9656c917', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"51c91c9e-bfae-4ad6-8c1f-9d294e7c2190","workflowInstanceUuid":"01a2e14d-c9d5-73fd-80bd-9fba9656c917","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"597073fb-f79c-4d0c-9122-767a54a2c06b"}}', '{"uuid":"51c91c9e-bfae-4ad6-8c1f-9d294e7c2190","workflowInstanceUuid":"01a2e14d-c9d5-73fd-80bd-9fba9656c917","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (2, '592dca6a-2328-4456-bfed-a5daf1bb0e83', '01a2e14d-c9d5-7a82-9995-72a6b1da29c3', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"592dca6a-2328-4456-bfed-a5daf1bb0e83","workflowInstanceUuid":"01a2e14d-c9d5-7a82-9995-72a6b1da29c3","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"c7ef036d-b34e-4ad9-bfa1-9223ad973bed"}}', '{"uuid":"592dca6a-2328-4456-bfed-a5daf1bb0e83","workflowInstanceUuid":"01a2e14d-c9d5-7a82-9995-72a6b1da29c3","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (4, 'ea7d95c8-a701-48e2-9dc0-6fa34515e64b', '01a2e14d-ca05-7846-ae6d-f6cff98b781b', 'pay', 'order', 1, 'new', 1, NULL, NULL, NULL, '{"executionUuid":"ea7d95c8-a701-48e2-9dc0-6fa34515e64b","workflowInstanceUuid":"01a2e14d-ca05-7846-ae6d-f6cff98b781b","status":"cancelled","revision":1,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}', '{"uuid":"ea7d95c8-a701-48e2-9dc0-6fa34515e64b","workflowInstanceUuid":"01a2e14d-ca05-7846-ae6d-f6cff98b781b","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO public.statedeck_executions VALUES (1, '94624172-fb5f-4575-8c1a-e18303b07e1e', '01a2e14d-c9d0-7496-bb68-d07b2619c084', 'pay', 'order', 1, 'new', 6, '01a2e14d-c9d0-7496-bb68-d07b2619c084', NULL, NULL, '{"executionUuid":"94624172-fb5f-4575-8c1a-e18303b07e1e","workflowInstanceUuid":"01a2e14d-c9d0-7496-bb68-d07b2619c084","status":"parked","revision":6,"availableAt":"2030-01-03T00:00:00Z","updatedAt":"2030-01-03T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":2,"lastError":"The gateway is down."}', '{"uuid":"94624172-fb5f-4575-8c1a-e18303b07e1e","workflowInstanceUuid":"01a2e14d-c9d0-7496-bb68-d07b2619c084","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","subject":{"card":1},"idempotencyKey":"pay"}');
INSERT INTO public.statedeck_executions VALUES (5, '960fd0ba-c754-4ac3-b371-0f4e9fc49c96', '01a2e14d-ca09-7959-bb01-9c44d5e7d456', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"960fd0ba-c754-4ac3-b371-0f4e9fc49c96","workflowInstanceUuid":"01a2e14d-ca09-7959-bb01-9c44d5e7d456","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"c512d766-b1b7-4fa0-9195-bf481a31f621"}}', '{"uuid":"960fd0ba-c754-4ac3-b371-0f4e9fc49c96","workflowInstanceUuid":"01a2e14d-ca09-7959-bb01-9c44d5e7d456","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (6, '372c5840-0a71-4db1-b36f-e14d81729b52', '01a2e14d-ca09-772f-8044-b2e67746e393', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"372c5840-0a71-4db1-b36f-e14d81729b52","workflowInstanceUuid":"01a2e14d-ca09-772f-8044-b2e67746e393","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"50cd649e-3223-4d9d-8034-8216922a7179"}}', '{"uuid":"372c5840-0a71-4db1-b36f-e14d81729b52","workflowInstanceUuid":"01a2e14d-ca09-772f-8044-b2e67746e393","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (7, 'aed5892c-1abc-4fa5-ae01-d0ce584028ef', '01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"aed5892c-1abc-4fa5-ae01-d0ce584028ef","workflowInstanceUuid":"01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"1825aef0-61b5-4ea9-b75c-30e76077e8f4"}}', '{"uuid":"aed5892c-1abc-4fa5-ae01-d0ce584028ef","workflowInstanceUuid":"01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (8, '93c20ce2-35a7-46ed-b775-cf6f7d259e56', '01a2e14d-ca10-76be-9dab-1bdc9e5fac84', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"93c20ce2-35a7-46ed-b775-cf6f7d259e56","workflowInstanceUuid":"01a2e14d-ca10-76be-9dab-1bdc9e5fac84","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"d64653fd-d832-40e0-8caa-48c1f8de7d3d"}}', '{"uuid":"93c20ce2-35a7-46ed-b775-cf6f7d259e56","workflowInstanceUuid":"01a2e14d-ca10-76be-9dab-1bdc9e5fac84","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (9, '88361afe-b2d2-4586-99d5-3c2b9d9bc5a2', '01a2e14d-ca16-7b63-9110-fd7bc3f7ba92', 'pay', 'order', 1, 'new', 3, '01a2e14d-ca16-7b63-9110-fd7bc3f7ba92', 1893715200000000, 1893715230000000, '{"executionUuid":"88361afe-b2d2-4586-99d5-3c2b9d9bc5a2","workflowInstanceUuid":"01a2e14d-ca16-7b63-9110-fd7bc3f7ba92","status":"running","revision":3,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":1,"leaseToken":"3e8b3fdc-32cc-4a3b-a2b0-6d8235a38e5f","leaseUntil":"2030-01-04T00:00:30Z"}', '{"uuid":"88361afe-b2d2-4586-99d5-3c2b9d9bc5a2","workflowInstanceUuid":"01a2e14d-ca16-7b63-9110-fd7bc3f7ba92","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO public.statedeck_executions VALUES (10, '0e3476d5-509c-4d92-8cb0-fcdb9de2325b', '01a2e14d-ca1a-7682-b7d5-c6a80bb837b1', 'pay', 'order', 1, 'new', 0, '01a2e14d-ca1a-7682-b7d5-c6a80bb837b1', 1893715200000000, NULL, '{"executionUuid":"0e3476d5-509c-4d92-8cb0-fcdb9de2325b","workflowInstanceUuid":"01a2e14d-ca1a-7682-b7d5-c6a80bb837b1","status":"pending","revision":0,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}', '{"uuid":"0e3476d5-509c-4d92-8cb0-fcdb9de2325b","workflowInstanceUuid":"01a2e14d-ca1a-7682-b7d5-c6a80bb837b1","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO public.statedeck_failed_attempts VALUES (1, '01a2e14d-c9ce-755b-9914-b4bdf18831c1', 1893542400000000, '{"workflowInstanceUuid":"01a2e14d-c9ce-755b-9914-b4bdf18831c1","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO public.statedeck_failed_attempts VALUES (2, '01a2e14d-c9d0-7496-bb68-d07b2619c084', 1893542400000000, '{"workflowInstanceUuid":"01a2e14d-c9d0-7496-bb68-d07b2619c084","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z","executionUuid":"94624172-fb5f-4575-8c1a-e18303b07e1e"}');
INSERT INTO public.statedeck_failed_attempts VALUES (3, '01a2e14d-c9d3-70d6-ae66-2b72210efac5', 1893542400000000, '{"workflowInstanceUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO public.statedeck_failed_attempts VALUES (4, '01a2e14d-c9ce-755b-9914-b4bdf18831c1', 1893628800000000, '{"workflowInstanceUuid":"01a2e14d-c9ce-755b-9914-b4bdf18831c1","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
INSERT INTO public.statedeck_failed_attempts VALUES (5, '01a2e14d-c9d0-7496-bb68-d07b2619c084', 1893628800000000, '{"workflowInstanceUuid":"01a2e14d-c9d0-7496-bb68-d07b2619c084","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z","executionUuid":"94624172-fb5f-4575-8c1a-e18303b07e1e"}');
INSERT INTO public.statedeck_failed_attempts VALUES (6, '01a2e14d-c9d3-70d6-ae66-2b72210efac5', 1893628800000000, '{"workflowInstanceUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
INSERT INTO public.statedeck_followers VALUES ('history rollup', 'statedeck_history', 20, '[]');
INSERT INTO public.statedeck_followers VALUES ('attempt rollup', 'statedeck_failed_attempts', 6, '[]');
INSERT INTO public.statedeck_followers VALUES ('search', 'statedeck_instances', 21, '[]');
INSERT INTO public.statedeck_guesses VALUES ('6382b3cc881412b77bfcaeed026001c00d9e3025e66c20f6e7e92f079851462a', '12ca17b49af2289436f303e0166030a21e525d266e209267433801a8fd4071a0', 1, 1893715200000000);
INSERT INTO public.statedeck_guesses VALUES ('6382b3cc881412b77bfcaeed026001c00d9e3025e66c20f6e7e92f079851462a', '', 1, 1893715200000000);
INSERT INTO public.statedeck_guesses VALUES ('', '12ca17b49af2289436f303e0166030a21e525d266e209267433801a8fd4071a0', 1, 1893715200000000);
INSERT INTO public.statedeck_history VALUES (1, '01a2e14d-c9d3-70d6-ae66-2b72210efac5', 1893456000000000, '{"uuid":"2faf4ed1-e19c-49c6-ae2d-db103472471e","transitionUuid":"4cd3ee8b-b12c-4ba5-8485-2333fca9dda7","workflowInstanceUuid":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"spawn","durationMs":0.618}]}}');
INSERT INTO public.statedeck_history VALUES (2, '01a2e14d-c9d5-73fd-80bd-9fba9656c917', 1893456000000000, '{"uuid":"597073fb-f79c-4d0c-9122-767a54a2c06b","transitionUuid":"839f4f0c-a950-4631-95c8-3170899e2d50","workflowInstanceUuid":"01a2e14d-c9d5-73fd-80bd-9fba9656c917","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (3, '01a2e14d-c9d5-7a82-9995-72a6b1da29c3', 1893456000000000, '{"uuid":"c7ef036d-b34e-4ad9-bfa1-9223ad973bed","transitionUuid":"b3cdc464-0388-44da-a65b-83240cb1b2c9","workflowInstanceUuid":"01a2e14d-c9d5-7a82-9995-72a6b1da29c3","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (4, '01a2e14d-c9d5-7a82-9995-72a6b1da29c3', 1893456000000000, '{"uuid":"e99d2423-60f7-4d36-b308-34b32176776b","transitionUuid":"872aa301-a424-4fb7-a2f8-0382af815810","workflowInstanceUuid":"01a2e14d-c9d5-7a82-9995-72a6b1da29c3","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (5, '01a2e14d-c9d5-73fd-80bd-9fba9656c917', 1893456000000000, '{"uuid":"e114aeec-ba36-4c05-806c-a3121dab4165","transitionUuid":"b2dbf87f-4b36-4d94-a2ad-20218ea038fe","workflowInstanceUuid":"01a2e14d-c9d5-73fd-80bd-9fba9656c917","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (6, '01a2e14d-c9ff-7d59-b7e7-02a60b7530f3', 1893715200000000, '{"uuid":"e61bdf44-8857-4f2d-99e1-cf2aca796bc4","transitionUuid":"dc4c99f4-d9e5-4d2c-996f-d6607e97612c","workflowInstanceUuid":"01a2e14d-c9ff-7d59-b7e7-02a60b7530f3","workflowName":"order","fromState":"new","eventName":"Pay","toState":"paid","outcome":"success","commandResultsJson":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"triggerMetadata":{"via":"shop"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.011}],"subject":{"card":2}},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_history VALUES (7, '01a2e14d-ca01-7c09-99cd-0ae56423fb42', 1893715200000000, '{"uuid":"f30fbc56-f28e-4a69-b3ab-5b3d8f31d3b5","transitionUuid":"118c70d7-1e9a-4c61-b78b-62a4b4e85588","workflowInstanceUuid":"01a2e14d-ca01-7c09-99cd-0ae56423fb42","workflowName":"order","fromState":"new","eventName":"Pay","toState":"declined","outcome":"failure","commandResultsJson":[{"ok":true},{"ok":false,"code":"GATEWAY","metadata":{"mood":"poor"}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.012}]},"errorMessage":"GATEWAY"}');
INSERT INTO public.statedeck_history VALUES (8, '01a2e14d-ca02-7976-b32f-c894787f1f97', 1893715200000000, '{"uuid":"3ef7edc4-bfb3-4293-bb58-962a0c0faa4a","transitionUuid":"f0e232a4-d483-4220-9d75-2527a2a157c8","workflowInstanceUuid":"01a2e14d-ca02-7976-b32f-c894787f1f97","workflowName":"order","fromState":"new","eventName":"Pay","toState":"new","outcome":"guard-rejected","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":0,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":false}]},"rejectedBy":"allowed"}');
INSERT INTO public.statedeck_history VALUES (9, '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', 1893715200000000, '{"uuid":"9b10e51e-8202-456d-aaf1-3e2bc55ce152","transitionUuid":"9011e3f8-e4fd-437b-bfec-d9a06e0c21a4","workflowInstanceUuid":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.302}]}}');
INSERT INTO public.statedeck_history VALUES (10, '01a2e14d-ca09-772f-8044-b2e67746e393', 1893715200000000, '{"uuid":"50cd649e-3223-4d9d-8034-8216922a7179","transitionUuid":"0f95e25c-a2ac-48b6-bb63-ac8abfc60c1a","workflowInstanceUuid":"01a2e14d-ca09-772f-8044-b2e67746e393","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (11, '01a2e14d-ca09-7959-bb01-9c44d5e7d456', 1893715200000000, '{"uuid":"c512d766-b1b7-4fa0-9195-bf481a31f621","transitionUuid":"4583ef0f-b6b0-464e-95de-367ef4f00c7b","workflowInstanceUuid":"01a2e14d-ca09-7959-bb01-9c44d5e7d456","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.002,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (12, '01a2e14d-ca09-7959-bb01-9c44d5e7d456', 1893715200000000, '{"uuid":"53f4372b-344a-4ce1-8433-fa849c75ca28","transitionUuid":"2949e086-bc42-4923-bbae-980b181f0a9c","workflowInstanceUuid":"01a2e14d-ca09-7959-bb01-9c44d5e7d456","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (13, '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 1893715200000000, '{"uuid":"c15d61e4-5cc4-42c0-b76f-6dcf3de74dd5","transitionUuid":"d7d0d7b1-4a00-4e8b-99e5-20f2915b8002","workflowInstanceUuid":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.307}]}}');
INSERT INTO public.statedeck_history VALUES (14, '01a2e14d-ca10-76be-9dab-1bdc9e5fac84', 1893715200000000, '{"uuid":"d64653fd-d832-40e0-8caa-48c1f8de7d3d","transitionUuid":"1c4da7ff-475a-4315-9968-8f813f4e4128","workflowInstanceUuid":"01a2e14d-ca10-76be-9dab-1bdc9e5fac84","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (15, '01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3', 1893715200000000, '{"uuid":"1825aef0-61b5-4ea9-b75c-30e76077e8f4","transitionUuid":"4a50118e-c6cb-4f1c-a29e-bd2647d99658","workflowInstanceUuid":"01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (16, '01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3', 1893715200000000, '{"uuid":"1194fd45-81f2-419e-a2d0-afd4c84ba51b","transitionUuid":"a35ae2d2-a7f6-4cdc-bba2-d714e41af1db","workflowInstanceUuid":"01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (17, '01a2e14d-ca10-76be-9dab-1bdc9e5fac84', 1893715200000000, '{"uuid":"e33eb364-afb2-4cce-b34a-75be84fc8887","transitionUuid":"f5cdf173-7a38-4879-8c72-7c49f2d10890","workflowInstanceUuid":"01a2e14d-ca10-76be-9dab-1bdc9e5fac84","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (18, '01a2e14d-ca01-7c09-99cd-0ae56423fb42', 1893715200000000, '{"uuid":"741acdbf-6e1a-4c55-b358-4c0db34b863a","transitionUuid":"754f3fb8-8dcc-4ace-b34e-408910aac16f","workflowInstanceUuid":"01a2e14d-ca01-7c09-99cd-0ae56423fb42","workflowName":"order","fromState":"declined","eventName":"$migrated","toState":"declined","outcome":"success","commandResultsJson":[],"triggerMetadata":{"source":"migration","fromVersion":1,"toVersion":2},"definitionVersion":2,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_history VALUES (19, '01a2e14d-ca05-7846-ae6d-f6cff98b781b', 1893715200000000, '{"uuid":"f9753cf0-df26-4790-9d6e-2ee1a6b76657","transitionUuid":"dceb68f1-b27d-4668-aa48-e5fba047a5eb","workflowInstanceUuid":"01a2e14d-ca05-7846-ae6d-f6cff98b781b","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.036,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_history VALUES (20, '01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f', 1893715200000000, '{"uuid":"d123683f-8dba-43e2-b733-85503a2b43fd","transitionUuid":"11613ab7-5020-4f0a-bf8a-1079f3b81fa7","workflowInstanceUuid":"01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.031,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_instances VALUES (4, '01a2e14d-c9d5-7a82-9995-72a6b1da29c3', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{}', '{"n":1,"reserved":1}', NULL, NULL, NULL, '01a2e14d-c9d3-70d6-ae66-2b72210efac5', 0, 1, '{"parent":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (5, '01a2e14d-c9d5-73fd-80bd-9fba9656c917', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{}', '{"n":2,"reserved":1}', NULL, NULL, NULL, '01a2e14d-c9d3-70d6-ae66-2b72210efac5', 0, 1, '{"parent":"01a2e14d-c9d3-70d6-ae66-2b72210efac5","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (6, '01a2e14d-c9ec-7959-9d37-6eb30a633cf9', 'scheduled-2030-01-01T08:00Z', 'report', 'done', 0, 1, NULL, NULL, NULL, 1893542400000000, 1893542400000000, 1893542400000000, NULL, '{"scheduledFor":"2030-01-01T08:00:00+00:00","missedSince":null}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (1, '01a2e14d-c9ce-755b-9914-b4bdf18831c1', 'parked timeout', 'order', 'new', 0, 1, 1893542400000000, NULL, 1893628800000000, 1893456000000000, 1893456000000000, 1893456000000000, '{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"}', '{"region":"eu"}', '{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', '8d198d23e40fdb4adae5', 1893628800000000, '[[["parked","order","new","Expire","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",true]]', NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (2, '01a2e14d-c9d0-7496-bb68-d07b2619c084', 'parked execution', 'order', 'new', 0, 1, 1893542400000000, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{"region":"eu"}', '{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', '8730aefe051485e53334', 1893628800000000, '[[["parked_execution","order","new","Pay","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]', NULL, NULL, NULL, '{"execution":"94624172-fb5f-4575-8c1a-e18303b07e1e","executionSnag":{"kind":"parked_execution","event":"Pay","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO public.statedeck_instances VALUES (3, '01a2e14d-c9d3-70d6-ae66-2b72210efac5', 'parked join', 'order', 'shipping', 1, 1, NULL, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{"region":"eu"}', '{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', '38234e98c0ab1e55832b', 1893628800000000, '[[["parked_join","order","shipping","Shipped","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]', NULL, NULL, NULL, '{"joinRetry":{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"},"joinSnag":{"kind":"parked_join","event":"Shipped","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO public.statedeck_instances VALUES (7, '01a2e14d-c9f9-71f1-84e8-35b56b33c7c9', 'scheduled-2030-01-02T08:00Z', 'report', 'done', 0, 1, NULL, NULL, NULL, 1893628800000000, 1893628800000000, 1893628800000000, NULL, '{"scheduledFor":"2030-01-02T08:00:00+00:00","missedSince":null}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (8, '01a2e14d-c9fd-7304-80df-150dab2895d0', 'scheduled-2030-01-03T08:00Z', 'report', 'done', 0, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"scheduledFor":"2030-01-03T08:00:00+00:00","missedSince":null}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (9, '01a2e14d-c9ff-7d59-b7e7-02a60b7530f3', 'paid', 'order', 'paid', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (11, '01a2e14d-ca02-7976-b32f-c894787f1f97', 'barred', 'order', 'new', 0, 1, 1893801600000000, 1893801600000000, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (14, '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', 'half shipped', 'order', 'shipping', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (16, '01a2e14d-ca09-772f-8044-b2e67746e393', NULL, 'parcel', 'sent', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":2,"reserved":1}', NULL, NULL, NULL, '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', 0, 0, '{"parent":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","generation":1}');
INSERT INTO public.statedeck_instances VALUES (15, '01a2e14d-ca09-7959-bb01-9c44d5e7d456', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":1,"reserved":1}', NULL, NULL, NULL, '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', 0, 1, '{"parent":"01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (17, '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 'woken', 'order', 'shipping', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (18, '01a2e14d-ca10-7eb7-80a7-a6de0b3ad8e3', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":1,"reserved":1}', NULL, NULL, NULL, '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 0, 1, '{"parent":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (19, '01a2e14d-ca10-76be-9dab-1bdc9e5fac84', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":2,"reserved":1}', NULL, NULL, NULL, '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 0, 1, '{"parent":"01a2e14d-ca0e-7878-b79c-5a0b86cdf452","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (20, '01a2e14d-ca16-7b63-9110-fd7bc3f7ba92', 'leased', 'order', 'new', 0, 1, 1893801600000000, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, '{"execution":"88361afe-b2d2-4586-99d5-3c2b9d9bc5a2"}');
INSERT INTO public.statedeck_instances VALUES (21, '01a2e14d-ca1a-7682-b7d5-c6a80bb837b1', 'pending', 'order', 'new', 0, 1, 1893801600000000, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, '{"execution":"0e3476d5-509c-4d92-8cb0-fcdb9de2325b"}');
INSERT INTO public.statedeck_instances VALUES (10, '01a2e14d-ca01-7c09-99cd-0ae56423fb42', 'declined', 'order', 'declined', 2, 2, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}', '4b3d1df86692ccaafaf6', 1893715200000000, '[[["failed","order",null,null,"charge","GATEWAY"],"2030-01-04T00:00:00Z","GATEWAY",false]]', NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (13, '01a2e14d-ca05-7846-ae6d-f6cff98b781b', 'cancelled', 'order', 'new', 1, 1, 1893801600000000, 1893801600000000, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (12, '01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f', 'waiting', 'order', 'new', 2, 1, 1925251200000000, 1925251200000000, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 1, '01a2e14d-c9ce-755b-9914-b4bdf18831c1');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 2, '01a2e14d-c9d0-7496-bb68-d07b2619c084');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 3, '01a2e14d-c9d3-70d6-ae66-2b72210efac5');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 9, '01a2e14d-c9ff-7d59-b7e7-02a60b7530f3');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 10, '01a2e14d-ca01-7c09-99cd-0ae56423fb42');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 11, '01a2e14d-ca02-7976-b32f-c894787f1f97');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 12, '01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 13, '01a2e14d-ca05-7846-ae6d-f6cff98b781b');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 14, '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 17, '01a2e14d-ca0e-7878-b79c-5a0b86cdf452');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 20, '01a2e14d-ca16-7b63-9110-fd7bc3f7ba92');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 21, '01a2e14d-ca1a-7682-b7d5-c6a80bb837b1');
INSERT INTO public.statedeck_metadata_index VALUES (-4799641695232649578, 8, '01a2e14d-c9fd-7304-80df-150dab2895d0');
INSERT INTO public.statedeck_metadata_index VALUES (185223920070263807, 6, '01a2e14d-c9ec-7959-9d37-6eb30a633cf9');
INSERT INTO public.statedeck_metadata_index VALUES (185223920070263807, 7, '01a2e14d-c9f9-71f1-84e8-35b56b33c7c9');
INSERT INTO public.statedeck_metadata_index VALUES (185223920070263807, 8, '01a2e14d-c9fd-7304-80df-150dab2895d0');
INSERT INTO public.statedeck_metadata_index VALUES (2126412095866164290, 7, '01a2e14d-c9f9-71f1-84e8-35b56b33c7c9');
INSERT INTO public.statedeck_metadata_index VALUES (4923187714582228197, 6, '01a2e14d-c9ec-7959-9d37-6eb30a633cf9');
INSERT INTO public.statedeck_metadata_index VALUES (972003504239165508, 0, '');
INSERT INTO public.statedeck_metadata_index VALUES (-3025698071954754645, 0, '');
INSERT INTO public.statedeck_metadata_index VALUES (-6326040704398976454, 0, '');
INSERT INTO public.statedeck_receipts VALUES ('01a2e14d-c9ff-7d59-b7e7-02a60b7530f3', 'pay', '{"workflowInstanceUuid":"01a2e14d-c9ff-7d59-b7e7-02a60b7530f3","key":"pay","fingerprint":"print","eventName":"Pay","result":{"outcome":"success","fromState":"new","toState":"paid","commandResults":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"historyUuid":"e61bdf44-8857-4f2d-99e1-cf2aca796bc4"}}');
INSERT INTO public.statedeck_receipts VALUES ('01a2e14d-ca05-7846-ae6d-f6cff98b781b', 'statedeck-batch:1:5', '{"workflowInstanceUuid":"01a2e14d-ca05-7846-ae6d-f6cff98b781b","key":"statedeck-batch:1:5","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"f9753cf0-df26-4790-9d6e-2ee1a6b76657"}}');
INSERT INTO public.statedeck_receipts VALUES ('01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f', 'statedeck-batch:1:6', '{"workflowInstanceUuid":"01a2e14d-ca03-7cce-a6c0-18d4ed42ff6f","key":"statedeck-batch:1:6","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"d123683f-8dba-43e2-b733-85503a2b43fd"}}');
INSERT INTO public.statedeck_rollups VALUES ('order', 10800, 1893456000, 1, 0, '{"1":[1,0,{"new":{"Split":{"shipping":1}}},{"new":{"0":1}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 43200, 1893456000, 1, 0, '{"1":[1,0,{"new":{"Split":{"shipping":1}}},{"new":{"0":1}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 10800, 1893456000, 2, 0, '{"1":[2,0,{"packing":{"onEnter":{"sent":2}},"sent":{"Arrive":{"home":2}}},{"packing":{"0":2},"sent":{"0":2}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 43200, 1893456000, 2, 0, '{"1":[2,0,{"packing":{"onEnter":{"sent":2}},"sent":{"Arrive":{"home":2}}},{"packing":{"0":2},"sent":{"0":2}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 0, 0, 5, 0, '{"1":[5,0,{"packing":{"onEnter":{"sent":6}},"sent":{"Arrive":{"home":5}}},{"packing":{"0":6},"sent":{"0":5}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 60, 1893715200, 7, 1, '{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 300, 1893715200, 7, 1, '{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 1200, 1893715200, 7, 1, '{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 10800, 1893715200, 7, 1, '{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 43200, 1893715200, 7, 1, '{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 60, 1893715200, 3, 0, '{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 300, 1893715200, 3, 0, '{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 1200, 1893715200, 3, 0, '{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 10800, 1893715200, 3, 0, '{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO public.statedeck_rollups VALUES ('parcel', 43200, 1893715200, 3, 0, '{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 10800, 1893542400, 3, 3, '{"1":[3,3,{},{}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 43200, 1893542400, 3, 3, '{"1":[3,3,{},{}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 0, 0, 14, 7, '{"1":[14,7,{"new":{"Split":{"shipping":3},"Pay":{"paid":1,"declined":1},"Note":{"new":2}}},{"new":{"0":5}}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 10800, 1893628800, 3, 3, '{"1":[3,3,{},{}]}');
INSERT INTO public.statedeck_rollups VALUES ('order', 43200, 1893628800, 3, 3, '{"1":[3,3,{},{}]}');
INSERT INTO public.statedeck_scenarios VALUES ('workflow:order', 'It is paid', 1893715200000000, '{"name": "It is paid", "steps": [{"send": "Pay"}], "expect": {"state": "paid"}}');
INSERT INTO public.statedeck_schedules VALUES ('report', '{"version":1,"settled":"2030-01-03T08:00:00Z","pause":{"at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record"},"lastRun":{"scheduledFor":"2030-01-03T08:00:00Z","startedAt":"2030-01-04T00:00:00Z","uuid":"01a2e14d-c9fd-7304-80df-150dab2895d0","missedSince":null},"failure":null}');
INSERT INTO public.statedeck_sessions VALUES ('1a71beb9ae2be8a0b642c5eb50b9f114f5b57090292015965ba37fcc41aad2ca', 'ada', 1893715200000000);
INSERT INTO public.statedeck_settings VALUES ('session_key', 'DxhiXmIc9lcxZXx0WzHqXrluJOxs8maCSCZLFTlb3WE');
INSERT INTO public.statedeck_start_spans VALUES (0, 1893456000000000, 1893715200000000);
INSERT INTO public.statedeck_tokens VALUES ('fixture', 'ee01cde1551e2fb386d842abcf56a639f4b6ef59a5af4735e9f2647b2baef25c', 'admin', 1893715200000000, 'ada', NULL);
INSERT INTO public.statedeck_users VALUES ('ada', 'ada', 'admin', 'scrypt:32768:8:1$vIeK8uk03tNrhg5b$2c8346aac9f301ba99576dde11d113cf189bee574d827cb65826606018694ed2ff3df0d5a055fba69ed18bac9304f3888bd1273c007c4f5e303f8e67de69d4d5', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('5fac295f-390b-40bd-aa5e-0b6624ee8bc3', '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('0a7df0bf-5044-4076-9daa-d1319199f340', '01a2e14d-ca08-7a70-bfa9-8e5ba7082bbe', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('09568278-507b-47ee-bbac-b2a7be5ea7a4', '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('0b484b2c-27c2-4fae-a2ea-bc680d168c29', '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('3fa6fdcf-2d1b-4f71-99ab-e2c1a4caef6d', '01a2e14d-ca0e-7878-b79c-5a0b86cdf452', 1893715200000000);
INSERT INTO public.statedeck_workers VALUES ('worker', 1893715200000000, true);
SELECT pg_catalog.setval('public.statedeck_audit_id_seq', 12, true);
SELECT pg_catalog.setval('public.statedeck_batches_id_seq', 1, true);
SELECT pg_catalog.setval('public.statedeck_checkpoints_id_seq', 8, true);
SELECT pg_catalog.setval('public.statedeck_executions_id_seq', 10, true);
SELECT pg_catalog.setval('public.statedeck_failed_attempts_id_seq', 6, true);
SELECT pg_catalog.setval('public.statedeck_history_id_seq', 20, true);
SELECT pg_catalog.setval('public.statedeck_instances_id_seq', 21, true);
ALTER TABLE ONLY public.statedeck_alembic_version
    ADD CONSTRAINT statedeck_alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.statedeck_audit
    ADD CONSTRAINT statedeck_audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_batch_items
    ADD CONSTRAINT statedeck_batch_items_pkey PRIMARY KEY (batch_id, "position");
ALTER TABLE ONLY public.statedeck_batches
    ADD CONSTRAINT statedeck_batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_checkpoints
    ADD CONSTRAINT statedeck_checkpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_creations
    ADD CONSTRAINT statedeck_creations_pkey PRIMARY KEY (instance_uuid);
ALTER TABLE ONLY public.statedeck_definitions
    ADD CONSTRAINT statedeck_definitions_pkey PRIMARY KEY (name, version);
ALTER TABLE ONLY public.statedeck_draft_steps
    ADD CONSTRAINT statedeck_draft_steps_pkey PRIMARY KEY (draft_id, "position");
ALTER TABLE ONLY public.statedeck_drafts
    ADD CONSTRAINT statedeck_drafts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_executions
    ADD CONSTRAINT statedeck_executions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_failed_attempts
    ADD CONSTRAINT statedeck_failed_attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_followers
    ADD CONSTRAINT statedeck_followers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.statedeck_guesses
    ADD CONSTRAINT statedeck_guesses_pkey PRIMARY KEY (name_hash, source);
ALTER TABLE ONLY public.statedeck_history
    ADD CONSTRAINT statedeck_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_instances
    ADD CONSTRAINT statedeck_instances_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statedeck_metadata_index
    ADD CONSTRAINT statedeck_metadata_index_pkey PRIMARY KEY (entry, instance_id);
ALTER TABLE ONLY public.statedeck_receipts
    ADD CONSTRAINT statedeck_receipts_pkey PRIMARY KEY (instance_uuid, idempotency_key);
ALTER TABLE ONLY public.statedeck_rollups
    ADD CONSTRAINT statedeck_rollups_pkey PRIMARY KEY (workflow_name, seconds, start);
ALTER TABLE ONLY public.statedeck_scenarios
    ADD CONSTRAINT statedeck_scenarios_pkey PRIMARY KEY (shelf, name);
ALTER TABLE ONLY public.statedeck_schedules
    ADD CONSTRAINT statedeck_schedules_pkey PRIMARY KEY (workflow_name);
ALTER TABLE ONLY public.statedeck_sessions
    ADD CONSTRAINT statedeck_sessions_pkey PRIMARY KEY (secret_hash);
ALTER TABLE ONLY public.statedeck_settings
    ADD CONSTRAINT statedeck_settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.statedeck_start_spans
    ADD CONSTRAINT statedeck_start_spans_pkey PRIMARY KEY (span);
ALTER TABLE ONLY public.statedeck_tokens
    ADD CONSTRAINT statedeck_tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.statedeck_users
    ADD CONSTRAINT statedeck_users_pkey PRIMARY KEY (folded_name);
ALTER TABLE ONLY public.statedeck_wakeups
    ADD CONSTRAINT statedeck_wakeups_pkey PRIMARY KEY (uuid);
ALTER TABLE ONLY public.statedeck_workers
    ADD CONSTRAINT statedeck_workers_pkey PRIMARY KEY (name);
CREATE INDEX statedeck_audit_by_action ON public.statedeck_audit USING btree (action, id) WHERE (action IS NOT NULL);
CREATE INDEX statedeck_audit_by_instance ON public.statedeck_audit USING btree (instance_uuid, id);
CREATE INDEX statedeck_batch_items_by_forecast ON public.statedeck_batch_items USING btree (batch_id, forecast, "position");
CREATE INDEX statedeck_batch_items_by_result ON public.statedeck_batch_items USING btree (batch_id, result, "position");
CREATE UNIQUE INDEX statedeck_batches_by_key ON public.statedeck_batches USING btree (idempotency_key);
CREATE INDEX statedeck_batches_by_need ON public.statedeck_batches USING btree (needs_worker, id);
CREATE INDEX statedeck_checkpoints_by_execution ON public.statedeck_checkpoints USING btree (instance_uuid, execution_uuid, id);
CREATE INDEX statedeck_executions_by_due ON public.statedeck_executions USING btree (available_at, uuid) WHERE (available_at IS NOT NULL);
CREATE UNIQUE INDEX statedeck_executions_by_key ON public.statedeck_executions USING btree (instance_uuid, idempotency_key);
CREATE UNIQUE INDEX statedeck_executions_by_uuid ON public.statedeck_executions USING btree (uuid);
CREATE UNIQUE INDEX statedeck_executions_unfinished ON public.statedeck_executions USING btree (holds) WHERE (holds IS NOT NULL);
CREATE INDEX statedeck_failed_attempts_by_instance ON public.statedeck_failed_attempts USING btree (instance_uuid, id);
CREATE INDEX statedeck_guesses_by_time ON public.statedeck_guesses USING btree (last_at);
CREATE INDEX statedeck_history_by_instance ON public.statedeck_history USING btree (instance_uuid, id);
CREATE INDEX statedeck_instances_by_cause ON public.statedeck_instances USING btree (cause, id) WHERE (cause IS NOT NULL);
CREATE INDEX statedeck_instances_by_due ON public.statedeck_instances USING btree (due_at, uuid) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX statedeck_instances_by_key ON public.statedeck_instances USING btree (business_key, workflow_name) WHERE (business_key IS NOT NULL);
CREATE INDEX statedeck_instances_by_parent ON public.statedeck_instances USING btree (parent_uuid, parent_round, has_ended, id) WHERE (parent_uuid IS NOT NULL);
CREATE INDEX statedeck_instances_by_parked ON public.statedeck_instances USING btree (parked_at, uuid) WHERE (parked_at IS NOT NULL);
CREATE INDEX statedeck_instances_by_state ON public.statedeck_instances USING btree (workflow_name, current_state, id, definition_version, last_transition_at);
CREATE UNIQUE INDEX statedeck_instances_by_uuid ON public.statedeck_instances USING btree (uuid);
CREATE INDEX statedeck_instances_by_workflow ON public.statedeck_instances USING btree (workflow_name, id);
CREATE INDEX statedeck_instances_by_workflow_due ON public.statedeck_instances USING btree (workflow_name, due_at, uuid) WHERE (due_at IS NOT NULL);
CREATE INDEX statedeck_instances_stuck ON public.statedeck_instances USING btree (workflow_name, id) WHERE (cause IS NOT NULL);
CREATE INDEX statedeck_metadata_index_by_instance ON public.statedeck_metadata_index USING btree (instance_uuid);
CREATE UNIQUE INDEX statedeck_tokens_by_hash ON public.statedeck_tokens USING btree (token_hash);
CREATE INDEX statedeck_wakeups_by_due ON public.statedeck_wakeups USING btree (due_at, instance_uuid);
CREATE INDEX statedeck_wakeups_by_instance ON public.statedeck_wakeups USING btree (instance_uuid);
