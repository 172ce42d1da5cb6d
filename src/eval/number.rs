//! Numbers as the engines have them: binary floats that each carry their own precision.
//!
//! A literal has 512 bits, a count such as `length(x)` 64, and the result of `pow` 53. Arithmetic
//! rounds to the wider of its operands, so the precision shows in the digits of a quotient.
//! An infinity can be compared and printed; arithmetic on one is not modelled.

mod decimal;

use std::{cmp::Ordering, fmt, num::NonZeroI64, sync::Arc};

pub(super) use decimal::Decimal;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{
    Attempt, Stop,
    budget::{Limit, MAX_NUMBER_BITS},
    fail,
};

const LITERAL_BITS: u32 = 512;

#[derive(Debug, Clone)]
pub(crate) struct Number {
    repr: Repr,
    precision: u32,
}

#[derive(Debug, Clone, PartialEq)]
enum Repr {
    Small(i64),
    /// This equals zero, but prints as `-0`.
    NegativeZero,
    Infinity {
        is_negative: bool,
    },
    /// This never holds a value that `Small` can hold. The denominator is a power of two.
    Big(Arc<BigRational>),
}

impl Number {
    /// Whether no operation can tell the two apart.
    pub(super) fn is_identical(&self, other: &Number) -> bool {
        (&self.repr, self.precision) == (&other.repr, other.precision)
    }

    /// The value, if it is whole and fits.
    pub(crate) fn to_i64(&self) -> Option<i64> {
        match self.repr {
            Repr::Small(value) => Some(value),
            Repr::NegativeZero => Some(0),
            Repr::Big(_) | Repr::Infinity { .. } => None,
        }
    }

    pub(super) fn parse(text: &str) -> Attempt<Number> {
        if let Ok(value) = text.parse::<NonZeroI64>() {
            return Ok(Number { repr: Repr::Small(value.get()), precision: LITERAL_BITS });
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (mantissa, exponent) =
            unsigned.split_once(['e', 'E', 'p', 'P']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let is_decimal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let exponent = match exponent.parse::<i64>() {
            _ if matches!(unsigned, "inf" | "Inf") => {
                return Ok(Number::infinity(text.starts_with('-')));
            }
            Ok(exponent) if is_decimal => exponent,
            _ => return fail("a number is required, and this string does not spell one"),
        };
        if digits.bytes().all(|byte| byte == b'0') {
            return Ok(Number::zero(text.starts_with('-'), LITERAL_BITS));
        }
        Limit::NumberSize
            .check(exponent.unsigned_abs().max(digits.len() as u64) <= MAX_NUMBER_BITS)?;
        let (mut top, mut bottom) = (
            digits.parse::<BigInt>().map_err(|_| Stop::Unsupported)?,
            BigInt::from(10).pow(fraction.len() as u32),
        );
        let base = BigInt::from(if unsigned.contains(['p', 'P']) { 2 } else { 10 });
        *(if exponent < 0 { &mut bottom } else { &mut top }) *=
            base.pow(exponent.unsigned_abs() as u32);
        Number::rounded(if text.starts_with('-') { -top } else { top }, bottom, LITERAL_BITS)
    }

    pub(super) fn from_integer(value: BigInt) -> Attempt<Number> {
        Limit::NumberSize.check(value.bits() <= MAX_NUMBER_BITS)?;
        let precision = (value.bits() as u32).max(i64::BITS);
        Number::rounded(value, BigInt::one(), precision)
    }

    pub(super) fn from_f64(value: f64) -> Attempt<Number> {
        if value == 0.0 {
            return Ok(Number::zero(value.is_sign_negative(), f64::MANTISSA_DIGITS));
        }
        let (top, bottom) = BigRational::from_float(value).ok_or(Stop::Unsupported)?.into_raw();
        Number::rounded(top, bottom, f64::MANTISSA_DIGITS)
    }

    pub(super) fn to_f64(&self) -> Option<f64> {
        let magnitude =
            self.finite().ok()?.exact().abs().to_f64().filter(|value| value.is_finite())?;
        Some(if self.has_minus() { -magnitude } else { magnitude })
    }

    /// The value, if it is whole.
    pub(super) fn to_integer(&self) -> Option<BigInt> {
        let (top, bottom) = self.finite().ok()?.exact().into_raw();
        bottom.is_one().then_some(top)
    }

    /// Returns the size of the digits of a `Big` number.
    pub(super) fn big_bytes(&self) -> usize {
        match &self.repr {
            Repr::Big(value) => (value.numer().bits() + value.denom().bits()) as usize / 8,
            _ => 0,
        }
    }

    /// This is also true of negative zero.
    pub(super) fn has_minus(&self) -> bool {
        match &self.repr {
            Repr::Small(value) => *value < 0,
            Repr::NegativeZero => true,
            Repr::Infinity { is_negative } => *is_negative,
            Repr::Big(value) => value.is_negative(),
        }
    }

    pub(super) fn is_infinite(&self) -> bool {
        matches!(self.repr, Repr::Infinity { .. })
    }

    pub(super) fn finite(&self) -> Attempt<&Number> {
        if self.is_infinite() { Err(Stop::Unsupported) } else { Ok(self) }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.to_i64() == Some(0)
    }

    pub(super) fn compare(&self, other: &Number) -> Ordering {
        match (self.to_i64(), other.to_i64()) {
            (Some(left), Some(right)) => left.cmp(&right),
            _ if self.is_infinite() || other.is_infinite() => {
                let end =
                    |it: &Number| i8::from(it.is_infinite()) * if it.has_minus() { -1 } else { 1 };
                end(self).cmp(&end(other))
            }
            _ => {
                let ((a, b), (c, d)) = (self.exact().into_raw(), other.exact().into_raw());
                (a * d).cmp(&(c * b))
            }
        }
    }

    /// Fractions are equal when they print alike, whatever their precisions.
    pub(super) fn equals(&self, other: &Number) -> bool {
        let is_fraction = |it: &Number| matches!(&it.repr, Repr::Big(big) if !big.is_integer());
        if self.precision != other.precision && is_fraction(self) && is_fraction(other) {
            return self.to_string() == other.to_string();
        }
        self.compare(other).is_eq()
    }

    pub(super) fn negate(&self) -> Number {
        match self.to_i64() {
            _ if self.is_infinite() => Number::infinity(!self.has_minus()),
            Some(0) => Number::zero(!self.has_minus(), self.precision),
            Some(value) if value != i64::MIN => Number { repr: Repr::Small(-value), ..*self },
            _ => Number::from_exact(-self.exact(), self.precision),
        }
    }

    pub(super) fn floor(&self) -> Attempt<Number> {
        Ok(Number::from_exact(self.finite()?.exact().floor(), self.precision))
    }

    pub(super) fn ceil(&self) -> Attempt<Number> {
        Ok(Number::from_exact(self.finite()?.exact().ceil(), self.precision))
    }

    pub(super) fn add(&self, other: &Number) -> Attempt<Number> {
        self.finite()?.add_at(other.finite()?, self.precision.max(other.precision))
    }

    fn add_at(&self, other: &Number, precision: u32) -> Attempt<Number> {
        if self.is_zero() && other.is_zero() {
            return Ok(Number::zero(self.has_minus() && other.has_minus(), precision));
        }
        if let Some(sum) = self.quickly(other, i64::checked_add, precision) {
            return Ok(sum);
        }
        let ((a, b), (c, d)) = (self.exact().into_raw(), other.exact().into_raw());
        Number::rounded(a * &d + c * &b, b * d, precision)
    }

    /// A product keeps up to 512 bits, however narrow its factors.
    pub(super) fn multiply(&self, other: &Number) -> Attempt<Number> {
        let product = self.finite()?.multiply_at(other.finite()?, LITERAL_BITS)?;
        let significant = match &product.repr {
            Repr::Small(value) => (value.unsigned_abs().checked_ilog2())
                .map_or(0, |highest| highest + 1 - value.trailing_zeros()),
            Repr::NegativeZero | Repr::Infinity { .. } => 0,
            Repr::Big(big) => {
                (big.numer().bits() - big.numer().trailing_zeros().unwrap_or(0)) as u32
            }
        };
        Ok(Number { precision: significant.max(self.precision).max(other.precision), ..product })
    }

    fn multiply_at(&self, other: &Number, precision: u32) -> Attempt<Number> {
        if self.is_zero() || other.is_zero() {
            return Ok(Number::zero(self.has_minus() != other.has_minus(), precision));
        }
        if let Some(product) = self.quickly(other, i64::checked_mul, precision) {
            return Ok(product);
        }
        let ((a, b), (c, d)) = (self.exact().into_raw(), other.exact().into_raw());
        Number::rounded(a * c, b * d, precision)
    }

    pub(super) fn divide(&self, other: &Number) -> Attempt<Number> {
        let precision = self.precision.max(other.precision);
        match (self.finite()?.is_zero(), other.finite()?.is_zero()) {
            (true, true) => return fail("zero cannot be divided by zero"),
            (false, true) => return Ok(Number::infinity(self.has_minus() != other.has_minus())),
            (true, false) => {
                return Ok(Number::zero(self.has_minus() != other.has_minus(), precision));
            }
            (false, false) => {}
        }
        let evenly = |a: i64, b: i64| (a.checked_rem(b)? == 0).then(|| a / b);
        if let Some(quotient) = self.quickly(other, evenly, precision) {
            return Ok(quotient);
        }
        let ((a, b), (c, d)) = (self.exact().into_raw(), other.exact().into_raw());
        Number::rounded(a * d, b * c, precision)
    }

    /// Every intermediate result is rounded to the dividend's precision.
    pub(super) fn remainder(&self, other: &Number) -> Attempt<Number> {
        if other.is_zero() {
            return self.finite().cloned();
        }
        if self.to_i64().is_some_and(|value| value != 0 && fits_any_precision(value))
            && let Some(remainder) = self.quickly(other, i64::checked_rem, self.precision)
        {
            return Ok(remainder);
        }
        let times = self.divide(other)?.exact().to_integer();
        let times = Number::rounded(times, BigInt::one(), self.precision)?;
        self.add_at(&other.multiply_at(&times, self.precision)?.negate(), self.precision)
    }

    fn quickly(
        &self,
        other: &Number,
        operation: impl Fn(i64, i64) -> Option<i64>,
        precision: u32,
    ) -> Option<Number> {
        let result = operation(self.to_i64()?, other.to_i64()?)?;
        fits_any_precision(result).then_some(Number { repr: Repr::Small(result), precision })
    }

    fn zero(has_minus: bool, precision: u32) -> Number {
        Number { repr: if has_minus { Repr::NegativeZero } else { Repr::Small(0) }, precision }
    }

    pub(super) fn infinity(is_negative: bool) -> Number {
        Number { repr: Repr::Infinity { is_negative }, precision: LITERAL_BITS }
    }

    /// Returns zero for an infinity, which callers rule out.
    fn exact(&self) -> BigRational {
        match &self.repr {
            Repr::Small(value) => BigRational::from_integer((*value).into()),
            Repr::NegativeZero | Repr::Infinity { .. } => BigRational::zero(),
            Repr::Big(value) => BigRational::clone(value),
        }
    }

    fn from_exact(value: BigRational, precision: u32) -> Number {
        let small = value.is_integer().then(|| value.numer().to_i64()).flatten();
        Number { repr: small.map_or_else(|| Repr::Big(Arc::new(value)), Repr::Small), precision }
    }

    /// The float nearest to `top / bottom`; of two as near, the even one.
    fn rounded(top: BigInt, bottom: BigInt, precision: u32) -> Attempt<Number> {
        if top.is_zero() {
            return Ok(Number::zero(false, precision));
        }
        let magnitude = top.bits() as i64 - bottom.bits() as i64;
        Limit::NumberSize.check(magnitude.unsigned_abs() <= MAX_NUMBER_BITS)?;
        let sign = top.sign() * bottom.sign();
        // The operands are scaled so that the quotient has at least two bits to round away.
        let scale = i64::from(precision) + 2 - magnitude;
        let top = top.magnitude() << scale.max(0);
        let bottom = bottom.magnitude() << (-scale).max(0);
        let quotient = &top / &bottom;
        let excess = quotient.bits() - u64::from(precision);
        let is_tie = quotient.trailing_zeros() == Some(excess - 1) && &quotient * bottom == top;
        let rounds_up = quotient.bit(excess - 1) && (!is_tie || quotient.bit(excess));
        let mantissa = (quotient >> excess) + u8::from(rounds_up);
        let zeros = mantissa.trailing_zeros().unwrap_or(0);
        let exponent = (excess + zeros) as i64 - scale;
        let top = BigInt::from_biguint(sign, mantissa >> zeros << exponent.max(0));
        let value = BigRational::new_raw(top, BigInt::one() << (-exponent).max(0));
        Ok(Number::from_exact(value, precision))
    }
}

fn fits_any_precision(value: i64) -> bool {
    value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number { repr: Repr::Small(value), precision: i64::BITS }
    }
}

/// The fewest digits that identify the number, without an exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.repr {
            Repr::Small(value) if fits_any_precision(value) => write!(f, "{value}"),
            Repr::Infinity { is_negative } => {
                f.write_str(if is_negative { "-Inf" } else { "+Inf" })
            }
            _ => {
                let sign = if self.has_minus() { "-" } else { "" };
                write!(f, "{sign}{}", Decimal::shortest(self).plain())
            }
        }
    }
}
