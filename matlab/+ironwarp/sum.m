function S = sum(varargin)
%SUM Sum of elements.
%   S = ironwarp.sum(A) sums along the first dimension whose size is not 1.
%   S = ironwarp.sum(A, DIMS) sums along 'all' dimensions, or along some such as 2 or [1 3].
%
%   S is single for single and double otherwise. Further options are 'double' and 'native' for its class, and
%   'includenan' (the default) or 'omitnan'.
%
%   See also ironwarp.min, ironwarp.max.
ironwarp.internal.count_inputs('sum', nargin, 1, 4);
S = ironwarp.internal.total('sum', varargin{1}, varargin(2:end));
end
