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
);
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
INSERT INTO public.statedeck_audit VALUES (4, '01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513', 1893715200000000, '{"workflowInstanceUuid":"01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513","action":"postpone","detail":{"from":"2030-01-05T00:00:00+00:00","to":"2031-01-04T00:00:00+00:00"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"waiting"}', 'postpone', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (5, '01a2e0e9-9d08-7d2a-84c5-7457f2bb639f', 1893715200000000, '{"workflowInstanceUuid":"01a2e0e9-9d08-7d2a-84c5-7457f2bb639f","action":"cancel","detail":{"execution":"fb02dd84-73ae-444c-8069-d06f7f94337b","event":"Pay"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"cancelled"}', 'cancel', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (6, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"publish","detail":{"version":2},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"The second","workflowName":"order"}', 'publish', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (7, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"batch-create","detail":{"action":"send","event":"Note","queue":false},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","batchId":"1"}', 'batch-create', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (8, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"batch-try","detail":{"left":12,"count":2,"rate":null,"stopAfter":20},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","batchId":"1"}', 'batch-try', 'ada', 'order');
INSERT INTO public.statedeck_audit VALUES (9, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"pause_schedule","detail":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"report"}', 'pause_schedule', 'ada', 'report');
INSERT INTO public.statedeck_audit VALUES (10, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"add_user","detail":{"name":"ada","role":"admin"},"createdAt":"2030-01-04T00:00:00Z"}', 'add_user', NULL, NULL);
INSERT INTO public.statedeck_audit VALUES (11, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"sign_in","detail":{"address":"127.0.0.1"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}', 'sign_in', 'ada', NULL);
INSERT INTO public.statedeck_audit VALUES (12, '', 1893715200000000, '{"workflowInstanceUuid":"","action":"create_token","detail":{"name":"fixture","role":"admin","owner":"ada"},"createdAt":"2030-01-04T00:00:00Z"}', 'create_token', NULL, NULL);
INSERT INTO public.statedeck_batch_items VALUES (1, 1, '01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e', 'pending', 'new', 0, 'skipped', 'pending', 'It is busy with a queued event.');
INSERT INTO public.statedeck_batch_items VALUES (1, 2, '01a2e0e9-9d1b-7a67-a6d4-5e1db7681577', 'leased', 'new', 0, 'skipped', 'pending', 'It is busy with a queued event.');
INSERT INTO public.statedeck_batch_items VALUES (1, 3, '01a2e0e9-9d13-775a-b392-a71684707224', 'woken', 'shipping', 1, 'cannot', 'pending', 'State "shipping" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 4, '01a2e0e9-9d0c-7050-a27d-2580379ef1a5', 'half shipped', 'shipping', 1, 'cannot', 'pending', 'State "shipping" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 7, '01a2e0e9-9d05-7a8a-80d8-318fd923b7af', 'barred', 'new', 0, 'applies', 'pending', '');
INSERT INTO public.statedeck_batch_items VALUES (1, 8, '01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb', 'declined', 'declined', 2, 'cannot', 'pending', 'State "declined" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 9, '01a2e0e9-9d01-7a6d-99cf-26ee26e169b9', 'paid', 'paid', 1, 'cannot', 'pending', 'State "paid" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 10, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df', 'parked join', 'shipping', 1, 'cannot', 'pending', 'State "shipping" does not accept "Note".');
INSERT INTO public.statedeck_batch_items VALUES (1, 11, '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', 'parked execution', 'new', 0, 'skipped', 'pending', 'It is busy with a queued event.');
INSERT INTO public.statedeck_batch_items VALUES (1, 12, '01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547', 'parked timeout', 'new', 0, 'applies', 'pending', '');
INSERT INTO public.statedeck_batch_items VALUES (1, 6, '01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513', 'waiting', 'new', 1, 'applies', 'success', 'Stayed in "new".');
INSERT INTO public.statedeck_batch_items VALUES (1, 5, '01a2e0e9-9d08-7d2a-84c5-7457f2bb639f', 'cancelled', 'new', 0, 'applies', 'success', 'Stayed in "new".');
INSERT INTO public.statedeck_batches VALUES (1, NULL, false, '{"id":1,"plan":{"action":"send","event":"Note","subject":{"text":"In a batch"},"queue":false},"selection":{"search":{"workflow":"order"}},"reason":"For the record","log":[{"action":"create","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"action":"send","event":"Note","queue":false}},{"action":"try","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"left":12,"count":2,"rate":null,"stopAfter":20}}],"status":"tried","total":12,"forecasts":{"applies":4,"due":0,"unknown":0,"rejected":0,"cannot":5,"skipped":3,"pending":0},"results":{"success":2,"queued":0,"rejected":0,"error-route":0,"crashed":0,"skipped":0,"pending":10},"places":[["order",1,"shipping"],["order",1,"new"],["order",1,"paid"],["order",2,"declined"]],"freezeCursor":null,"previewedTo":0,"searchedTo":null,"runner":"ada","rate":null,"stopAfter":20,"trialLeft":0,"recent":[false,false],"isSending":false,"missingHandlers":[],"retriedAs":null}');
INSERT INTO public.statedeck_census VALUES (1799069738653934, '{"counted_at":"2030-01-04T00:00:00Z","workflows":{"report":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"done",false,3,"2030-01-02T00:00:00Z",0]],"shares":[]},"parcel":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"home",false,5,"2030-01-01T00:00:00Z",0],[1,"sent",true,1,"2030-01-04T00:00:00Z",0]],"shares":[]},"order":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[2,"declined",true,1,"2030-01-04T00:00:00Z",0],[1,"paid",false,1,"2030-01-04T00:00:00Z",0],[1,"new",true,7,"2030-01-01T00:00:00Z",0],[1,"shipping",true,3,"2030-01-01T00:00:00Z",0]],"shares":[[["failed","order",null,null,"charge","GATEWAY"],2,"declined",1,"2030-01-04T00:00:00Z","GATEWAY"],[["parked","order","new","Expire","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."],[["parked_execution","order","new","Pay","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."],[["parked_join","order","shipping","Shipped","charge","ConnectionError"],1,"shipping",1,"2030-01-03T00:00:00Z","The gateway is down."]]}}}');
INSERT INTO public.statedeck_checkpoints VALUES (1, '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', '2582d16a-c653-4ddc-9938-949ef051b1eb', '{"executionUuid":"2582d16a-c653-4ddc-9938-949ef051b1eb","workflowInstanceUuid":"01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7","name":"reserve","result":{"ok":true},"durationMs":0.004,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (2, '01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e', '379223c4-20ca-4313-bbf8-462296a87cb8', '{"executionUuid":"379223c4-20ca-4313-bbf8-462296a87cb8","workflowInstanceUuid":"01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (3, '01a2e0e9-9cd7-7143-99eb-370d7a8ae45f', 'c13cf54e-27db-4953-9546-8a160acfbf37', '{"executionUuid":"c13cf54e-27db-4953-9546-8a160acfbf37","workflowInstanceUuid":"01a2e0e9-9cd7-7143-99eb-370d7a8ae45f","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (4, '01a2e0e9-9d0d-7432-bf5e-b758b35536c0', '5165788a-c782-4d53-9983-12e58e7a2ff1', '{"executionUuid":"5165788a-c782-4d53-9983-12e58e7a2ff1","workflowInstanceUuid":"01a2e0e9-9d0d-7432-bf5e-b758b35536c0","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (5, '01a2e0e9-9d0d-7352-8c93-5141010cad25', 'e3cd9d4c-c385-4ba7-8457-465624eea7e1', '{"executionUuid":"e3cd9d4c-c385-4ba7-8457-465624eea7e1","workflowInstanceUuid":"01a2e0e9-9d0d-7352-8c93-5141010cad25","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (6, '01a2e0e9-9d15-7da4-bff5-24d57276baa9', 'f30056ee-108c-456c-8c4d-c99f68d3b425', '{"executionUuid":"f30056ee-108c-456c-8c4d-c99f68d3b425","workflowInstanceUuid":"01a2e0e9-9d15-7da4-bff5-24d57276baa9","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (7, '01a2e0e9-9d15-7720-9997-6e939f9eb425', 'f5f9e532-3603-4b4b-91a0-2277bab8c13f', '{"executionUuid":"f5f9e532-3603-4b4b-91a0-2277bab8c13f","workflowInstanceUuid":"01a2e0e9-9d15-7720-9997-6e939f9eb425","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_checkpoints VALUES (8, '01a2e0e9-9d1b-7a67-a6d4-5e1db7681577', 'e1831b23-4eff-4020-8856-bc759d56e130', '{"executionUuid":"e1831b23-4eff-4020-8856-bc759d56e130","workflowInstanceUuid":"01a2e0e9-9d1b-7a67-a6d4-5e1db7681577","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547', '{"workflowInstanceUuid":"01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', '{"workflowInstanceUuid":"01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9cd5-7107-ae07-e7e04720e2df', '{"workflowInstanceUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9cd7-7143-99eb-370d7a8ae45f', '{"workflowInstanceUuid":"01a2e0e9-9cd7-7143-99eb-370d7a8ae45f","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e', '{"workflowInstanceUuid":"01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9cef-76aa-99f1-c43301f1d5bb', '{"workflowInstanceUuid":"01a2e0e9-9cef-76aa-99f1-c43301f1d5bb","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-02T00:00:00Z","actor":"schedule"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9cfb-74a6-91ca-40a3569001af', '{"workflowInstanceUuid":"01a2e0e9-9cfb-74a6-91ca-40a3569001af","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-03T00:00:00Z","actor":"schedule"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d00-7807-a62b-4ca5caef3e06', '{"workflowInstanceUuid":"01a2e0e9-9d00-7807-a62b-4ca5caef3e06","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-04T00:00:00Z","actor":"schedule"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d01-7a6d-99cf-26ee26e169b9', '{"workflowInstanceUuid":"01a2e0e9-9d01-7a6d-99cf-26ee26e169b9","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb', '{"workflowInstanceUuid":"01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb","definitionVersion":1,"state":"new","context":{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d05-7a8a-80d8-318fd923b7af', '{"workflowInstanceUuid":"01a2e0e9-9d05-7a8a-80d8-318fd923b7af","definitionVersion":1,"state":"new","context":{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513', '{"workflowInstanceUuid":"01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d08-7d2a-84c5-7457f2bb639f', '{"workflowInstanceUuid":"01a2e0e9-9d08-7d2a-84c5-7457f2bb639f","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d0c-7050-a27d-2580379ef1a5', '{"workflowInstanceUuid":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d0d-7352-8c93-5141010cad25', '{"workflowInstanceUuid":"01a2e0e9-9d0d-7352-8c93-5141010cad25","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d0d-7432-bf5e-b758b35536c0', '{"workflowInstanceUuid":"01a2e0e9-9d0d-7432-bf5e-b758b35536c0","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d13-775a-b392-a71684707224', '{"workflowInstanceUuid":"01a2e0e9-9d13-775a-b392-a71684707224","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d15-7720-9997-6e939f9eb425', '{"workflowInstanceUuid":"01a2e0e9-9d15-7720-9997-6e939f9eb425","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d13-775a-b392-a71684707224","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d15-7da4-bff5-24d57276baa9', '{"workflowInstanceUuid":"01a2e0e9-9d15-7da4-bff5-24d57276baa9","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d13-775a-b392-a71684707224","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d1b-7a67-a6d4-5e1db7681577', '{"workflowInstanceUuid":"01a2e0e9-9d1b-7a67-a6d4-5e1db7681577","definitionVersion":1,"state":"new","context":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_creations VALUES ('01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e', '{"workflowInstanceUuid":"01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO public.statedeck_definitions VALUES ('order', 1, '{"name":"order","version":1,"contentHash":"sha256:57066a9cf636fe4da8a7105b0c5840612100d50be76978398e6fcbcaf1bd4b75","source":"{\"name\":\"order\",\"initialState\":\"new\",\"states\":{\"new\":{\"events\":{\"Pay\":{\"guard\":{\"name\":\"allowed\"},\"commands\":[{\"name\":\"reserve\"},{\"name\":\"charge\"}],\"targetState\":\"paid\",\"errorState\":\"declined\"},\"Note\":{\"commands\":[{\"name\":\"note\",\"set\":{\"note\":\"subject.text\"}}],\"description\":\"Version 1\"},\"Expire\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"expired\",\"timeout\":{\"afterHours\":24}},\"Split\":{\"commands\":[{\"name\":\"spawn\",\"start\":{\"workflow\":\"parcel\",\"context\":{\"n\":\"item\"},\"forEach\":\"context.items\"}}],\"targetState\":\"shipping\"}}},\"declined\":{\"events\":{\"Again\":{\"targetState\":\"new\"}}},\"shipping\":{\"events\":{\"Shipped\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"paid\",\"join\":\"all\"}}},\"paid\":{},\"expired\":{}},\"version\":1}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO public.statedeck_definitions VALUES ('parcel', 1, '{"name":"parcel","version":1,"contentHash":"sha256:3f56854ab2046f240315ebc45fd6cb63d73665882b45de2c2424b46d6f2c852b","source":"{\"name\":\"parcel\",\"initialState\":\"packing\",\"states\":{\"packing\":{\"onEnter\":{\"commands\":[{\"name\":\"reserve\"}],\"targetState\":\"sent\"}},\"sent\":{\"events\":{\"Arrive\":{\"targetState\":\"home\"}}},\"home\":{}}}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO public.statedeck_definitions VALUES ('report', 1, '{"name":"report","version":1,"contentHash":"sha256:9333dd34e43d28ebda0f6641d9a39b2a8d1d75d92b49d27dd17232d4af1a8316","source":"{\"name\":\"report\",\"initialState\":\"done\",\"states\":{\"done\":{}},\"schedule\":{\"cron\":\"0 9 * * *\",\"timezone\":\"Europe/Paris\"}}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO public.statedeck_definitions VALUES ('order', 2, '{"name":"order","version":2,"contentHash":"sha256:549a5e1427fb1531a1d46dd1d8f026e2b8b206570719015c9114ec32ce70dec2","source":"{\"name\":\"order\",\"initialState\":\"new\",\"states\":{\"new\":{\"events\":{\"Pay\":{\"guard\":{\"name\":\"allowed\"},\"commands\":[{\"name\":\"reserve\"},{\"name\":\"charge\"}],\"targetState\":\"paid\",\"errorState\":\"declined\"},\"Note\":{\"commands\":[{\"name\":\"note\",\"set\":{\"note\":\"subject.text\"}}],\"description\":\"Version 2\"},\"Expire\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"expired\",\"timeout\":{\"afterHours\":24}},\"Split\":{\"commands\":[{\"name\":\"spawn\",\"start\":{\"workflow\":\"parcel\",\"context\":{\"n\":\"item\"},\"forEach\":\"context.items\"}}],\"targetState\":\"shipping\"}}},\"declined\":{\"events\":{\"Again\":{\"targetState\":\"new\"}}},\"shipping\":{\"events\":{\"Shipped\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"paid\",\"join\":\"all\"}}},\"paid\":{},\"expired\":{}},\"version\":2}","registeredAt":"2030-01-04T00:00:00Z","registeredBy":"ada","note":"The second"}');
INSERT INTO public.statedeck_draft_steps VALUES ('683510ad945f332c', 0, 'import', true, 1893715200000000, '"{\n  \"name\": \"order\",\n  \"initialState\": \"new\",\n  \"states\": {\n    \"new\": {\n      \"events\": {\n        \"Pay\": {\n          \"guard\": {\n            \"name\": \"allowed\"\n          },\n          \"commands\": [\n            {\n              \"name\": \"reserve\"\n            },\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"errorState\": \"declined\"\n        },\n        \"Note\": {\n          \"commands\": [\n            {\n              \"name\": \"note\",\n              \"set\": {\n                \"note\": \"subject.text\"\n              }\n            }\n          ],\n          \"description\": \"Version 3\"\n        },\n        \"Expire\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"expired\",\n          \"timeout\": {\n            \"afterHours\": 24\n          }\n        },\n        \"Split\": {\n          \"commands\": [\n            {\n              \"name\": \"spawn\",\n              \"start\": {\n                \"workflow\": \"parcel\",\n                \"context\": {\n                  \"n\": \"item\"\n                },\n                \"forEach\": \"context.items\"\n              }\n            }\n          ],\n          \"targetState\": \"shipping\"\n        }\n      }\n    },\n    \"declined\": {\n      \"events\": {\n        \"Again\": {\n          \"targetState\": \"new\"\n        }\n      }\n    },\n    \"shipping\": {\n      \"events\": {\n        \"Shipped\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"join\": \"all\"\n        }\n      }\n    },\n    \"paid\": {},\n    \"expired\": {}\n  },\n  \"version\": 3\n}\n"');
INSERT INTO public.statedeck_drafts VALUES ('683510ad945f332c', 'order', 1893715200000000, '{"id":"683510ad945f332c","revision":"0f28b65d203f2efb","name":"order","updatedAt":"2030-01-04T00:00:00Z","updatedBy":"ada"}');
INSERT INTO public.statedeck_executions VALUES (3, '379223c4-20ca-4313-bbf8-462296a87cb8', '01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"379223c4-20ca-4313-bbf8-462296a87cb8","workflowInstanceUuid":"01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"0bbbd98d-1404-451f-918e-74c500a69ff5"}}', '{"uuid":"379223c4-20ca-4313-bbf8-462296a87cb8","workflowInstanceUuid":"01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (1, '2582d16a-c653-4ddc-9938-949ef051b1eb', '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', 'pay', 'order', 1, 'new', 6, '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', NULL, NULL, '{"executionUuid":"2582d16a-c653-4ddc-9938-949ef051b1eb","workflowInstanceUuid":"01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7","status":"parked","revision":6,"availableAt":"2030-01-03T00:00:00Z","updatedAt":"2030-01-03T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":2,"lastError":"The gateway is down."}', '{"uuid":"2582d16a-c653-4ddc-9938-949ef051b1eb","workflowInstanceUuid":"01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","subject":{"card":1},"idempotencyKey":"pay"}');
INSERT INTO public.statedeck_executions VALUES (2, 'c13cf54e-27db-4953-9546-8a160acfbf37', '01a2e0e9-9cd7-7143-99eb-370d7a8ae45f', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"c13cf54e-27db-4953-9546-8a160acfbf37","workflowInstanceUuid":"01a2e0e9-9cd7-7143-99eb-370d7a8ae45f","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"b6737d84-3e45-4626-91d2-6fbf085d5a38"}}', '{"uuid":"c13cf54e-27db-4953-9546-8a160acfbf37","workflowInstanceUuid":"01a2e0e9-9cd7-7143-99eb-370d7a8ae45f","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (4, 'fb02dd84-73ae-444c-8069-d06f7f94337b', '01a2e0e9-9d08-7d2a-84c5-7457f2bb639f', 'pay', 'order', 1, 'new', 1, NULL, NULL, NULL, '{"executionUuid":"fb02dd84-73ae-444c-8069-d06f7f94337b","workflowInstanceUuid":"01a2e0e9-9d08-7d2a-84c5-7457f2bb639f","status":"cancelled","revision":1,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}', '{"uuid":"fb02dd84-73ae-444c-8069-d06f7f94337b","workflowInstanceUuid":"01a2e0e9-9d08-7d2a-84c5-7457f2bb639f","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO public.statedeck_executions VALUES (6, '5165788a-c782-4d53-9983-12e58e7a2ff1', '01a2e0e9-9d0d-7432-bf5e-b758b35536c0', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"5165788a-c782-4d53-9983-12e58e7a2ff1","workflowInstanceUuid":"01a2e0e9-9d0d-7432-bf5e-b758b35536c0","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"abeb5ee5-c4c5-48fb-b31f-428e4edc23b3"}}', '{"uuid":"5165788a-c782-4d53-9983-12e58e7a2ff1","workflowInstanceUuid":"01a2e0e9-9d0d-7432-bf5e-b758b35536c0","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (5, 'e3cd9d4c-c385-4ba7-8457-465624eea7e1', '01a2e0e9-9d0d-7352-8c93-5141010cad25', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"e3cd9d4c-c385-4ba7-8457-465624eea7e1","workflowInstanceUuid":"01a2e0e9-9d0d-7352-8c93-5141010cad25","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"c4440e25-f51c-4222-aaa2-a0bd86d26059"}}', '{"uuid":"e3cd9d4c-c385-4ba7-8457-465624eea7e1","workflowInstanceUuid":"01a2e0e9-9d0d-7352-8c93-5141010cad25","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (7, 'f5f9e532-3603-4b4b-91a0-2277bab8c13f', '01a2e0e9-9d15-7720-9997-6e939f9eb425', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"f5f9e532-3603-4b4b-91a0-2277bab8c13f","workflowInstanceUuid":"01a2e0e9-9d15-7720-9997-6e939f9eb425","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"5ee5b3c0-9a26-4180-9d7b-b096a2d464e5"}}', '{"uuid":"f5f9e532-3603-4b4b-91a0-2277bab8c13f","workflowInstanceUuid":"01a2e0e9-9d15-7720-9997-6e939f9eb425","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d13-775a-b392-a71684707224","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (8, 'f30056ee-108c-456c-8c4d-c99f68d3b425', '01a2e0e9-9d15-7da4-bff5-24d57276baa9', NULL, 'parcel', 1, 'packing', 2, NULL, NULL, NULL, '{"executionUuid":"f30056ee-108c-456c-8c4d-c99f68d3b425","workflowInstanceUuid":"01a2e0e9-9d15-7da4-bff5-24d57276baa9","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"2a6b9986-381a-4f9f-b7c3-9661d66930ea"}}', '{"uuid":"f30056ee-108c-456c-8c4d-c99f68d3b425","workflowInstanceUuid":"01a2e0e9-9d15-7da4-bff5-24d57276baa9","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9d13-775a-b392-a71684707224","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO public.statedeck_executions VALUES (9, 'e1831b23-4eff-4020-8856-bc759d56e130', '01a2e0e9-9d1b-7a67-a6d4-5e1db7681577', 'pay', 'order', 1, 'new', 3, '01a2e0e9-9d1b-7a67-a6d4-5e1db7681577', 1893715200000000, 1893715230000000, '{"executionUuid":"e1831b23-4eff-4020-8856-bc759d56e130","workflowInstanceUuid":"01a2e0e9-9d1b-7a67-a6d4-5e1db7681577","status":"running","revision":3,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":1,"leaseToken":"5caebdde-d2f8-4a57-aaa1-76452c4b80d4","leaseUntil":"2030-01-04T00:00:30Z"}', '{"uuid":"e1831b23-4eff-4020-8856-bc759d56e130","workflowInstanceUuid":"01a2e0e9-9d1b-7a67-a6d4-5e1db7681577","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO public.statedeck_executions VALUES (10, '2a61e4f7-9b24-4070-91c1-ccc04aafa4f5', '01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e', 'pay', 'order', 1, 'new', 0, '01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e', 1893715200000000, NULL, '{"executionUuid":"2a61e4f7-9b24-4070-91c1-ccc04aafa4f5","workflowInstanceUuid":"01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e","status":"pending","revision":0,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}', '{"uuid":"2a61e4f7-9b24-4070-91c1-ccc04aafa4f5","workflowInstanceUuid":"01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO public.statedeck_failed_attempts VALUES (1, '01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547', 1893542400000000, '{"workflowInstanceUuid":"01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO public.statedeck_failed_attempts VALUES (2, '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', 1893542400000000, '{"workflowInstanceUuid":"01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z","executionUuid":"2582d16a-c653-4ddc-9938-949ef051b1eb"}');
INSERT INTO public.statedeck_failed_attempts VALUES (3, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df', 1893542400000000, '{"workflowInstanceUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO public.statedeck_failed_attempts VALUES (4, '01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547', 1893628800000000, '{"workflowInstanceUuid":"01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
INSERT INTO public.statedeck_failed_attempts VALUES (5, '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', 1893628800000000, '{"workflowInstanceUuid":"01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z","executionUuid":"2582d16a-c653-4ddc-9938-949ef051b1eb"}');
INSERT INTO public.statedeck_failed_attempts VALUES (6, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df', 1893628800000000, '{"workflowInstanceUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
INSERT INTO public.statedeck_followers VALUES ('history rollup', 'statedeck_history', 20, '[]');
INSERT INTO public.statedeck_followers VALUES ('attempt rollup', 'statedeck_failed_attempts', 6, '[]');
INSERT INTO public.statedeck_followers VALUES ('search', 'statedeck_instances', 21, '[]');
INSERT INTO public.statedeck_guesses VALUES ('6382b3cc881412b77bfcaeed026001c00d9e3025e66c20f6e7e92f079851462a', '12ca17b49af2289436f303e0166030a21e525d266e209267433801a8fd4071a0', 1, 1893715200000000);
INSERT INTO public.statedeck_guesses VALUES ('6382b3cc881412b77bfcaeed026001c00d9e3025e66c20f6e7e92f079851462a', '', 1, 1893715200000000);
INSERT INTO public.statedeck_guesses VALUES ('', '12ca17b49af2289436f303e0166030a21e525d266e209267433801a8fd4071a0', 1, 1893715200000000);
INSERT INTO public.statedeck_history VALUES (1, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df', 1893456000000000, '{"uuid":"2d1ddf4f-eece-4a16-9914-d281fd1ce4b6","transitionUuid":"5bfc3ab0-50ee-40e7-bbbc-438a16d83a8e","workflowInstanceUuid":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"spawn","durationMs":0.663}]}}');
INSERT INTO public.statedeck_history VALUES (2, '01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e', 1893456000000000, '{"uuid":"0bbbd98d-1404-451f-918e-74c500a69ff5","transitionUuid":"c58bbd88-78d5-446d-91b2-1731308d45c3","workflowInstanceUuid":"01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (3, '01a2e0e9-9cd7-7143-99eb-370d7a8ae45f', 1893456000000000, '{"uuid":"b6737d84-3e45-4626-91d2-6fbf085d5a38","transitionUuid":"680417a6-2306-4afc-aa83-76b6fb5cfdc7","workflowInstanceUuid":"01a2e0e9-9cd7-7143-99eb-370d7a8ae45f","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (4, '01a2e0e9-9cd7-7143-99eb-370d7a8ae45f', 1893456000000000, '{"uuid":"21b573eb-5b3c-45d4-aa50-1281e5b9585b","transitionUuid":"15d862c8-8b1a-43c8-9149-fcb52d7539c0","workflowInstanceUuid":"01a2e0e9-9cd7-7143-99eb-370d7a8ae45f","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (5, '01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e', 1893456000000000, '{"uuid":"7e648e36-2d1d-4644-9186-4b65273cab02","transitionUuid":"6060d2fd-38d6-44c2-8436-7939cf1a79d8","workflowInstanceUuid":"01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (6, '01a2e0e9-9d01-7a6d-99cf-26ee26e169b9', 1893715200000000, '{"uuid":"2381bbf4-588d-42e5-9939-5c7e509835b2","transitionUuid":"bf15fa51-d1ea-461e-ae15-6bbae0af9edb","workflowInstanceUuid":"01a2e0e9-9d01-7a6d-99cf-26ee26e169b9","workflowName":"order","fromState":"new","eventName":"Pay","toState":"paid","outcome":"success","commandResultsJson":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"triggerMetadata":{"via":"shop"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.013}],"subject":{"card":2}},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_history VALUES (7, '01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb', 1893715200000000, '{"uuid":"802aa93d-40da-4e29-955e-1ab138d3a1f0","transitionUuid":"b87870bc-4aa0-4dec-8c9d-4cae9acc2165","workflowInstanceUuid":"01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb","workflowName":"order","fromState":"new","eventName":"Pay","toState":"declined","outcome":"failure","commandResultsJson":[{"ok":true},{"ok":false,"code":"GATEWAY","metadata":{"mood":"poor"}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.012}]},"errorMessage":"GATEWAY"}');
INSERT INTO public.statedeck_history VALUES (8, '01a2e0e9-9d05-7a8a-80d8-318fd923b7af', 1893715200000000, '{"uuid":"8b1ac7f2-7c37-4823-9925-f672e70992b3","transitionUuid":"1f75ed94-1410-41c8-a64a-5410f4248ff4","workflowInstanceUuid":"01a2e0e9-9d05-7a8a-80d8-318fd923b7af","workflowName":"order","fromState":"new","eventName":"Pay","toState":"new","outcome":"guard-rejected","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":0,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":false}]},"rejectedBy":"allowed"}');
INSERT INTO public.statedeck_history VALUES (9, '01a2e0e9-9d0c-7050-a27d-2580379ef1a5', 1893715200000000, '{"uuid":"6f0a9d93-57f9-4acd-9dba-c7e26f89e408","transitionUuid":"0e472172-fa81-444e-ae41-c0129292906e","workflowInstanceUuid":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.357}]}}');
INSERT INTO public.statedeck_history VALUES (10, '01a2e0e9-9d0d-7432-bf5e-b758b35536c0', 1893715200000000, '{"uuid":"abeb5ee5-c4c5-48fb-b31f-428e4edc23b3","transitionUuid":"1b53416d-bffc-47a8-8c9b-cf0dbd7e1966","workflowInstanceUuid":"01a2e0e9-9d0d-7432-bf5e-b758b35536c0","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (11, '01a2e0e9-9d0d-7352-8c93-5141010cad25', 1893715200000000, '{"uuid":"c4440e25-f51c-4222-aaa2-a0bd86d26059","transitionUuid":"b56e330f-40a7-4c76-aa17-8b33f90eefdc","workflowInstanceUuid":"01a2e0e9-9d0d-7352-8c93-5141010cad25","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (12, '01a2e0e9-9d0d-7352-8c93-5141010cad25', 1893715200000000, '{"uuid":"d64770b5-26fc-449c-917b-30cefd65d816","transitionUuid":"6745e859-b2bf-4f4f-bbc6-495515e10eda","workflowInstanceUuid":"01a2e0e9-9d0d-7352-8c93-5141010cad25","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (13, '01a2e0e9-9d13-775a-b392-a71684707224', 1893715200000000, '{"uuid":"2d6b1e67-a92f-4ba7-9d8e-c5f909973085","transitionUuid":"c13e858a-6752-4679-bb35-925f950e0d08","workflowInstanceUuid":"01a2e0e9-9d13-775a-b392-a71684707224","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.357}]}}');
INSERT INTO public.statedeck_history VALUES (14, '01a2e0e9-9d15-7da4-bff5-24d57276baa9', 1893715200000000, '{"uuid":"2a6b9986-381a-4f9f-b7c3-9661d66930ea","transitionUuid":"c99481de-8541-490a-8883-e9ff4a1db6c2","workflowInstanceUuid":"01a2e0e9-9d15-7da4-bff5-24d57276baa9","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (15, '01a2e0e9-9d15-7720-9997-6e939f9eb425', 1893715200000000, '{"uuid":"5ee5b3c0-9a26-4180-9d7b-b096a2d464e5","transitionUuid":"db3b6dca-99e4-4369-bfd6-3002041f2439","workflowInstanceUuid":"01a2e0e9-9d15-7720-9997-6e939f9eb425","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO public.statedeck_history VALUES (16, '01a2e0e9-9d15-7720-9997-6e939f9eb425', 1893715200000000, '{"uuid":"c923d780-ded9-4aa3-bb61-42a2772ea155","transitionUuid":"2bfb1c46-efa5-470e-880f-ced880975776","workflowInstanceUuid":"01a2e0e9-9d15-7720-9997-6e939f9eb425","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (17, '01a2e0e9-9d15-7da4-bff5-24d57276baa9', 1893715200000000, '{"uuid":"08b6769f-9464-4d3e-9136-36bb98c05daf","transitionUuid":"4540a298-5525-46f5-9dd6-a8596885defb","workflowInstanceUuid":"01a2e0e9-9d15-7da4-bff5-24d57276baa9","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO public.statedeck_history VALUES (18, '01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb', 1893715200000000, '{"uuid":"4bfaf020-fcac-4822-bbc6-b31a936d02a4","transitionUuid":"ed23383e-ac50-4f82-bbd9-2e641e7c77f5","workflowInstanceUuid":"01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb","workflowName":"order","fromState":"declined","eventName":"$migrated","toState":"declined","outcome":"success","commandResultsJson":[],"triggerMetadata":{"source":"migration","fromVersion":1,"toVersion":2},"definitionVersion":2,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_history VALUES (19, '01a2e0e9-9d08-7d2a-84c5-7457f2bb639f', 1893715200000000, '{"uuid":"8665673c-afc6-4c5f-b360-8cb36d5fcda4","transitionUuid":"bb4be9df-9f2d-4ea6-a6c3-45684894fd9d","workflowInstanceUuid":"01a2e0e9-9d08-7d2a-84c5-7457f2bb639f","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.045,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_history VALUES (20, '01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513', 1893715200000000, '{"uuid":"b4317e26-75b4-4efb-bbe8-549c9ab8c5e7","transitionUuid":"de2dd4a8-2730-42b7-bb89-9e56a2674906","workflowInstanceUuid":"01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.03,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
INSERT INTO public.statedeck_instances VALUES (4, '01a2e0e9-9cd7-7143-99eb-370d7a8ae45f', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{}', '{"n":1,"reserved":1}', NULL, NULL, NULL, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df', 0, 1, '{"parent":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (5, '01a2e0e9-9cd8-7ff9-805f-0bc83d6e1d0e', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{}', '{"n":2,"reserved":1}', NULL, NULL, NULL, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df', 0, 1, '{"parent":"01a2e0e9-9cd5-7107-ae07-e7e04720e2df","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (6, '01a2e0e9-9cef-76aa-99f1-c43301f1d5bb', 'scheduled-2030-01-01T08:00Z', 'report', 'done', 0, 1, NULL, NULL, NULL, 1893542400000000, 1893542400000000, 1893542400000000, NULL, '{"scheduledFor":"2030-01-01T08:00:00+00:00","missedSince":null}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (1, '01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547', 'parked timeout', 'order', 'new', 0, 1, 1893542400000000, NULL, 1893628800000000, 1893456000000000, 1893456000000000, 1893456000000000, '{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"}', '{"region":"eu"}', '{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', '8d198d23e40fdb4adae5', 1893628800000000, '[[["parked","order","new","Expire","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",true]]', NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (2, '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7', 'parked execution', 'order', 'new', 0, 1, 1893542400000000, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{"region":"eu"}', '{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', '8730aefe051485e53334', 1893628800000000, '[[["parked_execution","order","new","Pay","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]', NULL, NULL, NULL, '{"execution":"2582d16a-c653-4ddc-9938-949ef051b1eb","executionSnag":{"kind":"parked_execution","event":"Pay","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO public.statedeck_instances VALUES (3, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df', 'parked join', 'order', 'shipping', 1, 1, NULL, NULL, NULL, 1893456000000000, 1893456000000000, 1893456000000000, NULL, '{"region":"eu"}', '{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', '38234e98c0ab1e55832b', 1893628800000000, '[[["parked_join","order","shipping","Shipped","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]', NULL, NULL, NULL, '{"joinRetry":{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"},"joinSnag":{"kind":"parked_join","event":"Shipped","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO public.statedeck_instances VALUES (7, '01a2e0e9-9cfb-74a6-91ca-40a3569001af', 'scheduled-2030-01-02T08:00Z', 'report', 'done', 0, 1, NULL, NULL, NULL, 1893628800000000, 1893628800000000, 1893628800000000, NULL, '{"scheduledFor":"2030-01-02T08:00:00+00:00","missedSince":null}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (8, '01a2e0e9-9d00-7807-a62b-4ca5caef3e06', 'scheduled-2030-01-03T08:00Z', 'report', 'done', 0, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"scheduledFor":"2030-01-03T08:00:00+00:00","missedSince":null}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (9, '01a2e0e9-9d01-7a6d-99cf-26ee26e169b9', 'paid', 'order', 'paid', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (11, '01a2e0e9-9d05-7a8a-80d8-318fd923b7af', 'barred', 'order', 'new', 0, 1, 1893801600000000, 1893801600000000, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (14, '01a2e0e9-9d0c-7050-a27d-2580379ef1a5', 'half shipped', 'order', 'shipping', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (16, '01a2e0e9-9d0d-7432-bf5e-b758b35536c0', NULL, 'parcel', 'sent', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":2,"reserved":1}', NULL, NULL, NULL, '01a2e0e9-9d0c-7050-a27d-2580379ef1a5', 0, 0, '{"parent":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","generation":1}');
INSERT INTO public.statedeck_instances VALUES (15, '01a2e0e9-9d0d-7352-8c93-5141010cad25', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":1,"reserved":1}', NULL, NULL, NULL, '01a2e0e9-9d0c-7050-a27d-2580379ef1a5', 0, 1, '{"parent":"01a2e0e9-9d0c-7050-a27d-2580379ef1a5","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (17, '01a2e0e9-9d13-775a-b392-a71684707224', 'woken', 'order', 'shipping', 1, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (18, '01a2e0e9-9d15-7720-9997-6e939f9eb425', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":1,"reserved":1}', NULL, NULL, NULL, '01a2e0e9-9d13-775a-b392-a71684707224', 0, 1, '{"parent":"01a2e0e9-9d13-775a-b392-a71684707224","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (19, '01a2e0e9-9d15-7da4-bff5-24d57276baa9', NULL, 'parcel', 'home', 2, 1, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{}', '{"n":2,"reserved":1}', NULL, NULL, NULL, '01a2e0e9-9d13-775a-b392-a71684707224', 0, 1, '{"parent":"01a2e0e9-9d13-775a-b392-a71684707224","generation":1,"hasEnded":true}');
INSERT INTO public.statedeck_instances VALUES (20, '01a2e0e9-9d1b-7a67-a6d4-5e1db7681577', 'leased', 'order', 'new', 0, 1, 1893801600000000, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, '{"execution":"e1831b23-4eff-4020-8856-bc759d56e130"}');
INSERT INTO public.statedeck_instances VALUES (21, '01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e', 'pending', 'order', 'new', 0, 1, 1893801600000000, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}', NULL, NULL, NULL, NULL, NULL, NULL, '{"execution":"2a61e4f7-9b24-4070-91c1-ccc04aafa4f5"}');
INSERT INTO public.statedeck_instances VALUES (10, '01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb', 'declined', 'order', 'declined', 2, 2, NULL, NULL, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}', '4b3d1df86692ccaafaf6', 1893715200000000, '[[["failed","order",null,null,"charge","GATEWAY"],"2030-01-04T00:00:00Z","GATEWAY",false]]', NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (13, '01a2e0e9-9d08-7d2a-84c5-7457f2bb639f', 'cancelled', 'order', 'new', 1, 1, 1893801600000000, 1893801600000000, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_instances VALUES (12, '01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513', 'waiting', 'order', 'new', 2, 1, 1925251200000000, 1925251200000000, NULL, 1893715200000000, 1893715200000000, 1893715200000000, NULL, '{"region":"eu"}', '{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 1, '01a2e0e9-9cd0-7cd8-bf01-7c4f8a311547');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 2, '01a2e0e9-9cd2-7af8-91ea-2f61ae8ab8c7');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 3, '01a2e0e9-9cd5-7107-ae07-e7e04720e2df');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 9, '01a2e0e9-9d01-7a6d-99cf-26ee26e169b9');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 10, '01a2e0e9-9d04-7b3d-ae57-d137d0cc83bb');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 11, '01a2e0e9-9d05-7a8a-80d8-318fd923b7af');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 12, '01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 13, '01a2e0e9-9d08-7d2a-84c5-7457f2bb639f');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 14, '01a2e0e9-9d0c-7050-a27d-2580379ef1a5');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 17, '01a2e0e9-9d13-775a-b392-a71684707224');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 20, '01a2e0e9-9d1b-7a67-a6d4-5e1db7681577');
INSERT INTO public.statedeck_metadata_index VALUES (-7433483785441334336, 21, '01a2e0e9-9d20-7b6d-a2da-ca4c4c261c8e');
INSERT INTO public.statedeck_metadata_index VALUES (-4799641695232649578, 8, '01a2e0e9-9d00-7807-a62b-4ca5caef3e06');
INSERT INTO public.statedeck_metadata_index VALUES (185223920070263807, 6, '01a2e0e9-9cef-76aa-99f1-c43301f1d5bb');
INSERT INTO public.statedeck_metadata_index VALUES (185223920070263807, 7, '01a2e0e9-9cfb-74a6-91ca-40a3569001af');
INSERT INTO public.statedeck_metadata_index VALUES (185223920070263807, 8, '01a2e0e9-9d00-7807-a62b-4ca5caef3e06');
INSERT INTO public.statedeck_metadata_index VALUES (2126412095866164290, 7, '01a2e0e9-9cfb-74a6-91ca-40a3569001af');
INSERT INTO public.statedeck_metadata_index VALUES (4923187714582228197, 6, '01a2e0e9-9cef-76aa-99f1-c43301f1d5bb');
INSERT INTO public.statedeck_metadata_index VALUES (-6326040704398976454, 0, '');
INSERT INTO public.statedeck_metadata_index VALUES (972003504239165508, 0, '');
INSERT INTO public.statedeck_metadata_index VALUES (-3025698071954754645, 0, '');
INSERT INTO public.statedeck_receipts VALUES ('01a2e0e9-9d01-7a6d-99cf-26ee26e169b9', 'pay', '{"workflowInstanceUuid":"01a2e0e9-9d01-7a6d-99cf-26ee26e169b9","key":"pay","fingerprint":"print","eventName":"Pay","result":{"outcome":"success","fromState":"new","toState":"paid","commandResults":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"historyUuid":"2381bbf4-588d-42e5-9939-5c7e509835b2"}}');
INSERT INTO public.statedeck_receipts VALUES ('01a2e0e9-9d08-7d2a-84c5-7457f2bb639f', 'statedeck-batch:1:5', '{"workflowInstanceUuid":"01a2e0e9-9d08-7d2a-84c5-7457f2bb639f","key":"statedeck-batch:1:5","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"8665673c-afc6-4c5f-b360-8cb36d5fcda4"}}');
INSERT INTO public.statedeck_receipts VALUES ('01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513', 'statedeck-batch:1:6', '{"workflowInstanceUuid":"01a2e0e9-9d07-7fc4-aa1c-9cdac4a9b513","key":"statedeck-batch:1:6","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"b4317e26-75b4-4efb-bbe8-549c9ab8c5e7"}}');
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
INSERT INTO public.statedeck_schedules VALUES ('report', '{"version":1,"settled":"2030-01-03T08:00:00Z","pause":{"at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record"},"lastRun":{"scheduledFor":"2030-01-03T08:00:00Z","startedAt":"2030-01-04T00:00:00Z","uuid":"01a2e0e9-9d00-7807-a62b-4ca5caef3e06","missedSince":null},"failure":null}');
INSERT INTO public.statedeck_sessions VALUES ('7938dcf1a9f00d1b6f6f8ef89e08fe4520efcd0a85ecda8ff43ecec865ddc6f4', 'ada', 1893715200000000);
INSERT INTO public.statedeck_settings VALUES ('session_key', 'ErjDzrU9-yoqnNHn4tR4dba7aYoFesVgELcIi1bofZI');
INSERT INTO public.statedeck_start_spans VALUES (0, 1893456000000000, 1893715200000000);
INSERT INTO public.statedeck_tokens VALUES ('fixture', '0c5063c7cd77b3bfe5c53dc4390cf8156e11da62585a8633b168c928a19ec4d2', 'admin', 1893715200000000, 'ada', NULL);
INSERT INTO public.statedeck_users VALUES ('ada', 'ada', 'admin', 'scrypt:32768:8:1$qe10XWNAYE3pjUn1$4e2d5692f2d50deabe854066e96e57d8c64125398ce3e7127f698de133f7f41cceedcbab25d584ff4079accec66d1797cea6e981a18231a56ee25dbb9b5734ec', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('499756e7-7595-4991-bf71-2167c3c1c3a8', '01a2e0e9-9d0c-7050-a27d-2580379ef1a5', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('0b307721-59da-4a4f-843d-556192b77df7', '01a2e0e9-9d0c-7050-a27d-2580379ef1a5', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('b6d369e4-956f-41f0-84d5-a5d85de431df', '01a2e0e9-9d13-775a-b392-a71684707224', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('f0c5c30b-b751-4291-b3f9-1b02f97a40f2', '01a2e0e9-9d13-775a-b392-a71684707224', 1893715200000000);
INSERT INTO public.statedeck_wakeups VALUES ('25bdba8d-193b-4eb1-ae97-43909da5cc46', '01a2e0e9-9d13-775a-b392-a71684707224', 1893715200000000);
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
