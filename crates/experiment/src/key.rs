//! What is declared of a key, and the macro that turns those declarations into the types of the settings.

use nonvac_core::Facts;
use serde_json::Value;

use crate::domain::Domain;

/// One key of the settings `C`.
pub(crate) struct Key<C> {
    /// Dotted, as in `model.width`.
    pub name: &'static str,
    pub domain: Domain,
    pub in_id: InId,
    pub default: fn() -> Value,
    pub get: fn(&C) -> Value,
    /// Takes a value that `domain` has accepted.
    pub set: fn(&mut C, &Value),
    /// Replaces the default where the other settings or the data call for another.
    pub adapt_default: fn(&mut C, &Facts),
}

/// How a key joins the text whose hash is a run's id.
///
/// That text has a part for the trained net, one for the prior and one for the certificates. A new key joins the
/// first part that it can change, and only when it differs from its default, so that no stored run loses its id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InId {
    /// It only says where the rows are, and their hash stands for it.
    ByContent,
    /// It is spelt out in every id, whatever its value. No key may be added to these.
    Always,
    /// It follows the trained net's part.
    Training,
    /// It follows the prior's part.
    Coupling,
    /// It follows the certificates' part.
    Certifying,
}

/// Declares `Config`, a struct for each of its tables, and `FIELD_KEYS`. Each key reads:
///
/// ```text
/// field: Type = default, accepted values, part in the id;
/// field: Type = default, accepted values, part in the id, but rule;
/// ```
///
/// A rule takes the settings and the facts of the data, and gives `Some` other default where one is called for.
/// The field after a `+` is a list that is no key.
macro_rules! tables {
    ($(
        $(#[$table_doc:meta])*
        $table:ident: $Table:ident {$(
            $(#[$doc:meta])*
            $field:ident: $Type:ty = $default:expr, $domain:expr, $in_id:ident $(, but $rule:expr)?;
        )*}
        $(+ { $(#[$extra_doc:meta])* $extra:ident: $Extra:ty; })?
    )*) => {
        /// The resolved, checked settings of one run. Each field is a table of the experiment file.
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub struct Config {
            $($(#[$table_doc])* pub $table: $Table,)*
        }

        $(
            $(#[$table_doc])*
            // A record that is older than a key has that key's default.
            #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
            #[serde(default)]
            pub struct $Table {
                $($(#[$doc])* pub $field: $Type,)*
                $($(#[$extra_doc])* #[serde(skip_serializing_if = "Vec::is_empty")] pub $extra: $Extra,)?
            }

            impl Default for $Table {
                fn default() -> Self {
                    Self { $($field: $default,)* $($extra: Default::default(),)? }
                }
            }
        )*

        pub(crate) const TABLES: &[&str] = &[$(stringify!($table)),*];

        const FIELD_KEYS: &[Key<Config>] = &[$($(Key {
            name: concat!(stringify!($table), ".", stringify!($field)),
            domain: $domain,
            in_id: InId::$in_id,
            default: || serde_json::json!($Table::default().$field),
            get: |config| serde_json::json!(config.$table.$field),
            set: |config, value| {
                config.$table.$field = serde::Deserialize::deserialize(value).expect("a key's domain fits its field");
            },
            adapt_default: |_config, _facts| {$(
                let rule: fn(&Config, &Facts) -> Option<$Type> = $rule;
                if let Some(default) = rule(_config, _facts) {
                    _config.$table.$field = default;
                }
            )?},
        },)*)*];
    };
}

pub(crate) use tables;
