//! Builds one function, by filling the holes of random templates.

use crate::{
    INPUT_WORDS, templates,
    types::{BOOL, SCALARS, Scalar, Type},
};
use fastrand::Rng;

/// How many templates may nest in one statement.
const DEPTH: u32 = 3;

struct Generator {
    rng: Rng,
    /// The few types that most of the function has, so that its expressions share variables.
    favourites: [Scalar; 3],
    /// The variables in scope, innermost last. Those whose names start with `v` are mutable.
    scope: Vec<(String, Type)>,
}

pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let favourites = [(); 3].map(|()| SCALARS[rng.usize(..SCALARS.len())]);
    let mut generator = Generator { rng, favourites, scope: Vec::new() };
    let mut lines: Vec<String> = Vec::new();
    for ty in favourites.into_iter().chain([BOOL]) {
        let value = generator.input_as(ty);
        lines.push(generator.declare(Type::Scalar(ty), &value));
    }
    for _ in 0..generator.rng.u32(3..9) {
        lines.push(generator.top_statement());
    }
    let observed = generator.scope.iter().map(|(name, ty)| format!("digest = {};", digest(name, *ty)));
    let body = lines.into_iter().chain(observed).collect::<Vec<String>>().join("\n    ");
    format!(
        "pub fn f{seed}(input: [u64; {INPUT_WORDS}]) -> u64 {{\n    let mut digest = 0;\n    {body}\n    digest\n}}\n"
    )
}

/// An expression that mixes the variable `name` into `digest`.
fn digest(name: &str, ty: Type) -> String {
    match ty {
        Type::Scalar(own) if own.is_float() => {
            format!("mix(digest, plain_{}({name}).to_bits() as u64)", own.0)
        }
        Type::Scalar(own) if own.bits() == 128 => {
            format!("mix(mix(digest, {name} as u64), ({name} >> 64) as u64)")
        }
        Type::Scalar(_) => format!("mix(digest, {name} as u64)"),
        Type::Array(item) | Type::Option(item) => {
            format!("{name}.into_iter().fold(digest, |digest, x| {})", digest("x", Type::Scalar(item)))
        }
        Type::Shape | Type::Record => "digest".to_owned(),
    }
}

impl Generator {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// A type for which `suits` holds, most often a favourite.
    fn scalar(&mut self, suits: fn(Scalar) -> bool) -> Scalar {
        let favourites = if self.rng.u8(..4) > 0 { &self.favourites[..] } else { &[] };
        let candidates =
            [favourites, &SCALARS].map(|all| all.iter().copied().filter(|&ty| suits(ty)).collect());
        let [favourites, all]: [Vec<Scalar>; 2] = candidates;
        self.pick(if favourites.is_empty() { &all } else { &favourites })
    }

    fn declare(&mut self, ty: Type, value: &str) -> String {
        let name = format!("v{}", self.scope.len());
        self.scope.push((name.clone(), ty));
        format!("let mut {name} = {value};")
    }

    fn input_as(&mut self, ty: Scalar) -> String {
        let (word, other) = (self.rng.usize(..INPUT_WORDS), self.rng.usize(..INPUT_WORDS));
        match ty.0 {
            "bool" => format!("(input[{word}] < input[{other}])"),
            "u128" | "i128" => format!("(input[{word}] as i64 as {0} ^ (input[{other}] as {0}) << 64)", ty.0),
            name if !ty.is_float() => format!("(input[{word}] as {name})"),
            name if self.rng.bool() => format!("quiet_{name}({name}::from_bits(input[{word}] as _))"),
            name => format!("(input[{word}] as i16 as {name} / 4.0)"),
        }
    }

    /// A variable of `ty`, most often one of the latest.
    fn variable(&mut self, ty: Type) -> Option<String> {
        let names: Vec<&String> =
            self.scope.iter().filter(|(_, own)| *own == ty).map(|(name, _)| name).collect();
        let newest = names.len().checked_sub(1)?;
        Some(names[if self.rng.bool() { newest } else { self.rng.usize(..=newest) }].clone())
    }

    fn top_statement(&mut self) -> String {
        let scalar = self.scalar(|_| true);
        let ty = match self.rng.u8(..16) {
            0..5 => Type::Scalar(scalar),
            5..8 => Type::Array(scalar),
            8 => self.pick(&[Type::Option(scalar), Type::Shape, Type::Record]),
            9..11 => return self.twins(scalar),
            _ => return self.statement(DEPTH),
        };
        let value = self.expression(ty, DEPTH);
        self.declare(ty, &value)
    }

    /// One expression at two related values of a variable, which invites the compiler to derive one from the other.
    fn twins(&mut self, result: Scalar) -> String {
        let ty = if self.rng.bool() { BOOL } else { self.scalar(Scalar::is_integer) };
        let (start, step) = (self.expression(Type::Scalar(ty), 1), self.pick(templates::INTEGER_STEP));
        let step = if ty == BOOL { "!x".to_owned() } else { self.fill(step, ty, "", 0) };
        let depth = self.rng.u32(1..=2);
        let body = self.with(&["x"], ty, |own| {
            if own.rng.bool() {
                return own.expression(Type::Scalar(result), depth);
            }
            let lookup = own.pick(templates::LOOKUP).replace(if ty == BOOL { "$B" } else { "$I" }, "x");
            own.fill(&lookup, result, "", 0)
        });
        self.declare(
            Type::Array(result),
            &format!("{{ let x = {start}; [{body}, {{ let x = {step}; {body} }}] }}"),
        )
    }

    fn statement(&mut self, depth: u32) -> String {
        let changeable = self
            .scope
            .iter()
            .filter(|(name, ty)| name.starts_with('v') && matches!(ty, Type::Scalar(_) | Type::Array(_)));
        let (name, ty) = self.pick(&changeable.cloned().collect::<Vec<(String, Type)>>());
        let (scalar, choices) = match ty {
            Type::Array(item) if item.is_integer() => {
                (item, [templates::ARRAY_CHANGE, templates::INTEGER_ARRAY_CHANGE].concat())
            }
            Type::Array(item) => (item, templates::ARRAY_CHANGE.to_vec()),
            Type::Scalar(own) if depth > 1 => (own, templates::ASSIGNMENT.to_vec()),
            Type::Scalar(own) => (own, templates::ASSIGNMENT[..1].to_vec()),
            _ => unreachable!("only scalars and arrays are changed"),
        };
        let template = self.pick(&choices);
        self.fill(template, scalar, &name, (depth - 1).max(1))
    }

    fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || depth < DEPTH && self.rng.u8(..4) == 0 {
            return self.leaf(ty);
        }
        let (scalar, tables): (Scalar, &[&[&str]]) = match ty {
            Type::Scalar(BOOL) if self.rng.u8(..5) == 0 => (BOOL, &[templates::ANY]),
            Type::Scalar(BOOL) => match self.scalar(|_| true) {
                BOOL => (BOOL, &[templates::TEST_OF_ANY]),
                own if own.is_float() => (own, &[templates::TEST_OF_ANY, templates::TEST_OF_FLOAT]),
                own => (own, &[templates::TEST_OF_ANY, templates::TEST_OF_INTEGER]),
            },
            Type::Scalar(own) if self.rng.u8(..4) == 0 => (own, &[templates::ANY, templates::LOOKUP]),
            Type::Scalar(own) if own.is_float() => (own, &[templates::NUMBER, templates::FLOAT]),
            Type::Scalar(own) if own.is_signed() => {
                (own, &[templates::NUMBER, templates::INTEGER, templates::SIGNED])
            }
            Type::Scalar(own) => (own, &[templates::NUMBER, templates::INTEGER, templates::UNSIGNED]),
            Type::Array(item) => (item, &[templates::ARRAY]),
            Type::Option(item) if item.is_integer() => {
                (item, &[templates::OPTION, templates::OPTION_OF_INTEGER])
            }
            Type::Option(item) => (item, &[templates::OPTION]),
            Type::Shape => (BOOL, &[templates::SHAPE]),
            Type::Record => (BOOL, &[templates::RECORD]),
        };
        let template = self.pick(&tables.concat());
        self.fill(template, scalar, "", depth - 1)
    }

    fn leaf(&mut self, ty: Type) -> String {
        if let Some(name) = self.variable(ty).filter(|_| self.rng.u8(..8) > 0) {
            return name;
        }
        let (scalar, template) = match ty {
            Type::Scalar(own) if self.rng.u8(..3) == 0 => return own.literal(&mut self.rng),
            Type::Scalar(own) => return self.input_as(own),
            Type::Array(item) => (item, self.pick(&templates::ARRAY[..6])),
            Type::Option(item) => (item, templates::OPTION[0]),
            Type::Shape => (BOOL, self.pick(&templates::SHAPE[..5])),
            Type::Record => (BOOL, templates::RECORD[0]),
        };
        self.fill(template, scalar, "", 0)
    }

    /// Runs `make` with further variables, which hide any of the same names.
    fn with(&mut self, names: &[&str], ty: Scalar, make: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.scope.clone();
        self.scope.retain(|(name, _)| !names.contains(&name.as_str()));
        self.scope.extend(names.iter().map(|&name| (name.to_owned(), Type::Scalar(ty))));
        let text = make(self);
        self.scope = outer;
        text
    }

    /// Fills the holes of `template`, whose `T` is `ty`. A statement changes the variable `target`.
    fn fill(&mut self, template: &str, ty: Scalar, target: &str, depth: u32) -> String {
        let template = template.replace('@', ty.0);
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let outer = self.scope.clone();
        // The template's own `x` and `y` hide the outer ones.
        let binds =
            |name: &str| template.split(|c: char| !c.is_alphanumeric() && c != '$').any(|word| word == name);
        self.scope.retain(|(name, _)| !binds(name));
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &self.hole(hole, ty, target, depth);
            text += rest;
        }
        self.scope = outer;
        text
    }

    fn hole(&mut self, hole: &str, ty: Scalar, target: &str, depth: u32) -> String {
        let scalar = |own: &mut Self, ty: Scalar| own.expression(Type::Scalar(ty), depth);
        match hole {
            "T" => scalar(self, ty),
            "K" => ty.literal(&mut self.rng),
            "B" => scalar(self, BOOL),
            "S" | "U" => {
                let from = self.scalar(|ty| !ty.is_float());
                format!("({} as {})", scalar(self, from), if hole == "S" { "u32" } else { "usize" })
            }
            "I" | "F" => {
                let from = self.scalar(if hole == "I" { Scalar::is_integer } else { Scalar::is_float });
                scalar(self, from)
            }
            "A" => self.expression(Type::Array(ty), depth),
            "O" => self.expression(Type::Option(ty), depth),
            "E" => self.expression(Type::Shape, depth),
            "R" => self.expression(Type::Record, depth),
            "N" => self.rng.u8(1..=4).to_string(),
            "x" => self.with(&["x"], ty, |own| scalar(own, ty)),
            "y" => self.with(&["x", "y"], ty, |own| scalar(own, ty)),
            "p" => self.with(&["x"], ty, |own| scalar(own, BOOL)),
            "V" | "W" => target.to_owned(),
            "Z" => self.statement(depth),
            "z" => self.with(&["x"], ty, |own| own.statement(depth)),
            _ => unreachable!("the templates have no hole `${hole}`"),
        }
    }
}
