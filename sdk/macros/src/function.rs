//! From a user's function and its attribute's arguments to the instances that are compiled.

use crate::{
    emit::{self, Kernel},
    instance::{Generic, Instance},
    parameter::{MARKS, Parameter, name_of, results},
};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Error, Expr, FnArg, GenericArgument, GenericParam, Ident, ItemFn, Result, Signature, Token, Visibility,
    bracketed,
    ext::IdentExt,
    parse::{Parse, ParseStream, Parser},
    parse_quote, token,
};

/// Checks an instance against the rules of one attribute, and gives its entry points.
pub type Kind = fn(&mut Instance) -> Result<Kernel>;

/// The function, and then its kernels. The function stays after an error, so that its callers give no further errors.
pub fn expand(attribute: &str, kind: Kind, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let function: ItemFn = match syn::parse2(item) {
        Ok(function) => function,
        Err(error) => return error.into_compile_error(),
    };
    let kernels = kernels(attribute, kind, arguments, &function).unwrap_or_else(Error::into_compile_error);
    let function = as_plain_function(function);
    quote!(#function #kernels)
}

pub fn kernels(
    attribute: &str,
    kind: Kind,
    arguments: TokenStream,
    function: &ItemFn,
) -> Result<TokenStream> {
    check(function)?;
    let signature = &function.sig;
    let Arguments { lists, others } =
        (|input: ParseStream| Arguments::parse(input, signature)).parse2(arguments)?;
    let kernel = |generics: Vec<Generic>| {
        let mut instance = instantiate(signature, &others, generics)?;
        let kernel = kind(&mut instance)?;
        if let Some((name, value)) = instance.arguments.first() {
            let written = name.as_ref().map_or(value.to_token_stream(), |name| quote!(#name));
            return Err(Error::new_spanned(&written, format!("#[{attribute}] has no argument `{written}`")));
        }
        Ok(emit::instance(attribute, &instance, kernel))
    };
    combinations(signature, &lists)?.into_iter().map(kernel).collect()
}

fn check(function: &ItemFn) -> Result<()> {
    let signature = &function.sig;
    if !matches!(function.vis, Visibility::Public(_)) {
        let complaint = "make this `pub`: the CPU device calls it from your program";
        return Err(Error::new_spanned(&signature.ident, complaint));
    }
    if signature.unsafety.is_some() || signature.asyncness.is_some() {
        let (unsafety, asyncness) = (&signature.unsafety, &signature.asyncness);
        let complaint = "this must be a plain `fn`; an `unsafe` kernel takes #[kernel]";
        return Err(Error::new_spanned(quote!(#asyncness #unsafety), complaint));
    }
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "leave this lifetime out: a kernel returns no reference"));
    }
    Ok(())
}

/// `function` without the marks on its parameters. Its callers are in other crates, so it is offered for inlining.
fn as_plain_function(mut function: ItemFn) -> ItemFn {
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| !MARKS.iter().any(|(mark, _)| attribute.path().is_ident(mark)));
        }
    }
    if !function.attrs.iter().any(|attribute| attribute.path().is_ident("inline")) {
        // A `Window` is only free of cost once the function is inlined into its loop.
        let is_window =
            |input: &FnArg| matches!(input, FnArg::Typed(typed) if name_of(&typed.ty) == "Window");
        let is_needed = function.sig.inputs.iter().any(is_window);
        function.attrs.push(if is_needed {
            parse_quote!(#[inline(always)])
        } else {
            parse_quote!(#[inline])
        });
    }
    // `core` lacks `sqrt` and its like.
    let float_methods = parse_quote!(
        #[allow(unused_imports)]
        use ::ironwarp_kernel::GpuFloat as _;
    );
    function.block.stmts.insert(0, float_methods);
    function
}

/// What stands between an attribute's parentheses.
#[derive(Default)]
struct Arguments {
    /// `T = [f16, f32]`, for a generic parameter of the function.
    lists: Vec<(Ident, Vec<GenericArgument>)>,
    /// `name = value`, or a value alone.
    others: Vec<(Option<Ident>, Expr)>,
}

impl Arguments {
    fn parse(input: ParseStream, signature: &Signature) -> Result<Self> {
        let mut arguments = Self::default();
        while !input.is_empty() {
            let mut name: Option<Ident> = None;
            if input.peek(Ident) && input.peek2(Token![=]) {
                name = Some(input.parse()?);
                input.parse::<Token![=]>()?;
            }
            match name {
                Some(name) if generic_names(signature).any(|(own, _)| *own == name) => {
                    if !input.peek(token::Bracket) {
                        return Err(input.error(format!("write a list, as in `{name} = [f32, f64]`")));
                    }
                    let list;
                    bracketed!(list in input);
                    let values = list.parse_terminated(GenericArgument::parse, Token![,])?;
                    arguments.lists.push((name, values.into_iter().collect()));
                }
                name => arguments.others.push((name, input.parse()?)),
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(arguments)
    }
}

/// The name of each type or const parameter, and whether it is a const.
fn generic_names(signature: &Signature) -> impl Iterator<Item = (&Ident, bool)> {
    signature.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some((&parameter.ident, false)),
        GenericParam::Const(parameter) => Some((&parameter.ident, true)),
        GenericParam::Lifetime(_) => None,
    })
}

/// Every choice of one listed value for each generic parameter. The last parameter varies fastest.
fn combinations(signature: &Signature, lists: &[(Ident, Vec<GenericArgument>)]) -> Result<Vec<Vec<Generic>>> {
    let mut combinations: Vec<Vec<Generic>> = vec![Vec::new()];
    for (name, is_const) in generic_names(signature) {
        let Some((_, values)) = lists.iter().find(|(listed, values)| listed == name && !values.is_empty())
        else {
            let example = if is_const { "3, 4" } else { "f32, f64" };
            let complaint = format!(
                "list what this generic is compiled for: add `{name} = [{example}]` to the attribute"
            );
            return Err(Error::new_spanned(name, complaint));
        };
        let extended = |chosen: &Vec<Generic>, value: &GenericArgument| {
            [&chosen[..], &[Generic { name: name.clone(), value: value.to_token_stream(), is_const }]]
                .concat()
        };
        combinations = combinations
            .iter()
            .flat_map(|chosen| values.iter().map(|value| extended(chosen, value)))
            .collect();
    }
    Ok(combinations)
}

fn instantiate(
    signature: &Signature,
    arguments: &[(Option<Ident>, Expr)],
    generics: Vec<Generic>,
) -> Result<Instance> {
    let (name, inputs, output) = (&signature.ident, &signature.inputs, &signature.output);
    let (inputs, output) = (substitute(quote!(#inputs), &generics), substitute(quote!(#output), &generics));
    let concrete: Signature = syn::parse2(quote!(fn #name(#inputs) #output))?;
    let parameters = concrete.inputs.iter().enumerate().map(Parameter::parse).collect::<Result<_>>()?;
    let arguments = arguments.iter().map(|(name, value)| {
        Ok((name.clone(), syn::parse2(substitute(value.to_token_stream(), &generics))?))
    });
    let suffix: String = generics.iter().map(|generic| format!("__{}", generic.value)).collect();
    let suffix = suffix.replace(' ', "").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    Ok(Instance {
        name: name.clone(),
        symbol: if generics.is_empty() { name.clone() } else { format_ident!("{}{suffix}", name.unraw()) },
        parameters,
        results: results(&concrete.output),
        output: concrete.output,
        arguments: arguments.collect::<Result<_>>()?,
        options: Vec::new(),
        generics,
    })
}

/// `tokens`, with its value in place of each generic parameter.
fn substitute(tokens: TokenStream, generics: &[Generic]) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |index: usize, text: char| matches!(tokens.get(index), Some(TokenTree::Punct(own)) if own.as_char() == text);
    let is_path_separator = |index: usize| is(index, ':') && is(index.wrapping_add(1), ':');
    let replaced = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), substitute(group.stream(), generics));
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        TokenTree::Ident(name) if !is_path_separator(index.wrapping_sub(2)) => {
            match generics.iter().find(|generic| generic.name == *name) {
                Some(Generic { value, .. }) if is_path_separator(index + 1) => quote!(<#value>),
                Some(Generic { value, .. }) => value.clone(),
                None => token.to_token_stream(),
            }
        }
        _ => token.to_token_stream(),
    };
    tokens.iter().enumerate().map(replaced).collect()
}
