//! The decimal digits of a number's magnitude, in the layouts of `%f`, `%e` and `%g`.

use num_bigint::BigUint;

use super::Number;

/// `0.digits` times ten to the power of `point`. Zero has no digits.
pub(in crate::eval) struct Decimal {
    /// The ASCII digits, with no zero at either end.
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    pub(in crate::eval) fn exact(number: &Number) -> Decimal {
        let (mantissa, places) = binary_fraction(number);
        let digits = scaled_digits(&mantissa, places);
        Decimal::new(digits.len() as i64 - places as i64, digits)
    }

    /// The fewest digits that lie nearer to `number` than to any other float of its precision.
    pub(in crate::eval) fn shortest(number: &Number) -> Decimal {
        if number.is_zero() {
            return Decimal::exact(number);
        }
        // Rescale so that the lowest bit is half the distance to the next float.
        let (mantissa, places) = binary_fraction(number);
        let missing = i64::from(number.precision) + 1 - mantissa.bits() as i64;
        let (mantissa, places) = (mantissa << missing.max(0), places + missing.max(0) as u64);
        let half_step = BigUint::from(1u8) << (-missing).max(0);
        let owns_bounds = !mantissa.bit(half_step.bits());

        let high = scaled_digits(&(&mantissa + &half_step), places);
        let aligned = |value: &BigUint| {
            let digits = scaled_digits(value, places);
            [vec![b'0'; high.len() - digits.len()], digits].concat()
        };
        let (low, middle) = (aligned(&(&mantissa - &half_step)), aligned(&mantissa));
        let ends_at = |digits: &[u8], n: usize| digits[n..].iter().all(|&digit| digit == b'0');
        let choice = (1..=middle.len()).find_map(|n| {
            let down = middle[..n] != low[..n] || owns_bounds && ends_at(&low, n);
            let up = middle[..n] != high[..n]
                && (owns_bounds || middle[n - 1] + 1 < high[n - 1] || !ends_at(&high, n));
            (down || up).then(|| (n, up && (!down || is_nearer_above(&middle, n))))
        });
        let (length, up) = choice.unwrap_or((middle.len(), false));
        Decimal::cut(middle.len() as i64 - places as i64, middle, length, up)
    }

    /// All the digits, and no exponent.
    pub(in crate::eval) fn plain(self) -> String {
        let places = (self.digits.len() as i64 - self.point).max(0);
        self.fixed(places as usize)
    }

    pub(in crate::eval) fn fixed(self, places: usize) -> String {
        let length = self.point + places as i64;
        let this = self.round(length);
        let mut text: String =
            (this.point.min(1) - 1..this.point).map(|at| this.digit(at)).collect();
        if places > 0 {
            text.push('.');
            text.extend((this.point..).take(places).map(|at| this.digit(at)));
        }
        text
    }

    pub(in crate::eval) fn scientific(self, places: usize) -> String {
        let this = self.round(places as i64 + 1);
        let exponent = if this.digits.is_empty() { 0 } else { this.point - 1 };
        format!("{}e{exponent:+03}", Decimal { point: 1, ..this }.fixed(places))
    }

    /// Uses scientific notation for large and small exponents, and plain notation otherwise.
    pub(in crate::eval) fn general(number: &Number, significant: Option<usize>) -> String {
        let (this, threshold) = match significant.map(|digits| digits.max(1) as i64) {
            Some(digits) => (Decimal::exact(number).round(digits), digits),
            None => (Decimal::shortest(number), 6),
        };
        match this.digits.len() {
            length @ 1.. if !(-4..threshold).contains(&(this.point - 1)) => {
                this.scientific(length - 1)
            }
            _ => this.plain(),
        }
    }

    fn new(point: i64, mut digits: Vec<u8>) -> Decimal {
        digits.truncate(digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1));
        let leading = digits.iter().take_while(|&&digit| digit == b'0').count();
        digits.drain(..leading);
        Decimal { point: if digits.is_empty() { 0 } else { point - leading as i64 }, digits }
    }

    fn round(self, length: i64) -> Decimal {
        match usize::try_from(length) {
            Ok(length) if length < self.digits.len() => {
                let up = is_nearer_above(&self.digits, length);
                Decimal::cut(self.point, self.digits, length, up)
            }
            _ => self,
        }
    }

    fn cut(point: i64, mut digits: Vec<u8>, length: usize, up: bool) -> Decimal {
        digits.truncate(length);
        if up {
            let Some(last) = digits.iter().rposition(|&digit| digit != b'9') else {
                return Decimal::new(point + 1, vec![b'1']);
            };
            digits.truncate(last + 1);
            digits[last] += 1;
        }
        Decimal::new(point, digits)
    }

    fn digit(&self, at: i64) -> char {
        let digit = usize::try_from(at).ok().and_then(|at| self.digits.get(at));
        digit.map_or('0', |&digit| digit.into())
    }
}

/// The magnitude as `mantissa / 2^places`.
fn binary_fraction(number: &Number) -> (BigUint, u64) {
    let (top, bottom) = number.exact().into_raw();
    (top.into_parts().1, bottom.bits() - 1)
}

/// The digits of `mantissa / 2^places`, the last `places` of them after the point.
fn scaled_digits(mantissa: &BigUint, places: u64) -> Vec<u8> {
    (mantissa * BigUint::from(5u8).pow(places as u32)).to_string().into_bytes()
}

/// Whether rounding to `length` digits goes up. A tie goes to the even digit.
fn is_nearer_above(digits: &[u8], length: usize) -> bool {
    match &digits[length..] {
        [b'5', rest @ ..] if rest.iter().all(|&digit| digit == b'0') => {
            digits[..length].last().is_some_and(|digit| digit % 2 == 1)
        }
        rest => rest.first().is_some_and(|&digit| digit >= b'5'),
    }
}
