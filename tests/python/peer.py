"""Confluent's Python client as the other end of a topic.

Reads a job as JSON from standard input. Prints the topic's first record as JSON, then
writes the job's own record to the topic.
"""

import importlib
import json
import sys
import tempfile
from pathlib import Path

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    prefix_schema_id_serializer,
)
from confluent_kafka.serialization import MessageField, SerializationContext

HERE = Path(__file__).resolve().parent
PROTOS = HERE.parents[1] / "serde-protobuf" / "samples" / "proto"
WAIT_SECONDS = 45


def schemas(registry, schema_type, suffix, reference_name):
    """The key's schema, and the value's, which refers to it."""

    def text(stem):
        return (HERE / "schemas" / f"{stem}.{suffix}").read_text(encoding="utf-8")

    place = Schema(text("place"), schema_type)
    registry.register_schema(reference_name, place)
    version = registry.lookup_schema(reference_name, place).version
    reference = SchemaReference(reference_name, reference_name, version)
    return place, Schema(text("cart"), schema_type, [reference])


def avro(registry, settings, _job):
    from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer

    return [
        (AvroSerializer(registry, schema, conf=settings), AvroDeserializer(registry))
        for schema in schemas(registry, "AVRO", "avsc", "geo.Place")
    ]


def json_schema(registry, settings, _job):
    from confluent_kafka.schema_registry.json_schema import (
        JSONDeserializer,
        JSONSerializer,
    )

    return [
        (
            JSONSerializer(schema, registry, conf=settings),
            JSONDeserializer(None, schema_registry_client=registry),
        )
        for schema in schemas(registry, "JSON", "json", "place.json")
    ]


def protobuf(registry, settings, job):
    from confluent_kafka.schema_registry.protobuf import (
        ProtobufDeserializer,
        ProtobufSerializer,
    )
    from google.protobuf import descriptor_pool, json_format, message_factory
    from grpc_tools import protoc

    well_known = Path(protoc.__file__).parent / "_proto"
    with tempfile.TemporaryDirectory() as out:
        folders = [f"-I{PROTOS}", f"-I{well_known}", f"--python_out={out}"]
        if protoc.main(["protoc", *folders, "geo/place.proto", "shop/cart.proto"]):
            sys.exit("protoc failed")
        sys.path.append(out)
        importlib.import_module("shop.cart_pb2")

    def codec(name):
        descriptor = descriptor_pool.Default().FindMessageTypeByName(name)
        message = message_factory.GetMessageClass(descriptor)
        write = ProtobufSerializer(message, registry, settings)
        # Given a registry, it loads the writer's schema and follows the indexes.
        read = ProtobufDeserializer(message, schema_registry_client=registry)
        return (
            lambda value, place: write(json_format.ParseDict(value, message()), place),
            lambda data, place: json_format.MessageToDict(read(data, place)),
        )

    return [codec("geo.Place"), codec(job["message"])]


def main():
    job = json.load(sys.stdin)
    topic, kafka = job["topic"], {"bootstrap.servers": job["brokers"]}
    placement = (
        header_schema_id_serializer if job["in_header"] else prefix_schema_id_serializer
    )
    codecs = {"AVRO": avro, "JSON": json_schema, "PROTOBUF": protobuf}[job["format"]]
    (write_key, read_key), (write_value, read_value) = codecs(
        SchemaRegistryClient({"url": job["registry"]}),
        {"schema.id.serializer": placement},
        job,
    )

    def places(headers):
        sides = (MessageField.KEY, MessageField.VALUE)
        return [SerializationContext(topic, side, headers) for side in sides]

    consumer = Consumer({**kafka, "group.id": topic, "enable.auto.commit": False})
    consumer.assign([TopicPartition(topic, 0, 0)])
    record = consumer.poll(WAIT_SECONDS)
    if record is None or record.error():
        sys.exit(f"no record: {record and record.error()}")
    consumer.close()
    key, value = places(record.headers())
    read = [read_key(record.key(), key), read_value(record.value(), value)]
    print(json.dumps(read))

    headers, failures = [], []
    key, value = places(headers)
    producer = Producer(kafka)
    producer.produce(
        topic,
        key=write_key(job["key"], key),
        value=write_value(job["value"], value),
        headers=headers,
        partition=0,
        on_delivery=lambda error, _record: failures.extend([error] if error else []),
    )
    if producer.flush(WAIT_SECONDS) or failures:
        sys.exit(f"not delivered: {failures}")


if __name__ == "__main__":
    main()
