//! OBJ and MTL files.

mod bad_input;
mod long_files;
mod materials;
mod paths;
mod syntax;
