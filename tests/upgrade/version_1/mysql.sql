SET FOREIGN_KEY_CHECKS=0;
/*M!999999\- enable the sandbox mode */ 
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_config` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `enabled` tinyint(1) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_config_one_per_tenant` (`tenant_id`),
  CONSTRAINT `agent_config_tenant_id_21e85dc2_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `agent_config` VALUES
(1,1,'2026-12-31 12:30:44.043190',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_conversation` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `title` varchar(200) NOT NULL,
  `pinned` tinyint(1) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `agent_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `agent_conversation_agent_id_bfdc5a71_fk_agent_def_id` (`agent_id`),
  KEY `agent_conversation_tenant_id_cdbd672d_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `agent_conversation_user_id_46cf91f5_fk_tenancy_user_id` (`user_id`),
  CONSTRAINT `agent_conversation_agent_id_bfdc5a71_fk_agent_def_id` FOREIGN KEY (`agent_id`) REFERENCES `agent_def` (`id`),
  CONSTRAINT `agent_conversation_tenant_id_cdbd672d_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `agent_conversation_user_id_46cf91f5_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_def` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `code` varchar(63) NOT NULL,
  `name` varchar(200) NOT NULL,
  `description` longtext NOT NULL,
  `persona` longtext NOT NULL,
  `tools` longtext NOT NULL,
  `version` int(10) unsigned NOT NULL CHECK (`version` >= 0),
  `status` varchar(16) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `knowledge_base_id` bigint(20) DEFAULT NULL,
  `model_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_def_code` (`tenant_id`,`code`),
  KEY `agent_def_knowledge_base_id_b8d63649` (`knowledge_base_id`),
  KEY `agent_def_model_id_aaa5eab8` (`model_id`),
  CONSTRAINT `agent_def_tenant_id_70fa4069_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_message` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `role` varchar(16) NOT NULL,
  `status` varchar(16) NOT NULL,
  `route` varchar(16) NOT NULL,
  `content` longtext NOT NULL,
  `reasoning` longtext NOT NULL,
  `references` longtext NOT NULL,
  `suggestions` longtext NOT NULL,
  `warnings` longtext NOT NULL,
  `error_code` varchar(100) NOT NULL,
  `error_msg` longtext NOT NULL,
  `definition_id` bigint(20) DEFAULT NULL,
  `execution_id` bigint(20) DEFAULT NULL,
  `wait_ids` longtext NOT NULL,
  `lease_until` datetime(6) DEFAULT NULL,
  `create_time` datetime(6) NOT NULL,
  `conversation_id` bigint(20) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `agent_message_conversation_id_630ec8d3_fk_agent_conversation_id` (`conversation_id`),
  KEY `agent_message_tenant_id_f5a86fe3_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `agent_message_execution_id_563fc4ff` (`execution_id`),
  CONSTRAINT `agent_message_conversation_id_630ec8d3_fk_agent_conversation_id` FOREIGN KEY (`conversation_id`) REFERENCES `agent_conversation` (`id`),
  CONSTRAINT `agent_message_tenant_id_f5a86fe3_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_model_price` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `input_price` decimal(12,4) NOT NULL,
  `output_price` decimal(12,4) NOT NULL,
  `effective_time` datetime(6) NOT NULL,
  `model_id` bigint(20) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_model_price_one_at_a_time` (`model_id`,`effective_time`),
  KEY `agent_model_price_tenant_id_88e6889d_fk_tenancy_tenant_id` (`tenant_id`),
  CONSTRAINT `agent_model_price_model_id_d9307fb8_fk_llm_languagemodel_id` FOREIGN KEY (`model_id`) REFERENCES `llm_languagemodel` (`id`),
  CONSTRAINT `agent_model_price_tenant_id_88e6889d_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_node_execution` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `seq` int(10) unsigned NOT NULL CHECK (`seq` >= 0),
  `kind` varchar(12) NOT NULL,
  `status` varchar(20) NOT NULL,
  `path` longtext NOT NULL,
  `node_id` varchar(63) NOT NULL,
  `node_name` longtext NOT NULL,
  `node_type` varchar(100) NOT NULL,
  `parent_node_id` varchar(63) NOT NULL,
  `tool_id` varchar(200) NOT NULL,
  `attempt` int(10) unsigned NOT NULL CHECK (`attempt` >= 0),
  `closes` int(10) unsigned DEFAULT NULL CHECK (`closes` >= 0),
  `wrote` tinyint(1) NOT NULL,
  `input` longtext DEFAULT NULL,
  `writes` longtext DEFAULT NULL,
  `detail` longtext DEFAULT NULL,
  `begin_time` datetime(6) NOT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `execution_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_node_execution_seq` (`execution_id`,`seq`),
  CONSTRAINT `agent_node_execution_execution_id_5d1caae9_fk_agent_wor` FOREIGN KEY (`execution_id`) REFERENCES `agent_workflow_execution` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=50 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `agent_node_execution` VALUES
(1,1,'start','','','','','','','',0,NULL,0,NULL,'{\"managers\":[\"manager\"],\"finance\":[\"manager\"],\"role_ids\":[]}',NULL,'2026-12-31 12:30:53.207757',NULL,1),
(2,2,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.219069',NULL,1),
(3,3,'step','RUNNING','table','table','Create the table','tool','','datamodel_create',1,NULL,0,'{\"model\":{\"tableName\":\"biz_purchases\",\"tableComment\":\"Purchases\",\"columns\":[{\"columnName\":\"item\",\"columnType\":\"STRING\",\"length\":200,\"nullable\":false},{\"columnName\":\"price\",\"columnType\":\"DECIMAL\",\"length\":12,\"scale\":2,\"nullable\":false},{\"columnName\":\"status\",\"columnType\":\"STRING\",\"length\":20,\"defaultValue\":\"new\"}]}}',NULL,'{\"intent\":\"repeatable\"}','2026-12-31 12:30:53.229770',NULL,1),
(4,4,'step','SUCCESS','table','table','Create the table','tool','','datamodel_create',1,3,1,'{\"model\":{\"tableName\":\"biz_purchases\",\"tableComment\":\"Purchases\",\"columns\":[{\"columnName\":\"item\",\"columnType\":\"STRING\",\"length\":200,\"nullable\":false},{\"columnName\":\"price\",\"columnType\":\"DECIMAL\",\"length\":12,\"scale\":2,\"nullable\":false},{\"columnName\":\"status\",\"columnType\":\"STRING\",\"length\":20,\"defaultValue\":\"new\"}]}}','{\"tool_result\":{\"id\":1,\"tableName\":\"biz_purchases\",\"columnCount\":3}}','{\"change\":{\"kind\":\"TABLE_CREATE\",\"tool\":\"datamodel_create\",\"riskLevel\":\"IRREVERSIBLE\",\"reversible\":false,\"summary\":[\"Create the table %(table)s\",{\"table\":\"biz_purchases\"}],\"target\":\"biz_purchases\",\"detail\":{\"tableComment\":\"Purchases\",\"columns\":[{\"columnName\":\"item\",\"columnType\":\"STRING\",\"columnComment\":\"\",\"length\":200,\"scale\":null,\"nullable\":false,\"defaultValue\":null},{\"columnName\":\"price\",\"columnType\":\"DECIMAL\",\"columnComment\":\"\",\"length\":12,\"scale\":2,\"nullable\":false,\"defaultValue\":null},{\"columnName\":\"status\",\"columnType\":\"STRING\",\"columnComment\":\"\",\"length\":20,\"scale\":null,\"nullable\":true,\"defaultValue\":\"new\"}],\"indexes\":[],\"ddl\":[\"CREATE TABLE `t0000000001_biz_purchases` (`id` bigint AUTO_INCREMENT NOT NULL PRIMARY KEY, `creator` bigint NOT NULL, `create_time` datetime(6) NOT NULL, `update_time` datetime(6) NOT NULL, `deleted` bigint NOT NULL, `item` varchar(200) COLLATE utf8mb4_nopad_bin NOT NULL, `price` decimal(12,2) NOT NULL, `status` varchar(20) COLLATE utf8mb4_nopad_bin NULL);\"]},\"subject\":\"\",\"before\":null,\"after\":null}}','2026-12-31 12:30:53.229770','2026-12-31 12:30:53.252288',1),
(5,5,'step','SUCCESS','form','form','Design the form','tool','','form_save_draft',1,NULL,1,'{\"code\":\"purchases\",\"name\":\"Purchases\",\"mainTable\":\"biz_purchases\",\"fields\":[{\"field\":\"item\",\"widget\":\"text\",\"title\":\"Item\",\"required\":true,\"searchable\":true},{\"field\":\"price\",\"widget\":\"number\",\"title\":\"Price\",\"required\":true},{\"field\":\"status\",\"widget\":\"select\",\"title\":\"Status\",\"searchable\":true,\"options\":[{\"label\":\"New\",\"value\":\"new\"},{\"label\":\"To review\",\"value\":\"review\"},{\"label\":\"Approved\",\"value\":\"approved\"}]}]}','{\"tool_result\":{\"id\":1,\"code\":\"purchases\"}}','{\"change\":{\"kind\":\"FORM_CREATE\",\"tool\":\"form_save_draft\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":[\"Create the form %(form)s over the table %(table)s\",{\"form\":\"purchases\",\"table\":\"biz_purchases\"}],\"target\":\"purchases\",\"detail\":{\"name\":\"Purchases\",\"fields\":[{\"field\":\"item\",\"widget\":\"text\",\"title\":\"Item\",\"required\":true,\"searchable\":true},{\"field\":\"price\",\"widget\":\"number\",\"title\":\"Price\",\"required\":true},{\"field\":\"status\",\"widget\":\"select\",\"title\":\"Status\",\"searchable\":true,\"options\":[{\"label\":\"New\",\"value\":\"new\"},{\"label\":\"To review\",\"value\":\"review\"},{\"label\":\"Approved\",\"value\":\"approved\"}]}],\"mainTable\":\"biz_purchases\"},\"subject\":\"\",\"before\":null,\"after\":null}}','2026-12-31 12:30:53.253379','2026-12-31 12:30:53.257279',1),
(6,6,'step','SUCCESS','publish','publish','Publish the form','tool','','form_publish_bundle',1,NULL,1,'{\"code\":\"purchases\",\"roleIds\":[]}','{\"tool_result\":{\"id\":1,\"code\":\"purchases\",\"url\":\"/forms/purchases\",\"permissions\":[\"form:purchases:query\",\"form:purchases:create\",\"form:purchases:update\",\"form:purchases:delete\",\"form:purchases:export\"]}}','{\"change\":{\"kind\":\"FORM_PUBLISH\",\"tool\":\"form_publish_bundle\",\"riskLevel\":\"HIGH\",\"reversible\":true,\"summary\":[\"Publish the form %(form)s\",{\"form\":\"purchases\"}],\"target\":\"purchases\",\"detail\":{\"menu\":null,\"roleIds\":[],\"grants\":[],\"name\":\"Purchases\",\"mainTable\":\"biz_purchases\",\"fields\":[{\"field\":\"item\",\"widget\":\"text\",\"title\":\"Item\",\"column\":\"item\",\"required\":true,\"searchable\":true},{\"field\":\"price\",\"widget\":\"number\",\"title\":\"Price\",\"column\":\"price\",\"required\":true},{\"field\":\"status\",\"widget\":\"select\",\"title\":\"Status\",\"column\":\"status\",\"searchable\":true,\"options\":[{\"label\":\"New\",\"value\":\"new\"},{\"label\":\"To review\",\"value\":\"review\"},{\"label\":\"Approved\",\"value\":\"approved\"}]}],\"opensRowsOf\":[]},\"subject\":\"\",\"before\":null,\"after\":null}}','2026-12-31 12:30:53.258581','2026-12-31 12:30:53.268718',1),
(7,7,'step','SUCCESS','process','process','Deploy the approval','tool','','process_create_and_deploy',1,NULL,1,'{\"key\":\"purchase\",\"name\":\"Purchase request\",\"steps\":[{\"name\":\"Manager\",\"users\":[\"manager\"],\"mode\":\"any\"},{\"name\":\"Finance\",\"users\":[\"manager\"],\"mode\":\"all\"}]}','{\"tool_result\":{\"id\":1,\"key\":\"purchase\",\"version\":1,\"warnings\":[]}}','{\"change\":{\"kind\":\"PROCESS_DEPLOY\",\"tool\":\"process_create_and_deploy\",\"riskLevel\":\"HIGH\",\"reversible\":true,\"summary\":[\"Deploy the approval process %(name)s\",{\"name\":\"Purchase request\"}],\"target\":\"purchase\",\"detail\":{\"name\":\"Purchase request\",\"steps\":[{\"name\":\"Manager\",\"users\":[\"manager\"],\"mode\":\"any\"},{\"name\":\"Finance\",\"users\":[\"manager\"],\"mode\":\"all\"}]},\"subject\":\"\",\"before\":null,\"after\":null}}','2026-12-31 12:30:53.270136','2026-12-31 12:30:53.276122',1),
(8,8,'rest','SUCCEEDED','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.278709',NULL,1),
(9,1,'start','','','','','','','',0,NULL,0,NULL,'{}',NULL,'2026-12-31 12:30:53.537782',NULL,2),
(10,2,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.548284',NULL,2),
(11,3,'step','SUCCESS','items','items','items','script','','',1,NULL,0,'{}','{\"items\":[\"first\",\"second\",\"third\"]}',NULL,'2026-12-31 12:30:53.557582','2026-12-31 12:30:53.559369',2),
(12,4,'step','RUNNING','loop','loop','loop','iteration','','',1,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.559495',NULL,2),
(13,5,'step','RUNNING','loop[0]/ask','ask','ask','hitl.confirm','loop','',1,NULL,0,'{\"message\":\"Pay first?\"}',NULL,'{\"wait\":\"confirm\"}','2026-12-31 12:30:53.559636',NULL,2),
(14,6,'rest','INTERRUPTED','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.579605',NULL,2),
(15,7,'answer','','loop[0]/ask','','','','','',0,NULL,0,NULL,NULL,'{\"answer\":{\"approved\":true,\"edits\":[],\"by\":\"acme-admin\",\"userId\":1,\"comment\":\"\",\"at\":\"2026-12-31T12:30:53.645738+00:00\"}}','2026-12-31 12:30:53.645820',NULL,2),
(16,8,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.659985',NULL,2),
(17,9,'step','SUCCESS','loop[0]/ask','ask','ask','hitl.confirm','loop','',1,5,0,NULL,'{\"ask_confirmed\":\"approved\",\"hitl_approved\":true}','{\"answer\":{\"approved\":true,\"edits\":[],\"by\":\"acme-admin\",\"userId\":1,\"comment\":\"\",\"at\":\"2026-12-31T12:30:53.645738+00:00\"}}','2026-12-31 12:30:53.559636','2026-12-31 12:30:53.665325',2),
(18,10,'step','SUCCESS','loop[0]/row','row','row','tool','loop','form_data_create',1,NULL,1,'{\"code\":\"purchases\",\"data\":{\"item\":\"first\",\"price\":5}}','{\"row\":{\"id\":3}}','{\"change\":{\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":[\"Add a row to %(form)s\",{\"form\":\"purchases\",\"id\":\"None\"}],\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"first\",\"price\":5}},\"subject\":\"row:biz_purchases:3\",\"before\":null,\"after\":{\"item\":\"first\",\"price\":\"5.00\",\"status\":\"new\"}}}','2026-12-31 12:30:53.665404','2026-12-31 12:30:53.679691',2),
(19,11,'step','RUNNING','loop[0]/pay','pay','pay','tool','loop','data_interface_invoke',1,NULL,0,'{\"code\":\"pay\",\"params\":{\"item\":\"first\"}}',NULL,'{\"intent\":\"outside\"}','2026-12-31 12:30:53.681541',NULL,2),
(20,12,'step','SUCCESS','loop[0]/pay','pay','pay','tool','loop','data_interface_invoke',1,11,1,'{\"code\":\"pay\",\"params\":{\"item\":\"first\"}}','{\"pay\":{\"status\":200,\"headers\":{\"server\":\"BaseHTTP/0.6 Python/3.11.7\",\"date\":\"Thu, 31 Dec 2026 12:30:53 GMT\",\"content-length\":\"14\",\"content-type\":\"application/json\"},\"body\":{\"paid\":true}}}','{\"change\":{\"kind\":\"DATA_INTERFACE\",\"tool\":\"data_interface_invoke\",\"riskLevel\":\"HIGH\",\"reversible\":false,\"summary\":[\"Call the interface %(code)s\",{\"code\":\"pay\"}],\"target\":\"pay\",\"detail\":{\"method\":\"POST\",\"url\":\"http://127.0.0.1:18496/pay\",\"params\":{\"item\":\"first\"}},\"subject\":\"\",\"before\":null,\"after\":null}}','2026-12-31 12:30:53.681541','2026-12-31 12:30:53.729977',2),
(21,13,'step','RUNNING','loop[1]/ask','ask','ask','hitl.confirm','loop','',1,NULL,0,'{\"message\":\"Pay second?\"}',NULL,'{\"wait\":\"confirm\"}','2026-12-31 12:30:53.732018',NULL,2),
(22,14,'rest','INTERRUPTED','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.743973',NULL,2),
(23,1,'start','','','','','','','',0,NULL,0,NULL,'{}',NULL,'2026-12-31 12:30:53.798793',NULL,3),
(24,2,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.807285',NULL,3),
(25,3,'step','SUCCESS','row','row','row','tool','','form_data_create',1,NULL,1,'{\"code\":\"purchases\",\"data\":{\"item\":\"awaited\",\"price\":5}}','{\"row\":{\"id\":4}}','{\"change\":{\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":[\"Add a row to %(form)s\",{\"form\":\"purchases\",\"id\":\"None\"}],\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"awaited\",\"price\":5}},\"subject\":\"row:biz_purchases:4\",\"before\":null,\"after\":{\"item\":\"awaited\",\"price\":\"5.00\",\"status\":\"new\"}}}','2026-12-31 12:30:53.812362','2026-12-31 12:30:53.818068',3),
(26,4,'step','RUNNING','news','news','news','wait','','',1,NULL,0,'{\"eventKey\":\"delivered\"}',NULL,'{\"wait\":\"event\"}','2026-12-31 12:30:53.821358',NULL,3),
(27,5,'rest','INTERRUPTED','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.827715',NULL,3),
(28,1,'start','','','','','','','',0,NULL,0,NULL,'{}',NULL,'2026-12-31 12:30:53.887587',NULL,4),
(29,2,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.911678',NULL,4),
(30,3,'step','SUCCESS','row','row','row','tool','','form_data_create',1,NULL,1,'{\"code\":\"purchases\",\"data\":{\"item\":\"undone\",\"price\":5}}','{\"row\":{\"id\":5}}','{\"change\":{\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":[\"Add a row to %(form)s\",{\"form\":\"purchases\",\"id\":\"None\"}],\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"undone\",\"price\":5}},\"subject\":\"row:biz_purchases:5\",\"before\":null,\"after\":{\"item\":\"undone\",\"price\":\"5.00\",\"status\":\"new\"}},\"undo\":{\"tool\":\"form_data_create\",\"builtin\":true,\"args\":{\"code\":\"purchases\",\"table\":\"biz_purchases\",\"write\":{\"operation\":\"create\",\"id\":5,\"before\":null,\"after\":{\"item\":\"undone\",\"price\":\"5.00\",\"status\":\"new\"}}}}}','2026-12-31 12:30:53.914578','2026-12-31 12:30:53.918808',4),
(31,4,'step','RUNNING','ask','ask','ask','hitl.confirm','','',1,NULL,0,'{\"message\":\"\"}',NULL,'{\"wait\":\"confirm\"}','2026-12-31 12:30:53.927620',NULL,4),
(32,5,'rest','INTERRUPTED','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:53.952865',NULL,4),
(33,1,'start','','','','','','','',0,NULL,0,NULL,'{}',NULL,'2026-12-31 12:30:54.107344',NULL,5),
(34,2,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:54.126998',NULL,5),
(35,3,'step','RUNNING','child','child','child','sub_workflow','','',1,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:54.138048',NULL,5),
(36,4,'step','RUNNING','child/approve','approve','approve','hitl.bpm_approval','child','',1,NULL,0,'{\"process\":\"purchase\",\"formVars\":{}}',NULL,'{\"wait\":\"approval\"}','2026-12-31 12:30:54.138171',NULL,5),
(37,5,'rest','INTERRUPTED','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:54.190229',NULL,5),
(38,1,'start','','','','','','','',0,NULL,0,NULL,'{}',NULL,'2026-12-31 12:30:54.307685',NULL,6),
(39,2,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:54.317112',NULL,6),
(40,3,'step','SUCCESS','row','row','row','tool','','form_data_create',1,NULL,1,'{\"code\":\"purchases\",\"data\":{\"item\":\"retried\",\"price\":5}}','{\"row\":{\"id\":6}}','{\"change\":{\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":[\"Add a row to %(form)s\",{\"form\":\"purchases\",\"id\":\"None\"}],\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"retried\",\"price\":5}},\"subject\":\"row:biz_purchases:6\",\"before\":null,\"after\":{\"item\":\"retried\",\"price\":\"5.00\",\"status\":\"new\"}}}','2026-12-31 12:30:54.327888','2026-12-31 12:30:54.332429',6),
(41,4,'step','RUNNING','pay','pay','pay','tool','','data_interface_invoke',1,NULL,0,'{\"code\":\"pay\",\"params\":{\"item\":\"retried\"}}',NULL,'{\"intent\":\"outside\"}','2026-12-31 12:30:54.335073',NULL,6),
(42,5,'step','FAILURE','pay','pay','pay','tool','','data_interface_invoke',1,4,0,'{\"code\":\"pay\",\"params\":{\"item\":\"retried\"}}',NULL,'{\"error\":{\"message\":\"POST http://127.0.0.1:18496/pay answered 422: (no body)\",\"code\":\"OUTBOUND_STATUS\"}}','2026-12-31 12:30:54.335073','2026-12-31 12:30:54.343868',6),
(43,6,'rest','FAILED','','','','','','',0,NULL,0,NULL,NULL,'{\"error\":{\"code\":\"OUTBOUND_STATUS\",\"message\":\"pay: POST http://127.0.0.1:18496/pay answered 422: (no body) (OUTBOUND_STATUS)\"}}','2026-12-31 12:30:54.346348',NULL,6),
(44,1,'start','','','','','','','',0,NULL,0,NULL,'{}',NULL,'2026-12-31 12:30:54.437536',NULL,7),
(45,2,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:54.450994',NULL,7),
(46,3,'step','RUNNING','pay','pay','pay','tool','','data_interface_invoke',1,NULL,0,'{\"code\":\"pay\",\"params\":{\"item\":\"doubted\"}}',NULL,'{\"intent\":\"outside\"}','2026-12-31 12:30:54.453628',NULL,7),
(47,4,'claim','','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:58.459970',NULL,7),
(48,5,'step','RUNNING','pay','pay','pay','tool','','data_interface_invoke',1,3,0,'{\"code\":\"pay\",\"params\":{\"item\":\"doubted\"}}',NULL,'{\"error\":{\"message\":\"Its worker stopped before the result was recorded.\",\"code\":\"WORKFLOW_WORKER_LOST\"},\"wait\":\"in_doubt\"}','2026-12-31 12:30:54.453628',NULL,7),
(49,6,'rest','INTERRUPTED','','','','','','',0,NULL,0,NULL,NULL,NULL,'2026-12-31 12:30:58.504454',NULL,7);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_planner_adoption` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `baseline` longtext NOT NULL,
  `rounds` smallint(5) unsigned NOT NULL CHECK (`rounds` >= 0),
  `edit_count` int(10) unsigned NOT NULL CHECK (`edit_count` >= 0),
  `adopt_time` datetime(6) DEFAULT NULL,
  `create_time` datetime(6) NOT NULL,
  `definition_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `definition_id` (`definition_id`),
  KEY `agent_planner_adoption_tenant_id_a88b71db_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `agent_planner_adoption_user_id_c8e484bb_fk_tenancy_user_id` (`user_id`),
  CONSTRAINT `agent_planner_adopti_definition_id_b683b801_fk_agent_wor` FOREIGN KEY (`definition_id`) REFERENCES `agent_workflow_def` (`id`),
  CONSTRAINT `agent_planner_adoption_tenant_id_a88b71db_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `agent_planner_adoption_user_id_c8e484bb_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_prompt_template` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(200) NOT NULL,
  `category` varchar(100) NOT NULL,
  `content` longtext NOT NULL,
  `sort_order` int(11) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `agent_prompt_template_tenant_id_6e3f8b50_fk_tenancy_tenant_id` (`tenant_id`),
  CONSTRAINT `agent_prompt_template_tenant_id_6e3f8b50_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_prompt_template_case` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `title` varchar(200) NOT NULL,
  `content` longtext NOT NULL,
  `expected_intent` varchar(16) NOT NULL,
  `sort_order` int(11) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `template_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `agent_prompt_templat_tenant_id_cf3b1f9b_fk_tenancy_t` (`tenant_id`),
  KEY `agent_prompt_templat_template_id_8d4787e0_fk_agent_pro` (`template_id`),
  CONSTRAINT `agent_prompt_templat_template_id_8d4787e0_fk_agent_pro` FOREIGN KEY (`template_id`) REFERENCES `agent_prompt_template` (`id`),
  CONSTRAINT `agent_prompt_templat_tenant_id_cf3b1f9b_fk_tenancy_t` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_quota` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `dimension` varchar(20) NOT NULL,
  `target` varchar(200) NOT NULL,
  `period` varchar(20) NOT NULL,
  `token_limit` bigint(20) unsigned DEFAULT NULL CHECK (`token_limit` >= 0),
  `cost_limit` decimal(15,4) DEFAULT NULL,
  `warn_ratio` decimal(3,2) DEFAULT NULL,
  `enabled` tinyint(1) NOT NULL,
  `warned_period` date DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_quota_one_a_period` (`tenant_id`,`dimension`,`target`,`period`),
  CONSTRAINT `agent_quota_tenant_id_9541aa70_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_tool_def` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `tool_key` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `display_name` varchar(200) NOT NULL,
  `description` longtext NOT NULL,
  `group_name` varchar(100) NOT NULL,
  `risk_level` varchar(20) NOT NULL,
  `permissions` longtext NOT NULL,
  `enabled` tinyint(1) NOT NULL,
  `params_schema` longtext NOT NULL,
  `interface_code` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_tool_def_unique_key` (`tenant_id`,`tool_key`),
  CONSTRAINT `agent_tool_def_tenant_id_425720dc_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_tool_override` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `tool_name` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `changes` longtext NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_tool_override_one_per_tool` (`tenant_id`,`tool_name`),
  CONSTRAINT `agent_tool_override_tenant_id_9445185e_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_tool_override_audit` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `tool_name` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `action` varchar(10) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  `username` varchar(150) NOT NULL,
  `before` longtext NOT NULL,
  `after` longtext NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `agent_tool_override__tenant_id_ca341c58_fk_tenancy_t` (`tenant_id`),
  CONSTRAINT `agent_tool_override__tenant_id_ca341c58_fk_tenancy_t` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_usage_log` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `create_time` datetime(6) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  `username` varchar(150) NOT NULL,
  `scene` varchar(50) NOT NULL,
  `agent_code` varchar(200) NOT NULL,
  `workflow_code` varchar(200) NOT NULL,
  `execution_id` bigint(20) DEFAULT NULL,
  `model_id` bigint(20) DEFAULT NULL,
  `model_name` varchar(200) NOT NULL,
  `prompt_tokens` bigint(20) unsigned NOT NULL CHECK (`prompt_tokens` >= 0),
  `completion_tokens` bigint(20) unsigned NOT NULL CHECK (`completion_tokens` >= 0),
  `total_tokens` bigint(20) unsigned NOT NULL CHECK (`total_tokens` >= 0),
  `source` varchar(20) NOT NULL,
  `cost` decimal(26,10) DEFAULT NULL,
  `latency_ms` int(10) unsigned NOT NULL CHECK (`latency_ms` >= 0),
  `outcome` varchar(20) NOT NULL,
  `error_code` varchar(64) NOT NULL,
  `input_text` longtext NOT NULL,
  `text_time` datetime(6) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `agent_usage_log_by_time` (`tenant_id`,`create_time`),
  KEY `agent_usage_log_with_text` (`tenant_id`,`text_time`),
  KEY `agent_usage_log_execution_id_8224f6fc` (`execution_id`),
  CONSTRAINT `agent_usage_log_tenant_id_cfe19917_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_workflow_def` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `code` varchar(63) NOT NULL,
  `version` int(10) unsigned NOT NULL CHECK (`version` >= 0),
  `revision` int(10) unsigned NOT NULL CHECK (`revision` >= 0),
  `name` varchar(200) NOT NULL,
  `description` longtext NOT NULL,
  `dsl` longtext NOT NULL,
  `digest` varchar(64) NOT NULL,
  `status` varchar(16) NOT NULL,
  `primary_flag` tinyint(1) NOT NULL,
  `source` varchar(16) NOT NULL,
  `trigger_spec` longtext DEFAULT NULL,
  `trigger_type` varchar(32) NOT NULL,
  `trigger_key` varchar(200) NOT NULL,
  `trigger_armed` tinyint(1) NOT NULL,
  `webhook_path` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL,
  `trigger_next_fire_at` datetime(6) DEFAULT NULL,
  `trigger_skip_time` datetime(6) DEFAULT NULL,
  `trigger_skip_reason` longtext NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `bundle_id` bigint(20) DEFAULT NULL,
  `owner_id` bigint(20) DEFAULT NULL,
  `publisher_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `agent_workflow_def_version` (`tenant_id`,`code`,`version`),
  UNIQUE KEY `webhook_path` (`webhook_path`),
  KEY `agent_workflow_def_trigger` (`tenant_id`,`trigger_key`),
  KEY `agent_workflow_def_bundle_id_1581dd4f_fk_workflows_bundle_id` (`bundle_id`),
  KEY `agent_workflow_def_owner_id_4eb81294_fk_tenancy_user_id` (`owner_id`),
  KEY `agent_workflow_def_publisher_id_79961bda_fk_tenancy_user_id` (`publisher_id`),
  KEY `agent_workflow_def_trigger_next_fire_at_ec47322d` (`trigger_next_fire_at`),
  CONSTRAINT `agent_workflow_def_bundle_id_1581dd4f_fk_workflows_bundle_id` FOREIGN KEY (`bundle_id`) REFERENCES `workflows_bundle` (`id`),
  CONSTRAINT `agent_workflow_def_owner_id_4eb81294_fk_tenancy_user_id` FOREIGN KEY (`owner_id`) REFERENCES `tenancy_user` (`id`),
  CONSTRAINT `agent_workflow_def_publisher_id_79961bda_fk_tenancy_user_id` FOREIGN KEY (`publisher_id`) REFERENCES `tenancy_user` (`id`),
  CONSTRAINT `agent_workflow_def_tenant_id_54287c52_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=10 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `agent_workflow_def` VALUES
(1,'set_up_purchasing',1,1,'Set up purchasing','Creates the table, the form and the approval process that the other purchasing examples use.','{\"dslVersion\":\"1.0\",\"id\":\"set_up_purchasing\",\"name\":\"Set up purchasing\",\"description\":\"Creates the table, the form and the approval process that the other purchasing examples use.\",\"variables\":[{\"key\":\"managers\",\"type\":\"array\",\"required\":true,\"description\":\"User names. Any one of them approves.\"},{\"key\":\"finance\",\"type\":\"array\",\"required\":true,\"description\":\"User names. All of them approve.\"},{\"key\":\"role_ids\",\"type\":\"array\",\"default\":[],\"description\":\"Roles that may use the form.\"}],\"nodes\":[{\"id\":\"table\",\"type\":\"tool\",\"name\":\"Create the table\",\"acknowledge\":[\"V11\"],\"config\":{\"toolId\":\"datamodel_create\",\"args\":{\"model\":{\"tableName\":\"biz_purchases\",\"tableComment\":\"Purchases\",\"columns\":[{\"columnName\":\"item\",\"columnType\":\"STRING\",\"length\":200,\"nullable\":false},{\"columnName\":\"price\",\"columnType\":\"DECIMAL\",\"length\":12,\"scale\":2,\"nullable\":false},{\"columnName\":\"status\",\"columnType\":\"STRING\",\"length\":20,\"defaultValue\":\"new\"}]}}}},{\"id\":\"form\",\"type\":\"tool\",\"name\":\"Design the form\",\"acknowledge\":[\"V11\"],\"config\":{\"toolId\":\"form_save_draft\",\"args\":{\"code\":\"purchases\",\"name\":\"Purchases\",\"mainTable\":\"biz_purchases\",\"fields\":[{\"field\":\"item\",\"widget\":\"text\",\"title\":\"Item\",\"required\":true,\"searchable\":true},{\"field\":\"price\",\"widget\":\"number\",\"title\":\"Price\",\"required\":true},{\"field\":\"status\",\"widget\":\"select\",\"title\":\"Status\",\"searchable\":true,\"options\":[{\"label\":\"New\",\"value\":\"new\"},{\"label\":\"To review\",\"value\":\"review\"},{\"label\":\"Approved\",\"value\":\"approved\"}]}]}}},{\"id\":\"publish\",\"type\":\"tool\",\"name\":\"Publish the form\",\"acknowledge\":[\"V11\"],\"config\":{\"toolId\":\"form_publish_bundle\",\"args\":{\"code\":\"purchases\",\"roleIds\":\"{{$.role_ids}}\"}}},{\"id\":\"process\",\"type\":\"tool\",\"name\":\"Deploy the approval\",\"acknowledge\":[\"V11\"],\"config\":{\"toolId\":\"process_create_and_deploy\",\"args\":{\"key\":\"purchase\",\"name\":\"Purchase request\",\"steps\":[{\"name\":\"Manager\",\"users\":\"{{$.managers}}\",\"mode\":\"any\"},{\"name\":\"Finance\",\"users\":\"{{$.finance}}\",\"mode\":\"all\"}]}}}],\"edges\":[{\"from\":\"START\",\"to\":\"table\"},{\"from\":\"table\",\"to\":\"form\"},{\"from\":\"form\",\"to\":\"publish\"},{\"from\":\"publish\",\"to\":\"process\"},{\"from\":\"process\",\"to\":\"END\"}]}','44c5bfb7677106f3a6f3b9a378b4cbb09ae4181f643305810efe9b7d6be6b3bd','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:53.046738','2026-12-31 12:30:53.099439',NULL,1,1,1),
(2,'approval',1,1,'approval','','{\"dslVersion\":\"1.0\",\"id\":\"approval\",\"variables\":[],\"nodes\":[{\"id\":\"approve\",\"type\":\"hitl.bpm_approval\",\"config\":{\"bpmProcessDefKey\":\"purchase\",\"onReject\":\"stop\"}},{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"approved in a sub-workflow\",\"price\":5}},\"outputVar\":\"row\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"approve\"},{\"from\":\"approve\",\"to\":\"row\"},{\"from\":\"row\",\"to\":\"END\"}],\"settings\":{}}','40be3e8ee8f4339575b01db339904ce8b6b4ef7bf3ac1894ab6c0bae015aca50','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:53.362929','2026-12-31 12:30:53.407884',NULL,1,1,1),
(3,'hook',1,1,'hook','','{\"dslVersion\":\"1.0\",\"id\":\"hook\",\"trigger\":{\"type\":\"webhook\",\"config\":{\"path\":\"orders\",\"authType\":\"token\",\"secretName\":\"webhook.hook.26ad71377ca3\"}},\"variables\":[],\"nodes\":[{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"{{$.input.item}}\",\"price\":5}},\"outputVar\":\"row\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"row\"},{\"from\":\"row\",\"to\":\"END\"}],\"settings\":{}}','a5252ac7ecc12605fd1a7f114aa89886d5a9361f36c110ea47a994371b843e5c','PUBLISHED',0,'MANUAL','{\"type\":\"webhook\",\"config\":{\"path\":\"orders\",\"authType\":\"token\",\"secretName\":\"webhook.hook.26ad71377ca3\"}}','trigger.webhook','orders',1,'orders',NULL,NULL,'','2026-12-31 12:30:53.431510','2026-12-31 12:30:53.447196',NULL,1,1,1),
(4,'loop',1,1,'loop','','{\"dslVersion\":\"1.0\",\"id\":\"loop\",\"variables\":[],\"nodes\":[{\"id\":\"items\",\"type\":\"script\",\"config\":{\"code\":\"return [\'first\', \'second\', \'third\']\",\"outputVar\":\"items\"}},{\"id\":\"loop\",\"type\":\"iteration\",\"config\":{\"body\":[\"ask\",\"row\",\"pay\"],\"itemsVar\":\"items\",\"itemVar\":\"item\"}},{\"id\":\"ask\",\"type\":\"hitl.confirm\",\"config\":{\"onReject\":\"stop\",\"message\":\"Pay {{$.item}}?\"}},{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"{{$.item}}\",\"price\":5}},\"outputVar\":\"row\"}},{\"id\":\"pay\",\"type\":\"tool\",\"config\":{\"toolId\":\"data_interface_invoke\",\"args\":{\"code\":\"pay\",\"params\":{\"item\":\"{{$.item}}\"}},\"outputVar\":\"pay\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"items\"},{\"from\":\"items\",\"to\":\"loop\"},{\"from\":\"loop\",\"to\":\"END\"}],\"settings\":{}}','ff8aa4c6667cdb01133533e7bff21eddc8c1057803e3dcaf5dfb7a2b131e2550','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:53.465049','2026-12-31 12:30:53.520240',NULL,1,1,1),
(5,'event',1,1,'event','','{\"dslVersion\":\"1.0\",\"id\":\"event\",\"variables\":[],\"nodes\":[{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"awaited\",\"price\":5}},\"outputVar\":\"row\"}},{\"id\":\"news\",\"type\":\"wait\",\"config\":{\"waitType\":\"event\",\"eventKey\":\"delivered\",\"outputVar\":\"news\"}},{\"id\":\"mark\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_update\",\"args\":{\"code\":\"purchases\",\"pk\":\"{{$.row.id}}\",\"data\":{\"status\":\"{{$.news.status}}\"}},\"outputVar\":\"mark\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"row\"},{\"from\":\"row\",\"to\":\"news\"},{\"from\":\"news\",\"to\":\"mark\"},{\"from\":\"mark\",\"to\":\"END\"}],\"settings\":{}}','9c97c1ea8d9da6646be7b2d16a4f1d2bb94485c5e0eb0dd6ebe8568e4c861fec','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:53.761747','2026-12-31 12:30:53.783417',NULL,1,1,1),
(6,'undo',1,1,'undo','','{\"dslVersion\":\"1.0\",\"id\":\"undo\",\"variables\":[],\"nodes\":[{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"undone\",\"price\":5}},\"outputVar\":\"row\"},\"compensation\":{\"builtin\":true}},{\"id\":\"ask\",\"type\":\"hitl.confirm\",\"config\":{\"onReject\":\"stop\"}},{\"id\":\"fail\",\"type\":\"script\",\"config\":{\"code\":\"throw new Error(\'boom\')\",\"outputVar\":\"fail\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"row\"},{\"from\":\"row\",\"to\":\"ask\"},{\"from\":\"ask\",\"to\":\"fail\"},{\"from\":\"fail\",\"to\":\"END\"}],\"settings\":{\"recovery\":\"compensate\"}}','9631c83ad436888b28990ab3e92d0bc6e2c87193e0ad67915ef8076c971b106e','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:53.841989','2026-12-31 12:30:53.859763',NULL,1,1,1),
(7,'parent',1,1,'parent','','{\"dslVersion\":\"1.0\",\"id\":\"parent\",\"variables\":[],\"nodes\":[{\"id\":\"child\",\"type\":\"sub_workflow\",\"config\":{\"workflowId\":\"approval\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"child\"},{\"from\":\"child\",\"to\":\"END\"}],\"settings\":{}}','2163baab68440970e0bd5a75c3728b32e8354a8b2a8d5984ba784cea2b489478','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:53.998675','2026-12-31 12:30:54.061292',1,1,1,1),
(8,'failed',1,1,'failed','','{\"dslVersion\":\"1.0\",\"id\":\"failed\",\"variables\":[],\"nodes\":[{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"retried\",\"price\":5}},\"outputVar\":\"row\"}},{\"id\":\"pay\",\"type\":\"tool\",\"config\":{\"toolId\":\"data_interface_invoke\",\"args\":{\"code\":\"pay\",\"params\":{\"item\":\"retried\"}},\"outputVar\":\"pay\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"row\"},{\"from\":\"row\",\"to\":\"pay\"},{\"from\":\"pay\",\"to\":\"END\"}],\"settings\":{}}','0f3c5b93f4f02b66af4e99897de8756d8e764139c2c01388d994c14906817b90','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:54.230821','2026-12-31 12:30:54.261301',NULL,1,1,1),
(9,'in_doubt',1,1,'in_doubt','','{\"dslVersion\":\"1.0\",\"id\":\"in_doubt\",\"variables\":[],\"nodes\":[{\"id\":\"pay\",\"type\":\"tool\",\"config\":{\"toolId\":\"data_interface_invoke\",\"args\":{\"code\":\"pay\",\"params\":{\"item\":\"doubted\"}},\"outputVar\":\"pay\"}},{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"doubted\",\"price\":5}},\"outputVar\":\"row\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"pay\"},{\"from\":\"pay\",\"to\":\"row\"},{\"from\":\"row\",\"to\":\"END\"}],\"settings\":{}}','42c4317e349c5b85e165cbe0f6dda48ddaf08c1e7db72a4706869ede78b9829b','PUBLISHED',0,'MANUAL',NULL,'','',0,NULL,NULL,NULL,'','2026-12-31 12:30:54.361250','2026-12-31 12:30:54.415050',NULL,1,1,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `agent_workflow_execution` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `workflow_code` varchar(63) NOT NULL,
  `workflow_version` int(10) unsigned NOT NULL CHECK (`workflow_version` >= 0),
  `key` uuid NOT NULL,
  `request_key` varchar(64) DEFAULT NULL,
  `headless` tinyint(1) NOT NULL,
  `trigger_depth` smallint(5) unsigned NOT NULL CHECK (`trigger_depth` >= 0),
  `pinned` longtext DEFAULT NULL,
  `status` varchar(20) NOT NULL,
  `cancelled` tinyint(1) NOT NULL,
  `undoing` tinyint(1) NOT NULL,
  `current_node` varchar(63) NOT NULL,
  `failed_at_node` varchar(63) NOT NULL,
  `error_code` varchar(100) NOT NULL,
  `error_msg` longtext NOT NULL,
  `variable_snapshot` longtext DEFAULT NULL,
  `total_tokens` bigint(20) NOT NULL,
  `begin_time` datetime(6) NOT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `lease` int(10) unsigned DEFAULT NULL CHECK (`lease` >= 0),
  `lease_until` datetime(6) DEFAULT NULL,
  `recoveries` smallint(5) unsigned NOT NULL CHECK (`recoveries` >= 0),
  `wake_at` datetime(6) DEFAULT NULL,
  `bundle_id` bigint(20) DEFAULT NULL,
  `definition_id` bigint(20) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `request_key` (`request_key`),
  KEY `agent_execution_user` (`user_id`,`tenant_id`),
  KEY `agent_execution_definition` (`tenant_id`,`definition_id`),
  KEY `agent_execution_status` (`tenant_id`,`status`),
  KEY `agent_execution_code` (`tenant_id`,`workflow_code`),
  KEY `agent_execution_counts` (`tenant_id`,`status`,`workflow_code`),
  KEY `agent_execution_by_time` (`tenant_id`,`begin_time`,`status`,`user_id`),
  KEY `agent_workflow_execu_bundle_id_3ca04b70_fk_workflows` (`bundle_id`),
  KEY `agent_workflow_execu_definition_id_cd7cc092_fk_agent_wor` (`definition_id`),
  KEY `agent_workflow_execution_end_time_4f1c7a56` (`end_time`),
  KEY `agent_workflow_execution_wake_at_80e9e5e8` (`wake_at`),
  CONSTRAINT `agent_workflow_execu_bundle_id_3ca04b70_fk_workflows` FOREIGN KEY (`bundle_id`) REFERENCES `workflows_bundle` (`id`),
  CONSTRAINT `agent_workflow_execu_definition_id_cd7cc092_fk_agent_wor` FOREIGN KEY (`definition_id`) REFERENCES `agent_workflow_def` (`id`),
  CONSTRAINT `agent_workflow_execution_tenant_id_89cde78f_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `agent_workflow_execution_user_id_51d7d5e9_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=8 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `agent_workflow_execution` VALUES
(1,'set_up_purchasing',1,'aad64a60-3525-4104-9c50-7b5200fd5b26',NULL,0,0,NULL,'SUCCEEDED',0,0,'','','','','{\"managers\":[\"manager\"],\"finance\":[\"manager\"],\"role_ids\":[],\"tool_result\":{\"id\":1,\"key\":\"purchase\",\"version\":1,\"warnings\":[]}}',0,'2026-12-31 12:30:53.207757','2026-12-31 12:30:53.278957',NULL,NULL,0,NULL,NULL,1,1,1),
(2,'loop',1,'c57e8e8c-3430-4ce7-b287-98e71745c379',NULL,0,0,'{\"interface:pay\":\"6567ab59a6412333e68267f1f894e4356ae522ed6c424c6d448bc3bb0d73919b\"}','INTERRUPTED',0,0,'ask','','','','{\"items\":[\"first\",\"second\",\"third\"],\"ask_confirmed\":\"approved\",\"hitl_approved\":true,\"row\":{\"id\":3},\"pay\":{\"status\":200,\"headers\":{\"server\":\"BaseHTTP/0.6 Python/3.11.7\",\"date\":\"Thu, 31 Dec 2026 12:30:53 GMT\",\"content-length\":\"14\",\"content-type\":\"application/json\"},\"body\":{\"paid\":true}}}',0,'2026-12-31 12:30:53.537782',NULL,NULL,NULL,0,NULL,NULL,4,1,1),
(3,'event',1,'bd98bd37-7bc3-47a1-9b86-74df3c5bdd87',NULL,0,0,NULL,'INTERRUPTED',0,0,'news','','','','{\"row\":{\"id\":4}}',0,'2026-12-31 12:30:53.798793',NULL,NULL,NULL,0,NULL,NULL,5,1,1),
(4,'undo',1,'66a6cd04-891a-4da3-9e23-f84034ff508c',NULL,0,0,NULL,'INTERRUPTED',0,0,'ask','','','','{\"row\":{\"id\":5}}',0,'2026-12-31 12:30:53.887587',NULL,NULL,NULL,0,NULL,NULL,6,1,1),
(5,'parent',1,'6939bf53-c41a-4d32-b793-c928a80eeba6',NULL,0,0,'{\"process:purchase\":\"1\"}','INTERRUPTED',0,0,'approve','','','','{}',0,'2026-12-31 12:30:54.107344',NULL,NULL,NULL,0,NULL,1,7,1,1),
(6,'failed',1,'f4c49f94-b76f-4bd4-9737-5845091b5d83',NULL,0,0,'{\"interface:pay\":\"6567ab59a6412333e68267f1f894e4356ae522ed6c424c6d448bc3bb0d73919b\"}','FAILED',0,0,'','pay','OUTBOUND_STATUS','pay: POST http://127.0.0.1:18496/pay answered 422: (no body) (OUTBOUND_STATUS)','{\"row\":{\"id\":6}}',0,'2026-12-31 12:30:54.307685','2026-12-31 12:30:54.346666',NULL,NULL,0,NULL,NULL,8,1,1),
(7,'in_doubt',1,'09969a4f-bb7c-4562-ae6e-787b20e6adcc',NULL,0,0,'{\"interface:pay\":\"6567ab59a6412333e68267f1f894e4356ae522ed6c424c6d448bc3bb0d73919b\"}','INTERRUPTED',0,0,'pay','','','','{}',0,'2026-12-31 12:30:54.437536',NULL,NULL,NULL,0,NULL,NULL,9,1,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `approvals_instance` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `status` varchar(12) NOT NULL,
  `step` smallint(5) unsigned NOT NULL CHECK (`step` >= 0),
  `reason` longtext NOT NULL,
  `started_by` varchar(150) NOT NULL,
  `execution_id` bigint(20) DEFAULT NULL,
  `path` longtext NOT NULL,
  `data_id` bigint(20) DEFAULT NULL,
  `form_vars` longtext NOT NULL,
  `manifest` longtext DEFAULT NULL,
  `create_time` datetime(6) NOT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `starter_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `process_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `approvals_instance_starter_id_ebf47c1b_fk_tenancy_user_id` (`starter_id`),
  KEY `approvals_instance_tenant_id_999b21a4_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `approvals_instance_process_id_9b1a57e0_fk_approvals_process_id` (`process_id`),
  KEY `approvals_instance_execution_id_89ec732a` (`execution_id`),
  KEY `approvals_instance_data_id_4daebb9b` (`data_id`),
  CONSTRAINT `approvals_instance_process_id_9b1a57e0_fk_approvals_process_id` FOREIGN KEY (`process_id`) REFERENCES `approvals_process` (`id`),
  CONSTRAINT `approvals_instance_starter_id_ebf47c1b_fk_tenancy_user_id` FOREIGN KEY (`starter_id`) REFERENCES `tenancy_user` (`id`),
  CONSTRAINT `approvals_instance_tenant_id_999b21a4_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `approvals_instance` VALUES
(1,'RUNNING',0,'','acme-admin',5,'child/approve',NULL,'{}','{\"manifestVersion\":1,\"planHash\":\"afc10915b680a9a274fac82e246ba850817d177d239f7188663f5cb9267b9efd\",\"degraded\":false,\"workflow\":{\"code\":\"parent\",\"name\":\"parent\",\"version\":1},\"scope\":{\"fromNodeId\":\"approve\",\"path\":\"child/approve\",\"hiddenChanges\":0,\"earlierUndos\":0},\"headline\":\"Will write to 1 form\",\"riskLevel\":\"LOW\",\"changes\":[{\"nodeId\":\"row\",\"nodeName\":\"row\",\"path\":\"child/row\",\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":\"Add a row to purchases\",\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"approved in a sub-workflow\",\"price\":5},\"after\":{\"item\":\"approved in a sub-workflow\",\"price\":\"5.00\"}},\"certainty\":\"always\",\"repeats\":null,\"undoes\":null,\"gatedBy\":[\"child/approve\"],\"dryRun\":{\"outcome\":\"PASSED\",\"reason\":null},\"conflict\":null}],\"approvals\":[{\"nodeId\":\"approve\",\"nodeName\":\"approve\",\"path\":\"child/approve\",\"kind\":\"approval\",\"assignees\":null,\"processKey\":\"purchase\",\"onReject\":\"stop\",\"timeout\":null,\"changesAfter\":[\"DATA_WRITE\"]}],\"waits\":[],\"unresolved\":[],\"untrustedInputs\":[],\"stats\":{\"TABLE_CREATE\":0,\"TABLE_ALTER\":0,\"TABLE_REGISTER\":0,\"FORM_CREATE\":0,\"FORM_UPDATE\":0,\"FORM_PUBLISH\":0,\"PROCESS_DEPLOY\":0,\"DATA_WRITE\":1,\"DATA_INTERFACE\":0,\"GENERIC_TOOL\":0,\"undos\":0,\"readOnlyTools\":0},\"$wordings\":{\"en\":{},\"zh-hans\":{\"Will write to 1 form\":\"将写入 1 个表单\",\"Add a row to purchases\":\"向 purchases 添加一条记录\"}}}','2026-12-31 12:30:54.163834',NULL,1,1,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `approvals_process` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `key` varchar(63) NOT NULL,
  `version` int(10) unsigned NOT NULL CHECK (`version` >= 0),
  `name` varchar(200) NOT NULL,
  `steps` longtext NOT NULL,
  `form_code` varchar(100) NOT NULL,
  `deployed_by` varchar(150) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `approvals_process_version` (`tenant_id`,`key`,`version`),
  KEY `approvals_process_form` (`tenant_id`,`form_code`),
  CONSTRAINT `approvals_process_tenant_id_3e44970a_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `approvals_process` VALUES
(1,'purchase',1,'Purchase request','[{\"name\":\"Manager\",\"mode\":\"any\",\"users\":[{\"id\":2,\"name\":\"manager\"}],\"role\":null},{\"name\":\"Finance\",\"mode\":\"all\",\"users\":[{\"id\":2,\"name\":\"manager\"}],\"role\":null}]','','acme-admin','2026-12-31 12:30:53.273516',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `approvals_task` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `step_name` varchar(200) NOT NULL,
  `username` varchar(150) NOT NULL,
  `role_id` bigint(20) DEFAULT NULL,
  `needed` tinyint(1) NOT NULL,
  `status` varchar(12) NOT NULL,
  `comment` longtext NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `instance_id` bigint(20) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `approvals_task_instance_id_6393248e_fk_approvals_instance_id` (`instance_id`),
  KEY `approvals_task_tenant_id_e797dffa_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `approvals_task_user_id_259a015b_fk_tenancy_user_id` (`user_id`),
  KEY `approvals_task_status_6877be17` (`status`),
  CONSTRAINT `approvals_task_instance_id_6393248e_fk_approvals_instance_id` FOREIGN KEY (`instance_id`) REFERENCES `approvals_instance` (`id`),
  CONSTRAINT `approvals_task_tenant_id_e797dffa_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `approvals_task_user_id_259a015b_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `approvals_task` VALUES
(1,'Manager','manager',NULL,0,'OPEN','','2026-12-31 12:30:54.177140',NULL,1,1,2);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_group` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` varchar(150) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `name` (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_group_permissions` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `group_id` int(11) NOT NULL,
  `permission_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_group_permissions_group_id_permission_id_0cd325b0_uniq` (`group_id`,`permission_id`),
  KEY `auth_group_permissio_permission_id_84c5c92e_fk_auth_perm` (`permission_id`),
  CONSTRAINT `auth_group_permissio_permission_id_84c5c92e_fk_auth_perm` FOREIGN KEY (`permission_id`) REFERENCES `auth_permission` (`id`),
  CONSTRAINT `auth_group_permissions_group_id_b120cbf9_fk_auth_group_id` FOREIGN KEY (`group_id`) REFERENCES `auth_group` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_permission` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` varchar(255) NOT NULL,
  `content_type_id` int(11) NOT NULL,
  `codename` varchar(100) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_permission_content_type_id_codename_01ab375a_uniq` (`content_type_id`,`codename`),
  CONSTRAINT `auth_permission_content_type_id_2f476e4b_fk_django_co` FOREIGN KEY (`content_type_id`) REFERENCES `django_content_type` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=209 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `auth_permission` VALUES
(1,'Can add log entry',1,'add_logentry'),
(2,'Can change log entry',1,'change_logentry'),
(3,'Can delete log entry',1,'delete_logentry'),
(4,'Can view log entry',1,'view_logentry'),
(5,'Can add permission',2,'add_permission'),
(6,'Can change permission',2,'change_permission'),
(7,'Can delete permission',2,'delete_permission'),
(8,'Can view permission',2,'view_permission'),
(9,'Can add group',3,'add_group'),
(10,'Can change group',3,'change_group'),
(11,'Can delete group',3,'delete_group'),
(12,'Can view group',3,'view_group'),
(13,'Can add content type',4,'add_contenttype'),
(14,'Can change content type',4,'change_contenttype'),
(15,'Can delete content type',4,'delete_contenttype'),
(16,'Can view content type',4,'view_contenttype'),
(17,'Can add session',5,'add_session'),
(18,'Can change session',5,'change_session'),
(19,'Can delete session',5,'delete_session'),
(20,'Can view session',5,'view_session'),
(21,'Can add login attempt',6,'add_loginattempt'),
(22,'Can change login attempt',6,'change_loginattempt'),
(23,'Can delete login attempt',6,'delete_loginattempt'),
(24,'Can view login attempt',6,'view_loginattempt'),
(25,'Can add tenant',7,'add_tenant'),
(26,'Can change tenant',7,'change_tenant'),
(27,'Can delete tenant',7,'delete_tenant'),
(28,'Can view tenant',7,'view_tenant'),
(29,'Can add role',8,'add_role'),
(30,'Can change role',8,'change_role'),
(31,'Can delete role',8,'delete_role'),
(32,'Can view role',8,'view_role'),
(33,'Can add switch',9,'add_agentconfig'),
(34,'Can change switch',9,'change_agentconfig'),
(35,'Can delete switch',9,'delete_agentconfig'),
(36,'Can view switch',9,'view_agentconfig'),
(37,'Can add member',10,'add_user'),
(38,'Can change member',10,'change_user'),
(39,'Can delete member',10,'delete_user'),
(40,'Can view member',10,'view_user'),
(41,'Can add API token',11,'add_token'),
(42,'Can change API token',11,'change_token'),
(43,'Can delete API token',11,'delete_token'),
(44,'Can view API token',11,'view_token'),
(45,'Can add secret',12,'add_secret'),
(46,'Can change secret',12,'change_secret'),
(47,'Can delete secret',12,'delete_secret'),
(48,'Can view secret',12,'view_secret'),
(49,'Can add model',13,'add_languagemodel'),
(50,'Can change model',13,'change_languagemodel'),
(51,'Can delete model',13,'delete_languagemodel'),
(52,'Can view model',13,'view_languagemodel'),
(53,'Can add price',14,'add_modelprice'),
(54,'Can change price',14,'change_modelprice'),
(55,'Can delete price',14,'delete_modelprice'),
(56,'Can view price',14,'view_modelprice'),
(57,'Can add quota',15,'add_quota'),
(58,'Can change quota',15,'change_quota'),
(59,'Can delete quota',15,'delete_quota'),
(60,'Can view quota',15,'view_quota'),
(61,'Can add tally',16,'add_tally'),
(62,'Can change tally',16,'change_tally'),
(63,'Can delete tally',16,'delete_tally'),
(64,'Can view tally',16,'view_tally'),
(65,'Can add model call',17,'add_usagelog'),
(66,'Can change model call',17,'change_usagelog'),
(67,'Can delete model call',17,'delete_usagelog'),
(68,'Can view model call',17,'view_usagelog'),
(69,'Can add audit entry',18,'add_tooloverrideaudit'),
(70,'Can change audit entry',18,'change_tooloverrideaudit'),
(71,'Can delete audit entry',18,'delete_tooloverrideaudit'),
(72,'Can view audit entry',18,'view_tooloverrideaudit'),
(73,'Can add custom tool',19,'add_tooldef'),
(74,'Can change custom tool',19,'change_tooldef'),
(75,'Can delete custom tool',19,'delete_tooldef'),
(76,'Can view custom tool',19,'view_tooldef'),
(77,'Can add tool',20,'add_tooloverride'),
(78,'Can change tool',20,'change_tooloverride'),
(79,'Can delete tool',20,'delete_tooloverride'),
(80,'Can view tool',20,'view_tooloverride'),
(81,'Can add table',21,'add_table'),
(82,'Can change table',21,'change_table'),
(83,'Can delete table',21,'delete_table'),
(84,'Can view table',21,'view_table'),
(85,'Can add menu',22,'add_menu'),
(86,'Can change menu',22,'change_menu'),
(87,'Can delete menu',22,'delete_menu'),
(88,'Can view menu',22,'view_menu'),
(89,'Can add form',23,'add_form'),
(90,'Can change form',23,'change_form'),
(91,'Can delete form',23,'delete_form'),
(92,'Can view form',23,'view_form'),
(93,'Can add submission',24,'add_submission'),
(94,'Can change submission',24,'change_submission'),
(95,'Can delete submission',24,'delete_submission'),
(96,'Can view submission',24,'view_submission'),
(97,'Can add process',25,'add_process'),
(98,'Can change process',25,'change_process'),
(99,'Can delete process',25,'delete_process'),
(100,'Can view process',25,'view_process'),
(101,'Can add approval',26,'add_instance'),
(102,'Can change approval',26,'change_instance'),
(103,'Can delete approval',26,'delete_instance'),
(104,'Can view approval',26,'view_instance'),
(105,'Can add approval task',27,'add_task'),
(106,'Can change approval task',27,'change_task'),
(107,'Can delete approval task',27,'delete_task'),
(108,'Can view approval task',27,'view_task'),
(109,'Can add data interface',28,'add_datainterface'),
(110,'Can change data interface',28,'change_datainterface'),
(111,'Can delete data interface',28,'delete_datainterface'),
(112,'Can view data interface',28,'view_datainterface'),
(113,'Can add document',29,'add_document'),
(114,'Can change document',29,'change_document'),
(115,'Can delete document',29,'delete_document'),
(116,'Can view document',29,'view_document'),
(117,'Can add file part',30,'add_filepart'),
(118,'Can change file part',30,'change_filepart'),
(119,'Can delete file part',30,'delete_filepart'),
(120,'Can view file part',30,'view_filepart'),
(121,'Can add knowledge base',31,'add_knowledgebase'),
(122,'Can change knowledge base',31,'change_knowledgebase'),
(123,'Can delete knowledge base',31,'delete_knowledgebase'),
(124,'Can view knowledge base',31,'view_knowledgebase'),
(125,'Can add block',32,'add_block'),
(126,'Can change block',32,'change_block'),
(127,'Can delete block',32,'delete_block'),
(128,'Can view block',32,'view_block'),
(129,'Can add passage',33,'add_passage'),
(130,'Can change passage',33,'change_passage'),
(131,'Can delete passage',33,'delete_passage'),
(132,'Can view passage',33,'view_passage'),
(133,'Can add postings',34,'add_postings'),
(134,'Can change postings',34,'change_postings'),
(135,'Can delete postings',34,'delete_postings'),
(136,'Can view postings',34,'view_postings'),
(137,'Can add bundle',35,'add_bundle'),
(138,'Can change bundle',35,'change_bundle'),
(139,'Can delete bundle',35,'delete_bundle'),
(140,'Can view bundle',35,'view_bundle'),
(141,'Can add definition',36,'add_definition'),
(142,'Can change definition',36,'change_definition'),
(143,'Can delete definition',36,'delete_definition'),
(144,'Can view definition',36,'view_definition'),
(145,'Can add event',37,'add_event'),
(146,'Can change event',37,'change_event'),
(147,'Can delete event',37,'delete_event'),
(148,'Can view event',37,'view_event'),
(149,'Can add execution',38,'add_execution'),
(150,'Can change execution',38,'change_execution'),
(151,'Can delete execution',38,'delete_execution'),
(152,'Can view execution',38,'view_execution'),
(153,'Can add pin',39,'add_pin'),
(154,'Can change pin',39,'change_pin'),
(155,'Can delete pin',39,'delete_pin'),
(156,'Can view pin',39,'view_pin'),
(157,'Can add step',40,'add_step'),
(158,'Can change step',40,'change_step'),
(159,'Can delete step',40,'delete_step'),
(160,'Can view step',40,'view_step'),
(161,'Can add wait',41,'add_wait'),
(162,'Can change wait',41,'change_wait'),
(163,'Can delete wait',41,'delete_wait'),
(164,'Can view wait',41,'view_wait'),
(165,'Can add assignee',42,'add_assignee'),
(166,'Can change assignee',42,'change_assignee'),
(167,'Can delete assignee',42,'delete_assignee'),
(168,'Can view assignee',42,'view_assignee'),
(169,'Can add answer',43,'add_answer'),
(170,'Can change answer',43,'change_answer'),
(171,'Can delete answer',43,'delete_answer'),
(172,'Can view answer',43,'view_answer'),
(173,'Can add notice',44,'add_notice'),
(174,'Can change notice',44,'change_notice'),
(175,'Can delete notice',44,'delete_notice'),
(176,'Can view notice',44,'view_notice'),
(177,'Can add letter',45,'add_letter'),
(178,'Can change letter',45,'change_letter'),
(179,'Can delete letter',45,'delete_letter'),
(180,'Can view letter',45,'view_letter'),
(181,'Can add recipient',46,'add_recipient'),
(182,'Can change recipient',46,'change_recipient'),
(183,'Can delete recipient',46,'delete_recipient'),
(184,'Can view recipient',46,'view_recipient'),
(185,'Can add planned draft',47,'add_adoption'),
(186,'Can change planned draft',47,'change_adoption'),
(187,'Can delete planned draft',47,'delete_adoption'),
(188,'Can view planned draft',47,'view_adoption'),
(189,'Can add agent',48,'add_agent'),
(190,'Can change agent',48,'change_agent'),
(191,'Can delete agent',48,'delete_agent'),
(192,'Can view agent',48,'view_agent'),
(193,'Can add conversation',49,'add_conversation'),
(194,'Can change conversation',49,'change_conversation'),
(195,'Can delete conversation',49,'delete_conversation'),
(196,'Can view conversation',49,'view_conversation'),
(197,'Can add message',50,'add_message'),
(198,'Can change message',50,'change_message'),
(199,'Can delete message',50,'delete_message'),
(200,'Can view message',50,'view_message'),
(201,'Can add prompt template',51,'add_prompttemplate'),
(202,'Can change prompt template',51,'change_prompttemplate'),
(203,'Can delete prompt template',51,'delete_prompttemplate'),
(204,'Can view prompt template',51,'view_prompttemplate'),
(205,'Can add prompt case',52,'add_promptcase'),
(206,'Can change prompt case',52,'change_promptcase'),
(207,'Can delete prompt case',52,'delete_promptcase'),
(208,'Can view prompt case',52,'view_promptcase');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_admin_log` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `action_time` datetime(6) NOT NULL,
  `object_id` longtext DEFAULT NULL,
  `object_repr` varchar(200) NOT NULL,
  `action_flag` smallint(5) unsigned NOT NULL CHECK (`action_flag` >= 0),
  `change_message` longtext NOT NULL,
  `content_type_id` int(11) DEFAULT NULL,
  `user_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `django_admin_log_content_type_id_c4bce8eb_fk_django_co` (`content_type_id`),
  KEY `django_admin_log_user_id_c564eba6_fk_tenancy_user_id` (`user_id`),
  CONSTRAINT `django_admin_log_content_type_id_c4bce8eb_fk_django_co` FOREIGN KEY (`content_type_id`) REFERENCES `django_content_type` (`id`),
  CONSTRAINT `django_admin_log_user_id_c564eba6_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_content_type` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `app_label` varchar(100) NOT NULL,
  `model` varchar(100) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `django_content_type_app_label_model_76bd3d3b_uniq` (`app_label`,`model`)
) ENGINE=InnoDB AUTO_INCREMENT=53 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `django_content_type` VALUES
(1,'admin','logentry'),
(26,'approvals','instance'),
(25,'approvals','process'),
(27,'approvals','task'),
(48,'assistant','agent'),
(49,'assistant','conversation'),
(50,'assistant','message'),
(52,'assistant','promptcase'),
(51,'assistant','prompttemplate'),
(3,'auth','group'),
(2,'auth','permission'),
(4,'contenttypes','contenttype'),
(43,'inbox','answer'),
(45,'inbox','letter'),
(44,'inbox','notice'),
(46,'inbox','recipient'),
(28,'interfaces','datainterface'),
(32,'knowledge','block'),
(29,'knowledge','document'),
(30,'knowledge','filepart'),
(31,'knowledge','knowledgebase'),
(33,'knowledge','passage'),
(34,'knowledge','postings'),
(13,'llm','languagemodel'),
(14,'llm','modelprice'),
(15,'llm','quota'),
(16,'llm','tally'),
(17,'llm','usagelog'),
(47,'planner','adoption'),
(23,'records','form'),
(22,'records','menu'),
(24,'records','submission'),
(21,'records','table'),
(5,'sessions','session'),
(9,'tenancy','agentconfig'),
(6,'tenancy','loginattempt'),
(8,'tenancy','role'),
(12,'tenancy','secret'),
(7,'tenancy','tenant'),
(11,'tenancy','token'),
(10,'tenancy','user'),
(19,'tools','tooldef'),
(20,'tools','tooloverride'),
(18,'tools','tooloverrideaudit'),
(42,'workflows','assignee'),
(35,'workflows','bundle'),
(36,'workflows','definition'),
(37,'workflows','event'),
(38,'workflows','execution'),
(39,'workflows','pin'),
(40,'workflows','step'),
(41,'workflows','wait');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_migrations` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `app` varchar(255) NOT NULL,
  `name` varchar(255) NOT NULL,
  `applied` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=31 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `django_migrations` VALUES
(1,'contenttypes','0001_initial','2026-12-31 12:30:17.604219'),
(2,'contenttypes','0002_remove_content_type_name','2026-12-31 12:30:17.681401'),
(3,'auth','0001_initial','2026-12-31 12:30:18.077487'),
(4,'auth','0002_alter_permission_name_max_length','2026-12-31 12:30:18.163917'),
(5,'auth','0003_alter_user_email_max_length','2026-12-31 12:30:18.175027'),
(6,'auth','0004_alter_user_username_opts','2026-12-31 12:30:18.180488'),
(7,'auth','0005_alter_user_last_login_null','2026-12-31 12:30:18.196297'),
(8,'auth','0006_require_contenttypes_0002','2026-12-31 12:30:18.201572'),
(9,'auth','0007_alter_validators_add_error_messages','2026-12-31 12:30:18.210645'),
(10,'auth','0008_alter_user_username_max_length','2026-12-31 12:30:18.215776'),
(11,'auth','0009_alter_user_last_name_max_length','2026-12-31 12:30:18.226980'),
(12,'auth','0010_alter_group_name_max_length','2026-12-31 12:30:18.277692'),
(13,'auth','0011_update_proxy_permissions','2026-12-31 12:30:18.298252'),
(14,'auth','0012_alter_user_first_name_max_length','2026-12-31 12:30:18.311271'),
(15,'tenancy','0001_initial','2026-12-31 12:30:19.157494'),
(16,'admin','0001_initial','2026-12-31 12:30:19.370319'),
(17,'admin','0002_logentry_remove_auto_add','2026-12-31 12:30:19.391768'),
(18,'admin','0003_logentry_add_action_flag_choices','2026-12-31 12:30:19.454729'),
(19,'approvals','0001_initial','2026-12-31 12:30:20.225657'),
(20,'llm','0001_initial','2026-12-31 12:30:21.067515'),
(21,'knowledge','0001_initial','2026-12-31 12:30:22.809701'),
(22,'assistant','0001_initial','2026-12-31 12:30:25.373629'),
(23,'workflows','0001_initial','2026-12-31 12:30:32.969558'),
(24,'inbox','0001_initial','2026-12-31 12:30:35.334179'),
(25,'interfaces','0001_initial','2026-12-31 12:30:35.515408'),
(26,'planner','0001_initial','2026-12-31 12:30:35.844618'),
(27,'records','0001_initial','2026-12-31 12:30:36.022649'),
(28,'records','0002_forms','2026-12-31 12:30:37.333535'),
(29,'sessions','0001_initial','2026-12-31 12:30:37.413542'),
(30,'tools','0001_initial','2026-12-31 12:30:38.045568');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_session` (
  `session_key` varchar(40) NOT NULL,
  `session_data` longtext NOT NULL,
  `expire_date` datetime(6) NOT NULL,
  PRIMARY KEY (`session_key`),
  KEY `django_session_expire_date_a5c62663` (`expire_date`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `inbox_answer` (
  `wait_id` bigint(20) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  PRIMARY KEY (`wait_id`),
  KEY `inbox_answer_tenant_id_4b526ead_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `inbox_answer_user_id_cafbafee_fk_tenancy_user_id` (`user_id`),
  CONSTRAINT `inbox_answer_tenant_id_4b526ead_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `inbox_answer_user_id_cafbafee_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`),
  CONSTRAINT `inbox_answer_wait_id_bb3a9253_fk_workflows_wait_id` FOREIGN KEY (`wait_id`) REFERENCES `workflows_wait` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `inbox_answer` VALUES
(1,'2026-12-31 12:30:53.649035',1,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `inbox_letter` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `attempts` smallint(5) unsigned NOT NULL CHECK (`attempts` >= 0),
  `create_time` datetime(6) NOT NULL,
  `task_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  `wait_id` bigint(20) DEFAULT NULL,
  `notice_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `inbox_letter_task_id_f5c79703_fk_approvals_task_id` (`task_id`),
  KEY `inbox_letter_tenant_id_b4e7b47c_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `inbox_letter_user_id_9c4baafb_fk_tenancy_user_id` (`user_id`),
  KEY `inbox_letter_wait_id_a747ac2e_fk_workflows_wait_id` (`wait_id`),
  KEY `inbox_letter_notice_id_d224edfb_fk_inbox_notice_id` (`notice_id`),
  CONSTRAINT `inbox_letter_notice_id_d224edfb_fk_inbox_notice_id` FOREIGN KEY (`notice_id`) REFERENCES `inbox_notice` (`id`),
  CONSTRAINT `inbox_letter_task_id_f5c79703_fk_approvals_task_id` FOREIGN KEY (`task_id`) REFERENCES `approvals_task` (`id`),
  CONSTRAINT `inbox_letter_tenant_id_b4e7b47c_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `inbox_letter_user_id_9c4baafb_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`),
  CONSTRAINT `inbox_letter_wait_id_a747ac2e_fk_workflows_wait_id` FOREIGN KEY (`wait_id`) REFERENCES `workflows_wait` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `inbox_notice` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `workflow_code` varchar(63) NOT NULL,
  `kind` varchar(20) NOT NULL,
  `count` int(10) unsigned NOT NULL CHECK (`count` >= 0),
  `message` longtext NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `execution_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `inbox_notice_folded` (`user_id`,`workflow_code`,`kind`),
  KEY `inbox_notice_execution_id_1fa528a3_fk_agent_wor` (`execution_id`),
  KEY `inbox_notice_tenant_id_0357819b_fk_tenancy_tenant_id` (`tenant_id`),
  CONSTRAINT `inbox_notice_execution_id_1fa528a3_fk_agent_wor` FOREIGN KEY (`execution_id`) REFERENCES `agent_workflow_execution` (`id`),
  CONSTRAINT `inbox_notice_tenant_id_0357819b_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `inbox_notice_user_id_f02cfaed_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `inbox_notice_runs` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `notice_id` bigint(20) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `inbox_notice_runs_notice_id_execution_id_3138390b_uniq` (`notice_id`,`execution_id`),
  KEY `inbox_notice_runs_execution_id_bc83ef1b_fk_agent_wor` (`execution_id`),
  CONSTRAINT `inbox_notice_runs_execution_id_bc83ef1b_fk_agent_wor` FOREIGN KEY (`execution_id`) REFERENCES `agent_workflow_execution` (`id`),
  CONSTRAINT `inbox_notice_runs_notice_id_bbbab2ba_fk_inbox_notice_id` FOREIGN KEY (`notice_id`) REFERENCES `inbox_notice` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `inbox_recipient` (
  `user_id` bigint(20) NOT NULL,
  `free_at` datetime(6) NOT NULL,
  `paced_until` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`user_id`),
  KEY `inbox_recipient_tenant_id_41a47802_fk_tenancy_tenant_id` (`tenant_id`),
  CONSTRAINT `inbox_recipient_tenant_id_41a47802_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `inbox_recipient_user_id_47d36997_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `interfaces_datainterface` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `code` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `name` varchar(200) NOT NULL,
  `description` longtext NOT NULL,
  `method` varchar(10) NOT NULL,
  `url` varchar(2000) NOT NULL,
  `headers` longtext NOT NULL,
  `params_schema` longtext NOT NULL,
  `read_only` tinyint(1) NOT NULL,
  `idempotent` tinyint(1) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `interfaces_unique_code` (`tenant_id`,`code`),
  CONSTRAINT `interfaces_datainterface_tenant_id_824a38b1_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `interfaces_datainterface` VALUES
(1,'pay','','','POST','http://127.0.0.1:18496/pay','{\"Authorization\":\"Bearer {{secret:bank}}\"}','{}',0,0,'2026-12-31 12:30:52.986220',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `knowledge_block` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `number` int(10) unsigned NOT NULL CHECK (`number` >= 0),
  `slots_used` int(10) unsigned NOT NULL CHECK (`slots_used` >= 0),
  `passage_count` int(10) unsigned NOT NULL CHECK (`passage_count` >= 0),
  `term_count` int(10) unsigned NOT NULL CHECK (`term_count` >= 0),
  `stamp` varchar(32) NOT NULL,
  `base_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `knowledge_block_unique_number` (`base_id`,`number`),
  CONSTRAINT `knowledge_block_base_id_2f1c6ce0_fk_knowledge_knowledgebase_id` FOREIGN KEY (`base_id`) REFERENCES `knowledge_knowledgebase` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `knowledge_block` VALUES
(1,0,1,1,9,'',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `knowledge_document` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `source` varchar(500) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `title` varchar(500) NOT NULL,
  `size` bigint(20) unsigned NOT NULL CHECK (`size` >= 0),
  `digest` varchar(64) NOT NULL,
  `synced` tinyint(1) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  `status` varchar(20) NOT NULL,
  `error` longtext NOT NULL,
  `warning` longtext NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `due_at` datetime(6) DEFAULT NULL,
  `lease` varchar(32) NOT NULL,
  `attempts` smallint(5) unsigned NOT NULL CHECK (`attempts` >= 0),
  `tenant_id` bigint(20) NOT NULL,
  `base_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `knowledge_document_unique_source` (`base_id`,`source`),
  KEY `knowledge_document_tenant_id_6c2d18c7_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `knowledge_document_due_at_70c2bc0d` (`due_at`),
  CONSTRAINT `knowledge_document_base_id_459b1583_fk_knowledge` FOREIGN KEY (`base_id`) REFERENCES `knowledge_knowledgebase` (`id`),
  CONSTRAINT `knowledge_document_tenant_id_6c2d18c7_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `knowledge_document` VALUES
(1,'leave.md','Leave',48,'d8792fb52e8c468e05b729de5327ebae97569e116fb6f5486732a46dcf18a8f7',0,1,'READY','','','2026-12-31 12:30:53.336511',NULL,'',0,1,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `knowledge_filepart` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `position` int(10) unsigned NOT NULL CHECK (`position` >= 0),
  `content` longblob NOT NULL,
  `document_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `knowledge_filepart_document_id_ff96c570_fk_knowledge_document_id` (`document_id`),
  CONSTRAINT `knowledge_filepart_document_id_ff96c570_fk_knowledge_document_id` FOREIGN KEY (`document_id`) REFERENCES `knowledge_document` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `knowledge_filepart` VALUES
(1,0,0x23204C656176650A0A45766572796F6E65206861732032382064617973206F6620686F6C69646179206120796561722E,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `knowledge_knowledgebase` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `description` longtext NOT NULL,
  `base_url` varchar(500) NOT NULL,
  `built_in` tinyint(1) NOT NULL,
  `queued_space` varchar(32) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `embedding_model_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `knowledge_base_unique_name` (`tenant_id`,`name`),
  KEY `knowledge_knowledgeb_embedding_model_id_9eebdfdf_fk_llm_langu` (`embedding_model_id`),
  CONSTRAINT `knowledge_knowledgeb_embedding_model_id_9eebdfdf_fk_llm_langu` FOREIGN KEY (`embedding_model_id`) REFERENCES `llm_languagemodel` (`id`),
  CONSTRAINT `knowledge_knowledgebase_tenant_id_4abda1bb_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `knowledge_knowledgebase` VALUES
(1,'Handbook','','',0,'','2026-12-31 12:30:53.323055',NULL,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `knowledge_passage` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `slot` bigint(20) unsigned NOT NULL CHECK (`slot` >= 0),
  `space` varchar(32) NOT NULL,
  `headings` longtext NOT NULL,
  `text` longtext NOT NULL,
  `vector` longblob DEFAULT NULL,
  `base_id` bigint(20) NOT NULL,
  `document_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `knowledge_passage_unique_slot` (`base_id`,`slot`),
  KEY `knowledge_passage_by_space` (`document_id`,`space`),
  CONSTRAINT `knowledge_passage_base_id_da9134b3_fk_knowledge_knowledgebase_id` FOREIGN KEY (`base_id`) REFERENCES `knowledge_knowledgebase` (`id`),
  CONSTRAINT `knowledge_passage_document_id_510cde41_fk_knowledge_document_id` FOREIGN KEY (`document_id`) REFERENCES `knowledge_document` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `knowledge_passage` VALUES
(1,0,'','[\"Leave\"]','Everyone has 28 days of holiday a year.',NULL,1,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `knowledge_postings` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `bucket` smallint(5) unsigned NOT NULL CHECK (`bucket` >= 0),
  `entries` longblob NOT NULL,
  `block_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `knowledge_postings_unique_bucket` (`block_id`,`bucket`),
  CONSTRAINT `knowledge_postings_block_id_bce77b97_fk_knowledge_block_id` FOREIGN KEY (`block_id`) REFERENCES `knowledge_block` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=10 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `knowledge_postings` VALUES
(1,208,0xD0002052CE33000001000900,1),
(2,366,0x6E0102D04943000001000900,1),
(3,390,0x86018728B6D3000001000900,1),
(4,418,0xA201DF02A6C8000001000900,1),
(5,559,0x2F0290D9568E000001000900,1),
(6,659,0x93021398BBF4000001000900,1),
(7,662,0x9602B1E283F5000001000900,1),
(8,753,0xF1022F25EC13000001000900,1),
(9,968,0xC803AC05C26E000001000900,1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `llm_languagemodel` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `kind` varchar(20) NOT NULL,
  `base_url` varchar(500) NOT NULL,
  `trusted_url` varchar(500) NOT NULL,
  `provider_model` varchar(200) NOT NULL,
  `sort_order` int(11) NOT NULL,
  `enabled` tinyint(1) NOT NULL,
  `token_limit_parameter` varchar(30) NOT NULL,
  `accepts_temperature` tinyint(1) NOT NULL,
  `json_mode` varchar(20) NOT NULL,
  `embedding_batch_size` int(10) unsigned NOT NULL CHECK (`embedding_batch_size` >= 0),
  `extra_body` longtext DEFAULT NULL,
  `secret_id` bigint(20) DEFAULT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `llm_model_unique_name` (`tenant_id`,`name`),
  KEY `llm_languagemodel_secret_id_5e3279f6_fk_tenancy_secret_id` (`secret_id`),
  CONSTRAINT `llm_languagemodel_secret_id_5e3279f6_fk_tenancy_secret_id` FOREIGN KEY (`secret_id`) REFERENCES `tenancy_secret` (`id`),
  CONSTRAINT `llm_languagemodel_tenant_id_6820f12a_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `llm_tally` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `dimension` varchar(20) NOT NULL,
  `target` varchar(200) NOT NULL,
  `day` date NOT NULL,
  `tokens` bigint(20) unsigned NOT NULL CHECK (`tokens` >= 0),
  `cost` decimal(26,10) NOT NULL,
  `unpriced_calls` bigint(20) unsigned NOT NULL CHECK (`unpriced_calls` >= 0),
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `llm_tally_one_a_day` (`tenant_id`,`dimension`,`target`,`day`),
  CONSTRAINT `llm_tally_tenant_id_7e4f1524_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `records_form` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `code` varchar(64) NOT NULL,
  `key` varchar(64) NOT NULL,
  `name` varchar(200) NOT NULL,
  `draft` longtext NOT NULL,
  `published_name` varchar(200) NOT NULL,
  `published` longtext NOT NULL,
  `revision` int(10) unsigned NOT NULL CHECK (`revision` >= 0),
  `create_time` datetime(6) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `table_id` bigint(20) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `menu_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `records_form_unique_code` (`tenant_id`,`key`),
  KEY `records_form_table_id_ae11033a_fk_records_table_id` (`table_id`),
  KEY `records_form_menu_id_381a0022_fk_records_menu_id` (`menu_id`),
  CONSTRAINT `records_form_menu_id_381a0022_fk_records_menu_id` FOREIGN KEY (`menu_id`) REFERENCES `records_menu` (`id`),
  CONSTRAINT `records_form_table_id_ae11033a_fk_records_table_id` FOREIGN KEY (`table_id`) REFERENCES `records_table` (`id`),
  CONSTRAINT `records_form_tenant_id_dcd1ea3e_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `records_form` VALUES
(1,'purchases','purchases','Purchases','[{\"field\":\"item\",\"widget\":\"text\",\"title\":\"Item\",\"column\":\"item\",\"required\":true,\"searchable\":true,\"options\":[],\"placeholder\":\"\"},{\"field\":\"price\",\"widget\":\"number\",\"title\":\"Price\",\"column\":\"price\",\"required\":true,\"searchable\":false,\"options\":[],\"placeholder\":\"\"},{\"field\":\"status\",\"widget\":\"select\",\"title\":\"Status\",\"column\":\"status\",\"required\":false,\"searchable\":true,\"options\":[{\"label\":\"New\",\"value\":\"new\"},{\"label\":\"To review\",\"value\":\"review\"},{\"label\":\"Approved\",\"value\":\"approved\"}],\"placeholder\":\"\"}]','Purchases','[{\"field\":\"item\",\"widget\":\"text\",\"title\":\"Item\",\"column\":\"item\",\"required\":true,\"searchable\":true,\"options\":[],\"placeholder\":\"\"},{\"field\":\"price\",\"widget\":\"number\",\"title\":\"Price\",\"column\":\"price\",\"required\":true,\"searchable\":false,\"options\":[],\"placeholder\":\"\"},{\"field\":\"status\",\"widget\":\"select\",\"title\":\"Status\",\"column\":\"status\",\"required\":false,\"searchable\":true,\"options\":[{\"label\":\"New\",\"value\":\"new\"},{\"label\":\"To review\",\"value\":\"review\"},{\"label\":\"Approved\",\"value\":\"approved\"}],\"placeholder\":\"\"}]',1,'2026-12-31 12:30:53.256505','2026-12-31 12:30:53.265913',1,1,NULL);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `records_menu` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `position` int(11) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `records_menu_unique_name` (`tenant_id`,`name`),
  CONSTRAINT `records_menu_tenant_id_83e4d5a1_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `records_submission` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `digest` varchar(64) NOT NULL,
  `row_id` bigint(20) DEFAULT NULL,
  `time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `digest` (`digest`),
  KEY `records_submission_tenant_id_1d8bdf72_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `records_submission_time_ee1dda8e` (`time`),
  CONSTRAINT `records_submission_tenant_id_1d8bdf72_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `records_table` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(64) NOT NULL,
  `definition` longtext NOT NULL,
  `revision` int(10) unsigned NOT NULL CHECK (`revision` >= 0),
  `create_time` datetime(6) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `records_table_unique_name` (`tenant_id`,`name`),
  CONSTRAINT `records_table_tenant_id_144e42c8_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `records_table` VALUES
(1,'biz_purchases','{\"tableName\":\"biz_purchases\",\"tableComment\":\"Purchases\",\"columns\":[{\"columnName\":\"item\",\"columnType\":\"STRING\",\"columnComment\":\"\",\"length\":200,\"scale\":null,\"nullable\":false,\"defaultValue\":null},{\"columnName\":\"price\",\"columnType\":\"DECIMAL\",\"columnComment\":\"\",\"length\":12,\"scale\":2,\"nullable\":false,\"defaultValue\":null},{\"columnName\":\"status\",\"columnType\":\"STRING\",\"columnComment\":\"\",\"length\":20,\"scale\":null,\"nullable\":true,\"defaultValue\":\"new\"}],\"indexes\":[]}',1,'2026-12-31 12:30:53.249420','2026-12-31 12:30:53.249461',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `t0000000001_biz_purchases` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `creator` bigint(20) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `deleted` bigint(20) NOT NULL,
  `item` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `price` decimal(12,2) NOT NULL,
  `status` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `t0000000001_biz_purchases` VALUES
(1,1,'2026-12-31 12:30:53.298402','2026-12-31 12:30:53.298402',0,'Crème brûlée 🍮',1234567890.12,'new'),
(2,1,'2026-12-31 12:30:53.311956','2026-12-31 12:30:53.311956',0,'打印纸',0.00,'review'),
(3,1,'2026-12-31 12:30:53.678752','2026-12-31 12:30:53.678752',0,'first',5.00,'new'),
(4,1,'2026-12-31 12:30:53.817170','2026-12-31 12:30:53.817170',0,'awaited',5.00,'new'),
(5,1,'2026-12-31 12:30:53.915981','2026-12-31 12:30:53.915981',0,'undone',5.00,'new'),
(6,1,'2026-12-31 12:30:54.329676','2026-12-31 12:30:54.329676',0,'retried',5.00,'new');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_loginattempt` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `username` varchar(150) NOT NULL,
  `source` varchar(64) NOT NULL,
  `time` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `tenancy_loginattempt_username_b76c00c4` (`username`),
  KEY `tenancy_loginattempt_source_ab7f832b` (`source`),
  KEY `tenancy_loginattempt_time_af4b6ebf` (`time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_role` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(100) NOT NULL,
  `permissions` longtext NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `tenancy_role_unique_name` (`tenant_id`,`name`),
  CONSTRAINT `tenancy_role_tenant_id_41b582c6_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_secret` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `encrypted_value` longtext NOT NULL,
  `hosts` longtext NOT NULL,
  `update_time` datetime(6) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `tenancy_secret_unique_name` (`tenant_id`,`name`),
  CONSTRAINT `tenancy_secret_tenant_id_ad384ade_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `tenancy_secret` VALUES
(1,'bank','gAAAAABrNkr8qAsLNrvNrYwEsbhnqSLDmsOFSb_pZ7RfTZPhd78K4bf3qM4FRGDA5qMRN_XVVv7g53y755uL-Fk5p-BTZSqS0A==','[\"127.0.0.1\"]','2026-12-31 12:30:52.984194',1),
(2,'webhook.hook.26ad71377ca3','gAAAAABrNkr93_INrso7L2O66O843AzHnBNnLqcj7LaVVV7Gr39FMF89x9EHnP2SpqoL0LVvpaYoSmU9H_cZw6sfSOBdtmT_izX83oypJkLcpSMOXstIJgB88kZMzfZ06LOOM_0ABw3z','[]','2026-12-31 12:30:53.429052',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_tenant` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `code` varchar(63) NOT NULL,
  `name` varchar(200) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `code` (`code`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `tenancy_tenant` VALUES
(1,'acme','acme','2026-12-31 12:30:44.042167');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_token` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(100) NOT NULL,
  `prefix` varchar(12) NOT NULL,
  `digest` varchar(64) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `digest` (`digest`),
  KEY `tenancy_token_user_id_a3e39e70_fk_tenancy_user_id` (`user_id`),
  CONSTRAINT `tenancy_token_user_id_a3e39e70_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `tenancy_token` VALUES
(1,'','agt_jp21JS','bb4b986f2b6313ce60d00a051144a2f1f416a3c1407fc05896acb62d09b1274f','2026-12-31 12:30:44.628205',1),
(2,'','agt_wsNbiZ','51de3c123d5280e3b494d7c03fed1e31e678b99c541a0f8058427c9e4827efd4','2026-12-31 12:30:50.090881',2);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_user` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `password` varchar(128) NOT NULL,
  `last_login` datetime(6) DEFAULT NULL,
  `is_superuser` tinyint(1) NOT NULL,
  `username` varchar(150) NOT NULL,
  `first_name` varchar(150) NOT NULL,
  `last_name` varchar(150) NOT NULL,
  `email` varchar(254) NOT NULL,
  `is_staff` tinyint(1) NOT NULL,
  `is_active` tinyint(1) NOT NULL,
  `date_joined` datetime(6) NOT NULL,
  `is_tenant_admin` tinyint(1) NOT NULL,
  `permissions` longtext NOT NULL,
  `tenant_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `username` (`username`),
  KEY `tenancy_user_tenant_id_2e3556a2_fk_tenancy_tenant_id` (`tenant_id`),
  CONSTRAINT `tenancy_user_tenant_id_2e3556a2_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `tenancy_user` VALUES
(1,'pbkdf2_sha256$1000000$vUVSs9vxDbNxYAVIhZp6VR$nj6GQ4HB6dHFI6Me1o13BFyB5lDqMzQNSLWGkKTlB8A=',NULL,0,'acme-admin','','','',1,1,'2026-12-31 12:30:44.050264',1,'[\"form:purchases:query\",\"form:purchases:create\",\"form:purchases:update\",\"form:purchases:delete\",\"form:purchases:export\"]',1),
(2,'pbkdf2_sha256$1000000$EH3aGvTDoa2EDhu5Jxqcyc$0mshpuxYDMugyqMHABoS4L5Ws5eiPEevb2q9wVEglAM=',NULL,0,'manager','','','',0,1,'2026-12-31 12:30:49.362963',0,'[]',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_user_groups` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) NOT NULL,
  `group_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `tenancy_user_groups_user_id_group_id_97039fdd_uniq` (`user_id`,`group_id`),
  KEY `tenancy_user_groups_group_id_914c203a_fk_auth_group_id` (`group_id`),
  CONSTRAINT `tenancy_user_groups_group_id_914c203a_fk_auth_group_id` FOREIGN KEY (`group_id`) REFERENCES `auth_group` (`id`),
  CONSTRAINT `tenancy_user_groups_user_id_ceb8a49a_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_user_roles` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) NOT NULL,
  `role_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `tenancy_user_roles_user_id_role_id_5d2ae73e_uniq` (`user_id`,`role_id`),
  KEY `tenancy_user_roles_role_id_72fb657e_fk_tenancy_role_id` (`role_id`),
  CONSTRAINT `tenancy_user_roles_role_id_72fb657e_fk_tenancy_role_id` FOREIGN KEY (`role_id`) REFERENCES `tenancy_role` (`id`),
  CONSTRAINT `tenancy_user_roles_user_id_1a3f383c_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `tenancy_user_user_permissions` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) NOT NULL,
  `permission_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `tenancy_user_user_permis_user_id_permission_id_b2633d4a_uniq` (`user_id`,`permission_id`),
  KEY `tenancy_user_user_pe_permission_id_dc97e8b3_fk_auth_perm` (`permission_id`),
  CONSTRAINT `tenancy_user_user_pe_permission_id_dc97e8b3_fk_auth_perm` FOREIGN KEY (`permission_id`) REFERENCES `auth_permission` (`id`),
  CONSTRAINT `tenancy_user_user_pe_user_id_624e1286_fk_tenancy_u` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `workflows_assignee` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `open_since` datetime(6) DEFAULT NULL,
  `execution_id` bigint(20) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  `user_id` bigint(20) NOT NULL,
  `wait_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `workflows_assignee_once` (`wait_id`,`tenant_id`,`user_id`),
  KEY `workflows_assignee_tenant_id_5eb8ac87_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `workflows_assignee_todo` (`user_id`,`tenant_id`,`open_since`,`wait_id`,`execution_id`),
  KEY `workflows_assignee_run` (`execution_id`,`user_id`,`tenant_id`),
  CONSTRAINT `workflows_assignee_execution_id_b99275f1_fk_agent_wor` FOREIGN KEY (`execution_id`) REFERENCES `agent_workflow_execution` (`id`),
  CONSTRAINT `workflows_assignee_tenant_id_5eb8ac87_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`),
  CONSTRAINT `workflows_assignee_user_id_16f187d9_fk_tenancy_user_id` FOREIGN KEY (`user_id`) REFERENCES `tenancy_user` (`id`),
  CONSTRAINT `workflows_assignee_wait_id_96855eb6_fk_workflows_wait_id` FOREIGN KEY (`wait_id`) REFERENCES `workflows_wait` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `workflows_assignee` VALUES
(1,NULL,2,1,1,1),
(2,'2026-12-31 12:30:53.740173',2,1,1,2),
(3,'2026-12-31 12:30:53.933811',4,1,1,4);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `workflows_bundle` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `digest` varchar(64) NOT NULL,
  `workflows` longtext NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `digest` (`digest`),
  KEY `workflows_bundle_tenant_id_a0cbacb2_fk_tenancy_tenant_id` (`tenant_id`),
  CONSTRAINT `workflows_bundle_tenant_id_a0cbacb2_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `workflows_bundle` VALUES
(1,'ada812554abd864f916cb0793659dbafede283876697edeb4cf28e56780102e3','{\"approval\":{\"version\":1,\"dsl\":{\"dslVersion\":\"1.0\",\"id\":\"approval\",\"variables\":[],\"nodes\":[{\"id\":\"approve\",\"type\":\"hitl.bpm_approval\",\"config\":{\"bpmProcessDefKey\":\"purchase\",\"onReject\":\"stop\"}},{\"id\":\"row\",\"type\":\"tool\",\"config\":{\"toolId\":\"form_data_create\",\"args\":{\"code\":\"purchases\",\"data\":{\"item\":\"approved in a sub-workflow\",\"price\":5}},\"outputVar\":\"row\"}}],\"edges\":[{\"from\":\"START\",\"to\":\"approve\"},{\"from\":\"approve\",\"to\":\"row\"},{\"from\":\"row\",\"to\":\"END\"}],\"settings\":{}}}}',1);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `workflows_event` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `key_hash` varchar(64) NOT NULL,
  `payload` longtext DEFAULT NULL,
  `create_time` datetime(6) NOT NULL,
  `delivered` tinyint(1) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `workflows_event_key` (`key_hash`,`create_time`),
  KEY `workflows_event_tenant_id_53720ac3_fk_tenancy_tenant_id` (`tenant_id`),
  KEY `workflows_event_create_time_5617be1f` (`create_time`),
  KEY `workflows_event_delivered_a4cfa32c` (`delivered`),
  CONSTRAINT `workflows_event_tenant_id_53720ac3_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `workflows_pin` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `reference` varchar(80) NOT NULL,
  `bundle_id` bigint(20) NOT NULL,
  `definition_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `workflows_pin_bundle_id_29fc8ca3_fk_workflows_bundle_id` (`bundle_id`),
  KEY `workflows_pin_definition_id_55e02fed_fk_agent_workflow_def_id` (`definition_id`),
  CONSTRAINT `workflows_pin_bundle_id_29fc8ca3_fk_workflows_bundle_id` FOREIGN KEY (`bundle_id`) REFERENCES `workflows_bundle` (`id`),
  CONSTRAINT `workflows_pin_definition_id_55e02fed_fk_agent_workflow_def_id` FOREIGN KEY (`definition_id`) REFERENCES `agent_workflow_def` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `workflows_pin` VALUES
(1,'approval',1,2);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `workflows_wait` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `seq` int(10) unsigned NOT NULL CHECK (`seq` >= 0),
  `workflow_code` varchar(63) NOT NULL,
  `closed_seq` int(10) unsigned DEFAULT NULL CHECK (`closed_seq` >= 0),
  `kind` varchar(12) NOT NULL,
  `path` longtext NOT NULL,
  `node_id` varchar(63) NOT NULL,
  `node_name` longtext NOT NULL,
  `message` longtext NOT NULL,
  `terms` longtext NOT NULL,
  `manifest` longtext DEFAULT NULL,
  `due_at` datetime(6) DEFAULT NULL,
  `key_hash` varchar(64) NOT NULL,
  `event_id` bigint(20) DEFAULT NULL,
  `create_time` datetime(6) NOT NULL,
  `execution_id` bigint(20) NOT NULL,
  `tenant_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `workflows_wait_seq` (`execution_id`,`seq`),
  KEY `workflows_wait_kind` (`tenant_id`,`kind`,`closed_seq`,`workflow_code`),
  KEY `workflows_wait_due` (`closed_seq`,`due_at`),
  KEY `workflows_wait_key` (`key_hash`,`closed_seq`),
  KEY `workflows_wait_open` (`execution_id`,`closed_seq`,`tenant_id`,`kind`),
  CONSTRAINT `workflows_wait_execution_id_e82ac751_fk_agent_wor` FOREIGN KEY (`execution_id`) REFERENCES `agent_workflow_execution` (`id`),
  CONSTRAINT `workflows_wait_tenant_id_706ea065_fk_tenancy_tenant_id` FOREIGN KEY (`tenant_id`) REFERENCES `tenancy_tenant` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `workflows_wait` VALUES
(1,5,'loop',7,'confirm','loop[0]/ask','ask','ask','Pay first?','{\"approveVar\":\"hitl_approved\",\"editable\":{}}','{\"manifestVersion\":1,\"planHash\":\"78272101ee6056e3fcf685c34b659eb6cafa7b272f24f72288e2076ddd7aa9e3\",\"degraded\":false,\"workflow\":{\"code\":\"loop\",\"name\":\"loop\",\"version\":1},\"scope\":{\"fromNodeId\":\"ask\",\"path\":\"loop[0]/ask\",\"hiddenChanges\":0,\"earlierUndos\":0},\"headline\":\"Will write to 1 form and call 1 interface\",\"riskLevel\":\"HIGH\",\"changes\":[{\"nodeId\":\"row\",\"nodeName\":\"row\",\"path\":\"loop[0]/row\",\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":\"Add a row to purchases\",\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"first\",\"price\":5},\"after\":{\"item\":\"first\",\"price\":\"5.00\"}},\"certainty\":\"always\",\"repeats\":null,\"undoes\":null,\"gatedBy\":[\"loop[0]/ask\"],\"dryRun\":{\"outcome\":\"PASSED\",\"reason\":null},\"conflict\":null},{\"nodeId\":\"pay\",\"nodeName\":\"pay\",\"path\":\"loop[0]/pay\",\"kind\":\"DATA_INTERFACE\",\"tool\":\"data_interface_invoke\",\"riskLevel\":\"HIGH\",\"reversible\":false,\"summary\":\"Call the interface pay\",\"target\":\"pay\",\"detail\":{\"method\":\"POST\",\"url\":\"http://127.0.0.1:18496/pay\",\"params\":{\"item\":\"first\"}},\"certainty\":\"always\",\"repeats\":null,\"undoes\":null,\"gatedBy\":[\"loop[0]/ask\"],\"dryRun\":{\"outcome\":\"NOT_PROBED\",\"reason\":\"It cannot be tried without doing it.\"},\"conflict\":null}],\"approvals\":[{\"nodeId\":\"ask\",\"nodeName\":\"ask\",\"path\":\"loop[0]/ask\",\"kind\":\"confirm\",\"assignees\":[],\"processKey\":null,\"onReject\":\"stop\",\"timeout\":null,\"changesAfter\":[\"DATA_WRITE\",\"DATA_INTERFACE\"]}],\"waits\":[],\"unresolved\":[],\"untrustedInputs\":[],\"stats\":{\"TABLE_CREATE\":0,\"TABLE_ALTER\":0,\"TABLE_REGISTER\":0,\"FORM_CREATE\":0,\"FORM_UPDATE\":0,\"FORM_PUBLISH\":0,\"PROCESS_DEPLOY\":0,\"DATA_WRITE\":1,\"DATA_INTERFACE\":1,\"GENERIC_TOOL\":0,\"undos\":0,\"readOnlyTools\":0},\"$wordings\":{\"en\":{},\"zh-hans\":{\"Will write to 1 form and call 1 interface\":\"将写入 1 个表单、调用 1 个接口\",\"Add a row to purchases\":\"向 purchases 添加一条记录\",\"Call the interface pay\":\"调用接口 pay\",\"It cannot be tried without doing it.\":\"不实际执行就无法预检。\"}}}',NULL,'',NULL,'2026-12-31 12:30:53.575876',2,1),
(2,13,'loop',NULL,'confirm','loop[1]/ask','ask','ask','Pay second?','{\"approveVar\":\"hitl_approved\",\"editable\":{}}','{\"manifestVersion\":1,\"planHash\":\"78272101ee6056e3fcf685c34b659eb6cafa7b272f24f72288e2076ddd7aa9e3\",\"degraded\":false,\"workflow\":{\"code\":\"loop\",\"name\":\"loop\",\"version\":1},\"scope\":{\"fromNodeId\":\"ask\",\"path\":\"loop[1]/ask\",\"hiddenChanges\":0,\"earlierUndos\":0},\"headline\":\"Will write to 1 form and call 1 interface\",\"riskLevel\":\"HIGH\",\"changes\":[{\"nodeId\":\"row\",\"nodeName\":\"row\",\"path\":\"loop[1]/row\",\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":\"Add a row to purchases\",\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"second\",\"price\":5},\"after\":{\"item\":\"second\",\"price\":\"5.00\"}},\"certainty\":\"always\",\"repeats\":null,\"undoes\":null,\"gatedBy\":[\"loop[1]/ask\"],\"dryRun\":{\"outcome\":\"PASSED\",\"reason\":null},\"conflict\":null},{\"nodeId\":\"pay\",\"nodeName\":\"pay\",\"path\":\"loop[1]/pay\",\"kind\":\"DATA_INTERFACE\",\"tool\":\"data_interface_invoke\",\"riskLevel\":\"HIGH\",\"reversible\":false,\"summary\":\"Call the interface pay\",\"target\":\"pay\",\"detail\":{\"method\":\"POST\",\"url\":\"http://127.0.0.1:18496/pay\",\"params\":{\"item\":\"second\"}},\"certainty\":\"always\",\"repeats\":null,\"undoes\":null,\"gatedBy\":[\"loop[1]/ask\"],\"dryRun\":{\"outcome\":\"NOT_PROBED\",\"reason\":\"It cannot be tried without doing it.\"},\"conflict\":null}],\"approvals\":[{\"nodeId\":\"ask\",\"nodeName\":\"ask\",\"path\":\"loop[1]/ask\",\"kind\":\"confirm\",\"assignees\":[],\"processKey\":null,\"onReject\":\"stop\",\"timeout\":null,\"changesAfter\":[\"DATA_WRITE\",\"DATA_INTERFACE\"]}],\"waits\":[],\"unresolved\":[],\"untrustedInputs\":[],\"stats\":{\"TABLE_CREATE\":0,\"TABLE_ALTER\":0,\"TABLE_REGISTER\":0,\"FORM_CREATE\":0,\"FORM_UPDATE\":0,\"FORM_PUBLISH\":0,\"PROCESS_DEPLOY\":0,\"DATA_WRITE\":1,\"DATA_INTERFACE\":1,\"GENERIC_TOOL\":0,\"undos\":0,\"readOnlyTools\":0},\"$wordings\":{\"en\":{},\"zh-hans\":{\"Will write to 1 form and call 1 interface\":\"将写入 1 个表单、调用 1 个接口\",\"Add a row to purchases\":\"向 purchases 添加一条记录\",\"Call the interface pay\":\"调用接口 pay\",\"It cannot be tried without doing it.\":\"不实际执行就无法预检。\"}}}',NULL,'',NULL,'2026-12-31 12:30:53.740173',2,1),
(3,4,'event',NULL,'event','news','news','news','delivered','{}',NULL,NULL,'f82d08866e71f5f96079cde712ca3d5e0f70ccf1f09cb9384e1b41515bdd4b20',NULL,'2026-12-31 12:30:53.821883',3,1),
(4,4,'undo',NULL,'confirm','ask','ask','ask','','{\"approveVar\":\"hitl_approved\",\"editable\":{}}','{\"manifestVersion\":1,\"planHash\":\"42e924feb554702c566578a5e780d806fc9e431e125feef5428451eeb59a4c64\",\"degraded\":false,\"workflow\":{\"code\":\"undo\",\"name\":\"undo\",\"version\":1},\"scope\":{\"fromNodeId\":\"ask\",\"path\":\"ask\",\"hiddenChanges\":1,\"earlierUndos\":1},\"headline\":\"Changes nothing\",\"riskLevel\":\"READ_ONLY\",\"changes\":[],\"approvals\":[{\"nodeId\":\"ask\",\"nodeName\":\"ask\",\"path\":\"ask\",\"kind\":\"confirm\",\"assignees\":[],\"processKey\":null,\"onReject\":\"stop\",\"timeout\":null,\"changesAfter\":[]}],\"waits\":[],\"unresolved\":[],\"untrustedInputs\":[],\"stats\":{\"TABLE_CREATE\":0,\"TABLE_ALTER\":0,\"TABLE_REGISTER\":0,\"FORM_CREATE\":0,\"FORM_UPDATE\":0,\"FORM_PUBLISH\":0,\"PROCESS_DEPLOY\":0,\"DATA_WRITE\":0,\"DATA_INTERFACE\":0,\"GENERIC_TOOL\":0,\"undos\":0,\"readOnlyTools\":0},\"$wordings\":{\"en\":{},\"zh-hans\":{\"Changes nothing\":\"不做任何变更\"}}}',NULL,'',NULL,'2026-12-31 12:30:53.933811',4,1),
(5,4,'parent',NULL,'approval','child/approve','approve','approve','Purchase request','{\"instanceId\":1}','{\"manifestVersion\":1,\"planHash\":\"afc10915b680a9a274fac82e246ba850817d177d239f7188663f5cb9267b9efd\",\"degraded\":false,\"workflow\":{\"code\":\"parent\",\"name\":\"parent\",\"version\":1},\"scope\":{\"fromNodeId\":\"approve\",\"path\":\"child/approve\",\"hiddenChanges\":0,\"earlierUndos\":0},\"headline\":\"Will write to 1 form\",\"riskLevel\":\"LOW\",\"changes\":[{\"nodeId\":\"row\",\"nodeName\":\"row\",\"path\":\"child/row\",\"kind\":\"DATA_WRITE\",\"tool\":\"form_data_create\",\"riskLevel\":\"LOW\",\"reversible\":true,\"summary\":\"Add a row to purchases\",\"target\":\"purchases\",\"detail\":{\"operation\":\"create\",\"pk\":null,\"data\":{\"item\":\"approved in a sub-workflow\",\"price\":5},\"after\":{\"item\":\"approved in a sub-workflow\",\"price\":\"5.00\"}},\"certainty\":\"always\",\"repeats\":null,\"undoes\":null,\"gatedBy\":[\"child/approve\"],\"dryRun\":{\"outcome\":\"PASSED\",\"reason\":null},\"conflict\":null}],\"approvals\":[{\"nodeId\":\"approve\",\"nodeName\":\"approve\",\"path\":\"child/approve\",\"kind\":\"approval\",\"assignees\":null,\"processKey\":\"purchase\",\"onReject\":\"stop\",\"timeout\":null,\"changesAfter\":[\"DATA_WRITE\"]}],\"waits\":[],\"unresolved\":[],\"untrustedInputs\":[],\"stats\":{\"TABLE_CREATE\":0,\"TABLE_ALTER\":0,\"TABLE_REGISTER\":0,\"FORM_CREATE\":0,\"FORM_UPDATE\":0,\"FORM_PUBLISH\":0,\"PROCESS_DEPLOY\":0,\"DATA_WRITE\":1,\"DATA_INTERFACE\":0,\"GENERIC_TOOL\":0,\"undos\":0,\"readOnlyTools\":0},\"$wordings\":{\"en\":{},\"zh-hans\":{\"Will write to 1 form\":\"将写入 1 个表单\",\"Add a row to purchases\":\"向 purchases 添加一条记录\"}}}',NULL,'',NULL,'2026-12-31 12:30:54.182099',5,1),
(6,5,'in_doubt',NULL,'in_doubt','pay','pay','pay','It is not known whether this step\'s write happened. Its worker stopped before the result was recorded.','{}',NULL,NULL,'',NULL,'2026-12-31 12:30:58.497006',7,1);
