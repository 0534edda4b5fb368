//! An editor runs the macros on whatever is in the buffer. They must never panic.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

use super::error_count;
use crate::syntax::types::flatten;
use crate::{attribute, class, value};

const ROUNDS: usize = 1500;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}

/// Makes one edit at some depth. Most inputs stay nearly right, and so get past the parser.
fn mangle(tokens: TokenStream, spare: &[TokenTree], random: &mut Random) -> TokenStream {
    let mut tokens: Vec<_> = tokens.into_iter().collect();
    if tokens.is_empty() {
        return spare[random.below(spare.len())].clone().into();
    }
    let groups: Vec<_> =
        (0..tokens.len()).filter(|&at| matches!(tokens[at], TokenTree::Group(_))).collect();
    if !groups.is_empty() && random.below(5) > 0 {
        let at = groups[random.below(groups.len())];
        if let TokenTree::Group(group) = &tokens[at] {
            tokens[at] =
                Group::new(group.delimiter(), mangle(group.stream(), spare, random)).into();
        }
        return tokens.into_iter().collect();
    }
    let (at, other) = (random.below(tokens.len()), random.below(tokens.len()));
    match random.below(7) {
        0 => tokens.truncate(at),
        1 => drop(tokens.remove(at)),
        2 => tokens.swap(at, other),
        3 => (1..tokens.len()).for_each(|last| tokens.swap(last, random.below(last + 1))),
        4 => tokens[at] = spare[random.below(spare.len())].clone(),
        5 => tokens.insert(at, spare[random.below(spare.len())].clone()),
        _ => {
            let wrapped = tokens.drain(at.min(other)..at.max(other)).collect();
            tokens.insert(at.min(other), Group::new(Delimiter::None, wrapped).into());
        }
    }
    tokens.into_iter().collect()
}

/// Feeds `expand` mangled copies of `input`, and checks that both the parser's refusal and code
/// generation were reached.
fn survives(seed: u64, input: TokenStream, expand: impl Fn(TokenStream) -> TokenStream) {
    let odd =
        quote!(r#type _ Self self 'a 0 1e999 "" "{" 0xffff_ffff_ffff_ffff_ff é & < > impl dyn);
    let (spare, mut random) = ([flatten(&input), flatten(odd)].concat(), Random(seed));
    let (mut refused, mut generated) = (0, 0);
    for _ in 0..ROUNDS {
        let edits = 1 + random.below(3);
        let mangled = (0..edits).fold(input.clone(), |it, _| mangle(it, &spare, &mut random));
        let expanded = expand(mangled);
        refused += usize::from(error_count(&expanded) > 0);
        generated += usize::from(expanded.to_string().contains(" for "));
    }
    assert!(refused > 50 && generated > 50, "{refused} were refused and {generated} gave an impl");
}

fn class_item() -> TokenStream {
    quote! {
        #[__entity(singleton, implements(A, b::B), input = Keys<u8>, crate = engine::core)]
        pub struct Player {
            #[sync(quantize = 0.01, interpolate = radians, owner_only, group = "aim")]
            #[init(1.0 + SPEED)]
            pub yaw: f32,
            #[sync(as = [u8; 4], predict = false)]
            #[init(with = |identity| colour(identity))]
            colour: Colour,
            #[part]
            body: Body,
            #[rollback]
            view: Option<Rc<Self>>,
        }
    }
}

#[test]
fn a_mangled_struct_never_panics() {
    survives(1, class_item(), class::expand);
}

#[test]
fn a_mangled_generic_struct_never_panics() {
    let item = quote!(
        #[__entity(input = T)]
        struct Pool<'a, T: Clone = u8>(&'a T)
        where
            T: Copy;
    );
    survives(2, item, class::expand);
}

#[test]
fn a_mangled_impl_never_panics() {
    let item = quote! {
        impl Player {
            const SPEED: f32 = 1.0;
            #[cfg(feature = "a")]
            fn on_create(&mut self, ctx: &mut Ctx<'_, Self>) {}
            #[cfg_attr(test, inline, phase(Export, runner = "capture", priority = -1))]
            fn on_update<'a>(self: &'a mut Self, ts: f32) {}
            #[on_change(yaw, 0)]
            fn turn(&mut self, change: Change<f32>) {}
            #[on_timer(fuse, body.fuse)]
            fn explode(&mut self) {}
            #[on_event(all)]
            fn hear(&mut self, event: &Noise) {}
            #[rpc(owner)]
            pub fn say(&mut self, text: String, (x, y): (u8, u8)) {}
            fn update(&self) -> u8 { 0 }
        }
    };
    survives(3, item, |item| attribute::expand(TokenStream::new(), item));
}

#[test]
fn a_mangled_trait_never_panics() {
    let item = quote!(
        #[doc = "a"]
        pub unsafe trait Damageable: Send + Placed {
            fn hurt(&mut self, ctx: &mut Ctx<Self>);
            #[rpc(all)]
            fn on_update(&mut self) {}
        }
    );
    survives(4, item, |item| attribute::expand(TokenStream::new(), item));
}

#[test]
fn mangled_options_never_panic() {
    let options = quote!(local, implements(A, b::B), input = Keys<u8, u8>, crate = ::engine);
    survives(5, options, |options| {
        class::expand(attribute::expand(
            options,
            quote!(
                struct Player;
            ),
        ))
    });
}

#[test]
fn a_mangled_value_never_panics() {
    let item = quote! {
        #[sync(crate = engine)]
        enum Order<T, const N: usize> where T: Copy {
            Hold = 1,
            Walk { #[sync(quantize = STEP)] to: [T; N] },
            Paint(#[sync(as = u32)] Colour, BTreeMap<T::Key, Box<Self>>),
        }
    };
    survives(6, item, value::expand);
    survives(
        7,
        quote!(
            #[sync(as = Vec<T>)]
            struct Path<T = u8>(T);
        ),
        value::expand,
    );
}
