function B = scale(varargin)
%SCALE Product of an array and a scalar.
%   B = ironwarp.scale(A, FACTOR) is A * FACTOR, and so is ironwarp.scale(FACTOR, A). Integers round and
%   saturate. Classes combine as in ironwarp.add. B is a gpuArray if either input is.
%
%   See also ironwarp.add, ironwarp.gpuArray.
ironwarp.internal.count_inputs('scale', nargin, 2, 2);
if numel(varargin{1}) ~= 1 && numel(varargin{2}) ~= 1
    error('ironwarp:unsupported', 'one factor must be a scalar: matrix products are not offered, but .* is');
end
B = ironwarp.internal.arithmetic('*', varargin{:});
end
