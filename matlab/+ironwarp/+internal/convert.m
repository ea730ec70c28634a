function value = convert(value, type)
%CONVERT An array or a gpuArray as the class TYPE.
A = ironwarp.internal.operand(value, 'A', true);
if strcmp(A.type, type)
    return
end
formula = 'a';
if strncmp(type, 'uint', 4) && any(strcmp(A.type, {'single', 'double'}))
    formula = ironwarp.internal.rounded('f64(a)', true);
end
value = ironwarp.internal.evaluate(formula, type, {A});
end
