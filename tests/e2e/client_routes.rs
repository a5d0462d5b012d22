//! Each typed call, against the real server.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use schemawire::model::*;
use schemawire::testing::TestRegistry;
use schemawire::{Cleanup, Deleted, ErrorKind, Listing, ReadOptions, SchemaSearch, Side, WriteOptions};

use crate::orders::{NewerOrder, Order, register, register_both, request};

#[tokio::test]
async fn schemas_are_found_by_subject_id_and_guid() {
    let registry = TestRegistry::start();
    let (client, all, plain) = (registry.client(), Listing::default(), ReadOptions::default());
    register_both(&client, "orders").await;

    assert_eq!(client.subjects(&all).await.unwrap(), ["orders"]);
    assert_eq!(client.versions("orders", &Listing { offset: Some(1), ..all.clone() }).await.unwrap(), [Version(2)]);
    let first = client.version("orders", Version(1), &plain).await.unwrap();
    let (id, guid) = (first.id.unwrap(), first.guid.unwrap());
    assert_eq!(client.look_up("orders", &request::<Order>(), &WriteOptions::default()).await.unwrap().id, Some(id));
    assert_eq!(client.latest("orders").await.unwrap().version, Some(Version(2)));
    assert_eq!(client.version_text("orders", Version(1), &plain).await.unwrap(), first.schema);
    assert_eq!(client.text_by_id(id, None, &plain).await.unwrap(), first.schema);
    assert_eq!(client.schema_by_guid(guid, &plain).await.unwrap().schema, first.schema);
    let with_max_id = ReadOptions { fetch_max_id: true, ..plain };
    assert_eq!(client.schema_by_id(id, Some("orders"), &with_max_id).await.unwrap().max_id, Some(SchemaId(2)));
    assert_eq!(client.ids_of_guid(guid).await.unwrap(), [ContextId { context: ".".into(), id }]);
    assert_eq!(client.subjects_of_id(id, None, &all).await.unwrap(), ["orders"]);
    assert_eq!(
        client.versions_of_id(id, None, &all).await.unwrap(),
        [SubjectVersion { subject: "orders".into(), version: Version(1) }]
    );
    let latest_only =
        client.schemas(&SchemaSearch { latest_only: true, registered_at: true, ..Default::default() }).await.unwrap();
    assert_eq!((latest_only.len(), latest_only[0].id), (1, Some(SchemaId(2))));
    assert!(latest_only[0].registered_at.is_some());
}

#[tokio::test]
async fn a_subject_is_one_path_segment_whatever_it_holds() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let mut subjects = ["billing/v2/line item.proto", "100%25", "a?deleted=true#b", "a+b&c", "größe", "..", "."];
    for subject in subjects {
        register(&client, subject, request::<Order>()).await;
        assert_eq!(client.latest(subject).await.unwrap().subject.as_deref(), Some(subject));
    }
    subjects.sort_unstable();
    assert_eq!(client.subjects(&Listing::default()).await.unwrap(), subjects);
    assert_eq!(client.delete_config(Some("")).await.unwrap_err().kind(), ErrorKind::Config);
}

#[tokio::test]
async fn a_refusal_carries_the_status_the_code_and_the_message() {
    let registry = TestRegistry::start();
    let client = registry.client();
    register(&client, "orders", request::<Order>()).await;
    let (string, options) = (SchemaRequest::new(SchemaType::Avro, r#""string""#), WriteOptions::default());

    let error = client.register("orders", &string, &options).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.status(), error.code()),
        (ErrorKind::Rejected, Some(409), Some(ErrorCode::INCOMPATIBLE_SCHEMA))
    );
    assert!(error.message().contains("TYPE_MISMATCH"), "{error}");
    let verdict = client.check_compatibility("orders", None, &string, &options).await.unwrap();
    assert!(!verdict.is_compatible && !verdict.messages.unwrap().is_empty());
    let newer = request::<NewerOrder>();
    assert!(
        client.check_compatibility("orders", Some(VersionRef::Latest), &newer, &options).await.unwrap().is_compatible
    );
}

#[tokio::test]
async fn references_metadata_and_tags_make_the_trip() {
    let registry = TestRegistry::start();
    let client = registry.client();
    register(&client, "orders", request::<Order>()).await;
    let properties = BTreeMap::from([("team".to_owned(), "a&b".to_owned())]);
    let batch = SchemaRequest {
        references: vec![Reference::new("Order", "orders", Version(1))],
        metadata: Some(Metadata { properties: properties.clone(), ..Metadata::default() }),
        ..SchemaRequest::new(SchemaType::Avro, r#"{"type":"array","items":"Order"}"#)
    };
    let id = register(&client, "batches", batch).await.id;
    assert_eq!(client.referenced_by("orders", Version(1), &Listing::default()).await.unwrap(), [id.unwrap()]);
    assert_eq!(client.latest_with_metadata("batches", &properties, &ReadOptions::default()).await.unwrap().id, id);

    let schema_entity = SchemaEntity { entity_path: "Order.id".into(), entity_type: EntityType::Field };
    let tags = vec![SchemaTags { schema_entity, tags: vec!["PII".into()] }];
    let edits = TagsRequest { new_version: Some(Version(2)), tags_to_add: tags.clone(), ..TagsRequest::default() };
    client.retag("orders", Version(1), &edits).await.unwrap();
    let find_tags = ReadOptions { find_tags: vec!["*".into()], ..ReadOptions::default() };
    assert_eq!(client.version("orders", Version(2), &find_tags).await.unwrap().schema_tags, tags);
}

#[tokio::test]
async fn config_and_mode_are_set_read_and_removed() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let full = Config::from(CompatibilityLevel::Full);
    assert_eq!(client.set_config(None, &full).await.unwrap(), full);
    assert_eq!(client.config(Some("orders"), true).await.unwrap().compatibility_level, full.compatibility_level);
    assert_eq!(client.config(Some("orders"), false).await.unwrap_err().code(), Some(ErrorCode::CONFIG_NOT_SET));
    assert_eq!(client.delete_config(None).await.unwrap().compatibility_level, full.compatibility_level);

    assert_eq!(client.set_mode(Some(":.eu:"), Mode::Import, false).await.unwrap(), Mode::Import);
    assert_eq!(client.mode(Some(":.eu:orders"), true).await.unwrap(), Mode::Import);
    assert_eq!(client.scopes().await.unwrap().len(), 1);
    let highest = ContextId { context: ".eu".into(), id: SchemaId(40) };
    client.raise_highest_id(&highest).await.unwrap();
    assert!(client.highest_ids().await.unwrap().contains(&highest));
    assert_eq!(client.delete_mode(Some(":.eu:"), true).await.unwrap(), Mode::Import);
}

#[tokio::test]
async fn deletion_and_cleanup_free_room() {
    let registry = TestRegistry::start();
    let client = registry.client();
    register_both(&client, ":.eu:orders").await;
    let doomed = async |rule, dry_run| {
        let mut cleanup = Cleanup::new(rule);
        cleanup.dry_run = dry_run;
        client.clean_up(&cleanup).await.unwrap().deleted.len()
    };
    assert_eq!(doomed(CleanupRule::OlderThan(Duration::from_secs(3600)), false).await, 0);
    assert_eq!(doomed(CleanupRule::Before(SystemTime::now() + Duration::from_secs(9)), true).await, 2);
    assert_eq!(doomed(CleanupRule::AllButLatest, true).await, 1);

    assert_eq!(client.delete_version(":.eu:orders", VersionRef::Latest, false).await.unwrap(), Version(2));
    let only_deleted = Listing { deleted: Deleted::Only, ..Listing::default() };
    assert_eq!(client.versions(":.eu:orders", &only_deleted).await.unwrap(), [Version(2)]);
    assert_eq!(client.usage().await.unwrap(), Usage { live: 1, soft_deleted: 1, used: 2, available: None });
    client.delete_subject(":.eu:orders", false).await.unwrap();
    assert_eq!(client.delete_subject(":.eu:orders", true).await.unwrap(), [Version(1), Version(2)]);
    assert_eq!(client.contexts(&Listing::default()).await.unwrap(), [".", ".eu"]);
    client.delete_context(".eu").await.unwrap();
    assert_eq!(client.contexts(&Listing::default()).await.unwrap(), ["."]);
}

#[tokio::test]
async fn the_server_describes_itself() {
    let registry = TestRegistry::start();
    let client = registry.client();
    client.ping().await.unwrap();
    assert_eq!(client.schema_types().await.unwrap().len(), 3);
    assert_eq!(client.server_version().await.unwrap().version, env!("CARGO_PKG_VERSION"));
    assert!(client.server_id().await.unwrap().scope.clusters.contains_key("schema-registry-cluster"));
    assert!(client.deployment().await.unwrap()["attributes"].is_array());
    assert!(client.openapi().await.unwrap()["paths"]["/subjects"].is_object());
    assert!(client.associations("-", "orders", Side::Value).await.unwrap().is_empty());
}
