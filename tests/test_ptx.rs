//! The PTX of the tests' own kernels.

use std::{collections::BTreeMap, env, fs, process::Command, sync::Mutex};

/// The module `name`: from the folder `ptx` beside this program, as in a bundle, or else freshly built.
pub fn get(name: &'static str) -> String {
    static BUILT: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
    let build = || {
        let mut cargo = Command::new(env!("CARGO"));
        let output =
            cargo.args(["xtask", "test-ptx", name]).current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let bundled = env::current_exe().unwrap().with_file_name(format!("ptx/{name}.ptx"));
    fs::read_to_string(bundled)
        .unwrap_or_else(|_| BUILT.lock().unwrap().entry(name).or_insert_with(build).clone())
}
