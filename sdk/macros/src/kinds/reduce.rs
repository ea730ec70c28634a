//! `#[reduce]`.

use crate::{
    emit::{Entry, Kernel, variable},
    instance::Instance,
    parameter::{Parameter, Role},
};
use quote::{format_ident, quote};
use syn::{Error, ExprClosure, Pat, Result, parse_quote};

pub fn reduce(instance: &mut Instance) -> Result<Kernel> {
    const TWO_PARTIALS: &str = "a reduction takes two partial results; mark other parameters #[uniform]";
    instance.allow_only(&[Role::Operand, Role::Uniform], TWO_PARTIALS)?;
    instance.ensure(instance.with_role(Role::Operand).len() == 2, TWO_PARTIALS)?;
    instance.ensure(instance.results.len() == 1, "a reduction must return one result")?;
    let result = instance.results[0].clone();
    let (partial, stored_partial) = (&result.ty, result.stored());
    let single: ExprClosure = match instance.take_argument(None) {
        Some(closure) => syn::parse2(quote!(#closure))?,
        None => parse_quote!(|element: #partial| element),
    };
    let (Some(Pat::Type(element)), 1) = (single.inputs.first(), single.inputs.len()) else {
        return Err(Error::new_spanned(single, "write one element and its type, as in `|x: f32| [x, x]`"));
    };
    let is_taken = instance.parameters.iter().any(|parameter| parameter.name == "input");
    let input =
        Parameter::new(Role::Operand, if is_taken { "elements" } else { "input" }.to_owned(), &element.ty);
    let (of_one, made, stored_item) =
        (format_ident!("__{}_of_one", instance.symbol), &single.body, input.stored());

    let [item, source, output, args] = ["item", "source", "output", "args"].map(variable);
    let partials = instance.with_role(Role::Operand).into_iter().map(|partial| &partial.variable);
    let (loaded, merged) = (input.load(&item), result.store(instance.call()));
    let first = result.store(quote!(#of_one(#loaded)));
    let functions = quote!(#[inline(always)] |#item| #first, #[inline(always)] move |#(#partials),*| #merged);
    let pointers = vec![
        (source.clone(), parse_quote!(*const #stored_item)),
        (output.clone(), parse_quote!(*mut #stored_partial)),
    ];
    let per_vector = quote!(__drivers::per_vector(&[size_of::<#stored_item>()]));
    let across = quote!(__drivers::column_vector(size_of::<#stored_item>(), size_of::<#stored_partial>()));
    let gpu = Entry {
        body: quote!(__drivers::reduce::<{ #per_vector }, { #across }, _, _>((#source, #output), &#args, #functions)),
        parameters: [&pointers[..], &[(args.clone(), parse_quote!(__drivers::ReductionArgs))]].concat(),
    };
    let cpu = Entry {
        body: quote!(__drivers::reduce_on_cpu((#source, #output), &#args, #functions)),
        parameters: [pointers, vec![(args, parse_quote!(__drivers::ReductionTask))]].concat(),
    };

    // The host passes one input, and none of the partial results.
    instance.parameters.retain(|parameter| parameter.role != Role::Operand);
    instance.parameters.insert(0, input);
    let items = quote! {
        #[inline]
        #[allow(non_snake_case)]
        fn #of_one(#element) -> #partial {
            #[allow(unused_imports)]
            use ::ironwarp_kernel::GpuFloat as _;
            #made
        }
    };
    Ok(Kernel { items, helpers: vec![quote!(#of_one)], ..Kernel::new(gpu, cpu) })
}
