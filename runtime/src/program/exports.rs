//! Defines functions for C.

/// Each body has the calling thread's state as `$thread`, and may fail with `?`, which ends the program.
/// `symbols` lists the functions.
macro_rules! exports {
    ($thread:ident; $(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(
            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name($($argument: $ty),*) $(-> $result)? {
                #[allow(unused_variables, clippy::unit_arg)]
                $crate::program::thread::with(|$thread| Ok($body))
            }
        )*

        pub fn symbols() -> Vec<(&'static str, usize)> {
            vec![$((stringify!($name), $name as *const () as usize)),*]
        }
    };
}

pub(super) use exports;
