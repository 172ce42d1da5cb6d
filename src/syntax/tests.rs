use super::*;

#[test]
fn verdicts_are_the_engines() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../../fixtures/conformance/syntax.json")).unwrap();
    for case in cases {
        let text = case["text"].as_str().unwrap();
        let errors = parse_native(&Source::new("main.tf", text)).errors;
        assert_eq!(errors.is_empty(), case["valid"], "{text:?}: {errors:?}");
    }
}
