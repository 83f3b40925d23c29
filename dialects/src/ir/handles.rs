//! The handles themselves. Their methods are in `op`, `block` and `value`.

use mlir_sys::{MlirBlock, MlirOperation, MlirRegion, MlirValue};

/// Defines a copyable handle that compares and hashes by identity.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'c> {
            pub(super) raw: $raw,
            pub(super) context: &'c melior::Context,
        }

        impl<'c> $name<'c> {
            /// The handle for `raw`, which is live or null.
            pub(crate) fn wrap(context: &'c melior::Context, raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self { raw, context })
            }

            pub fn context(self) -> &'c melior::Context {
                self.context
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state);
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, "{}({:p})", stringify!($name), self.raw.ptr)
            }
        }
    };
}

handle! {
    /// An operation.
    Op(MlirOperation)
}

handle! {
    /// The result of an operation or the argument of a block.
    Value(MlirValue)
}

handle! {
    /// A list of operations with arguments.
    Block(MlirBlock)
}

handle! {
    /// A list of blocks within an operation.
    Region(MlirRegion)
}
