//! Arithmetic on IP address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use num_bigint::BigInt;
use num_traits::Signed;

use super::Arguments;
use crate::eval::{Attempt, Stop, Type, Value, fail};

pub(super) fn cidrnetmask(arguments: &mut Arguments) -> Attempt<Value> {
    match network(&arguments[0])? {
        IpNet::V4(network) => Ok(Value::string(&network.netmask().to_string())),
        IpNet::V6(_) => fail("an IPv6 range has no netmask"),
    }
}

pub(super) fn cidrhost(arguments: &mut Arguments) -> Attempt<Value> {
    let (network, host) = (network(&arguments[0])?, whole(&arguments[1])?);
    let offset = if host.is_negative() { size(network, 0) + host } else { host };
    Ok(Value::string(&address(network, &offset)?.to_string()))
}

pub(super) fn cidrsubnet(arguments: &mut Arguments) -> Attempt<Value> {
    let (network, number) = (network(&arguments[0])?, whole(&arguments[2])?);
    let bits = extension(network, &arguments[1])?;
    if number.is_negative() {
        return Err(Stop::Unsupported);
    }
    subnet(network, bits, &(number * size(network, bits)))
}

pub(super) fn cidrsubnets(arguments: &mut Arguments) -> Attempt<Value> {
    let network = network(&arguments[0])?;
    let (mut subnets, mut free) = (Vec::new(), BigInt::ZERO);
    for bits in &arguments[1..] {
        let bits = extension(network, bits)?;
        // The engines step back from the first address, and may fall off the start.
        if !(1..=32).contains(&bits) || network.addr().is_unspecified() {
            return Err(Stop::Unsupported);
        }
        let size = size(network, bits);
        let start = (free + &size - 1) / &size * &size;
        subnets.push(subnet(network, bits, &start)?);
        free = start + size;
    }
    Ok(Value::list(Type::String, subnets))
}

pub(super) fn cidrcontains(arguments: &mut Arguments) -> Attempt<Value> {
    let outer = network(&arguments[0])?;
    let inner = match arguments[1].as_text()?.parse::<IpAddr>() {
        Ok(address) => plain(address)?.into(),
        Err(_) if !arguments[1].as_text()?.contains('/') => return Err(Stop::Unsupported),
        Err(_) => network(&arguments[1])?,
    };
    if outer.max_prefix_len() != inner.max_prefix_len() {
        return fail("the addresses are of different families");
    }
    Ok(Value::bool(outer.contains(&inner)))
}

fn network(value: &Value) -> Attempt<IpNet> {
    let Some((address, length)) = value.as_text()?.split_once('/') else {
        return fail("an address range such as `10.0.0.0/8` is required");
    };
    // The engines accept more, such as leading zeros.
    let length = length.parse().ok().filter(|_| !length.starts_with('+'));
    let (address, length) = address.parse().ok().zip(length).ok_or(Stop::Unsupported)?;
    IpNet::new(plain(address)?, length)
        .map(|it| it.trunc())
        .or_else(|_| fail("the prefix is too long"))
}

/// The engines take an IPv4-mapped address for either family by turns.
fn plain(address: IpAddr) -> Attempt<IpAddr> {
    if address.to_canonical() == address { Ok(address) } else { Err(Stop::Unsupported) }
}

fn whole(value: &Value) -> Attempt<BigInt> {
    match value.as_number()?.finite()?.to_integer() {
        // The engines check only the low 64 bits against the range.
        Some(number) if number.bits() >= 64 => Err(Stop::Unsupported),
        Some(number) => Ok(number),
        None => fail("a whole number is required"),
    }
}

/// How many bits to add to the prefix.
fn extension(network: IpNet, bits: &Value) -> Attempt<u8> {
    match bits.as_i64()? {
        bits if bits > i64::from(network.max_prefix_len() - network.prefix_len()) => {
            fail("the prefix would be longer than an address")
        }
        bits @ 0..64 => Ok(bits as u8),
        _ => Err(Stop::Unsupported),
    }
}

/// The number of addresses in a subnet whose prefix is `bits` longer.
fn size(network: IpNet, bits: u8) -> BigInt {
    BigInt::from(1) << (network.max_prefix_len() - network.prefix_len() - bits)
}

fn address(network: IpNet, offset: &BigInt) -> Attempt<IpAddr> {
    let Some(offset) = u128::try_from(offset).ok().filter(|_| *offset < size(network, 0)) else {
        return fail("the range has no room for that");
    };
    plain(match network.addr() {
        IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits() + offset as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() + offset).into(),
    })
}

fn subnet(network: IpNet, bits: u8, offset: &BigInt) -> Attempt<Value> {
    Ok(Value::string(&format!("{}/{}", address(network, offset)?, network.prefix_len() + bits)))
}
