//! Maps JSON keys and column names to the parts of a case.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

// Each list of default keys is in order of decreasing priority.
const ID_KEYS: &[&str] = &["id"];
const GRID_KEYS: &[&str] = &["grid", "input", "inputs", "args", "last_testcase", "grids"];
const LABEL_KEYS: &[&str] = &[
    "expected",
    "expected_output",
    "expected_result",
    "expected_answer",
    "answer",
    "output",
    "outputs",
    "result",
    "label",
    "labels",
];

/// Label keys that data sets also use for other values, as in `"result": "ok"`.
const GENERIC_LABEL_KEYS: &[&str] = &["output", "outputs", "result"];

/// Keys under which a 0 or 1 is a number and not a label.
const NUMERIC_KEYS: &[&str] = &[
    "m", "n", "rows", "cols", "columns", "width", "height", "size", "index", "idx", "seed",
];

/// Normalized suffixes of keys that are not label keys but often have a label, such as `is_valid`.
const LABEL_LIKE_SUFFIXES: &[&str] = &[
    "valid",
    "haspath",
    "validpath",
    "reachable",
    "answer",
    "target",
    "truth",
    "gold",
    "response",
];

/// Record keys that take priority over the default keys.
///
/// Matching ignores letter case, `_`, `-` and spaces. The path `problem.grid` selects the key
/// `grid` of the object under the key `problem`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Keys {
    /// The key of the grid.
    pub grid: Option<String>,
    /// The key of the label.
    pub expected: Option<String>,
    /// The key of the id.
    pub id: Option<String>,
}

/// The part of a case that a key provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Id,
    Grid,
    Label,
}

/// The priority of a key among those of its role; lower is preferred. A key from [`Keys`] has
/// rank 0, and a default key has its one-based index in its list.
pub type Rank = u8;

const USER_KEY_RANK: Rank = 0;

/// The role and rank of a recognized key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyMatch {
    pub role: Role,
    pub rank: Rank,
}

impl KeyMatch {
    /// An id that is used only if the record has no id key, such as a pandas index.
    pub(super) const FALLBACK_ID: Self = Self {
        role: Role::Id,
        rank: Rank::MAX,
    };

    /// Returns whether the key was specified in [`Keys`].
    pub(super) fn is_user_key(self) -> bool {
        self.rank == USER_KEY_RANK
    }

    /// Returns whether the key is `grid` or the user's grid key. The other grid keys, such as
    /// `input`, also occur in objects that are not cases.
    pub(super) fn is_explicit_grid_key(self) -> bool {
        self.role == Role::Grid && self.rank <= 1
    }

    /// Returns whether the key overrides label keys that contradict it. This is true of the user's
    /// label key and the `expected` keys. Any other label key may contain the output of a solution.
    pub(super) fn is_trusted_label_key(self) -> bool {
        self.get_default_label_key()
            .is_none_or(|key| key.starts_with("expected"))
    }

    /// Returns whether the key is one of [`GENERIC_LABEL_KEYS`].
    pub(super) fn is_generic_label_key(self) -> bool {
        self.get_default_label_key()
            .is_some_and(|key| GENERIC_LABEL_KEYS.contains(&key))
    }

    fn get_default_label_key(self) -> Option<&'static str> {
        debug_assert_eq!(self.role, Role::Label);
        let index = usize::from(self.rank).checked_sub(1)?;
        LABEL_KEYS.get(index).copied()
    }
}

/// A recognized key, and its position in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NestedKey {
    pub key_match: KeyMatch,
    /// The number of objects between the record and the key.
    pub depth: u8,
}

/// A sort key for the keys of one role. The key with the smallest value is selected.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority {
    is_default_key: bool,
    depth: u8,
    rank: Rank,
}

impl NestedKey {
    #[inline]
    pub fn get_priority(self) -> Priority {
        Priority {
            is_default_key: !self.key_match.is_user_key(),
            depth: self.depth,
            rank: self.key_match.rank,
        }
    }

    /// Returns whether this is a label key that must not contradict the selected `label_key`. A key
    /// that is nested more deeply than both the label and the grid is metadata, and is exempt.
    pub fn must_agree_with(self, label_key: Self, grid_depth: u8) -> bool {
        self.key_match.role == Role::Label
            && !label_key.key_match.is_trusted_label_key()
            && self.depth <= label_key.depth.max(grid_depth)
    }
}

/// Returns the preferred key that has `role`.
pub(super) fn find_best_key(keys: &[NestedKey], role: Role) -> Option<NestedKey> {
    let candidates = keys.iter().filter(|key| key.key_match.role == role);
    candidates.min_by_key(|key| key.get_priority()).copied()
}

/// Returns the keys of a record in which a wrong label must be corrected: the preferred label key,
/// and the label keys that must agree with it.
pub(super) fn select_label_keys(keys: &[NestedKey]) -> Vec<NestedKey> {
    let Some(label_key) = find_best_key(keys, Role::Label) else {
        return Vec::new();
    };
    let grid_depth = find_best_key(keys, Role::Grid).map_or(0, |key| key.depth);
    let is_selected =
        |key: &NestedKey| *key == label_key || key.must_agree_with(label_key, grid_depth);
    keys.iter().copied().filter(is_selected).collect()
}

/// The user's keys and the default keys, prepared for lookup.
pub struct KeyTable {
    user_keys: Vec<UserKey>,
    default_keys: Vec<DefaultKey>,
}

/// A key that was specified in [`Keys`].
struct UserKey {
    path: String,
    role: Role,
    /// Whether any lookup has matched this key.
    has_matched: AtomicBool,
}

struct DefaultKey {
    normalized_name: Vec<u8>,
    key_match: KeyMatch,
}

impl KeyTable {
    pub fn new(keys: &Keys) -> Self {
        let mut user_keys = Vec::new();
        let mut default_keys = Vec::new();
        for (role, user_path, default_names) in [
            (Role::Id, &keys.id, ID_KEYS),
            (Role::Grid, &keys.grid, GRID_KEYS),
            (Role::Label, &keys.expected, LABEL_KEYS),
        ] {
            if let Some(path) = user_path {
                user_keys.push(UserKey {
                    path: path.clone(),
                    role,
                    has_matched: AtomicBool::new(false),
                });
            }
            for (name, rank) in default_names.iter().zip(1..) {
                default_keys.push(DefaultKey {
                    normalized_name: normalize_key(name).collect(),
                    key_match: KeyMatch { role, rank },
                });
            }
        }
        // Lookup is a linear search, so sort by rank to put `id`, `grid` and `expected`, the most
        // frequent keys, first.
        default_keys.sort_by_key(|key| key.key_match.rank);
        Self {
            user_keys,
            default_keys,
        }
    }

    /// Looks up a top-level key.
    pub fn match_key(&self, key: &str) -> Option<KeyMatch> {
        self.match_nested_key(key, std::iter::empty())
    }

    /// Looks up a key whose enclosing keys are `ancestors`, innermost first.
    #[inline]
    pub(super) fn match_nested_key<'a>(
        &self,
        key: &'a str,
        ancestors: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<KeyMatch> {
        for user_key in &self.user_keys {
            if user_key.matches_path(std::iter::once(key).chain(ancestors.clone())) {
                user_key.has_matched.store(true, Relaxed);
                return Some(KeyMatch {
                    role: user_key.role,
                    rank: USER_KEY_RANK,
                });
            }
        }
        // The exact comparison is faster and usually succeeds.
        let matches_exactly = |known: &&DefaultKey| known.normalized_name == key.as_bytes();
        let matches_normalized =
            |known: &&DefaultKey| normalize_key(key).eq(known.normalized_name.iter().copied());
        self.default_keys
            .iter()
            .find(matches_exactly)
            .or_else(|| self.default_keys.iter().find(matches_normalized))
            .map(|known| known.key_match)
    }

    pub(super) fn has_user_keys(&self) -> bool {
        !self.user_keys.is_empty()
    }

    pub(super) fn has_user_key(&self, role: Role) -> bool {
        self.user_keys.iter().any(|key| key.role == role)
    }

    /// Returns the user's keys that no lookup has matched.
    pub(super) fn list_unmatched_keys(&self) -> impl Iterator<Item = &str> {
        self.user_keys
            .iter()
            .filter(|key| !key.has_matched.load(Relaxed))
            .map(|key| key.path.as_str())
    }
}

impl UserKey {
    /// Returns whether `self.path` is a suffix of the path formed by `keys`, innermost first.
    fn matches_path<'a>(&self, keys: impl Iterator<Item = &'a str>) -> bool {
        let mut segments = keys.flat_map(|key| key.rsplit('.'));
        self.path.rsplit('.').all(|expected| {
            segments
                .next()
                .is_some_and(|segment| are_keys_equal(segment, expected))
        })
    }
}

/// Returns whether the last segment of `path` is one of [`NUMERIC_KEYS`].
pub(super) fn is_numeric_key(path: &str) -> bool {
    let key = path.rsplit('.').next().unwrap_or(path);
    NUMERIC_KEYS.iter().any(|known| are_keys_equal(key, known))
}

/// Returns whether `key` is `label` or ends with one of [`LABEL_LIKE_SUFFIXES`].
pub(super) fn is_label_like_key(key: &str) -> bool {
    let normalized: Vec<u8> = normalize_key(key).collect();
    normalized == b"label"
        || LABEL_LIKE_SUFFIXES
            .iter()
            .any(|suffix| normalized.ends_with(suffix.as_bytes()))
}

/// Compares two keys after normalization.
pub(super) fn are_keys_equal(left: &str, right: &str) -> bool {
    normalize_key(left).eq(normalize_key(right))
}

/// Removes `_`, `-` and spaces and converts to lower case, so that `expectedOutput` equals
/// `EXPECTED_OUTPUT`.
fn normalize_key(key: &str) -> impl Iterator<Item = u8> {
    key.bytes()
        .filter(|byte| !matches!(byte, b'_' | b'-' | b' '))
        .map(|byte| byte.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_table_with_grid_key(path: &str) -> KeyTable {
        KeyTable::new(&Keys {
            grid: Some(path.to_owned()),
            ..Keys::default()
        })
    }

    #[test]
    fn default_keys_match_in_any_naming_convention() {
        let table = KeyTable::new(&Keys::default());
        let expected = KeyMatch {
            role: Role::Label,
            rank: 2,
        };
        for key in ["expectedOutput", "EXPECTED_OUTPUT", "Expected output"] {
            assert_eq!(table.match_key(key), Some(expected), "{key}");
        }
    }

    #[test]
    fn user_path_matches_only_under_its_parent_key() {
        let table = build_table_with_grid_key("problem.board");
        let nested = table.match_nested_key("board", ["problem", "data"].into_iter());
        assert!(nested.is_some_and(KeyMatch::is_user_key));
        assert_eq!(table.match_nested_key("board", ["data"].into_iter()), None);
    }

    #[test]
    fn user_key_is_unmatched_until_a_lookup_finds_it() {
        let table = build_table_with_grid_key("board");
        assert!(table.list_unmatched_keys().eq(["board"]));
        table.match_key("Board");
        assert_eq!(table.list_unmatched_keys().count(), 0);
    }
}
