function M = mean(varargin)
%MEAN Mean of elements.
%   M = ironwarp.mean(A) works along the first dimension whose size is not 1.
%   M = ironwarp.mean(A, DIMS) works along 'all' dimensions, or along some such as 2 or [1 3].
%
%   Its class and further options are those of ironwarp.sum.
%
%   See also ironwarp.sum, ironwarp.std.
ironwarp.internal.count_inputs('mean', nargin, 1, 4);
M = ironwarp.internal.total('mean', varargin{1}, varargin(2:end));
end
