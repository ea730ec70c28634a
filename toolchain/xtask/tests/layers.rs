//! Modules use only the layers below them, and no two use each other, however deep they lie.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};
use syn::{UseTree, visit::Visit};

type Module = Vec<String>;

/// The paths that one file names, leaving out its tests and what it only passes on.
#[derive(Default)]
struct Paths(Vec<Module>);

impl Paths {
    fn add_tree(&mut self, mut prefix: Module, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.add_tree([prefix, vec![path.ident.to_string()]].concat(), &path.tree),
            UseTree::Group(group) => group.items.iter().for_each(|item| self.add_tree(prefix.clone(), item)),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
                prefix.push(ident.to_string());
                self.0.push(prefix)
            }
            UseTree::Glob(_) => self.0.push(prefix),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if let syn::Visibility::Inherited = item.vis {
            self.add_tree(Module::new(), &item.tree)
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path)
    }

    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        if !item.attrs.iter().any(|attribute| attribute.path().is_ident("test")) {
            syn::visit::visit_item_fn(self, item)
        }
    }
}

/// The paths in each file under `folder`, which is `module`.
fn read(folder: &Path, module: &Module, found: &mut BTreeMap<Module, Vec<Module>>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let own = if ["mod", "lib", "main"].contains(&name) {
            module.clone()
        } else {
            [module.clone(), vec![name.into()]].concat()
        };
        if path.is_dir() {
            read(&path, &own, found);
        } else {
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            found.entry(own).or_default().extend(paths.0);
        }
    }
}

/// Each use of one module by another, as a pair of the siblings that hold them. A parent's own file stands among its children.
fn uses(source: &str, with_path: &[&str]) -> BTreeSet<(Module, Module)> {
    let mut files = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(source), &Module::new(), &mut files);
    let is_module = |module: &Module| {
        files.contains_key(module) || module.last().is_some_and(|name| with_path.contains(&&name[..]))
    };
    let mut pairs = BTreeSet::new();
    for (user, path) in files.iter().flat_map(|(user, paths)| paths.iter().map(move |path| (user, path))) {
        let mut used = user.clone();
        for segment in path {
            match &segment[..] {
                "crate" => used.clear(),
                "super" => drop(used.pop()),
                "self" => {}
                _ if is_module(&[used.clone(), vec![segment.clone()]].concat()) => used.push(segment.clone()),
                _ => break,
            }
        }
        if used != *user {
            let depth = user.iter().zip(&used).take_while(|(a, b)| a == b).count() + 1;
            pairs
                .insert((user.iter().take(depth).cloned().collect(), used.into_iter().take(depth).collect()));
        }
    }
    pairs
}

#[track_caller]
fn assert_layered(mut uses: BTreeSet<(Module, Module)>, layers: &[&str]) {
    assert!(uses.len() > layers.len());
    for (user, used) in uses.iter().filter(|(user, used)| user.len() == 1 && used.len() <= 1) {
        let height = |module: &Module| {
            layers.iter().position(|layer| module.first().is_some_and(|name| name == layer))
        };
        assert!(height(used).is_some() && height(used) < height(user), "{user:?} uses {used:?}");
    }
    // What is left, once every module that uses nothing has been taken away, lies on or above a cycle.
    loop {
        let users: BTreeSet<Module> = uses.iter().map(|(user, _)| user.clone()).collect();
        let before = uses.len();
        uses.retain(|(_, used)| users.contains(used));
        if uses.len() == before {
            break;
        }
    }
    assert!(uses.is_empty(), "there is a cycle among {uses:?}");
}

#[test]
fn the_host_is_layered() {
    let layers = [
        "error",
        "float16",
        "intrinsics",
        "spec",
        "system",
        "runtime",
        "tensor",
        "exec",
        "ops",
        "pipeline",
        "formats",
        "cli",
    ];
    assert_layered(uses("host-crate/src", &[]), &layers);
}

#[test]
fn the_kernels_are_layered() {
    assert_layered(
        uses("kernels-crate/src", &["spec"]),
        &[
            "simt",
            "float16",
            "intrinsics",
            "spec",
            "table",
            "collective",
            "payloads",
            "flat",
            "tile",
            "walk",
            "ops",
        ],
    );
}
