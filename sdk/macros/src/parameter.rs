//! The role of each parameter and result. A macro sees only how a type is spelled, so the role follows from that, and
//! trait bounds in the generated code then check that the type is what it seems.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Error, FnArg, GenericArgument, Ident, Pat, PathArguments, Result, ReturnType, Type, ext::IdentExt,
    parse_quote_spanned, spanned::Spanned,
};

/// As in the host's `ops/custom/description.rs`, which explains each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Operand,
    Uniform,
    Index,
    Array,
    Atomics,
    Window,
    Result,
}

impl Role {
    /// Its word in a description.
    pub fn word(self) -> &'static str {
        match self {
            Self::Operand => "operand",
            Self::Uniform => "uniform",
            Self::Index => "index",
            Self::Array => "array",
            Self::Atomics => "atomics",
            Self::Window => "window",
            Self::Result => "result",
        }
    }

    /// Whether every kind of kernel passes it in the same way, after the kind's own parameters.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Uniform | Self::Array | Self::Atomics)
    }
}

/// The attributes that a parameter may have.
pub const MARKS: [(&str, Role); 2] = [("uniform", Role::Uniform), ("index", Role::Index)];

/// The types of the form `Name<Item, NUMBER, ..>`: the role of each, and how it is written.
const CONTAINERS: [(&str, Role, &str); 2] =
    [("Array", Role::Array, "Array<f32, 2>"), ("Window", Role::Window, "Window<f32, 3, 3>")];

const ATOMICS: [&str; 7] =
    ["AtomicU32", "AtomicI32", "AtomicU64", "AtomicI64", "AtomicF32", "AtomicF64", "AtomicCounter"];

#[derive(Clone)]
pub struct Parameter {
    pub role: Role,
    /// What the user calls it. A pattern or a result gets a name from its position.
    pub name: String,
    /// What the generated code calls it.
    pub variable: Ident,
    /// As the user wrote it.
    pub ty: Type,
    /// The type of one item: `T` of `&[T]` or of `Array<T, N>`, and otherwise `ty`.
    pub item: Type,
    /// A container's const arguments, such as the `N` of `Array<T, N>`. A slice has none.
    pub numbers: Vec<TokenStream>,
}

impl Parameter {
    pub fn new(role: Role, name: String, ty: &Type) -> Self {
        let variable = format_ident!("{}_{name}", role.word(), span = Span::mixed_site());
        Self { role, name, variable, ty: ty.clone(), item: ty.clone(), numbers: Vec::new() }
    }

    pub fn parse((position, input): (usize, &FnArg)) -> Result<Self> {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(input, "a kernel cannot be a method"));
        };
        let name = match &*typed.pat {
            Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
            _ => format!("argument_{}", position + 1),
        };
        let refuse = |complaint: &str| Err(Error::new_spanned(&typed.ty, complaint));
        let (item, role, numbers) = match bare(&typed.ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                return refuse(
                    "all threads would share this `&mut`: return the value, or scatter into `&[AtomicU32]`",
                );
            }
            Type::Reference(reference) if reference.lifetime.is_some() => {
                return refuse("leave the lifetime out: an array lives only as long as the call");
            }
            Type::Reference(reference) => match bare(&reference.elem) {
                Type::Slice(slice) => ((*slice.elem).clone(), Role::Array, Vec::new()),
                _ => {
                    return refuse(
                        "take one item by value, a whole array as `&[T]`, or a constant as #[uniform]",
                    );
                }
            },
            Type::Ptr(_) => {
                return refuse("a safe kernel takes no pointer: write `&[T]`, or use a raw #[kernel]");
            }
            Type::ImplTrait(_) => {
                return refuse("name this type `T`, and add `T = [f32, f64]` to the attribute");
            }
            Type::Tuple(_) => {
                return refuse("a tuple has no fixed layout: write separate parameters, or a `Pod` struct");
            }
            ty => container(ty)?.unwrap_or_else(|| (ty.clone(), Role::Operand, Vec::new())),
        };
        let mut marks =
            MARKS.iter().filter(|(mark, _)| typed.attrs.iter().any(|own| own.path().is_ident(mark)));
        let role = match (marks.next(), role) {
            (Some(_), _) if marks.next().is_some() => {
                return refuse("mark this #[uniform] or #[index], not both");
            }
            (Some(&(_, role)), Role::Operand) => role,
            (Some((mark, _)), _) => return refuse(&format!("a whole array needs no #[{mark}]: remove it")),
            (None, Role::Array) if ATOMICS.contains(&&*name_of(&item)) => Role::Atomics,
            (None, Role::Array)
                if name_of(&item).starts_with("Atomic") && name_of(&item).ends_with(['8', '6']) =>
            {
                return refuse("a GPU's atomics have 32 or 64 bits: write `AtomicU32`");
            }
            (None, Role::Array | Role::Window) if is_bool(&item) => {
                return refuse(
                    "a mask may hold any byte: write `ironwarp_kernel::Bool` in place of `bool` here",
                );
            }
            (None, role) => role,
        };
        Ok(Self { item, numbers, ..Self::new(role, name, &typed.ty) })
    }

    /// The `Pod` type that holds an item in memory. An item that has none is an error at the user's tokens.
    pub fn stored(&self) -> Type {
        let item = &self.item;
        let by = match self.role {
            Role::Atomics => "Atomic",
            Role::Index => "Index",
            _ if is_bool(item) => "Flags",
            _ => "Item",
        };
        let by = Ident::new(by, item.span());
        parse_quote_spanned!(item.span()=> <#item as ::ironwarp_kernel::drivers::#by>::Stored)
    }

    /// The type that the description names.
    pub fn described(&self) -> Type {
        if is_bool(&self.item) { self.item.clone() } else { self.stored() }
    }

    /// The item for the `stored` value.
    pub fn load(&self, stored: impl ToTokens) -> TokenStream {
        self.convert("load", stored)
    }

    /// The stored value for `item`.
    pub fn store(&self, item: impl ToTokens) -> TokenStream {
        self.convert("store", item)
    }

    fn convert(&self, method: &str, value: impl ToTokens) -> TokenStream {
        let (item, method) = (&self.item, format_ident!("{method}"));
        if is_bool(item) {
            quote!(<#item as ::ironwarp_kernel::drivers::Flags>::#method(#value))
        } else {
            quote!(#value)
        }
    }

    /// The variable that holds the shape of an `Array`.
    pub fn shape_variable(&self) -> Ident {
        format_ident!("shape_of_{}", self.variable, span = Span::mixed_site())
    }

    /// What the user's function gets, made of the generated code's variables.
    pub fn argument(&self) -> TokenStream {
        let (variable, shape) = (&self.variable, self.shape_variable());
        match self.role {
            Role::Array | Role::Atomics if !self.numbers.is_empty() => {
                quote_spanned!(self.ty.span()=> ::ironwarp_kernel::Array::from_parts(#variable, #shape))
            }
            _ => self.load(variable),
        }
    }
}

/// One result for each type of a returned tuple, or else for the returned type.
pub fn results(output: &ReturnType) -> Vec<Parameter> {
    let ReturnType::Type(_, ty) = output else { return Vec::new() };
    match bare(ty) {
        Type::Tuple(tuple) => {
            let numbered = tuple.elems.iter().zip(1..);
            numbered.map(|(ty, number)| Parameter::new(Role::Result, format!("out_{number}"), ty)).collect()
        }
        ty => vec![Parameter::new(Role::Result, "out".to_owned(), ty)],
    }
}

/// `ty` without parentheses, and without the invisible ones around a macro's argument.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(parenthesised) => bare(&parenthesised.elem),
        _ => ty,
    }
}

/// The name of `ty`, without its module and its generic arguments.
pub fn name_of(ty: &Type) -> String {
    let Type::Path(path) = bare(ty) else { return String::new() };
    path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

/// The generic arguments of `ty`, without lifetimes.
pub fn generic_arguments(ty: &Type) -> Vec<&GenericArgument> {
    let Type::Path(path) = bare(ty) else { return Vec::new() };
    let Some(PathArguments::AngleBracketed(list)) = path.path.segments.last().map(|last| &last.arguments)
    else {
        return Vec::new();
    };
    list.args.iter().filter(|argument| !matches!(argument, GenericArgument::Lifetime(_))).collect()
}

fn is_bool(ty: &Type) -> bool {
    if let Type::Array(array) = bare(ty) { is_bool(&array.elem) } else { name_of(ty) == "bool" }
}

/// The item, role and numbers of one of [`CONTAINERS`]. A type of the same name with no generic argument is the user's own.
fn container(ty: &Type) -> Result<Option<(Type, Role, Vec<TokenStream>)>> {
    let Some(&(_, role, example)) = CONTAINERS.iter().find(|(name, ..)| name_of(ty) == *name) else {
        return Ok(None);
    };
    match &generic_arguments(ty)[..] {
        [] => Ok(None),
        [GenericArgument::Type(item), numbers @ ..] if !numbers.is_empty() => {
            Ok(Some((item.clone(), role, numbers.iter().map(ToTokens::to_token_stream).collect())))
        }
        _ => Err(Error::new_spanned(
            ty,
            format!("give the type of an item and then the numbers, as in `{example}`"),
        )),
    }
}
