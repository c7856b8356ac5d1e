BEGIN TRANSACTION;
CREATE TABLE statedeck_alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT statedeck_alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "statedeck_alembic_version" VALUES('0001');
CREATE TABLE statedeck_audit (
	id INTEGER NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	action TEXT, 
	actor TEXT, 
	workflow_name TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_audit" VALUES(1,'',1893456000000000,'{"workflowInstanceUuid":"","action":"publish","detail":{"version":1},"createdAt":"2030-01-01T00:00:00Z","actor":"code","workflowName":"order"}','publish','code','order');
INSERT INTO "statedeck_audit" VALUES(2,'',1893456000000000,'{"workflowInstanceUuid":"","action":"publish","detail":{"version":1},"createdAt":"2030-01-01T00:00:00Z","actor":"code","workflowName":"parcel"}','publish','code','parcel');
INSERT INTO "statedeck_audit" VALUES(3,'',1893456000000000,'{"workflowInstanceUuid":"","action":"publish","detail":{"version":1},"createdAt":"2030-01-01T00:00:00Z","actor":"code","workflowName":"report"}','publish','code','report');
INSERT INTO "statedeck_audit" VALUES(4,'01a2e0e9-9715-72a4-aa46-2b9f031f3d53',1893715200000000,'{"workflowInstanceUuid":"01a2e0e9-9715-72a4-aa46-2b9f031f3d53","action":"postpone","detail":{"from":"2030-01-05T00:00:00+00:00","to":"2031-01-04T00:00:00+00:00"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"waiting"}','postpone','ada','order');
INSERT INTO "statedeck_audit" VALUES(5,'01a2e0e9-9716-7e5b-951d-b95267f86958',1893715200000000,'{"workflowInstanceUuid":"01a2e0e9-9716-7e5b-951d-b95267f86958","action":"cancel","detail":{"execution":"4029f267-d844-40ef-aacf-92ba1eed1803","event":"Pay"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"cancelled"}','cancel','ada','order');
INSERT INTO "statedeck_audit" VALUES(6,'',1893715200000000,'{"workflowInstanceUuid":"","action":"publish","detail":{"version":2},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"The second","workflowName":"order"}','publish','ada','order');
INSERT INTO "statedeck_audit" VALUES(7,'',1893715200000000,'{"workflowInstanceUuid":"","action":"batch-create","detail":{"action":"send","event":"Note","queue":false},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","batchId":"1"}','batch-create','ada','order');
INSERT INTO "statedeck_audit" VALUES(8,'',1893715200000000,'{"workflowInstanceUuid":"","action":"batch-try","detail":{"left":12,"count":2,"rate":null,"stopAfter":20},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","batchId":"1"}','batch-try','ada','order');
INSERT INTO "statedeck_audit" VALUES(9,'',1893715200000000,'{"workflowInstanceUuid":"","action":"pause_schedule","detail":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"report"}','pause_schedule','ada','report');
INSERT INTO "statedeck_audit" VALUES(10,'',1893715200000000,'{"workflowInstanceUuid":"","action":"add_user","detail":{"name":"ada","role":"admin"},"createdAt":"2030-01-04T00:00:00Z"}','add_user',NULL,NULL);
INSERT INTO "statedeck_audit" VALUES(11,'',1893715200000000,'{"workflowInstanceUuid":"","action":"sign_in","detail":{"address":"127.0.0.1"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}','sign_in','ada',NULL);
INSERT INTO "statedeck_audit" VALUES(12,'',1893715200000000,'{"workflowInstanceUuid":"","action":"create_token","detail":{"name":"fixture","role":"admin","owner":"ada"},"createdAt":"2030-01-04T00:00:00Z"}','create_token',NULL,NULL);
CREATE TABLE statedeck_batch_items (
	batch_id BIGINT NOT NULL, 
	position BIGINT NOT NULL, 
	uuid TEXT NOT NULL, 
	business_key TEXT, 
	state TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	forecast TEXT NOT NULL, 
	result TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (batch_id, position)
);
INSERT INTO "statedeck_batch_items" VALUES(1,1,'01a2e0e9-9727-7238-aef4-29d0434fe31f','pending','new',0,'skipped','pending','It is busy with a queued event.');
INSERT INTO "statedeck_batch_items" VALUES(1,2,'01a2e0e9-9724-781b-ae29-0cf5794e8032','leased','new',0,'skipped','pending','It is busy with a queued event.');
INSERT INTO "statedeck_batch_items" VALUES(1,3,'01a2e0e9-971e-7db2-95d8-e5369f12cbd5','woken','shipping',1,'cannot','pending','State "shipping" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,4,'01a2e0e9-9719-7e67-b3f8-7d02964bd5c1','half shipped','shipping',1,'cannot','pending','State "shipping" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,5,'01a2e0e9-9716-7e5b-951d-b95267f86958','cancelled','new',0,'applies','success','Stayed in "new".');
INSERT INTO "statedeck_batch_items" VALUES(1,6,'01a2e0e9-9715-72a4-aa46-2b9f031f3d53','waiting','new',1,'applies','success','Stayed in "new".');
INSERT INTO "statedeck_batch_items" VALUES(1,7,'01a2e0e9-9713-7c5c-b3b3-25f94c9de8f4','barred','new',0,'applies','pending','');
INSERT INTO "statedeck_batch_items" VALUES(1,8,'01a2e0e9-9712-7361-8cff-a01cf507d4ae','declined','declined',2,'cannot','pending','State "declined" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,9,'01a2e0e9-9710-7131-91ce-73653017398b','paid','paid',1,'cannot','pending','State "paid" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,10,'01a2e0e9-96f3-7688-919a-12f3a8b63b09','parked join','shipping',1,'cannot','pending','State "shipping" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,11,'01a2e0e9-96f0-7359-84cb-81d00ceb1b90','parked execution','new',0,'skipped','pending','It is busy with a queued event.');
INSERT INTO "statedeck_batch_items" VALUES(1,12,'01a2e0e9-96f0-7686-bbeb-feaeab195387','parked timeout','new',0,'applies','pending','');
CREATE TABLE statedeck_batches (
	id INTEGER NOT NULL, 
	idempotency_key TEXT, 
	needs_worker BOOLEAN NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_batches" VALUES(1,NULL,0,'{"id":1,"plan":{"action":"send","event":"Note","subject":{"text":"In a batch"},"queue":false},"selection":{"search":{"workflow":"order"}},"reason":"For the record","log":[{"action":"create","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"action":"send","event":"Note","queue":false}},{"action":"try","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"left":12,"count":2,"rate":null,"stopAfter":20}}],"status":"tried","total":12,"forecasts":{"applies":4,"due":0,"unknown":0,"rejected":0,"cannot":5,"skipped":3,"pending":0},"results":{"success":2,"queued":0,"rejected":0,"error-route":0,"crashed":0,"skipped":0,"pending":10},"places":[["order",1,"shipping"],["order",1,"new"],["order",1,"paid"],["order",2,"declined"]],"freezeCursor":null,"previewedTo":0,"searchedTo":null,"runner":"ada","rate":null,"stopAfter":20,"trialLeft":0,"recent":[false,false],"isSending":false,"missingHandlers":[],"retriedAs":null}');
CREATE TABLE statedeck_census (
	stale_at BIGINT NOT NULL, 
	record TEXT NOT NULL
);
INSERT INTO "statedeck_census" VALUES(1799069737189478,'{"counted_at":"2030-01-04T00:00:00Z","workflows":{"order":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[2,"declined",true,1,"2030-01-04T00:00:00Z",0],[1,"new",true,7,"2030-01-01T00:00:00Z",0],[1,"paid",false,1,"2030-01-04T00:00:00Z",0],[1,"shipping",true,3,"2030-01-01T00:00:00Z",0]],"shares":[[["parked_join","order","shipping","Shipped","charge","ConnectionError"],1,"shipping",1,"2030-01-03T00:00:00Z","The gateway is down."],[["failed","order",null,null,"charge","GATEWAY"],2,"declined",1,"2030-01-04T00:00:00Z","GATEWAY"],[["parked_execution","order","new","Pay","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."],[["parked","order","new","Expire","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."]]},"parcel":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"home",false,5,"2030-01-01T00:00:00Z",0],[1,"sent",true,1,"2030-01-04T00:00:00Z",0]],"shares":[]},"report":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"done",false,3,"2030-01-02T00:00:00Z",0]],"shares":[]}}}');
CREATE TABLE statedeck_checkpoints (
	id INTEGER NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	execution_uuid TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_checkpoints" VALUES(1,'01a2e0e9-96f4-7bbc-80a6-897a92668fbd','0f2fdd20-695b-443f-a2d3-6a5ba65edb6a','{"executionUuid":"0f2fdd20-695b-443f-a2d3-6a5ba65edb6a","workflowInstanceUuid":"01a2e0e9-96f4-7bbc-80a6-897a92668fbd","name":"reserve","result":{"ok":true},"durationMs":0.005,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(2,'01a2e0e9-96f0-7359-84cb-81d00ceb1b90','539e7598-d06a-4603-8c99-e7979c4a418d','{"executionUuid":"539e7598-d06a-4603-8c99-e7979c4a418d","workflowInstanceUuid":"01a2e0e9-96f0-7359-84cb-81d00ceb1b90","name":"reserve","result":{"ok":true},"durationMs":0.004,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(3,'01a2e0e9-96f4-7038-80f1-5438bfbc1905','bed8c51f-430f-445d-80a9-f90a41935990','{"executionUuid":"bed8c51f-430f-445d-80a9-f90a41935990","workflowInstanceUuid":"01a2e0e9-96f4-7038-80f1-5438bfbc1905","name":"reserve","result":{"ok":true},"durationMs":0.004,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(4,'01a2e0e9-971a-733e-bb56-e2b0d12bbbe5','0ebf245c-cf64-4483-9dfd-80a8a94e693e','{"executionUuid":"0ebf245c-cf64-4483-9dfd-80a8a94e693e","workflowInstanceUuid":"01a2e0e9-971a-733e-bb56-e2b0d12bbbe5","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(5,'01a2e0e9-971a-7a9b-80f5-3469db840e85','8917cdec-b2dd-4b6d-9581-cede24fe97a0','{"executionUuid":"8917cdec-b2dd-4b6d-9581-cede24fe97a0","workflowInstanceUuid":"01a2e0e9-971a-7a9b-80f5-3469db840e85","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(6,'01a2e0e9-971f-7a20-ae08-a5bb808945cd','2f52606f-420d-45c1-ae09-1a9404d98bdb','{"executionUuid":"2f52606f-420d-45c1-ae09-1a9404d98bdb","workflowInstanceUuid":"01a2e0e9-971f-7a20-ae08-a5bb808945cd","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(7,'01a2e0e9-971f-79e1-80f6-d7f46f330c13','c81e5161-e5b0-4a84-aac7-34e491c01987','{"executionUuid":"c81e5161-e5b0-4a84-aac7-34e491c01987","workflowInstanceUuid":"01a2e0e9-971f-79e1-80f6-d7f46f330c13","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(8,'01a2e0e9-9724-781b-ae29-0cf5794e8032','d8e7c7cc-dc3a-4555-ae88-9024e673af27','{"executionUuid":"d8e7c7cc-dc3a-4555-ae88-9024e673af27","workflowInstanceUuid":"01a2e0e9-9724-781b-ae29-0cf5794e8032","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
CREATE TABLE statedeck_creations (
	instance_uuid TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (instance_uuid)
);
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-96f0-7686-bbeb-feaeab195387','{"workflowInstanceUuid":"01a2e0e9-96f0-7686-bbeb-feaeab195387","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-96f0-7359-84cb-81d00ceb1b90','{"workflowInstanceUuid":"01a2e0e9-96f0-7359-84cb-81d00ceb1b90","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-96f3-7688-919a-12f3a8b63b09','{"workflowInstanceUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-96f4-7bbc-80a6-897a92668fbd','{"workflowInstanceUuid":"01a2e0e9-96f4-7bbc-80a6-897a92668fbd","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-96f4-7038-80f1-5438bfbc1905','{"workflowInstanceUuid":"01a2e0e9-96f4-7038-80f1-5438bfbc1905","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9704-76b3-80a7-55dd3c816b59','{"workflowInstanceUuid":"01a2e0e9-9704-76b3-80a7-55dd3c816b59","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-02T00:00:00Z","actor":"schedule"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-970d-71ce-91d7-28cf4144d749','{"workflowInstanceUuid":"01a2e0e9-970d-71ce-91d7-28cf4144d749","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-03T00:00:00Z","actor":"schedule"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-970f-7f85-a622-b5ffb153fa71','{"workflowInstanceUuid":"01a2e0e9-970f-7f85-a622-b5ffb153fa71","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-04T00:00:00Z","actor":"schedule"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9710-7131-91ce-73653017398b','{"workflowInstanceUuid":"01a2e0e9-9710-7131-91ce-73653017398b","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9712-7361-8cff-a01cf507d4ae','{"workflowInstanceUuid":"01a2e0e9-9712-7361-8cff-a01cf507d4ae","definitionVersion":1,"state":"new","context":{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9713-7c5c-b3b3-25f94c9de8f4','{"workflowInstanceUuid":"01a2e0e9-9713-7c5c-b3b3-25f94c9de8f4","definitionVersion":1,"state":"new","context":{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9715-72a4-aa46-2b9f031f3d53','{"workflowInstanceUuid":"01a2e0e9-9715-72a4-aa46-2b9f031f3d53","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9716-7e5b-951d-b95267f86958','{"workflowInstanceUuid":"01a2e0e9-9716-7e5b-951d-b95267f86958","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9719-7e67-b3f8-7d02964bd5c1','{"workflowInstanceUuid":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-971a-7a9b-80f5-3469db840e85','{"workflowInstanceUuid":"01a2e0e9-971a-7a9b-80f5-3469db840e85","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-971a-733e-bb56-e2b0d12bbbe5','{"workflowInstanceUuid":"01a2e0e9-971a-733e-bb56-e2b0d12bbbe5","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-971e-7db2-95d8-e5369f12cbd5','{"workflowInstanceUuid":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-971f-79e1-80f6-d7f46f330c13','{"workflowInstanceUuid":"01a2e0e9-971f-79e1-80f6-d7f46f330c13","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-971f-7a20-ae08-a5bb808945cd','{"workflowInstanceUuid":"01a2e0e9-971f-7a20-ae08-a5bb808945cd","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9724-781b-ae29-0cf5794e8032','{"workflowInstanceUuid":"01a2e0e9-9724-781b-ae29-0cf5794e8032","definitionVersion":1,"state":"new","context":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e0e9-9727-7238-aef4-29d0434fe31f','{"workflowInstanceUuid":"01a2e0e9-9727-7238-aef4-29d0434fe31f","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
CREATE TABLE statedeck_definitions (
	name TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (name, version)
);
INSERT INTO "statedeck_definitions" VALUES('order',1,'{"name":"order","version":1,"contentHash":"sha256:57066a9cf636fe4da8a7105b0c5840612100d50be76978398e6fcbcaf1bd4b75","source":"{\"name\":\"order\",\"initialState\":\"new\",\"states\":{\"new\":{\"events\":{\"Pay\":{\"guard\":{\"name\":\"allowed\"},\"commands\":[{\"name\":\"reserve\"},{\"name\":\"charge\"}],\"targetState\":\"paid\",\"errorState\":\"declined\"},\"Note\":{\"commands\":[{\"name\":\"note\",\"set\":{\"note\":\"subject.text\"}}],\"description\":\"Version 1\"},\"Expire\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"expired\",\"timeout\":{\"afterHours\":24}},\"Split\":{\"commands\":[{\"name\":\"spawn\",\"start\":{\"workflow\":\"parcel\",\"context\":{\"n\":\"item\"},\"forEach\":\"context.items\"}}],\"targetState\":\"shipping\"}}},\"declined\":{\"events\":{\"Again\":{\"targetState\":\"new\"}}},\"shipping\":{\"events\":{\"Shipped\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"paid\",\"join\":\"all\"}}},\"paid\":{},\"expired\":{}},\"version\":1}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO "statedeck_definitions" VALUES('parcel',1,'{"name":"parcel","version":1,"contentHash":"sha256:3f56854ab2046f240315ebc45fd6cb63d73665882b45de2c2424b46d6f2c852b","source":"{\"name\":\"parcel\",\"initialState\":\"packing\",\"states\":{\"packing\":{\"onEnter\":{\"commands\":[{\"name\":\"reserve\"}],\"targetState\":\"sent\"}},\"sent\":{\"events\":{\"Arrive\":{\"targetState\":\"home\"}}},\"home\":{}}}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO "statedeck_definitions" VALUES('report',1,'{"name":"report","version":1,"contentHash":"sha256:9333dd34e43d28ebda0f6641d9a39b2a8d1d75d92b49d27dd17232d4af1a8316","source":"{\"name\":\"report\",\"initialState\":\"done\",\"states\":{\"done\":{}},\"schedule\":{\"cron\":\"0 9 * * *\",\"timezone\":\"Europe/Paris\"}}","registeredAt":"2030-01-01T00:00:00Z","registeredBy":"code"}');
INSERT INTO "statedeck_definitions" VALUES('order',2,'{"name":"order","version":2,"contentHash":"sha256:549a5e1427fb1531a1d46dd1d8f026e2b8b206570719015c9114ec32ce70dec2","source":"{\"name\":\"order\",\"initialState\":\"new\",\"states\":{\"new\":{\"events\":{\"Pay\":{\"guard\":{\"name\":\"allowed\"},\"commands\":[{\"name\":\"reserve\"},{\"name\":\"charge\"}],\"targetState\":\"paid\",\"errorState\":\"declined\"},\"Note\":{\"commands\":[{\"name\":\"note\",\"set\":{\"note\":\"subject.text\"}}],\"description\":\"Version 2\"},\"Expire\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"expired\",\"timeout\":{\"afterHours\":24}},\"Split\":{\"commands\":[{\"name\":\"spawn\",\"start\":{\"workflow\":\"parcel\",\"context\":{\"n\":\"item\"},\"forEach\":\"context.items\"}}],\"targetState\":\"shipping\"}}},\"declined\":{\"events\":{\"Again\":{\"targetState\":\"new\"}}},\"shipping\":{\"events\":{\"Shipped\":{\"commands\":[{\"name\":\"charge\"}],\"targetState\":\"paid\",\"join\":\"all\"}}},\"paid\":{},\"expired\":{}},\"version\":2}","registeredAt":"2030-01-04T00:00:00Z","registeredBy":"ada","note":"The second"}');
CREATE TABLE statedeck_draft_steps (
	draft_id TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	label TEXT NOT NULL, 
	is_drawable BOOLEAN NOT NULL, 
	created_at BIGINT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (draft_id, position)
);
INSERT INTO "statedeck_draft_steps" VALUES('6695b0a3b75c405f',0,'import',1,1893715200000000,'"{\n  \"name\": \"order\",\n  \"initialState\": \"new\",\n  \"states\": {\n    \"new\": {\n      \"events\": {\n        \"Pay\": {\n          \"guard\": {\n            \"name\": \"allowed\"\n          },\n          \"commands\": [\n            {\n              \"name\": \"reserve\"\n            },\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"errorState\": \"declined\"\n        },\n        \"Note\": {\n          \"commands\": [\n            {\n              \"name\": \"note\",\n              \"set\": {\n                \"note\": \"subject.text\"\n              }\n            }\n          ],\n          \"description\": \"Version 3\"\n        },\n        \"Expire\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"expired\",\n          \"timeout\": {\n            \"afterHours\": 24\n          }\n        },\n        \"Split\": {\n          \"commands\": [\n            {\n              \"name\": \"spawn\",\n              \"start\": {\n                \"workflow\": \"parcel\",\n                \"context\": {\n                  \"n\": \"item\"\n                },\n                \"forEach\": \"context.items\"\n              }\n            }\n          ],\n          \"targetState\": \"shipping\"\n        }\n      }\n    },\n    \"declined\": {\n      \"events\": {\n        \"Again\": {\n          \"targetState\": \"new\"\n        }\n      }\n    },\n    \"shipping\": {\n      \"events\": {\n        \"Shipped\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"join\": \"all\"\n        }\n      }\n    },\n    \"paid\": {},\n    \"expired\": {}\n  },\n  \"version\": 3\n}\n"');
CREATE TABLE statedeck_drafts (
	id TEXT NOT NULL, 
	name TEXT, 
	updated_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_drafts" VALUES('6695b0a3b75c405f','order',1893715200000000,'{"id":"6695b0a3b75c405f","revision":"8077671a88d65362","name":"order","updatedAt":"2030-01-04T00:00:00Z","updatedBy":"ada"}');
CREATE TABLE statedeck_executions (
	id INTEGER NOT NULL, 
	uuid TEXT NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	idempotency_key TEXT, 
	workflow_name TEXT NOT NULL, 
	definition_version BIGINT NOT NULL, 
	from_state TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	holds TEXT, 
	available_at BIGINT, 
	lease_until BIGINT, 
	progress TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_executions" VALUES(1,'539e7598-d06a-4603-8c99-e7979c4a418d','01a2e0e9-96f0-7359-84cb-81d00ceb1b90','pay','order',1,'new',6,'01a2e0e9-96f0-7359-84cb-81d00ceb1b90',NULL,NULL,'{"executionUuid":"539e7598-d06a-4603-8c99-e7979c4a418d","workflowInstanceUuid":"01a2e0e9-96f0-7359-84cb-81d00ceb1b90","status":"parked","revision":6,"availableAt":"2030-01-03T00:00:00Z","updatedAt":"2030-01-03T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":2,"lastError":"The gateway is down."}','{"uuid":"539e7598-d06a-4603-8c99-e7979c4a418d","workflowInstanceUuid":"01a2e0e9-96f0-7359-84cb-81d00ceb1b90","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","subject":{"card":1},"idempotencyKey":"pay"}');
INSERT INTO "statedeck_executions" VALUES(2,'0f2fdd20-695b-443f-a2d3-6a5ba65edb6a','01a2e0e9-96f4-7bbc-80a6-897a92668fbd',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"0f2fdd20-695b-443f-a2d3-6a5ba65edb6a","workflowInstanceUuid":"01a2e0e9-96f4-7bbc-80a6-897a92668fbd","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"7d8ac47d-b3b1-4222-99ab-fe6b07e53a46"}}','{"uuid":"0f2fdd20-695b-443f-a2d3-6a5ba65edb6a","workflowInstanceUuid":"01a2e0e9-96f4-7bbc-80a6-897a92668fbd","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(3,'bed8c51f-430f-445d-80a9-f90a41935990','01a2e0e9-96f4-7038-80f1-5438bfbc1905',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"bed8c51f-430f-445d-80a9-f90a41935990","workflowInstanceUuid":"01a2e0e9-96f4-7038-80f1-5438bfbc1905","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"203b45a5-3842-42fe-8806-e8289820ccea"}}','{"uuid":"bed8c51f-430f-445d-80a9-f90a41935990","workflowInstanceUuid":"01a2e0e9-96f4-7038-80f1-5438bfbc1905","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(4,'4029f267-d844-40ef-aacf-92ba1eed1803','01a2e0e9-9716-7e5b-951d-b95267f86958','pay','order',1,'new',1,NULL,NULL,NULL,'{"executionUuid":"4029f267-d844-40ef-aacf-92ba1eed1803","workflowInstanceUuid":"01a2e0e9-9716-7e5b-951d-b95267f86958","status":"cancelled","revision":1,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}','{"uuid":"4029f267-d844-40ef-aacf-92ba1eed1803","workflowInstanceUuid":"01a2e0e9-9716-7e5b-951d-b95267f86958","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO "statedeck_executions" VALUES(5,'8917cdec-b2dd-4b6d-9581-cede24fe97a0','01a2e0e9-971a-7a9b-80f5-3469db840e85',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"8917cdec-b2dd-4b6d-9581-cede24fe97a0","workflowInstanceUuid":"01a2e0e9-971a-7a9b-80f5-3469db840e85","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"a28678dd-6e73-4ed2-b767-93b73c912ab2"}}','{"uuid":"8917cdec-b2dd-4b6d-9581-cede24fe97a0","workflowInstanceUuid":"01a2e0e9-971a-7a9b-80f5-3469db840e85","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(6,'0ebf245c-cf64-4483-9dfd-80a8a94e693e','01a2e0e9-971a-733e-bb56-e2b0d12bbbe5',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"0ebf245c-cf64-4483-9dfd-80a8a94e693e","workflowInstanceUuid":"01a2e0e9-971a-733e-bb56-e2b0d12bbbe5","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"b2e96fb6-a9bb-4ea8-88cc-89464acf5337"}}','{"uuid":"0ebf245c-cf64-4483-9dfd-80a8a94e693e","workflowInstanceUuid":"01a2e0e9-971a-733e-bb56-e2b0d12bbbe5","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(7,'c81e5161-e5b0-4a84-aac7-34e491c01987','01a2e0e9-971f-79e1-80f6-d7f46f330c13',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"c81e5161-e5b0-4a84-aac7-34e491c01987","workflowInstanceUuid":"01a2e0e9-971f-79e1-80f6-d7f46f330c13","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"665147c4-d1eb-43d8-9d6e-86a593ee87f1"}}','{"uuid":"c81e5161-e5b0-4a84-aac7-34e491c01987","workflowInstanceUuid":"01a2e0e9-971f-79e1-80f6-d7f46f330c13","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(8,'2f52606f-420d-45c1-ae09-1a9404d98bdb','01a2e0e9-971f-7a20-ae08-a5bb808945cd',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"2f52606f-420d-45c1-ae09-1a9404d98bdb","workflowInstanceUuid":"01a2e0e9-971f-7a20-ae08-a5bb808945cd","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"e0844e20-796d-45ad-88ac-8b85b9900cec"}}','{"uuid":"2f52606f-420d-45c1-ae09-1a9404d98bdb","workflowInstanceUuid":"01a2e0e9-971f-7a20-ae08-a5bb808945cd","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(9,'d8e7c7cc-dc3a-4555-ae88-9024e673af27','01a2e0e9-9724-781b-ae29-0cf5794e8032','pay','order',1,'new',3,'01a2e0e9-9724-781b-ae29-0cf5794e8032',1893715200000000,1893715230000000,'{"executionUuid":"d8e7c7cc-dc3a-4555-ae88-9024e673af27","workflowInstanceUuid":"01a2e0e9-9724-781b-ae29-0cf5794e8032","status":"running","revision":3,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":1,"leaseToken":"cfbeedd3-23b1-447d-910d-ae349bffa52c","leaseUntil":"2030-01-04T00:00:30Z"}','{"uuid":"d8e7c7cc-dc3a-4555-ae88-9024e673af27","workflowInstanceUuid":"01a2e0e9-9724-781b-ae29-0cf5794e8032","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO "statedeck_executions" VALUES(10,'de0b501e-491d-4a7a-a272-3d60c7ef6017','01a2e0e9-9727-7238-aef4-29d0434fe31f','pay','order',1,'new',0,'01a2e0e9-9727-7238-aef4-29d0434fe31f',1893715200000000,NULL,'{"executionUuid":"de0b501e-491d-4a7a-a272-3d60c7ef6017","workflowInstanceUuid":"01a2e0e9-9727-7238-aef4-29d0434fe31f","status":"pending","revision":0,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}','{"uuid":"de0b501e-491d-4a7a-a272-3d60c7ef6017","workflowInstanceUuid":"01a2e0e9-9727-7238-aef4-29d0434fe31f","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
CREATE TABLE statedeck_failed_attempts (
	id INTEGER NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_failed_attempts" VALUES(1,'01a2e0e9-96f0-7686-bbeb-feaeab195387',1893542400000000,'{"workflowInstanceUuid":"01a2e0e9-96f0-7686-bbeb-feaeab195387","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO "statedeck_failed_attempts" VALUES(2,'01a2e0e9-96f0-7359-84cb-81d00ceb1b90',1893542400000000,'{"workflowInstanceUuid":"01a2e0e9-96f0-7359-84cb-81d00ceb1b90","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z","executionUuid":"539e7598-d06a-4603-8c99-e7979c4a418d"}');
INSERT INTO "statedeck_failed_attempts" VALUES(3,'01a2e0e9-96f3-7688-919a-12f3a8b63b09',1893542400000000,'{"workflowInstanceUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO "statedeck_failed_attempts" VALUES(4,'01a2e0e9-96f0-7686-bbeb-feaeab195387',1893628800000000,'{"workflowInstanceUuid":"01a2e0e9-96f0-7686-bbeb-feaeab195387","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
INSERT INTO "statedeck_failed_attempts" VALUES(5,'01a2e0e9-96f0-7359-84cb-81d00ceb1b90',1893628800000000,'{"workflowInstanceUuid":"01a2e0e9-96f0-7359-84cb-81d00ceb1b90","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z","executionUuid":"539e7598-d06a-4603-8c99-e7979c4a418d"}');
INSERT INTO "statedeck_failed_attempts" VALUES(6,'01a2e0e9-96f3-7688-919a-12f3a8b63b09',1893628800000000,'{"workflowInstanceUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
CREATE TABLE statedeck_followers (
	name TEXT NOT NULL, 
	table_name TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	gaps TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "statedeck_followers" VALUES('history rollup','statedeck_history',20,'[]');
INSERT INTO "statedeck_followers" VALUES('attempt rollup','statedeck_failed_attempts',6,'[]');
INSERT INTO "statedeck_followers" VALUES('search','statedeck_instances',21,'[]');
CREATE TABLE statedeck_guesses (
	name_hash TEXT NOT NULL, 
	source TEXT NOT NULL, 
	failures BIGINT NOT NULL, 
	last_at BIGINT NOT NULL, 
	PRIMARY KEY (name_hash, source)
);
INSERT INTO "statedeck_guesses" VALUES('6382b3cc881412b77bfcaeed026001c00d9e3025e66c20f6e7e92f079851462a','12ca17b49af2289436f303e0166030a21e525d266e209267433801a8fd4071a0',1,1893715200000000);
INSERT INTO "statedeck_guesses" VALUES('6382b3cc881412b77bfcaeed026001c00d9e3025e66c20f6e7e92f079851462a','',1,1893715200000000);
INSERT INTO "statedeck_guesses" VALUES('','12ca17b49af2289436f303e0166030a21e525d266e209267433801a8fd4071a0',1,1893715200000000);
CREATE TABLE statedeck_history (
	id INTEGER NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_history" VALUES(1,'01a2e0e9-96f3-7688-919a-12f3a8b63b09',1893456000000000,'{"uuid":"0fe79456-29c2-4564-8c58-d6ee7f29f883","transitionUuid":"f91d732f-4848-47ff-95a5-730b4389db46","workflowInstanceUuid":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"spawn","durationMs":0.286}]}}');
INSERT INTO "statedeck_history" VALUES(2,'01a2e0e9-96f4-7bbc-80a6-897a92668fbd',1893456000000000,'{"uuid":"7d8ac47d-b3b1-4222-99ab-fe6b07e53a46","transitionUuid":"7f20c68b-c754-4b52-bf55-832e2a7a2090","workflowInstanceUuid":"01a2e0e9-96f4-7bbc-80a6-897a92668fbd","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.005,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(3,'01a2e0e9-96f4-7038-80f1-5438bfbc1905',1893456000000000,'{"uuid":"203b45a5-3842-42fe-8806-e8289820ccea","transitionUuid":"e969e551-579a-4578-b714-e30b314d69c4","workflowInstanceUuid":"01a2e0e9-96f4-7038-80f1-5438bfbc1905","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.004,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(4,'01a2e0e9-96f4-7bbc-80a6-897a92668fbd',1893456000000000,'{"uuid":"cb0b29ed-05b5-4bc1-bf7f-e85e2f67cb5d","transitionUuid":"868be07e-e768-4c23-b75c-b087eef1e915","workflowInstanceUuid":"01a2e0e9-96f4-7bbc-80a6-897a92668fbd","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(5,'01a2e0e9-96f4-7038-80f1-5438bfbc1905',1893456000000000,'{"uuid":"cf731184-0da0-4bf1-9162-fabb04fa1880","transitionUuid":"aa2e0f03-2557-47cf-bf91-d3d5c56f329c","workflowInstanceUuid":"01a2e0e9-96f4-7038-80f1-5438bfbc1905","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(6,'01a2e0e9-9710-7131-91ce-73653017398b',1893715200000000,'{"uuid":"6aa78252-a433-498e-bb2e-cdbb3381cadd","transitionUuid":"d3836708-dcf2-40f5-8820-f9cd0cc1d6ab","workflowInstanceUuid":"01a2e0e9-9710-7131-91ce-73653017398b","workflowName":"order","fromState":"new","eventName":"Pay","toState":"paid","outcome":"success","commandResultsJson":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"triggerMetadata":{"via":"shop"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.004,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.018}],"subject":{"card":2}},"actor":"ada","reason":"For the record"}');
INSERT INTO "statedeck_history" VALUES(7,'01a2e0e9-9712-7361-8cff-a01cf507d4ae',1893715200000000,'{"uuid":"539e6b6c-f8ef-49c3-88e3-de48a8f0d856","transitionUuid":"93c9b1bf-e361-4bc3-a2e2-add0d7fd6c12","workflowInstanceUuid":"01a2e0e9-9712-7361-8cff-a01cf507d4ae","workflowName":"order","fromState":"new","eventName":"Pay","toState":"declined","outcome":"failure","commandResultsJson":[{"ok":true},{"ok":false,"code":"GATEWAY","metadata":{"mood":"poor"}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.019}]},"errorMessage":"GATEWAY"}');
INSERT INTO "statedeck_history" VALUES(8,'01a2e0e9-9713-7c5c-b3b3-25f94c9de8f4',1893715200000000,'{"uuid":"0dbf1ba4-e01d-4920-aae3-c2eefabc23f8","transitionUuid":"969dbd96-8731-4030-ae63-c3f996ae50bf","workflowInstanceUuid":"01a2e0e9-9713-7c5c-b3b3-25f94c9de8f4","workflowName":"order","fromState":"new","eventName":"Pay","toState":"new","outcome":"guard-rejected","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":0,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":false}]},"rejectedBy":"allowed"}');
INSERT INTO "statedeck_history" VALUES(9,'01a2e0e9-9719-7e67-b3f8-7d02964bd5c1',1893715200000000,'{"uuid":"2c582840-2362-47f1-aa2d-161f902ddeee","transitionUuid":"8e685783-bc26-4c61-95e4-2f07bcd7e755","workflowInstanceUuid":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.142}]}}');
INSERT INTO "statedeck_history" VALUES(10,'01a2e0e9-971a-733e-bb56-e2b0d12bbbe5',1893715200000000,'{"uuid":"b2e96fb6-a9bb-4ea8-88cc-89464acf5337","transitionUuid":"676eaaf8-4330-4028-8ca3-488894943e24","workflowInstanceUuid":"01a2e0e9-971a-733e-bb56-e2b0d12bbbe5","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(11,'01a2e0e9-971a-7a9b-80f5-3469db840e85',1893715200000000,'{"uuid":"a28678dd-6e73-4ed2-b767-93b73c912ab2","transitionUuid":"abd20430-f791-4848-a278-dc85b17d65bd","workflowInstanceUuid":"01a2e0e9-971a-7a9b-80f5-3469db840e85","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(12,'01a2e0e9-971a-7a9b-80f5-3469db840e85',1893715200000000,'{"uuid":"92e9e4df-2a24-48f2-84da-46db1ea9d44a","transitionUuid":"ea821b71-b41d-4f5d-bbb8-24b1f4cfd5e3","workflowInstanceUuid":"01a2e0e9-971a-7a9b-80f5-3469db840e85","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(13,'01a2e0e9-971e-7db2-95d8-e5369f12cbd5',1893715200000000,'{"uuid":"4d9c54db-3f42-43b3-959e-3df00c817647","transitionUuid":"287ef57b-586f-43e3-9152-63e550948801","workflowInstanceUuid":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.125}]}}');
INSERT INTO "statedeck_history" VALUES(14,'01a2e0e9-971f-7a20-ae08-a5bb808945cd',1893715200000000,'{"uuid":"e0844e20-796d-45ad-88ac-8b85b9900cec","transitionUuid":"c55d5671-85e7-45ea-b35b-f5ea62643324","workflowInstanceUuid":"01a2e0e9-971f-7a20-ae08-a5bb808945cd","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(15,'01a2e0e9-971f-79e1-80f6-d7f46f330c13',1893715200000000,'{"uuid":"665147c4-d1eb-43d8-9d6e-86a593ee87f1","transitionUuid":"35ef0420-73df-40be-aac9-f75f0f744fdc","workflowInstanceUuid":"01a2e0e9-971f-79e1-80f6-d7f46f330c13","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(16,'01a2e0e9-971f-79e1-80f6-d7f46f330c13',1893715200000000,'{"uuid":"3bb05de5-2067-41a4-9960-953fcce636ff","transitionUuid":"e4a203b4-bc06-48f8-b73e-3aa347e2fce2","workflowInstanceUuid":"01a2e0e9-971f-79e1-80f6-d7f46f330c13","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(17,'01a2e0e9-971f-7a20-ae08-a5bb808945cd',1893715200000000,'{"uuid":"636b0a36-fc8d-4692-aebe-cab05bb1926b","transitionUuid":"e32b4c6c-755f-4b27-9d5a-b1129a2bb097","workflowInstanceUuid":"01a2e0e9-971f-7a20-ae08-a5bb808945cd","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(18,'01a2e0e9-9712-7361-8cff-a01cf507d4ae',1893715200000000,'{"uuid":"0ba7d6b1-5e23-46eb-ae1c-08c01bb5ec61","transitionUuid":"928ca0a2-84a6-4822-aab4-d34ae7ff49fd","workflowInstanceUuid":"01a2e0e9-9712-7361-8cff-a01cf507d4ae","workflowName":"order","fromState":"declined","eventName":"$migrated","toState":"declined","outcome":"success","commandResultsJson":[],"triggerMetadata":{"source":"migration","fromVersion":1,"toVersion":2},"definitionVersion":2,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"},"actor":"ada","reason":"For the record"}');
INSERT INTO "statedeck_history" VALUES(19,'01a2e0e9-9716-7e5b-951d-b95267f86958',1893715200000000,'{"uuid":"caca7f61-6453-4ed2-9913-871956612f72","transitionUuid":"15d4420a-2053-4901-9131-e7cbea76f2a7","workflowInstanceUuid":"01a2e0e9-9716-7e5b-951d-b95267f86958","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.033,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
INSERT INTO "statedeck_history" VALUES(20,'01a2e0e9-9715-72a4-aa46-2b9f031f3d53',1893715200000000,'{"uuid":"cf41eaf3-73f4-44d1-a2e6-e2f1674d3c45","transitionUuid":"d327e95b-0d77-4d63-8007-1aa59a844199","workflowInstanceUuid":"01a2e0e9-9715-72a4-aa46-2b9f031f3d53","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.027,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
CREATE TABLE statedeck_instances (
	id INTEGER NOT NULL, 
	uuid TEXT NOT NULL, 
	business_key TEXT, 
	workflow_name TEXT NOT NULL, 
	current_state TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	definition_version BIGINT NOT NULL, 
	expires_at BIGINT, 
	due_at BIGINT, 
	parked_at BIGINT, 
	last_transition_at BIGINT NOT NULL, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	timeout_retry TEXT, 
	metadata TEXT NOT NULL, 
	context TEXT NOT NULL, 
	cause TEXT, 
	cause_at BIGINT, 
	troubles TEXT, 
	parent_uuid TEXT, 
	parent_round BIGINT, 
	has_ended BIGINT, 
	ties TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_instances" VALUES(1,'01a2e0e9-96f0-7686-bbeb-feaeab195387','parked timeout','order','new',0,1,1893542400000000,NULL,1893628800000000,1893456000000000,1893456000000000,1893456000000000,'{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"}','{"region":"eu"}','{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}','8d198d23e40fdb4adae5',1893628800000000,'[[["parked","order","new","Expire","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",true]]',NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(2,'01a2e0e9-96f0-7359-84cb-81d00ceb1b90','parked execution','order','new',0,1,1893542400000000,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{"region":"eu"}','{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}','8730aefe051485e53334',1893628800000000,'[[["parked_execution","order","new","Pay","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]',NULL,NULL,NULL,'{"execution":"539e7598-d06a-4603-8c99-e7979c4a418d","executionSnag":{"kind":"parked_execution","event":"Pay","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO "statedeck_instances" VALUES(3,'01a2e0e9-96f3-7688-919a-12f3a8b63b09','parked join','order','shipping',1,1,NULL,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{"region":"eu"}','{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}','38234e98c0ab1e55832b',1893628800000000,'[[["parked_join","order","shipping","Shipped","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]',NULL,NULL,NULL,'{"joinRetry":{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"},"joinSnag":{"kind":"parked_join","event":"Shipped","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO "statedeck_instances" VALUES(4,'01a2e0e9-96f4-7bbc-80a6-897a92668fbd',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{}','{"n":1,"reserved":1}',NULL,NULL,NULL,'01a2e0e9-96f3-7688-919a-12f3a8b63b09',0,1,'{"parent":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(5,'01a2e0e9-96f4-7038-80f1-5438bfbc1905',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{}','{"n":2,"reserved":1}',NULL,NULL,NULL,'01a2e0e9-96f3-7688-919a-12f3a8b63b09',0,1,'{"parent":"01a2e0e9-96f3-7688-919a-12f3a8b63b09","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(6,'01a2e0e9-9704-76b3-80a7-55dd3c816b59','scheduled-2030-01-01T08:00Z','report','done',0,1,NULL,NULL,NULL,1893542400000000,1893542400000000,1893542400000000,NULL,'{"scheduledFor":"2030-01-01T08:00:00+00:00","missedSince":null}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(7,'01a2e0e9-970d-71ce-91d7-28cf4144d749','scheduled-2030-01-02T08:00Z','report','done',0,1,NULL,NULL,NULL,1893628800000000,1893628800000000,1893628800000000,NULL,'{"scheduledFor":"2030-01-02T08:00:00+00:00","missedSince":null}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(8,'01a2e0e9-970f-7f85-a622-b5ffb153fa71','scheduled-2030-01-03T08:00Z','report','done',0,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"scheduledFor":"2030-01-03T08:00:00+00:00","missedSince":null}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(9,'01a2e0e9-9710-7131-91ce-73653017398b','paid','order','paid',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(10,'01a2e0e9-9712-7361-8cff-a01cf507d4ae','declined','order','declined',2,2,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}','4b3d1df86692ccaafaf6',1893715200000000,'[[["failed","order",null,null,"charge","GATEWAY"],"2030-01-04T00:00:00Z","GATEWAY",false]]',NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(11,'01a2e0e9-9713-7c5c-b3b3-25f94c9de8f4','barred','order','new',0,1,1893801600000000,1893801600000000,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(12,'01a2e0e9-9715-72a4-aa46-2b9f031f3d53','waiting','order','new',2,1,1925251200000000,1925251200000000,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(13,'01a2e0e9-9716-7e5b-951d-b95267f86958','cancelled','order','new',1,1,1893801600000000,1893801600000000,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(14,'01a2e0e9-9719-7e67-b3f8-7d02964bd5c1','half shipped','order','shipping',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(15,'01a2e0e9-971a-7a9b-80f5-3469db840e85',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":1,"reserved":1}',NULL,NULL,NULL,'01a2e0e9-9719-7e67-b3f8-7d02964bd5c1',0,1,'{"parent":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(16,'01a2e0e9-971a-733e-bb56-e2b0d12bbbe5',NULL,'parcel','sent',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":2,"reserved":1}',NULL,NULL,NULL,'01a2e0e9-9719-7e67-b3f8-7d02964bd5c1',0,0,'{"parent":"01a2e0e9-9719-7e67-b3f8-7d02964bd5c1","generation":1}');
INSERT INTO "statedeck_instances" VALUES(17,'01a2e0e9-971e-7db2-95d8-e5369f12cbd5','woken','order','shipping',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(18,'01a2e0e9-971f-79e1-80f6-d7f46f330c13',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":1,"reserved":1}',NULL,NULL,NULL,'01a2e0e9-971e-7db2-95d8-e5369f12cbd5',0,1,'{"parent":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(19,'01a2e0e9-971f-7a20-ae08-a5bb808945cd',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":2,"reserved":1}',NULL,NULL,NULL,'01a2e0e9-971e-7db2-95d8-e5369f12cbd5',0,1,'{"parent":"01a2e0e9-971e-7db2-95d8-e5369f12cbd5","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(20,'01a2e0e9-9724-781b-ae29-0cf5794e8032','leased','order','new',0,1,1893801600000000,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,'{"execution":"d8e7c7cc-dc3a-4555-ae88-9024e673af27"}');
INSERT INTO "statedeck_instances" VALUES(21,'01a2e0e9-9727-7238-aef4-29d0434fe31f','pending','order','new',0,1,1893801600000000,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,'{"execution":"de0b501e-491d-4a7a-a272-3d60c7ef6017"}');
CREATE TABLE statedeck_metadata_index (
	entry BIGINT NOT NULL, 
	instance_id BIGINT NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	PRIMARY KEY (entry, instance_id)
)
 WITHOUT ROWID

;
INSERT INTO "statedeck_metadata_index" VALUES(-6326040704398976454,0,'');
INSERT INTO "statedeck_metadata_index" VALUES(-3025698071954754645,0,'');
INSERT INTO "statedeck_metadata_index" VALUES(972003504239165508,0,'');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,2,'01a2e0e9-96f0-7359-84cb-81d00ceb1b90');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,1,'01a2e0e9-96f0-7686-bbeb-feaeab195387');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,3,'01a2e0e9-96f3-7688-919a-12f3a8b63b09');
INSERT INTO "statedeck_metadata_index" VALUES(185223920070263807,6,'01a2e0e9-9704-76b3-80a7-55dd3c816b59');
INSERT INTO "statedeck_metadata_index" VALUES(4923187714582228197,6,'01a2e0e9-9704-76b3-80a7-55dd3c816b59');
INSERT INTO "statedeck_metadata_index" VALUES(185223920070263807,7,'01a2e0e9-970d-71ce-91d7-28cf4144d749');
INSERT INTO "statedeck_metadata_index" VALUES(2126412095866164290,7,'01a2e0e9-970d-71ce-91d7-28cf4144d749');
INSERT INTO "statedeck_metadata_index" VALUES(-4799641695232649578,8,'01a2e0e9-970f-7f85-a622-b5ffb153fa71');
INSERT INTO "statedeck_metadata_index" VALUES(185223920070263807,8,'01a2e0e9-970f-7f85-a622-b5ffb153fa71');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,9,'01a2e0e9-9710-7131-91ce-73653017398b');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,10,'01a2e0e9-9712-7361-8cff-a01cf507d4ae');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,11,'01a2e0e9-9713-7c5c-b3b3-25f94c9de8f4');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,12,'01a2e0e9-9715-72a4-aa46-2b9f031f3d53');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,13,'01a2e0e9-9716-7e5b-951d-b95267f86958');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,14,'01a2e0e9-9719-7e67-b3f8-7d02964bd5c1');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,17,'01a2e0e9-971e-7db2-95d8-e5369f12cbd5');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,20,'01a2e0e9-9724-781b-ae29-0cf5794e8032');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,21,'01a2e0e9-9727-7238-aef4-29d0434fe31f');
CREATE TABLE statedeck_receipts (
	instance_uuid TEXT NOT NULL, 
	idempotency_key TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (instance_uuid, idempotency_key)
);
INSERT INTO "statedeck_receipts" VALUES('01a2e0e9-9710-7131-91ce-73653017398b','pay','{"workflowInstanceUuid":"01a2e0e9-9710-7131-91ce-73653017398b","key":"pay","fingerprint":"print","eventName":"Pay","result":{"outcome":"success","fromState":"new","toState":"paid","commandResults":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"historyUuid":"6aa78252-a433-498e-bb2e-cdbb3381cadd"}}');
INSERT INTO "statedeck_receipts" VALUES('01a2e0e9-9716-7e5b-951d-b95267f86958','statedeck-batch:1:5','{"workflowInstanceUuid":"01a2e0e9-9716-7e5b-951d-b95267f86958","key":"statedeck-batch:1:5","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"caca7f61-6453-4ed2-9913-871956612f72"}}');
INSERT INTO "statedeck_receipts" VALUES('01a2e0e9-9715-72a4-aa46-2b9f031f3d53','statedeck-batch:1:6','{"workflowInstanceUuid":"01a2e0e9-9715-72a4-aa46-2b9f031f3d53","key":"statedeck-batch:1:6","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"cf41eaf3-73f4-44d1-a2e6-e2f1674d3c45"}}');
CREATE TABLE statedeck_rollups (
	workflow_name TEXT NOT NULL, 
	seconds BIGINT NOT NULL, 
	start BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (workflow_name, seconds, start)
);
INSERT INTO "statedeck_rollups" VALUES('order',10800,1893456000,1,0,'{"1":[1,0,{"new":{"Split":{"shipping":1}}},{"new":{"0":1}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',43200,1893456000,1,0,'{"1":[1,0,{"new":{"Split":{"shipping":1}}},{"new":{"0":1}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',0,0,14,7,'{"1":[14,7,{"new":{"Split":{"shipping":3},"Pay":{"paid":1,"declined":1},"Note":{"new":2}}},{"new":{"0":5}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',10800,1893456000,2,0,'{"1":[2,0,{"packing":{"onEnter":{"sent":2}},"sent":{"Arrive":{"home":2}}},{"packing":{"0":2},"sent":{"0":2}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',43200,1893456000,2,0,'{"1":[2,0,{"packing":{"onEnter":{"sent":2}},"sent":{"Arrive":{"home":2}}},{"packing":{"0":2},"sent":{"0":2}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',0,0,5,0,'{"1":[5,0,{"packing":{"onEnter":{"sent":6}},"sent":{"Arrive":{"home":5}}},{"packing":{"0":6},"sent":{"0":5}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',60,1893715200,7,1,'{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',300,1893715200,7,1,'{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',1200,1893715200,7,1,'{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',10800,1893715200,7,1,'{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',43200,1893715200,7,1,'{"1":[7,1,{"new":{"Pay":{"paid":1,"declined":1},"Split":{"shipping":2},"Note":{"new":2}}},{"new":{"0":4}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',60,1893715200,3,0,'{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',300,1893715200,3,0,'{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',1200,1893715200,3,0,'{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',10800,1893715200,3,0,'{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO "statedeck_rollups" VALUES('parcel',43200,1893715200,3,0,'{"1":[3,0,{"packing":{"onEnter":{"sent":4}},"sent":{"Arrive":{"home":3}}},{"packing":{"0":4},"sent":{"0":3}}]}');
INSERT INTO "statedeck_rollups" VALUES('order',10800,1893542400,3,3,'{"1":[3,3,{},{}]}');
INSERT INTO "statedeck_rollups" VALUES('order',43200,1893542400,3,3,'{"1":[3,3,{},{}]}');
INSERT INTO "statedeck_rollups" VALUES('order',10800,1893628800,3,3,'{"1":[3,3,{},{}]}');
INSERT INTO "statedeck_rollups" VALUES('order',43200,1893628800,3,3,'{"1":[3,3,{},{}]}');
CREATE TABLE statedeck_scenarios (
	shelf TEXT NOT NULL, 
	name TEXT NOT NULL, 
	saved_at BIGINT NOT NULL, 
	scenario TEXT NOT NULL, 
	PRIMARY KEY (shelf, name)
);
INSERT INTO "statedeck_scenarios" VALUES('workflow:order','It is paid',1893715200000000,'{"name": "It is paid", "steps": [{"send": "Pay"}], "expect": {"state": "paid"}}');
CREATE TABLE statedeck_schedules (
	workflow_name TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (workflow_name)
);
INSERT INTO "statedeck_schedules" VALUES('report','{"version":1,"settled":"2030-01-03T08:00:00Z","pause":{"at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record"},"lastRun":{"scheduledFor":"2030-01-03T08:00:00Z","startedAt":"2030-01-04T00:00:00Z","uuid":"01a2e0e9-970f-7f85-a622-b5ffb153fa71","missedSince":null},"failure":null}');
CREATE TABLE statedeck_sessions (
	secret_hash TEXT NOT NULL, 
	folded_name TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (secret_hash)
);
INSERT INTO "statedeck_sessions" VALUES('536ef4eda1696ad9b72ec57f73454d794e5e65da40db5eccad01df33892b54de','ada',1893715200000000);
CREATE TABLE statedeck_settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "statedeck_settings" VALUES('session_key','JSaMQrf0MxUNuka9NB7nmCXjePn1PItOoTrhOr50_fk');
CREATE TABLE statedeck_start_spans (
	span BIGINT NOT NULL, 
	earliest BIGINT NOT NULL, 
	latest BIGINT NOT NULL, 
	PRIMARY KEY (span)
)
 WITHOUT ROWID

;
INSERT INTO "statedeck_start_spans" VALUES(0,1893456000000000,1893715200000000);
CREATE TABLE statedeck_tokens (
	name TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	owner TEXT, 
	created_by TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "statedeck_tokens" VALUES('fixture','e6a2871374cacbc04afc9594032e0cc20e17909db758f80a8a22ed1a5ad2fc92','admin',1893715200000000,'ada',NULL);
CREATE TABLE statedeck_users (
	folded_name TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	password_hash TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (folded_name)
);
INSERT INTO "statedeck_users" VALUES('ada','ada','admin','scrypt:32768:8:1$UZWmZYB2ddpulHDM$6fb9911ec088ffa9eddf8eddd1cb46f7077a740ac238be92a1092b39a36522d9f17ba4619e7cf17dc1d451f9f5a5034c2619999f10ccd79c1416299332fcb898',1893715200000000);
CREATE TABLE statedeck_wakeups (
	uuid TEXT NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	due_at BIGINT NOT NULL, 
	PRIMARY KEY (uuid)
);
INSERT INTO "statedeck_wakeups" VALUES('81d05c03-989e-4461-bbe4-5189a65cf5fd','01a2e0e9-9719-7e67-b3f8-7d02964bd5c1',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('264fa97f-3d4a-4a5c-b7f4-6ec7f3b4d3d6','01a2e0e9-9719-7e67-b3f8-7d02964bd5c1',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('020dfbf5-58ee-440b-8498-04adbb39df77','01a2e0e9-971e-7db2-95d8-e5369f12cbd5',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('b10ce210-6c83-4ec5-bf6b-60c5bce45d2c','01a2e0e9-971e-7db2-95d8-e5369f12cbd5',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('ea9b5bee-b3ff-4ae8-bbee-c7adcfe4ef63','01a2e0e9-971e-7db2-95d8-e5369f12cbd5',1893715200000000);
CREATE TABLE statedeck_workers (
	name TEXT NOT NULL, 
	seen_at BIGINT NOT NULL, 
	stopped BOOLEAN NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "statedeck_workers" VALUES('worker',1893715200000000,1);
CREATE INDEX statedeck_instances_by_cause ON statedeck_instances (cause, id) WHERE cause IS NOT NULL;
CREATE INDEX statedeck_instances_by_due ON statedeck_instances (due_at, uuid) WHERE due_at IS NOT NULL;
CREATE UNIQUE INDEX statedeck_instances_by_key ON statedeck_instances (business_key, workflow_name) WHERE business_key IS NOT NULL;
CREATE INDEX statedeck_instances_by_parent ON statedeck_instances (parent_uuid, parent_round, has_ended, id) WHERE parent_uuid IS NOT NULL;
CREATE INDEX statedeck_instances_by_parked ON statedeck_instances (parked_at, uuid) WHERE parked_at IS NOT NULL;
CREATE INDEX statedeck_instances_by_state ON statedeck_instances (workflow_name, current_state, id, definition_version, last_transition_at);
CREATE UNIQUE INDEX statedeck_instances_by_uuid ON statedeck_instances (uuid);
CREATE INDEX statedeck_instances_by_workflow ON statedeck_instances (workflow_name, id);
CREATE INDEX statedeck_instances_by_workflow_due ON statedeck_instances (workflow_name, due_at, uuid) WHERE due_at IS NOT NULL;
CREATE INDEX statedeck_instances_stuck ON statedeck_instances (workflow_name, id) WHERE cause IS NOT NULL;
CREATE INDEX statedeck_history_by_instance ON statedeck_history (instance_uuid, id);
CREATE INDEX statedeck_failed_attempts_by_instance ON statedeck_failed_attempts (instance_uuid, id);
CREATE INDEX statedeck_audit_by_action ON statedeck_audit (action, id) WHERE action IS NOT NULL;
CREATE INDEX statedeck_audit_by_instance ON statedeck_audit (instance_uuid, id);
CREATE INDEX statedeck_executions_by_due ON statedeck_executions (available_at, uuid) WHERE available_at IS NOT NULL;
CREATE UNIQUE INDEX statedeck_executions_by_key ON statedeck_executions (instance_uuid, idempotency_key);
CREATE UNIQUE INDEX statedeck_executions_by_uuid ON statedeck_executions (uuid);
CREATE UNIQUE INDEX statedeck_executions_unfinished ON statedeck_executions (holds) WHERE holds IS NOT NULL;
CREATE INDEX statedeck_checkpoints_by_execution ON statedeck_checkpoints (instance_uuid, execution_uuid, id);
CREATE INDEX statedeck_wakeups_by_due ON statedeck_wakeups (due_at, instance_uuid);
CREATE INDEX statedeck_wakeups_by_instance ON statedeck_wakeups (instance_uuid);
CREATE UNIQUE INDEX statedeck_tokens_by_hash ON statedeck_tokens (token_hash);
CREATE INDEX statedeck_guesses_by_time ON statedeck_guesses (last_at);
CREATE UNIQUE INDEX statedeck_batches_by_key ON statedeck_batches (idempotency_key);
CREATE INDEX statedeck_batches_by_need ON statedeck_batches (needs_worker, id);
CREATE INDEX statedeck_batch_items_by_forecast ON statedeck_batch_items (batch_id, forecast, position);
CREATE INDEX statedeck_batch_items_by_result ON statedeck_batch_items (batch_id, result, position);
CREATE INDEX statedeck_metadata_index_by_instance ON statedeck_metadata_index (instance_uuid);
CREATE TRIGGER statedeck_instances_rewind AFTER DELETE ON statedeck_instances WHEN old.id > (SELECT coalesce(max(id), 0) FROM statedeck_instances) BEGIN UPDATE statedeck_followers SET position = min(position, (SELECT coalesce(max(id), 0) FROM statedeck_instances)) WHERE table_name = 'statedeck_instances'; END;
CREATE TRIGGER statedeck_history_rewind AFTER DELETE ON statedeck_history WHEN old.id > (SELECT coalesce(max(id), 0) FROM statedeck_history) BEGIN UPDATE statedeck_followers SET position = min(position, (SELECT coalesce(max(id), 0) FROM statedeck_history)) WHERE table_name = 'statedeck_history'; END;
CREATE TRIGGER statedeck_failed_attempts_rewind AFTER DELETE ON statedeck_failed_attempts WHEN old.id > (SELECT coalesce(max(id), 0) FROM statedeck_failed_attempts) BEGIN UPDATE statedeck_followers SET position = min(position, (SELECT coalesce(max(id), 0) FROM statedeck_failed_attempts)) WHERE table_name = 'statedeck_failed_attempts'; END;
CREATE TRIGGER statedeck_audit_rewind AFTER DELETE ON statedeck_audit WHEN old.id > (SELECT coalesce(max(id), 0) FROM statedeck_audit) BEGIN UPDATE statedeck_followers SET position = min(position, (SELECT coalesce(max(id), 0) FROM statedeck_audit)) WHERE table_name = 'statedeck_audit'; END;
COMMIT;
