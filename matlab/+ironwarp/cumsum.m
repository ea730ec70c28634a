function S = cumsum(varargin)
%CUMSUM Running sum.
%   S = ironwarp.cumsum(A) works along the first dimension whose size is not 1.
%   S = ironwarp.cumsum(A, DIM) works along DIM.
%
%   S has the class of A, and integers saturate. Further options are 'forward' (the default) or 'reverse', and
%   'includenan' (the default) or 'omitnan'.
%
%   See also ironwarp.sum.
ironwarp.internal.count_inputs('cumsum', nargin, 1, 4);
value = varargin{1};
A = ironwarp.internal.operand(value, 'A', isa(value, 'ironwarp.gpuArray'));
plan = ironwarp.internal.reduction(A.size, varargin(2:end), {'forward', 'reverse'});
if plan.vecdim || plan.all
    error('ironwarp:invalidArgument', 'cumsum works along one dimension');
end
if strcmp(A.type, 'logical')
    A = ironwarp.internal.operand(ironwarp.internal.convert(value, 'double'), 'A');
elseif strcmp(plan.nan, 'omit')
    A = ironwarp.internal.operand(ironwarp.internal.evaluate('where(a == a, a, 0)', A.type, {A}), 'A');
end
[shape, dim] = deal([A.size, 1], find([plan.reduced, true], 1));
view = [prod(shape(1:dim - 1)), shape(dim), prod(shape(dim + 1:end))];
S = ironwarp.internal.wrap(ironwarp_mex('cumsum', A.data, view, double(strcmp(plan.word, 'reverse'))));
end
