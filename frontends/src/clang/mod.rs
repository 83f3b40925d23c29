//! What the raiser needs to know of C and C++: how their loop pragmas are spelt.

mod pragmas;

pub use self::pragmas::translate;
