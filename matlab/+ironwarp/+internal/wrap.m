function value = wrap(value, type)
%WRAP A result of the MEX file as an array or, if it is an id, as a gpuArray. A TYPE of 'logical' is stored as uint8.
is_logical = nargin > 1 && strcmp(type, 'logical');
if isa(value, 'uint64')
    value = ironwarp.gpuArray(ironwarp.internal.Owner(value, is_logical));
elseif is_logical
    value = logical(value);
end
end
