//! Reads a module by recursive descent.

use super::{
    Function, Initial, Instruction, Literal, Module, Operand, Space, Statement, Type, Variable,
    tokens::{NOTE, Tokens},
};

type Result<T> = std::result::Result<T, String>;

pub fn parse(text: &str) -> Result<Module<'_>> {
    let (mut tokens, mut module) = (Tokens::new(text), Module::default());
    while !tokens.peek.is_empty() {
        let line = tokens.line;
        match tokens.peek {
            ".version" | ".address_size" => tokens.skip_line(line),
            ".visible" | ".extern" | ".weak" | ".common" => _ = tokens.next(),
            note if note.starts_with(NOTE) => _ = tokens.next(),
            ".target" => {
                tokens.next();
                let number =
                    tokens.peek.strip_prefix("sm_").and_then(|sm| sm.trim_end_matches('a').parse().ok());
                module.target = number.ok_or_else(|| tokens.unexpected("an architecture"))?;
                tokens.skip_line(line);
            }
            ".file" => {
                tokens.next();
                module.files.insert(count(&mut tokens)? as u32, tokens.next().trim_matches('"'));
                tokens.skip_line(line);
            }
            ".section" => tokens.skip_through("}"),
            ".pragma" => tokens.skip_through(";"),
            ".entry" | ".func" => module.functions.extend(function(&mut tokens)?),
            _ => module.variables.extend(declaration(&mut tokens)?),
        }
    }
    Ok(module)
}

fn literal(tokens: &mut Tokens) -> Result<Literal> {
    let is_negative = tokens.take("-");
    let value = Literal::parse(tokens.peek).ok_or_else(|| tokens.unexpected("a number"))?;
    tokens.next();
    Ok(if is_negative { value.negated() } else { value })
}

fn count(tokens: &mut Tokens) -> Result<usize> {
    Ok(literal(tokens)?.bits(Type::Unsigned(32)) as usize)
}

/// The constant after a name, as in `%rd1+-8`, or 0.
fn offset(tokens: &mut Tokens) -> Result<i64> {
    if tokens.take("+") || tokens.peek == "-" {
        Ok(literal(tokens)?.bits(Type::Signed(64)).cast_signed())
    } else {
        Ok(0)
    }
}

fn starts_number(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit() || first == '-')
}

fn name<'a>(tokens: &mut Tokens<'a>) -> Result<&'a str> {
    let is_name = tokens.peek.starts_with(|first: char| first.is_ascii_alphabetic() || "_$%".contains(first));
    if is_name { Ok(tokens.next()) } else { Err(tokens.unexpected("a name")) }
}

/// Items with commas between them, and then `end`.
fn list<'a, T>(
    tokens: &mut Tokens<'a>,
    end: &str,
    mut item: impl FnMut(&mut Tokens<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !tokens.take(end) {
        if !items.is_empty() && !tokens.take(",") {
            return Err(tokens.unexpected(&format!("`,` or `{end}`")));
        }
        items.push(item(tokens)?);
    }
    Ok(items)
}

/// What a declaration says before its names, as a variable that has no name yet.
fn attributes<'a>(tokens: &mut Tokens<'a>) -> Result<Variable<'a>> {
    let space = tokens.peek.strip_prefix('.').and_then(Space::named);
    let space = space.ok_or_else(|| tokens.unexpected("a directive that the simulator has"))?;
    tokens.next();
    let align = if tokens.take(".align") { count(tokens)? } else { 1 };
    let ty =
        tokens.peek.strip_prefix('.').and_then(Type::named).ok_or_else(|| tokens.unexpected("a type"))?;
    tokens.next();
    // What a pointer points to does not matter here.
    if tokens.take(".ptr") {
        _ = [".global", ".shared", ".const", ".local"].iter().any(|space| tokens.take(space));
        if tokens.take(".align") {
            count(tokens)?;
        }
    }
    let align = align.max(ty.bytes());
    Ok(Variable { space, name: "", ty, align, len: 1, is_numbered: false, initial: Vec::new() })
}

fn variable<'a>(tokens: &mut Tokens<'a>, mut variable: Variable<'a>) -> Result<Variable<'a>> {
    variable.name = name(tokens)?;
    if tokens.take("<") {
        (variable.len, variable.is_numbered) = (count(tokens)?, true);
        tokens.expect(">")?;
    }
    while tokens.take("[") {
        variable.len *= if tokens.peek == "]" { 0 } else { count(tokens)? };
        tokens.expect("]")?;
    }
    if tokens.take("=") {
        variable.initial =
            if tokens.take("{") { list(tokens, "}", initial)? } else { vec![initial(tokens)?] };
        variable.len = variable.len.max(variable.initial.len());
    }
    Ok(variable)
}

fn declaration<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<Variable<'a>>> {
    let attributes = attributes(tokens)?;
    list(tokens, ";", |tokens| variable(tokens, attributes.clone()))
}

/// A number, `name`, `generic(name)+8`, or one byte of such an address, as in `0xFF00(name)`.
fn initial<'a>(tokens: &mut Tokens<'a>) -> Result<Initial<'a>> {
    let mut byte = None;
    if starts_number(tokens.peek) {
        let number = literal(tokens)?;
        if !tokens.take("(") {
            return Ok(Initial::Number(number));
        }
        byte = Some(number.bits(Type::Unsigned(64)).trailing_zeros() / 8 % 8);
    }
    let is_generic = tokens.take("generic") && tokens.take("(");
    let name = name(tokens)?;
    if is_generic {
        tokens.expect(")")?;
    }
    let offset = offset(tokens)?;
    if byte.is_some() {
        tokens.expect(")")?;
    }
    Ok(Initial::Address { name, is_generic, offset, byte })
}

fn parameters<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<Variable<'a>>> {
    if !tokens.take("(") {
        return Ok(Vec::new());
    }
    list(tokens, ")", |tokens| {
        if tokens.peek != ".param" {
            return Err(tokens.unexpected("`.param`"));
        }
        let attributes = attributes(tokens)?;
        variable(tokens, attributes)
    })
}

/// A function that is only declared gives nothing.
fn function<'a>(tokens: &mut Tokens<'a>) -> Result<Option<Function<'a>>> {
    let is_kernel = tokens.next() == ".entry";
    let results = parameters(tokens)?;
    let name = name(tokens)?;
    let parameters = parameters(tokens)?;
    let mut max_threads = None;
    loop {
        match tokens.next() {
            ";" => return Ok(None),
            "{" => break,
            ".noreturn" => {}
            ".pragma" => tokens.skip_through(";"),
            ".minnctapersm" | ".maxnreg" => _ = count(tokens)?,
            ".maxntid" | ".reqntid" => {
                let threads = max_threads.insert(count(tokens)?);
                while tokens.take(",") {
                    *threads *= count(tokens)?;
                }
            }
            other => {
                return Err(format!("line {}: the simulator lacks the directive `{other}`", tokens.line));
            }
        }
    }
    Ok(Some(Function { name, is_kernel, results, parameters, max_threads, body: body(tokens)? }))
}

fn body<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<Statement<'a>>> {
    let (mut body, mut depth) = (Vec::new(), 0);
    loop {
        let line = tokens.line;
        match tokens.peek {
            ";" => _ = tokens.next(),
            "{" => {
                tokens.next();
                depth += 1;
                body.push(Statement::Open);
            }
            "}" => {
                tokens.next();
                if depth == 0 {
                    return Ok(body);
                }
                depth -= 1;
                body.push(Statement::Close);
            }
            ".pragma" => tokens.skip_through(";"),
            ".loc" => {
                tokens.next();
                body.push(Statement::Line(count(tokens)? as u32, count(tokens)? as u32));
                tokens.skip_line(line);
            }
            note if note.starts_with(NOTE) => body.push(Statement::Note(tokens.next()[NOTE.len()..].trim())),
            word if word.starts_with('.') => {
                body.extend(declaration(tokens)?.into_iter().map(Statement::Declare))
            }
            _ => body.push(label_or_instruction(tokens)?),
        }
    }
}

fn label_or_instruction<'a>(tokens: &mut Tokens<'a>) -> Result<Statement<'a>> {
    let line = tokens.line;
    let guard = if tokens.take("@") { Some(operand(tokens)?) } else { None };
    let word = name(tokens)?;
    if !tokens.take(":") {
        let operands = list(tokens, ";", operand)?;
        return Ok(Statement::Instruction(Instruction { guard, opcode: word, operands, line }));
    }
    if tokens.take(".branchtargets") {
        return Ok(Statement::Targets(word, list(tokens, ";", name)?));
    }
    // A call through a pointer is checked against the function that it reaches, and not against its prototype.
    if tokens.take(".callprototype") {
        tokens.skip_through(";");
        return Ok(Statement::Targets(word, Vec::new()));
    }
    Ok(Statement::Label(word))
}

fn operand<'a>(tokens: &mut Tokens<'a>) -> Result<Operand<'a>> {
    if tokens.take("{") {
        Ok(Operand::List(list(tokens, "}", operand)?))
    } else if tokens.take("(") {
        Ok(Operand::List(list(tokens, ")", operand)?))
    } else if tokens.take("[") {
        let address = operand(tokens)?;
        tokens.expect("]").map(|()| Operand::Address(Box::new(address)))
    } else if tokens.take("!") {
        name(tokens).map(Operand::Not)
    } else if starts_number(tokens.peek) {
        literal(tokens).map(Operand::Number)
    } else {
        let first = Operand::Name(name(tokens)?, offset(tokens)?);
        Ok(if tokens.take("|") { Operand::List(vec![first, operand(tokens)?]) } else { first })
    }
}
