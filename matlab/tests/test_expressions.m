function test_expressions()
% The interpreter's own operators and functions are the reference.
for type = {'uint8', 'uint16', 'single', 'double'}
    [A, row] = deal(noise([6 5 2], type{1}), noise([1 5], type{1}));
    [A(1:3), row(1)] = deal([0 5 7], 2);
    G = ironwarp.gpuArray(A);
    for operator = {@plus, @minus, @times, @rdivide, @lt, @le, @gt, @ge, @eq, @ne}
        op = operator{1};
        assert_same(gather(op(G, row)), op(A, row));
        assert_same(gather(op(ironwarp.gpuArray(row'), row)), op(row', row));
        assert_same(gather(op(G, G)), op(A, A));
        assert_same(gather(op(G > 7, G)), op(A > 7, A));
        for scalar = [0, 0.1, 2, 5, -Inf, NaN]
            assert_same(gather(op(G, scalar)), op(A, scalar));
            assert_same(gather(op(scalar, G)), op(scalar, A));
        end
    end
    assert_same(gather(abs(-G / 4)), abs(-A / 4));
    assert_same(gather(G .* (A > 7)), A .* (A > 7));
    assert_same(gather(sum(G > 7, 'all')), sum(A(:) > 7));
    assert_same(gather(single(G == 5)), single(A == 5));
end
for type = {'single', 'double'}
    A = abs(noise([7 9], type{1})) / 2;
    G = ironwarp.gpuArray(A);
    assert_same(gather(sqrt(G)), sqrt(A));
    assert(gather(exp(G)), exp(A), -4 * eps(type{1}));
    assert(gather(log(G)), log(A), -4 * eps(type{1}));
    assert_fails(@() sqrt(G - 30), 'unsupported', 'complex');
end
assert(underlyingType(G > 1), 'logical');
assert_fails(@() exp(uint8(G)), 'invalidType', 'single or double');
assert_fails(@() imgaussfilt(G > 1), 'invalidType', 'logical');
assert_fails(@() 1 / G, 'unsupported', 'scalar');
statistics();
end

function statistics()
for type = {'uint8', 'single', 'double'}
    A = cast(randi(99, [5 4 1 3]), type{1});
    [X, exact] = deal(pick(A, ironwarp.gpuArray(A)), double(A));
    near = @(got, expected) assert(double(ironwarp.gather(got)), expected, -1e-6);
    for dim = 1:5
        near(ironwarp.mean(X, dim), sum(exact, dim) / size(A, dim));
        near(ironwarp.std(X, 0, dim), std(exact, 0, dim));
        near(ironwarp.std(X, 1, dim), std(exact, 1, dim));
        assert_same(ironwarp.gather(ironwarp.cumsum(X, dim)), cast(cumsum(exact, dim), type{1}));
        assert_same(ironwarp.gather(ironwarp.cumsum(X, dim, 'reverse')), cast(flip(cumsum(flip(exact, dim), dim), dim), type{1}));
    end
    near(ironwarp.std(X), std(exact));
    near(ironwarp.std(X, [], 'all'), std(exact(:)));
    near(ironwarp.mean(X, [1 4]), mean(mean(exact, 1), 4));
    assert(class(ironwarp.gather(ironwarp.mean(X))), strrep(type{1}, 'uint8', 'double'));
end
G = ironwarp.gpuArray([1 NaN 3; NaN NaN NaN; 2 NaN NaN]);
assert_same(gather(mean(G, 2, 'omitnan')), [2; NaN; 2]);
assert_same(gather(std(G, 0, 2, 'omitnan')), [sqrt(2); NaN; 0]);
assert_same(gather(cumsum(G, 2, 'omitnan')), [1 1 4; 0 0 0; 2 2 2]);
assert_same(ironwarp.mean(uint8([1 2 3 4]), 'native'), uint8(3));
assert_same([ironwarp.mean([]), ironwarp.std([])], [NaN NaN]);
assert_same(ironwarp.cumsum(zeros(0, 3)), zeros(0, 3));
assert_fails(@() cumsum(G, 'all'), 'invalidArgument', 'one dimension');
assert_fails(@() std(G, [1 2 3]), 'unsupported', 'weights');
end
