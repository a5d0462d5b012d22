"""What `schemactl decode` and `consume` do, as a script on Confluent's Python client.

usage: peer.py REGISTRY TOPIC [BROKERS COUNT]

Prints a JSON line for each hex line of standard input or, given brokers, for each of
the topic's first records. Standard error gets the nanoseconds that each record took,
counted from the end of the first, so that starting up costs the script nothing.
"""

import base64
import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, json_format, message_factory

BATCH = 1000
WAIT_SECONDS = 60

Reader = Callable[[bytes, SerializationContext], Any]


def reader(url: str, subject: str) -> Reader:
    """The deserializer for the subject's language, giving what `json` can print."""
    registry = SchemaRegistryClient({"url": url})
    schema = registry.get_latest_version(subject, fmt="serialized").schema
    if schema.schema_type == "AVRO":
        return cast(Reader, AvroDeserializer(registry))
    if schema.schema_type == "JSON":
        return cast(Reader, JSONDeserializer(schema.schema_str))
    pool = descriptor_pool.DescriptorPool()
    file = pool.AddSerializedFile(base64.b64decode(schema.schema_str or ""))
    order = message_factory.GetMessageClass(file.message_types_by_name["Order"])
    read = ProtobufDeserializer(order)
    return lambda frame, place: json_format.MessageToDict(read(frame, place))


def consumed(brokers: str, topic: str, count: int) -> Iterator[bytes]:
    """The values of the topic's first records."""
    consumer = Consumer(
        {"bootstrap.servers": brokers, "group.id": topic, "enable.auto.commit": False}
    )
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    while count > 0:
        messages = consumer.consume(min(count, BATCH), WAIT_SECONDS)
        if not messages:
            sys.exit("the topic has too few records")
        count -= len(messages)
        yield from (message.value() or b"" for message in messages)


def main() -> None:
    url, topic, *kafka = sys.argv[1:]
    read = reader(url, f"{topic}-value")
    place = SerializationContext(topic, MessageField.VALUE)
    frames: Iterator[bytes] = map(bytes.fromhex, sys.stdin)
    if kafka:
        frames = consumed(kafka[0], topic, int(kafka[1]))
    write = sys.stdout.write

    write(json.dumps(read(next(frames), place)) + "\n")
    started = ended = time.perf_counter_ns()
    count = 0
    for frame in frames:
        write(json.dumps(read(frame, place)) + "\n")
        count, ended = count + 1, time.perf_counter_ns()
    print((ended - started) / count, file=sys.stderr)


if __name__ == "__main__":
    main()
