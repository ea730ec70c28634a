function B = imerode(varargin)
%IMERODE Least element of each neighbourhood.
%   B = ironwarp.imerode(A, SE) has the size and class of A, which is logical, uint8, uint16, single or double.
%   SE is a flat strel or an array of zeros and ones, whose centre is floor((size(SE)+1)/2).
%   A matrix of up to 101 by 101 filters each plane of A, and an array of up to 15 by 15 by 15 filters it as a volume.
%   What lies beyond A does not count. A NaN in the neighbourhood gives NaN.
%
%   See also ironwarp.imdilate, ironwarp.medfilt2, ironwarp.gpuArray.
B = ironwarp.internal.morphology('imerode', varargin);
end
