//! Inputs far from the three records in size or shape, for the JSON and Protobuf parts.

use fastrand::Rng;
use schemawire_serde_json_schema::{JsonSchema, schemars};
use serde::{Deserialize, Serialize};

use crate::records::{Order, Record, any};

/// How a row calls [`replies`].
pub const DEEP: &str = "nested 50 deep";

/// A message that holds the one that it answers.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    id: i64,
    text: String,
    answers: Option<Box<Reply>>,
}

/// Orders of unusual sizes and text, with how rows call them.
pub fn orders() -> [(&'static str, Vec<Order>); 3] {
    let random = &mut Rng::with_seed(7);
    let mut note = String::new();
    while note.len() < 1 << 20 {
        note += &any::<String>(random);
        // Line ends and quotes, which JSON must escape, are about as common as in prose.
        note.push(random.choice("            \n\"".as_bytes()).map_or(' ', |&byte| byte.into()));
    }
    let large = Order { note: Some(note), ..Order::sample(random) };
    let long = Order { lines: (0..10_000).map(|_| any(random)).collect(), ..Order::sample(random) };
    let mut foreign = Order::samples();
    let letters: Vec<_> = "åéñøüжщыαλω東京大阪서울🙂 ".chars().collect();
    for order in &mut foreign {
        let customer = &mut order.customer;
        let texts = [&mut customer.name, &mut customer.address.street, &mut customer.address.city];
        let texts = texts.into_iter().chain(order.lines.iter_mut().map(|line| &mut line.sku)).chain(&mut order.note);
        for text in texts {
            *text = text.chars().map(|_| letters[random.usize(..letters.len())]).collect();
        }
    }
    [("1 MB of text", vec![large]), ("10,000 lines", vec![long]), ("non-ASCII text", foreign)]
}

/// A chain of 50 replies.
pub fn replies() -> Vec<Reply> {
    let random = &mut Rng::with_seed(7);
    let reply =
        |earlier: Option<Reply>, _| Some(Reply { id: any(random), text: any(random), answers: earlier.map(Box::new) });
    (0..50).fold(None, reply).into_iter().collect()
}
