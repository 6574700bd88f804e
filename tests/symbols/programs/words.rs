use std::collections::BTreeMap;

struct Tally<T>(BTreeMap<T, usize>);

impl<T: Ord> Extend<T> for Tally<T> {
    #[inline(never)]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| *self.0.entry(item).or_insert(0) += 1);
    }
}

fn main() {
    let mut tally = Tally(BTreeMap::new());
    tally.extend(std::env::args().map(|word| word.to_uppercase()));
    println!("{:?}", tally.0);
}
