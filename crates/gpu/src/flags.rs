//! A macro for sets of flags. The `bitflags` crate would put its own types, and the raw bits, in
//! the public interface.

macro_rules! flags {
    ($(#[$doc:meta])* $name:ident { $($(#[$flag_doc:meta])* $flag:ident = $bit:literal,)* }) => {
        $(#[$doc])*
        ///
        /// Join sets with `|`, intersect them with `&`, and take one from another with `-`.
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            $($(#[$flag_doc])* pub const $flag: Self = Self(1 << $bit);)*

            /// The empty set.
            pub const fn empty() -> Self {
                Self(0)
            }

            /// The set of every flag. A later release may add flags.
            pub const fn all() -> Self {
                Self(0 $(| 1 << $bit)*)
            }

            /// The union of two sets. Unlike `|`, this works in constants.
            #[must_use]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// Whether the set has no flags.
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// Whether the set has every flag of `other`.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether the set has any flag of `other`.
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The names of the set's flags.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                let named = [$((Self::$flag, stringify!($flag))),*].into_iter();
                named.filter(move |(flag, _)| self.contains(*flag)).map(|(_, name)| name)
            }

            /// Iterates over the set's flags, one at a time.
            pub fn iter(self) -> impl Iterator<Item = Self> {
                [$(Self::$flag),*].into_iter().filter(move |&flag| self.contains(flag))
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }

        impl std::ops::BitOrAssign for $name {
            fn bitor_assign(&mut self, other: Self) {
                *self = self.union(other);
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::ops::Sub for $name {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }
        }

        impl FromIterator<Self> for $name {
            fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
                sets.into_iter().fold(Self::empty(), Self::union)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let names: Vec<_> = self.names().collect();
                write!(f, "{}({})", stringify!($name), names.join(" | "))
            }
        }
    };
}

pub(crate) use flags;
