"""Fills corpus/ with inputs made from the recorded cases in tests/conformance."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
# libFuzzer runs every seed before it starts, and more of one kind add little.
MAX_SEEDS = 150


def cases(name: str) -> list[dict[str, Any]]:
    path = HERE.parent / "tests" / "conformance" / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def joined(first: str, second: str = "", payload: bytes = b"") -> bytes:
    return b"\xff".join([first.encode(), second.encode(), payload])


def write(target: str, kind: str, seeds: Iterable[bytes]) -> None:
    folder = HERE / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sorted(set(seeds), key=len)[:MAX_SEEDS]):
        (folder / f"{kind}-{number}").write_bytes(seed)


def as_text(value: object) -> bytes:
    return (value if isinstance(value, str) else json.dumps(value)).encode()


def log_line(case: dict[str, Any]) -> bytes:
    parts = (case["key"], case["value"])
    return "\t".join(part for part in parts if part is not None).encode()


def main() -> None:
    values = cases("avro/values")
    frames = (case.get("hex") or "" for case in cases("frames/frames"))
    write("small_parsers", "frame", map(bytes.fromhex, frames))
    write("small_parsers", "json", (as_text(case["json"]) for case in values))
    jaas = b'PlainLoginModule required username="ann" password="a\\"b";'
    properties = (HERE.parent / "examples" / "client.properties").read_bytes()
    write("small_parsers", "settings", [jaas, properties])

    binary = (joined(c["schema"], "", bytes.fromhex(c["hex"])) for c in values)
    write("avro_value", "binary", binary)
    text = (joined(c["schema"], "", as_text(c["json"])) for c in values)
    write("avro_value", "json", text)
    pairs = cases("avro/resolution")
    resolved = (
        joined(c["writer"], c["reader"], bytes.fromhex(c["hex"])) for c in pairs
    )
    write("avro_value", "resolution", resolved)

    for target, name, payload in [
        ("avro_schema", "avro", b""),
        ("json_schema", "json", b'{"id": 7, "name": "a", "tags": [1.5, null]}'),
        ("protobuf", "protobuf", b"\x08\x07\x12\x01a"),
    ]:
        texts = cases(f"texts/{name}")
        write(target, "text", (joined(c["schema"], "", payload) for c in texts))
        pairs = cases(f"verdicts/{name}")
        write(target, "pair", (joined(c["old"], c["new"], payload) for c in pairs))

    lines = [log_line(case) for case in cases("takeover/log")]
    windows = (b"\n".join(lines[at : at + 6]) for at in range(0, len(lines), 2))
    write("log_record", "log", windows)


if __name__ == "__main__":
    main()
