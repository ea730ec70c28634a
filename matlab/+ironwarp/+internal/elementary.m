function B = elementary(name, value)
%ELEMENTARY The function NAME, which is abs, sqrt, exp or log, of each element.
A = ironwarp.internal.operand(value, 'A', true);
type = strrep(A.type, 'logical', 'double');
if strncmp(type, 'uint', 4) && ~strcmp(name, 'abs')
    error('ironwarp:invalidType', '%s takes single or double, not %s', name, type);
elseif any(strcmp(name, {'sqrt', 'log'})) && ironwarp.internal.holds_anywhere('a < 0', A)
    error('ironwarp:unsupported', 'the %s of a negative number is complex, which a gpuArray cannot be', name);
end
B = ironwarp.internal.evaluate([name '(a)'], type, {A});
end
