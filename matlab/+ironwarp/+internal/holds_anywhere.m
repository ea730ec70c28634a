function answer = holds_anywhere(condition, A)
%HOLDS_ANYWHERE Whether a formula of the operand A is true of any element. It waits for the device.
answer = all(A.size) && ironwarp.gather(ironwarp.internal.evaluate(condition, 'logical', {A}, 'max', true(size(A.size))));
end
