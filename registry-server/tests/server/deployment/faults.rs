//! Three nodes and concurrent writers, while leaders die or freeze, Kafka restarts and the log is compacted.
//!
//! `SCHEMAWIRE_FAULT_SEED` picks another order and timing of the faults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, RwLock};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::kafka::{Broker, Topic};
use super::node::{Node, retried, wait_for, wait_until};
use crate::fixtures::user;
use crate::http_client::Http;

const NODES: usize = 3;
const WRITERS_PER_NODE: usize = 4;
const SUBJECTS: u32 = 3;
/// The default session, and a little more.
const PAST_THE_SESSION: Duration = Duration::from_secs(7);

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillLeader,
    PauseLeader,
    RestartBroker,
    DeleteHighestIdsAndCompact,
}

/// What a node told a client.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    id: u64,
    subject: String,
    version: u64,
    schema: String,
}

impl Claim {
    fn new(subject: &str, schema: &str, reply: &Value) -> Self {
        let [id, version] = ["id", "version"].map(|field| reply[field].as_u64().unwrap());
        Self { id, subject: subject.to_owned(), version, schema: schema.to_owned() }
    }

    fn listed(version: &Value) -> Self {
        Self::new(version["subject"].as_str().unwrap(), version["schema"].as_str().unwrap(), version)
    }
}

/// The clients, and all that they were told.
#[derive(Default)]
struct Load {
    /// A dead node has none, since anything may take its port.
    clients: [Mutex<Option<Http>>; NODES],
    /// Held for writing, it keeps every writer between two requests.
    turn: RwLock<()>,
    is_over: AtomicBool,
    next_schema: AtomicU32,
    acknowledged: [Mutex<Vec<Claim>>; NODES],
    wrong_answers: Mutex<Vec<String>>,
}

impl Load {
    fn new_schema(&self) -> String {
        user(self.next_schema.fetch_add(1, Ordering::Relaxed))
    }

    /// Every request has a schema of its own, so any id or version that is given twice has two meanings.
    fn write_through(&self, node: usize, mut random: fastrand::Rng) {
        while !self.is_over.load(Ordering::Relaxed) {
            let (subject, schema) = (format!("users-{}", random.u32(..SUBJECTS)), self.new_schema());
            let turn = self.turn.read();
            let client = self.clients[node].lock().unwrap().clone();
            let path = format!("/subjects/{subject}/versions");
            match client.and_then(|client| client.try_send("POST", &path, &json!({ "schema": schema })).ok()) {
                Some(answer) if answer.status == 200 => {
                    self.acknowledged[node].lock().unwrap().push(Claim::new(&subject, &schema, &answer.body));
                }
                Some(answer) if answer.status < 500 => self.wrong_answers.lock().unwrap().push(answer.body.to_string()),
                _ => {
                    drop(turn);
                    thread::sleep(Duration::from_millis(100));
                }
            }
        }
    }

    fn all_acknowledged(&self) -> Vec<Claim> {
        self.acknowledged.iter().flat_map(|claims| claims.lock().unwrap().clone()).collect()
    }

    fn wait_for_writes(&self, nodes: impl IntoIterator<Item = usize>, count: usize) {
        let written = |node: usize| self.acknowledged[node].lock().unwrap().len();
        let targets: Vec<_> = nodes.into_iter().map(|node| (node, written(node) + count)).collect();
        wait_until("writes to resume", || targets.iter().all(|(node, target)| written(*node) >= *target));
    }
}

/// Ends the load when dropped, so that a failure does not leave the writers running.
struct Run<'a> {
    nodes: Vec<Node>,
    broker: &'a Broker,
    topic: &'a Topic,
    load: &'a Load,
    random: fastrand::Rng,
    purged: Vec<Claim>,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.load.is_over.store(true, Ordering::Relaxed);
    }
}

impl Run<'_> {
    fn leader(&self) -> usize {
        wait_for("a leader", || self.nodes.iter().position(Node::leads))
    }

    fn start_node(&mut self, at: usize) {
        self.nodes.insert(at, Node::start(&self.topic.usual_settings()));
        *self.load.clients[at].lock().unwrap() = Some(Http::clone(&self.nodes[at]));
    }

    fn inflict(&mut self, fault: Fault) {
        let leader = self.leader();
        let others = (0..NODES).filter(|node| *node != leader);
        match fault {
            Fault::KillLeader => {
                drop(self.nodes.remove(leader));
                *self.load.clients[leader].lock().unwrap() = None;
                self.load.wait_for_writes(others, 10);
                self.start_node(leader);
            }
            Fault::PauseLeader => {
                self.nodes[leader].process.signal("STOP");
                wait_until("a successor", || others.clone().any(|node| self.nodes[node].leads()));
                self.load.wait_for_writes(others, 10);
                self.nodes[leader].process.signal("CONT");
            }
            Fault::RestartBroker => {
                self.broker.stop();
                self.broker.resume();
            }
            Fault::DeleteHighestIdsAndCompact => self.delete_highest_ids_and_compact(leader),
        }
    }

    fn delete_highest_ids_and_compact(&mut self, leader: usize) {
        let load = self.load;
        let _quiet = load.turn.write().unwrap();
        for _ in 0..3 {
            let schema = load.new_schema();
            let reply = retried(|| self.nodes[leader].try_register("doomed", &*schema)).ok();
            self.purged.push(Claim::new("doomed", &schema, &reply));
        }
        let highest = format!("/schemas/ids/{}", self.purged[2].id);
        // This follower knows the versions, and sleeps through the whole life of their tombstones.
        let sleeper = &self.nodes[(leader + self.random.usize(1..NODES)) % NODES];
        retried(|| sleeper.get(&highest)).ok();
        sleeper.process.signal("STOP");
        for path in ["/subjects/doomed", "/subjects/doomed?permanent=true"] {
            retried(|| self.nodes[leader].delete(path));
        }
        let wait_until_forgotten = |node: &Node| wait_until("a deleted id to go", || node.get(&highest).status == 404);
        self.nodes.iter().filter(|node| node.url != sleeper.url).for_each(wait_until_forgotten);
        thread::scope(|scope| {
            scope.spawn(|| self.topic.compact());
            thread::sleep(PAST_THE_SESSION);
        });
        assert!(self.topic.records().iter().all(|record| !String::from_utf8_lossy(&record.key).contains("doomed")));
        sleeper.process.signal("CONT");
        wait_until_forgotten(sleeper);
        // From here on, only the compacted log can remember them.
        for node in std::mem::take(&mut self.nodes) {
            node.stop();
        }
        (0..NODES).for_each(|at| self.start_node(at));
    }

    /// Compares what every node holds with all that clients have been told so far.
    fn audit(&self) {
        let acknowledged = self.load.all_acknowledged();
        let held = self.nodes.iter().map(|node| {
            // A miss makes the node catch up.
            retried(|| node.get("/subjects/doomed/versions?deleted=true")).refused(40401);
            node.versions().iter().map(Claim::listed).collect()
        });
        let held: Vec<BTreeSet<_>> = held.collect();
        let all: Vec<_> = acknowledged.iter().chain(&self.purged).chain(held.iter().flatten()).collect();
        assert_eq!(clash(&all, |claim| claim.id), None, "an id has had two meanings");
        assert_eq!(clash(&all, |claim| (&claim.subject, claim.version)), None, "a version has had two meanings");
        for (node, held) in self.nodes.iter().zip(held) {
            let lost = acknowledged.iter().find(|claim| !held.contains(claim));
            assert_eq!(lost, None, "an acknowledged write is not on {}", node.url);
            assert_eq!(node.metric("unreadable_records_total"), 0.0, "the log gives an id to two schemas");
        }
        assert_eq!(*self.load.wrong_answers.lock().unwrap(), [""; 0]);
    }
}

/// The first two claims that share a key.
fn clash<'a, K: Ord>(claims: &[&'a Claim], key: impl Fn(&'a Claim) -> K) -> Option<[&'a Claim; 2]> {
    let mut meanings = BTreeMap::new();
    claims.iter().map(|claim| [*meanings.entry(key(claim)).or_insert(*claim), *claim]).find(|[one, other]| one != other)
}

#[test]
#[ignore = "needs Kafka"]
fn no_acknowledged_write_is_lost_and_no_id_changes_meaning_on_its_own_broker() {
    let seed = std::env::var("SCHEMAWIRE_FAULT_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    // A leader frozen at the wrong instant is what fencing is for, so that fault gets more than one try.
    let mut faults = vec![Fault::KillLeader, Fault::RestartBroker, Fault::DeleteHighestIdsAndCompact];
    faults.extend([Fault::PauseLeader; 3]);
    random.shuffle(&mut faults);
    println!("seed {seed}");

    let (broker, load) = (Broker::start(&[]), Load::default());
    let topic = broker.topic();
    thread::scope(|scope| {
        let mut run =
            Run { nodes: Vec::new(), broker: &broker, topic: &topic, load: &load, random, purged: Vec::new() };
        (0..NODES).for_each(|at| run.start_node(at));
        for writer in 0..NODES * WRITERS_PER_NODE {
            let (load, random) = (&load, run.random.fork());
            scope.spawn(move || load.write_through(writer % NODES, random));
        }
        for fault in faults {
            load.wait_for_writes(0..NODES, run.random.usize(10..40));
            println!("{fault:?}, after {} acknowledged writes", load.all_acknowledged().len());
            run.inflict(fault);
            run.audit();
        }
        load.wait_for_writes(0..NODES, 20);
        let _quiet = load.turn.write().unwrap();
        run.audit();
    });
}
