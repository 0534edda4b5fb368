//! Each `snapshots/*.rs` is kept beside its expansion, so that a review shows what a change
//! generates. `SNAPSHOTS=overwrite cargo test -p entity-macros` accepts new output.

use std::path::Path;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;

use super::{error_count, expand};
use crate::attribute;

#[track_caller]
fn assert_snapshot(name: &str) {
    let path = Path::new("snapshots").join(name);
    let expanded = expand(&fs::read_to_string(path.with_extension("rs")).unwrap());
    // The two paths are shortened, or they would be most of the text.
    let short = expanded.to_string().replace(":: entity_core :: __private ::", "private ::");
    let short = short.replace(":: entity_core ::", "").replace(":: core :: option ::", "");
    let actual = prettyplease::unparse(&syn::parse_file(&short).unwrap());

    let snapshot = path.with_extension("expanded.rs");
    if env::var_os("SNAPSHOTS").is_some_and(|mode| mode == "overwrite") {
        fs::write(&snapshot, &actual).unwrap();
    }
    let expected = fs::read_to_string(snapshot).unwrap().replace("\r\n", "\n");
    assert!(actual == expected, "{name} now expands to:\n{actual}");
}

#[test]
fn a_class_expands_to_its_snapshot() {
    assert_snapshot("class");
}

#[test]
fn hooks_expand_to_their_snapshot() {
    assert_snapshot("hooks");
}

#[test]
fn a_value_expands_to_its_snapshot() {
    assert_snapshot("value");
}

#[test]
fn a_mistake_leaves_the_item_and_the_other_hooks() {
    assert_snapshot("mistake");
}

#[test]
fn a_half_typed_body_is_passed_through_and_still_registered() {
    let item = quote! {
        impl Turret {
            #[phase(Export)]
            fn record(&mut self) { self. }
        }
    };
    let expanded = attribute::expand(TokenStream::new(), item);
    let text = expanded.to_string();
    assert!(text.contains("fn record (& mut self) { self . }"), "{text}");
    assert!(text.contains("Self :: record (entity)"), "{text}");
    assert!(!text.contains("# [phase"), "{text}");
    assert_eq!(error_count(&expanded), 0, "the compiler reports the dangling dot itself");
}
