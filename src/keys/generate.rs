//! Generated keys. Each is a pure function of the trial's seed and its index, and no two are equal.

use super::{Batch, BatchBuffer, Indices, Template, TrialSeed};
use crate::mix::{GOLDEN, mix, scale};

/// 2024-01-01T00:00:00Z, in milliseconds.
const FIRST_TIMESTAMP: u64 = 1_704_067_200_000;
const LAST_TIMESTAMP: u64 = 253_402_300_799_999;
const MILLISECONDS_PER_DAY: u64 = 86_400_000;
/// A seed moves a counter up to this many steps. That keeps seeds apart, and ids plausible.
const MAX_SHIFT: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Kind {
    Urls,
    Sequential,
    Integers,
    Uuids,
    Ipv4,
    Emails,
    ShortCodes,
    Timestamps,
    Random,
}

impl Kind {
    /// Returns true if the keys spell out a counter, which `start` and `stride` shape.
    pub fn is_counted(self) -> bool {
        !matches!(self, Self::Urls | Self::Uuids | Self::Emails | Self::Random)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    Kind(Kind),
    Template(Template),
}

#[derive(Clone, Debug)]
pub(crate) struct Generator {
    pattern: Pattern,
    start: u64,
    stride: u64,
    /// The index of the last key before the counter runs out.
    last: u64,
    shift: u64,
}

impl Generator {
    /// Returns `None` if `start` is beyond what the pattern can spell.
    pub fn new(pattern: Pattern, start: Option<u64>, stride: u64) -> Option<Self> {
        let (usual_start, largest) = match pattern {
            Pattern::Kind(Kind::Ipv4) => (0x0a00_0000, u32::MAX.into()),
            Pattern::Kind(Kind::Timestamps) => (FIRST_TIMESTAMP, LAST_TIMESTAMP),
            _ => (0, u64::MAX),
        };
        let start = start.unwrap_or(usual_start);
        Some(Self { pattern, start, stride, last: largest.checked_sub(start)? / stride, shift: 0 })
    }

    /// Limits the counter, so that it stays at or under `largest` whatever the seed.
    pub fn up_to(&self, largest: u64) -> Option<Self> {
        Some(Self {
            last: self.last.min(largest.checked_sub(self.start)? / self.stride),
            ..self.clone()
        })
    }

    /// How many distinct keys it can give.
    pub fn capacity(&self) -> u64 {
        self.last.saturating_add(1)
    }

    pub fn for_trial(&self, trial_seed: TrialSeed) -> Self {
        let shift = match self.pattern {
            Pattern::Kind(kind) if !kind.is_counted() => trial_seed.0,
            _ => scale(trial_seed.0, self.capacity().min(MAX_SHIFT)),
        };
        Self { shift, ..self.clone() }
    }

    /// A shifted counter that runs off its end goes on from its start.
    #[inline(always)]
    fn counter(&self, index: u64) -> u64 {
        let step = self.shift.wrapping_add(index);
        let step = if step > self.last { step - self.last - 1 } else { step };
        self.start + step * self.stride
    }

    pub fn fill<'a>(&self, indices: Indices<'_>, buffer: &'a mut BatchBuffer) -> Batch<'a> {
        let id = |index: u64| self.shift.wrapping_add(index);
        let mut digits = itoa::Buffer::new();
        let kind = match &self.pattern {
            Pattern::Kind(kind) => kind,
            Pattern::Template(template) => {
                return buffer.fill_variable_length(indices, |index, key| {
                    template.append(&[digits.format(self.counter(index))], key);
                });
            }
        };
        match kind {
            Kind::Urls => {
                let shift = self.shift;
                let mut page = Page { high: u64::MAX, digits: 0 };
                buffer.fill_fixed_length(indices, URL, move |index, key| {
                    page.write(shift.wrapping_add(index), key);
                })
            }
            Kind::Uuids => {
                buffer.fill_fixed_length(indices, UUID, |index, key| uuid(id(index), key))
            }
            Kind::Emails => {
                buffer.fill_variable_length(indices, |index, key| email(id(index), key))
            }
            Kind::Random => buffer.fill_fixed_length(indices, &[0; 16], |index, key| {
                *key = random_words(id(index)).to_le_bytes();
            }),
            Kind::Integers => buffer.fill_fixed_length(indices, &[0; 8], |index, key| {
                *key = self.counter(index).to_le_bytes();
            }),
            Kind::Sequential => buffer.fill_variable_length(indices, |index, key| {
                key.extend_from_slice(digits.format(self.counter(index)).as_bytes());
            }),
            Kind::Ipv4 => {
                buffer.fill_variable_length(indices, |index, key| ipv4(self.counter(index), key))
            }
            Kind::ShortCodes => buffer
                .fill_variable_length(indices, |index, key| short_code(self.counter(index), key)),
            Kind::Timestamps => {
                let mut calendar = Calendar { day: u64::MAX, date: [0; 10] };
                buffer.fill_fixed_length(indices, TIMESTAMP, |index, key| {
                    calendar.write(self.counter(index), key);
                })
            }
        }
    }
}

/// The two hex digits of each byte.
static HEX_PAIRS: [[u8; 2]; 256] = {
    let digits = b"0123456789abcdef";
    let mut pairs = [[0; 2]; 256];
    let mut byte = 0;
    while byte < 256 {
        pairs[byte] = [digits[byte >> 4], digits[byte & 15]];
        byte += 1;
    }
    pairs
};

/// Fills `digits` with the low end of `value`, in hex.
#[inline(always)]
fn write_hex(value: u64, digits: &mut [u8]) {
    for (index, pair) in digits.as_chunks_mut().0.iter_mut().rev().enumerate() {
        *pair = HEX_PAIRS[usize::from((value >> (8 * index)) as u8)];
    }
}

const URL: &[u8; 55] = b"https://www.site-0000.example/page/0000000000000000.htm";

/// Remembers the page number's digits, of which neighbouring ids share all but two.
struct Page {
    high: u64,
    /// The digits are kept as one number, because the compiler would store an array a pair at a time.
    digits: u128,
}

impl Page {
    #[inline(always)]
    fn write(&mut self, id: u64, key: &mut [u8; 55]) {
        let pair = |value: u64| u16::from_le_bytes(HEX_PAIRS[usize::from(value as u8)]);
        if id >> 8 != self.high {
            let mut digits = [0; 16];
            write_hex(id >> 8, &mut digits[..14]);
            self.high = id >> 8;
            self.digits = u128::from_le_bytes(digits);
        }
        let site = id.wrapping_mul(GOLDEN);
        let site = u32::from(pair(site >> 56)) | u32::from(pair(site >> 48)) << 16;
        key[17..21].copy_from_slice(&site.to_le_bytes());
        key[35..51].copy_from_slice(&(self.digits | u128::from(pair(id)) << 112).to_le_bytes());
    }
}

/// 128 random bits, of which the low 64 alone tell any two ids apart.
#[inline(always)]
fn random_words(id: u64) -> u128 {
    let low = mix(id.wrapping_add(GOLDEN));
    u128::from(mix(low ^ GOLDEN)) << 64 | u128::from(low)
}

const UUID: &[u8; 36] = b"00000000-0000-4000-8000-000000000000";

#[inline(always)]
fn uuid(id: u64, key: &mut [u8; 36]) {
    let words = random_words(id);
    let unique = words as u64;
    let rest = (words >> 64) as u64;
    write_hex(unique, &mut key[..8]);
    write_hex(rest, &mut key[9..13]);
    write_hex(rest >> 16 & 0x0fff | 0x4000, &mut key[14..18]);
    write_hex(rest >> 32 & 0x3fff | 0x8000, &mut key[19..23]);
    write_hex(rest >> 48, &mut key[24..28]);
    write_hex(unique >> 32, &mut key[28..]);
}

fn email(id: u64, key: &mut Vec<u8>) {
    const SYLLABLES: [&[u8; 2]; 16] = [
        b"ba", b"de", b"fi", b"go", b"ha", b"jo", b"ka", b"li", b"ma", b"ne", b"po", b"ra", b"su",
        b"ti", b"vo", b"yu",
    ];
    const DOMAINS: [&str; 4] = ["@example.com", "@example.org", "@example.net", "@mail.example"];
    // The name spells the id's low 20 bits, permuted by an odd factor, and the number the rest.
    let name = id.wrapping_mul(GOLDEN);
    for index in 0..5 {
        key.extend_from_slice(SYLLABLES[(name >> (4 * index) & 15) as usize]);
        if index == 1 {
            key.push(b'.');
        }
    }
    key.extend_from_slice(itoa::Buffer::new().format(id >> 20).as_bytes());
    key.extend_from_slice(DOMAINS[(name >> 62) as usize].as_bytes());
}

fn ipv4(address: u64, key: &mut Vec<u8>) {
    for octet in (address as u32).to_be_bytes() {
        key.extend_from_slice(itoa::Buffer::new().format(octet).as_bytes());
        key.push(b'.');
    }
    key.pop();
}

/// The counter in base 62, padded to six digits, as a link shortener writes its ids.
fn short_code(mut counter: u64, key: &mut Vec<u8>) {
    const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut code = [b'0'; 11];
    let mut start = 11;
    while counter > 0 {
        start -= 1;
        code[start] = DIGITS[(counter % 62) as usize];
        counter /= 62;
    }
    key.extend_from_slice(&code[start.min(5)..]);
}

const TIMESTAMP: &[u8; 24] = b"1970-01-01T00:00:00.000Z";

/// Remembers the last date, which neighbouring timestamps share.
struct Calendar {
    day: u64,
    date: [u8; 10],
}

impl Calendar {
    fn write(&mut self, milliseconds: u64, key: &mut [u8; 24]) {
        let day = milliseconds / MILLISECONDS_PER_DAY;
        let time = milliseconds % MILLISECONDS_PER_DAY;
        if day != self.day {
            let elapsed = jiff::SignedDuration::from_hours(24 * day as i64);
            let date = jiff::civil::date(1970, 1, 1).saturating_add(elapsed);
            self.day = day;
            self.date = *b"0000-00-00";
            write_decimal(date.year() as u64, &mut self.date[..4]);
            write_decimal(date.month() as u64, &mut self.date[5..7]);
            write_decimal(date.day() as u64, &mut self.date[8..]);
        }
        key[..10].copy_from_slice(&self.date);
        write_decimal(time / 3_600_000, &mut key[11..13]);
        write_decimal(time / 60_000 % 60, &mut key[14..16]);
        write_decimal(time / 1000 % 60, &mut key[17..19]);
        write_decimal(time % 1000, &mut key[20..23]);
    }
}

#[inline(always)]
fn write_decimal(mut value: u64, digits: &mut [u8]) {
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use strum::VariantNames;

    use super::*;
    use crate::keys::Keys;

    fn keys(kind: &str, start: Option<u64>, stride: u64) -> Keys {
        Keys::Generated(
            Generator::new(Pattern::Kind(kind.parse().unwrap()), start, stride).unwrap(),
        )
    }

    #[test]
    fn keys_are_distinct_within_and_across_trials_however_they_are_read() {
        for kind in Kind::VARIANTS {
            let mut seen = HashSet::new();
            let mut buffer = BatchBuffer::default();
            for trial in 0..4 {
                let keys = keys(kind, None, 1).for_trial(TrialSeed::new(0, trial));
                for start in (0..40).map(|run| run * 200 + (run % 2) * (1 << 20)) {
                    let batch = keys.read(Indices::Range(start..start + 200), &mut buffer);
                    assert_eq!(batch.iter().last().unwrap(), keys.key(start + 199), "{kind}");
                    seen.extend(batch.iter().map(<[u8]>::to_vec));
                }
            }
            assert_eq!(seen.len(), 4 * 40 * 200, "{kind}");
        }
    }

    #[test]
    fn a_url_spells_its_id() {
        let url = keys("urls", None, 1).key(0x1_2345_6789);
        let site = 0x1_2345_6789u64.wrapping_mul(GOLDEN) >> 48;
        assert_eq!(
            url,
            format!("https://www.site-{site:04x}.example/page/0000000123456789.htm").as_bytes()
        );
    }

    #[test]
    fn counted_kinds_spell_their_counter() {
        let text =
            |kind, start, stride| String::from_utf8(keys(kind, start, stride).key(2)).unwrap();
        assert_eq!(text("sequential", Some(5), 10), "25");
        assert_eq!(text("ipv4", None, 256), "10.0.2.0");
        assert_eq!(text("short-codes", Some(61), 1), "000011");
        assert_eq!(text("short-codes", Some(u64::MAX - 2), 1), "LygHa16AHYF");
        assert_eq!(text("timestamps", Some(1_709_251_199_997), 1), "2024-02-29T23:59:59.999Z");
        assert_eq!(text("timestamps", Some(LAST_TIMESTAMP - 2), 1), "9999-12-31T23:59:59.999Z");
        assert_eq!(keys("integers", None, 1024).key(2), 2048u64.to_le_bytes());
    }

    #[test]
    fn a_shifted_counter_wraps_without_repeating() {
        let keys = keys("ipv4", Some(u64::from(u32::MAX) - 9), 1).for_trial(TrialSeed::new(7, 0));
        assert_eq!((0..10).map(|index| keys.key(index)).collect::<HashSet<_>>().len(), 10);
    }
}
