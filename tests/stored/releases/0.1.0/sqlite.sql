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
INSERT INTO "statedeck_audit" VALUES(4,'01a2e14d-c417-7c79-80d2-1d6f4fd16505',1893715200000000,'{"workflowInstanceUuid":"01a2e14d-c417-7c79-80d2-1d6f4fd16505","action":"postpone","detail":{"from":"2030-01-05T00:00:00+00:00","to":"2031-01-04T00:00:00+00:00"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"waiting"}','postpone','ada','order');
INSERT INTO "statedeck_audit" VALUES(5,'01a2e14d-c418-70b6-a2e6-53cca224941e',1893715200000000,'{"workflowInstanceUuid":"01a2e14d-c418-70b6-a2e6-53cca224941e","action":"cancel","detail":{"execution":"a1d16dd8-a0eb-4a6e-9dba-3eed464704af","event":"Pay"},"createdAt":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","workflowName":"order","key":"cancelled"}','cancel','ada','order');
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
INSERT INTO "statedeck_batch_items" VALUES(1,1,'01a2e14d-c429-76fe-bf4b-586385969e4e','pending','new',0,'skipped','pending','It is busy with a queued event.');
INSERT INTO "statedeck_batch_items" VALUES(1,2,'01a2e14d-c426-77c1-a637-309f0da45bc6','leased','new',0,'skipped','pending','It is busy with a queued event.');
INSERT INTO "statedeck_batch_items" VALUES(1,3,'01a2e14d-c420-7227-8ca0-2ca009b2937d','woken','shipping',1,'cannot','pending','State "shipping" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,4,'01a2e14d-c41a-7764-a200-8da893dfda7f','half shipped','shipping',1,'cannot','pending','State "shipping" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,5,'01a2e14d-c418-70b6-a2e6-53cca224941e','cancelled','new',0,'applies','success','Stayed in "new".');
INSERT INTO "statedeck_batch_items" VALUES(1,6,'01a2e14d-c417-7c79-80d2-1d6f4fd16505','waiting','new',1,'applies','success','Stayed in "new".');
INSERT INTO "statedeck_batch_items" VALUES(1,7,'01a2e14d-c416-7027-95b0-9648d6c4914a','barred','new',0,'applies','pending','');
INSERT INTO "statedeck_batch_items" VALUES(1,8,'01a2e14d-c414-70cd-ae45-9673bc2af2bf','declined','declined',2,'cannot','pending','State "declined" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,9,'01a2e14d-c412-7924-9d28-ffef7dcd9767','paid','paid',1,'cannot','pending','State "paid" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,10,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c','parked join','shipping',1,'cannot','pending','State "shipping" does not accept "Note".');
INSERT INTO "statedeck_batch_items" VALUES(1,11,'01a2e14d-c3f3-787b-b75d-81ebcc46560c','parked execution','new',0,'skipped','pending','It is busy with a queued event.');
INSERT INTO "statedeck_batch_items" VALUES(1,12,'01a2e14d-c3f2-70f3-99c5-1fd76041a1e9','parked timeout','new',0,'applies','pending','');
CREATE TABLE statedeck_batches (
	id INTEGER NOT NULL, 
	idempotency_key TEXT, 
	needs_worker BOOLEAN NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_batches" VALUES(1,NULL,0,'{"id":1,"plan":{"action":"send","event":"Note","subject":{"text":"In a batch"},"queue":false},"selection":{"search":{"workflow":"order"}},"reason":"For the record","log":[{"action":"create","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"action":"send","event":"Note","queue":false}},{"action":"try","at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record","detail":{"left":12,"count":2,"rate":null,"stopAfter":20}}],"status":"tried","total":12,"forecasts":{"applies":4,"due":0,"unknown":0,"rejected":0,"cannot":5,"skipped":3,"pending":0},"results":{"success":2,"queued":0,"rejected":0,"error-route":0,"crashed":0,"skipped":0,"pending":10},"places":[["order",1,"shipping"],["order",1,"new"],["order",2,"declined"],["order",1,"paid"]],"freezeCursor":null,"previewedTo":0,"withheld":{},"searchedUpTo":12,"runner":"ada","rate":null,"stopAfter":20,"trialLeft":0,"recent":[false,false],"isSending":false,"missingHandlers":[],"retriedAs":null}');
CREATE TABLE statedeck_census (
	stale_at BIGINT NOT NULL, 
	record TEXT NOT NULL
);
INSERT INTO "statedeck_census" VALUES(1799076302293794,'{"counted_at":"2030-01-04T00:00:00Z","workflows":{"order":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[2,"declined",true,1,"2030-01-04T00:00:00Z",0],[1,"new",true,7,"2030-01-01T00:00:00Z",0],[1,"paid",false,1,"2030-01-04T00:00:00Z",0],[1,"shipping",true,3,"2030-01-01T00:00:00Z",0]],"shares":[[["parked_join","order","shipping","Shipped","charge","ConnectionError"],1,"shipping",1,"2030-01-03T00:00:00Z","The gateway is down."],[["failed","order",null,null,"charge","GATEWAY"],2,"declined",1,"2030-01-04T00:00:00Z","GATEWAY"],[["parked_execution","order","new","Pay","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."],[["parked","order","new","Expire","charge","ConnectionError"],1,"new",1,"2030-01-03T00:00:00Z","The gateway is down."]]},"parcel":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"home",false,5,"2030-01-01T00:00:00Z",0],[1,"sent",true,1,"2030-01-04T00:00:00Z",0]],"shares":[]},"report":{"counted_at":"2030-01-04T00:00:00Z","tallies":[[1,"done",false,3,"2030-01-02T00:00:00Z",0]],"shares":[]}}}');
CREATE TABLE statedeck_checkpoints (
	id INTEGER NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	execution_uuid TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_checkpoints" VALUES(1,'01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c','8b239616-4fef-45fc-ae3f-81ecf9062f42','{"executionUuid":"8b239616-4fef-45fc-ae3f-81ecf9062f42","workflowInstanceUuid":"01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c","name":"reserve","result":{"ok":true},"durationMs":0.004,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(2,'01a2e14d-c3f3-787b-b75d-81ebcc46560c','8cb01430-f09d-421f-b716-3840912cea8a','{"executionUuid":"8cb01430-f09d-421f-b716-3840912cea8a","workflowInstanceUuid":"01a2e14d-c3f3-787b-b75d-81ebcc46560c","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(3,'01a2e14d-c3f6-7372-8847-3b6dd9f8cab4','c5d913cf-4696-42d8-b7b6-402099d20cf0','{"executionUuid":"c5d913cf-4696-42d8-b7b6-402099d20cf0","workflowInstanceUuid":"01a2e14d-c3f6-7372-8847-3b6dd9f8cab4","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-01T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(4,'01a2e14d-c41b-7811-aecf-ad39e41e5659','083824bb-1144-4c6e-8453-dcf21bba4f00','{"executionUuid":"083824bb-1144-4c6e-8453-dcf21bba4f00","workflowInstanceUuid":"01a2e14d-c41b-7811-aecf-ad39e41e5659","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(5,'01a2e14d-c41b-7d5f-a62a-a4240f4144b8','7592babe-5f80-41fd-9547-62af1acfe138','{"executionUuid":"7592babe-5f80-41fd-9547-62af1acfe138","workflowInstanceUuid":"01a2e14d-c41b-7d5f-a62a-a4240f4144b8","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(6,'01a2e14d-c421-7738-8c5a-b14b04891c96','3fa79199-4de8-466d-9920-0b52e2855fab','{"executionUuid":"3fa79199-4de8-466d-9920-0b52e2855fab","workflowInstanceUuid":"01a2e14d-c421-7738-8c5a-b14b04891c96","name":"reserve","result":{"ok":true},"durationMs":0.004,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(7,'01a2e14d-c421-793c-aa04-0d33a3cca77c','7a5a548d-0f88-4a7a-a246-2ef1215440b0','{"executionUuid":"7a5a548d-0f88-4a7a-a246-2ef1215440b0","workflowInstanceUuid":"01a2e14d-c421-793c-aa04-0d33a3cca77c","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
INSERT INTO "statedeck_checkpoints" VALUES(8,'01a2e14d-c426-77c1-a637-309f0da45bc6','7ca27e58-80d3-48c4-aa44-8dc68b536323','{"executionUuid":"7ca27e58-80d3-48c4-aa44-8dc68b536323","workflowInstanceUuid":"01a2e14d-c426-77c1-a637-309f0da45bc6","name":"reserve","result":{"ok":true},"durationMs":0.003,"attempts":1,"completedAt":"2030-01-04T00:00:00Z","changes":[{"path":["reserved"],"value":1}]}');
CREATE TABLE statedeck_creations (
	instance_uuid TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (instance_uuid)
);
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c3f2-70f3-99c5-1fd76041a1e9','{"workflowInstanceUuid":"01a2e14d-c3f2-70f3-99c5-1fd76041a1e9","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c3f3-787b-b75d-81ebcc46560c','{"workflowInstanceUuid":"01a2e14d-c3f3-787b-b75d-81ebcc46560c","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c3f5-7646-999a-6c7a423a5a8c','{"workflowInstanceUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","definitionVersion":1,"state":"new","context":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c','{"workflowInstanceUuid":"01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c3f6-7372-8847-3b6dd9f8cab4','{"workflowInstanceUuid":"01a2e14d-c3f6-7372-8847-3b6dd9f8cab4","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c406-764b-bbb7-8628c50e55cf','{"workflowInstanceUuid":"01a2e14d-c406-764b-bbb7-8628c50e55cf","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-02T00:00:00Z","actor":"schedule"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c40f-7986-bf1e-ea40977f4910','{"workflowInstanceUuid":"01a2e14d-c40f-7986-bf1e-ea40977f4910","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-03T00:00:00Z","actor":"schedule"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c411-7e64-8caf-c8286ea0c3a1','{"workflowInstanceUuid":"01a2e14d-c411-7e64-8caf-c8286ea0c3a1","definitionVersion":1,"state":"done","context":{},"triggerMetadata":{"source":"schedule"},"createdAt":"2030-01-04T00:00:00Z","actor":"schedule"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c412-7924-9d28-ffef7dcd9767','{"workflowInstanceUuid":"01a2e14d-c412-7924-9d28-ffef7dcd9767","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c414-70cd-ae45-9673bc2af2bf','{"workflowInstanceUuid":"01a2e14d-c414-70cd-ae45-9673bc2af2bf","definitionVersion":1,"state":"new","context":{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c416-7027-95b0-9648d6c4914a','{"workflowInstanceUuid":"01a2e14d-c416-7027-95b0-9648d6c4914a","definitionVersion":1,"state":"new","context":{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c417-7c79-80d2-1d6f4fd16505','{"workflowInstanceUuid":"01a2e14d-c417-7c79-80d2-1d6f4fd16505","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c418-70b6-a2e6-53cca224941e','{"workflowInstanceUuid":"01a2e14d-c418-70b6-a2e6-53cca224941e","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c41a-7764-a200-8da893dfda7f','{"workflowInstanceUuid":"01a2e14d-c41a-7764-a200-8da893dfda7f","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c41b-7d5f-a62a-a4240f4144b8','{"workflowInstanceUuid":"01a2e14d-c41b-7d5f-a62a-a4240f4144b8","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c41a-7764-a200-8da893dfda7f","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c41b-7811-aecf-ad39e41e5659','{"workflowInstanceUuid":"01a2e14d-c41b-7811-aecf-ad39e41e5659","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c41a-7764-a200-8da893dfda7f","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c420-7227-8ca0-2ca009b2937d','{"workflowInstanceUuid":"01a2e14d-c420-7227-8ca0-2ca009b2937d","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c421-7738-8c5a-b14b04891c96','{"workflowInstanceUuid":"01a2e14d-c421-7738-8c5a-b14b04891c96","definitionVersion":1,"state":"packing","context":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c420-7227-8ca0-2ca009b2937d","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c421-793c-aa04-0d33a3cca77c','{"workflowInstanceUuid":"01a2e14d-c421-793c-aa04-0d33a3cca77c","definitionVersion":1,"state":"packing","context":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c420-7227-8ca0-2ca009b2937d","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c426-77c1-a637-309f0da45bc6','{"workflowInstanceUuid":"01a2e14d-c426-77c1-a637-309f0da45bc6","definitionVersion":1,"state":"new","context":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
INSERT INTO "statedeck_creations" VALUES('01a2e14d-c429-76fe-bf4b-586385969e4e','{"workflowInstanceUuid":"01a2e14d-c429-76fe-bf4b-586385969e4e","definitionVersion":1,"state":"new","context":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","actor":"ada"}');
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
INSERT INTO "statedeck_draft_steps" VALUES('85669d3a05df40d1',0,'import',1,1893715200000000,'"{\n  \"name\": \"order\",\n  \"initialState\": \"new\",\n  \"states\": {\n    \"new\": {\n      \"events\": {\n        \"Pay\": {\n          \"guard\": {\n            \"name\": \"allowed\"\n          },\n          \"commands\": [\n            {\n              \"name\": \"reserve\"\n            },\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"errorState\": \"declined\"\n        },\n        \"Note\": {\n          \"commands\": [\n            {\n              \"name\": \"note\",\n              \"set\": {\n                \"note\": \"subject.text\"\n              }\n            }\n          ],\n          \"description\": \"Version 3\"\n        },\n        \"Expire\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"expired\",\n          \"timeout\": {\n            \"afterHours\": 24\n          }\n        },\n        \"Split\": {\n          \"commands\": [\n            {\n              \"name\": \"spawn\",\n              \"start\": {\n                \"workflow\": \"parcel\",\n                \"context\": {\n                  \"n\": \"item\"\n                },\n                \"forEach\": \"context.items\"\n              }\n            }\n          ],\n          \"targetState\": \"shipping\"\n        }\n      }\n    },\n    \"declined\": {\n      \"events\": {\n        \"Again\": {\n          \"targetState\": \"new\"\n        }\n      }\n    },\n    \"shipping\": {\n      \"events\": {\n        \"Shipped\": {\n          \"commands\": [\n            {\n              \"name\": \"charge\"\n            }\n          ],\n          \"targetState\": \"paid\",\n          \"join\": \"all\"\n        }\n      }\n    },\n    \"paid\": {},\n    \"expired\": {}\n  },\n  \"version\": 3\n}\n"');
CREATE TABLE statedeck_drafts (
	id TEXT NOT NULL, 
	name TEXT, 
	updated_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_drafts" VALUES('85669d3a05df40d1','order',1893715200000000,'{"id":"85669d3a05df40d1","revision":"e3cb42a85fab8adc","name":"order","updatedAt":"2030-01-04T00:00:00Z","updatedBy":"ada"}');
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
INSERT INTO "statedeck_executions" VALUES(1,'8cb01430-f09d-421f-b716-3840912cea8a','01a2e14d-c3f3-787b-b75d-81ebcc46560c','pay','order',1,'new',6,'01a2e14d-c3f3-787b-b75d-81ebcc46560c',NULL,NULL,'{"executionUuid":"8cb01430-f09d-421f-b716-3840912cea8a","workflowInstanceUuid":"01a2e14d-c3f3-787b-b75d-81ebcc46560c","status":"parked","revision":6,"availableAt":"2030-01-03T00:00:00Z","updatedAt":"2030-01-03T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":2,"lastError":"The gateway is down."}','{"uuid":"8cb01430-f09d-421f-b716-3840912cea8a","workflowInstanceUuid":"01a2e14d-c3f3-787b-b75d-81ebcc46560c","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-01T00:00:00Z","subject":{"card":1},"idempotencyKey":"pay"}');
INSERT INTO "statedeck_executions" VALUES(2,'8b239616-4fef-45fc-ae3f-81ecf9062f42','01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"8b239616-4fef-45fc-ae3f-81ecf9062f42","workflowInstanceUuid":"01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"99f9d963-1d86-437d-b7cd-abc2b51db8c6"}}','{"uuid":"8b239616-4fef-45fc-ae3f-81ecf9062f42","workflowInstanceUuid":"01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(3,'c5d913cf-4696-42d8-b7b6-402099d20cf0','01a2e14d-c3f6-7372-8847-3b6dd9f8cab4',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"c5d913cf-4696-42d8-b7b6-402099d20cf0","workflowInstanceUuid":"01a2e14d-c3f6-7372-8847-3b6dd9f8cab4","status":"completed","revision":2,"availableAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"7524462d-ecb6-4b5a-84bf-54bcd138e587"}}','{"uuid":"c5d913cf-4696-42d8-b7b6-402099d20cf0","workflowInstanceUuid":"01a2e14d-c3f6-7372-8847-3b6dd9f8cab4","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","parentWorkflow":"order"},"createdAt":"2030-01-01T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(4,'a1d16dd8-a0eb-4a6e-9dba-3eed464704af','01a2e14d-c418-70b6-a2e6-53cca224941e','pay','order',1,'new',1,NULL,NULL,NULL,'{"executionUuid":"a1d16dd8-a0eb-4a6e-9dba-3eed464704af","workflowInstanceUuid":"01a2e14d-c418-70b6-a2e6-53cca224941e","status":"cancelled","revision":1,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}','{"uuid":"a1d16dd8-a0eb-4a6e-9dba-3eed464704af","workflowInstanceUuid":"01a2e14d-c418-70b6-a2e6-53cca224941e","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO "statedeck_executions" VALUES(5,'7592babe-5f80-41fd-9547-62af1acfe138','01a2e14d-c41b-7d5f-a62a-a4240f4144b8',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"7592babe-5f80-41fd-9547-62af1acfe138","workflowInstanceUuid":"01a2e14d-c41b-7d5f-a62a-a4240f4144b8","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"8aeb11cd-90ff-41f3-bf1b-b8219309af58"}}','{"uuid":"7592babe-5f80-41fd-9547-62af1acfe138","workflowInstanceUuid":"01a2e14d-c41b-7d5f-a62a-a4240f4144b8","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c41a-7764-a200-8da893dfda7f","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(6,'083824bb-1144-4c6e-8453-dcf21bba4f00','01a2e14d-c41b-7811-aecf-ad39e41e5659',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"083824bb-1144-4c6e-8453-dcf21bba4f00","workflowInstanceUuid":"01a2e14d-c41b-7811-aecf-ad39e41e5659","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"97440d24-7b38-4932-9917-8f9feaac3ad4"}}','{"uuid":"083824bb-1144-4c6e-8453-dcf21bba4f00","workflowInstanceUuid":"01a2e14d-c41b-7811-aecf-ad39e41e5659","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c41a-7764-a200-8da893dfda7f","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(7,'3fa79199-4de8-466d-9920-0b52e2855fab','01a2e14d-c421-7738-8c5a-b14b04891c96',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"3fa79199-4de8-466d-9920-0b52e2855fab","workflowInstanceUuid":"01a2e14d-c421-7738-8c5a-b14b04891c96","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"91f6ccf9-6e15-478d-b792-7720050731f1"}}','{"uuid":"3fa79199-4de8-466d-9920-0b52e2855fab","workflowInstanceUuid":"01a2e14d-c421-7738-8c5a-b14b04891c96","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":1},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c420-7227-8ca0-2ca009b2937d","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(8,'7a5a548d-0f88-4a7a-a246-2ef1215440b0','01a2e14d-c421-793c-aa04-0d33a3cca77c',NULL,'parcel',1,'packing',2,NULL,NULL,NULL,'{"executionUuid":"7a5a548d-0f88-4a7a-a246-2ef1215440b0","workflowInstanceUuid":"01a2e14d-c421-793c-aa04-0d33a3cca77c","status":"completed","revision":2,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"result":{"outcome":"success","fromState":"packing","toState":"sent","commandResults":[{"ok":true}],"historyUuid":"a1f83155-bb0d-42f1-b708-bee1910cec45"}}','{"uuid":"7a5a548d-0f88-4a7a-a246-2ef1215440b0","workflowInstanceUuid":"01a2e14d-c421-793c-aa04-0d33a3cca77c","workflowName":"parcel","definitionVersion":1,"eventName":null,"bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"packing","initialContext":{"n":2},"triggerMetadata":{"source":"parent","parentUuid":"01a2e14d-c420-7227-8ca0-2ca009b2937d","parentWorkflow":"order"},"createdAt":"2030-01-04T00:00:00Z"}');
INSERT INTO "statedeck_executions" VALUES(9,'7ca27e58-80d3-48c4-aa44-8dc68b536323','01a2e14d-c426-77c1-a637-309f0da45bc6','pay','order',1,'new',3,'01a2e14d-c426-77c1-a637-309f0da45bc6',1893715200000000,1893715230000000,'{"executionUuid":"7ca27e58-80d3-48c4-aa44-8dc68b536323","workflowInstanceUuid":"01a2e14d-c426-77c1-a637-309f0da45bc6","status":"running","revision":3,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","checkpoints":1,"verdicts":[true],"attempts":1,"leaseToken":"04e4c9c7-95ee-4875-bfc9-2060b1f8248a","leaseUntil":"2030-01-04T00:00:30Z"}','{"uuid":"7ca27e58-80d3-48c4-aa44-8dc68b536323","workflowInstanceUuid":"01a2e14d-c426-77c1-a637-309f0da45bc6","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
INSERT INTO "statedeck_executions" VALUES(10,'dffe472a-74fb-4303-9148-99519e9ad42c','01a2e14d-c429-76fe-bf4b-586385969e4e','pay','order',1,'new',0,'01a2e14d-c429-76fe-bf4b-586385969e4e',1893715200000000,NULL,'{"executionUuid":"dffe472a-74fb-4303-9148-99519e9ad42c","workflowInstanceUuid":"01a2e14d-c429-76fe-bf4b-586385969e4e","status":"pending","revision":0,"availableAt":"2030-01-04T00:00:00Z","updatedAt":"2030-01-04T00:00:00Z","verdicts":[true]}','{"uuid":"dffe472a-74fb-4303-9148-99519e9ad42c","workflowInstanceUuid":"01a2e14d-c429-76fe-bf4b-586385969e4e","workflowName":"order","definitionVersion":1,"eventName":"Pay","bestEffortCommands":[],"policy":{"initial_delay":"PT60S","max_delay":"PT3600S","max_attempts":2},"maxOnEnterDepth":10,"instanceVersion":0,"fromState":"new","initialContext":{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}},"triggerMetadata":{},"createdAt":"2030-01-04T00:00:00Z","idempotencyKey":"pay"}');
CREATE TABLE statedeck_failed_attempts (
	id INTEGER NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statedeck_failed_attempts" VALUES(1,'01a2e14d-c3f2-70f3-99c5-1fd76041a1e9',1893542400000000,'{"workflowInstanceUuid":"01a2e14d-c3f2-70f3-99c5-1fd76041a1e9","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO "statedeck_failed_attempts" VALUES(2,'01a2e14d-c3f3-787b-b75d-81ebcc46560c',1893542400000000,'{"workflowInstanceUuid":"01a2e14d-c3f3-787b-b75d-81ebcc46560c","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z","executionUuid":"8cb01430-f09d-421f-b716-3840912cea8a"}');
INSERT INTO "statedeck_failed_attempts" VALUES(3,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c',1893542400000000,'{"workflowInstanceUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-02T00:00:00Z"}');
INSERT INTO "statedeck_failed_attempts" VALUES(4,'01a2e14d-c3f2-70f3-99c5-1fd76041a1e9',1893628800000000,'{"workflowInstanceUuid":"01a2e14d-c3f2-70f3-99c5-1fd76041a1e9","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Expire","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
INSERT INTO "statedeck_failed_attempts" VALUES(5,'01a2e14d-c3f3-787b-b75d-81ebcc46560c',1893628800000000,'{"workflowInstanceUuid":"01a2e14d-c3f3-787b-b75d-81ebcc46560c","workflowName":"order","definitionVersion":1,"instanceVersion":0,"state":"new","eventName":"Pay","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z","executionUuid":"8cb01430-f09d-421f-b716-3840912cea8a"}');
INSERT INTO "statedeck_failed_attempts" VALUES(6,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c',1893628800000000,'{"workflowInstanceUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","workflowName":"order","definitionVersion":1,"instanceVersion":1,"state":"shipping","eventName":"Shipped","handler":"charge","errorType":"ConnectionError","error":"The gateway is down.","createdAt":"2030-01-03T00:00:00Z"}');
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
INSERT INTO "statedeck_history" VALUES(1,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c',1893456000000000,'{"uuid":"4aa5af39-a357-48d4-9d9c-ae96a07d727c","transitionUuid":"020292fb-ba40-4121-8858-9446a8e1990e","workflowInstanceUuid":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"spawn","durationMs":0.24}]}}');
INSERT INTO "statedeck_history" VALUES(2,'01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c',1893456000000000,'{"uuid":"99f9d963-1d86-437d-b7cd-abc2b51db8c6","transitionUuid":"44b5ca67-65ab-426b-953f-c2ba76a30995","workflowInstanceUuid":"01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.004,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(3,'01a2e14d-c3f6-7372-8847-3b6dd9f8cab4',1893456000000000,'{"uuid":"7524462d-ecb6-4b5a-84bf-54bcd138e587","transitionUuid":"0c087efb-b86d-4ce0-8c3f-53d7a9059d05","workflowInstanceUuid":"01a2e14d-c3f6-7372-8847-3b6dd9f8cab4","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-01T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(4,'01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c',1893456000000000,'{"uuid":"6db6ba6c-2c89-4086-9dfb-b3dcac282bab","transitionUuid":"44015eb6-5e2f-4431-9965-ca198a8e8cca","workflowInstanceUuid":"01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(5,'01a2e14d-c3f6-7372-8847-3b6dd9f8cab4',1893456000000000,'{"uuid":"9324c7a3-5361-4b75-8028-e42b85eeb3be","transitionUuid":"e90c6061-728b-41bf-bfec-45f634cd0dd1","workflowInstanceUuid":"01a2e14d-c3f6-7372-8847-3b6dd9f8cab4","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-01T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-01T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(6,'01a2e14d-c412-7924-9d28-ffef7dcd9767',1893715200000000,'{"uuid":"f73036a7-3ba0-43e5-aa1e-b4e929521e37","transitionUuid":"9d8ab622-ef47-4205-aad8-c46396466116","workflowInstanceUuid":"01a2e14d-c412-7924-9d28-ffef7dcd9767","workflowName":"order","fromState":"new","eventName":"Pay","toState":"paid","outcome":"success","commandResultsJson":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"triggerMetadata":{"via":"shop"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.004,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.012}],"subject":{"card":2}},"actor":"ada","reason":"For the record"}');
INSERT INTO "statedeck_history" VALUES(7,'01a2e14d-c414-70cd-ae45-9673bc2af2bf',1893715200000000,'{"uuid":"0128d089-33ab-44e1-b742-db69c76fbaeb","transitionUuid":"9459b48b-b9e3-4767-80b2-2d2b31a3aa59","workflowInstanceUuid":"01a2e14d-c414-70cd-ae45-9673bc2af2bf","workflowName":"order","fromState":"new","eventName":"Pay","toState":"declined","outcome":"failure","commandResultsJson":[{"ok":true},{"ok":false,"code":"GATEWAY","metadata":{"mood":"poor"}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":true}],"commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]},{"name":"charge","durationMs":0.014}]},"errorMessage":"GATEWAY"}');
INSERT INTO "statedeck_history" VALUES(8,'01a2e14d-c416-7027-95b0-9648d6c4914a',1893715200000000,'{"uuid":"ea601553-c080-480a-88f9-cabb9b02cc4d","transitionUuid":"5c5aa4ef-94ba-40b2-b705-9c244639815a","workflowInstanceUuid":"01a2e14d-c416-7027-95b0-9648d6c4914a","workflowName":"order","fromState":"new","eventName":"Pay","toState":"new","outcome":"guard-rejected","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":0,"startedAt":"2030-01-04T00:00:00Z","guards":[{"name":"allowed","passed":false}]},"rejectedBy":"allowed"}');
INSERT INTO "statedeck_history" VALUES(9,'01a2e14d-c41a-7764-a200-8da893dfda7f',1893715200000000,'{"uuid":"2a479623-95bc-4514-b374-96c63f9c4e00","transitionUuid":"05adeaab-b861-43dc-b7f2-2197768f43e7","workflowInstanceUuid":"01a2e14d-c41a-7764-a200-8da893dfda7f","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.155}]}}');
INSERT INTO "statedeck_history" VALUES(10,'01a2e14d-c41b-7811-aecf-ad39e41e5659',1893715200000000,'{"uuid":"97440d24-7b38-4932-9917-8f9feaac3ad4","transitionUuid":"27bdecdf-0b7a-4fda-a223-11617b9e948f","workflowInstanceUuid":"01a2e14d-c41b-7811-aecf-ad39e41e5659","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(11,'01a2e14d-c41b-7d5f-a62a-a4240f4144b8',1893715200000000,'{"uuid":"8aeb11cd-90ff-41f3-bf1b-b8219309af58","transitionUuid":"32104a78-d632-4cf9-84f3-8496c06ffc48","workflowInstanceUuid":"01a2e14d-c41b-7d5f-a62a-a4240f4144b8","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(12,'01a2e14d-c41b-7d5f-a62a-a4240f4144b8',1893715200000000,'{"uuid":"34b20f99-1b6c-49f3-80ee-ef378bc37e22","transitionUuid":"10ce6d99-2431-426f-916d-029ef98c8d7e","workflowInstanceUuid":"01a2e14d-c41b-7d5f-a62a-a4240f4144b8","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(13,'01a2e14d-c420-7227-8ca0-2ca009b2937d',1893715200000000,'{"uuid":"d3dd3dca-e460-4e57-8cd0-6acba765b456","transitionUuid":"a667d342-25a1-4dc2-b77b-75b7a0a4f3c6","workflowInstanceUuid":"01a2e14d-c420-7227-8ca0-2ca009b2937d","workflowName":"order","fromState":"new","eventName":"Split","toState":"shipping","outcome":"success","commandResultsJson":[{"ok":true,"code":"STARTED","metadata":{"workflow":"parcel","children":2}}],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"spawn","durationMs":0.12}]}}');
INSERT INTO "statedeck_history" VALUES(14,'01a2e14d-c421-7738-8c5a-b14b04891c96',1893715200000000,'{"uuid":"91f6ccf9-6e15-478d-b792-7720050731f1","transitionUuid":"0e9b7145-e7c9-442f-80d8-96d037ee6571","workflowInstanceUuid":"01a2e14d-c421-7738-8c5a-b14b04891c96","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.004,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(15,'01a2e14d-c421-793c-aa04-0d33a3cca77c',1893715200000000,'{"uuid":"a1f83155-bb0d-42f1-b708-bee1910cec45","transitionUuid":"5304f89f-873d-4e1b-aa8e-2431dae5ab56","workflowInstanceUuid":"01a2e14d-c421-793c-aa04-0d33a3cca77c","workflowName":"parcel","fromState":"packing","eventName":"onEnter","toState":"sent","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"onEnter"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"reserve","durationMs":0.003,"changes":[{"path":["reserved"],"value":1}]}]}}');
INSERT INTO "statedeck_history" VALUES(16,'01a2e14d-c421-7738-8c5a-b14b04891c96',1893715200000000,'{"uuid":"f912569d-adf0-4c1d-80a8-7b4ddb282a7b","transitionUuid":"ac43b845-f023-48a0-b36a-16d04816a33c","workflowInstanceUuid":"01a2e14d-c421-7738-8c5a-b14b04891c96","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(17,'01a2e14d-c421-793c-aa04-0d33a3cca77c',1893715200000000,'{"uuid":"9e458a31-b3f1-4096-b3bf-d071931fd89d","transitionUuid":"8b245509-8520-42be-a608-ac7db253060d","workflowInstanceUuid":"01a2e14d-c421-793c-aa04-0d33a3cca77c","workflowName":"parcel","fromState":"sent","eventName":"Arrive","toState":"home","outcome":"success","commandResultsJson":[],"triggerMetadata":{},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"}}');
INSERT INTO "statedeck_history" VALUES(18,'01a2e14d-c414-70cd-ae45-9673bc2af2bf',1893715200000000,'{"uuid":"ac73bcdf-c98f-4574-8434-588a95f89a3d","transitionUuid":"dd376586-7e26-402d-8810-0ef318f31e30","workflowInstanceUuid":"01a2e14d-c414-70cd-ae45-9673bc2af2bf","workflowName":"order","fromState":"declined","eventName":"$migrated","toState":"declined","outcome":"success","commandResultsJson":[],"triggerMetadata":{"source":"migration","fromVersion":1,"toVersion":2},"definitionVersion":2,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z"},"actor":"ada","reason":"For the record"}');
INSERT INTO "statedeck_history" VALUES(19,'01a2e14d-c418-70b6-a2e6-53cca224941e',1893715200000000,'{"uuid":"09ea13be-a7dd-4f5e-bb5f-b2762ba5db32","transitionUuid":"9d1f521a-ab3b-494a-88dd-866aae248b5f","workflowInstanceUuid":"01a2e14d-c418-70b6-a2e6-53cca224941e","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":1,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.062,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
INSERT INTO "statedeck_history" VALUES(20,'01a2e14d-c417-7c79-80d2-1d6f4fd16505',1893715200000000,'{"uuid":"8af983b8-9eed-4dba-95f9-b8885a1eb9ec","transitionUuid":"837586ab-c326-4906-bfa3-440ba1c44adf","workflowInstanceUuid":"01a2e14d-c417-7c79-80d2-1d6f4fd16505","workflowName":"order","fromState":"new","eventName":"Note","toState":"new","outcome":"success","commandResultsJson":[{"ok":true}],"triggerMetadata":{"source":"batch","batchId":"1"},"definitionVersion":1,"createdAt":"2030-01-04T00:00:00Z","details":{"instanceVersion":2,"startedAt":"2030-01-04T00:00:00Z","commands":[{"name":"note","durationMs":0.03,"changes":[{"path":["note"],"value":"In a batch"}]}],"subject":{"text":"In a batch"}},"actor":"ada","reason":"For the record"}');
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
INSERT INTO "statedeck_instances" VALUES(1,'01a2e14d-c3f2-70f3-99c5-1fd76041a1e9','parked timeout','order','new',0,1,1893542400000000,NULL,1893628800000000,1893456000000000,1893456000000000,1893456000000000,'{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"}','{"region":"eu"}','{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}','8d198d23e40fdb4adae5',1893628800000000,'[[["parked","order","new","Expire","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",true]]',NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(2,'01a2e14d-c3f3-787b-b75d-81ebcc46560c','parked execution','order','new',0,1,1893542400000000,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{"region":"eu"}','{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}','8730aefe051485e53334',1893628800000000,'[[["parked_execution","order","new","Pay","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]',NULL,NULL,NULL,'{"execution":"8cb01430-f09d-421f-b716-3840912cea8a","executionSnag":{"kind":"parked_execution","event":"Pay","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO "statedeck_instances" VALUES(3,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c','parked join','order','shipping',1,1,NULL,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{"region":"eu"}','{"mood":"broken","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}','38234e98c0ab1e55832b',1893628800000000,'[[["parked_join","order","shipping","Shipped","charge","ConnectionError"],"2030-01-03T00:00:00Z","The gateway is down.",false]]',NULL,NULL,NULL,'{"joinRetry":{"attempts":2,"lastError":"The gateway is down.","retryAt":null,"parkedAt":"2030-01-03T00:00:00Z"},"joinSnag":{"kind":"parked_join","event":"Shipped","since":"2030-01-03T00:00:00Z","handler":"charge","errorType":"ConnectionError","message":"The gateway is down."}}');
INSERT INTO "statedeck_instances" VALUES(4,'01a2e14d-c3f6-7f5e-bb5c-1f9e1242c50c',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{}','{"n":1,"reserved":1}',NULL,NULL,NULL,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c',0,1,'{"parent":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(5,'01a2e14d-c3f6-7372-8847-3b6dd9f8cab4',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893456000000000,1893456000000000,1893456000000000,NULL,'{}','{"n":2,"reserved":1}',NULL,NULL,NULL,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c',0,1,'{"parent":"01a2e14d-c3f5-7646-999a-6c7a423a5a8c","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(6,'01a2e14d-c406-764b-bbb7-8628c50e55cf','scheduled-2030-01-01T08:00Z','report','done',0,1,NULL,NULL,NULL,1893542400000000,1893542400000000,1893542400000000,NULL,'{"scheduledFor":"2030-01-01T08:00:00+00:00","missedSince":null}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(7,'01a2e14d-c40f-7986-bf1e-ea40977f4910','scheduled-2030-01-02T08:00Z','report','done',0,1,NULL,NULL,NULL,1893628800000000,1893628800000000,1893628800000000,NULL,'{"scheduledFor":"2030-01-02T08:00:00+00:00","missedSince":null}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(8,'01a2e14d-c411-7e64-8caf-c8286ea0c3a1','scheduled-2030-01-03T08:00Z','report','done',0,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"scheduledFor":"2030-01-03T08:00:00+00:00","missedSince":null}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(9,'01a2e14d-c412-7924-9d28-ffef7dcd9767','paid','order','paid',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(10,'01a2e14d-c414-70cd-ae45-9673bc2af2bf','declined','order','declined',2,2,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":"poor","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"reserved":1}','4b3d1df86692ccaafaf6',1893715200000000,'[[["failed","order",null,null,"charge","GATEWAY"],"2030-01-04T00:00:00Z","GATEWAY",false]]',NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(11,'01a2e14d-c416-7027-95b0-9648d6c4914a','barred','order','new',0,1,1893801600000000,1893801600000000,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":"barred","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(12,'01a2e14d-c417-7c79-80d2-1d6f4fd16505','waiting','order','new',2,1,1925251200000000,1925251200000000,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(13,'01a2e14d-c418-70b6-a2e6-53cca224941e','cancelled','order','new',1,1,1893801600000000,1893801600000000,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"},"note":"In a batch"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(14,'01a2e14d-c41a-7764-a200-8da893dfda7f','half shipped','order','shipping',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(15,'01a2e14d-c41b-7d5f-a62a-a4240f4144b8',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":1,"reserved":1}',NULL,NULL,NULL,'01a2e14d-c41a-7764-a200-8da893dfda7f',0,1,'{"parent":"01a2e14d-c41a-7764-a200-8da893dfda7f","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(16,'01a2e14d-c41b-7811-aecf-ad39e41e5659',NULL,'parcel','sent',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":2,"reserved":1}',NULL,NULL,NULL,'01a2e14d-c41a-7764-a200-8da893dfda7f',0,0,'{"parent":"01a2e14d-c41a-7764-a200-8da893dfda7f","generation":1}');
INSERT INTO "statedeck_instances" VALUES(17,'01a2e14d-c420-7227-8ca0-2ca009b2937d','woken','order','shipping',1,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "statedeck_instances" VALUES(18,'01a2e14d-c421-7738-8c5a-b14b04891c96',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":1,"reserved":1}',NULL,NULL,NULL,'01a2e14d-c420-7227-8ca0-2ca009b2937d',0,1,'{"parent":"01a2e14d-c420-7227-8ca0-2ca009b2937d","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(19,'01a2e14d-c421-793c-aa04-0d33a3cca77c',NULL,'parcel','home',2,1,NULL,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{}','{"n":2,"reserved":1}',NULL,NULL,NULL,'01a2e14d-c420-7227-8ca0-2ca009b2937d',0,1,'{"parent":"01a2e14d-c420-7227-8ca0-2ca009b2937d","generation":1,"hasEnded":true}');
INSERT INTO "statedeck_instances" VALUES(20,'01a2e14d-c426-77c1-a637-309f0da45bc6','leased','order','new',0,1,1893801600000000,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":"fatal","items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,'{"execution":"7ca27e58-80d3-48c4-aa44-8dc68b536323"}');
INSERT INTO "statedeck_instances" VALUES(21,'01a2e14d-c429-76fe-bf4b-586385969e4e','pending','order','new',0,1,1893801600000000,NULL,NULL,1893715200000000,1893715200000000,1893715200000000,NULL,'{"region":"eu"}','{"mood":null,"items":[1,2],"awkward":{"z":1180591620717411303424,"a":[1.0,null,true],"text":"é 😀 \u0000 '' \" \\"}}',NULL,NULL,NULL,NULL,NULL,NULL,'{"execution":"dffe472a-74fb-4303-9148-99519e9ad42c"}');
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
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,1,'01a2e14d-c3f2-70f3-99c5-1fd76041a1e9');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,2,'01a2e14d-c3f3-787b-b75d-81ebcc46560c');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,3,'01a2e14d-c3f5-7646-999a-6c7a423a5a8c');
INSERT INTO "statedeck_metadata_index" VALUES(185223920070263807,6,'01a2e14d-c406-764b-bbb7-8628c50e55cf');
INSERT INTO "statedeck_metadata_index" VALUES(4923187714582228197,6,'01a2e14d-c406-764b-bbb7-8628c50e55cf');
INSERT INTO "statedeck_metadata_index" VALUES(185223920070263807,7,'01a2e14d-c40f-7986-bf1e-ea40977f4910');
INSERT INTO "statedeck_metadata_index" VALUES(2126412095866164290,7,'01a2e14d-c40f-7986-bf1e-ea40977f4910');
INSERT INTO "statedeck_metadata_index" VALUES(-4799641695232649578,8,'01a2e14d-c411-7e64-8caf-c8286ea0c3a1');
INSERT INTO "statedeck_metadata_index" VALUES(185223920070263807,8,'01a2e14d-c411-7e64-8caf-c8286ea0c3a1');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,9,'01a2e14d-c412-7924-9d28-ffef7dcd9767');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,10,'01a2e14d-c414-70cd-ae45-9673bc2af2bf');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,11,'01a2e14d-c416-7027-95b0-9648d6c4914a');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,12,'01a2e14d-c417-7c79-80d2-1d6f4fd16505');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,13,'01a2e14d-c418-70b6-a2e6-53cca224941e');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,14,'01a2e14d-c41a-7764-a200-8da893dfda7f');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,17,'01a2e14d-c420-7227-8ca0-2ca009b2937d');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,20,'01a2e14d-c426-77c1-a637-309f0da45bc6');
INSERT INTO "statedeck_metadata_index" VALUES(-7433483785441334336,21,'01a2e14d-c429-76fe-bf4b-586385969e4e');
CREATE TABLE statedeck_receipts (
	instance_uuid TEXT NOT NULL, 
	idempotency_key TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (instance_uuid, idempotency_key)
);
INSERT INTO "statedeck_receipts" VALUES('01a2e14d-c412-7924-9d28-ffef7dcd9767','pay','{"workflowInstanceUuid":"01a2e14d-c412-7924-9d28-ffef7dcd9767","key":"pay","fingerprint":"print","eventName":"Pay","result":{"outcome":"success","fromState":"new","toState":"paid","commandResults":[{"ok":true},{"ok":true,"code":"GATEWAY","metadata":{"mood":null}}],"historyUuid":"f73036a7-3ba0-43e5-aa1e-b4e929521e37"}}');
INSERT INTO "statedeck_receipts" VALUES('01a2e14d-c418-70b6-a2e6-53cca224941e','statedeck-batch:1:5','{"workflowInstanceUuid":"01a2e14d-c418-70b6-a2e6-53cca224941e","key":"statedeck-batch:1:5","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"09ea13be-a7dd-4f5e-bb5f-b2762ba5db32"}}');
INSERT INTO "statedeck_receipts" VALUES('01a2e14d-c417-7c79-80d2-1d6f4fd16505','statedeck-batch:1:6','{"workflowInstanceUuid":"01a2e14d-c417-7c79-80d2-1d6f4fd16505","key":"statedeck-batch:1:6","fingerprint":null,"eventName":"Note","result":{"outcome":"success","fromState":"new","toState":"new","commandResults":[{"ok":true}],"historyUuid":"8af983b8-9eed-4dba-95f9-b8885a1eb9ec"}}');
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
INSERT INTO "statedeck_schedules" VALUES('report','{"version":1,"settled":"2030-01-03T08:00:00Z","pause":{"at":"2030-01-04T00:00:00Z","actor":"ada","reason":"For the record"},"lastRun":{"scheduledFor":"2030-01-03T08:00:00Z","startedAt":"2030-01-04T00:00:00Z","uuid":"01a2e14d-c411-7e64-8caf-c8286ea0c3a1","missedSince":null},"failure":null}');
CREATE TABLE statedeck_sessions (
	secret_hash TEXT NOT NULL, 
	folded_name TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (secret_hash)
);
INSERT INTO "statedeck_sessions" VALUES('a862edf3109645e0f3b02e33eb0bd147962d77ab7371a5f25414eb951edd70de','ada',1893715200000000);
CREATE TABLE statedeck_settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "statedeck_settings" VALUES('session_key','_HoFw49jjDNBTG7YPOyb3H2sfETzdlExvxGm1tZcAI4');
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
INSERT INTO "statedeck_tokens" VALUES('fixture','0173d36706218b7b38e3842e7f0e41f5940ebd0006e774c5027857f9ecbe4cd9','admin',1893715200000000,'ada',NULL);
CREATE TABLE statedeck_users (
	folded_name TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	password_hash TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (folded_name)
);
INSERT INTO "statedeck_users" VALUES('ada','ada','admin','scrypt:32768:8:1$TEi9HA05WrLPDwyw$d2ecbc44dfbb51f0eee889ec71a2ce5829641cdc664175861168fbf4096115003a28785cc01cac8d07facae95ae5584439d898b6e2fcb257d5c9019f83a7200a',1893715200000000);
CREATE TABLE statedeck_wakeups (
	uuid TEXT NOT NULL, 
	instance_uuid TEXT NOT NULL, 
	due_at BIGINT NOT NULL, 
	PRIMARY KEY (uuid)
);
INSERT INTO "statedeck_wakeups" VALUES('9874717c-db41-4b1f-aabb-ba7d2a9d54f7','01a2e14d-c41a-7764-a200-8da893dfda7f',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('706341c6-b956-4ad7-9516-4cccc552609a','01a2e14d-c41a-7764-a200-8da893dfda7f',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('385d661a-a9c1-4048-aa91-790dee3cc52a','01a2e14d-c420-7227-8ca0-2ca009b2937d',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('b870f9b8-992c-4572-bb88-46dc09ef8fec','01a2e14d-c420-7227-8ca0-2ca009b2937d',1893715200000000);
INSERT INTO "statedeck_wakeups" VALUES('8df61245-aae0-44c7-80d7-0251af2d324f','01a2e14d-c420-7227-8ca0-2ca009b2937d',1893715200000000);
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
