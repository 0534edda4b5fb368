use super::{ReceiveStream, SendStream, WINDOW};
use crate::wire::{Lane, Segment};

fn push_text(stream: &mut SendStream, text: &str) {
    stream.push(|out| out.raw(text.as_bytes()));
}

fn segment(offset: u64, bytes: &[u8]) -> Segment<'_> {
    Segment { lane: Lane::Events, offset, bytes }
}

fn read_texts(stream: &mut ReceiveStream) -> Vec<String> {
    let mut texts = Vec::new();
    while let Some(bytes) = stream.peek(usize::MAX).unwrap() {
        texts.push(String::from_utf8(bytes.to_vec()).unwrap());
        stream.pop();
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
            sender.repeat_recent(2, 512);
            while let Some(range) = sender.next_range(rng.usize(1..500)) {
                on_the_way.push((range.clone(), sender.bytes(&range).to_vec()));
            }
            rng.shuffle(&mut on_the_way);
            for (range, bytes) in on_the_way.split_off(on_the_way.len() / 2) {
                // A packet may arrive and still be taken for lost.
                if rng.f32() < 0.7 {
                    assert!(receiver.insert(segment(range.start, &bytes)));
                    if rng.f32() < 0.8 {
                        sender.mark_delivered(range);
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
    assert!(receiver.insert(segment(WINDOW, b"near")));
    assert!(!receiver.insert(segment(WINDOW + 1, b"far")));
}

#[test]
fn a_message_past_the_limit_is_refused_before_it_has_all_arrived() {
    let (mut sender, mut receiver) = (SendStream::default(), ReceiveStream::default());
    push_text(&mut sender, &"x".repeat(5000));
    let start = sender.next_range(20).unwrap();
    receiver.insert(segment(0, sender.bytes(&start)));
    assert!(receiver.peek(6000).unwrap().is_none());
    assert!(receiver.peek(4000).is_err());
}

#[test]
fn many_small_losses_go_again_as_one_range_without_what_has_arrived_since() {
    let mut sender = SendStream::default();
    push_text(&mut sender, &"x".repeat(998));
    let ranges: Vec<_> = (0..100).map(|_| sender.next_range(10).unwrap()).collect();
    sender.mark_delivered(800..1000);
    ranges.into_iter().rev().for_each(|range| sender.mark_lost(range));
    assert_eq!(sender.pending(), 800);
    assert_eq!([sender.next_range(1000), sender.next_range(1000)], [Some(0..800), None]);
}
