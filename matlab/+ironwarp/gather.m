function A = gather(varargin)
%GATHER Copy of a gpuArray in the workspace.
%   A = ironwarp.gather(G) waits for the work on G and copies it. Anything but a gpuArray is returned as it is.
%
%   See also ironwarp.gpuArray.
ironwarp.internal.count_inputs('gather', nargin, 1, 1);
A = varargin{1};
if isa(A, 'ironwarp.gpuArray')
    G = ironwarp.internal.operand(A, 'G', true);
    A = ironwarp.internal.wrap(ironwarp_mex('gather', G.data), G.type);
end
end
