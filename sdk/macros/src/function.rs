//! A user's function, as the attributes see it.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, FnArg, Ident, ItemFn, Pat, Result, ReturnType, Type, Visibility, parse_quote};

pub struct Function {
    /// Without the marks on its parameters.
    pub item: ItemFn,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    /// What the generated code calls it.
    pub own_name: Ident,
    /// What the user calls it, unless that is a pattern.
    name: Ident,
    pub ty: Type,
    pub is_uniform: bool,
}

impl Function {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut item: ItemFn = syn::parse2(tokens)?;
        let parameter = |(index, input): (usize, &mut FnArg)| {
            let FnArg::Typed(typed) = input else {
                return Err(Error::new_spanned(input, "a kernel cannot be a method"));
            };
            let is_uniform =
                typed.attrs.extract_if(.., |attribute| attribute.path().is_ident("uniform")).count() > 0;
            let own_name = format_ident!("operand_{index}", span = Span::mixed_site());
            let name = if let Pat::Ident(pattern) = &*typed.pat { &pattern.ident } else { &own_name }.clone();
            Ok(Parameter { own_name, name, ty: (*typed.ty).clone(), is_uniform })
        };
        let parameters = item.sig.inputs.iter_mut().enumerate().map(parameter).collect::<Result<_>>()?;
        Ok(Self { item, parameters })
    }

    pub fn check(&self) -> Result<()> {
        let signature = &self.item.sig;
        let complaint = if !matches!(self.item.vis, Visibility::Public(_)) {
            "make this `pub`: the CPU device calls it from your program"
        } else if !signature.generics.params.is_empty() {
            "a kernel cannot be generic; call a generic function from one kernel for each type"
        } else if signature.unsafety.is_some() || signature.asyncness.is_some() {
            "this must be a plain `fn`; an `unsafe` kernel takes cuda_std's #[kernel]"
        } else if matches!(signature.output, ReturnType::Default) {
            "this must return its result"
        } else if self
            .parameters
            .iter()
            .any(|parameter| matches!(parameter.ty, Type::Reference(_) | Type::Ptr(_)))
        {
            "its parameters must be numbers or arrays, taken by value"
        } else {
            return Ok(());
        };
        Err(Error::new_spanned(&signature.ident, complaint))
    }

    pub fn name(&self) -> &Ident {
        &self.item.sig.ident
    }

    pub fn result(&self) -> Type {
        if let ReturnType::Type(_, ty) = &self.item.sig.output { (**ty).clone() } else { parse_quote!(()) }
    }

    pub fn operands(&self) -> Vec<&Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.is_uniform).collect()
    }

    /// The uniform parameters, as a kernel declares them after its others.
    pub fn uniforms(&self) -> TokenStream {
        let uniforms = self.parameters.iter().filter(|parameter| parameter.is_uniform);
        uniforms.map(|Parameter { own_name, ty, .. }| quote!(, #own_name: #ty)).collect()
    }

    /// A call of it, with each parameter under its own name.
    pub fn call(&self) -> TokenStream {
        let (name, arguments) = (self.name(), self.parameters.iter().map(|parameter| &parameter.own_name));
        quote!(self::#name(#(#arguments),*))
    }

    /// Its signature on one line, from which the host's function is made.
    pub fn signature(&self) -> String {
        let parameters = self.parameters.iter().map(|Parameter { name, ty, is_uniform, .. }| {
            let mark = is_uniform.then(|| quote!(#[uniform]));
            quote!(#mark #name: #ty)
        });
        let (name, result) = (self.name(), self.result());
        quote!(fn #name(#(#parameters),*) -> #result).to_string().replace('\n', " ")
    }

    /// The function, and then `more`. Its callers are in other crates, so it is offered for inlining.
    pub fn with(mut self, more: TokenStream) -> TokenStream {
        if !self.item.attrs.iter().any(|attribute| attribute.path().is_ident("inline")) {
            self.item.attrs.push(parse_quote!(#[inline]));
        }
        // `core` lacks `sqrt` and its like.
        let float_methods = parse_quote!(
            #[cfg(target_arch = "nvptx64")]
            #[allow(unused_imports)]
            use ::ironwarp_kernel::GpuFloat as _;
        );
        self.item.block.stmts.insert(0, float_methods);
        let item = self.item;
        quote!(#item #more)
    }
}
