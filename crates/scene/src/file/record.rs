//! The macros that declare the scene file's records.

use serde::{Deserialize, Deserializer};

/// Declares a record in which every key but the `required` ones may be absent.
macro_rules! record {
    (
        $(#[$doc:meta])* $name:ident {
            $(required $required:ident: $required_type:ty,)*
            $(; $($(#[$more:meta])* $field:ident: $type:ty,)*)?
        }
    ) => {
        $(#[$doc])*
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name {
            $(pub $required: $required_type,)*
            $($(
                #[serde(default, skip_serializing_if = "Option::is_none")]
                $(#[$more])*
                pub $field: Option<$type>,
            )*)?
        }
    };
}

/// Declares a record of the `fields` in which a `$subject` differs from a default one. The reader and
/// the writer convert the `converted` keys themselves.
macro_rules! diff_record {
    (
        $name:ident of $subject:ty {
            converted { $($other:ident: $other_type:ty,)* }
            fields { $($field:ident: $type:ty,)* }
        }
    ) => {
        $crate::file::record::record! {
            #[derive(Default)]
            $name {
                ;
                $($other: $other_type,)*
                $(#[serde(deserialize_with = "crate::file::record::present")] $field: $type,)*
            }
        }

        impl $name {
            /// The fields of `subject` that differ from those of `base`.
            pub fn between(subject: &$subject, base: &$subject) -> Self {
                Self {
                    $($other: None,)*
                    $($field: (subject.$field != base.$field).then(|| subject.$field.clone()),)*
                }
            }

            /// Sets the fields of `subject` that the record has.
            pub fn apply(&self, subject: &mut $subject) {
                $(if let Some(value) = &self.$field {
                    subject.$field.clone_from(value);
                })*
            }
        }
    };
}

pub(crate) use {diff_record, record};

/// Tells a key that is `null` from one that is absent.
pub(crate) fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
