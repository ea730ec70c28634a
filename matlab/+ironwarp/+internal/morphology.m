function B = morphology(name, inputs)
%MORPHOLOGY What imdilate or imerode, as NAME says, gives for its INPUTS.
ironwarp.internal.count_inputs(name, numel(inputs), 2, 3);
A = ironwarp.internal.operand(inputs{1}, 'A', true);
if numel(inputs) == 3 && strcmp(ironwarp.internal.choose(inputs{3}, {'same', 'full'}, 'the shape'), 'full')
    error('ironwarp:unsupported', 'the ''full'' result is not offered; pad A first');
end
places = inputs{2};
if isa(places, 'offsetstrel') || (isa(places, 'strel') && ~(numel(places) == 1 && isflat(places)))
    error('ironwarp:unsupported', 'only one flat structuring element is offered');
elseif isa(places, 'strel')
    places = getnhood(places);
end
places = ironwarp.internal.numbers(places, 'SE');
if ~all(places(:) == 0 | places(:) == 1)
    error('ironwarp:invalidArgument', 'SE must hold only zeros and ones');
elseif ~any(places(:))
    error('ironwarp:invalidArgument', 'SE is empty; it needs at least one 1');
elseif ndims(places) > 3
    error('ironwarp:unsupported', 'SE has %d dimensions; only 2 and 3 are offered', ndims(places));
end

lead = floor((size(places) - 1) / 2);
[order, padding] = deal(0, Inf);
if strcmp(name, 'imdilate')
    [places(:), lead] = deal(places(end:-1:1), size(places) - 1 - lead);
    [order, padding] = deal(nnz(places) - 1, -Inf);
end
if strcmp(A.type, 'logical')
    padding = double(padding > 0);
end
B = ironwarp.internal.wrap(ironwarp_mex('order', A.data, uint8(places), lead, order, padding), A.type);
end
