use super::{ReceiveStream, SendStream, WINDOW};
use crate::wire::{Message, Segment};

fn push_text(stream: &mut SendStream, text: &str) {
    stream.push(&Message::Hello { manifest: text });
}

fn read_texts(stream: &mut ReceiveStream) -> Vec<String> {
    let mut texts = Vec::new();
    while let Some(Message::Hello { manifest }) = stream.next_message(usize::MAX).unwrap() {
        texts.push(manifest.to_owned());
    }
    texts
}

#[test]
fn messages_arrive_once_and_in_order_through_loss_repeats_and_reordering() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut sender, mut receiver) = (SendStream::default(), ReceiveStream::default());
        let texts: Vec<_> = (0..40).map(|at| format!("{at} ").repeat(rng.usize(..300))).collect();
        let (mut unsent, mut on_the_way, mut arrived) = (texts.iter(), Vec::new(), Vec::new());
        for _ in 0..2000 {
            if let Some(text) = unsent.next() {
                push_text(&mut sender, text);
            }
            sender.repeat_if_small(usize::MAX);
            while let Some(range) = sender.next_range(rng.usize(1..500)) {
                on_the_way.push((range.clone(), sender.segment(&range).bytes.to_vec()));
            }
            rng.shuffle(&mut on_the_way);
            for (range, bytes) in on_the_way.split_off(on_the_way.len() / 2) {
                // A packet may arrive and still be taken for lost.
                if rng.f32() < 0.7 {
                    assert!(receiver.insert(Segment { offset: range.start, bytes: &bytes }));
                    if rng.f32() < 0.8 {
                        continue;
                    }
                }
                sender.mark_lost(range);
            }
            arrived.extend(read_texts(&mut receiver));
            sender.acknowledge(receiver.received());
        }
        assert_eq!(arrived, texts, "seed {seed}");
        assert_eq!(sender.backlog(), 0);
    }
}

#[test]
fn the_sender_stops_a_window_ahead_of_the_acknowledgements() {
    let mut sender = SendStream::default();
    push_text(&mut sender, &"x".repeat(2 * WINDOW as usize));
    assert_eq!(sender.next_range(usize::MAX / 2), Some(0..WINDOW));
    assert_eq!(sender.next_range(1000), None);
    sender.acknowledge(300);
    assert_eq!(sender.next_range(1000), Some(WINDOW..WINDOW + 300));
}

#[test]
fn the_receiver_refuses_a_segment_past_the_window() {
    let mut receiver = ReceiveStream::default();
    assert!(receiver.insert(Segment { offset: WINDOW, bytes: b"near" }));
    assert!(!receiver.insert(Segment { offset: WINDOW + 1, bytes: b"far" }));
}

#[test]
fn a_message_past_the_limit_is_refused_before_it_has_all_arrived() {
    let (mut sender, mut receiver) = (SendStream::default(), ReceiveStream::default());
    push_text(&mut sender, &"x".repeat(5000));
    let start = sender.next_range(20).unwrap();
    receiver.insert(sender.segment(&start));
    assert!(receiver.next_message(6000).unwrap().is_none());
    assert!(receiver.next_message(4000).is_err());
}
