//! Builds JSON by pointers.

use std::collections::BTreeSet;

use serde_json::{Value, json};

/// The member at a JSON pointer. The objects on the way are created, and a new member is null.
pub(super) fn entry<'a>(root: &'a mut Value, pointer: &str) -> &'a mut Value {
    pointer.split('/').skip(1).fold(root, |object, key| &mut object[key])
}

/// Appends to a list that may not exist yet.
pub(super) fn push(list: &mut Value, item: impl Into<Value>) {
    match list {
        Value::Array(items) => items.push(item.into()),
        _ => *list = Value::Array(vec![item.into()]),
    }
}

/// One number, or a list of several.
pub(super) fn numbers(numbers: &[f32]) -> Value {
    if let [number] = numbers { json!(number) } else { json!(numbers) }
}

/// An object with nothing but its name, if it has one.
pub(super) fn named(name: Option<&str>) -> Value {
    name.map_or(json!({}), |name| json!({"name": name}))
}

/// The name of each extension that appears anywhere in a document.
pub(super) fn extensions_in(document: &Value) -> Vec<String> {
    let mut names = BTreeSet::new();
    let mut pending = vec![document];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items.iter().filter(|item| item.is_object())),
            Value::Object(members) => {
                let extensions = members.get("extensions").and_then(Value::as_object);
                names.extend(extensions.iter().flat_map(|extensions| extensions.keys()));
                pending.extend(members.values());
            }
            _ => {}
        }
    }
    names.into_iter().cloned().collect()
}
