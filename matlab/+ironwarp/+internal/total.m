function S = total(name, value, options)
%TOTAL The work of ironwarp.sum or ironwarp.mean.
A = ironwarp.internal.operand(value, 'A', isa(value, 'ironwarp.gpuArray'));
plan = ironwarp.internal.reduction(A.size, options, {'default', 'double', 'native'});
type = 'double';
if (strcmp(plan.word, 'native') && ~strcmp(A.type, 'logical')) || (strcmp(A.type, 'single') && ~strcmp(plan.word, 'double'))
    type = A.type;
end
omits = strcmp(plan.nan, 'omit') && any(strcmp(A.type, {'single', 'double'}));
formula = 'a';
if omits
    formula = 'where(a == a, a, 0)';
end
along = @(reduction, formula, type) ironwarp.internal.evaluate(formula, type, {A}, reduction, plan.reduced);
if strcmp(name, 'sum')
    S = along('sum', formula, type);
    return
end
if omits
    count = along('sum', 'a == a', 'double');
else
    count = prod(A.size(plan.reduced));
end
S = ironwarp.internal.convert(ironwarp.internal.arithmetic('/', along('sum', formula, 'double'), count), type);
end
