function S = std(varargin)
%STD Standard deviation.
%   S = ironwarp.std(A) works along the first dimension whose size is not 1, and divides by N - 1.
%   S = ironwarp.std(A, W) divides by N - 1 if W is 0 or [], and by N if it is 1.
%   S = ironwarp.std(A, W, DIMS) works along 'all' dimensions, or along some such as 2 or [1 3].
%
%   S is single for single and double otherwise. A further option is 'includenan' (the default) or 'omitnan'.
%
%   See also ironwarp.mean.
ironwarp.internal.count_inputs('std', nargin, 1, 4);
[value, options, weight] = deal(varargin{1}, varargin(2:end), 0);
A = ironwarp.internal.operand(value, 'A', isa(value, 'ironwarp.gpuArray'));
if ~isempty(options) && ~ironwarp.internal.is_text(options{1})
    [weight, options] = deal(ironwarp.internal.numbers(options{1}, 'W'), options(2:end));
    if ~(isempty(weight) || isequal(weight, 0) || isequal(weight, 1))
        error('ironwarp:unsupported', 'W must be 0, 1 or []: weights are not offered');
    end
end
plan = ironwarp.internal.reduction(A.size, options, {});
type = 'double';
if strcmp(A.type, 'single')
    type = 'single';
end
operand = @(value) ironwarp.internal.operand(value, 'S');
along = @(reduction, formula, others) ...
    operand(ironwarp.internal.evaluate(formula, 'double', [{A}, others], reduction, plan.reduced));

% B is the number of elements, and one of them has a deviation of 0.
divisor = sprintf('max(b - %d, min(b, 1))', ~isequal(weight, 1));
if strcmp(plan.nan, 'omit') || ~all(A.size)
    count = along('sum', 'a == a', {});
    centre = operand(ironwarp.internal.evaluate('a / b', 'double', {along('sum', 'where(a == a, a, 0)', {}), count}));
    squares = along('sum', 'where(a == a, (a - b)^2, 0)', {centre});
    S = ironwarp.internal.evaluate(['sqrt(a / ' divisor ')'], type, {squares, count});
else
    count = operand(prod(A.size(plan.reduced)));
    S = ironwarp.internal.evaluate(['a * sqrt(b / ' divisor ')'], type, {along('std', 'a', {}), count});
end
end
