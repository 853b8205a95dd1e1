// workload SECONDS: generic code, the allocator and a second thread.
use std::collections::BTreeMap;
use std::time::Instant;

struct Counter<T>(BTreeMap<T, usize>);

impl<T: Ord> Counter<T> {
    #[inline(never)]
    fn add(&mut self, item: T) {
        *self.0.entry(item).or_insert(0) += 1;
    }
}

#[inline(never)]
fn count_all(seconds: f64) -> usize {
    let (start, mut total, mut rounds) = (Instant::now(), 0, 0);
    while rounds < 100 || start.elapsed().as_secs_f64() < seconds {
        let (mut words, mut numbers) = (Counter(BTreeMap::new()), Counter(BTreeMap::new()));
        for i in 0..5000u64 {
            words.add((i * 7919 % 2003).to_string());
            numbers.add(i * 7919 % 2003);
        }
        total += words.0.len() + numbers.0.len();
        rounds += 1;
    }
    total
}

fn main() {
    let seconds: f64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let other = std::thread::spawn(move || count_all(seconds));
    assert!(count_all(seconds) + other.join().unwrap() > 0);
}
