function C = add(varargin)
%ADD Sum of two arrays, whose dimensions of size 1 are expanded.
%   C = ironwarp.add(A, B) is A + B. Integers saturate, and combine with their own class or with a double
%   scalar. Single with double gives single. C is a gpuArray if A or B is.
%
%   See also ironwarp.scale, ironwarp.gpuArray.
ironwarp.internal.count_inputs('add', nargin, 2, 2);
C = ironwarp.internal.arithmetic('+', varargin{:});
end
