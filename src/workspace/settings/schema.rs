//! The JSON Schema of `.coder-ls.toml`, with which an editor completes that file.

use serde_json::{Map, Value as Json, json};

use crate::diagnostics::Code;

pub(crate) fn settings_schema() -> Json {
    let text = |description: &str| json!({"type": "string", "description": description});
    let flag = |description: &str| json!({"type": "boolean", "description": description});
    let table = |description: &str| json!({"type": "object", "description": description});
    let texts = |description: &str| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let ratings =
        Code::ALL.iter().map(|it| (it.name().to_owned(), json!({"$ref": "#/definitions/rating"})));
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Settings of coder-ls",
        "type": "object",
        "additionalProperties": false,
        "definitions": {"rating": {"enum": ["off", "hint", "information", "warning", "error", "default"]}},
        "properties": {
            "extend": flag("Whether this file adds to the nearest one above it, or replaces that."),
            "engine": {"enum": ["auto", "terraform", "tofu"], "description": "Whose rules apply."},
            "plan": text("A plan made elsewhere, as JSON."),
            "templates": texts("Folders that are templates, whatever they hold."),
            "exclude": texts("Folders to leave out, as patterns of .gitignore."),
            "preset": text("A preset, by its `name` argument."),
            "parameters": table("The values of parameters, by their `name` argument."),
            "variables": table("The values of root variables."),
            "var_files": texts("Files of variables, relative to each template."),
            "owner": text("The user name of the workspace's owner."),
            "groups": texts("All the owner's groups."),
            "prebuild": flag("Whether the workspace is a prebuild."),
            "coder_version": text("The version of the Coder server, such as \"2.39\"."),
            "diagnostics": {
                "type": "object",
                "description": "A rating for each code. `coder-ls explain CODE` tells what one means.",
                "additionalProperties": false,
                "properties": Map::from_iter(ratings),
            },
        },
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::{super::project_file::ProjectFile, *};
    use crate::diagnostics::Rating;

    /// Returns the names that serde lists after the one that it refuses.
    fn expected_in(error: &str) -> Vec<&str> {
        error.split('`').skip(3).step_by(2).sorted().collect()
    }

    #[test]
    fn the_schema_has_the_keys_and_ratings_that_are_read() {
        let schema = settings_schema();
        let error = toml::from_str::<ProjectFile>("other = 1").err().unwrap();
        let keys = schema["properties"].as_object().unwrap().keys().sorted().collect_vec();
        assert_eq!(keys, expected_in(error.message()));

        let error = serde_json::from_str::<Rating>("\"other\"").unwrap_err().to_string();
        let ratings = schema["definitions"]["rating"]["enum"].as_array().unwrap();
        assert_eq!(
            ratings.iter().flat_map(Json::as_str).sorted().collect_vec(),
            expected_in(&error)
        );
    }
}
