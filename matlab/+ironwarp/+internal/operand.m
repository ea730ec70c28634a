function A = operand(value, name, takes_logical)
%OPERAND What the MEX file takes for an array or a gpuArray (data), and facts about it.
%   For a gpuArray the result also holds its owner, so that the data outlives the variable.
%   A logical array is refused unless TAKES_LOGICAL is given and true.
takes_logical = nargin > 2 && takes_logical;
if isa(value, 'ironwarp.gpuArray')
    if strcmp(value.Type, 'logical') && ~takes_logical
        error('ironwarp:invalidType', '%s must be uint8, uint16, single or double, not logical', name);
    end
    owner = value.Owner;
    A = struct('data', owner.Id, 'size', value.Size, 'type', value.Type, 'on_device', true, 'owner', owner);
    return
end
type = class(value);
if takes_logical && islogical(value) && ~issparse(value)
    value = uint8(value);
elseif ~any(strcmp(type, {'uint8', 'uint16', 'single', 'double'}))
    error('ironwarp:invalidType', '%s must be uint8, uint16, single or double, not %s', name, type);
elseif ~isreal(value)
    error('ironwarp:invalidType', '%s must be real, not complex', name);
elseif issparse(value)
    error('ironwarp:invalidType', '%s must be full, not sparse', name);
end
A = struct('data', value, 'size', size(value), 'type', type, 'on_device', false);
end
