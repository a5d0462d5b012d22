//! Java's TLS and SASL settings.

use schemawire_registry_core::{Error, Jaas, Properties, Result, TlsMaterial};

const STORE_KEYS: [&str; 9] = [
    "ssl.truststore.location",
    "ssl.truststore.password",
    "ssl.truststore.type",
    "ssl.truststore.certificates",
    "ssl.keystore.location",
    "ssl.keystore.password",
    "ssl.keystore.type",
    "ssl.keystore.key",
    "ssl.keystore.certificate.chain",
];

/// Keys that choose among the JVM's own parts, or time its logins, and change nobody's trust.
const HARMLESS_PREFIXES: [&str; 8] = [
    "ssl.protocol",
    "ssl.keymanager.algorithm",
    "ssl.trustmanager.algorithm",
    "ssl.secure.random.implementation",
    "sasl.login.refresh.",
    "sasl.login.retry.",
    "sasl.login.connect.",
    "sasl.login.read.",
];

pub(super) fn is_security_key(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["ssl.", "sasl.", "security."].iter().any(|prefix| key.starts_with(prefix))
}

pub(super) fn translate(keys: &mut Properties) -> Result<()> {
    let protocol = keys.non_empty("security.protocol").map(str::to_ascii_uppercase);
    let secrets = ["sasl.jaas.config", "sasl.password", "ssl.truststore.location", "ssl.keystore.location"];
    if let (None, Some(key)) = (&protocol, secrets.iter().find(|key| keys.non_empty(key).is_some())) {
        return Err(Error::config(format_args!(
            "{key} has no effect without security.protocol; set that to SSL, SASL_SSL or SASL_PLAINTEXT"
        )));
    }
    drop_keys(keys, &HARMLESS_PREFIXES, "it concerns only the JVM");
    let protocol = protocol.unwrap_or_default();
    match protocol.ends_with("SSL") {
        true => translate_tls(keys)?,
        false => drop_keys(keys, &["ssl."], "security.protocol uses no TLS"),
    }
    match protocol.starts_with("SASL") {
        true => translate_sasl(keys)?,
        false => drop_keys(keys, &["sasl."], "security.protocol uses no SASL"),
    }
    Ok(())
}

fn drop_keys(keys: &mut Properties, prefixes: &[&str], reason: &str) {
    let is_dropped = |key: &str| prefixes.iter().any(|prefix| key.starts_with(prefix));
    for (key, _) in keys.iter().filter(|(key, _)| is_dropped(key)) {
        tracing::warn!(key = &*keys.printable(key), "ignoring a setting, since {reason}");
    }
    *keys = keys.without(is_dropped);
}

fn translate_tls(keys: &mut Properties) -> Result<()> {
    let material = TlsMaterial::from_properties(keys)?;
    for key in STORE_KEYS {
        keys.remove(key);
    }
    if !material.trusted.is_empty() {
        keys.set("ssl.ca.pem", material.trusted_pem());
    }
    if let Some(identity) = material.identity {
        keys.remove("ssl.key.password");
        keys.set("ssl.certificate.pem", identity.chain_pem());
        keys.set("ssl.key.pem", identity.key_pem());
    }
    if keys.get("ssl.endpoint.identification.algorithm") == Some("") {
        keys.set("ssl.endpoint.identification.algorithm", "none");
    }
    if keys.remove("ssl.enabled.protocols").is_some_and(|list| !list.is_empty() && !list.contains("TLSv1.2")) {
        return Err(Error::config("ssl.enabled.protocols cannot exclude TLSv1.2 here; enforce that on the broker"));
    }
    if keys.get("ssl.cipher.suites").is_some_and(|suites| suites.contains("TLS_")) {
        return Err(Error::config(
            "ssl.cipher.suites has Java's names; give OpenSSL's, as `openssl ciphers -convert` prints",
        ));
    }
    Ok(())
}

fn translate_sasl(keys: &mut Properties) -> Result<()> {
    const SUPPORTED: &str = "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512";

    if keys.non_empty("sasl.mechanism").or(keys.non_empty("sasl.mechanisms")).is_none() {
        return Err(Error::config(format_args!(
            "sasl.mechanism defaults to Kerberos, which is not built in; set it to {SUPPORTED}"
        )));
    }
    let Some(jaas) = Jaas::from_properties(keys)? else { return Ok(()) };
    keys.remove("sasl.jaas.config");
    if !matches!(jaas.module(), "PlainLoginModule" | "ScramLoginModule") {
        return Err(Error::config(format_args!(
            "sasl.jaas.config names {:?}, which needs the JVM; use {SUPPORTED}, or remove the key and make OAUTHBEARER \
             tokens in your own ClientContext",
            jaas.module()
        )));
    }
    if jaas.get("tokenauth").is_some_and(|flag| flag.eq_ignore_ascii_case("true")) {
        return Err(Error::config(
            "sasl.jaas.config asks for a delegation token, which librdkafka cannot send; use a SCRAM user",
        ));
    }
    keys.set_exactly("sasl.username", jaas.require("username")?);
    keys.set_exactly("sasl.password", jaas.require("password")?);
    Ok(())
}
