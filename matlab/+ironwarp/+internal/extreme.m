function results = extreme(name, outputs, value, options)
%EXTREME The work of ironwarp.min or ironwarp.max, whose outputs it gives as a cell.
A = ironwarp.internal.operand(value, 'A', isa(value, 'ironwarp.gpuArray'));
if ~isempty(options) && ~(isnumeric(options{1}) && isempty(options{1}))
    error('ironwarp:unsupported', '%s(A, B) is not offered; for a dimension, write %s(A, [], dim)', name, name);
end
plan = ironwarp.internal.reduction(A.size, options(2:end), {'linear'});
linear = strcmp(plan.word, 'linear');
if outputs > 2
    error('ironwarp:invalidArgument', 'too many outputs: ironwarp.%s gives at most 2', name);
elseif outputs == 2 && plan.vecdim && ~linear
    error('ironwarp:invalidArgument', 'an index along several dimensions needs the option ''linear''');
end
% An empty dimension stays empty.
reduced = plan.reduced & A.size > 0;
along = @(reduction, formula, type, others) ironwarp.internal.evaluate(formula, type, [{A}, others], reduction, reduced);
operand = @(value) ironwarp.internal.operand(value, 'M', true);

M = along(name, 'a', A.type, {});
% The library lets NaN win, so it is asked again without them if one has.
omits = ~strcmp(plan.nan, 'include') && any(strcmp(A.type, {'single', 'double'})) ...
    && ironwarp.internal.holds_anywhere('a != a', operand(M));
if omits
    loser = strrep(strrep(name, 'min', 'inf'), 'max', '-inf');
    best = along(name, ['where(a == a, a, ' loser ')'], A.type, {});
    M = ironwarp.internal.evaluate('where(a, b, nan)', A.type, {operand(along('max', 'a == a', 'uint8', {})), operand(best)});
end
results = {M};
if outputs == 2
    if omits
        I = along('argmax', 'a == b', 'double', {operand(M)});
    else
        I = along(['arg' name], 'a', 'double', {});
    end
    results{2} = from_one(I, A, reduced, linear);
end
end

function I = from_one(I, A, reduced, linear)
% The library counts from 0, among the reduced dimensions.
if ~linear || ~all(A.size)
    I = ironwarp.internal.arithmetic('+', I, 1);
    return
end
I = ironwarp.gather(I);
[within, between] = deal(I(:), (0:numel(I) - 1)');
[I(:), stride] = deal(1, 1);
for dim = 1:numel(A.size)
    if reduced(dim)
        [place, within] = deal(mod(within, A.size(dim)), floor(within / A.size(dim)));
    else
        [place, between] = deal(mod(between, A.size(dim)), floor(between / A.size(dim)));
    end
    [I(:), stride] = deal(I(:) + place * stride, stride * A.size(dim));
end
I = ironwarp.internal.beside(I, A);
end
