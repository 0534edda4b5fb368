//! Reads the `name`, `name = value` and `name(a, b)` options of an attribute against a table.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, Lit, Meta, Path, Token, Type};

use super::{Errors, name_of, one_of, suggest, types};

/// What follows an option's name.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Flag,
    FlagOrExpr,
    Expr,
    Type,
    Path,
    Paths,
}

/// The options that one attribute takes in one position.
pub(crate) struct Grammar {
    /// How messages name the attribute, such as "`#[entity]` on a struct".
    pub(crate) attribute: &'static str,
    /// Each option, written as a correct example that starts with its name.
    pub(crate) options: &'static [(&'static str, Shape)],
    /// Names that a user may well try here, each with what to do instead.
    pub(crate) misplaced: &'static [(&'static [&'static str], &'static str)],
}

/// One option as the user wrote it. As tokens, all of it, for an error to underline.
#[derive(Clone)]
pub(crate) struct Opt {
    pub(crate) name: Ident,
    value: Value,
}

#[derive(Clone)]
enum Value {
    None,
    Expr(Box<Expr>),
    Type(Box<Type>),
    Path(Path),
    Paths(Vec<Path>),
}

/// The well-formed options of one attribute, in the order written.
#[derive(Default)]
pub(crate) struct Options(Vec<Opt>);

impl Grammar {
    /// Reads the options of `#[name]` or `#[name(..)]`.
    pub(crate) fn parse_meta(&self, meta: &Meta, errors: &mut Errors) -> Options {
        match meta {
            Meta::Path(_) => Options::default(),
            Meta::List(list) => self.parse(list.tokens.clone(), errors),
            Meta::NameValue(meta) => {
                let (name, example) = (meta.path.to_token_stream(), self.options[0].0);
                errors.at(meta, format!("options go in parentheses: `#[{name}({example})]`"));
                Options::default()
            }
        }
    }

    /// Reads a list of options. Only its first mistake is reported, since where the next option
    /// starts is then a guess, but what can be read is kept: `crate = path` must not get lost.
    pub(crate) fn parse(&self, tokens: TokenStream, errors: &mut Errors) -> Options {
        let mut options = Options::default();
        let mut first_error = None;
        let list = |input: ParseStream| {
            while !input.is_empty() {
                let attempt = input.fork();
                match self.parse_option(&attempt, &options) {
                    Ok(option) => {
                        input.advance_to(&attempt);
                        options.0.push(option);
                    }
                    Err(error) => {
                        first_error.get_or_insert(error);
                        while !input.is_empty() && !input.peek(Token![,]) {
                            input.parse::<TokenTree>()?;
                        }
                    }
                }
                input.parse::<Option<Token![,]>>()?;
            }
            Ok(())
        };
        let outcome = list.parse2(tokens);
        errors.ok(first_error.map_or(outcome, Err));
        options
    }

    fn parse_option(&self, input: ParseStream, earlier: &Options) -> syn::Result<Opt> {
        let span = input.span();
        let name = Ident::parse_any(input).map_err(|_| {
            Error::new(span, format!("expected an option: {}", one_of(self.names())))
        })?;
        let text = name_of(&name);
        let Some(&(example, shape)) = self.options.iter().find(|(usage, _)| head(usage) == text)
        else {
            return Err(Error::new(span, self.unknown(&text)));
        };
        if earlier.has(&text) {
            return Err(Error::new(span, format!("`{text}` is given twice; remove one")));
        }
        match parse_value(input, shape) {
            Ok(value) if input.is_empty() || input.peek(Token![,]) => Ok(Opt { name, value }),
            Ok(_) if input.peek(Ident::peek_any) => {
                Err(input.error("expected a comma before this option"))
            }
            _ if matches!(shape, Shape::Flag) => {
                Err(Error::new(span, format!("`{text}` takes no value; write just `{text}`")))
            }
            _ => Err(Error::new(span, format!("`{text}` is written like this: `{example}`"))),
        }
    }

    fn unknown(&self, name: &str) -> String {
        let problem = format!("`{name}` is not an option of {}", self.attribute);
        if let Some((_, advice)) = self.misplaced.iter().find(|(names, _)| names.contains(&name)) {
            return format!("{problem}; {advice}");
        }
        match suggest::nearest(name, self.names()) {
            Some(nearest) => format!("{problem}; did you mean `{nearest}`?"),
            None => format!("{problem}; expected {}", one_of(self.names())),
        }
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.options.iter().map(|(example, _)| head(example))
    }
}

/// The option's name at the start of its example.
fn head(example: &str) -> &str {
    example.split([' ', '(']).next().unwrap_or(example)
}

fn parse_value(input: ParseStream, shape: Shape) -> syn::Result<Value> {
    let equals = || input.parse::<Token![=]>();
    Ok(match shape {
        Shape::Flag => Value::None,
        Shape::FlagOrExpr if !input.peek(Token![=]) => Value::None,
        Shape::FlagOrExpr | Shape::Expr => Value::Expr(equals().and_then(|_| input.parse())?),
        Shape::Type => Value::Type(equals().and_then(|_| input.parse())?),
        Shape::Path => Value::Path(equals().and_then(|_| Path::parse_mod_style(input))?),
        Shape::Paths => {
            let list;
            syn::parenthesized!(list in input);
            let paths = Punctuated::<Path, Token![,]>::parse_terminated(&list)?;
            Value::Paths(paths.into_iter().collect())
        }
    })
}

impl Options {
    pub(crate) fn get(&self, name: &str) -> Option<&Opt> {
        self.0.iter().find(|option| name_of(&option.name) == name)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The options that have one of these names, in the order written.
    pub(crate) fn among(&self, names: &[&str]) -> impl Iterator<Item = &Opt> {
        self.0.iter().filter(|option| names.contains(&name_of(&option.name).as_str()))
    }

    /// The path by which generated code reaches `entity_core`.
    pub(crate) fn crate_path(&self) -> TokenStream {
        match self.get("crate").map(|option| &option.value) {
            Some(Value::Path(path)) => path.to_token_stream(),
            _ => quote!(::entity_core),
        }
    }
}

impl Opt {
    pub(crate) fn expr(&self) -> Option<&Expr> {
        match &self.value {
            Value::Expr(expr) => Some(types::bare_expr(expr)),
            _ => None,
        }
    }

    pub(crate) fn literal(&self) -> Option<&Lit> {
        match self.expr()? {
            Expr::Lit(expr) => Some(&expr.lit),
            _ => None,
        }
    }

    pub(crate) fn ty(&self) -> Option<&Type> {
        match &self.value {
            Value::Type(ty) => Some(ty),
            _ => None,
        }
    }

    pub(crate) fn paths(&self) -> &[Path] {
        match &self.value {
            Value::Paths(paths) => paths,
            _ => &[],
        }
    }
}

impl ToTokens for Opt {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.name.to_tokens(tokens);
        match &self.value {
            Value::None | Value::Paths(_) => {}
            Value::Expr(expr) => tokens.extend(quote!(= #expr)),
            Value::Type(ty) => tokens.extend(quote!(= #ty)),
            Value::Path(path) => tokens.extend(quote!(= #path)),
        }
    }
}
