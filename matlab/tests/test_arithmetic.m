function test_arithmetic()
% The interpreter's own operators are the reference, to the last bit.
for type = {'uint8', 'uint16', 'single', 'double'}
    A = noise([7 9 3], type{1});
    A(1:3) = [45 1 0];
    B = noise(size(A), type{1});
    G = ironwarp.gpuArray(A);
    assert_same(ironwarp.add(A, B), A + B);
    assert_same(gather(G + ironwarp.gpuArray(B)), A + B);
    assert_same(gather(B + G), A + B);
    assert_same(ironwarp.add(A, B(1)), A + B(1));
    assert_same(gather(A * ironwarp.gpuArray(B(1))), A * B(1));
    % 45 * 0.7 and 0.5 - eps / 4 lie just below a half.
    for scalar = [0, 3, 300, 0.5, 0.7, 0.5 - eps / 4, -20.5, 1e6, Inf, NaN]
        assert_same(ironwarp.scale(A, scalar), A * scalar);
        assert_same(gather(scalar + G), A + scalar);
    end
    assert_same(gather(2.5 .* G), 2.5 * A);
    assert_same(ironwarp.add(2, A(1)), 2 + A(1));
    for other = {'uint8', 'uint16', 'single', 'double'}
        assert_same(gather(feval(other{1}, G)), cast(A, other{1}));
    end
    none = zeros(0, 3, type{1});
    assert_same(ironwarp.add(none, none), none);
    assert_same(ironwarp.add(none, 1), none);
    assert_same(gather(ironwarp.gpuArray(none) * 0.5), none);
end
assert_same(gather(uint8(ironwarp.gpuArray([0.5 1.5 2.5 -3 NaN 999]))), uint8([1 2 3 0 0 255]));

A = noise([4 5], 'single');
B = noise([4 5], 'double');
assert_same(ironwarp.add(A, B), A + B);
assert_same(gather(ironwarp.gpuArray(B) + A), A + B);
assert_same(gather(ironwarp.gpuArray(B) * A(1)), B * A(1));
assert_same(ironwarp.add(A, B(1, :)), A + B(1, :));

% Enough for a table of every byte, on the simulator.
A = noise([200 300], 'uint8');
assert_same(ironwarp.scale(A, 0.5), A * 0.5);
end
