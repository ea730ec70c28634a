function B = medfilt2(varargin)
%MEDFILT2 Median of each neighbourhood of a matrix.
%   B = ironwarp.medfilt2(A, [M N], PADDING) has the size and class of A, which is logical, uint8, uint16, single or
%   double. The neighbourhood is 3 by 3 by default, and at most 101 by 101. Where it has an even number of elements, the
%   median is the mean of the middle two, with any fraction dropped for integers. A NaN in it gives NaN.
%
%   PADDING is 'zeros' (the default), 'symmetric', or 'indexed', which is ones for double and otherwise zeros.
%
%   See also ironwarp.imdilate, ironwarp.gpuArray.
ironwarp.internal.count_inputs('medfilt2', nargin, 1, 3);
A = ironwarp.internal.operand(varargin{1}, 'A', true);
if numel(A.size) > 2
    error('ironwarp:invalidArgument', 'A must be a matrix, not of size %s; filter each plane', mat2str(A.size));
end
shape = [3 3];
padding = 0;
for option = varargin(2:end)
    if ironwarp.internal.is_text(option{1})
        padding = ironwarp.internal.choose(option{1}, {'zeros', 'symmetric', 'indexed'}, 'the padding');
        if ~strcmp(padding, 'symmetric')
            padding = double(strcmp(padding, 'indexed') && strcmp(A.type, 'double'));
        end
        continue
    end
    shape = ironwarp.internal.numbers(option{1}, 'the neighbourhood');
    if numel(shape) ~= 2 || ~all(shape >= 1 & shape == fix(shape))
        error('ironwarp:invalidArgument', 'the neighbourhood must be two whole numbers of at least 1, [M N]');
    elseif any(shape > 101)
        error('ironwarp:tooLarge', 'a neighbourhood of %s is past the limit of 101', mat2str(shape));
    end
end
shape = shape(:)';
middle = (prod(shape) - 1) / 2;
pick = @(order) ironwarp.internal.wrap( ...
    ironwarp_mex('order', A.data, ones(shape, 'uint8'), floor((shape - 1) / 2), order, padding), A.type);
B = pick(floor(middle));
if middle ~= floor(middle)
    formula = 'floor((a + b) / 2)';
    if any(strcmp(A.type, {'single', 'double'}))
        formula = 'where(a == b, a, a / 2 + b / 2)';
    end
    pair = {ironwarp.internal.operand(B, 'A', true), ironwarp.internal.operand(pick(ceil(middle)), 'A', true)};
    B = ironwarp.internal.evaluate(formula, A.type, pair);
end
end
