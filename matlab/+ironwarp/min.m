function varargout = min(varargin)
%MIN Least element.
%   M = ironwarp.min(A) works along the first dimension whose size is not 1.
%   M = ironwarp.min(A, [], DIMS) works along 'all' dimensions, or along some such as 2 or [1 3].
%   [M, I] = ironwarp.min(...) also gives the first index of the least element.
%
%   Further options are 'omitnan' (the default) or 'includenan', and 'linear' for indices into all of A.
%
%   See also ironwarp.max, ironwarp.sum.
ironwarp.internal.count_inputs('min', nargin, 1, 5);
varargout = ironwarp.internal.extreme('min', nargout, varargin{1}, varargin(2:end));
end
