//! Functions on numbers.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};

use super::Arguments;
use crate::eval::{
    Attempt, Number, Stop, Type, Value,
    budget::{Limit, MAX_NUMBER_BITS},
    fail,
};

pub(super) fn abs(arguments: &mut Arguments) -> Attempt<Value> {
    let number = arguments[0].as_number()?;
    Ok(if number.has_minus() { number.negate() } else { number.clone() }.into())
}

pub(super) fn max(arguments: &mut Arguments) -> Attempt<Value> {
    extreme(arguments, Ordering::Greater)
}

pub(super) fn min(arguments: &mut Arguments) -> Attempt<Value> {
    extreme(arguments, Ordering::Less)
}

fn extreme(numbers: &[Value], better: Ordering) -> Attempt<Value> {
    let best = numbers.iter().try_fold(numbers[0].as_number()?, |best, next| {
        next.as_number().map(|next| if next.compare(best) == better { next } else { best })
    })?;
    Ok(best.clone().into())
}

pub(super) fn sum(arguments: &mut Arguments) -> Attempt<Value> {
    let mut terms = arguments[0].as_sequence()?.iter().map(|it| it.cast(&Type::Number));
    let Some(first) = terms.next() else { return fail("the list is empty") };
    let first = first?.as_number()?.clone();
    terms.try_fold(first, |total, term| total.add(term?.as_number()?)).map(Value::from)
}

/// The last digit of most logarithms depends on the provisioner's processor.
pub(super) fn log(arguments: &mut Arguments) -> Attempt<Value> {
    let (number, base) = (float(&arguments[0])?, float(&arguments[1])?);
    if number < 0.0 || base < 0.0 {
        return fail("a negative number has no logarithm");
    }
    let is_power_of_two = |it: f64| it.is_normal() && it > 0.0 && it.to_bits() << 12 == 0;
    let is_exact =
        number == 1.0 || number == base || is_power_of_two(number) && is_power_of_two(base);
    if !is_exact || base == 0.0 {
        return Err(Stop::Unsupported);
    }
    Number::from_f64(number.ln() / base.ln()).map(Value::from)
}

/// Fractional powers other than the square root depend on the processor too.
pub(super) fn pow(arguments: &mut Arguments) -> Attempt<Value> {
    let (base, exponent) = (float(&arguments[0])?, float(&arguments[1])?);
    let power = if base < 0.0 && exponent.fract() != 0.0 {
        return fail("a negative number has no fractional power");
    } else if base.abs().log2() * exponent > 1100.0 && base != 0.0 {
        return Ok(Number::infinity(base.powf(exponent) < 0.0).into());
    } else if exponent == 0.5 {
        base.sqrt()
    } else if exponent.fract() == 0.0 && exponent.abs() < 4096.0 {
        // Squaring and multiplying in this order rounds as the engines do.
        let (mut product, mut square, mut bits) = (1.0, base, exponent.abs() as u32);
        while bits > 0 {
            product *= if bits % 2 == 1 { square } else { 1.0 };
            (square, bits) = (square * square, bits / 2);
        }
        if exponent < 0.0 { 1.0 / product } else { product }
    } else {
        return Err(Stop::Unsupported);
    };
    if !(1e-300..1e300).contains(&power.abs()) && (base != 0.0 || base.is_sign_negative()) {
        return Err(Stop::Unsupported);
    }
    Number::from_f64(power).map(Value::from)
}

fn float(value: &Value) -> Attempt<f64> {
    value.as_number()?.to_f64().ok_or(Stop::Unsupported)
}

pub(super) fn parseint(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[0].as_text()?;
    let base @ 2..=62 = arguments[1].as_i64()? else { return fail("the base must be 2 to 62") };
    Limit::NumberSize.check(text.len() as u64 <= MAX_NUMBER_BITS)?;
    let digit = |byte: u8| match byte {
        b'0'..=b'9' => byte - b'0',
        b'a'..=b'z' => byte - b'a' + 10,
        b'A'..=b'Z' => byte - b'A' + if base > 36 { 36 } else { 10 },
        _ => u8::MAX,
    };
    let digits: Vec<u8> =
        text.strip_prefix(['+', '-']).unwrap_or(text).bytes().map(digit).collect();
    let sign = if text.starts_with('-') { Sign::Minus } else { Sign::Plus };
    match BigInt::from_radix_be(sign, &digits, base as u32) {
        Some(integer) if !digits.is_empty() => Number::from_integer(integer).map(Value::from),
        _ => fail("the string is not a whole number in that base"),
    }
}

pub(super) fn range(arguments: &mut Arguments) -> Attempt<Value> {
    /// This is the engines' own limit.
    const MAX_LENGTH: usize = 1024;
    let zero = Number::from_f64(0.0)?;
    let (start, end, step) = match &arguments[..] {
        [end] => (&zero, end.as_number()?, None),
        [start, end] => (start.as_number()?, end.as_number()?, None),
        [start, end, step] => (start.as_number()?, end.as_number()?, Some(step.as_number()?)),
        _ => return fail("there are too many arguments"),
    };
    [start, end].into_iter().chain(step).try_for_each(|it| it.finite().map(drop))?;
    let unit = Number::from(if end.compare(start).is_lt() { -1 } else { 1 });
    let step = step.unwrap_or(&unit);
    let past = if step.compare(&zero).is_lt() { Ordering::Less } else { Ordering::Greater };
    if start.compare(end) == past {
        return fail("the step leads away from the end");
    }
    let (mut numbers, mut next) = (Vec::new(), start.clone());
    while next.compare(end) != past && !next.equals(end) {
        if numbers.len() == MAX_LENGTH {
            return fail("the range has more than 1024 values");
        }
        let after = next.add(step)?;
        arguments.evaluator.budget.spend(1 + after.big_bytes())?;
        numbers.push(std::mem::replace(&mut next, after).into());
    }
    Ok(Value::list(Type::Number, numbers))
}
