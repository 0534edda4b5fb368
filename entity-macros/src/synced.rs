//! What a synced field of an entity and a field of a `SyncValue` have in common.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident};
use syn::spanned::Spanned;
use syn::{Expr, Lit, Type, UnOp};

use crate::checks::{Checks, assertion};
use crate::syntax::{Errors, Opt, Options, suggest, types};

const BAD_STEP: &str = "`quantize` takes the size of one step, a number above zero: \
                        `quantize = 0.01` keeps two decimal places";

/// How one field travels.
pub(crate) struct Synced {
    pub(crate) ty: Type,
    /// The `Type` of `as = Type`.
    pub(crate) via: Option<Type>,
    quantize: Option<Opt>,
    /// The option, and the variant of `Blend` that it asks for.
    interpolate: Option<(Opt, &'static str)>,
    press: bool,
}

/// A field's types as generated code names them.
pub(crate) struct Wire {
    /// The field's own type.
    pub(crate) held: TokenStream,
    /// The type that is synced.
    pub(crate) sent: TokenStream,
    converted: bool,
}

impl Synced {
    pub(crate) fn new(ty: &Type, options: &Options, errors: &mut Errors) -> Self {
        let quantize = options.get("quantize").and_then(|option| errors.ok(step(option)));
        let interpolate = options.get("interpolate").and_then(|option| errors.ok(blend(option)));
        let via = options.get("as").and_then(Opt::ty).cloned();
        Self { ty: ty.clone(), via, quantize, interpolate, press: options.has("press") }
    }

    /// Refuses a reference, which has no place in an alias and would be reported many times.
    pub(crate) fn check_owned(&self) -> syn::Result<()> {
        match types::find_reference(self.via.as_ref().unwrap_or(&self.ty)) {
            Some(reference) => Err(syn::Error::new_spanned(
                reference,
                "a reference cannot be synced; to refer to another entity use `EntityRef<T>`, and \
                 for data an owned type, such as `String` for `&str`",
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn wire(&self, checks: &mut Checks) -> Wire {
        self.wire_as(&self.ty, checks)
    }

    /// [`wire`](Self::wire), where `ty` is another name for the field's type.
    pub(crate) fn wire_as(&self, ty: &Type, checks: &mut Checks) -> Wire {
        let sent = self.via.as_ref().unwrap_or(ty);
        let sent = if self.press {
            // One check after the other, so that a type which fails both gives one error.
            let button = checks.alias(sent, "is_button", None).into_iter().map(|mut token| {
                token.set_span(token.span().located_at(sent.span()));
                token
            });
            checks.alias(&Type::Verbatim(button.collect()), "syncs", None)
        } else {
            checks.alias(sent, "syncs", None)
        };
        let held = match self.via {
            Some(_) => checks.alias(ty, "converts", Some(&sent)),
            None => sent.clone(),
        };
        Wire { held, sent, converted: self.via.is_some() }
    }

    /// The field's `Style`. Also has the compiler check that its type suits the options.
    pub(crate) fn style(&self, wire: &Wire, checks: &mut Checks) -> TokenStream {
        let (private, sent) = (checks.private.clone(), &wire.sent);
        let spelled = types::spell(self.via.as_ref().unwrap_or(&self.ty));
        let mut style = glue!(#private::Style::PLAIN);
        let mut assertions = Vec::new();

        if let Some(option) = &self.quantize {
            let step = match option.literal() {
                Some(literal) => number(literal).to_token_stream(),
                None => {
                    let step = option.expr();
                    let step = glue!((#step) as f64);
                    assertions.push(assertion(&glue!(#private::is_step(#step)), option, BAD_STEP));
                    step
                }
            };
            let message = format!(
                "`quantize` rounds floats, and `{spelled}` holds none; remove it, since whole \
                 numbers are sent exactly"
            );
            assertions.push(assertion(&glue!(#private::quantizes::<#sent>()), option, &message));
            style.extend(glue!(.quantize(#step)));
        }
        if let Some((option, blend)) = &self.interpolate {
            let message = format!(
                "`{spelled}` cannot be interpolated: only floats blend, alone or in tuples, \
                 structs and arrays of up to 32. Remove `interpolate`, or make the field an `f32`"
            );
            assertions.push(assertion(&glue!(#private::blends::<#sent>()), option, &message));
            let blend = format_ident!("{blend}");
            style.extend(glue!(.interpolate(#private::Blend::#blend)));
        }
        if self.press {
            style.extend(glue!(.press()));
        }

        // What depends on a generic parameter is checked for each type that takes its place.
        let (late, now): (Vec<_>, Vec<_>) =
            assertions.into_iter().partition(|assertion| checks.is_generic(assertion));
        now.iter().for_each(|assertion| checks.constant(assertion));
        if late.is_empty() { style } else { glue!({ #(const { #late };)* #style }) }
    }
}

impl Wire {
    /// `method::<T>`, or `method_as::<T, U>` for a field that is converted.
    pub(crate) fn method(&self, method: &str) -> TokenStream {
        let Self { held, sent, converted } = self;
        if *converted {
            let method = format_ident!("{method}_as");
            glue!(#method::<#held, #sent>)
        } else {
            let method = format_ident!("{method}");
            glue!(#method::<#sent>)
        }
    }
}

fn number(literal: &Lit) -> Option<f64> {
    match literal {
        Lit::Float(float) => float.base10_parse().ok(),
        Lit::Int(int) => int.base10_parse().ok(),
        _ => None,
    }
}

fn step(option: &Opt) -> syn::Result<Opt> {
    let is_plausible = match option.expr() {
        Some(Expr::Lit(expr)) => {
            number(&expr.lit).is_some_and(|step| step > 0.0 && step.is_finite())
        }
        Some(Expr::Unary(unary)) => !matches!(unary.op, UnOp::Neg(_)),
        _ => true,
    };
    if is_plausible {
        Ok(option.clone())
    } else {
        Err(syn::Error::new_spanned(option.expr(), BAD_STEP))
    }
}

fn blend(option: &Opt) -> syn::Result<(Opt, &'static str)> {
    let Some(unit) = option.expr() else { return Ok((option.clone(), "Linear")) };
    let spelled = types::spell(unit);
    let message = match (
        spelled.as_str(),
        suggest::nearest(spelled.trim_matches('"'), ["radians", "degrees"]),
    ) {
        ("radians", _) => return Ok((option.clone(), "Radians")),
        ("degrees", _) => return Ok((option.clone(), "Degrees")),
        (_, Some(nearest)) => format!("did you mean `interpolate = {nearest}`?"),
        (_, None) => "write `interpolate` alone, or for an angle `interpolate = radians` or \
                      `interpolate = degrees`"
            .to_owned(),
    };
    Err(syn::Error::new_spanned(
        unit,
        format!("`{spelled}` is not a way to interpolate; {message}"),
    ))
}
