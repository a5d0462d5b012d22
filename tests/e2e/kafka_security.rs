//! A Java team's security settings, against a SASL_SSL listener that also demands a client certificate.

use std::process::Command;

use schemawire::Properties;
use schemawire::kafka::{Consumer, Producer, Utf8};
use test_support::{OwnBroker, run};

use crate::certificates::Authority;
use crate::support::{fresh_name, in_time};

struct Files(tempfile::TempDir);

impl Files {
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn scram_and_plain_work_over_tls_with_pem_and_pkcs12_stores_on_its_own_broker() {
    let (files, authority) = (Files(tempfile::tempdir().unwrap()), Authority::new());
    let (server, client) = (authority.issue("127.0.0.1"), authority.issue("ann"));
    let authority_pem = files.write("authority.pem", authority.pem());
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let modules = "org.apache.kafka.common.security";
    let _broker = OwnBroker::start(&[
        "--scram",
        "ann=secret",
        &format!("listeners=SASL_SSL://{address}"),
        "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
        &format!("listener.name.sasl_ssl.plain.sasl.jaas.config={modules}.plain.PlainLoginModule required user_ann=\"secret\";"),
        &format!("listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={modules}.scram.ScramLoginModule required;"),
        "listener.name.sasl_ssl.ssl.client.auth=required",
        "ssl.keystore.type=PEM",
        &format!("ssl.keystore.location={}", files.write("server.pem", server.key + &server.certificate)),
        "ssl.truststore.type=PEM",
        &format!("ssl.truststore.location={authority_pem}"),
    ])
    .unwrap();

    // A trust store as Java's own tool makes it: PKCS#12, whatever the file is called.
    let trust_store = files.0.path().join("trust.jks");
    run(Command::new("keytool")
        .args(["-importcert", "-noprompt", "-storepass", "changeit", "-file", &authority_pem, "-keystore"])
        .arg(&trust_store))
    .unwrap();
    let shared =
        format!("bootstrap.servers={address}\nsecurity.protocol=SASL_SSL\ngroup.id=g\nauto.offset.reset=earliest\n");
    let scram_and_pkcs12 = format!(
        "{shared}sasl.mechanism=SCRAM-SHA-512
         sasl.jaas.config={modules}.scram.ScramLoginModule required \\
             username=\"ann\" password=\"secret\";
         ssl.truststore.location={}
         ssl.truststore.password=changeit
         ssl.keystore.location={}
         ssl.keystore.password=opens
         ssl.key.password=opens",
        trust_store.display(),
        files.write("ann.p12", client.key_store("opens")),
    );
    let plain_and_pem = format!(
        "{shared}sasl.mechanism=PLAIN
         sasl.jaas.config={modules}.plain.PlainLoginModule required username='ann' password='secret';
         ssl.truststore.type=PEM
         ssl.truststore.location={authority_pem}
         ssl.keystore.type=PEM
         ssl.keystore.location={}",
        files.write("ann.pem", client.key + &client.certificate),
    );

    let topic = fresh_name("secure");
    let producer = Producer::<Utf8, Utf8>::from_properties(&scram_and_pkcs12.parse::<Properties>().unwrap()).unwrap();
    in_time(producer.send(&topic, "k", "over TLS").await.unwrap()).await.unwrap();
    let mut consumer = Consumer::<Utf8, Utf8>::from_properties(&plain_and_pem.parse().unwrap()).unwrap();
    consumer.subscribe(&[&topic]).unwrap();
    assert_eq!(in_time(consumer.recv()).await.unwrap().value.as_deref(), Some("over TLS"));
}
