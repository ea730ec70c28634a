function varargout = max(varargin)
%MAX Greatest element.
%   M = ironwarp.max(A) works along the first dimension whose size is not 1.
%   M = ironwarp.max(A, [], DIMS) works along 'all' dimensions, or along some such as 2 or [1 3].
%   [M, I] = ironwarp.max(...) also gives the first index of the greatest element.
%
%   Further options are 'omitnan' (the default) or 'includenan', and 'linear' for indices into all of A.
%
%   See also ironwarp.min, ironwarp.sum.
ironwarp.internal.count_inputs('max', nargin, 1, 5);
varargout = ironwarp.internal.extreme('max', nargout, varargin{1}, varargin(2:end));
end
