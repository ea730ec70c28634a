function value = evaluate(formula, type, operands, name, reduced)
%EVALUATE A formula of OPERANDS, which are its a, b and so on and are expanded to one size, as the class TYPE.
%   Given the NAME of a reduction, it applies that along the dimensions that are true in REDUCED.
rank = max(cellfun(@(A) numel(A.size), operands));
sizes = ones(numel(operands), rank);
for i = 1:numel(operands)
    sizes(i, 1:numel(operands{i}.size)) = operands{i}.size;
end
shape = max(sizes, [], 1) .* all(sizes, 1);
if any(any(sizes ~= 1 & sizes ~= shape))
    error('ironwarp:mismatch', 'the sizes %s and %s are not compatible', ...
        mat2str(operands{1}.size), mat2str(operands{2}.size));
end
if nargin < 4
    reduced = false(1, rank);
end

% Neighbouring dimensions that are treated alike become one axis. A last one gives every reduction an axis.
[sizes, lengths, is_reduced] = deal([sizes, ones(numel(operands), 1)], [shape, 1], [reduced(1:rank), nargin >= 4]);
used = lengths ~= 1;
used(end) = ~any(used & is_reduced == is_reduced(end));
[sizes, lengths, is_reduced] = deal(sizes(:, used), lengths(used), is_reduced(used));
group = cumsum([true, any(diff([sizes == 1; is_reduced], 1, 2), 1)]);
merge = @(row) arrayfun(@(axis) prod(row(group == axis)), 1:group(end));
views = arrayfun(@(i) merge(sizes(i, :)), 1:numel(operands), 'UniformOutput', false);
view = merge(lengths);
if nargin >= 4
    axes = unique(group(is_reduced));
    list = sprintf('%d,', group(end) - axes);
    formula = sprintf('%s(%s, axis=(%s))', name, formula, list(1:end - 1));
    view(axes) = [];
    shape(reduced(1:rank)) = 1;
end

data = cellfun(@(A) A.data, operands, 'UniformOutput', false);
stored = strrep(type, 'logical', 'uint8');
value = ironwarp.internal.wrap(ironwarp_mex('calc', formula, data, views, stored, trimmed(shape), view), type);
end

function shape = trimmed(shape)
shape = shape(1:max([2, find(shape ~= 1, 1, 'last')]));
end
