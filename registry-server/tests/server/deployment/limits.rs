//! Slow clients, too many requests, and shutting down.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::thread;

use serde_json::json;

use super::kafka::Topic;
use super::node::{Folder, Node, assert_mentions, wait_until};
use crate::fixtures::user;

const HEAD: &str = "POST /subjects/users/versions HTTP/1.1\r\nHost: registry\r\nContent-Type: application/json\r\n";

#[test]
fn a_client_that_stalls_in_its_request_is_cut_off() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings().with("idle.timeout.ms", "2000"));
    let stalled = ["", HEAD, &format!("{HEAD}Content-Length: 100\r\n\r\n{{")].map(|sent| node.send_raw(sent));
    let [silent, in_head, in_body] = stalled.map(|stream| io::read_to_string(stream).unwrap());
    assert_eq!([silent, in_head], ["", ""]);
    assert_mentions(&in_body, &["408", "idle.timeout.ms"]);
}

#[test]
fn a_client_that_reads_no_answers_loses_its_connection_to_the_next() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings());
    node.register("large", format!(r#"{{"type":"record","name":"L","doc":"{}","fields":[]}}"#, "x".repeat(1 << 20)));
    node.stop();

    let node = Node::start(&folder.settings().with("idle.timeout.ms", "2000").with("server.connection.limit", "1"));
    let mut deaf = node.send_raw(&"GET /schemas/ids/1 HTTP/1.1\r\nHost: registry\r\n\r\n".repeat(100));
    let next = node.send_raw("GET /subjects HTTP/1.1\r\nHost: registry\r\nConnection: close\r\n\r\n");
    assert_mentions(&io::read_to_string(next).unwrap(), &["200 OK", "large"]);
    let mut received = Vec::new();
    // The end may come as a reset.
    deaf.read_to_end(&mut received).ok();
    assert!(received.len() < 100 << 20);
}

#[test]
fn a_body_past_the_limit_is_refused_whether_or_not_its_length_is_announced() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings().with("size.limit.filter.max.request.body.size", "1000"));
    assert_mentions(&node.try_register("users", "x".repeat(1000)).refused(413), &["1000 bytes"]);
    let announced = format!("{HEAD}Connection: close\r\nContent-Length: 100000000000\r\n\r\n");
    let chunked = format!(
        "{HEAD}Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n400\r\n{}\r\n0\r\n\r\n",
        "x".repeat(1024)
    );
    for request in [announced, chunked] {
        assert_mentions(&io::read_to_string(node.send_raw(&request)).unwrap(), &["HTTP/1.1 413"]);
    }
    assert_eq!(node.register("users", user(1)), 1);
}

#[test]
#[ignore = "needs Kafka"]
fn writes_past_the_limit_in_flight_are_refused_and_leave_room_for_reads() {
    let topic = Topic::fresh();
    let leader = Node::lead(&topic.settings());
    let follower = Node::start(&topic.settings().with("max.requests.in.flight", "2"));
    leader.process.signal("STOP");
    thread::scope(|scope| {
        let follower = &follower;
        let waiting = [1, 2].map(|number| scope.spawn(move || follower.register("users", user(number))));
        wait_until("two requests in flight", || follower.sample("requests_in_flight") == Some(2.0));
        assert_mentions(&follower.try_register("users", user(3)).refused(503), &["max.requests.in.flight"]);
        assert_eq!(follower.get("/subjects").ok(), json!([]));
        leader.process.signal("CONT");
        assert_eq!(waiting.map(|writer| writer.join().unwrap()).iter().sum::<u64>(), 1 + 2);
    });
}

#[test]
fn a_shutdown_takes_no_new_connection_and_finishes_the_requests_in_flight() {
    let folder = Folder::new();
    let mut node = Node::start(&folder.settings().with("shutdown.graceful.ms", "600000"));
    let _idle = node.send_raw("");
    let finish = node.begin_registration("users", &user(1));
    node.process.signal("TERM");
    wait_until("the port to close", || TcpStream::connect(node.url.trim_start_matches("http://")).is_err());
    assert_mentions(&finish(), &["200 OK"]);
    assert!(node.process.wait_for_exit().success());
    assert_eq!(Node::start(&folder.settings()).get("/subjects").ok(), json!(["users"]));
}

#[test]
fn a_shutdown_does_not_wait_for_ever() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings().with("shutdown.graceful.ms", "100").with("idle.timeout.ms", "600000"));
    let mut stuck = node.send_raw(&format!("{HEAD}Expect: 100-continue\r\nContent-Length: 100\r\n\r\n"));
    stuck.read_exact(&mut [0; 1]).unwrap();
    stuck.write_all(b"{").unwrap();
    assert_mentions(&node.stop(), &["shutdown.graceful.ms"]);
}

#[test]
#[ignore = "needs Kafka"]
fn a_lone_node_that_has_stopped_leading_refuses_a_late_write_instead_of_waiting() {
    let topic = Topic::fresh();
    let node = Node::lead(&topic.settings().with("shutdown.graceful.ms", "600000"));
    let finish = node.begin_registration("users", &user(1));
    node.process.signal("TERM");
    node.process.wait_for_line("stopped leading");
    assert_mentions(&finish(), &["503", "shutting down"]);
}
