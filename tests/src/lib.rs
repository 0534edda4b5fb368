//! Runs the Rust snippets of the README and the manual as doctests. The other tests are in the
//! folders beside this one.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*

        #[test]
        fn every_page_is_compiled() {
            let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
            let pages = docs.map(|page| format!("docs/{}", page.unwrap().file_name().display()));
            // Each of these is about another crate, which compiles it.
            let listed = [
                "docs/agones.md", "docs/bevy.md", "docs/camp.md", "docs/formats.md", "docs/physics.md",
                "docs/saves.md", "docs/scenes.md", "docs/web.md", $($path),*
            ];
            let missing: Vec<_> = pages.filter(|page| page.ends_with(".md") && !listed.contains(&&**page)).collect();
            assert!(missing.is_empty(), "add {missing:?} to the list of pages");
        }
    };
}

pages! {
    readme: "README.md",
    architecture: "docs/architecture.md",
    attributes: "docs/attributes.md",
    coming_from: "docs/coming-from.md",
    debugging: "docs/debugging.md",
    episodes: "docs/episodes.md",
    inspecting: "docs/inspecting.md",
    lifecycle: "docs/lifecycle.md",
    links: "docs/links.md",
    networking: "docs/networking.md",
    parts: "docs/parts.md",
    performance: "docs/performance.md",
    prediction: "docs/prediction.md",
    rejoining: "docs/rejoining.md",
    requests: "docs/requests.md",
    riding: "docs/riding.md",
    stepping: "docs/stepping.md",
    cores: "docs/cores.md",
    testing: "docs/testing.md",
    timers: "docs/timers.md",
    udp: "docs/udp.md",
}
