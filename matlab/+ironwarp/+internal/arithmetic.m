function C = arithmetic(sign, a, b)
%ARITHMETIC A + B, or another SIGN of + - * / < <= > >= == !=, by MATLAB's rules for classes and sizes.
has_gpuarray = isa(a, 'ironwarp.gpuArray') || isa(b, 'ironwarp.gpuArray');
both = {ironwarp.internal.operand(a, 'the first input', has_gpuarray), ...
    ironwarp.internal.operand(b, 'the second input', has_gpuarray)};
types = {both{1}.type, both{2}.type};
is_integer = strncmp(types, 'uint', 4);
is_scalar = [all(both{1}.size == 1), all(both{2}.size == 1)];
compares = ~any(strcmp(sign, {'+', '-', '*', '/'}));
if any(is_integer) && ~compares
    type = types{find(is_integer, 1)};
    if ~all(strcmp(types, type) | strcmp(types, 'logical') | strcmp(types, 'double') & is_scalar)
        error('ironwarp:invalidType', ...
            'cannot combine %s with %s: an integer array takes its own class or a double scalar', types{:});
    end
elseif any(strcmp(types, 'single'))
    type = 'single';
else
    type = 'double';
end

% A scalar in the workspace is written into the formula, unless both are such.
[terms, operands] = deal(cell(1, 2), {});
for i = 1:2
    if is_scalar(i) && ~both{i}.on_device && (i == 1 || ~isempty(operands))
        number = double(both{i}.data);
        if strcmp(type, 'single')
            number = double(single(number));
        end
        terms{i} = ['(' lower(sprintf('%.17g', number)) ')'];
    else
        operands{end + 1} = both{i}; %#ok<AGROW>
        terms{i} = char('a' + numel(operands) - 1);
        if strcmp(type, 'single') && strcmp(types{i}, 'double')
            terms{i} = ['f32(' terms{i} ')'];
        elseif any(strcmp(types, 'double')) && ~strcmp(type, 'single') || any(is_integer) && sign(1) == '/'
            terms{i} = ['f64(' terms{i} ')'];
        end
    end
end
formula = [terms{1} sign terms{2}];
if compares
    type = 'logical';
elseif any(is_integer)
    formula = ironwarp.internal.rounded(formula, any(strcmp(types, 'double')) || sign == '/');
end
C = ironwarp.internal.evaluate(formula, type, operands);
end
