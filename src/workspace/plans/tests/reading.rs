//! What the reader of plan JSON keeps, and what it refuses.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value as Json, json};

use super::owner_plan;
use crate::facts::json::read;

const FIRST_HOME: &str = "/planned_values/root_module/resources/1";

fn changed(pointer: &str, value: Json) -> String {
    let mut plan = owner_plan();
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    plan.pointer_mut(parent).unwrap()[name] = value;
    plan.to_string()
}

fn record_of(bytes: &[u8]) -> String {
    serde_json::to_string(&read(bytes).unwrap().record).unwrap()
}

#[test]
fn refusals_name_their_cause_and_quote_no_value() {
    let (whole, home) = (owner_plan().to_string(), |field| format!("{FIRST_HOME}/{field}"));
    let stopping = whole.replace(r#""transition":"start""#, r#""transition":"stop""#);
    let cases = [
        (String::new(), "is empty"),
        ("PK\u{3}\u{4}rest".into(), "binary plan"),
        ("Terraform will perform".into(), "not JSON"),
        (whole[..500].into(), "cut short at line 1 column 500"),
        (format!("{whole}{whole}"), "not JSON"),
        ("{}".into(), "no `planned_values`"),
        (r#"{"version":4,"lineage":"x","resources":[]}"#.into(), "a state"),
        (r#"{"format_version":"1.0","values":{}}"#.into(), "a state"),
        ("{\"@level\":\"info\"}\n{\"@level\":\"info\"}\n".into(), "stream of messages"),
        (changed("/format_version", json!("2.0")), "newer coder-ls"),
        (changed("/errored", json!(true)), "ended in an error"),
        (changed("/complete", json!(false)), "-target"),
        (changed("/planned_values/root_module", json!({})), "destroy plan"),
        (changed("/variables", json!("SECRET")), "a plan's shape"),
        (changed(&home("name"), json!("other")), "disagrees"),
        (changed(&home("index"), json!("SECRET")), "disagrees"),
        (changed("/planned_values/root_module/address", json!("module.a")), "disagrees"),
        (changed(&home("values/run_on_start"), json!("SECRET")), "do not fit"),
        (whole.replace("shared", "default"), "listed twice"),
        (whole.replace(r#"\"shared\""#, "0").replace(r#""shared""#, "0"), "different kinds"),
        (stopping, "not starting"),
    ];
    for (text, cause) in cases {
        let refusal = read(text.as_bytes()).expect_err(cause);
        assert!(refusal.contains(cause) && !refusal.contains("SECRET"), "{cause}: {refusal}");
    }
}

#[test]
fn encodings_and_layout_change_nothing() {
    let compact = owner_plan().to_string().replace("shared", "é😀");
    let pretty =
        format!("\u{feff}{:#}\n", owner_plan()).replace("shared", "é😀").replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| pretty.encode_utf16().flat_map(bytes).collect();
    let expected = record_of(compact.as_bytes());
    assert!(expected.contains("é😀"));
    for bytes in [pretty.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(record_of(&bytes), expected);
    }
}

#[test]
fn a_deposed_object_is_no_second_instance() {
    let mut plan = owner_plan();
    let current = plan.pointer(FIRST_HOME).unwrap().clone();
    let mut deposed = current.clone();
    deposed["deposed_key"] = json!("00000001");
    let prior = plan.pointer_mut("/prior_state/values/root_module/resources").unwrap();
    prior.as_array_mut().unwrap().extend([current, deposed]);
    assert_eq!(
        record_of(plan.to_string().as_bytes()),
        record_of(owner_plan().to_string().as_bytes())
    );
}

#[test]
fn a_key_that_holds_a_masked_parameter_is_not_kept() {
    for is_masked in [false, true] {
        let mut plan = owner_plan();
        let styling = json!({ "mask_input": is_masked }).to_string();
        let prior = plan.pointer_mut("/prior_state/values/root_module/resources").unwrap();
        prior.as_array_mut().unwrap().push(json!({
            "address": "data.coder_parameter.p", "mode": "data", "type": "coder_parameter", "name": "p",
            "values": { "name": "p", "value": "shared", "styling": styling },
        }));
        assert_eq!(record_of(plan.to_string().as_bytes()).contains("shared"), !is_masked);
    }
}

#[test]
fn what_is_sensitive_is_not_kept() {
    let mut plan = owner_plan();
    plan["variables"] = json!({ "token": { "value": { "nested": ["shared"] } } });
    plan["configuration"]["root_module"]["variables"] = json!({ "token": { "sensitive": true } });
    assert!(!record_of(plan.to_string().as_bytes()).contains("shared"));

    let marked = owner_plan().to_string().replace(r#""after":[false]"#, r#""after":[true]"#);
    assert!(record_of(owner_plan().to_string().as_bytes()).contains("coder_script.home"));
    assert!(!record_of(marked.as_bytes()).contains("coder_script.home"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_plan_that_is_cut_short_is_never_taken(place: prop::sample::Index) {
        let whole = owner_plan().to_string().into_bytes();
        prop_assert!(read(&whole[..place.index(whole.len())]).is_err());
    }
}
